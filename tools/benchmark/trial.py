"""The benchmark on one log: the log, the options, and the stores that its suites share."""
import argparse
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ContextManager, Optional

from .census import query
from .contestants import Mount, Peer, Stored, Words, fresh_mount, measure_ingest
from .process import Command

ROOT = Path(__file__).resolve().parents[2]


def note(doing: str) -> None:
    print(f"  {doing}", file=sys.stderr, flush=True)


@dataclass
class Trial:
    program: Path
    log: Path
    scratch: Path
    options: argparse.Namespace
    shape: str
    unshuffled: Path  # queries are picked from it, so that shuffling does not change them
    files: Optional[Path] = None  # what tallyfs ingests, if `log` is only their text joined
    figures: dict[str, float] = field(default_factory=dict)  # by their keys in targets.py
    figures_of_sets: dict[str, dict[str, float]] = field(default_factory=dict)  # by their names
    peer_stores: dict[str, Stored] = field(default_factory=dict)

    @property
    def inputs(self) -> Path:
        return self.files or self.log

    def ingest(self, name: str, command: Command, path: Path) -> Stored:
        note(f"ingesting with {name}")
        return measure_ingest(command, path, self.options.ingest_rounds)

    @cached_property
    def store(self) -> Stored:
        path = self.scratch / "store"
        return self.ingest("tallyfs", [self.program, "ingest", path, self.inputs], path)

    def store_of(self, peer: Peer) -> Optional[Stored]:
        if peer.ingest and peer.name not in self.peer_stores:
            path = self.scratch / f"peer-{len(self.peer_stores)}"
            self.peer_stores[peer.name] = self.ingest(peer.name, peer.ingest(self.log, path), path)
        return self.peer_stores.get(peer.name)

    def path_of(self, peer: Peer) -> Path:
        """What the peer searches."""
        stored = self.store_of(peer)
        return stored.path if stored else self.log

    def query(self, kind: str) -> Words:
        return query(self.options, self.unshuffled, kind)

    def mount(self, *options: str) -> ContextManager[Mount]:
        return fresh_mount(self.program, self.store.path, *options)
