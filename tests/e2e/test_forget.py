"""forget and compact as commands. test_forget_model.py mixes them at random."""
import fcntl
import gzip
import os
import pty
import re
import signal
import subprocess
import time

import pytest

import logs
from support import PROGRAM, Store, environment, run, tallyfs, wait_until

LOG = logs.generate(900)  # ten lines a second
CUT = "2026-03-01T00:01"
KEPT = b"".join(logs.split(LOG)[600:])


def forget(store, *args, **options):
    return tallyfs("forget", store.path, *args, **options)


def compact(store, **options):
    return tallyfs("compact", store.path, **options)


def files(store):
    return {path.name: path.read_bytes() for path in store.path.iterdir()
            if path.name != "lock.mdb"}


def start(*args):
    return subprocess.Popen([PROGRAM, *args], env=environment(), stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("args, status, message", [
    ((), 2, "give either"),
    (("--source", "a.log", "--before", "2027"), 2, "give either"),
    (("--before", "2027", "--before", "2026"), 2, "give either"),
    (("--before", "90"), 2, "is not a time"),
    (("--before", ""), 2, "is not a time"),
    (("--before", "2026-02-30"), 2, "no such date"),
    (("--before", "2026..2027"), 2, "not the range"),
    (("--source", "a.log", "--source", "b.log"), 1, 'no source is named "b.log"'),
    (("--before", "2026-03"), 0, "forgot 0 lines before 2026-03-01T00:00:00"),
])
def test_a_wrong_call_changes_nothing(store, write, args, status, message):
    store.ingest(write("a.log", LOG))
    before = files(store)
    assert message in forget(store, *args, status=status).said
    assert files(store) == before


def test_times_are_in_the_stores_zone_and_untimed_lines_stay(store, write):
    store.ingest(write("a.log", "no time\n2026-03-01T10:59:59Z n1 a: one\n  continued\n"
                       "2026-03-01T11:00:00Z n1 a: two\n"), env={"TZ": "CET-1"})
    assert "forgot 2 lines before 2026-03-01T12:00:00.000000+01:00" in forget(
        store, "--before", "2026-03-01T12").text
    assert store.lines() == b"no time\n2026-03-01T11:00:00Z n1 a: two\n"
    assert re.search(r"2 +1 .*(2026-03-01T12:00:00  ){2}a.log", store.text("status"))


def sacct_row(job, state, end):
    return f"{job}|ada|{state}|2025-01-01T10:00:00|2025-01-01T10:00:00|{end}\n"


def test_a_jobs_files_expire_with_it(store, write):
    old, recent = "2025-01-02T00:00:00", "2025-09-01T00:00:00"
    going = [write("slurm-1.out", "ended, and copied later\n", recent),
             write("slurm-4.out", "no record\n", old),
             write("slurm-5.out", "last seen running\n", old),
             write("slurm-9_2.out", "a task\n", recent),
             write("slurm-1.err", "", recent)]
    staying = [write("slurm-2.out", f"ended later\n{old}Z long after this\n", old),
               write("slurm-3.out", f"{old}Z no record, but written lately\n", recent),
               write("slurm-6.out", f"{recent}Z a later job with the id\n", recent),
               write("slurm-7.out", "waits for its next attempt\n", recent),
               write("slurm-2.err", "", old),
               write("notes.txt", "three\nlines\nhere\n", old)]
    rows = [sacct_row(job, "COMPLETED", old) for job in (1, 6, "9_2")] + [
        sacct_row(2, "FAILED", recent), sacct_row(5, "RUNNING", "Unknown"),
        sacct_row(7, "REQUEUED", old)]
    records = write("sacct.txt", "JobID|User|State|Submit|Start|End\n" + "".join(rows))
    store.ingest(records, *going, *staying)
    store.ingest(write("perf.txt", "1000,,cycles,1,100.00,,\n", recent), "--job", "1")
    assert "kept 3 lines in 1 source without times" in forget(store, "--before", "2025-06").text
    for _ in range(2):
        assert sorted(store.ls("by-source")) == sorted(path.name for path in (records, *staying))
        assert (store.ls("by-job"), store.ls("metrics/by-run")) == (["2", "3", "6", "7"], [])
        assert "no job has" in store.refusal("by-job/1/output")
        for path in staying:
            assert store.lines(f"by-source/{path.name}") == path.read_bytes()
        tallyfs("check", store.path)
        compact(store)
        store.ingest(records, *going, *staying)


def test_ages(store, write):
    store.ingest(write("a.log", "".join(
        time.strftime("%Y-%m-%dT%H:%M:%SZ n1 a: x\n", time.gmtime(time.time() - days * 86400))
        for days in (91, 89, 3, 0))))
    for age, left in (("90d", 3), ("last-1w", 2), ("yesterday", 1)):
        forget(store, "--before", age)
        assert store.count() == left


@pytest.mark.parametrize("compacts", [False, True])
@pytest.mark.parametrize("cut, kept", [(CUT, KEPT), ("2027", b"")], ids=["some", "all"])
def test_expired_lines_are_not_stored_again(store, write, compacts, cut, kept):
    store.ingest(write("a.log", LOG))
    forget(store, "--before", cut)
    if compacts:
        compact(store)
    assert store.ls("by-source") == (["a.log"] if kept else [])
    lines = logs.split(LOG)
    for name, text in [("a.log", LOG), ("a.log.1.gz", gzip.compress(LOG)), ("a.log", LOG[:-9]),
                       ("a.log", b"".join(lines[:511]) + lines[511][:9]),
                       *(("a.log", b"".join(lines[:n])) for n in (1, 100, 600, 700))]:
        store.ingest(write(name, text))
        assert store.lines() == kept
    more = b"2027-01-01T00:00:00Z cn001 app[1]: more\n"
    store.ingest(write("a.log", LOG + more))
    assert store.lines() == kept + more
    assert b'"line":901' in store.cat("by-token/more/events.jsonl").replace(b" ", b"")


def test_a_shorter_table_with_the_same_header_is_new(store, write):
    def dump(day, jobs):
        return "JobID|User|State|Start|End\n" + "".join(
            f"{job}|ada|COMPLETED|{day}T10:00:00|{day}T11:00:00\n" for job in jobs)

    store.ingest(write("sacct.txt", dump("2026-01-01", range(1, 9))))
    forget(store, "--before", "2026-02")
    compact(store)
    store.ingest(write("sacct.txt", dump("2026-01-01", range(1, 4))))
    assert store.count() == 1
    store.ingest(write("sacct.txt", dump("2026-03-01", (20, 21))))
    assert [row["job"] for row in store.tsv("all/jobs.tsv")] == ["20", "21"]


def test_a_forgotten_source_is_unknown_and_can_come_back(store, write):
    paths = write("a.log", LOG), write("slurm-7.out", ""), write("b.log", "other\n")
    store.ingest(*paths)
    assert "forgot 900 lines of 2 sources" in forget(
        store, "--source", "a.log", "--source", "slurm-7.out").text
    assert "no source is named" in store.refusal("by-source/a.log/lines")
    assert store.ls("by-source") == ["b.log"]
    assert "a.log" not in store.text("status")
    store.ingest(paths[0])
    for _ in range(2):
        assert store.lines("by-source/a.log") == LOG
        tallyfs("check", store.path)
        compact(store)


def test_compact_leaves_no_trace_and_returns_the_space(store, write):
    """Values this short are stored without compression, so that they can be seen."""
    secrets = (b"qzsource", b"qzhost", b"qzword", b"qzmetric")
    store.ingest(write("qzsource.log", "2026-05-01T00:00:00Z qzhost a: qzword\n"))
    store.ingest(write("t.csv", "timestamp,qzmetric\n1700000000,4\n"))
    assert all(secret in files(store)["data.mdb"] for secret in secrets)
    store.ingest(write("big.log", logs.generate(30000)), write("kept.log", "kept\n"))
    size = len(files(store)["data.mdb"])
    forget(store, "--source", "qzsource.log", "--source", "t.csv")
    forget(store, "--before", "2027")
    assert "dropping 30,003 dead lines" in compact(store).text
    after = files(store)
    assert not [secret for secret in secrets if secret in b"".join(after.values())]
    assert len(after["data.mdb"]) < size / 4
    assert store.lines() == b"kept\n"


def test_a_mount_sees_changes_of_equal_size(store, write):
    store.ingest(write("t.csv", "timestamp,job_id,cycles\n1700000000,7,1\n1700000100,7,3\n"),
                 write("slurm-7.out", "one\n", "2023-01-01"), write("slurm-7.err", "two\n"),
                 write("a.log", LOG))
    views = ("by-job/7/count", "by-job/7/metrics.tsv", "metrics/runs.tsv")
    with store.mount() as mnt, open(mnt / "all/events", "rb", buffering=0) as old:
        events = store.cat("all/events")
        before = [((mnt / view).stat(), (mnt / view).read_bytes()) for view in views]
        forget(store, "--before", "2023-11-14T22:14")
        for view, (was, text) in zip(views, before):
            now = (mnt / view).stat()
            assert text != (mnt / view).read_bytes() == store.cat(view)
            assert now.st_size == was.st_size
            assert now.st_ino != was.st_ino and now.st_mtime > was.st_mtime
        forget(store, "--source", "a.log")
        inodes = [(mnt / view).stat().st_ino for view in views]
        compact(store)
        assert [(mnt / view).stat().st_ino for view in views] == inodes
        assert not (mnt / "by-source/a.log").exists()
        assert old.read() == events


@pytest.mark.parametrize("args", [("compact",), ("forget", "--before", CUT)])
def test_it_says_that_it_waits(store, write, args):
    store.ingest(write("a.log", LOG))
    lock = os.open(store.path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with start(*args, store.path) as process:
        try:
            assert "waiting for another writer" in process.stderr.readline()
        finally:
            os.close(lock)
        assert process.wait() == 0


def test_compact_stops_on_sigterm(store, write):
    store.ingest(write("a.log", logs.generate(40000)))
    forget(store, "--before", CUT)
    for _ in range(20):  # It may be done before the signal comes.
        before = files(store)
        with start("compact", store.path) as process:
            wait_until(lambda: (store.path / "compacting").exists() or process.poll() is not None,
                       "it copies")
            process.send_signal(signal.SIGTERM)
            if process.wait() == 1:
                assert "the store is as it was" in process.stderr.read()
                assert files(store) == before
                return
    pytest.fail("no signal came in time")


def test_compact_without_room(tmp_path, write):
    if run("unshare", "-rm", "true", status=(0, 1)).status:
        pytest.skip("no mount namespace for a small disk")
    (tmp_path / "disk").mkdir()
    result = run("unshare", "-rm", "sh", "-c", """
        mount -t tmpfs -o size=1m none disk || exit 77
        "$0" ingest disk/s "$1" && head -c 2000000 /dev/zero >disk/filler
        truncate -s -64K disk/filler; "$0" compact disk/s; echo status $?; ls disk/s""",
                 PROGRAM, write("a.log", LOG), cwd=tmp_path, status=(0, 77))
    if result.status:
        pytest.skip("cannot mount a small disk")
    assert "a copy of the store, which needs about" in result.err
    assert result.text.endswith("status 1\ndata.mdb\nformat\nlock.mdb\n")


@pytest.mark.skipif("TALLYFS_CRASH_ROUNDS" not in os.environ, reason="only in the long run")
def test_too_many_stretches_compact_on_the_way(tmp_path, write):
    store = Store(tmp_path / "large")
    pair = b"2025-01-01T00:00:00Z n1 a: old\n2026-01-01T00:00:00Z n1 a: new\n"
    store.ingest(write("a.log", pair * 1200000))
    result = forget(store, "--before", "2026")
    assert "compacting on the way" in result.err and "forgot 1,200,000 lines" in result.text
    assert store.count() == store.count("by-token/new") == 1200000
    tallyfs("check", store.path)


@pytest.mark.parametrize("before, answer, asked, left", [
    ("3m", b"\n", b"m is minutes", 1), ("3m", b"y\n", b"m is minutes", 0),
    ("2100", b"n\n", b"in the future", 1), ("3d", b"n\n", b"", 0)])
def test_a_likely_slip_is_asked_about_at_a_terminal(store, write, before, answer, asked, left):
    store.ingest(write("a.log", "2020-01-01 10:00:00 INFO old\n"))
    ours, theirs = pty.openpty()
    try:
        os.write(ours, answer)
        done = subprocess.run([PROGRAM, "forget", store.path, "--before", before], stdin=theirs,
                              stderr=theirs, stdout=subprocess.DEVNULL, timeout=30)
        os.write(theirs, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
    finally:
        os.close(ours)
        os.close(theirs)
    assert (done.returncode, store.count()) == (left, left)
    assert asked in shown and (b"[y/N]" in shown) == bool(asked)
