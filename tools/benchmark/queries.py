"""Picks the queries for any set of logs by rule, so that nobody chooses those that look good.

Each kind of query has a pattern that finds its candidates in a sample of the lines. The candidate
whose share of the lines is nearest to the kind's ideal wins, once a count in the whole text
confirms it.
"""
import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from .census import sample_blocks
from .contestants import SEARCH, lines_path
from .patterns import middle
from .process import Command, answer

CANDIDATES = 6  # so many are counted in the whole text before a kind is given up
FLAGS = {"token": "-iwF", "substring": "-iF", "regex": "-s"}  # ripgrep's, for each key

WORD = r"\b[A-Za-z]{5,}\b"
PHRASE = r"\b[A-Za-z]{3,} [A-Za-z]{3,}\b"
ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b"
ID = r"\b(?=[0-9a-fx]*\d)[0-9a-fx]{8,}\b"
MIXED = r"\b(?=\w*\d)(?=\w*[A-Za-z])[0-9A-Za-z]{5,12}\b"


@dataclass(frozen=True)
class Band:
    """The shares of the lines that a target speaks of."""
    target: str  # its key in targets.py
    low: float
    high: float


FEW = Band("few lines", 0, 0.01)
THIRD = Band("many lines", 0.2, 0.5)
ANY = Band("no literal", 0, 1)


def with_literal(word: str) -> str:
    return rf"{word}\W.*[0-9]"


def without_literal(token: str) -> str:
    """cn0412 gives [a-z]{2}[0-9]{4}."""
    classes = ("[0-9]" if c.isdigit() else "[a-z]" if c.islower() else "[A-Z]" for c in token)
    runs = (f"{name}{{{len(list(run))}}}" for name, run in itertools.groupby(classes))
    return "".join(runs).replace("{1}", "")


@dataclass(frozen=True)
class Kind:
    name: str
    key: str
    candidates: str
    band: Band
    ideal: float
    value: Callable[[str], str] = str.lower  # from a candidate


KINDS = [
    Kind("Rare word", "token", WORD, FEW, 0.00001),
    Kind("Word", "token", WORD, FEW, 0.005),
    Kind("Phrase", "token", PHRASE, FEW, 0.002),
    Kind("Address", "token", ADDRESS, FEW, 0.0005),
    Kind("Id", "token", ID, FEW, 0.00001),
    Kind("Part of a word", "substring", WORD, FEW, 0.002, lambda word: middle(word.lower())),
    Kind("Part of an id", "substring", ID, FEW, 0.00001, middle),
    Kind("Regex", "regex", WORD, FEW, 0.002, with_literal),
    Kind("Common word", "token", WORD, THIRD, 1 / 3),
    Kind("Common phrase", "token", PHRASE, THIRD, 1 / 3),
    Kind("Common substring", "substring", WORD, THIRD, 1 / 3, lambda word: middle(word.lower())),
    Kind("Common regex", "regex", WORD, THIRD, 1 / 3, with_literal),
    Kind("Regex, no literal", "regex", MIXED, ANY, 0.002, without_literal),
]


@dataclass(frozen=True)
class Query:
    kind: Kind
    value: str

    @property
    def path(self) -> str:
        return lines_path(self.kind.key, [self.value])

    def ripgrep(self, path: Path) -> Command:
        return [*SEARCH, FLAGS[self.kind.key], "-e", self.value, path]


def choose(kind: Kind, found: Counter[str], sampled: int, text: Path,
           lines: int) -> Optional[Query]:
    """`found` gives the sampled lines with each candidate."""
    counts: Counter[str] = Counter()
    for candidate, count in found.items():
        counts[kind.value(candidate)] += count
    nearest = sorted(counts, key=lambda v: (abs(math.log(counts[v] / sampled / kind.ideal)), v))
    for value in nearest[:CANDIDATES]:
        query = Query(kind, value)
        if kind.band.low < answer([query.ripgrep(text)]).lines / lines <= kind.band.high:
            return query
    return None


def pick(text: Path, lines: int) -> list[Query]:
    """A query of each kind that the text has."""
    sample = [line.decode() for block in sample_blocks(text, 200) for line in block
              if line.isascii()]
    found: dict[str, Counter[str]] = {kind.candidates: Counter() for kind in KINDS}
    for pattern, counts in found.items():
        for line in sample:
            counts.update(set(re.findall(pattern, line)))
    queries = (choose(kind, found[kind.candidates], len(sample), text, lines) for kind in KINDS)
    return [query for query in queries if query]
