"""The suite for growth: the same work on a log and on one of ten times the size."""
import argparse
import math
import shutil
from collections import Counter
from pathlib import Path
from typing import Callable

from . import shapes
from .census import census_of
from .contestants import SCANS, lines_path
from .process import Failure, Memory, output, save, timed
from .reads import MOUNT, Race, check, medians
from .report import figure, mebibytes, print_table, ratio
from .trial import Trial, note

FACTOR = 10
CANDIDATES = 24  # rare words from each log


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--larger", type=Path, metavar="LOG",
                        help="a log like FILE, of ten times the size (default: `scale` compares "
                             "two generated logs)")


def both_sizes(trial: Trial) -> tuple[Trial, Trial]:
    """A generated log is compared only with another, since FILE has other lines."""
    options = trial.options

    def make(name: str, lines: int) -> Trial:
        (directory := trial.scratch / name).mkdir()
        source = shapes.source(options.larger, lines, options.seed, directory)
        log = shapes.arrange(trial.shape, source, options.seed, directory)
        return Trial(trial.program, log, directory, options, trial.shape, source)

    is_alike = options.larger or not options.file
    return (trial if is_alike else make("smaller", options.lines),
            make("larger", options.lines * FACTOR))


def count_lines(log: Path, words: list[str]) -> Counter[str]:
    """Of all the words in one pass; ripgrep only narrows it down."""
    patterns = [arg for word in words for arg in ("-e", word)]
    found = output([["rg", "--no-config", "-aiF", *patterns, log], ["grep", "-aiwFno", *patterns]])
    return Counter(row.partition(":")[2]
                   for row in set(found.decode(errors="replace").lower().splitlines()))


def equally_rare(small: Trial, large: Trial) -> tuple[str, str]:
    """A word for each log, on equally many lines. The usual word is best, then the same word."""
    usual = small.query("rare")[0].lower()
    words = [usual, *(word for trial in (small, large)
                      for word in census_of(trial.unshuffled).rare_words(CANDIDATES))]
    in_small, in_large = (count_lines(trial.log, words) for trial in (small, large))

    def misfit(pair: tuple[str, str]) -> tuple[object, ...]:
        a, b = pair
        return (abs(math.log(in_large[b] / in_small[a])), a != b, a != usual, len(a) != len(b),
                in_small[a], pair)

    if not in_small or not in_large:
        raise Failure("found no rare word for both logs")
    return min(((a, b) for a in in_small for b in in_large), key=misfit)


class Side:
    """One of the two sizes, with its answer checked."""

    def __init__(self, trial: Trial, word: str) -> None:
        self.trial, self.path, self.memory = trial, lines_path("token", [word]), Memory()
        scans = {peer.name: peer.find(trial.log, [word]) for peer in SCANS}
        self.lines = check(trial, [Race("rare", self.path, scans)], self.memory)[0].lines
        self.scan = min(map(timed, scans.values()))
        self.rounds: dict[str, list[float]] = {"read": [], MOUNT: []}

    def time_read(self) -> None:
        with self.trial.mount() as mount:
            self.rounds["read"].append(timed(mount.cat(self.path)))
        self.rounds[MOUNT].append(mount.seconds)


# (key among the figures, label, value)
ROWS: list[tuple[str, str, Callable[[Side], float]]] = [
    ("text", "Text, MB", lambda side: side.trial.log.stat().st_size / 1e6),
    ("store", "Store, MB", lambda side: side.trial.store.size / 1e6),
    ("ingest", "Ingest, s", lambda side: min(side.trial.store.seconds)),
    ("heap", "Ingest's heap, MiB", lambda side: side.trial.store.memory.heap / (1 << 20)),
    ("rare", "Rare token, ms", lambda side: medians(side.rounds)["read"] * 1000),
    ("mount", "Mounting, ms", lambda side: medians(side.rounds)[MOUNT] * 1000),
    ("scan", "One scan, ms", lambda side: side.scan * 1000),
    ("daemon", "Daemon's heap, MiB", lambda side: side.memory.heap / (1 << 20)),
]


def repeated_heap(small: Trial) -> int:
    """Tells a heap that grows with the input from one that met a heavier batch in a longer log."""
    log, store = small.scratch / "repeated.log", small.scratch / "repeated"
    save([["cat", *[small.log] * FACTOR]], log)
    heap = small.ingest("tallyfs", [small.program, "ingest", store, log], store).memory.heap
    log.unlink()
    shutil.rmtree(store)
    print(f"\nWith the lines of {small.log.name} {FACTOR} times over, ingest's heap is "
          f"{mebibytes(heap)} MiB.")
    return heap


def run(trial: Trial) -> None:
    trials = both_sizes(trial)
    small, large = map(Side, trials, equally_rare(*trials))
    note("timing both sizes")
    for _ in range(trial.options.rounds * 3):  # they are short, and so their noise is large
        small.time_read()
        large.time_read()
    growth = {key: value(large) / value(small) for key, _, value in ROWS if value(small)}
    print_table(f"Growth. Reads and mounts are the median of {trial.options.rounds * 3}.",
                [["", small.trial.log.name, large.trial.log.name, "Growth"],
                 ["Query", small.path, large.path, ""],
                 ["Its lines", f"{small.lines:,}", f"{large.lines:,}", ""]] + [
                    [label, figure(value(small)), figure(value(large)), ratio(growth[key])]
                    for key, label, value in ROWS if key in growth])
    if "heap" in growth:
        trial.figures["repeated heap"] = repeated_heap(small.trial) / small.trial.store.memory.heap
    if not math.isclose(growth["text"], FACTOR, rel_tol=0.1):
        print(f"\nThe larger log is not {FACTOR} times the size, so no target is judged by it.")
        return
    trial.figures.update({f"{key} growth": value for key, value in growth.items()})
    trial.figures["larger mount"] = large.scan / medians(large.rounds)[MOUNT]
