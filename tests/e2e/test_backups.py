"""A second `rsync -a` sends what an ingest concerned, and misses no change."""
import os
import re
import time
from datetime import datetime, timedelta

import pytest

from support import EXAMPLES, run, tallyfs

HEADER = "JobID|User|State|ExitCode|Submit|Start|End|NodeList\n"
JOBS = range(100, 124)
VIEWS = ["by-job", "by-time/2026-03-02/by-job", "metrics", "by-token/flap", "by-token/iteration"]


def at(job, minutes=0):
    """A job starts every three hours, and overlaps the next."""
    return (datetime(2026, 3, 1) + timedelta(hours=3 * (job - 100), minutes=minutes)).isoformat()


def record(job, code=1):
    return f"{job}|ada|FAILED|{code}:0|{at(job)}|{at(job)}|{at(job, 240)}|cn[01-02]\n"


def word(number):
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


def syslog(jobs):
    return "".join(f"{at(job, 100)}Z cn01 app: [WARN] link flap at {word(job)}\n" for job in jobs)


def telemetry(jobs):
    return "timestamp,host,cycles\n" + "".join(f"{at(job, 100)}Z,cn01,{job}\n" for job in jobs)


class Backup:
    def __init__(self, store, directory, views):
        self.store, self.directory, self.views = store, directory, views

    def sync(self):
        """Through a new mount. Gives the files sent, having checked that the copy is exact."""
        time.sleep(2.05 - time.time() % 1)  # until mtimes have settled
        self.directory.mkdir(exist_ok=True)
        with self.store.mount() as mnt:
            command = ["rsync", "-aR", "--delete", "--out-format=%i %n",
                       *self.views, self.directory]
            sent = run(*command, cwd=mnt).text
            assert run(*command, "--checksum", "--dry-run", cwd=mnt).text == ""
        return set(re.findall(r"(?m)^>f\S+ (.*)", sent))


def owners(files):
    """The jobs and runs that files belong to. Other files stand for themselves."""
    return {re.sub(r".*by-(?:job|run)/([^/]+)/.*", r"\1", file) for file in files}


@pytest.fixture
def backup(store, write, inputs, tmp_path):
    write("sacct.txt", HEADER + "".join(map(record, JOBS)))
    write("syslog", syslog(JOBS)), write("nodes.csv", telemetry(JOBS))
    for job in JOBS:
        write(f"slurm-{job}.out", f"{at(job, 1)} iteration 1\n")
    write("other.csv", "page-faults\n5\n")
    store.ingest(inputs)
    backup = Backup(store, tmp_path / "copy", VIEWS)
    assert {str(job) for job in JOBS} <= owners(backup.sync())
    assert "merely unusual" in store.text("by-job/110/why")
    return backup


def test_only_the_job_concerned_is_sent(backup, store, write, inputs):
    # Its lines lie in the windows and histories of others on its nodes.
    for step in range(1, 20):
        store.ingest(write("slurmd-cn01.log", "".join(
            f"[{at(110, n)}.000] [110.0] task {n} started\n" for n in range(step))))
    assert owners(backup.sync()) == {"110"}

    # A later job brings lines to the sources that all share.
    more = [*JOBS, 130]
    write("sacct.txt", HEADER + "".join(map(record, more)))
    write("syslog", syslog(more)), write("nodes.csv", telemetry(more))
    store.ingest(inputs)
    tallyfs("compact", store.path)
    about = re.compile(r"130|nodes.csv|by-token/flap/.*|metrics/(runs.tsv|by-name/cycles/.*)")
    sent = owners(backup.sync())
    assert "130" in sent and {name for name in sent if not about.fullmatch(name)} == set()


def test_a_completed_fragment_concerns_its_job_alone(backup, store, write):
    backup.views = ["by-job", "metrics"]
    for end in "2", "22\n":
        store.ingest(write("slurm-105.out", f"{at(105, 1)} iteration 1\n{at(105, 2)} step {end}"))
    assert owners(backup.sync()) == {"105"}


def test_older_lines_that_join_a_job(store, write, tmp_path):
    """The count changes at equal size, and the newest line stays the same."""
    backup = Backup(store, tmp_path / "copy", ["by-token/flap/by-job/7_2"])
    store.ingest(write("slurm-10.out", "flap\n"), write("slurm-7_2.out", "flap\n"))
    backup.sync()
    store.ingest(write("sacct.txt", "JobID|JobIDRaw|State\n7_2|10|RUNNING\n"))
    backup.sync()
    assert (tmp_path / "copy/by-token/flap/by-job/7_2/count").read_text() == "2\n"


def test_a_fragment_that_leaves_a_job(store, write, tmp_path):
    backup = Backup(store, tmp_path / "copy", ["by-job"])
    line = f"[{at(100)}.000] Requeuing JobId=12"
    store.ingest(write("slurmctld.log", f"{line}\n{line}"), write("slurm-12.out", "text\n"))
    backup.sync()
    store.ingest(write("slurmctld.log", f"{line}\n{line}3\n"))
    backup.sync()
    assert (tmp_path / "copy/by-job/12/count").read_text() == "2\n"


