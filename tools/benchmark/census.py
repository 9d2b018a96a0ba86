"""Picks queries of each kind from a log."""
import argparse
import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Optional

from .contestants import Words, grep
from .process import Failure, answer, line_count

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


def sample_blocks(log: Path, count: int = BLOCKS) -> list[list[bytes]]:
    """The whole lines of evenly spaced blocks."""
    size, blocks = log.stat().st_size, []
    with open(log, "rb") as file:
        for offset in range(0, size, max(BLOCK_BYTES, size // count)):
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
        self.picked: dict[str, Words] = {}

    @cached_property
    def total(self) -> int:
        return line_count(self.log)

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

    def rare_words(self, count: int) -> list[str]:
        """Rare in the sample. Ids and addresses come first: a part of a number is common."""
        def rank(word: str) -> tuple[bool, bool, int]:
            is_name = len(word) >= 8 and not word.isdigit() and not re.fullmatch(r"\d+t\d+", word)
            return not (is_name and self.in_lines[word] <= 2), len(word) < 6, self.in_lines[word]

        best = min(map(rank, self.in_lines))
        words = sorted(word for word in self.in_lines if rank(word) == best)
        return words[::math.ceil(len(words) / count)]

    def rare_word(self) -> str:
        """Rare in the sample can be frequent elsewhere, so a few are counted in the whole log."""
        return min(self.rare_words(5), key=lambda word: self.count([word]))

    def pick(self, kind: Kind) -> Words:
        if kind.name not in self.picked:
            self.picked[kind.name] = self.choose(kind)
        return self.picked[kind.name]

    def choose(self, kind: Kind) -> Words:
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


@cache
def census_of(log: Path) -> Census:
    return Census(log)


def query(options: argparse.Namespace, log: Path, name: str) -> Words:
    """Empty if the log has no query of that kind."""
    kind = next(kind for kind in KINDS if kind.name == name)
    given: Words = getattr(options, name.lower())
    return given or census_of(log).pick(kind)
