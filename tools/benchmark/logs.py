"""The suite for real logs: each set's ingest beside FTS5 and zstd, and searches beside ripgrep."""
import argparse
import shutil
from pathlib import Path

from . import ingest, queries, requests
from .contestants import RIPGREP, SEARCH
from .process import Failure, line_count, output, save
from .reads import Race, run_races
from .report import figure
from .trial import ROOT, Trial, note

USUAL_SETS = ROOT.parent / "shared/data/large"
GENERATED = "json"


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--logs", action="append", type=existing, metavar="PATH",
                        help="a set of real logs: a file, a directory or a tar archive; may repeat "
                             f"(default: the archives in {USUAL_SETS}, and generated JSON)")


def unpack(path: Path, directory: Path) -> Path:
    if ".tar" not in path.suffixes:
        return path
    directory.mkdir()
    output([["tar", "-xf", path, "-C", directory]])
    return directory


def search(trial: Trial, lines: int) -> None:
    """A target that covers several queries is judged by the worst."""
    picked = queries.pick(trial.log, lines)
    races = [Race(query.kind.name, query.path, {RIPGREP.name: [query.ripgrep(trial.inputs)]},
                  any_order=True) for query in picked]
    if not races:
        raise Failure(f"found nothing to search for in {trial.inputs}")
    for query, times in zip(picked, run_races(trial, races).values()):
        speed, target = times[RIPGREP.name] / times["tallyfs"], query.kind.band.target
        trial.figures[target] = min(speed, trial.figures.get(target, speed))


def measure(suite: Trial, name: str, inputs: Path, directory: Path) -> None:
    """FTS5 and zstd get the set as one file, which suits them best."""
    text = directory / "text"
    save([[*SEARCH, "--sort", "path", "", inputs]], text)
    if not (lines := line_count(text)):
        raise Failure(f"{inputs} holds no text")
    print(f"\n### {name}: {lines:,} lines, {figure(text.stat().st_size / 1e6)} MB")
    trial = Trial(suite.program, text, directory, suite.options, name, text, files=inputs)
    ingest.run(trial)
    search(trial, lines)
    suite.figures_of_sets[name] = trial.figures


def run(trial: Trial) -> None:
    options, directory = trial.options, trial.scratch / "set"
    sets = options.logs or sorted(USUAL_SETS.glob("*.tar.*"))
    if not sets:
        print("\nNo real logs are measured: name some with --logs.")
    for path in sets:
        directory.mkdir()
        measure(trial, path.name.partition(".tar")[0], unpack(path, directory / "files"), directory)
        shutil.rmtree(directory)
    if not options.logs:
        note(f"generating {options.lines:,} lines of JSON")
        directory.mkdir()
        requests.generate(directory / "requests.json", options.lines, options.seed)
        measure(trial, GENERATED, directory / "requests.json", directory)
        shutil.rmtree(directory)
