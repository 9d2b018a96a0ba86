"""A made-up central syslog without bursts: each line is from any of thousands of hosts."""
import base64
import itertools
import random
from pathlib import Path
from string import Formatter
from typing import Callable, Iterator

from .corpus import START, stamp

HOSTS = [*(f"cn{n:04}" for n in range(3600)), *(f"gpu{n:03}" for n in range(448)),
         *(f"oss{n:02}" for n in range(40)), *(f"login{n}" for n in range(8))]
SYLLABLES = "an be chi do el fa gu ha ish jo ka li mo nu or pe ra su ti vo wen ya zh".split()
PROGRAMS = "lmp gmx_mpi vasp_std python3 wrf.exe namd3 cp2k.psmp pw.x simpleFoam julia".split()
UNITS = "logrotate sysstat-collect dnf-makecache fstrim systemd-tmpfiles-clean mlocate".split()
FOLDERS = "run data results checkpoints input build mesh restart analysis tmp".split()

# (weight, message). {daemon} stays the same on a host, while {pid} is new each time.
MESSAGES = [
    (900, "systemd[1]: Started Session {session} of User {user}."),
    (800, "systemd[1]: session-{session}.scope: Deactivated successfully."),
    (500, "systemd-logind[{daemon}]: New session {session} of user {user}."),
    (500, "systemd-logind[{daemon}]: Removed session {session}."),
    (300, "systemd[1]: Starting {unit}.service..."),
    (300, "systemd[1]: {unit}.service: Consumed {real}s CPU time."),
    (700, "slurmd[{daemon}]: launch task StepId={job}.{small} request from UID:{uid} GID:{uid} "
          "HOST:{address} PORT:{port}"),
    (500, "slurmd[{daemon}]: task/affinity: batch_bind: job {job} CPU final HW mask for node: "
          "0x{mask}"),
    (400, "slurmd[{daemon}]: Launching batch job {job} for UID {uid}"),
    (600, "slurmstepd[{pid}]: [{job}.{small}] done with job"),
    (400, "slurmstepd[{pid}]: task/cgroup: _memcg_initialize: job: alloc={count}MB "
          "mem.limit={count}MB memsw.limit=unlimited"),
    (500, "sshd[{pid}]: Accepted publickey for {user} from {address} port {port} ssh2: ED25519 "
          "SHA256:{key}"),
    (500, "sshd[{pid}]: pam_unix(sshd:session): session opened for user {user}(uid={uid}) by "
          "(uid=0)"),
    (500, "sshd[{pid}]: pam_unix(sshd:session): session closed for user {user}"),
    (300, "sshd[{pid}]: Received disconnect from {address} port {port}:11: disconnected by user"),
    (400, "CROND[{pid}]: (root) CMD (/usr/lib64/sa/sa1 1 1)"),
    (300, "nhc[{pid}]: Health check completed in {real} seconds"),
    (200, "chronyd[{daemon}]: System clock wrong by 0.00{count} seconds"),
    (250, "kernel: [{uptime}] audit: type=1105 audit({epoch}:{count}): pid={pid} uid=0 auid={uid} "
          "ses={session} msg='op=PAM:session_open acct=\"{user}\" res=success'"),
    (200, "epilog[{pid}]: job={job} user={user} exe={program} cwd={path} maxrss={count}k"),
    (120, "dhclient[{daemon}]: DHCPACK of {address} from 192.0.2.1 (xid=0x{word})"),
    (100, "automount[{daemon}]: expired /home/{user}"),
    (80, "apptainer[{pid}]: instance {uuid} started from {path}/image.sif"),
    (80, "kernel: [{uptime}] Lustre: scratch-OST00{byte}-osc-ffff{word}0000: Connection restored "
         "to {address}@o2ib"),
    (60, "kernel: [{uptime}] EDAC MC{small}: 1 CE memory read error on DIMM#{small} "
         "(page:0x{word} offset:0x{byte}0 grain:32)"),
    (50, "sudo[{pid}]: {user} : TTY=pts/{small} ; PWD={path} ; USER=root ; COMMAND=/bin/dmesg"),
    (40, "kernel: [{uptime}] LustreError: 11-0: scratch-MDT0000-mdc: operation ldlm_enqueue to "
         "node {address}@o2ib failed: rc = -{small}"),
    (30, "slurmstepd[{pid}]: error: *** JOB {job} ON {host} CANCELLED AT {now} DUE TO TIME LIMIT "
         "***"),
    (30, "kernel: [{uptime}] {program}[{pid}]: segfault at {byte} ip 00007f{byte}{word} sp "
         "00007ffc{word} error 4 in libmpi.so.40"),
    (20, "sshd[{pid}]: Failed password for {user} from {address} port {port} ssh2"),
    (20, "kernel: [{uptime}] CPU{small}: Core temperature above threshold, cpu clock throttled "
         "(total events = {count})"),
    (15, "kernel: [{uptime}] nfs: server home{small} not responding, still trying"),
    (10, "kernel: [{uptime}] Out of memory: Killed process {pid} ({program}) total-vm:{count}kB, "
         "anon-rss:{count}kB, UID:{uid}"),
    (8, "smartd[{daemon}]: Device: /dev/nvme0, Temperature changed +{small} Celsius"),
    (5, "munged[{daemon}]: Unauthorized credential for client UID={uid} GID={uid}"),
    (3, "kernel: [{uptime}] mlx5_core 0000:{byte}:00.0 ib0: Link down"),
    (2, "kernel: [{uptime}] INFO: task {program}:{pid} blocked for more than 120 seconds."),
    (1, "kernel: [{uptime}] NVRM: Xid (PCI:0000:{byte}:00): 79, GPU has fallen off the bus."),
    (0.3, "kernel: [{uptime}] watchdog: BUG: soft lockup - CPU#{small} stuck for 22s!"),
    (0.1, "kernel: [{uptime}] mce: Uncorrected hardware memory error in user-access at {word}"),
]


