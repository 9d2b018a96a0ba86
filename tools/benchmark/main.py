"""The table of suites, and the command line."""
import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from . import columns, corpus, counters, ingest, jobs, pieces, tokens
from .process import Failure, answer
from .report import figure
from .trial import Trial, note

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    run: Callable[[Trial], None]
    add_options: Optional[Callable[[argparse.ArgumentParser], None]] = None
    reads_log: bool = True  # or else it generates inputs of its own


SUITES = [
    Suite("ingest", "time, size and peak memory", ingest.run),
    Suite("tokens", "first reads of by-token", tokens.run, tokens.add_options),
    Suite("columns", "a host within a day, and ls -l of selections", columns.run),
    Suite("pieces", "WordPiece: MB of text a second of processor time", pieces.run),
    Suite("jobs", "why and ls of by-job, on generated sites", jobs.run, jobs.add_options,
          reads_log=False),
    Suite("counters", "ingest and stats.tsv of a generated table", counters.run,
          counters.add_options, reads_log=False),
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
               "go under TMPDIR and need about twice the log's size.")
    parser.add_argument("file", metavar="FILE", nargs="?", type=Path,
                        help="a log that is not compressed (default: a generated one)")
    parser.add_argument("--suite", action="append", choices=[suite.name for suite in SUITES],
                        help="may repeat (default: all, or with FILE those that read it). " +
                             "; ".join(f"{suite.name}: {suite.summary}" for suite in SUITES))
    for flag, default, meaning in (("--rounds", 5, "times to run each query"),
                                   ("--ingest-rounds", 2, "times to run each ingest"),
                                   ("--lines", 1_000_000, "lines of the generated log"),
                                   ("--seed", 1, "seed of the generated inputs")):
        parser.add_argument(flag, type=positive, default=default, metavar="N",
                            help=f"{meaning} (default {default})")
    for suite in SUITES:
        if suite.add_options:
            suite.add_options(parser)
    options = parser.parse_args()
    if options.file and not (options.file.is_file() and options.file.stat().st_size):
        parser.error(f"{options.file} is not a file with text in it")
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
    return suite.name in options.suite if options.suite else suite.reads_log or not options.file


def prepare_log(options: argparse.Namespace, log: Path) -> None:
    if not options.file:
        note(f"generating {options.lines:,} lines")
        corpus.generate(log, options.lines, options.seed)
    text = answer([["cat", log]])
    print(f"{log.name}: {text.lines:,} lines, {figure(text.size / 1e6)} MB, on {processor()}")


def run(options: argparse.Namespace, scratch: Path) -> None:
    log = options.file.resolve() if options.file else scratch / "generated.log"
    trial = Trial(find_program(), log, scratch, options)
    suites = [suite for suite in SUITES if is_chosen(suite, options)]
    if any(suite.reads_log for suite in suites):
        prepare_log(options, log)
    else:
        print(f"On {processor()}")
    for suite in suites:
        suite.run(trial)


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
