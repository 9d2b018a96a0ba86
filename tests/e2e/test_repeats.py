"""Files that move, rotate or overlap are stored once, and what happened twice is stored twice."""
import gzip
import os
import shutil
import subprocess
import time

import pytest
from support import PROGRAM, command_line, need_commands, run, tallyfs, wait_until
from test_follow import append, await_lines, following

import logs

TABLE = "kernel,cycles,instructions\na,100,200\nb,100,200\n"
SACCT = "JobID|User|State|ExitCode|Submit|Start|End|NodeList\n"


def events(first, last, host="cn01"):
    return "".join(f"2026-12-20T{10 + n // 3600}:{n // 60 % 60:02}:{n % 60:02}+00:00 "
                   f"{host} app: event n{n}\n"
                   for n in range(first, last + 1)).encode()


def steps(first, last):
    return b"".join(b"the program has reached step %d\n" % n for n in range(first, last + 1))


both_kinds = pytest.mark.parametrize("text", [events, steps], ids=["timed", "untimed"])


# Moves and rotations

def test_a_renamed_directory_adds_nothing(store, write, inputs):
    write("run1/c.csv", TABLE), write("run1/slurm-7.out", "hello\nresult 42\n")
    store.ingest(inputs)
    before = store.lines()
    (inputs / "run1").rename(inputs / "done")
    store.ingest(inputs)
    assert store.lines() == before
    assert store.ls("by-source") == ["run1%2Fc.csv", "run1%2Fslurm-7.out"]
    append(inputs / "done/slurm-7.out", b"more\n")
    store.ingest(inputs)
    assert store.lines("by-job/7") == b"hello\nresult 42\nmore\n"


@pytest.mark.parametrize("moved_to", ["done", "zz-done"])
@pytest.mark.parametrize("table", [TABLE, TABLE.replace("200", "300")], ids=["equal", "other"])
def test_a_new_run_in_a_renamed_directorys_place_counts_too(store, write, inputs, moved_to, table):
    write("run1/c.csv", TABLE, mtime="2026-12-01T00:00")
    store.ingest(inputs)
    (inputs / "run1").rename(inputs / moved_to)
    write("run1/c.csv", table)
    for _ in range(2):
        store.ingest(inputs)
        assert store.text("metrics/by-name/cycles/sum").strip() == "400"


@pytest.mark.parametrize("how", ["copy and remove", "tar and remove", "tar and keep", "gzip"])
def test_equal_small_files_of_many_runs_move_together(store, write, inputs, how):
    for n in range(40):
        write(f"runs/r{n}/input.txt", "steps 100\n", mtime="2026-12-01T00:00")
    store.ingest(inputs)
    if how == "gzip":
        run("gzip", "-r", inputs)
    elif how == "copy and remove":
        shutil.copytree(inputs / "runs", inputs / "project/runs")
    else:
        run("tar", "czf", "runs.tgz", "runs", cwd=inputs)
    if "remove" in how:
        shutil.rmtree(inputs / "runs")
    for _ in range(2):
        store.ingest(inputs)
        assert store.count() == 40


@both_kinds
def test_links_and_rsyncs_staging_directory_add_nothing(store, write, inputs, text):
    os.link(write("a.log", text(1, 9)), inputs / "b.txt")
    write(".~tmp~/a.log", text(1, 12))
    for _ in range(2):
        store.ingest(inputs)
        assert (store.ls("by-source"), store.lines()) == (["a.log"], text(1, 9))


@both_kinds
@pytest.mark.parametrize("named", [False, True], ids=["directory", "named file"])
@pytest.mark.parametrize("scheme", [
    "create\nolddir old", "create\nextension .log", "copytruncate\ncompress\nolddir old",
    "create\ncompress\ndelaycompress", "copy", "create\ncompress\naddextension .old"])
def test_logrotate_between_ingests(store, inputs, tmp_path, scheme, named, text):
    logrotate = shutil.which("logrotate", path="/usr/sbin:/usr/bin")
    need_commands(logrotate or "logrotate")
    log = inputs / "x.log"
    config = tmp_path / "rotate.conf"
    config.write_text(f"{log} {{\nrotate 9\n{scheme}\n}}\n")
    config.chmod(0o600)
    (inputs / "old").mkdir()
    inputs.chmod(0o755)
    for n in range(0, 80, 20):
        append(log, text(n + 1, n + 10))
        assert store.ingest(log if named else inputs).err == ""
        append(log, text(n + 11, n + 20))
        run(logrotate, "-f", "-s", tmp_path / "state", config)
    store.ingest(log if named else inputs)
    assert (store.ls("by-source"), store.lines()) == (["x.log"], text(1, 80))


