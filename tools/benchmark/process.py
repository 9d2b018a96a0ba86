"""Runs and measures commands: no shell, and the same pipe and drain for every contestant."""
import contextlib
import fcntl
import hashlib
import os
import signal
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence, Union

Command = Sequence[Union[str, Path]]
Pipeline = Sequence[Command]

PIPE_BYTES = 1 << 20
ENVIRONMENT = {**os.environ, "LC_ALL": "C"}


class Failure(Exception):
    """Ends the benchmark with a message."""


@dataclass(frozen=True)
class Answer:
    lines: int
    size: int
    digest: str


@dataclass
class Memory:
    """Peaks in bytes. `resident` also counts mapped files, which the kernel can drop."""
    heap: int = 0
    resident: int = 0

    def sample(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            for row in Path(f"/proc/{pid}/status").read_text().splitlines():
                if row.startswith("RssAnon:"):
                    self.heap = max(self.heap, int(row.split()[1]) << 10)
                elif row.startswith("VmHWM:"):
                    self.resident = max(self.resident, int(row.split()[1]) << 10)

    @contextlib.contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        """Samples every 10 ms, as the kernel keeps no peak of the heap alone."""
        done = threading.Event()

        def watch() -> None:
            self.sample(pid)
            while not done.wait(0.01):
                self.sample(pid)
            self.sample(pid)

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def make_pipe() -> tuple[int, int]:
    reader, writer = os.pipe()
    with contextlib.suppress(PermissionError):
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return reader, writer


def execute(pipeline: Pipeline, drain: Callable[[int], object],
            memory: Optional[Memory] = None) -> float:
    """Calls `drain` on the output until it gives 0. Returns seconds from spawn to last exit."""
    commands = [[str(arg) for arg in command] for command in pipeline]
    pipes = [make_pipe() for _ in commands]
    with tempfile.TemporaryFile() as errors, open(os.devnull, "rb") as nothing:
        pids, source = [], os.dup(nothing.fileno())
        start = time.perf_counter()
        for command, (reader, writer) in zip(commands, pipes):
            streams = [(os.POSIX_SPAWN_DUP2, fd, number)
                       for number, fd in enumerate((source, writer, errors.fileno()))]
            pids.append(os.posix_spawnp(command[0], command, ENVIRONMENT, file_actions=streams,
                                        setsigdef=[signal.SIGPIPE]))
            os.close(source)
            os.close(writer)
            source = reader
        with memory.watching(pids[0]) if memory else contextlib.nullcontext():
            while drain(source):
                pass
            statuses = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in pids]
            seconds = time.perf_counter() - start
        os.close(source)
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip()
    for command, status in zip(commands, statuses):
        found_nothing = status == 1 and not said
        if status and not found_nothing:
            raise Failure(f"{command[0]} ended with status {status}: {said}")
    return seconds


def timed(pipeline: Pipeline, memory: Optional[Memory] = None) -> float:
    """The output is spliced away, so draining it takes almost no time from the command."""
    splice = getattr(os, "splice")  # Debian 12's mypy does not know it
    with open(os.devnull, "wb") as sink:
        return execute(pipeline, lambda fd: splice(fd, sink.fileno(), PIPE_BYTES), memory)


def answer(pipeline: Pipeline) -> Answer:
    digest, lines, size = hashlib.sha256(), 0, 0

    def absorb(fd: int) -> int:
        nonlocal lines, size
        chunk = os.read(fd, PIPE_BYTES)
        digest.update(chunk)
        lines, size = lines + chunk.count(b"\n"), size + len(chunk)
        return len(chunk)

    execute(pipeline, absorb)
    return Answer(lines, size, digest.hexdigest())


def output(pipeline: Pipeline) -> bytes:
    chunks = []

    def keep(fd: int) -> int:
        chunks.append(os.read(fd, PIPE_BYTES))
        return len(chunks[-1])

    execute(pipeline, keep)
    return b"".join(chunks)


def save(pipeline: Pipeline, path: Path, sync: bool = True) -> None:
    """It syncs so that no later timing pays for the writing."""
    with open(path, "wb") as file:
        execute(pipeline, lambda fd: file.write(os.read(fd, PIPE_BYTES)))
        if sync:
            file.flush()
            os.fsync(file.fileno())


def line_count(path: Path) -> int:
    return int(output([["wc", "-l", path]]).split()[0])
