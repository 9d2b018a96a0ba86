"""The suite for `why` on a generated job with 1,024 ranks and a large output."""
import argparse
import random
import statistics
from pathlib import Path
from typing import Iterator

from .contestants import fresh_mount, ripgrep
from .process import Failure, Memory, answer, timed
from .report import figure, mebibytes, print_table
from .trial import Trial, note

RANKS, RANKS_A_NODE, VICTIM = 1024, 8, 613
WORDS = ["error", "timeout", "memory"]  # what a person would search for, a pass each
RECORD = ("JobID|State|ExitCode|Start|End|NodeList|NTasks\n"
          f"1|FAILED|1:0|2026-03-01T10:00:00|2026-03-01T11:00:00|g[001-128]|{RANKS}\n")
# Where the victim runs out of memory, as a share of the output; and the cause that must be found.
SCENARIOS = {"at the end": (1.0, "gpu-memory"), "early, and the others go on": (0.1, "gpu-memory"),
             "it hangs in silence": (2.0, "collective-timeout")}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output-mb", type=int, default=100, metavar="N",
                        help="megabytes that the job of the diagnosis suite prints (default 100)")


def traceback(rank: int, message: str) -> str:
    frames = "".join(f'{rank:4}:   File "/model/layer{depth}.py", line {40 + depth}, in forward\n'
                     f"{rank:4}:     return self.inner(x)\n" for depth in range(12))
    return f"{rank:4}: Traceback (most recent call last):\n{frames}{rank:4}: {message}\n"


def output(size: int, fails_at: float, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    ranks, written, step = list(range(RANKS)), 0, 0
    while written < size:
        step += 1
        chance.shuffle(ranks)
        lines = "".join(f"{rank:4}: step {step} loss {chance.uniform(0.1, 9):.4f} lr 3.0e-04 "
                        f"grad_norm {chance.uniform(0, 30):.3f} "
                        f"tokens/s {chance.randrange(9000, 12000)} "
                        f"elapsed {chance.uniform(0.5, 2):.2f}s\n" for rank in ranks)
        written += len(lines)
        yield lines
        if written >= fails_at * size and VICTIM in ranks:
            ranks.remove(VICTIM)
            yield traceback(VICTIM, "torch.OutOfMemoryError: CUDA out of memory.")
    for rank in ranks:
        if rank != VICTIM:
            yield traceback(rank, "torch.distributed.DistBackendError: Watchdog caught collective "
                                  f"operation timeout: WorkNCCL(SeqNum={step}, Timeout(ms)=600000)")
    for first in range(0, RANKS, RANKS_A_NODE):
        yield (f"srun: error: g{first // RANKS_A_NODE + 1:03}: tasks {first}-"
               f"{first + RANKS_A_NODE - 1}: Exited with exit code 1\n")


def check(trial: Trial, store: Path, cause: str) -> None:
    with fresh_mount(trial.program, store) as mount:
        job = mount.directory / "by-job/1"
        if f"cause\t{cause}\n" not in (job / "job.tsv").read_text() or \
                f"rank {VICTIM}" not in (job / "why").read_text():
            raise Failure(f"why does not find {cause} and rank {VICTIM}")


def measure(trial: Trial, name: str) -> list[str]:
    fails_at, cause = SCENARIOS[name]
    inputs = trial.scratch / f"ranks-{fails_at}"
    store, printed = inputs.with_name(inputs.name + "-store"), inputs / "slurm-1.out"
    note(f"generating and timing a job in which one rank fails: {name}")
    inputs.mkdir()
    (inputs / "sacct.txt").write_text(RECORD)
    with printed.open("w") as file:
        file.writelines(output(trial.options.output_mb * 10**6, fails_at, trial.options.seed))
    timed([[trial.program, "ingest", store, inputs]])
    check(trial, store, cause)
    answer(ripgrep(printed, WORDS[1:2]))
    ours, theirs, memory = [], [], Memory()
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount, memory.watching(mount.pid):
            ours.append(timed(mount.cat("by-job/1/why")))
        theirs.append(sum(timed(ripgrep(printed, [word])) for word in WORDS))
    printed.unlink()
    why, passes = statistics.median(ours), statistics.median(theirs)
    return [name, figure(why * 1000), f"{figure(passes * 1000)} ({figure(passes / why)}x)",
            mebibytes(memory.heap)]


def run(trial: Trial) -> None:
    print_table(f"First read of why for a job with {RANKS:,} ranks and {trial.options.output_mb} "
                f"MB of output, beside three passes of ripgrep: median of {trial.options.rounds}, "
                "a fresh mount each time, page cache warm.",
                [["One rank fails", "why, ms", "ripgrep, ms", "Daemon's heap, MiB"]] +
                [measure(trial, name) for name in SCENARIOS])
