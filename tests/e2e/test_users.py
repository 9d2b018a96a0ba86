"""allow_other mounts, read by real other users. Uids without an account need none to be made."""
import contextlib
import os
import pwd
import shutil
import subprocess

import pytest

from support import EXAMPLES, PROGRAM, force_unmount, run, tallyfs, wait_until

ANN, BOB, CARL, MOUNTER, ADMINS = 61001, 61002, 61003, 61004, 61100
HEADER = "JobID|JobIDRaw|User|UID|State|ExitCode|Submit|Start|End|NodeList\n"
CLOSED = ["on-nodes/lines", "neighbours.tsv", "jobs-running.tsv", "context/3/lines"]


def row(job, user, uid="", day="2026-03-01", raw=None):
    return (f"{job}|{raw or job}|{user}|{uid}|FAILED|1:0|{day}T10:00:00|{day}T10:00:00|"
            f"{day}T10:10:00|cn01\n")


@contextlib.contextmanager
def acting_as(uid, *groups):
    """FUSE and the kernel's checks go by the effective ids."""
    before = os.getgroups()
    os.setgroups(groups)
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(before)


def read(path, uid, *groups):
    """A file's bytes or a directory's names, or None if the user is refused."""
    with acting_as(uid, *groups):
        try:
            return "\n".join(os.listdir(path)).encode() if path.is_dir() else path.read_bytes()
        except PermissionError:
            return None


@pytest.fixture
def store(reachable_store):
    return reachable_store


@pytest.fixture
def two_jobs(store, write):
    """Ann's job 1 and Bob's job 2 share a node, and all that is Bob's alone says `secret`."""
    store.ingest(
        write("sacct.txt", HEADER + row(1, "ann", ANN) + row(2, "secretbob", BOB)
              + row(3, "ann", ANN)),
        write("slurmd-cn01.log",
              "[2026-03-01T10:00:01.000] [2.0] error: secret of the kernel is lost\n"
              "[2026-03-01T10:00:02.000] [1.0] error: apple of the kernel is lost\n"
              "[2026-03-01T10:09:59.000] [2.0] error: Detected 1 oom-kill event(s) secret\n"),
        write("slurmctld.log", "[2026-03-01T10:05:00.000] preempted JobId=3 has been requeued "
                               "to reclaim resources for JobId=2\n"),
        write("slurm-2.out", "now reading the secret file\nNVRM: Xid 79 secret\n"),
        write("slurm-1.out", "now reading the apple file\nJobId=2 is mine\n"))
    return store


def test_a_user_reads_their_own_job_and_nothing_else(two_jobs):
    others = ["", "README", "status", "all/lines", "by-job", "by-job/2", "by-job/2/lines",
              "by-job/2/by-job/1/lines", "by-job/1,2/lines", "by-job/1/by-job/2/output",
              "by-job/1/by-job/2/why", "by-job/1/by-job/2/job.tsv", "not-job/1/lines",
              "by-user/ann/lines", "by-token/apple/by-job/1/lines", "metrics/runs.tsv",
              "search/secret/jobs.tsv", "by-job/3/jobs.tsv", "by-job/3/by-user",
              "by-job/3/by-state", "by-job/3/by-token/preempted/jobs.tsv"]
    for inner in ["", "attempt/1/", "by-job/1/", "not-token/x/by-job/1/attempt/1/"]:
        others += [f"by-job/1/{inner}{name}" for name in CLOSED]
    others += ["by-job/1/by-token/apple/context/1/lines", "by-job/1/not-job/2/jobs-running.tsv"]
    with two_jobs.mount("-o", f"allow_other,admin_group={ADMINS}") as mnt:
        for path in others:
            assert read(mnt / path, ANN) is None, path
            everything = read(mnt / path, 0)
            assert read(mnt / path, ANN) is None, path
            assert read(mnt / path, BOB, ADMINS) == everything is not None, path
        assert read(mnt / "by-job/1/output", ANN).startswith(b"now reading the apple")
        assert read(mnt / "by-job/1/output", CARL) is None
        assert b"secret" in read(mnt / "by-job/2/output", BOB)
        assert b"preempted" in read(mnt / "by-job/3/lines", ANN)


