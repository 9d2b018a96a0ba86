"""Stores of format 1 open whole: the frozen ones of tests/format-1, and those that 0.1 writes."""
import fcntl
import os
import re
import shutil
import signal
import subprocess

import pytest
from frozen import assert_views, files_of, needs_same_machine, unpack
from logs import generate
from support import EXAMPLES, PROGRAM, Store, environment, parse_tsv, run, tallyfs, write_file

pytestmark = needs_same_machine
FORMAT = 1


@pytest.fixture
def frozen(tmp_path):
    unpack(FORMAT, tmp_path)
    return Store(tmp_path / "live"), Store(tmp_path / "sealed")


@pytest.mark.parametrize("command", [("status",), ("check",), ("compact",), ("rebuild",),
                                     ("forget", "--before", "2001"), ("ingest", os.devnull)])
def test_the_first_command_upgrades_a_live_store(frozen, command):
    live, _ = frozen
    said = tallyfs(command[0], live.path, *command[1:]).said
    assert "from format 1 to format 2" in said or said.startswith("rebuilt 1,656 lines")
    assert (live.path / "format").read_text() == "tallyfs store 2\n"
    assert tallyfs("status", live.path).err == ""
    assert_views(FORMAT, live)


def test_a_mount_upgrades_and_takes_more_lines(frozen, write):
    live, _ = frozen
    more = b"2026-12-26T00:00:00.000000Z cn05 app: all is well\n"
    with live.mount() as mnt:
        before = (mnt / "all/lines").read_bytes()
        live.ingest(write("new.log", more))
        assert (mnt / "all/lines").read_bytes() == before + more
        assert (mnt / "by-host/cn05/by-token/well/lines").read_bytes() == more


def test_a_sealed_store_is_never_written_to(frozen, tmp_path):
    _, sealed = frozen
    before = files_of(sealed)
    for command in ("status", "rebuild", "compact"):
        assert f"`tallyfs rebuild {sealed.path} NEW`" in tallyfs(command, sealed.path, status=1).err
    tallyfs("rebuild", sealed.path, tmp_path / "new")
    assert (tmp_path / "new/format").read_text() == "tallyfs sealed store 2\n"
    assert_views(FORMAT, Store(tmp_path / "new"))
    tallyfs("seal", "--thaw", sealed.path, tmp_path / "thawed")
    assert (tmp_path / "thawed/format").read_text() == "tallyfs store 2\n"
    assert_views(FORMAT, Store(tmp_path / "thawed"))
    assert files_of(sealed) == before


def test_a_directory_of_shards_is_rebuilt_as_one(frozen, tmp_path):
    (tmp_path / "old").mkdir()
    frozen[1].path.rename(tmp_path / "old/shard-0001")
    write_file(tmp_path / "old/shards", "shard-0001\n")
    tallyfs("rebuild", tmp_path / "old", tmp_path / "new")
    assert (tmp_path / "new/shards").read_text() == "shard-0001\n"
    assert Store(tmp_path / "new").count() == 1656


