"""A made-up site's jobs, as sacct's rows, the controller's log and the nodes' syslog."""
import contextlib
import heapq
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, TextIO

from .corpus import NODES, START, stamp

FIRST_ID = 2_000_000  # above every other number in the logs, so a search finds only the job
HEADER = ("JobID|JobIDRaw|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|"
          "NodeList|NCPUS|MaxRSS\n")
CPUS = 32


@dataclass(frozen=True)
class Fate:
    state: str
    exit_code: str
    weight: int
    controller: tuple[str, ...]  # its lines at the end of an attempt
    node: str


DONE = "_job_complete: JobId={job} done"
KILLED = "slurmstepd[{pid}]: error: *** JOB {raw} ON {node} CANCELLED AT {now}"
CLEAN = "slurmstepd[{pid}]: [{raw}.batch] done with job"
COMPLETED = Fate("COMPLETED", "0:0", 80, ("_job_complete: JobId={job} WEXITSTATUS 0", DONE), CLEAN)
NODE_FAIL = Fate("NODE_FAIL", "0:0", 1,
                 ("requeue job JobId={job} due to failure of node {node}", "Requeuing JobId={job}"),
                 "kernel: mlx5_core 0000:3b:00.0 ib0: Link down")
FATES = [
    COMPLETED,
    Fate("FAILED", "1:0", 9, ("_job_complete: JobId={job} WEXITSTATUS 1", DONE), CLEAN),
    Fate("CANCELLED", "0:0", 4, ("_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={job} uid {uid}",),
         KILLED + " ***"),
    Fate("TIMEOUT", "0:0", 4, ("Time limit exhausted for JobId={job}",),
         KILLED + " DUE TO TIME LIMIT ***"),
    Fate("OUT_OF_MEMORY", "0:125", 2, ("_job_complete: JobId={job} OOM failure", DONE),
         "kernel: oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/system.slice/slurmstepd.scope/"
         "job_{raw},task=solver,pid={pid},uid={uid}"),
    NODE_FAIL,
]


@dataclass(frozen=True)
class Job:
    name: str  # as sacct's JobID
    raw: int
    uid: int
    submit: int
    fate: Fate

    @property
    def logged(self) -> str:
        return f"{self.name}({self.raw})" if "_" in self.name else self.name


@dataclass(frozen=True)
class Site:
    files: list[Path]
    samples: dict[str, Job]  # by the state of its first attempt, a job from the middle


class Log:
    """Takes lines ahead of their time, and writes them in its order."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.waiting: dict[int, list[str]] = {}
        self.seconds: list[int] = []

    def add(self, second: int, line: str) -> None:
        if second not in self.waiting:
            self.waiting[second] = []
            heapq.heappush(self.seconds, second)
        self.waiting[second].append(line)

    def write_until(self, second: float) -> None:
        while self.seconds and self.seconds[0] < second:
            self.file.writelines(self.waiting.pop(heapq.heappop(self.seconds)))


def submissions(rng: random.Random, count: int) -> Iterator[Job]:
    """The rate is the same for any count, so a larger site has a longer history."""
    fates = [fate for fate in FATES for _ in range(fate.weight)]
    raw, now = FIRST_ID, START
    while raw < FIRST_ID + count:
        now += rng.randrange(12)
        uid = 5000 + rng.randrange(300)
        tasks = min(8 if rng.random() < 0.02 else 1, FIRST_ID + count - raw)
        if tasks == 1:
            yield Job(str(raw), raw, uid, now, rng.choice(fates))
        else:  # an array's last task keeps its id
            for task in range(tasks):
                yield Job(f"{raw}_{task}", raw + (task + 1) % tasks, uid, now, rng.choice(fates))
        raw += tasks


@dataclass
class Writer:
    rng: random.Random
    sacct: TextIO
    controller: Log
    syslog: Log

    def attempt(self, job: Job, submit: int, fate: Fate) -> int:
        """Returns its end."""
        random_share = self.rng.random
        start = submit + 1 + int(random_share() * 120)
        end = start + 20 + int(random_share() ** 3 * 7200)
        width = 4 if random_share() < 0.1 else 1
        first = int(random_share() * (NODES - width))
        node = f"cn{first:04}"
        nodes = node if width == 1 else f"cn[{first:04}-{first + width - 1:04}]"
        began, ended, pid = stamp(start), stamp(end), 1000 + job.raw % 60_000
        outcome = f"{fate.state}|{fate.exit_code}"
        self.sacct.write(
            f"{job.name}|{job.raw}|run{job.raw % 97}|u{job.uid}|p{job.uid % 20}|batch|{outcome}|"
            f"{stamp(submit)}|{began}|{ended}|{nodes}|{CPUS * width}|\n"
            f"{job.name}.batch|{job.raw}.batch|batch||p{job.uid % 20}||{outcome}|"
            f"{began}|{began}|{ended}|{node}|{CPUS}|{pid * 64}K\n")
        self.controller.add(start, f"[{began}.200] sched: Allocate JobId={job.logged} "
                                   f"NodeList={nodes} #CPUs={CPUS * width} Partition=batch\n")
        self.syslog.add(start, f"{began}+00:00 {node} slurmd[900]: Launching batch job {job.raw} "
                               f"for UID {job.uid}\n"
                               f"{began}+00:00 {node} systemd[1]: Started Session {pid} of user "
                               f"u{job.uid}.\n")
        words = dict(job=job.logged, raw=job.raw, uid=job.uid, node=node, now=ended, pid=pid)
        for line in fate.controller:
            self.controller.add(end, f"[{ended}.200] {line.format_map(words)}\n")
        self.syslog.add(end, f"{ended}+00:00 {node} {fate.node.format_map(words)}\n")
        return end

    def write(self, job: Job) -> None:
        if "_" not in job.name or job.name.endswith("_0"):
            self.controller.add(job.submit, f"[{stamp(job.submit)}.200] _slurm_rpc_submit_batch_job"
                                            f": JobId={job.name.split('_')[0]} InitPrio=1 usec=9\n")
        end = self.attempt(job, job.submit, job.fate)
        if job.fate is NODE_FAIL:
            self.attempt(job, end, COMPLETED)
        self.flush(job.submit)

    def flush(self, until: float) -> None:
        self.controller.write_until(until)
        self.syslog.write_until(until)


def generate(directory: Path, count: int, seed: int) -> Site:
    """Times without a zone are in UTC."""
    directory.mkdir()
    site = Site([directory / name for name in ("sacct.txt", "slurmctld.log", "syslog")], {})
    rng = random.Random(seed)
    with contextlib.ExitStack() as stack:
        sacct, controller, syslog = (stack.enter_context(open(path, "w")) for path in site.files)
        sacct.write(HEADER)
        writer = Writer(rng, sacct, Log(controller), Log(syslog))
        for number, job in enumerate(submissions(rng, count)):
            writer.write(job)
            if number <= count // 2:
                site.samples[job.fate.state] = job
        writer.flush(float("inf"))
    return site
