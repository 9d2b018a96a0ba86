"""The suite for a rare token when none of the store or the database is in the page cache."""
import ctypes
import mmap
import os
from pathlib import Path

from .contestants import FTS5, Stored, grep, lines_path
from .process import Failure, Memory, timed
from .reads import MOUNT, Race, agrees, check, medians
from .report import milliseconds, print_table, ratio
from .trial import Trial, note


class StaysCached(Failure):
    """As on tmpfs, whose files live in the page cache."""


def cached_pages(path: Path) -> int:
    if not (size := path.stat().st_size):
        return 0
    flags = ctypes.create_string_buffer(-(-size // mmap.PAGESIZE))
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapped:
        start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(mapped)))
        if ctypes.CDLL(None, use_errno=True).mincore(start, ctypes.c_size_t(size), flags):
            raise OSError(ctypes.get_errno(), "mincore failed", str(path))
    return sum(flag & 1 for flag in flags.raw)


def evict(stored: Stored) -> None:
    for path in stored.files:
        for _ in range(5):  # pages that readahead is still filling stay
            with open(path, "rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            if not (pages := cached_pages(path)):
                break
        else:
            raise StaysCached(f"{pages:,} pages of {path} stay in memory; put TMPDIR on a disk")


def run(trial: Trial) -> None:
    words, database = trial.query("rare"), trial.store_of(FTS5)
    assert database
    path, search = lines_path("token", words), FTS5.find(database.path, words)
    right, = check(trial, [Race("cold", path, {"grep": grep(trial.log, words)})], Memory())
    if not agrees(search, right):
        print(f"\nA cold cache is not measured: FTS5's answer to {path} is wrong.")
        return
    note("timing a cold cache")
    rounds: dict[str, list[float]] = {"read": [], MOUNT: [], "both": [], FTS5.name: []}
    try:
        for _ in range(trial.options.rounds):
            evict(trial.store)
            with trial.mount() as mount:
                rounds["read"].append(timed(mount.cat(path)))
            rounds[MOUNT].append(mount.seconds)
            rounds["both"].append(mount.seconds + rounds["read"][-1])
            evict(database)
            rounds[FTS5.name].append(timed(search))
    except StaysCached as failure:
        print(f"\nA cold cache is not measured: {failure}.")
        return
    finally:
        timed([["cat", *trial.store.files, *database.files]])  # warm again, for the next suite
    times = medians(rounds)
    trial.figures["cold"] = times[FTS5.name] / times["read"]
    trial.figures["cold with mount"] = times[FTS5.name] / times["both"]
    print_table(f"{path} with a cold cache, in ms: median of {trial.options.rounds}. mincore found "
                "no page of the store cached before a mount, nor of the database before a query.",
                [["First read", "Mounting", "Both", FTS5.name, "Against the read", "Against both"],
                 [*map(milliseconds, times.values()), ratio(trial.figures["cold"]),
                  ratio(trial.figures["cold with mount"])]], text_columns=0)
