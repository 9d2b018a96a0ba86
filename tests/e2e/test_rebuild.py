"""`rebuild` gives what a fresh ingest gives, changes only what it must, and survives a kill."""
import os
import random
import shutil
import subprocess
import time

import pytest
from logs import generate
from support import (EXAMPLES, PROGRAM, ROOT, Store, environment, is_sanitized, run, tallyfs,
                     wait_until)
from test_crash import copy, kill_after, start_work

SEEDS = int(os.environ.get("TALLYFS_MODEL_SEEDS", 6))
SAMPLES = [path for path in sorted((ROOT / "tests/fuzz/seeds/files").iterdir())
           if path.name not in ("regex", "columns")]
OPTIONS = [["--tz", "Asia/Tokyo"], ["--year", 2011], ["--host", "login1"], ["--cluster", "far"],
           ["--job", 77], ["--format", "text"]]


def views(store):
    """All that is derived, in few calls, as each costs much under the sanitizers."""
    runs, jobs = store.ls("metrics/by-run"), store.ls("by-job")
    text = store.cat(
        "all/lines", "all/events", "all/jobs.tsv", "all/jobs-running.tsv", "all/tokens.tsv",
        "all/sources.tsv", "metrics/runs.tsv",
        *(f"metrics/by-run/{name}/{file}" for name in runs for file in ("values.tsv", "stats.tsv")),
        *(f"by-job/{job}/{file}" for job in jobs for file in ("job.tsv", "lines", "steps.tsv")))
    return runs, jobs, text, store.text("status").partition("\n\n")[2], sorted(store.ls("by-host"))


def assert_same(store, other):
    for ours, theirs in zip(views(store), views(other)):
        assert ours == theirs
    tallyfs("check", store.path)


def choose_files(rng):
    """Samples of every reader, whose first line says how the fuzzer is to read them."""
    files = {path.name: path.read_bytes().partition(b"\n")[2] for path in rng.sample(SAMPLES, 8)}
    for path in rng.sample(sorted((EXAMPLES / "cluster").glob("*.*[gt]")), 4):
        files[path.name] = path.read_bytes()
    files["slurm-21.out"] = (EXAMPLES / "cluster/home/user1/slurm-21.out").read_bytes() + b"no end"
    files["burst.log"] = generate(2000, rng.random())
    return files


@pytest.mark.parametrize("seed", range(SEEDS))
def test_it_equals_a_fresh_ingest(store, write, tmp_path, seed):
    rng = random.Random(seed)
    fresh = Store(tmp_path / "fresh")
    files = choose_files(rng)
    given = {}
    for name, text in files.items():
        given[name] = sum(rng.sample(OPTIONS[:5], rng.choice((0, 0, 1, 2))), [])
        store.ingest(write(name, text, mtime="2026-12-26"), *given[name])
    changed = rng.sample(sorted(files), 5)
    change = rng.choice(OPTIONS)
    for name in files:
        fresh.ingest(tmp_path / "in" / name, *given[name], *(change if name in changed else []))
    shutil.rmtree(tmp_path / "in")
    before = views(store), store.cat("all/templates.tsv")
    assert "0 lines changed" in tallyfs("rebuild", store.path, "--threads", 1 + seed % 3).text
    assert (views(store), store.cat("all/templates.tsv")) == before
    tallyfs("rebuild", store.path, *(f"--source={name}" for name in changed), *change)
    assert_same(store, fresh)
    tallyfs("rebuild", store.path, tmp_path / "copy")
    assert_same(Store(tmp_path / "copy"), fresh)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_files_that_grew_in_turns_read_as_whole_ones(store, write, tmp_path, seed):
    """The cuts fall anywhere, also inside records and before a format shows."""
    rng = random.Random(seed)
    files = choose_files(rng)
    for share in (rng.random() / 2, rng.uniform(0.5, 1), 1):
        for name, text in files.items():
            write(name, text[:int(len(text) * share)], mtime="2026-12-26")
        store.ingest(tmp_path / "in")
    fresh = Store(tmp_path / "fresh")
    fresh.ingest(tmp_path / "in")
    tallyfs("rebuild", store.path)
    tallyfs("check", store.path)
    runs = fresh.ls("metrics/by-run")
    assert store.ls("metrics/by-run") == runs
    paths = ("all/jobs.tsv", *(f"by-source/{name}/events" for name in files),
             *(f"metrics/by-run/{name}/values.tsv" for name in runs))
    assert store.cat(*paths) == fresh.cat(*paths)


