"""The suite for small answers from a very large store, with a cold cache.

The text is piped into `ingest` and never kept. It is one generated day over and over, each time
with another date and other request ids, and with a few lines between the days to be searched for.
"""
import argparse
import datetime
import random
import statistics
import subprocess
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Iterator

from . import corpus
from .cold import evict
from .contestants import Stored, fresh_mount, lines_path
from .process import Failure, Memory, output, timed
from .reads import MOUNT
from .report import figure, print_table, ratio
from .trial import Trial, note

FACTOR = 10
DAY_LINES = 200_000
LINES_AN_ID = 16
PLANTED = 5  # lines with the word and the address
WORD, ADDRESS = "zeppelin", "203.0.113.77"
# Bytes that stand for the characters of a day's date, and of the end of its ids
DATE, ID_END = bytes(range(0x80, 0x8a)), bytes(range(0x8a, 0x90))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gigabytes", type=float, default=30, metavar="N",
                        help="the text of the larger store of `huge`; the stores need a tenth of "
                             "that on disk (default 30)")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="`huge` keeps its stores there, or use those that are")


def model_day(seed: int) -> bytes:
    rng = random.Random(seed)
    lines = [DATE + line.encode()[len(DATE):] for line in islice(corpus.episodes(rng), DAY_LINES)]
    for i in range(0, DAY_LINES, LINES_AN_ID):
        lines[i] = b"%s request=%010x%s\n" % (lines[i][:-1], rng.getrandbits(40), ID_END)
    return b"".join(lines)


@dataclass
class Text:
    model: bytes
    days: int

    def on_day(self, day: int, text: bytes) -> bytes:
        date = datetime.date(2026, 3, 1) + datetime.timedelta(day % 25_000)
        id_end = f"f{day * 0x9e377 % (1 << 20):05x}"
        return text.translate(bytes.maketrans(DATE + ID_END, f"{date}{id_end}".encode()))

    def planted(self) -> dict[int, bytes]:
        line = DATE + f"T23:59:59.000001+00:00 cn0007 nhc[1]: {WORD} from {ADDRESS}\n".encode()
        days = sorted({self.days * (2 * i + 1) // (2 * PLANTED) for i in range(PLANTED)})
        return {day: self.on_day(day, line) for day in days}

    def pieces(self) -> Iterator[bytes]:
        planted = self.planted()
        for day in range(self.days):
            yield self.on_day(day, self.model)
            yield planted.get(day, b"")

    def searches(self) -> dict[str, tuple[str, bytes]]:
        """The path and the right answer of each."""
        line = self.on_day(self.days // 3, self.model[:self.model.index(b"\n") + 1])
        planted = b"".join(self.planted().values())
        return {"Rare word": (lines_path("token", [WORD]), planted),
                "Id": (lines_path("token", [line.rpartition(b"=")[2].strip().decode()]), line),
                "Address": (lines_path("token", [ADDRESS]), planted)}


@dataclass
class Size:
    text: Text
    store: Path
    memory: Memory = field(default_factory=Memory)
    rounds: dict[str, list[float]] = field(default_factory=dict)

    def build(self, trial: Trial) -> None:
        note(f"ingesting {figure(len(self.text.model) * self.text.days / 1e9)} GB")
        draft = self.store.with_name("unfinished-" + self.store.name)
        if draft.exists():
            raise Failure(f"remove {draft}, which an earlier run left")
        with subprocess.Popen([trial.program, "ingest", draft, "-"],
                              stdin=subprocess.PIPE) as ingest:
            assert ingest.stdin
            ingest.stdin.writelines(self.text.pieces())
        if ingest.returncode:
            raise Failure(f"ingest ended with status {ingest.returncode}")
        draft.rename(self.store)

    def check(self, trial: Trial) -> None:
        with fresh_mount(trial.program, self.store) as mount, self.memory.watching(mount.pid):
            for path, right in self.text.searches().values():
                if output(mount.cat(path)) != right:
                    raise Failure(f"{path} of {self.store} differs from what was ingested")

    def time_reads(self, trial: Trial) -> None:
        for label, (path, _) in self.text.searches().items():
            evict(Stored(self.store, [], Memory()))
            for cache in ("cold", "warm"):
                with fresh_mount(trial.program, self.store) as mount:
                    self.rounds.setdefault(f"{label}, {cache}", []).append(timed(mount.cat(path)))
                self.rounds.setdefault(f"{MOUNT}, {cache}", []).append(mount.seconds)

    def figures(self) -> dict[str, float]:
        return {"Text, GB": len(self.text.model) * self.text.days / 1e9,
                "Store, GB": Stored(self.store, [], Memory()).size / 1e9,
                **{f"{label.capitalize()}, ms": statistics.median(seconds) * 1000
                   for label, seconds in sorted(self.rounds.items())},
                "Daemon's heap, MiB": self.memory.heap / (1 << 20)}


def run(trial: Trial) -> None:
    options = trial.options
    (directory := options.keep or trial.scratch).mkdir(parents=True, exist_ok=True)
    model = model_day(options.seed)
    days = -int(-options.gigabytes * 1e9 // (len(model) * FACTOR))
    sizes = [Size(Text(model, count), directory.resolve() / f"{count}-days-of-seed-{options.seed}")
             for count in (days, days * FACTOR)]
    for size in sizes:
        if not size.store.exists():
            size.build(trial)
        size.check(trial)
    note("timing both sizes")
    for _ in range(options.rounds):
        for size in sizes:
            size.time_reads(trial)
    small, large = (size.figures() for size in sizes)
    print_table(f"The first read after mounting: median of {options.rounds}. Cold is with no page "
                "of the store cached before the mount.",
                [["", "Smaller", "Larger", "Growth"]] + [
                    [label, figure(small[label]), figure(large[label]),
                     ratio(large[label] / small[label])] for label in small if small[label]])
