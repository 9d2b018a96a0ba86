"""The suite for sealed shards: the log cut into 64 against the log in one sealed store."""
import resource
import shutil
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from .contestants import GREP, Stored, fresh_mount, lines_path
from .process import Answer, Failure, Memory, Pipeline, answer, timed
from .report import figure, print_table, ratio
from .trial import Trial, note

SHARDS = 64


def processor_seconds(pipeline: Pipeline) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    timed(pipeline)
    return spent() - before


@dataclass
class Side:
    """A sealed store, or a directory of them."""
    path: Path
    ingest_seconds: float = 0
    seal_seconds: float = 0
    memory: Memory = field(default_factory=Memory)
    reads: list[float] = field(default_factory=list)
    mounts: list[float] = field(default_factory=list)

    def add(self, trial: Trial, log: Path, dest: Path) -> None:
        live = trial.scratch / "unsealed"
        self.ingest_seconds += processor_seconds([[trial.program, "ingest", live, log]])
        self.seal_seconds += processor_seconds([[trial.program, "seal", live, dest]])
        shutil.rmtree(live)

    def check(self, trial: Trial, path: str, right: Answer) -> None:
        with fresh_mount(trial.program, self.path) as mount, self.memory.watching(mount.pid):
            if (ours := answer(mount.cat(path))) != right:
                raise Failure(f"{path} of {self.path.name} differs from grep's answer: "
                              f"{ours} against {right}")

    def time_read(self, trial: Trial, path: str) -> None:
        with fresh_mount(trial.program, self.path) as mount:
            self.reads.append(timed(mount.cat(path)))
        self.mounts.append(mount.seconds)

    def figures(self) -> dict[str, float]:
        return {"Disk, MB": Stored(self.path, [], Memory()).size / 1e6,
                "Ingest, processor s": self.ingest_seconds,
                "Sealing, processor s": self.seal_seconds,
                "Mounting, ms": statistics.median(self.mounts) * 1000,
                "Rare token, ms": statistics.median(self.reads) * 1000,
                "Daemon's heap, MiB": self.memory.heap / (1 << 20)}


def build(trial: Trial, directory: Path) -> tuple[Side, Side]:
    note(f"sealing one store and {SHARDS} shards")
    one, many = Side(directory / "one"), Side(directory / "many")
    one.add(trial, trial.log, one.path)
    timed([["split", "-d", "-n", f"l/{SHARDS}", trial.log, directory / "part-"]])
    for part in sorted(directory.glob("part-*")):
        many.add(trial, part, many.path / part.name)
        part.unlink()
    return one, many


def run(trial: Trial) -> None:
    (directory := trial.scratch / "shards").mkdir()
    sides, words = build(trial, directory), trial.query("rare")
    path, right = lines_path("token", words), answer(GREP.find(trial.log, words))
    for side in sides:
        side.check(trial, path, right)
    rounds = trial.options.rounds * 3  # they are short, and so their noise is large
    for _ in range(rounds):
        for side in sides:
            side.time_read(trial, path)
    one, many = (side.figures() for side in sides)
    shutil.rmtree(directory)
    growth = {label: many[label] / one[label] for label in one if one[label]}
    print_table(f"Sealed stores, and the first read of {path}. Reads and mounts are the median "
                f"of {rounds}.", [["", "One store", f"{SHARDS} shards", "Ratio"]] + [
                    [label, figure(one[label]), figure(many[label]), ratio(growth[label])]
                    for label in growth])
    trial.figures.update({"shards rare": growth["Rare token, ms"],
                          "shards mount": growth["Mounting, ms"],
                          "shards heap": growth["Daemon's heap, MiB"]})
