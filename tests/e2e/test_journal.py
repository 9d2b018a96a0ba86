"""systemd's binary journal, written by systemd-journal-remote and compared with journalctl."""
import json
import os
import shutil
import struct

import pytest
from support import need_commands, run, tallyfs, wait_until
from test_follow import following

REMOTE = shutil.which("systemd-journal-remote", path="/usr/lib/systemd:/lib/systemd")
BOOT = "0123456789abcdef0123456789abcdef"


@pytest.fixture(autouse=True)
def systemd():
    need_commands(REMOTE or "systemd-journal-remote", "journalctl")


def field(name, value):
    return name.encode() + b"\n" + struct.pack("<Q", len(value)) + value + b"\n"


def log(path, numbers, *more):
    """Appends entries, in the journal's export format."""
    path.parent.mkdir(exist_ok=True)
    run(REMOTE, "-o", path, "-", stdin=b"".join(
        f"__REALTIME_TIMESTAMP={1790000000_000000 + n * 250000}\n"
        f"__MONOTONIC_TIMESTAMP={n + 1}\n_BOOT_ID={BOOT}\n"
        f"_HOSTNAME=cn01\nSYSLOG_IDENTIFIER=app\n_PID=42\nPRIORITY={3 + n % 4}\n".encode()
        + (b"".join(more) or f"MESSAGE=event {n}\n".encode()) + b"\n" for n in numbers))
    return path


def entries(text):
    return sorted((json.loads(line) for line in text.splitlines()),
                  key=lambda entry: entry["__CURSOR"])


def journalctl(directory, *options):
    return run("journalctl", "--directory", directory, "-o", "json", "--all", *options).out


def assert_same_entries(store, directory):
    # Later versions of journalctl add the entry's number, which the cursor has too.
    expected = [{name: value for name, value in entry.items() if not name.startswith("__SEQNUM")}
                for entry in entries(journalctl(directory))]
    assert entries(store.lines()) == expected != []


def archive(path, number):
    return path.rename(path.with_name(f"system@{BOOT}-{number:016x}-{number:016x}.journal"))


def test_it_gives_the_entries_that_journalctl_gives(store, inputs):
    path = log(inputs / "system.journal", range(3))
    log(path, [3], field("MESSAGE", 'two\nlines, "quoted", caf\u00e9'.encode()), b"TAG=a\n",
        b"TAG=b\n")
    log(path, [4], b"MESSAGE=" + b"long " * 5000 + b"\n", field("BLOB", b"\0\1\xff"))
    log(path, [5], field("MESSAGE", b"not \xff text"))
    assert store.ingest(inputs).err == ""
    assert_same_entries(store, inputs)
    assert (store.ls("by-source"), store.ls("by-host"),
            store.count("by-level/error")) == (["system"], ["cn01"], 2)


def test_views_show_the_message(store, inputs):
    path = log(inputs / "system.journal", [0])
    log(path, [1], field("MESSAGE", b"\x1b[31mred\x1b[0m alert\nmore"))
    store.ingest(path, "-", stdin=b"2026-09-22T00:00:00Z cn02 other: {}\n")
    shown = [
        b"app[42]: event 0", b"app[42]: \x1b[31mred\x1b[0m alert\\nmore",
        b"2026-09-22T00:00:00Z cn02 other: {}"
    ]
    with store.mount() as mount:
        for view in ("timeline", "events"):
            assert [
                row.split(b"\t")[4] for row in (mount / "all" / view).read_bytes().splitlines()
            ] == shown
    assert "app[42]: event 0" in store.text("all/summary") and "CURSOR" not in store.text(
        "all/summary")
    assert store.count("by-token/alert") == 1


@pytest.mark.parametrize("named", [False, True], ids=["directory", "named file"])
def test_each_entry_is_stored_once_through_growth_and_rotation(store, inputs, named):
    path = inputs / "system.journal"
    for n in range(0, 1200, 100):
        log(path, range(n, n + 100))
        if n % 400 == 300:
            archive(path, n)
            log(path, [5000 + n])
        store.ingest(path if named else inputs)
        assert_same_entries(store, inputs)
    tallyfs("rebuild", store.path)
    log(path, [9000])
    store.ingest(inputs)
    assert_same_entries(store, inputs)
    assert store.ls("by-source") == ["system"]


@pytest.mark.parametrize("way", [(), ("--poll",)], ids=["inotify", "poll"])
def test_a_follower_goes_on_after_a_restart(store, inputs, way):
    path = log(inputs / "system.journal", range(100))
    for start in (100, 400):
        with following(store, inputs, *way) as follower:
            for n in range(start, start + 300, 100):
                wait_until(
                    lambda: tallyfs("cat", store.path, "all/count", status=(0, 1)).text == f"{n}\n",
                    "the entries are stored")
                log(path, range(n, n + 50))
                n % 200 and archive(path, n)
                log(path, range(n + 50, n + 100))
        assert follower.said.count("\n") == 1
    store.ingest(inputs)
    assert_same_entries(store, inputs)


def test_dumps_copies_and_archives_add_nothing(store, inputs, tmp_path):
    path = log(inputs / "system.journal", range(40))
    store.ingest("-", "--name", "journal", stdin=journalctl(inputs))
    log(path, range(40, 80))
    store.ingest("-", "--name", "journal", stdin=journalctl(inputs, "-n", "60"))
    shutil.copy(path, tmp_path / "older.journal")
    log(path, range(80, 100))
    store.ingest(inputs)
    run("tar", "czf", tmp_path / "report.tgz", "-C", inputs, ".")
    store.ingest(tmp_path / "report.tgz", tmp_path / "older.journal")
    log(path, range(100, 110))
    store.ingest(inputs)
    assert [entry["__CURSOR"] for entry in entries(store.lines())] == [
        entry["__CURSOR"] for entry in entries(journalctl(inputs))]


def test_a_damaged_journal_is_named(store, inputs):
    path = log(inputs / "system.journal", range(10))
    os.truncate(path, 100)
    assert "system.journal: cannot be opened as a systemd journal" in store.ingest(path,
                                                                                   status=1).err
