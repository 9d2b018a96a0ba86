"""Threads at work together, for `tests/run --tsan` too."""
import contextlib
import gzip
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import logs
from support import LONG, PROGRAM, environment, grep, run, tallyfs, wait_until

ROTATIONS, WRITES, LINES = 60 if LONG else 4, 40, 50


def rotate(log, number):
    """Renames as logrotate does with dateext and delaycompress."""
    for old in log.parent.glob("*[0-9]"):
        if 2030 + number - int(old.name[-8:-4]) > 1:
            old.with_name(old.name + ".gz").write_bytes(gzip.compress(old.read_bytes(), 1))
            old.unlink()
    log.rename(log.with_name(f"{log.name}-{2030 + number}0101"))


def write_log(log, text, stored):
    """Writes in pieces that end within lines, and rotates between lines."""
    lines = logs.split(text)
    for number in range(ROTATIONS):
        part = b"".join(lines[number * WRITES * LINES:(number + 1) * WRITES * LINES])
        size = len(part) // WRITES + 1
        with open(log, "ab", buffering=0) as file:
            for start in range(0, len(part), size):
                file.write(part[start:start + size])
                time.sleep(0.005)
        rotate(log, number)
        stored(number)


def assert_prefix(seen, truth):
    assert seen == truth[:len(seen)] and seen[-1:] in (b"", b"\n")


def test_a_rebuild_reads_and_keeps_files_on_several_threads(store, write):
    """With 32 threads a batch has a megabyte, so each file fills several."""
    rows = "".join(f"{1772323200 + n},cn{n % 7},{n},{'x' * 100}\n" for n in range(20000))
    store.ingest(write("a.log", logs.generate(20000)),
                 write("b.csv", "time,host,watts,tag\n" + rows), "--threads", 32)
    views = "all/lines", "all/hosts.tsv", "all/days.tsv", "metrics/by-run/b.csv/stats.tsv"
    before = store.cat(*views)
    for chosen in [], ["--source", "b.csv"]:
        assert " 0 lines changed" in tallyfs("rebuild", store.path, "--threads", 32, *chosen).text
    assert store.cat(*views) == before


def test_every_read_is_a_prefix_of_the_truth(store, write, inputs, tmp_path):
    """Eight readers, beside a fast follower of a rotating log, a rebuild and a compaction."""
    first, text = logs.generate(5, seed=2), logs.generate(ROTATIONS * WRITES * LINES)
    text = text.replace(b"(null)", b"(\0)")
    truth = {"all/lines": first + text, "by-token/parity/lines": grep(first + text, "parity")}
    done, sizes, events = threading.Event(), set(), []

    def cat(path):
        seen = run("cat", mnt / path).out
        assert_prefix(seen, truth[path])
        sizes.add(len(seen))

    def cat_events():
        events[:] = [*events[-1:], run("cat", mnt / "by-token/flap/events").out]
        assert_prefix(events[0], events[-1])

    def rsync():
        run("rsync", "-a", f"{mnt}/by-token/parity/", tmp_path / "copy")
        assert_prefix((tmp_path / "copy/lines").read_bytes(), truth["by-token/parity/lines"])

    def stat(path):
        before, after = os.stat(mnt / path), os.stat(mnt / path)
        assert before.st_ino == after.st_ino and before.st_size <= after.st_size
        assert truth[path][after.st_size - 1:after.st_size] in (b"", b"\n")

    def repeat(action, *args):
        while not done.wait(0.01):
            action(*args)

    def rewrite_now_and_then(number):
        if number % 8 == 1:
            tallyfs("rebuild", store.path, "--threads", 3)
        if number % 8 == 2:
            tallyfs("compact", store.path)

    def start(*command, **options):
        process = stack.enter_context(subprocess.Popen(command, env=environment(), **options))
        stack.callback(process.kill)
        return process

    store.ingest(write("app.log", logs.split(first)[0]))
    log = write("app.log", first)
    outputs = {path: tmp_path / f"tail-{n}" for n, path in enumerate(truth)}
    with store.mount() as mnt, contextlib.ExitStack() as stack:
        follower = start(PROGRAM, "ingest", "--follow", store.path, inputs)
        for path, output in outputs.items():
            out = stack.enter_context(open(output, "wb"))
            start("tail", "-n", "+1", "-s", "0.005", "-f", mnt / path, stdout=out, stderr=out)
        pool = stack.enter_context(ThreadPoolExecutor(6))
        stack.callback(done.set)
        readers = [pool.submit(repeat, action, path) for action in (cat, stat) for path in truth]
        readers += [pool.submit(repeat, action) for action in (cat_events, rsync)]
        write_log(log, text, rewrite_now_and_then)
        for path, output in outputs.items():
            wait_until(lambda: output.stat().st_size >= len(truth[path]), f"tail has {path}", 60)
            assert output.read_bytes() == truth[path]
        done.set()
        for reader in readers:
            reader.result()
        follower.terminate()
        assert follower.wait() == 0
    assert len(sizes) > 2, "the readers saw no growth"
    assert store.lines() == truth["all/lines"]
