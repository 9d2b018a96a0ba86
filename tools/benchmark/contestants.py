"""tallyfs and its peers: how each stores a log, and how it finds the lines with some words."""
import contextlib
import os
import re
import select
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence
from urllib.parse import quote

from .process import Command, Failure, Memory, Pipeline, timed

Words = Sequence[str]

SLOW_INGEST_SECONDS = 10
# ripgrep, taking every file under a path as the bytes that it holds, and printing only lines
SEARCH: Command = ["rg", "--no-config", "--no-unicode", "-uu", "-azI", "--encoding", "none"]


@dataclass(frozen=True)
class Peer:
    name: str
    find: Callable[[Path, Words], Pipeline]  # in what `ingest` made, or else in the log
    ingest: Optional[Callable[[Path, Path], Command]] = None  # from a log to a new path


def lines_path(key: str, words: Words) -> str:
    value = re.sub(r"^\.", "%2E", "+".join(quote(word, safe="") for word in words))
    return f"by-{key}/{value}/lines"


def scan(program: Command, path: Path, words: Words) -> Pipeline:
    first, *rest = ([*program, "-e", word] for word in words)
    return [[*first, path], *rest]


def grep(path: Path, words: Words) -> Pipeline:
    return scan(["grep", "-aiwF"], path, words)


def ripgrep(path: Path, words: Words) -> Pipeline:
    return scan(["rg", "--no-config", "-aiwF"], path, words)


def zstd_grep(path: Path, words: Words) -> Pipeline:
    return [["zstd", "-dc", path], *grep(Path("-"), words)]


def fts5_ingest(log: Path, database: Path) -> Command:
    quoted = re.sub(r'(["\\])', r"\\\1", str(log))
    return ["sqlite3", "-init", os.devnull, database,
            "PRAGMA journal_mode=OFF", "PRAGMA synchronous=OFF",
            "CREATE VIRTUAL TABLE l USING fts5(t, detail=none, columnsize=0, "
            "tokenize=\"ascii tokenchars '_'\")",
            ".mode ascii", r'.separator "\037" "\n"', f'.import "{quoted}" l']


def fts5_find(database: Path, words: Words) -> Pipeline:
    query = " AND ".join('"' + word.replace('"', '""') + '"' for word in words).replace("'", "''")
    return [["sqlite3", "-init", os.devnull, database, f"SELECT t FROM l('{query}')"]]


GREP = Peer("grep", grep)
RIPGREP = Peer("ripgrep", ripgrep)
FTS5 = Peer("SQLite FTS5", fts5_find, fts5_ingest)
ZSTD = Peer("zstd -3", zstd_grep, lambda log, out: ["zstd", "-3", "-q", "-f", log, "-o", out])
SCANS = [GREP, RIPGREP]
PEERS = [*SCANS, FTS5, ZSTD]


@dataclass
class Stored:
    """What an ingest made and what that cost."""
    path: Path
    seconds: list[float]
    memory: Memory

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, *self.path.rglob("*")) if path.is_file()]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def measure_ingest(command: Command, path: Path, rounds: int) -> Stored:
    """Runs a command that makes `path`, from nothing each time. A slow one runs once."""
    stored = Stored(path, [], Memory())
    for _ in range(rounds):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        os.sync()  # so that nobody pays for what another wrote
        stored.seconds.append(timed([command], stored.memory))
        if min(stored.seconds) > SLOW_INGEST_SECONDS:
            break
    return stored


@dataclass(frozen=True)
class Mount:
    directory: Path
    pid: int
    seconds: float  # from the start of the daemon to its first reply

    def cat(self, path: str) -> Pipeline:
        return [["cat", self.directory / path]]


@contextlib.contextmanager
def fresh_mount(program: Path, store: Path, *options: str) -> Iterator[Mount]:
    """A new daemon, so neither it nor the kernel has cached any of the tree."""
    directory = store.with_name("mnt")
    directory.mkdir(exist_ok=True)
    with open("/proc/self/mounts") as mounts:
        start = time.perf_counter()
        with subprocess.Popen([program, "mount", store, directory, "-f", *options]) as daemon:
            try:
                while not directory.is_mount():
                    if daemon.poll() is not None:
                        raise Failure("cannot mount; `--suite ingest` needs no FUSE")
                    select.select([], [], [mounts], 0.005)  # a new mount ends the wait
                yield Mount(directory, daemon.pid, time.perf_counter() - start)
            finally:
                daemon.terminate()