def test_commands_that_race_to_upgrade_each_do_their_own_work(frozen):
    live, _ = frozen
    lock = os.open(live.path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)

    def waiting(command, *args):
        process = subprocess.Popen([PROGRAM, command, live.path, *args], env=environment(),
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert any("waiting for another writer" in line for line in process.stderr)
        return process

    interrupted = waiting("rebuild")
    interrupted.terminate()
    interrupted.communicate()
    assert interrupted.returncode == -signal.SIGTERM
    racers = [waiting("cat", "all/count"), waiting("rebuild", "--host", "x"),
              waiting("rebuild", "--host", "x")]
    os.close(lock)
    said = [process.communicate()[0] for process in racers]
    assert [process.returncode for process in racers] == [0, 0, 0]
    assert said[0] == "1656\n" and all(text.startswith("rebuilt 1,656 lines") for text in said[1:])
    assert live.count("by-host/x") > 0
    tallyfs("check", live.path)


def test_damage_is_refused_or_harmless(frozen, tmp_path):
    live, _ = frozen
    sound = (live.path / "data.mdb").read_bytes()
    refused = 0
    for number, at in enumerate(range(8200, len(sound), 8192 + 97)):
        store = Store(tmp_path / str(number))
        shutil.copytree(live.path, store.path)
        write_file(store.path / "data.mdb", sound[:at] + bytes([sound[at] ^ 16]) + sound[at + 1:])
        before = files_of(store)
        result = tallyfs("cat", store.path, "all/count", status=(0, 1))
        if result.status:
            refused += 1
            assert f"{store.path}: the store is damaged" in result.err
            assert files_of(store) == before
        else:
            assert result.out == b"1656\n"
    assert refused


@pytest.mark.skipif(os.geteuid(), reason="only root can run as a user without its rights")
def test_a_store_that_may_not_be_written_is_left_alone(frozen):
    live, _ = frozen
    for denied in "format", "data.mdb", ".":
        mode = (live.path / denied).stat().st_mode
        (live.path / denied).chmod(0o555)
        before = files_of(live)
        for command in "status", "rebuild":
            run("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", PROGRAM,
                command, live.path, status=1)
        assert files_of(live) == before
        (live.path / denied).chmod(mode)
    assert_views(FORMAT, live)


def test_a_newer_store_is_left_alone(frozen):
    live, _ = frozen
    write_file(live.path / "format", "tallyfs store 3\n")
    before = files_of(live)
    for command in ("status", "rebuild"):
        assert f"{live.path}: the store has format 3" in tallyfs(command, live.path, status=1).err
    assert files_of(live) == before


def test_without_room_it_says_how_much_it_needs(frozen, disk):
    store = Store(disk.path / "store")
    shutil.copytree(frozen[0].path, store.path)
    before = files_of(store)
    with disk.full(but=200_000):
        assert re.search(r"needs about [\d.]+ [kM]B", tallyfs("status", store.path, status=1).err)
    assert files_of(store) == before
    assert_views(FORMAT, store)


def meanings(cat, ls):
    """The lines, times, hosts, jobs and values of a store."""
    found = {"lines": cat("all/lines")}
    found["events"] = []
    for row in cat("all/events").split(b"\n")[:-1]:
        time, host, _, origin, text = row.split(b"\t", 4)
        # Format 1 gave no host to a line about a list of nodes, or about a job on a failed one.
        if b"[" in host or re.search(b"on failed node|due to failure of node", text):
            host = b"-"
        found["events"].append([time, host, origin])
    found["jobs"] = [(row["job"], row["user"], row["state"], row["start"], row["end"], row["nodes"])
                     for row in parse_tsv(cat("all/jobs.tsv"))]
    for name in ls("metrics/by-run"):
        found[name] = cat(f"metrics/by-run/{name}/values.tsv")
    return found


def allow_for_samples(before, after):
    """Format 1 gave no line of counters its sample's time and host, and the upgrade may."""
    samples = {}
    for name in before.keys() - {"lines", "events", "jobs"}:
        for row in parse_tsv(before[name]):
            samples.setdefault(os.fsencode(row["origin"]), set()).update((row["time"], row["host"]))
    runs = {origin.rpartition(b":")[0] for origin in samples}
    for was, now in zip(before["events"], after["events"]):
        if was == now or was[2].rpartition(b":")[0] not in runs:
            continue
        if was[2] in samples:
            assert {new.decode() for old, new in zip(was, now) if old != new} <= samples[was[2]]
        was[:2] = now[:2]


def assert_upgrade_keeps(release, tmp_path, ingests, cut):
    """Each ingest is a list of arguments, with paths under tmp_path/in, and its TZ."""
    store = Store(tmp_path / "store")
    for args, zone in ingests:
        run(release, "ingest", store.path, *args, cwd=tmp_path / "in", env={"TZ": zone})
    run(release, "forget", store.path, "--before", cut)
    run(release, "learn", store.path, "--size", 300)
    vocabulary = run(release, "cat", store.path, "vocab.txt").out
    before = meanings(lambda view: run(release, "cat", store.path, view).out,
                      lambda path: re.findall("[^/\n]+", run(release, "ls", store.path, path).text))
    assert before["jobs"] and len(before) > 3

    def assert_same():
        after = meanings(store.cat, store.ls)
        assert after.keys() == before.keys()
        allow_for_samples(before, after)
        for name in before.keys() - {"lines", "events", "jobs"}:  # perf's top-down shares are new
            after[name] = re.sub(rb"(?m)^(\w+_bound|\w*retiring|\w*bad_speculation)\t.*\n", b"",
                                 after[name])
        for name in before:
            assert after[name] == before[name], name

    (tmp_path / "in").rename(tmp_path / "away")
    assert_same()
    assert store.cat("vocab.txt") == vocabulary
    assert "0 lines changed" in tallyfs("rebuild", store.path).text
    (tmp_path / "away").rename(tmp_path / "in")
    for args, zone in ingests:
        assert "stored 0 lines" in store.ingest(*args, cwd=tmp_path / "in", env={"TZ": zone}).text
    assert_same()
    tallyfs("check", store.path)
    return store


def test_every_option_carries_over(release, tmp_path, write):
    shutil.copytree(EXAMPLES / "cluster", tmp_path / "in/cluster")
    rows = (EXAMPLES / "cluster/sacct-P.txt").read_text().splitlines(keepends=True)
    local = "".join(f"2026-{month:02}-05 10:00:00 INFO month {month}\n" for month in range(1, 13))
    samples = "time,watts\n2026-06-01 10:00:00,200\n2026-06-01 10:01:00,250\n"
    write("year.log", "Dec 31 23:00:00 cn01 app: old\nJan  1 01:00:00 cn01 app: new\n")
    write("plain.log", "Feb  3 10:00:00 cn02 app: by its mtime\n", mtime="2026-03-01")
    write("regex.log", "cn07 says <2026-05-01 10:00:00> hello\nand goes on\n")
    write("bare.txt", "".join(rows[1:]))
    write("expired.log", "25/01/2026 10:00:00 INFO a\n03/04/2026 10:00:00 INFO b\n")
    write("perf-77.csv", (EXAMPLES / "stencil.csv").read_bytes())
    write("burst.log", generate(3000))
    for name in ("tz", "env", "host", "text", "job", "named"):
        write(f"{name}.log", local.replace("INFO", f"INFO {name}"))
        write(f"{name}.csv", samples.replace("watts", f"{name}_watts"))
    ingests = [(args, "Asia/Tokyo" if args[0] == "env.log" else "UTC") for args in (
        ["plain.log", "burst.log", "expired.log", "cluster/home"],
        ["cluster/slurmctld.log", "cluster/jobcomp.txt", "--cluster", "alpha"],
        ["cluster/slurmd-cn01.log", "--name", "first-node"],
        ["year.log", "--year", 2030], ["tz.log", "tz.csv", "--tz", "America/New_York"],
        ["env.log", "env.csv"], ["host.log", "host.csv", "--host", "gpu9"],
        ["job.log", "job.csv", "--job", "4000"], ["text.log", "--format", "text"],
        ["perf-77.csv", "--pattern", "perf-%j.csv"],
        ["bare.txt", "--columns", rows[0].strip().replace("|", ","), "--cluster", "beta"],
        ["regex.log", "--line-regex", r"^(?<host>\S+) says <(?<time>[^>]+)> (?<message>.*)"])]
    store = assert_upgrade_keeps(release, tmp_path, ingests, "2026-02")
    for name, hour in (("tz", 14), ("env", 1)):
        assert store.text(f"by-source/{name}.csv/timeline").startswith(f"2026-06-01T{hour:02}:00")
    tallyfs("rebuild", store.path, "--source", "tz.log", "--tz", "UTC")
    assert store.text("by-source/tz.log/timeline").startswith("2026-02-05T10:00:00")


def test_a_zone_that_shows_late_in_a_file_carries_over(release, store, write):
    """Format 1 kept no trace of TZ. London's clocks are those of the store until the summer."""
    winter = "".join(f"2026-01-05 10:{n // 600:02}:{n // 10 % 60:02},{n}\n" for n in range(20000))
    texts = {"a.log": winter.replace(",", " INFO "), "a.csv": "time,watts\n" + winter}
    summer = {"a.log": "2026-07-0{} 10:00:00 INFO summer\n", "a.csv": "2026-07-0{} 10:00:00,1\n"}
    london = {"TZ": "Europe/London"}
    run(release, "ingest", store.path, write("first.log", "sets the store's zone\n"))
    for name in texts:
        texts[name] += summer[name].format(5)
        run(release, "ingest", store.path, write(name, texts[name]), env=london)
    assert "2 files kept" in tallyfs("status", store.path).err
    for name in texts:
        store.ingest(write(name, texts[name] + summer[name].format(6)), env=london)
    for _ in "before a rebuild", "and after":
        assert [store.count(f"by-time/2026-07-0{day}T09") for day in (5, 6)] == [2, 2]
        tallyfs("rebuild", store.path)


def test_a_file_whose_parts_had_different_options_carries_over(release, store, write):
    first = "2026-01-05 10:00:00 INFO one\n"
    for name, before, after in (("host.log", ["--host", "a"], []), ("job.log", ["--job", 1], []),
                                ("jobs.log", ["--job", 2], ["--job", 3]),
                                ("hosts.log", ["--host", "b"], ["--host", "c"])):
        run(release, "ingest", store.path, write(name, first), *before)
        run(release, "ingest", store.path, write(name, first + first.replace("one", "two")), *after)
    views = "all/events", "all/jobs.tsv"
    before = run(release, "cat", store.path, *views).out
    assert store.cat(*views) == before


def test_a_new_option_does_not_take_away_a_lost_one(release, store, write):
    run(release, "ingest", store.path, write("a.log", "2026-01-05 10:00:00 INFO one\n"),
        "--tz", "Asia/Tokyo")
    tallyfs("status", store.path)
    for chosen in [], ["--source", "a.log"]:
        assert "1 file kept" in tallyfs("rebuild", store.path, *chosen, "--host", "a").err
        assert store.count("by-time/2026-01-05T01") == 1
    assert tallyfs("rebuild", store.path, "--host", "a", "--tz", "Asia/Tokyo").err == ""
    assert store.count("by-host/a/by-time/2026-01-05T01") == 1


def test_real_data_carries_over(release, shared, tmp_path):
    unknown_to_format_1 = shutil.ignore_patterns("events.*", "sinfo*", "*-show-node*", "squeue*")
    for name in ("logs", "jobs", "counters", "cluster", "fleet"):
        shutil.copytree(shared / name, tmp_path / "in" / name, ignore=unknown_to_format_1)
    regex = r"^(?<time>\w{3} [ \d]\d \S+) (?<host>\S+) (?<message>.*)"
    syslogs = sorted(str(path.relative_to(tmp_path / "in"))
                     for path in (tmp_path / "in/logs").rglob("*_2k.log"))
    jobs = (tmp_path / "in/cluster/sacct-P.txt").read_text().splitlines(keepends=True)
    write_file(tmp_path / "in/bare.txt", "".join(jobs[1:]))
    options = (["--year", 2012], ["--tz", "Asia/Tokyo"], ["--host", "login1"], ["--job", 900],
               ["--line-regex", regex])
    ingests = [([log, *options[n % 5]], "UTC") for n, log in enumerate(syslogs)]
    ingests += [(args, "UTC") for args in (
        ["jobs", "--cluster", "far"], ["counters"], ["fleet"], ["cluster"],
        ["bare.txt", "--columns", jobs[0].strip().replace("|", ","), "--cluster", "bare"])]
    assert_upgrade_keeps(release, tmp_path, ingests, "2005-07")