@both_kinds
@pytest.mark.parametrize("name", ["x.log.1", "x.log.old", "archive/x.log", "yesterday"])
def test_a_named_files_rest_is_read_wherever_it_went(store, write, inputs, name, text):
    log = write("x.log", text(1, 100))
    store.ingest(log)
    append(log, text(101, 200))
    (inputs / "archive").mkdir()
    log.rename(inputs / name)
    assert store.ingest(write("x.log", text(201, 210))).err == ""
    assert store.lines() == text(1, 210)


def test_a_named_file_that_was_rotated_twice_and_was_empty(store, write, inputs):
    log = write("x.log", "")
    store.ingest(log)
    write("x.log.3.gz", gzip.compress(b"ancient\n"), mtime="2020-01-01T00:00")
    write("x.log.2.gz", gzip.compress(b"one\n")), write("x.log.1", "two\n")
    write("cn02/x.log", "another's\n"), write("cn02/x.log.1", "another's too\n")
    store.ingest(log)
    assert store.lines() == b"one\ntwo\n"


@both_kinds
def test_a_rotation_that_is_gone_is_reported(store, write, inputs, tmp_path, text):
    log = write("x.log", text(1, 100))
    store.ingest(log)
    log.rename(tmp_path / "far-away")
    write("x.log", text(201, 210))
    assert "x.log: lines may be missing" in store.ingest(log).err
    assert store.ingest(log).err == ""


# What happened twice

@pytest.mark.parametrize("together", [False, True])
def test_equal_files_are_two_unless_their_lines_say_when_and_where(store, write, inputs, together):
    hostless = b"[2026-12-20T10:00:00.000] ready\n[2026-12-20T10:00:01.000] done\n"
    for directory in ("cn01", "cn02"):
        write(f"{directory}/out.txt", steps(1, 5)), write(f"{directory}/daemon.txt", hostless)
        write(f"{directory}/central.txt", events(1, 5))
        together or store.ingest(inputs)
    store.ingest(inputs)
    assert sorted(logs.split(store.lines())) == sorted(
        logs.split((steps(1, 5) + hostless) * 2 + events(1, 5)))


def test_equal_outputs_of_jobs_are_all_stored(store, write, inputs):
    for job in (1, 2, 3):
        output = write(f"slurm-{job}.out", events(1, 3), mtime="2026-12-20T11:00")
        store.ingest(inputs)
        output.unlink()
    assert [store.lines(f"by-job/{job}") for job in (1, 2, 3)] == [events(1, 3)] * 3


@pytest.mark.parametrize("option, values", [("--job", ("1", "2")), ("--host", ("cn01", "cn02"))])
@pytest.mark.parametrize("second", [b"banner\n", b"banner\nok\n", b"banner\nok\nmore\n"])
@pytest.mark.parametrize("piped", [True, False], ids=["pipe", "file"])
def test_input_for_another_job_or_host_is_no_repeat(store, write, option, values, second, piped):
    for value, text, day in zip(values, (b"banner\nok\n", second), "12"):
        path = "-" if piped else write("out.txt", text, mtime=f"2026-12-0{day}T00:00")
        store.ingest(path, option, value, stdin=text)
    assert store.lines() == b"banner\nok\n" + second
    assert store.lines(f"by-{option[2:]}/{values[1]}") == second


@pytest.mark.parametrize("named", [False, True], ids=["directory", "named file"])
@pytest.mark.parametrize("compress", [False, True])
def test_a_log_may_repeat_its_rotations(store, inputs, named, compress):
    log = inputs / "cron.log"
    for day in range(1, 6):
        log.write_text("start\nok\n")
        os.utime(log, (day * 86400,) * 2)
        if day != 3:
            store.ingest(log if named else inputs)
        rotated = log.rename(inputs / f"cron.log-2026120{day}")
        compress and run("gzip", rotated)
    assert store.lines() == b"start\nok\n" * 5


def test_a_line_that_syslog_writes_to_two_files_is_in_both(store, write):
    kernel = logs.split(events(1, 30))[::3]
    store.ingest(write("kern.log", b"".join(kernel)))
    store.ingest(write("syslog", events(1, 30)))
    store.ingest(write("errors", b"".join(kernel[::2])))
    assert store.count() == 10 + 30 + 5


def test_a_line_logged_four_times_in_a_second(store, write, inputs):
    again = events(5, 5)
    store.ingest(write("dump", events(1, 4) + again * 2))
    store.ingest(write("dump", events(3, 4) + again * 4 + events(6, 7)))
    assert store.lines() == events(1, 4) + again * 4 + events(6, 7)
    log = write("x.log", events(11, 14) + events(15, 15) * 2)
    store.ingest(log)
    log.rename(inputs / "x.log.1")
    store.ingest(write("x.log", events(15, 15) * 2))
    assert store.lines("by-source/x.log").count(b"n15") == 4