def test_all_that_is_open_holds_nothing_of_the_other_job(two_jobs):
    files = ("lines count timeline summary events events.jsonl hosts.tsv levels.tsv days.tsv "
             "sources.tsv templates.tsv tokens.tsv jobs.tsv histogram.svg pieces scores "
             "anomalies.tsv by-token by-host by-source by-job by-user by-template").split()
    inner = ["", "attempt/1/", "by-job/1,2/", "not-job/1/", "not-token/apple/", "by-regex/x*/",
             "by-user/secretbob/", "by-source/slurm-2.out/", "by-time/today/"]
    paths = [f"{directory}{name}" for directory in inner for name in files]
    with two_jobs.mount("-o", "allow_other") as mnt:
        for path in paths + os.listdir(mnt / "by-job/1"):
            text = read(mnt / "by-job/1" / path, ANN)
            assert text is not None, path
            assert b"secret" not in text or "secretbob" in path, path


def test_owners_come_from_records_alone(store, write):
    daemon = pwd.getpwnam("daemon").pw_uid
    records = {"1": (row(1, "daemon"), daemon),
               "2": (row(2, "daemon", ANN), 0),  # the name and the uid disagree
               "3": (row(3, "daemo+"), 0),
               "4": (row(4, "daemo+", daemon), daemon),
               "5": (row(5, "gone", daemon), 0),  # the uid is someone else's now
               "6": (row(6, "gone"), 0),
               "7": (row(7, ANN), ANN),
               "8": (row("8_0", "ann", ANN, raw=9) + row("8_1", "ann", ANN, raw=8), ANN),
               "9": ("", ANN),
               "10": (row("10+0", "ann", ANN, raw=10) + row("10+1", "bob", BOB, raw=11), 0),
               "10+1": ("", BOB),
               "20": ("", 0),
               "21": ("", 0)}
    store.ingest(write("sacct.txt", HEADER + "".join(text for text, _ in records.values())),
                 write("slurmd-cn01.log",
                       f"[2026-03-01T10:00:01.000] Launching batch job 20 for UID {ANN}\n"),
                 write("slurm-21.out", HEADER + row(21, "ann", ANN)))
    with store.mount("-o", "allow_other") as mnt:
        assert ({job: (mnt / "by-job" / job / "lines").stat().st_uid for job in records}
                == {job: owner for job, (_, owner) in records.items()})


def test_lines_that_may_be_anothers_are_closed(store, write):
    store.ingest(
        write("sacct.txt", HEADER + row(1, "ann", ANN) + row(2, "ann", ANN)
              + row(2, "bob", BOB, "2025-01-01") + row(3, "ann", ANN) + row(3, "bob", BOB)
              + row(4, "ann", ANN) + row(4, "bob", BOB, "2025-01-01")),
        write("slurm-1.out", "of an earlier job\n", "2025-01-01T10:10"),
        write("slurm-2.out", "copied long after\n", "2026-06-01T10:10"),
        write("slurm-3.out", "of either\n", "2026-03-01T10:10"),
        write("slurm-4.out", "surely hers\n", "2026-03-01T10:10"))
    with store.mount("-o", "allow_other") as mnt:
        readable = {read(path, uid) for path in mnt.glob("by-job/*/output") for uid in (ANN, BOB)}
        assert readable == {None, b"surely hers\n"}
        assert b"ann" in read(mnt / "by-job/1/job.tsv", ANN)


def test_json_on_one_line_holds_the_records_of_all(store, write):
    text = (EXAMPLES / "cluster/sacct.json").read_text().replace("\n", "")
    store.ingest(write("sacct.json", text.replace('"user1"', '"daemon"') + "\n"))
    daemon = pwd.getpwnam("daemon").pw_uid
    with store.mount("-o", "allow_other") as mnt:
        assert b"daemon" in read(mnt / "by-job/1/job.tsv", daemon)
        assert read(mnt / "by-job/1/lines", daemon) is None


def test_every_job_of_the_example_cluster_is_open_to_its_user(store, inputs):
    shutil.copytree(EXAMPLES / "cluster", inputs / "cluster")
    for path in inputs.rglob("*"):
        os.utime(path, (1798200000, 1798200000))  # just after the jobs
    store.ingest(inputs / "cluster")
    rows = [line.split("|") for line in (EXAMPLES / "cluster/sacct-P.txt").read_text().splitlines()]
    owners = {cells[0]: int(cells[4]) for cells in rows[1:] if cells[4:] and cells[4].isdigit()}
    assert len(owners) > 25
    with store.mount("-o", "allow_other") as mnt:
        for job, uid in owners.items():
            assert read(mnt / "by-job" / job / "why", uid), job


