"""Lists a path for every view of a store, from the README that tallyfs writes from its tables.

The README has three lists: the root's tree, the keys, and the files of a selection. A name in
capitals, or a key's example, stands for a value. The value comes from listing the directory in the
store, so a new view needs no change here unless it has a new kind of name that cannot be listed.
"""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from .process import Command, Failure, output

ROW = re.compile(r"  ( *)(\S+) ")
PLACEHOLDER = re.compile(r"(?!README)[A-Z=]+(\.\w+)?")
# For the names that no directory lists, in the site of sweep.py.
UNLISTED = {
    "WORDS": "oom+failed", "NAME=VALUE": "threads=2", "TARGET": "power", "LABEL": "kernel",
    "LABEL.tsv": "threads.tsv", "KEY.tsv": "host.tsv", "OTHER": "counters-2.csv",
    "by-prefix": "launch", "by-substring": "emcg", "by-regex": "Job.*failure", "by-stem": "failing",
    "by-label": "threads=1",
}


@dataclass
class Entry:
    name: str  # as the README has it
    children: list["Entry"] = field(default_factory=list)


@dataclass(frozen=True)
class View:
    path: str  # a directory's ends with a slash
    selection: str = ""  # the directory whose lines it is made from, if not from the whole store

    @property
    def is_directory(self) -> bool:
        return self.path.endswith("/")

    def command(self, program: Path, store: Path) -> Command:
        return [program, "ls" if self.is_directory else "cat", store, self.path]


def parse(paragraph: str) -> list[Entry]:
    parents = [Entry("")]
    for row in filter(None, map(ROW.match, paragraph.splitlines())):
        del parents[len(row[1]) // 2 + 1:]
        parents[-1].children.append(Entry(row[2]))
        parents.append(parents[-1].children[-1])
    return parents[0].children


@dataclass
class Walk:
    program: Path
    store: Path
    values: dict[str, str]  # by directory, placeholder or key; they come before what is listed

    def names(self, directory: str) -> list[str]:
        try:
            return output([[self.program, "ls", self.store, directory]]).decode().splitlines()
        except Failure:
            return []

    def value(self, directory: str, name: str, example: str) -> str:
        if given := self.values.get(directory, self.values.get(name)):
            return given
        listed = [value for value in self.names(directory) if value.endswith(Path(name).suffix)]
        return listed[len(listed) // 2] if listed else UNLISTED.get(name, example)

    def entry(self, directory: str, entry: Entry, probe: str, selection: str) -> Iterator[View]:
        """`probe` is the file to read in a directory that a key has narrowed."""
        name, _, example = entry.name.rstrip("/").partition("/")
        if example:
            key = f"{directory}{name}/"
            path = f"{key}{self.value(key, name, example)}/"
            yield from (View(key, selection), View(path + probe, selection))
            yield from self.entries(path, entry.children, path)
            return
        if PLACEHOLDER.fullmatch(name):
            name = self.value(directory, name, name)
        path = directory + name + ("/" if entry.name.endswith("/") else "")
        yield View(path, selection)
        yield from self.entries(path, entry.children, selection)
        if path.endswith("/") and not entry.children:  # the README does not spell out its files
            yield from (View(path + first, selection) for first in self.names(path)[:1])

    def entries(self, directory: str, entries: list[Entry], selection: str = "") -> Iterator[View]:
        files = [entry.name for entry in entries if "/" not in entry.name]
        for entry in entries:
            yield from self.entry(directory, entry, files[0] if files else "", selection)


def every_view(program: Path, store: Path, values: dict[str, str]) -> list[View]:
    readme = output([[program, "cat", store, "README"]]).decode()
    root, keys, files = filter(None, map(parse, readme.split("\n\n")))
    walk = Walk(program, store, values)
    views = [*walk.entries("", root), *walk.entries("all/", files)]
    for key in keys:
        views += walk.entry("", key, files[0].name, "")
    return list(dict.fromkeys(views))