# Dumps

@pytest.mark.parametrize("way", ["rewritten", "piped", "dated", "named at will", "in one ingest"])
def test_overlapping_dumps_of_a_journal(store, write, inputs, way):
    for n, (first, last) in enumerate([(1, 100), (51, 150), (80, 200), (190, 200)]):
        text = b"-- Journal begins at %d. --\n" % n * (way == "piped") + events(first, last)
        if way == "piped":
            store.ingest("-", "--name", "journal", stdin=text)
            continue
        write({
            "rewritten": "journal",
            "named at will": "abcd"[n]
        }.get(way, f"journal{n}.txt"), text)
        way == "in one ingest" or store.ingest(inputs)
    store.ingest(inputs)
    assert [line for line in logs.split(store.lines())
            if line[0] != ord("-")] == logs.split(events(1, 200))


def test_a_dump_that_reaches_further_back_or_holds_more(store, write):
    store.ingest(write("journal", b"".join(logs.split(events(50, 100))[::5])))
    store.ingest(write("journal", events(1, 120)))
    assert sorted(logs.split(store.lines())) == sorted(logs.split(events(1, 120)))


def test_a_dump_through_a_slow_pipe(store):
    store.ingest("-", stdin=events(1, 100))
    with subprocess.Popen(command_line([PROGRAM, "ingest", store.path, "-"]), stdin=subprocess.PIPE,
                          bufsize=0) as ingest:
        for first in range(41, 161, 40):
            ingest.stdin.write(events(first, first + 39))
            time.sleep(0.3)
    assert store.lines() == events(1, 160)


def test_a_trimmed_log_does_not_bring_back_what_has_expired(store, write):
    store.ingest(write("x.log", events(1, 100)))
    tallyfs("forget", store.path, "--before", "2026-12-20T10:01:00")
    store.ingest(write("x.log", events(30, 120)))
    assert store.lines() == events(60, 120)


@both_kinds
def test_a_log_is_trimmed_after_its_last_line_went_on(store, write, text):
    store.ingest(write("x.log", text(1, 20)[:-5]))
    store.ingest(write("x.log", text(10, 30)))
    assert store.lines() == text(1, 30)
    tallyfs("check", store.path)


def sacct_dump(hour):
    def iso(seconds):
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1797000000 + seconds))

    now, rows = hour * 3600, ""
    for job in range(1, 61):
        submit, start, end = job * 600, job * 600 + 1800, job * 600 + 7200
        if submit <= now and end >= now - 6 * 3600:
            outcome = "COMPLETED" if job % 5 else "FAILED"
            state = "PENDING" if start > now else "RUNNING" if end > now else outcome
            rows += (f"{job}|u1|{state}|0:0|{iso(submit)}|"
                     f"{iso(start) if start <= now else 'Unknown'}|"
                     f"{iso(end) if end <= now else 'Unknown'}|"
                     f"{'cn01' if start <= now else 'None assigned'}\n")
    return SACCT + rows


@pytest.mark.parametrize("dated", [False, True])
def test_hourly_dumps_of_sacct_add_what_has_changed(store, write, inputs, tmp_path, dated):
    dumps = [sacct_dump(hour) for hour in range(1, 13)]
    for hour, dump in enumerate(dumps):
        write(f"sacct-{hour:02}.txt" if dated else "sacct.txt", dump)
        store.ingest(inputs)
    assert store.count() == len(set("".join(dumps).splitlines())) + 11 * dated
    whole = type(store)(tmp_path / "whole")
    whole.ingest("-", stdin="".join(dumps))
    for _ in range(2):
        for job in (1, 20, 45, 60):
            assert store.job(job)["state"] == whole.job(job)["state"]
        assert store.ls("by-state/FAILED/by-job") == whole.ls("by-state/FAILED/by-job")
        assert "kept" not in tallyfs("rebuild", store.path).err


def test_a_warning_has_the_line_of_the_dump(store, write):
    store.ingest(write("sacct.txt", sacct_dump(3)))
    dump = sacct_dump(3).replace("1|u1|COMPLETED", "1|u1|FAILED", 1) + "not a row\n"
    assert f"sacct.txt:{dump.count(chr(10))}: " in store.ingest(write("sacct.txt", dump)).err


