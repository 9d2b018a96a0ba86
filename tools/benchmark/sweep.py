"""The suite that times every view, through a mount and through `tallyfs cat`, at two sizes.

A view is set against one pass of ripgrep over its selection's text plus `cat` of its answer.
"""
import argparse
import re
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from . import counters, outputs, workload
from .contestants import SEARCH, Mount, fresh_mount
from .process import Failure, Memory, Pipeline, answer, output, save, timed
from .report import figure, mebibytes, milliseconds, print_table, ratio
from .trial import Trial, note
from .views import View, every_view

FACTOR = 10
RUNS = (1, 2, 4)  # of counters, by their label `threads`
HEAP_LIMIT = (96 + 160) << 20  # of a mount with the default cache; see docs/limits.md
SPENT_SECONDS = 0.1  # a read that has taken this long runs no more rounds


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sweep-jobs", type=int, default=50_000, metavar="N",
                        help="jobs of the sweep's larger site (default 50000)")
    parser.add_argument("--view", default="", metavar="REGEX",
                        help="the sweep times only the paths that this finds")


@dataclass(frozen=True)
class Cost:
    mounted: float
    unmounted: float
    peer: float
    size: int
    heap: int


def through(mount: Mount, view: View) -> Pipeline:
    return [[*(["ls", "-AU"] if view.is_directory else ["cat"]), mount.directory / view.path]]


class Site:
    """Jobs with their records and logs, outputs for a tenth of them, and runs of counters."""

    def __init__(self, trial: Trial, jobs: int, directory: Path) -> None:
        note(f"generating a site of {jobs:,} jobs")
        self.trial, self.directory, self.store = trial, directory, directory / "store"
        seed = trial.options.seed
        (directory / "counters").mkdir(parents=True)
        workload.generate(directory / "logs", jobs, seed)
        outputs.generate(directory / "logs/home", jobs // 10, seed)
        self.tallyfs("ingest", directory / "logs", "--tz", "UTC")
        for threads in RUNS:
            table = directory / f"counters/counters-{threads}.csv"
            counters.generate(table, jobs // 5, seed + threads)
            self.tallyfs("ingest", table, "--label", f"threads={threads}",
                         "--job", str(workload.FIRST_ID + threads))
        self.tallyfs("learn")
        self.passes: dict[str, float] = {}

    def tallyfs(self, verb: str, *arguments: "str | Path") -> None:
        output([[self.trial.program, verb, self.store, *arguments]])

    def median(self, measure: Callable[[], float]) -> float:
        seconds = [measure()]
        while len(seconds) < self.trial.options.rounds and sum(seconds) < SPENT_SECONDS:
            seconds.append(measure())
        return statistics.median(seconds)

    def one_pass(self, view: View) -> float:
        """The seconds that ripgrep takes for the text that the view is made from."""
        is_counters = view.path.startswith("metrics/") or "/metrics" in view.path or \
            "/compare/" in view.path
        name = "counters" if is_counters else view.selection or "all/"
        if name not in self.passes:
            text = self.directory / "text"
            save([["cat", *(self.directory / name).iterdir()] if is_counters else
                  View(name + "lines").command(self.trial.program, self.store)], text)
            self.passes[name] = self.median(lambda: timed([[*SEARCH, "-iF", "segfault", text]]))
            text.unlink()
        return self.passes[name]

    def check(self, view: View) -> None:
        with fresh_mount(self.trial.program, self.store) as mount:
            if answer(through(mount, view)) != \
                    answer([view.command(self.trial.program, self.store)]):
                raise Failure(f"{view.path} differs between a mount and the command")

    def cost(self, view: View) -> Cost:
        command, plain = view.command(self.trial.program, self.store), self.directory / "answer"
        memory = Memory()

        def first_read() -> float:
            with fresh_mount(self.trial.program, self.store) as mount, memory.watching(mount.pid):
                return timed(through(mount, view))

        save([command], plain, sync=False)
        peer = self.one_pass(view) + self.median(lambda: timed([["cat", plain]]))
        size = plain.stat().st_size
        plain.unlink()
        return Cost(self.median(first_read), self.median(lambda: timed([command])), peer, size,
                    memory.heap)

    def views(self) -> list[View]:
        job = str(workload.FIRST_ID + RUNS[0])
        return every_view(self.trial.program, self.store, {
            "by-job": job, "ID": job, f"by-job/{job}/compare/": str(workload.FIRST_ID + RUNS[1]),
            "RUN": "counters-1.csv", "METRIC": "power", "by-field": "program=slurmd"})

    def refusal(self, view: View) -> str:
        """Why the site has no such view, or nothing if it has."""
        try:
            timed([view.command(self.trial.program, self.store)])
        except Failure as failure:
            return str(failure).partition("tallyfs: ")[2] or str(failure)
        return ""


def report(trial: Trial, costs: dict[View, tuple[Cost, Cost]]) -> None:
    def passes(view: View) -> float:
        large = costs[view][1]
        return large.mounted / large.peer

    def growth(view: View) -> float:
        small, large = costs[view]
        return max(large.mounted / small.mounted, large.unmounted / small.unmounted)

    rows = [["Path", "Answer, kB", "Mount", "Command", "Peer", "As long", "Growth", "Heap, MiB"]]
    for view in sorted(costs, key=passes, reverse=True):
        large = costs[view][1]
        rows.append([view.path, figure(large.size / 1e3),
                     *map(milliseconds, (large.mounted, large.unmounted, large.peer)),
                     ratio(passes(view)), ratio(growth(view)), mebibytes(large.heap)])
    print_table(f"First reads in ms at {trial.options.sweep_jobs:,} jobs, worst first. The peer is "
                "a pass of ripgrep plus cat of the answer. Growth is from a tenth of the size, the "
                "worse of mount and command.", rows)
    trial.figures.update({"worst view": max(map(passes, costs)),
                          "median view": statistics.median(map(passes, costs)),
                          "view growth": max(map(growth, costs)),
                          "view heap": max(cost.heap for _, cost in costs.values()) / HEAP_LIMIT})


def run(trial: Trial) -> None:
    directory, jobs = trial.scratch / "sweep", trial.options.sweep_jobs
    small = Site(trial, jobs // FACTOR, directory / "small")
    large = Site(trial, jobs, directory / "large")
    costs = {}
    for view in small.views():
        if not re.search(trial.options.view, view.path):
            continue
        if refusal := small.refusal(view):
            print(f"Not timed: {refusal}")
            continue
        note(f"timing {view.path}")
        small.check(view)
        costs[view] = small.cost(view), large.cost(view)
    if not costs:
        raise Failure("--view finds no path of the sweep")
    report(trial, costs)
    shutil.rmtree(directory)