@pytest.mark.parametrize("before", ["", "step 1 of the solver\n" * 20], ids=["alone", "in output"])
def test_a_row_of_perf_finds_a_remark_that_came_later(store, write, before):
    row = (before + " Performance counter stats for './a.out':\n\n"
           "         6,000,000      instructions              #    0.50  insn per cycle\n")
    remark = " " * 50 + "#    1.20  stalled cycles per insn  (50.00%)\n"
    store.ingest(write("perf.txt", row), write("other.log", "between them\n"))
    store.ingest(write("perf.txt", row + remark))
    lines = store.lines()
    tallyfs("rebuild", store.path)
    value, = store.tsv("metrics/by-run/perf.txt/values.tsv")
    assert "running=50.00" in value["labels"] and store.lines() == lines


def test_a_large_store_on_several_threads(store, write, tmp_path):
    rows = "".join(f"2026-03-01T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02},cn{n % 7},{n}\n"
                   for n in range(70000))
    paths = write("big.log", generate(150000)), write("big.csv", "time,host,cycles\n" + rows)
    store.ingest(*paths)
    before = store.cat("all/events", "metrics/by-run/big.csv/values.tsv")
    for chosen in [], ["--source", "big.csv"]:
        assert "0 lines changed" in tallyfs("rebuild", store.path, "--threads", 4, *chosen).text
        assert store.cat("all/events", "metrics/by-run/big.csv/values.tsv") == before
    tallyfs("check", store.path)


def test_only_views_that_change_move_beside_a_mount(store, write):
    log = "".join(f"2026-03-01 10:00:{n:02} INFO step {n}\n" for n in range(50))
    store.ingest(write("a.log", log), write("b.log", log.replace("step", "turn")))
    moving = {"all/timeline", "by-source/a.log/events", "by-time/2026-03-01T10/lines"}
    paths = moving | {"all/lines", "by-source/a.log/lines", "by-token/step/count",
                      "by-source/b.log/events", "by-token/turn/timeline"}
    with store.mount() as mnt, open(mnt / "all/timeline", "rb") as held:
        def marks():
            return {path: ((mnt / path).stat().st_ino, (mnt / path).stat().st_mtime)
                    for path in paths}

        old = (mnt / "all/timeline").read_bytes()
        time.sleep(2.1)  # for the mtimes to settle
        before = marks()
        tallyfs("rebuild", store.path)
        assert marks() == before
        said = tallyfs("rebuild", store.path, "--source", "a.log", "--tz", "+02:00").text
        assert "50 lines changed" in said
        wait_until(lambda: (mnt / "by-time/2026-03-01T08/count").read_text() == "50\n", "it shows")
        time.sleep(2.1)
        after = marks()
        assert {path for path in paths if after[path] != before[path]} == moving
        for path in moving:
            assert after[path][0] != before[path][0] and after[path][1] > before[path][1]
        assert held.read() == old


def test_what_was_forgotten_stays_forgotten(store, write):
    """The line that settled the order of the dates, and the one that had the given year, expire."""
    dates = write("dates.log", "25/01/2026 10:00:00 INFO secret\n03/04/2026 10:00:00 INFO later\n")
    years = write("years.log", "Dec 31 23:00:00 cn01 app: secret\n"
                               "Mar  1 01:00:00 cn01 app: later\n")
    store.ingest(dates, write("gone.log", "secret\n"))
    store.ingest(years, "--year", 2025)
    tallyfs("forget", store.path, "--before", "2026-02")
    tallyfs("forget", store.path, "--source", "gone.log")
    before = store.cat("all/events")
    assert "1 file kept its times" in tallyfs("rebuild", store.path).err
    assert store.cat("all/events") == before and b"2026-04-03" in before and b"2026-03-01" in before
    assert b"secret" not in (store.path / "data.mdb").read_bytes()
    assert "stored 0 lines" in store.ingest(dates, years).text


def test_an_order_of_dates_that_shows_late_is_kept(store, write):
    """After the expiry, all of the first megabyte has a date that reads the same both ways."""
    store.ingest(write("dates.log", "25/01/2026 10:00:00 INFO expires\n" +
                       "04/04/2026 10:00:00 INFO either way\n" * 30000 +
                       "05/04/2026 10:00:00 INFO the next day\n"))
    tallyfs("forget", store.path, "--before", "2026-02")
    for options in [], ["--cluster", "alpha"]:
        assert "1 file kept" in tallyfs("rebuild", store.path, *options).err
        assert store.count("by-time/2026-04-05") == 1


@pytest.mark.parametrize("option", OPTIONS, ids=lambda option: option[0])
def test_an_option_can_be_taken_back(store, write, tmp_path, option):
    fresh = Store(tmp_path / "fresh")
    log = write("a.log", "Dec 25 11:44:23 sched: Allocate JobId=7 NodeList=cn01\n", "2026-12-26")
    fresh.ingest(log)
    store.ingest(log, *option)
    tallyfs("rebuild", store.path, "--unset", option[0].removeprefix("--"))
    assert_same(store, fresh)


