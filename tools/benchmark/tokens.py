"""The suite for by-token. It picks words of each kind from the log."""
import argparse
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Optional
from urllib.parse import quote

from .contestants import PEERS, Words, grep
from .process import Failure, answer
from .reads import Race, run_races
from .trial import Trial, note

BLOCK_BYTES, BLOCKS = 16 << 10, 1000


@dataclass(frozen=True)
class Kind:
    name: str
    usual: Words  # taken if they are of this kind in the log, so that runs compare
    low: float  # the share of the lines that hold it
    ideal: float
    high: float
    spread: float = 0  # the least share of the blocks that hold it


KINDS = [
    Kind("rare", ["0x01ef1264"], 0, 0, 0.0001),
    Kind("medium", ["severed"], 0.002, 0.006, 0.02),
    Kind("common", ["generating"], 0.2, 0.37, 0.6),
    Kind("scattered", ["J12"], 0.01, 0.05, 0.1, spread=0.5),
    Kind("AND", ["R23", "FATAL"], 0, 0.002, 0.02),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    for kind in KINDS:
        parser.add_argument(f"--{kind.name.lower()}", nargs=len(kind.usual), metavar="WORD",
                            help=f"the {kind.name} query (default: picked from the log)")


def sample_blocks(log: Path) -> list[list[bytes]]:
    """The whole lines of evenly spaced blocks."""
    size, blocks = log.stat().st_size, []
    with open(log, "rb") as file:
        for offset in range(0, size, max(BLOCK_BYTES, size // BLOCKS)):
            file.seek(offset)
            blocks.append(file.read(BLOCK_BYTES).split(b"\n")[1 if offset else 0:-1])
    return blocks


class Census:
    """How often each word occurs in a sample of a log."""

    def __init__(self, log: Path) -> None:
        self.log = log
        self.lines: list[set[str]] = []
        self.in_blocks: Counter[str] = Counter()
        blocks = sample_blocks(log)
        for block in blocks:
            # The contestants differ on what a word is beside an escape or outside ASCII.
            lines = [set(re.findall(r"\w+", line.decode().lower()))
                     for line in block if line.isascii() and b"\x1b" not in line]
            self.lines += lines
            self.in_blocks.update(set().union(*lines))
        self.blocks = len(blocks)
        self.in_lines = Counter(word for line in self.lines for word in line)
        if not self.in_lines:
            raise Failure(f"{log}: found no words; it must be a log that is not compressed")
        self.total = answer([["cat", log]]).lines

    def count(self, words: Words) -> int:
        """In the whole log."""
        return answer(grep(self.log, words)).lines

    def is_spread(self, word: str, kind: Kind) -> bool:
        return self.in_blocks[word.lower()] >= kind.spread * self.blocks

    def nearest(self, counts: Counter[str], share: float) -> Optional[str]:
        """The word whose share of the lines is nearest, and not a number if possible."""
        def distance(word: str) -> tuple[float, str]:
            miss = abs(math.log(counts[word] / len(self.lines) / share))
            return miss + (0 if word[0].isalpha() else 0.5), word

        return min(counts, key=distance) if counts else None

    def rare_word(self) -> str:
        """Rare in the sample can be frequent elsewhere, so a few are counted in the whole log."""
        words = sorted(self.in_lines, key=lambda word: (len(word) < 6, self.in_lines[word], word))
        return min(words[:1000:200], key=lambda word: self.count([word]))

    def pick(self, kind: Kind) -> Words:
        count = self.count(kind.usual)
        if count and kind.low <= count / self.total <= kind.high and \
                self.is_spread(kind.usual[0], kind):
            return kind.usual
        if not kind.ideal:
            return [self.rare_word()]
        if len(kind.usual) == 2:
            return self.pair(kind.ideal)
        spread = Counter({w: n for w, n in self.in_lines.items() if self.is_spread(w, kind)})
        word = self.nearest(spread, kind.ideal)
        return [word] if word else []

    def pair(self, share: float) -> Words:
        """Two words that each select far more than both do, the rarer one first."""
        first = self.nearest(self.in_lines, share * 10) or ""
        beside = Counter(word for line in self.lines if first in line for word in line - {first})
        frequent = Counter({w: n for w, n in beside.items()
                            if self.in_lines[w] >= self.in_lines[first]})
        second = self.nearest(frequent or beside, share)
        return [first, second] if second else []


def run(trial: Trial) -> None:
    census = Census(trial.log)
    races = []
    for kind in KINDS:
        words = getattr(trial.options, kind.name.lower()) or census.pick(kind)
        if not words:
            note(f"the log has no {kind.name} query")
            continue
        value = re.sub(r"^\.", "%2E", "+".join(quote(word, safe="") for word in words))
        races.append(Race(kind.name, f"by-token/{value}/lines",
                          {peer.name: peer.find(trial.path_of(peer), words) for peer in PEERS}))
    run_races(trial, races)
