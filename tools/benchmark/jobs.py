"""The suite for by-job, on two generated sites of which one has ten times the jobs."""
import argparse
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from . import workload
from .contestants import Stored, fresh_mount, ripgrep
from .process import Failure, Memory, Pipeline, answer, timed
from .report import figure, mebibytes, print_table
from .trial import Trial, note


@dataclass
class Result:
    jobs: int
    input_bytes: int
    store: Stored
    why: dict[str, tuple[float, float]] = field(default_factory=dict)  # ours and ripgrep's seconds
    listing_seconds: float = 0
    listing_memory: Memory = field(default_factory=Memory)


def job_count(text: str) -> int:
    if int(text) < 100:
        raise argparse.ArgumentTypeError("must be at least 100")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=job_count, default=1_000_000, metavar="N",
                        help="jobs of the larger generated site (default 1000000)")


def check_why(trial: Trial, store: Path, job: workload.Job, search: Pipeline) -> None:
    """It also warms the page cache for both."""
    with fresh_mount(trial.program, store) as mount:
        directory = mount.directory / "by-job" / job.name
        if job.fate.state not in (directory / "attempts.tsv").read_text() or \
                job.name not in (directory / "why").read_text():
            raise Failure(f"by-job/{job.name} does not tell of its state {job.fate.state}")
    if not answer(search).lines:
        raise Failure(f"ripgrep does not find job {job.raw}")


def time_why(trial: Trial, store: Path, inputs: Path, job: workload.Job) -> tuple[float, float]:
    search = ripgrep(inputs, [str(job.raw)])
    check_why(trial, store, job, search)
    ours, theirs = [], []
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount:
            ours.append(timed(mount.cat(f"by-job/{job.name}/why")))
        theirs.append(timed(search))
    return statistics.median(ours), statistics.median(theirs)


def time_listing(trial: Trial, result: Result) -> None:
    with fresh_mount(trial.program, result.store.path) as mount:
        listing: Pipeline = [["ls", "-U", mount.directory / "by-job"]]
        with result.listing_memory.watching(mount.pid):
            result.listing_seconds = timed(listing)
        if (listed := answer(listing).lines) != result.jobs:
            raise Failure(f"by-job lists {listed:,} of {result.jobs:,} jobs")


def measure(trial: Trial, jobs: int) -> Result:
    note(f"generating {jobs:,} jobs")
    inputs, path = trial.scratch / f"site-{jobs}", trial.scratch / f"store-{jobs}"
    site = workload.generate(inputs, jobs, trial.options.seed)
    store = trial.ingest("tallyfs", ["env", "TZ=UTC", trial.program, "ingest", path, inputs], path)
    result = Result(jobs, sum(file.stat().st_size for file in site.files), store)
    note("timing why and ls")
    for state, job in site.samples.items():
        result.why[state] = time_why(trial, path, inputs, job)
    time_listing(trial, result)
    return result


def report_why(trial: Trial, small: Result, large: Result) -> None:
    rows = [["First attempt", f"{small.jobs:,} jobs", "ripgrep", f"{large.jobs:,} jobs", "ripgrep",
             "Larger against smaller"]]
    for state in sorted(small.why.keys() & large.why.keys()):
        row = [state]
        for ours, theirs in (small.why[state], large.why[state]):
            row += [figure(ours * 1000), f"{figure(theirs * 1000)} ({figure(theirs / ours)}x)"]
        rows.append([*row, figure(large.why[state][0] / small.why[state][0]) + "x"])
    print_table(f"First read of by-job/ID/why in ms, beside ripgrep finding the id: median of "
                f"{trial.options.rounds}, a fresh mount each time, page cache warm.", rows)


def run(trial: Trial) -> None:
    small, large = (measure(trial, jobs) for jobs in (trial.options.jobs // 10, trial.options.jobs))
    report_why(trial, small, large)
    print_table(f"Ingest, best of {trial.options.ingest_rounds}, and ls -U by-job. Heap is the "
                "peak, sampled every 10 ms.",
                [["Jobs", "Input, MB", "Disk, MB", "Ingest, s", "Heap, MiB", "ls, s",
                  "Daemon's heap, MiB"]] + [
                    [f"{result.jobs:,}", figure(result.input_bytes / 1e6),
                     figure(result.store.size / 1e6), figure(min(result.store.seconds)),
                     mebibytes(result.store.memory.heap), figure(result.listing_seconds),
                     mebibytes(result.listing_memory.heap)] for result in (small, large)])