def test_a_follower_goes_on_through_rebuilds(store, write):
    lines = generate(6000).splitlines(keepends=True)
    log = write("a.log", b"".join(lines[:1000]))
    store.ingest(log)
    with subprocess.Popen([PROGRAM, "ingest", "--follow", store.path, log], env=environment(),
                          stdout=subprocess.DEVNULL) as follower, open(log, "ab", 0) as out:
        try:
            for end in range(2000, 6001, 1000):
                out.write(b"".join(lines[end - 1000:end]))
                tallyfs("rebuild", store.path)
            wait_until(lambda: store.count() == len(lines), "the follower has caught up")
        finally:
            follower.terminate()
    assert follower.returncode == 0 and store.lines() == log.read_bytes()
    tallyfs("check", store.path)


@pytest.mark.parametrize("kind", ["upgrade", "rebuild", "copy"])
def test_a_write_that_fails_at_any_point_changes_nothing(tmp_path, kind):
    """A limit on files stands in for a disk that fills after it was seen to have room."""
    shutil.unpack_archive(ROOT / "tests/format-1/stores.tar.gz", tmp_path)
    saved, store = Store(tmp_path / "live"), Store(tmp_path / "disk/store")
    if kind != "upgrade":
        tallyfs("status", saved.path)
    command = "status" if kind == "upgrade" else "rebuild"
    rest = [tmp_path / "disk/new"] if kind == "copy" else []
    copy(saved, store)
    before = (store.path / "data.mdb").read_bytes()
    for kib in range(8, 4096, 24):
        script = f'ulimit -f {kib} && exec "$@"'
        result = run("bash", "-c", script, "bash", PROGRAM, command, store.path, *rest,
                     status=(0, 1))
        if not result.status:
            break
        assert "ulimit -f" in result.err
        assert (store.path / "data.mdb").read_bytes() == before
        assert set(os.listdir(store.path)) <= {"data.mdb", "format", "lock.mdb"}
        assert os.listdir(tmp_path / "disk") == ["store"]
    assert kib > 100 and not result.status
    tallyfs("check", *(rest or [store.path]))


def test_wrong_calls_change_nothing(store, write, tmp_path):
    store.ingest(write("a.log", "one\n"))
    before = (store.path / "data.mdb").read_bytes()
    assert "no source is named" in tallyfs("rebuild", store.path, "--source", "b", status=1).err
    assert "unknown time zone" in tallyfs("rebuild", store.path, "--tz", "Mars", status=2).err
    assert "--unset takes" in tallyfs("rebuild", store.path, "--unset", "zone", status=2).err
    assert "is in the way" in tallyfs("rebuild", store.path, tmp_path / "in", status=1).err
    assert (store.path / "data.mdb").read_bytes() == before


def test_it_shows_its_progress_on_a_terminal(store, write):
    store.ingest(write("a.log", generate(100000)))
    ours, theirs = os.openpty()
    subprocess.run([PROGRAM, "rebuild", store.path], env=environment(), stderr=theirs, check=True,
                   stdout=subprocess.DEVNULL)
    os.close(theirs)
    assert b"%" in os.read(ours, 4096)
    os.close(ours)


@pytest.mark.parametrize("kind", ["upgrade", "rebuild"])
def test_each_kill_leaves_a_whole_store(tmp_path, kind):
    rng = random.Random(3)
    shutil.unpack_archive(ROOT / "tests/format-1/stores.tar.gz", tmp_path)
    saved, store = Store(tmp_path / "live"), Store(tmp_path / "store")
    args = ["status", store.path] if kind == "upgrade" else ["rebuild", store.path, "--host", "x"]
    if kind == "rebuild":
        tallyfs("status", saved.path)
    copy(saved, store)
    outcomes = {store.cat("all/events")}
    copy(saved, store)
    process = start_work(args)
    began = time.monotonic()
    assert process.wait() == 0
    length = time.monotonic() - began
    outcomes.add(after := store.cat("all/events"))
    kills = 0
    while kills < (10 if is_sanitized() else 50):
        copy(saved, store)
        if not kill_after(args, rng.uniform(0, length)):
            length *= 0.95
            continue
        kills += 1
        assert store.cat("all/events") in outcomes
        tallyfs("check", store.path)
        tallyfs(*args)
        assert store.cat("all/events") == after
        assert sorted(os.listdir(store.path)) == ["data.mdb", "format", "lock.mdb"]
