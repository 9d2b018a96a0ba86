"""The suite for many small job outputs: ingesting them, ingesting them again, and rsync."""
import argparse
import random
import shutil
import statistics
from pathlib import Path
from typing import Iterator

from . import workload
from .contestants import Stored, fresh_mount
from .process import Command, Failure, Pipeline, answer, output, save, timed
from .report import figure, print_table, ratio
from .trial import Trial, note

USERS = 300
COPIED_SHARE = 25  # rsync copies a site with one in so many of the jobs

Row = tuple[str, str, float, float]  # a key in targets.py, a label, our seconds and the peer's


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--outputs", type=int, default=50_000, metavar="N",
                        help="small job outputs to generate (default 50000)")


def printed(rng: random.Random, job: int) -> Iterator[str]:
    yield f"Loading modules: gcc/12.3 openmpi/4.1.{job % 7}\n"
    yield f"Running case {job % 977} in /scratch/u{job % USERS}/run{job % 97}\n"
    for step in range(rng.randrange(4, 36)):
        yield (f"step {step * 100} residual {rng.random() / 10 ** (step / 4):.4e} "
               f"energy {rng.uniform(-900, -100):.5f} elapsed {rng.uniform(0.5, 9):.2f}s\n")
    if rng.random() < 0.1:
        yield "ERROR: the solver did not converge\n"
    else:
        yield f"Converged, wrote result-{job}.h5 ({rng.randrange(10, 9000)} MB)\n"


def generate(directory: Path, count: int, seed: int) -> list[Path]:
    """The outputs of the first jobs of workload.py, in their users' directories."""
    rng, files = random.Random(seed), []
    for job in range(workload.FIRST_ID, workload.FIRST_ID + count):
        files.append(directory / f"u{job % USERS}" / f"slurm-{job}.out")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        files[-1].write_text("".join(printed(rng, job)))
    return files


def sorted_lines(trial: Trial, store: Stored) -> Pipeline:
    return [[trial.program, "cat", store.path, "all/lines"], ["sort"]]


def time_ingests(trial: Trial, directory: Path) -> list[Row]:
    home, whole = directory / "home", directory / "whole.out"
    generate(home, trial.options.outputs, trial.options.seed)
    save([["find", home, "-type", "f", "-exec", "cat", "{}", "+"]], whole)
    many, one = (trial.ingest("tallyfs", [trial.program, "ingest", store, path], store)
                 for path, store in ((home, directory / "many"), (whole, directory / "one")))
    again: Command = [trial.program, "ingest", many.path, home]
    find: Command = ["find", home, "-type", "f", "-printf", r"%s %T@\n"]
    rounds = [(timed([again]), timed([find])) for _ in range(trial.options.rounds)]
    right = answer([["sort", whole]])
    if any(answer(sorted_lines(trial, store)) != right for store in (many, one)):
        raise Failure("a store of the outputs does not hold exactly their lines")
    print(f"\n{trial.options.outputs:,} outputs hold {figure(right.size / 1e6)} MB. Their store "
          f"has {figure(many.size / 1e6)} MB, and the one file's {figure(one.size / 1e6)} MB.")
    ours, theirs = (statistics.median(pair[side] for pair in rounds) for side in (0, 1))
    return [("small files", "Ingest, against the same lines in one file", min(many.seconds),
             min(one.seconds)),
            ("unchanged", "Ingest again, against find with a stat of each", ours, theirs)]


def time_rsync(trial: Trial, directory: Path) -> Row:
    jobs = max(trial.options.outputs // COPIED_SHARE, 20)
    site, store, copy, second = (directory / name for name in ("site", "jobs", "copy", "second"))
    workload.generate(site, jobs, trial.options.seed)
    files = generate(site / "home", jobs, trial.options.seed)
    output([["env", "TZ=UTC", trial.program, "ingest", store, site]])
    note("timing rsync")
    with fresh_mount(trial.program, store) as mount:
        ours = timed([["rsync", "-a", f"{mount.directory}/by-job/", copy]])
    theirs = timed([["rsync", "-a", f"{copy}/", second]])
    output([["chmod", "-R", "u+w", copy, second]])
    copied = {file.read_bytes() for file in copy.glob("*/output")}
    if missing := [file for file in files if file.read_bytes() not in copied]:
        raise Failure(f"the copy of by-job/ lacks the text of {missing[0].name}")
    return "rsync", f"rsync -a by-job/ of {jobs:,} jobs, against the same from disk", ours, theirs


def run(trial: Trial) -> None:
    note(f"generating {trial.options.outputs:,} outputs")
    (directory := trial.scratch / "outputs").mkdir()
    rows = time_ingests(trial, directory)
    if shutil.which("rsync"):
        rows.append(time_rsync(trial, directory))
    else:
        note("rsync is not on PATH, so it is not timed")
    shutil.rmtree(directory)
    trial.figures.update({key: ours / theirs for key, _, ours, theirs in rows})
    print_table("Small outputs, in ms.", [["", "tallyfs", "Peer", "As long"]] + [
        [label, figure(ours * 1000), figure(theirs * 1000), ratio(ours / theirs)]
        for _, label, ours, theirs in rows])