def test_what_was_opened_does_not_follow_a_reused_id(store, write):
    store.ingest(write("old.txt", HEADER + row(1, "ann", ANN, "2025-01-01")))
    with store.mount("-o", "allow_other") as mnt, contextlib.ExitStack() as stack:
        with acting_as(ANN):
            empty = stack.enter_context(open(mnt / "by-job/1/by-token/secret/lines", "rb", 0))
            job, tokens = (os.open(mnt / path, os.O_RDONLY)
                           for path in ("by-job/1", "by-job/1/by-token"))
        stack.callback(os.close, job)
        stack.callback(os.close, tokens)
        assert empty.read() == b""
        store.ingest(write("new.txt", HEADER + row(1, "bob", BOB)),
                     write("slurm-1.out", "secret\n", "2026-03-01T10:10"))
        assert read(mnt / "by-job/1/output", ANN) is None
        with acting_as(ANN):
            assert empty.read() == b"" and os.fstat(empty.fileno()).st_size == 0
            with pytest.raises(OSError):
                os.stat("output", dir_fd=job)
            with pytest.raises(OSError):
                os.listdir(tokens)
        assert read(mnt / "by-job/1/output", BOB) == b"secret\n"
        assert b"ann" in read(mnt / "by-job/1@2025-01-01/lines", ANN)


def test_a_record_that_comes_late_opens_the_job(store, write):
    store.ingest(write("slurm-1.out", "first\n"))
    with store.mount("-o", "allow_other") as mnt, open(mnt / "by-job/1/output", "rb", 0) as kept:
        assert kept.read() == b"first\n" and read(mnt / "by-job/1/output", ANN) is None
        store.ingest(write("sacct.txt", HEADER + row(1, "ann", ANN)),
                     write("slurm-1.out", "first\nsecond\n"))
        wait_until(lambda: read(mnt / "by-job/1/output", ANN), "she can read it")
        assert kept.read() == b"second\n"


@pytest.mark.parametrize("group", [f",admin_group={ADMINS}", ",snapshot"])
def test_a_mounting_user_who_is_not_root(two_jobs, group):
    mnt = two_jobs.path.parent / "mnt"
    mnt.mkdir()
    # In place of user_allow_other and access to /dev/fuse, which a test cannot arrange.
    rights = "+sys_admin,+dac_override"
    try:
        run("setpriv", f"--reuid={MOUNTER}", f"--regid={MOUNTER}", "--clear-groups",
            f"--inh-caps={rights}", f"--ambient-caps={rights}",
            PROGRAM, "mount", two_jobs.path, mnt, "-o", "allow_other" + group)
        for path in ("by-job/1/output", "by-job/1", "by-job/1/on-nodes/lines", "all/lines"):
            assert read(mnt / path, MOUNTER), path
            assert read(mnt / path, CARL, MOUNTER) is None, path
            assert bool(read(mnt / path, CARL, ADMINS)) == ("admin" in group), path
        assert read(mnt / "by-job/1/output", ANN) and not read(mnt / "by-job/1/output", BOB)
    finally:
        force_unmount(mnt)


def test_without_allow_other_no_one_else_gets_in(two_jobs):
    with two_jobs.mount() as mnt:
        assert (mnt / "by-job/1").stat().st_mode & 0o777 == 0o755
        assert (mnt / "by-job/1/lines").stat()[:5:4] == (0o100644, 0)
        done = subprocess.run(["cat", mnt / "by-job/1/lines"], user=ANN, capture_output=True)
        assert done.returncode and b"denied" in done.stderr


@pytest.mark.parametrize("options", ["admin_group=0", "allow_other,admin_group=no-such-group",
                                     "allow_other,admin_group", "allow\\_other", "snapshot=no"])
def test_wrong_options(tmp_path, options):
    assert "-o " in tallyfs("mount", tmp_path, tmp_path, "-o", options, status=2).err


def test_a_large_array_is_open_only_if_every_task_is(store, write):
    store.ingest(write("sacct.txt", HEADER + "".join(
        row(f"{job}_{task}", *(("bob", BOB) if (job, task) == (8, 90) else ("ann", ANN)),
            raw=job * 1000 + task) for job in (7, 8) for task in range(100))))
    with store.mount("-o", "allow_other") as mnt:
        assert read(mnt / "by-job/7/count", ANN) == b"100\n"
        assert read(mnt / "by-job/8/count", ANN) is None
