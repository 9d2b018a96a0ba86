"""A made-up cluster syslog: steady chatter from all nodes, and storms from a job's nodes."""
import random
import time
from functools import lru_cache
from pathlib import Path
from typing import Iterator

NODES = 2048
START = 1772323200  # 2026-03-01, UTC

# (weight, message)
CHATTER = [
    (30, "systemd[1]: Started Session {serial} of user u{user}."),
    (20, "slurmd[{pid}]: launch task StepId={job}.{small} request from UID:{user} PORT:{port}"),
    (20, "slurmstepd[{pid}]: [{job}.batch] done with job"),
    (15, "sshd[{pid}]: Accepted publickey for u{user} from 192.0.2.{small} port {port} ssh2"),
    (10, "chronyd[{pid}]: Selected source 192.0.2.{small}, offset 0.000{port} seconds"),
    (5, "nhc[{pid}]: Health check completed in {small} seconds"),
]
STORMS = [
    (42, "kernel: EDAC MC0: 1 CE memory read error on CPU_SrcID#0_Chan#{small} (page:0x{address})"),
    (25, "kernel: Lustre: scratch-OST00{small:02x}: Connection restored to 192.0.2.{small}@o2ib"),
    (15, "kernel: solver[{pid}]: segfault at {address} error 4 in libmpi.so.40"),
    (10, "kernel: mlx5_core 0000:3b:00.0 ib0: Link down, symbol errors {small}"),
    (5, "slurmstepd[{pid}]: error: *** JOB {job} CANCELLED DUE TO TIME LIMIT ***"),
    (2, "kernel: Out of memory: Killed process {pid} (solver) total-vm:{port}000kB"),
    (1, "kernel: NVRM: Xid (PCI:0000:af:00): 79, pid={pid}, GPU has fallen off the bus."),
]


@lru_cache(maxsize=1 << 14)
def stamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def episodes(rng: random.Random) -> Iterator[str]:
    """Lines without end."""
    micros = START * 1_000_000
    while True:
        storm = rng.random() < 0.5
        weights, messages = zip(*(STORMS if storm else CHATTER))
        length = int(rng.expovariate(1 / (400 if storm else 60))) + 1
        width = 1 << rng.randrange(8) if storm else NODES
        first = rng.randrange(NODES - width + 1)
        job = 100_000 + (micros // 1_000_000 - START) // 20
        for message in (rng.choices(messages, weights) * length if storm
                        else rng.choices(messages, weights, k=length)):
            micros += rng.randrange(2000 if storm else 900_000)
            node = first + rng.randrange(width)
            second = stamp(micros // 1_000_000)
            text = message.format(job=job, user=5000 + job % 90, pid=1000 + (node * job) % 60_000,
                                  small=rng.randrange(20), port=rng.randrange(32768, 61000),
                                  serial=job + node, address=f"{rng.getrandbits(24):06x}")
            yield f"{second}.{micros % 1_000_000:06}+00:00 cn{node:04} {text}\n"


def generate(path: Path, lines: int, seed: int) -> None:
    with open(path, "w") as file:
        file.writelines(line for _, line in zip(range(lines), episodes(random.Random(seed))))
