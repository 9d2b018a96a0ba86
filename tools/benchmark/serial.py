"""The suite for the share of ingest's processor time that more cores cannot divide."""
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from .process import Command, Failure, output, timed
from .report import print_table
from .trial import Trial, note

# The stages of store/ingest/pipeline/stages.h and ranges.h.
ORDERED = ["batch_place", "batch_settle", "batch_stage", "batch_commit"]
PARALLEL = ["batch_load", "batch_parse", "batch_seal"]
# A call at the very end of a stage takes the stage's place on the stack.
TAIL_CALLS = {"settle_lines": "batch_settle"}

ROUNDS = 3  # one gives too few samples to tell 9% from 10%
MAIN, UNKNOWN, REST = "main thread", "stack not unwound", "parallel"


def main_thread_share(ingest: Command) -> float:
    """By the kernel's own accounts, which a process keeps until it is reaped."""
    with subprocess.Popen(ingest, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        stat = Path(f"/proc/{process.pid}/task/{process.pid}/stat").read_text()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise Failure(f"ingest ended with status {os.waitstatus_to_exitcode(status)}")
    ticks = sum(map(int, stat.rpartition(")")[2].split()[11:13]))
    return ticks / os.sysconf("SC_CLK_TCK") / float(usage.ru_utime + usage.ru_stime)


def stage(sample: str) -> str:
    """A sample is `PID/TID EVENT:`, and then `ADDRESS SYMBOL` for each frame."""
    head, *frames = sample.strip().splitlines()
    pid, tid = head.split()[0].split("/")
    stack = {frame.split()[-1].partition(".")[0] for frame in frames}
    stack = {TAIL_CALLS.get(name, name) for name in stack}
    if ordered := [name for name in ORDERED if name in stack]:
        return ordered[0]
    if stack.intersection(PARALLEL):
        return REST
    if pid == tid:
        return MAIN
    return REST if "start_thread" in stack or "work" in stack else UNKNOWN


def sample_stacks(trial: Trial, ingest: Command) -> list[str]:
    program, data = trial.program.read_bytes(), trial.scratch / "perf.data"
    if not shutil.which("perf"):
        raise Failure("perf is not installed")
    if missing := [name for name in ORDERED + PARALLEL if f"{name}\0".encode() not in program]:
        raise Failure(f"the program has no symbol {missing[0]}")
    timed([["perf", "record", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock", "-F", "999",
            "-m", "2M", "--call-graph", "dwarf,32768", "-o", data, "--", *ingest]])
    text = output([["perf", "script", "-i", data, "--no-inline", "-F", "pid,tid,event,ip,sym"]])
    data.unlink()
    if not text.strip():
        raise Failure("perf took no samples")
    return text.decode(errors="replace").strip().split("\n\n")


def report(trial: Trial, samples: list[str]) -> None:
    counts = Counter(map(stage, samples))
    trial.figures["serial"] = 1 - counts[REST] / len(samples)
    seen = "user time only" if "cpu-clock:u" in samples[0] else "user and kernel time"
    parts = [MAIN, *ORDERED, UNKNOWN]
    print_table(f"Ingest's serial share, from {len(samples):,} stacks sampled by perf: {seen}.",
                [[*parts, "Together"], [*(f"{counts[part] / len(samples):.1%}" for part in parts),
                                        f"{trial.figures['serial']:.1%}"]], text_columns=0)


def run(trial: Trial) -> None:
    note("sampling an ingest")
    store = trial.scratch / "sampled"
    threads = str(min(16, max(2, len(os.sched_getaffinity(0)))))
    ingest: Command = [trial.program, "ingest", "--threads", threads, store, trial.log]
    try:
        samples = []
        for _ in range(ROUNDS):
            shutil.rmtree(store, ignore_errors=True)
            samples += sample_stacks(trial, ingest)
        report(trial, samples)
    except Failure as failure:
        shutil.rmtree(store, ignore_errors=True)
        print(f"\nThe serial share of ingest is at least {main_thread_share(ingest):.1%}, the main "
              f"thread's by /proc. The ordered stages are not measured: {failure}")
    shutil.rmtree(store)