def test_the_example_cluster(store, write, tmp_path):
    backup = Backup(store, tmp_path / "copy", ["by-job", "metrics"])
    store.ingest("--pattern", "perf-%j.csv", EXAMPLES / "cluster")
    backup.sync()
    for step in range(1, 12):
        store.ingest("--job", "2", write("notes.txt", "more output\n" * step))
    assert owners(backup.sync()) == {"2"}


def test_expiry_spares_later_jobs(store, write, tmp_path):
    """Job 108 starts on the second day. A `why` looks back a week, for what is usual."""
    backup = Backup(store, tmp_path / "copy", ["by-job"])
    store.ingest(write("sacct.txt", HEADER + "".join(map(record, JOBS))),
                 write("syslog", syslog(JOBS)))
    backup.sync()
    for command in ("forget", store.path, "--before", "2026-03-02"), ("compact", store.path):
        tallyfs(*command)
        time.sleep(1)
        sent = owners(f for f in backup.sync() if not f.endswith("/why"))
        assert sent and sent <= {str(job) for job in range(100, 109)}


def test_forgetting_an_older_source_at_equal_size(store, write, tmp_path):
    backup = Backup(store, tmp_path / "copy", ["by-job", "metrics/by-name"])
    store.ingest(write("sacct.txt", HEADER + record(100, code=1)), write("a.csv", "cycles\n1\n"),
                 write("again.txt", HEADER + record(100, code=2)), write("b.csv", "cycles\n2\n"))
    backup.sync()
    for source in "again.txt", "a.csv":
        tallyfs("forget", store.path, "--source", source)
    time.sleep(1)  # a forget soon after another batch counts as a second later
    backup.sync()
    assert (tmp_path / "copy/metrics/by-name/cycles/sum").read_text() == "2\n"
    assert "exit_code\t1\n" in (tmp_path / "copy/by-job/100/job.tsv").read_text()


def test_untimed_lines_and_counters_concern_their_own_jobs(store, write, tmp_path):
    """Nor does a removal of recent lines have a bearing on later expiries."""
    backup = Backup(store, tmp_path / "copy", ["by-job"])
    skewed = f"timestamp,job,watts\n{at(100)}Z,120,1\n{at(120)}Z,120,2\n"
    store.ingest(write("sacct.txt", HEADER + "".join(map(record, JOBS))),
                 write("nodes.csv", telemetry(JOBS)), write("skewed.csv", skewed),
                 write("late.log", syslog([123])), write("slurm-7.out", "no record\n"),
                 write("slurm-115.out", "no time\n"), write("slurm-117.out", "half a li"))
    tallyfs("forget", store.path, "--source", "late.log")
    tallyfs("compact", store.path)
    time.sleep(1)
    backup.sync()

    store.ingest(write("slurm-117.out", "half a line\n"))
    tallyfs("forget", store.path, "--source", "slurm-115.out")
    tallyfs("forget", store.path, "--before", "2026-03-01T12")
    time.sleep(1)
    for step in "forgotten", "compacted":
        sent = owners(backup.sync())
        assert sent <= {"103", "104", "115", "117", "120"}, step
        assert sent >= {"115", "117", "120"} or step == "compacted"
        tallyfs("compact", store.path)


def every_file(mnt):
    """The bytes and batch time of the listed files, and of the unlisted ones that README names."""
    names = re.findall(r"(?m)^ +([\w.-]+) +\*", (mnt / "README").read_text())
    tops = ["by-job", "by-user", "by-state", "by-host", "by-source", "all", "metrics",
            "search", "search/flap", "by-job/100/on-nodes", "by-token/flap/context/1"]
    paths = {mnt / "status"}
    for top in tops:
        for directory, _, files in os.walk(mnt / top):
            paths |= {mnt / directory / name for name in files + names}
    return {str(path.relative_to(mnt)): (path.read_bytes(), path.stat().st_ctime)
            for path in paths if path.is_file()}


def test_every_view_that_changes_moves_whatever_is_cached(store, write):
    """A mount that has cached the earlier states agrees with a new one."""
    steps = [("ingest", "sacct.txt", HEADER + record(100) + record(101)),
             ("ingest", "syslog", syslog([100, 101])),
             ("ingest", "nodes.csv", telemetry([100, 101])),
             ("ingest", "again.txt", HEADER + record(100, code=2).replace("FAILED", "TIMEOUT")),
             ("ingest", "more.log", f"{at(100, 239)}Z cn02 kernel: NVRM: Xid (PCI:0:3b): 79, x\n"),
             ("forget", "again.txt", None)]
    store.ingest(write("slurm-100.out", f"{at(100, 1)} flap\n"))
    with store.mount() as warm:
        before = every_file(warm)
        for command, name, text in steps:
            time.sleep(1.02 - time.time() % 1)  # batch times are whole seconds
            tallyfs(command, store.path, *([write(name, text)] if text else ["--source", name]))
            with store.mount() as cold:
                now = every_file(cold)
            assert every_file(warm) == now, name
            changed = [path for path in now if path in before and now[path][0] != before[path][0]]
            assert changed and [path for path in changed if now[path][1] <= before[path][1]] == []
            before = now