def test_a_changed_record_of_several_lines_is_stored_whole(store, write):
    def record(job, state):
        return (f"JobId={job} JobName=a\n   UserId=ann(1) GroupId=g(1)\n"
                "   Priority=1 Nice=0 Account=a QOS=normal\n"
                f"   JobState={state} Reason=None\n"
                "   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0\n"
                "   SubmitTime=2026-05-02T10:00:00 EligibleTime=2026-05-02T10:00:00\n"
                "   NodeList=c01\n   NumNodes=1\n   WorkDir=/home/ann\n   StdOut=/home/ann/out\n\n")

    first = record(7, "RUNNING") + record(8, "FAILED") + record(9, "RUNNING")
    store.ingest(write("jobs.txt", first))
    store.ingest(
        write("jobs.txt",
              record(7, "FAILED") + record(9, "RUNNING") + record(10, "RUNNING")))
    assert store.text("all/lines") == first + record(7, "FAILED") + record(10, "RUNNING")
    assert store.job(7)["state"] == "FAILED"


@pytest.mark.parametrize("dated", [False, True])
def test_overlapping_dumps_of_sadf_count_each_sample_once(store, write, inputs, dated):
    def dump(minutes):
        def rows(values):
            return "".join(f"cn01;60;2026-12-20 10:{minute:02}:00 UTC;{values}\n"
                           for minute in minutes)

        return ("# hostname;interval;timestamp;CPU;%user;%nice;%system;%iowait;%steal;%idle\n"
                + rows("-1;1.00;0.00;0.00;0.00;0.00;99.00")
                + "# hostname;interval;timestamp;proc/s;cswch/s\n" + rows("2.00;5.00"))

    for n, minutes in enumerate([range(0, 20), range(0, 30), range(10, 40)]):
        write(f"sa{n * dated}.csv", dump(minutes))
        store.ingest(inputs)
    for _ in range(2):
        counts = {
            name: len(store.tsv(f"metrics/by-name/{name}/values.tsv"))
            for name in store.ls("metrics/by-name")
        }
        assert len(counts) == 8 and set(counts.values()) == {40}
        tallyfs("rebuild", store.path)


# Following

def test_a_dump_that_is_rewritten_in_place_under_a_follower(store, write):
    def dump(jobs, state):
        return SACCT + "".join(f"{job}|u1|{state if job == 150 else 'TIMEOUT'}|0:0|"
                               "Unknown|Unknown|Unknown|cn01\n"
                               for job in range(1, jobs))

    path = write("sacct.txt", dump(300, "RUNNING"))
    with following(store, path, "--poll"):
        await_lines(store, path.read_bytes())
        with open(path, "r+") as file:
            file.write(dump(310, "REVOKED"))
        wait_until(lambda: store.count() == 311, "the changed row is stored")
    assert store.job(150)["state"] == "REVOKED"


def test_a_follower_stores_the_newest_record_without_waiting_for_another(store, write):
    text = "".join(
        f"JobId={job} UserId=ann(5001) GroupId=g(5001) Name=ok JobState=COMPLETED "
        "Partition=batch TimeLimit=60 "
        "StartTime=2026-12-25T11:43:52 EndTime=2026-12-25T11:43:52 "
        "NodeList=cn01 NodeCnt=1 ProcCnt=1 "
        "WorkDir=/home/ann ReservationName= Tres=cpu=1 Account=p QOS=normal WcKey= Cluster=demo "
        "SubmitTime=2026-12-25T11:43:52 EligibleTime=2026-12-25T11:43:52 "
        "DerivedExitCode=0:0 ExitCode=0:0 \n"
        for job in (1, 2))
    with following(store, write("jobcomp.txt", text)):
        await_lines(store, text.encode())
        assert store.ls("by-job") == ["1", "2"]


# Options

def test_a_file_is_read_again_with_other_options_and_keeps_them(store, write, inputs):
    log = write("m.log", "Mar  5 10:00:00 cn01 app: one\n")
    store.ingest(log, write("other.log", events(1, 1)))
    assert "1 file read again" in store.ingest(log, "--year", "2019", "--tz", "+02:00").text
    assert "read again" not in store.ingest(log, "--year", "2019", "--tz", "+02:00").text
    append(log, b"Mar  5 11:00:00 cn01 app: two\n")
    store.ingest(inputs)
    assert [line[:19] for line in store.text("all/timeline").splitlines()] == [
        "2019-03-05T08:00:00", "2019-03-05T09:00:00", "2026-12-20T10:00:01"]


def test_a_logs_next_file_is_read_as_the_last(store, write, inputs):
    log = write("m.log", "2026-03-05 10:00:00 one\n")
    store.ingest(log, "--tz", "+02:00", "--host", "cn07")
    log.rename(inputs / "m.log.1")
    store.ingest(write("m.log", "2026-03-05 11:00:00 two\n"))
    assert [line[:19] for line in store.text("by-host/cn07/timeline").splitlines()] == [
        "2026-03-05T08:00:00", "2026-03-05T09:00:00"]


def test_a_missing_file_leaves_no_store(store, inputs):
    assert "nosuchfile: No such file" in store.ingest(inputs / "nosuchfile", status=1).err
    assert not store.path.exists()
