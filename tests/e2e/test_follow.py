"""ingest --follow, and writers beside each other."""
import contextlib
import gzip
import os
import random
import shutil
import signal
import subprocess
import threading
import time

import pytest
from support import PROGRAM, TIMEOUT, command_line, environment, run, tallyfs, wait_until

both_ways = pytest.mark.parametrize("way", [(), ("--poll",)], ids=["inotify", "poll"])


def numbered(first, end, word="line"):
    return b"".join(b"May  2 10:00:00 c01 app: %s %d\n" % (word.encode(), n)
                    for n in range(first, end))


def append(path, content):
    with open(path, "ab") as file:
        file.write(content)


def await_lines(store, expected, selection="all"):
    def stored():
        time.sleep(0.04)
        return tallyfs("cat", store.path, f"{selection}/lines", status=(0, 1)).out

    with contextlib.suppress(AssertionError):
        wait_until(lambda: stored() == expected, "the lines are stored", seconds=15)
    assert stored() == expected


@contextlib.contextmanager
def started(store, *args, before=(), status=0):
    """An ingest with a pipe for its input, ended by SIGTERM. Then `said` has its messages."""
    process = subprocess.Popen(command_line([*before, PROGRAM, "ingest", store.path, *args]),
                               env=environment(), stdin=subprocess.PIPE, bufsize=0,
                               stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    try:
        yield process
        process.terminate()
        assert process.wait(TIMEOUT) == status
        process.said = process.stderr.read().decode()
    finally:
        process.kill()
        process.wait()
        process.stdin.close()
        process.stderr.close()


def following(store, *args, **options):
    return started(store, "--follow", *args, **options)


@both_ways
def test_a_line_waits_for_its_end_and_new_files_are_found(store, write, inputs, way):
    log = write("a.log", "one\ntw")
    with following(store, inputs, *way) as follower:
        await_lines(store, b"one\n")
        append(log, b"o\nthr")
        await_lines(store, b"one\ntwo\n")
        write("new/deep/b.log", "four\n")
        await_lines(store, b"one\ntwo\nfour\n")
        assert store.lines("by-source/a.log") == b"one\ntwo\n"
    assert "the same command goes on" in follower.said
    append(log, b"ee\n")
    store.ingest(inputs)
    assert store.lines() == b"one\ntwo\nfour\nthree\n"


@both_ways
def test_a_renamed_file_is_read_even_after_it_is_removed(store, inputs, way):
    log = inputs / "messages"
    with following(store, log, *way) as follower:
        wait_until((store.path / "format").exists, "it has started")
        with open(log, "wb", buffering=0) as old:
            old.write(b"one\n")
            await_lines(store, b"one\n")
            log.rename(inputs / "messages.1")
            old.write(b"two\n")
            log.write_bytes(b"three\n")
            await_lines(store, b"one\ntwo\nthree\n")
            (inputs / "messages.1").unlink()
            old.write(b"four\nunended")
        await_lines(store, b"one\ntwo\nthree\nfour\nunended\n")
    assert store.ls("by-source") == ["messages"]
    assert follower.said.count("\n") <= 2


@both_ways
def test_truncated_and_longer_than_before(store, write, way):
    old = b"May  2 10:00:00 c01 app: one\nMay  2 10:00:01 c01 app: two\n"
    new = (b"May  2 10:05:00 c01 app: three, "
           b"written longer than both of the earlier lines together\n")
    log = write("a.log", old + b"cut")
    with following(store, log, *way) as follower:
        await_lines(store, old)
        follower.send_signal(signal.SIGSTOP)
        log.write_bytes(new)
        follower.send_signal(signal.SIGCONT)
        await_lines(store, old + b"cut\n" + new)


def test_overwriting_in_place(store, write):
    old = numbered(0, 600)
    new = old.replace(b"line 300", b"LINE 300")
    log = write("a.log", old)
    with following(store, log):
        await_lines(store, old)
        log.write_bytes(old + b"more\n")
        await_lines(store, old + b"more\n")
        with open(log, "r+b") as file:
            file.write(new)
        await_lines(store, old + b"more\n" + numbered(300, 301, "LINE"))


@pytest.mark.parametrize("hole", [4, 5 << 30])
def test_the_hole_of_copytruncate_is_no_text(store, write, hole):
    log = write("a.log", "one\n")
    with following(store, log), open(log, "r+b", buffering=0) as writer:
        await_lines(store, b"one\n")
        writer.truncate(0)
        writer.seek(hole)
        writer.write(b"two\n")
        await_lines(store, b"one\ntwo\n")
        writer.write(b"three\n")
        await_lines(store, b"one\ntwo\nthree\n")
    append(log, b"four\n")
    store.ingest(log)
    assert store.lines() == b"one\ntwo\nthree\nfour\n"


def test_a_new_file_may_repeat_the_rotated_one(store, write, inputs):
    log = write("a.log", "ok\n")
    with following(store, inputs):
        await_lines(store, b"ok\n")
        log.rename(inputs / "a.log.1")
        log.write_bytes(b"ok\n")
        await_lines(store, b"ok\nok\n")


def test_a_half_written_gzip_waits(store, write, inputs):
    packed = gzip.compress(numbered(0, 3000))
    write("a.log.1.gz", packed[:len(packed) // 2])
    write("b.log", "other\n")
    with following(store, inputs) as follower:
        await_lines(store, b"other\n")
        append(inputs / "a.log.1.gz", packed[len(packed) // 2:])
        await_lines(store, b"other\n" + numbered(0, 3000))
    assert "a.log" not in follower.said


@pytest.mark.skipif(not shutil.which("logrotate", path="/usr/sbin:/usr/bin"),
                    reason="logrotate is not installed")
@both_ways
@pytest.mark.parametrize("how", ["create\ncompress", "copytruncate\ncompress\ndelaycompress"])
def test_logrotate(store, write, inputs, tmp_path, how, way):
    log = write("app.log", numbered(0, 10))
    config = tmp_path / "rotate.conf"
    config.write_text(f"{log} {{\nrotate 9\n{how}\n}}\n")
    config.chmod(0o600)
    inputs.chmod(0o755)
    with following(store, inputs, *way) as follower:
        await_lines(store, numbered(0, 10))
        for n in range(10, 70, 20):
            append(log, numbered(n, n + 10))
            run(shutil.which("logrotate", path="/usr/sbin:/usr/bin"), "-f", "-s",
                tmp_path / "state", config)
            append(log, numbered(n + 10, n + 20))
            await_lines(store, numbered(0, n + 20))
    assert follower.said.count("\n") == 1
    store.ingest(inputs)
    assert store.lines() == numbered(0, 70)


def test_a_rotation_during_a_restart_is_read(store, write, inputs):
    write("a.log.7", "ancient\n", mtime="2020-01-01T00:00")
    log = write("a.log", "one\n")
    store.ingest(log)
    append(log, b"two\n")
    log.rename(inputs / "a.log.1")
    log.write_bytes(b"three\n")
    with following(store, log):
        await_lines(store, b"one\ntwo\nthree\n")


def test_formats_of_files_that_start_empty(store, write, inputs, tmp_path):
    pieces = {
        "jobs.txt": [b"JobID|User|State|Start|End|NodeList\n",
                     b"7|ann|FAILED|2026-05-02T10:00:00|2026-05-02T11:00:00|c01\n"],
        "sys.log": [b"-- start --\n", b"Dec 31 23:59:59 c01 a: x\nJan  1 00:00:01 c02 a: y\n"],
        "power.csv": [b"time,watts\n", b"2026-05-02T10:00:00,5\n2026-05-02T10:00:01,7\n"],
    }
    for name in pieces:
        write(name, "")
    expected = b""
    with following(store, inputs):
        for name, texts in pieces.items():
            for step in range(2):
                append(inputs / name, texts[step])
                expected += texts[step]
                if (name, step) != ("jobs.txt", 0):  # a header may have a second line
                    await_lines(store, expected)
    bulk = type(store)(tmp_path / "bulk")
    bulk.ingest(inputs)
    assert store.ls("by-job") == bulk.ls("by-job") == ["7"]
    for path in ("by-host", "by-time", "metrics/by-name"):
        assert store.ls(path) == bulk.ls(path) != []


def test_a_record_waits_for_its_end(store, write):
    first = b"JobId=7 JobName=a\n   UserId=ann(1) GroupId=g(1)\n"
    rest = (b"   Priority=1 Nice=0 Account=a QOS=normal\n   JobState=FAILED Reason=None\n"
            b"   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=1:0\n"
            b"   SubmitTime=2026-05-02T10:00:00 EligibleTime=2026-05-02T10:00:00\n"
            b"   NodeList=c01\n   NumNodes=1\n   WorkDir=/home/ann\n   StdOut=/home/ann/out\n\n")
    log = write("jobs.txt", first)
    other = write("other.log", "x\n")
    with following(store, log, other):
        await_lines(store, b"x\n")
        append(log, rest)
        await_lines(store, b"x\n" + first + rest)
    assert store.ls("by-job") == ["7"]


def test_pipes(store, inputs):
    os.mkfifo(inputs / "fifo")
    with following(store, "-", inputs / "fifo") as follower:
        follower.stdin.write(b"one\ntw")
        await_lines(store, b"one\n")
        for text in (b"a\n", b"b\n"):
            (inputs / "fifo").write_bytes(text)
        await_lines(store, b"one\na\nb\n")
        follower.stdin.write(b"o")
    assert store.lines("by-source/stdin") == b"one\ntwo\n"


def test_a_follower_ends_with_its_only_pipe(store):
    text = numbered(0, 130000)
    assert store.ingest("--follow", "-", stdin=text).err == ""
    assert store.lines() == text


def test_writers_beside_two_followers(store, write):
    log = write("a.log", numbered(0, 1))
    done = threading.Event()
    total = [1]

    def trickle():
        sizes = random.Random(1)
        while not done.wait(0.02):
            more = sizes.randrange(1, 40)
            append(log, numbered(total[0], total[0] + more))
            total[0] += more

    with following(store, log), following(store, log, "--poll"):
        await_lines(store, numbered(0, 1))
        writer = threading.Thread(target=trickle)
        writer.start()
        try:
            for n in range(3):
                store.ingest(write(f"b{n}.log", f"May  2 10:00:00 host{n} cron: job\n"), log)
                time.sleep(0.15)
                tallyfs("compact", store.path)
        finally:
            done.set()
            writer.join()
        await_lines(store, numbered(0, total[0]), "by-source/a.log")
    assert store.ls("by-host") == ["c01", "host0", "host1", "host2"]


def test_a_slow_pipe_holds_no_lock_and_a_signal_keeps_its_lines(store, write):
    text = numbered(0, 4000)
    with started(store, "-", "--year", "2026", status=1) as slow:
        slow.stdin.write(text[:100])
        store.ingest(write("a.log", "one\n"))
        slow.stdin.write(text[100:])
        await_lines(store, b"one\n" + text)
        store.ingest("-", stdin="two\n")
        slow.stdin.write(b"three\nfo")
        await_lines(store, b"one\n" + text + b"two\nthree\n")
    assert "the same command goes on" in slow.said
    assert store.lines() == b"one\n" + text + b"two\nthree\n"


def test_more_files_than_descriptors(store, write, inputs):
    logs = [write(f"{n:03}.txt", f"a{n}\n") for n in range(200)]
    expected = b"".join(log.read_bytes() for log in logs)
    with following(store, inputs, before=("prlimit", "--nofile=80")) as follower:
        await_lines(store, expected)
        for n, log in enumerate(logs):
            append(log, b"b%d\n" % n)
        wait_until(lambda: store.count() == 400, "all have grown")
    assert len(set(store.lines().split())) == 400
    assert follower.said.count("\n") == 1


def test_idle_it_commits_nothing_and_says_things_once(store, write, inputs):
    write("a.log", "one\n")
    write("core", b"\x7fELF\x02\x01\x01" + bytes(100))
    (inputs / "broken").symlink_to("nowhere")
    with following(store, inputs, "--poll") as follower:
        await_lines(store, b"one\n")
        before = (store.path / "data.mdb").read_bytes()
        follower.send_signal(signal.SIGHUP)
        append(inputs / "core", bytes(9))
        time.sleep(0.6)
        assert (store.path / "data.mdb").read_bytes() == before
    assert [follower.said.count(word) for word in ("core", "broken link", "SIGHUP")] == [1, 1, 1]


def test_a_short_new_file_waits_for_more_of_its_start(store, write, inputs):
    log = write("b.log", "one\n")
    with following(store, inputs):
        await_lines(store, b"one\n")
        write("a.csv", "STRUCT,Info,3\n")
        append(log, b"two\n")
        await_lines(store, b"one\ntwo\nSTRUCT,Info,3\n")


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("copies", [False, True], ids=["rename", "copytruncate"])
def test_a_rotation_between_a_plain_ingests_listing_and_reading(store, write, inputs, tmp_path,
                                                                named, copies):
    write("a.log.1", "one\n", mtime="2020-01-01T00:00")
    log = write("a.log", "two, and long\n")
    os.mkfifo(tmp_path / "gate")
    with started(store, tmp_path / "gate", log if named else inputs) as ingest:
        with open(tmp_path / "gate", "wb"):  # which it opens once all is listed
            time.sleep(0.02)
            write("a.log.2.gz", gzip.compress(b"one\n"), mtime="2020-01-01T00:00")
            (inputs / "a.log.1").unlink()
            (shutil.copy if copies else os.rename)(log, inputs / "a.log.1")
            log.write_bytes(b"three\n")
        ingest.wait(TIMEOUT)
    assert store.lines() == b"one\n" * (not named) + b"two, and long\nthree\n"


def test_a_rotation_while_a_follower_starts(store, write, inputs):
    log = write("a.log", "one\n")
    for n in range(600):  # their messages fill a pipe, which holds the listing up
        (inputs / f"z{n:0200}").symlink_to("nowhere")
    with following(store, inputs) as follower:
        follower.stderr.read(1)
        log.rename(inputs / "a.log.1")
        log.write_bytes(b"two\n")
        said = b""
        while said.count(b"\n") < 600:
            said += follower.stderr.read(1 << 16)
        await_lines(store, b"one\ntwo\n")


def test_copytruncate_while_a_follower_reads_other_files(store, write, inputs):
    for n in range(600):  # as above, but this holds the reading up
        write(f"a{n:0200}", b"\x7fELF\x02\x01\x01" + bytes(100))
    log = write("z.log", "one, and long\n")
    with following(store, inputs) as follower:
        said = follower.stderr.read(1)
        shutil.copy(log, inputs / "z.log.1")
        log.write_bytes(b"two\n")
        while said.count(b"\n") < 600:
            said += follower.stderr.read(1 << 16)
        await_lines(store, b"one, and long\ntwo\n")


def test_newer_rotations_wait_for_one_that_was_just_compressed(store, write, inputs):
    write("a.log.2.gz", gzip.compress(b"one\n"))
    write("a.log.1", "two\n")
    write("a.log", "three\n")
    with following(store, inputs):
        await_lines(store, b"one\ntwo\nthree\n")


def test_a_log_is_replaced_by_longer_copies(store, write, inputs):
    log = write("a.log", numbered(0, 2))
    with following(store, inputs):
        await_lines(store, numbered(0, 2))
        shutil.copy(log, inputs / "a.log.1")
        for end, name in enumerate([".a.log.x7Gq2b", "a.log.tmp"], 3):
            temporary = write(name, numbered(0, end))
            assert "seems temporary" in store.ingest(inputs).err
            time.sleep(0.15)
            temporary.rename(log)
            await_lines(store, numbered(0, end))
    assert store.ls("by-source") == ["a.log"]


def test_after_copytruncate_a_file_may_repeat_itself(store, write, inputs):
    log = write("a.log", "ok\nok\n")
    with following(store, inputs):
        await_lines(store, b"ok\n" * 2)
        shutil.copy(log, inputs / "a.log.1")
        time.sleep(0.15)
        log.write_bytes(b"ok\n")
        await_lines(store, b"ok\n" * 3)


def test_a_pattern_without_a_file_is_named_once(store, write, inputs):
    log = write("a-1.log", "one\n")
    store.ingest(inputs, "--pattern=a-%j.log")
    with following(store, inputs, "--pattern=a-%j.log", "--pattern=b-%j.log") as follower:
        for lines in (b"one\ntwo\n", b"one\ntwo\ntwo\n"):
            append(log, b"two\n")
            await_lines(store, lines)
    line, = [line for line in follower.said.splitlines() if "--pattern" in line]
    assert "'b-%j.log' matches none of the files so far" in line