class Cluster:
    """Draws the values in a line. The job, its user and its program follow from host and time."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.users = ["".join(rng.choices(SYLLABLES, k=3)) for _ in range(900)]
        self.keys = [base64.b64encode(rng.randbytes(32)).decode()[:-1] for _ in self.users]
        self.pids = [rng.randrange(2000, 4_000_000) for _ in HOSTS]
        self.micros, self.node, self.job, self.user = START * 1_000_000, 0, 0, 0

    def below(self, limit: int) -> int:
        return int(self.rng.random() * limit)

    def next_pid(self) -> int:
        self.pids[self.node] = (self.pids[self.node] + 1 + self.below(300)) % (1 << 22)
        return self.pids[self.node]

    def fields(self) -> dict[str, Callable[[], object]]:
        bits = self.rng.getrandbits
        return dict(
            host=lambda: HOSTS[self.node], now=lambda: stamp(self.micros // 1_000_000),
            epoch=lambda: f"{self.micros / 1e6:.3f}",
            uptime=lambda: f"{self.micros / 1e6 - START + 977.130017 * (self.node + 1):.6f}",
            job=lambda: self.job, user=lambda: self.users[self.user], uid=lambda: 5000 + self.user,
            key=lambda: self.keys[self.user], program=lambda: PROGRAMS[self.user % len(PROGRAMS)],
            path=lambda: f"/scratch/{self.users[self.user]}/{self.rng.choice(FOLDERS)}/"
                         f"{self.rng.choice(FOLDERS)}_{self.job % 400}",
            pid=self.next_pid, daemon=lambda: 900 + self.node * 7919 % 2500,
            session=lambda: self.pids[self.node] // 700, unit=lambda: self.rng.choice(UNITS),
            address=lambda: f"10.{self.below(2)}.{self.below(16)}.{1 + self.below(254)}",
            port=lambda: 32768 + self.below(28232), small=lambda: self.below(16),
            count=lambda: int(10 ** (2 + 5 * self.rng.random())),
            real=lambda: f"{self.rng.expovariate(0.5):.3f}",
            mask=lambda: f"{((1 << (1 << self.below(6))) - 1) << self.below(32):016X}",
            byte=lambda: f"{bits(8):02x}", word=lambda: f"{bits(32):08x}",
            uuid=lambda: f"{bits(32):08x}-{bits(16):04x}-4{bits(12):03x}-a{bits(12):03x}-"
                         f"{bits(48):012x}")

    def step(self) -> str:
        """Moves on to the next line, and gives its header."""
        self.micros += self.below(80_000)
        self.node = self.below(len(HOSTS))
        second, micros = divmod(self.micros, 1_000_000)
        group = self.node // 4  # its nodes get a new job every half hour
        self.job = 3_000_000 + (second - START + group * 37) // 1800 * (len(HOSTS) // 4) + group
        self.user = int((self.job * 0.6180339887 % 1) ** 3 * len(self.users))
        return f"{stamp(second)}.{micros:06}+00:00 {HOSTS[self.node]} "

    def lines(self) -> Iterator[str]:
        """Without end."""
        fields, forms = self.fields(), []
        for _, message in MESSAGES:
            parts = list(Formatter().parse(message))
            forms.append(("".join(text + ("{}" if name else "") for text, name, *_ in parts) + "\n",
                          [fields[name] for _, name, *_ in parts if name]))
        weights = [weight for weight, _ in MESSAGES]
        while True:
            for form, draws in self.rng.choices(forms, weights, k=1000):
                yield self.step() + form.format(*[draw() for draw in draws])


def generate(path: Path, lines: int, seed: int) -> None:
    with open(path, "w") as file:
        file.writelines(itertools.islice(Cluster(seed).lines(), lines))
