"""kill -9 at random moments of ingest, forget and compact. TALLYFS_CRASH_ROUNDS sets how often."""
import collections
import os
import random
import shutil
import signal
import subprocess
import time

import logs
from support import PROGRAM, Store, environment, tallyfs

ROUNDS = int(os.environ.get("TALLYFS_CRASH_ROUNDS", 5))
KINDS = ("ingest", "trickle", "before", "source", "compact")
ATTEMPTS = 100


def holds_lock(process):
    """Whether it has the writers' lock, and so is inside the work."""
    directory = f"/proc/{process.pid}/fdinfo"
    for fd in os.listdir(directory):
        with open(f"{directory}/{fd}") as info:
            if "FLOCK" in info.read() and os.path.isdir(f"/proc/{process.pid}/fd/{fd}"):
                return True
    return False


def start_work(args):
    """Returns once the command has the lock, or has ended."""
    process = subprocess.Popen([PROGRAM, *args], env=environment(), stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            if holds_lock(process):
                break
        except OSError:
            pass  # a descriptor was closed meanwhile
        time.sleep(0.0001)
    return process


def kill_after(args, seconds):
    """True if the kill came while the command held the lock. It is stopped first, to look."""
    process = start_work(args)
    time.sleep(seconds)
    inside = False
    if process.poll() is None:
        os.kill(process.pid, signal.SIGSTOP)
        state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        inside = state.si_code == os.CLD_STOPPED and holds_lock(process)
        process.kill()
    assert process.wait() in (0, -signal.SIGKILL)
    return inside


def copy(source, target):
    shutil.rmtree(target.path, ignore_errors=True)
    shutil.copytree(source.path, target.path)


class Site:
    """A store and its growing logs. Each kind of work gives its arguments and updates `live`."""

    def __init__(self, directory, rng):
        self.directory, self.rng = directory, rng
        self.store = Store(directory / "store")
        self.text = logs.split(logs.generate(30000))
        self.taken = 0
        self.live = []  # source and line
        self.stored = collections.defaultdict(list)
        tallyfs(*self.ingest())

    def grow(self, count):
        name = self.rng.choice(("a.log", "b.log", "c.log"))
        lines = self.text[self.taken:self.taken + count]
        self.taken += count
        self.stored[name] += lines
        self.live += [(name, line) for line in lines]
        (self.directory / name).write_bytes(b"".join(self.stored[name]))
        return "ingest", self.store.path, self.directory / name

    def ingest(self):
        return self.grow(4000)

    def trickle(self):
        """The last of these small batches is one that merges."""
        trial = Store(self.directory / "trial")
        while True:
            args = self.grow(20)
            copy(self.store, trial)
            trial.ingest(args[2])
            if segments(trial) < segments(self.store):
                return args
            tallyfs(*args)

    def before(self):
        cut = self.live[len(self.live) // 3][1][:20]
        self.live = [line for line in self.live if line[1] >= cut]
        return "forget", self.store.path, "--before", cut

    def source(self):
        self.store.ingest("--name", "doomed", "-",
                          stdin=logs.generate(500, self.rng.randrange(2, 10**6)))
        return "forget", self.store.path, "--source", "doomed"

    def compact(self):
        return "compact", self.store.path


def segments(store):
    return int(store.text("status").partition(" segment")[0].split()[-1])


def crash(site, args, outcomes):
    """Repeats the work from the same start until a kill lands inside it."""
    store, saved = site.store, Store(site.directory / "saved")
    before, after = store.lines(), b"".join(line for _, line in site.live)
    copy(store, saved)
    process = start_work(args)
    began = time.monotonic()
    assert process.wait() == 0
    length = time.monotonic() - began
    for _ in range(ATTEMPTS):
        copy(saved, store)
        if kill_after(args, site.rng.uniform(0, length)):
            break
        outcomes["missed"] += 1
        length *= 0.8
    else:
        raise AssertionError(f"no kill landed inside {args}")
    outcomes["copy left"] += (store.path / "compacting").exists()
    tallyfs("check", store.path)
    lines = store.lines()
    assert lines in (before, after)
    committed = lines != before
    outcomes["committed"] += committed
    tallyfs(*args, status=1 if committed and "--source" in args else 0)
    assert store.lines() == after
    tallyfs("check", store.path)
    assert set(os.listdir(store.path)) - {"jobs", "jobs.new"} == {"data.mdb", "format", "lock.mdb"}


def test_kills_lose_and_repeat_nothing(tmp_path):
    rng = random.Random(7)
    outcomes = {kind: collections.Counter() for kind in KINDS}
    for turn in range(ROUNDS):
        if turn % 20 == 0:
            directory = tmp_path / str(turn)
            directory.mkdir()
            site = Site(directory, rng)
        kind = KINDS[turn % len(KINDS)]
        crash(site, getattr(site, kind)(), outcomes[kind])
        outcomes[kind]["inside"] += 1
    for kind, counts in outcomes.items():
        print(kind, dict(+counts))
