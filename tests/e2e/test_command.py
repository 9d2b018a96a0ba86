"""The command line: statuses, help, and what ingest and status say."""
import os
import pty
import re
import subprocess
import time

import pytest

import logs
from support import PROGRAM, environment, run, tallyfs

COMMANDS = ["ingest", "mount", "unmount", "ls", "cat", "status"]


def test_version():
    assert re.fullmatch(r"tallyfs \d+\.\d+\.\d+ \(store format \d+\)\n", tallyfs("--version").text)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert f"  {command} " in tallyfs("--help").text
    assert tallyfs(command, "--help").text.startswith(f"usage: tallyfs {command} ")
    assert "usage:" in tallyfs(command, status=2).err


@pytest.mark.parametrize("call, named", [
    ("", "usage"), ("frobnicate", "frobnicate"), ("ingest s", "too few"), ("cat s", "too few"),
    ("status s t", "too many"), ("ingest s - --bogus", "--bogus"), ("ingest s - --name", "--name"),
    ("ingest s - --threads 0", "--threads"), ("ingest s - --threads many", "--threads"),
    ("ingest s - --threads -1", "--threads"), ("mount s . -o cache=lots", "cache"),
])
def test_a_wrong_call_is_status_2_and_makes_nothing(tmp_path, call, named):
    assert named in tallyfs(*call.split(), status=2, cwd=tmp_path).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("call", ["status absent", "ls absent", "cat absent all/lines",
                                  "mount absent . -f", "unmount absent"])
def test_a_missing_store_is_status_1(tmp_path, call):
    assert "absent" in tallyfs(*call.split(), status=1, cwd=tmp_path).err
    assert not list(tmp_path.iterdir())


def test_cat_goes_on_after_a_refused_path(store, write):
    store.ingest(write("a.log", "one\n"))
    result = tallyfs("cat", store.path, "all/count", "nowhere", "all/lines", status=1)
    assert result.out == b"1\none\n"
    assert "nowhere" in result.err
    assert "directory" in store.refusal("all")


def test_a_failed_write_is_status_1(store, write):
    store.ingest(write("a.log", logs.generate(2000)))
    result = run("sh", "-c", '"$0" cat "$1" all/lines >/dev/full', PROGRAM, store.path, status=1)
    assert "No space" in result.err


def test_the_top_of_the_tree(store, write):
    store.ingest(write("a.log", logs.generate(777)))
    top = {"README", "status", "all", "by-token", "by-source", "by-job", "metrics"}
    assert top <= set(store.ls())
    assert "by-token" in store.text("README")
    assert "777" in store.text("status")
    assert "777" in tallyfs("status", store.path).text


def test_the_store_is_private(store, write):
    store.ingest(write("a.log", "one\n"))
    assert store.path.stat().st_mode & 0o077 == 0


def test_ingest_says_what_it_stored_and_skipped(store, write, inputs):
    said = store.ingest(write("a.log", logs.generate(777)), inputs / "gone", status=1).said
    assert "777" in said and "gone" in said
    assert "\r" not in said and "\x1b" not in said


def test_progress_on_a_terminal(store):
    """Feeds a pipe until the bar shows, so that the machine's speed does not matter."""
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    shown, fed, deadline = b"", 0, time.monotonic() + 30
    with open(screen, "rb", buffering=0) as display, subprocess.Popen(
            [PROGRAM, "ingest", store.path, "-"], stdin=subprocess.PIPE, stdout=terminal,
            stderr=terminal, env=environment({"TERM": "xterm"})) as ingest:
        while not re.search(rb"\r[^\n]*B/s", shown) and time.monotonic() < deadline:
            fed += 1
            ingest.stdin.write(logs.generate(200, fed))
            ingest.stdin.flush()
            time.sleep(0.05)
            shown += display.read() or b""
        ingest.stdin.close()
        assert ingest.wait() == 0
    os.close(terminal)
    assert re.search(rb"\r[^\n]*B/s", shown)
    assert store.count() == 200 * fed
