"""What a repeated ingest cannot put right, it says."""
import pytest

from support import tallyfs

OTHER_OPTIONS = "stored with other options"
LINE = "Dec 25 11:44:23 cn01 kernel: one\n"


@pytest.mark.parametrize("mtime", [None, "2026-12-26T00:00"])
@pytest.mark.parametrize("options", [
    ["--tz", "Europe/Berlin"], ["--year", "2005"], ["--job", "7"], ["--host", "a"],
    ["--format", "text"], ["--cluster", "c"], ["--columns", "a,b"], ["--pattern", "log-%j"],
    ["--line-regex", "(?<message>.*)"]])
def test_new_options_for_a_stored_file(store, write, options, mtime):
    log = write("log-7", LINE, mtime)
    store.ingest(log)
    for _ in range(2):
        assert OTHER_OPTIONS in store.ingest(log, *options).err
    tallyfs("forget", store.path, "--source", "log-7")
    store.ingest(log, *options)
    assert store.ingest(log, *options).err == store.ingest(log).err == ""
    assert store.count() == 1


def test_options_that_a_grown_file_loses(store, write):
    store.ingest(write("a.log", LINE), write("b.log", LINE), "--tz", "Europe/Berlin")
    logs = write("a.log", LINE * 2), write("b.log", LINE * 2)
    assert store.ingest(*logs).err.count(OTHER_OPTIONS) == 1
    assert store.ingest(write("a.log", LINE * 3)).err == ""


def test_options_that_make_no_difference(store, write):
    store.ingest(write("a.log", LINE), "--year", "2005")
    assert store.ingest(write("a.log", LINE * 2), "--pattern", "perf-%j", "--threads", 1).err == ""
    assert store.ingest(write("a.log", LINE * 3), "--year", "2005").err == ""
    for host in "cn01", "cn02":
        assert store.ingest("-", "--host", host, stdin=f"from {host}\n").err == ""


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_dated_files_whose_plain_name_comes_later(store, write, suffix):
    for day in "13", "20":
        directory = write(f"log/secure-202612{day}{suffix}", f"day {day}\n").parent
    store.ingest(directory)
    write("log/secure", "day 27\n")
    assert store.ingest(directory).err == ""
    (directory / "secure").rename(directory / "secure-20261227")
    write("log/secure", "today\n")
    assert store.ingest(directory).err == ""
    assert store.lines() == b"day 13\nday 20\nday 27\ntoday\n"


def test_numbered_files_whose_plain_name_comes_later(store, write):
    directory = write("log/secure.1", "old\n").parent
    store.ingest(directory)
    write("log/secure", "new\n")
    assert 'the source "secure.1"' in store.ingest(directory).err
    tallyfs("forget", store.path, "--source", "secure.1")
    assert store.ingest(directory).err == ""
    assert store.lines() == b"old\nnew\n"
