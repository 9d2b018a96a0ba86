"""The table of suites, and the command line."""
import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from . import (census, cold, counters, diagnosis, fields, filters, huge, ingest, jobs, logs,
               outputs, patterns, scale, serial, shapes, shards, sweep, targets, tokens)
from .process import Failure, line_count
from .report import figure
from .trial import ROOT, Trial


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    run: Callable[[Trial], None]
    add_options: Optional[Callable[[argparse.ArgumentParser], None]] = None
    reads_log: bool = True  # the bursty one; or else it has inputs of its own
    every_shape: bool = True  # or else only the first, unless --suite names it
    by_default: bool = True


SUITES = [
    Suite("logs", "ingest and searches on real logs, and on JSON with unique ids", logs.run,
          logs.add_options, reads_log=False),
    Suite("outputs", "many small job outputs, and rsync of by-job", outputs.run,
          outputs.add_options, reads_log=False),
    Suite("sweep", "every view, at two sizes", sweep.run, sweep.add_options, reads_log=False),
    Suite("ingest", "time, size and peak memory", ingest.run),
    Suite("serial", "the serial share of ingest's processor time", serial.run),
    Suite("tokens", "first reads of by-token, and mounting", tokens.run, census.add_options),
    Suite("cold", "a rare token with a cold cache", cold.run),
    Suite("patterns", "by-substring and by-regex with a rare literal", patterns.run),
    Suite("filters", "sed and awk on a snapshot mount", filters.run),
    Suite("scale", "ten times the size", scale.run, scale.add_options, every_shape=False),
    Suite("huge", "cold reads of a very large store; only if named", huge.run, huge.add_options,
          reads_log=False, by_default=False),
    Suite("shards", "64 sealed shards against one store", shards.run, every_shape=False),
    Suite("jobs", "why and ls of by-job, on generated sites", jobs.run, jobs.add_options,
          reads_log=False),
    Suite("diagnosis", "why of a generated job with 1,024 ranks", diagnosis.run,
          diagnosis.add_options, reads_log=False),
    Suite("counters", "ingest and stats.tsv of a generated table", counters.run,
          counters.add_options, reads_log=False),
    Suite("fields", "by-field and per/ on generated JSON, against DuckDB", fields.run,
          reads_log=False),
]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Measures tallyfs beside grep, ripgrep, SQLite FTS5 and zstd, after checking "
                    "that their answers agree.",
        epilog="It builds build/tallyfs, unless TALLYFS names the program to measure. The stores "
               "go under TMPDIR and need about four times the log's size, and `scale` ten "
               "times more for a log that it makes.")
    parser.add_argument("file", metavar="FILE", nargs="?", type=Path,
                        help="the bursty log, not compressed (default: a generated one)")
    parser.add_argument("--shape", action="append", choices=shapes.SHAPES,
                        help="may repeat (default: all). bursty: FILE as it is; shuffled: its "
                             "lines in random order")
    parser.add_argument("--suite", action="append", choices=[suite.name for suite in SUITES],
                        help="may repeat (default: all; with FILE those that read it; with "
                             "--logs only logs). " +
                             "; ".join(f"{suite.name}: {suite.summary}" for suite in SUITES))
    for flag, default, meaning in (("--rounds", 5, "times to run each query"),
                                   ("--ingest-rounds", 2, "times to run each ingest"),
                                   ("--lines", 1_000_000, "lines of a generated log"),
                                   ("--seed", 1, "seed of the generated inputs")):
        parser.add_argument(flag, type=positive, default=default, metavar="N",
                            help=f"{meaning} (default {default})")
    for suite in SUITES:
        if suite.add_options:
            suite.add_options(parser)
    options = parser.parse_args()
    for path in (options.file, options.larger):
        if path and not (path.is_file() and path.stat().st_size):
            parser.error(f"{path} is not a file with text in it")
    if options.larger and not options.file:
        parser.error("--larger needs FILE, the log to compare it with")
    return options


def find_program() -> Path:
    if "TALLYFS" in os.environ:
        return Path(os.environ["TALLYFS"]).resolve()
    subprocess.run([ROOT / "tools/setup", "bench"], check=True)
    subprocess.run([ROOT / "tools/build"], check=True)
    return ROOT / "build/tallyfs"


def processor() -> str:
    rows = Path("/proc/cpuinfo").read_text().splitlines()
    models = [row.partition(":")[2].strip() for row in rows if row.startswith("model name")]
    return f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else os.uname().machine}"


def is_chosen(suite: Suite, options: argparse.Namespace) -> bool:
    if options.suite:
        return suite.name in options.suite
    if options.file or options.logs:
        return bool(options.file if suite.reads_log else options.logs and suite.name == "logs")
    return suite.by_default


def run_shape(trial: Trial, suites: list[Suite]) -> None:
    print(f"\n## {trial.shape}: {trial.log.name}, {line_count(trial.log):,} lines, "
          f"{figure(trial.log.stat().st_size / 1e6)} MB")
    for suite in suites:
        suite.run(trial)


def run(options: argparse.Namespace, scratch: Path) -> None:
    program, figures = find_program(), {}
    chosen = [suite for suite in SUITES if is_chosen(suite, options)]
    suites = [suite for suite in chosen if suite.reads_log]
    print(f"On {processor()}")
    for shape in shapes.SHAPES:
        if suites and shape in (options.shape or shapes.SHAPES):
            (directory := scratch / shape).mkdir()
            source = shapes.source(options.file, options.lines, options.seed, scratch)
            log = shapes.arrange(shape, source, options.seed, directory)
            trial = Trial(program, log, directory, options, shape, source)
            run_shape(trial, suites)
            figures[shape] = trial.figures
            suites = [suite for suite in suites if suite.every_shape or options.suite]
            shutil.rmtree(directory)
    work = []
    for suite in chosen:
        if not suite.reads_log:
            print(f"\n## {suite.name}")
            trial = Trial(program, Path(os.devnull), scratch, options, "", Path(os.devnull))
            suite.run(trial)
            work += [*trial.figures_of_sets.items(), (suite.name, trial.figures)]
    targets.report(figures)
    targets.report_work(work)


def main() -> int:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory(prefix="tallyfs-bench-") as scratch:
            run(options, Path(scratch))
    except (Failure, OSError, subprocess.CalledProcessError) as failure:
        print(f"bench: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
