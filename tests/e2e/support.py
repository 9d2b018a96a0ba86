"""What the end-to-end tests share. The fixtures that hand these out are in conftest.py.

    def test_example(store, write):
        store.ingest(write("a.log", "link flap\\n"))
        assert store.lines("by-token/flap") == b"link flap\\n"
        with store.mount() as mnt:
            assert (mnt / "all/count").read_text() == "1\\n"

File contents are bytes. Names, messages and table cells are str.
"""
import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TALLYFS", ROOT / "build/tallyfs")).resolve()
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared/data"
LONG = bool(os.environ.get("TALLYFS_LONG"))  # tests that have a long form run it
TIMEOUT = 900 if LONG else 120  # seconds; it only ends a hang


@dataclass
class Result:
    status: int
    out: bytes
    err: str

    @property
    def text(self):
        return os.fsdecode(self.out)

    @property
    def said(self):
        """Both streams, for a message that may be on either."""
        return self.text + self.err


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def environment(extra=None):
    return {**os.environ, "TZ": "UTC", "LC_ALL": "C", **(extra or {})}


def command_line(args):
    return [arg if isinstance(arg, bytes) else str(arg) for arg in args]


def run(*args, status=0, stdin=b"", env=None, cwd=None, timeout=TIMEOUT):
    """Runs any program and asserts its status: a number, or a tuple of those allowed."""
    done = subprocess.run(command_line(args), input=as_bytes(stdin), env=environment(env), cwd=cwd,
                          capture_output=True, timeout=timeout)
    result = Result(done.returncode, done.stdout, os.fsdecode(done.stderr))
    allowed = status if isinstance(status, tuple) else (status,)
    assert result.status in allowed, f"{command_line(args)[:8]}: {result.err}"
    return result


def tallyfs(*args, **options):
    return run(PROGRAM, *args, **options)


def grep(text, *phrases):
    """The lines of `text` that hold any of the phrases, by `grep -aiwF`."""
    patterns = [arg for phrase in phrases for arg in ("-e", phrase)]
    return run("grep", "-aiwF", *patterns, stdin=text, status=(0, 1)).out


def write_file(path, content, mtime=None):
    """Writes str or bytes. `mtime` is in seconds, or a UTC time such as "2026-12-25T11:44"."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    if isinstance(mtime, str):
        mtime = datetime.fromisoformat(mtime).replace(tzinfo=timezone.utc).timestamp()
    if mtime is not None:
        os.utime(path, (mtime, mtime))
    return path


def parse_tsv(content):
    """One dict a row. Cells stay as they are written, with their escapes and NA."""
    header, *rows = (line.split("\t") for line in os.fsdecode(content).split("\n")[:-1])
    assert all(len(row) == len(header) for row in rows), "rows of unequal length"
    return [dict(zip(header, row)) for row in rows]


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.01)


@functools.cache
def is_sanitized():
    """A sanitizer's own memory makes limits on the program's meaningless."""
    return any(name in PROGRAM.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def is_mounted(directory):
    """Asks the kernel's table, so it also sees a mount whose daemon has died."""
    name = os.fsencode(directory).replace(b" ", b"\\040")
    return any(row.split()[1] == name for row in Path("/proc/mounts").read_bytes().splitlines())


def force_unmount(directory):
    if is_mounted(directory):
        run("fusermount3", "-uz", directory)


def need_fuse():
    """Skips the test where nothing can be mounted. In CI that is a failure."""
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except OSError as error:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"MOUNT NOT TESTED: /dev/fuse: {error.strerror}")


def need_commands(*names):
    for name in names:
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed: tools/setup test")


class Store:
    """A store's path and the commands on it. Keyword options are those of run()."""

    def __init__(self, path):
        self.path = path

    def ingest(self, *args, **options):
        return tallyfs("ingest", self.path, *args, **options)

    def cat(self, *paths, **options):
        return tallyfs("cat", self.path, *paths, **options).out

    def text(self, path):
        return os.fsdecode(self.cat(path))

    def lines(self, selection="all"):
        return self.cat(f"{selection}/lines")

    def count(self, selection="all"):
        return int(self.cat(f"{selection}/count"))

    def tsv(self, path):
        return parse_tsv(self.cat(path))

    def job(self, name):
        return self.jobs([name])[name]

    def jobs(self, names):
        """The fields of each job, from one process: under the sanitizers each takes 30 ms."""
        header = b"field\tvalue\n"
        _, *tables = self.cat(*(f"by-job/{name}/job.tsv" for name in names)).split(header)
        assert len(tables) == len(names)
        return {name: {row["field"]: row["value"] for row in parse_tsv(header + table)}
                for name, table in zip(names, tables)}

    def stats(self, name):
        """The statistics of a run, by metric."""
        return {row["metric"]: row for row in self.tsv(f"metrics/by-run/{name}/stats.tsv")}

    def sums(self, name):
        return {metric: row["sum"] for metric, row in self.stats(name).items()}

    def ls(self, *path):
        """The names in a directory, in the order listed."""
        listing = tallyfs("ls", self.path, *path).text
        return [name.removesuffix("/") for name in listing.split("\n")[:-1]]

    def refusal(self, path):
        """The reason that `tallyfs cat` gives for a path it must refuse."""
        result = tallyfs("cat", self.path, path, status=1)
        assert result.out == b""
        return result.err

    @contextlib.contextmanager
    def mount(self, *args, env=None, others=()):
        """Gives a fresh mount's directory, always unmounts it, and checks the daemon's status."""
        need_fuse()
        directory = Path(tempfile.mkdtemp(prefix="mnt-", dir=self.path.parent))
        command = command_line([PROGRAM, "mount", self.path, *others, directory, "-f", *args])
        daemon = subprocess.Popen(command, env=environment(env), stdin=subprocess.DEVNULL)
        # Only the daemon's death frees a reader that waits for it.
        watchdog = threading.Timer(TIMEOUT, daemon.kill)
        watchdog.start()
        try:
            wait_until(lambda: is_mounted(directory) or daemon.poll() is not None, "it is mounted")
            assert daemon.poll() is None, "the mount failed"
            self.daemon = daemon
            yield directory
            tallyfs("unmount", directory)
            assert daemon.wait() == 0, "the daemon failed"
        finally:
            watchdog.cancel()
            daemon.kill()
            daemon.wait()
            force_unmount(directory)


class Disk:
    """A tmpfs in a mount namespace of its own, which the rest see through /proc."""

    def __init__(self, pid, directory):
        self.pid, self.directory = pid, directory
        self.path = Path(f"/proc/{pid}/root{directory}")

    def remount(self, options):
        user = ["-U", "--preserve-credentials"] if os.geteuid() else []
        run("nsenter", "-t", self.pid, *user, "-m", "mount", "-o", f"remount,{options}", "tmpfs",
            self.directory)

    @contextlib.contextmanager
    def full(self, but=0):
        free = os.statvfs(self.path)
        (self.path / "filler").write_bytes(bytes(free.f_bavail * free.f_frsize - but))
        yield
        (self.path / "filler").unlink()
