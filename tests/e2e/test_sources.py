"""What a source is: names, repeated ingests, growth and rotation."""
import contextlib
import ctypes
import gzip
import os
import re
import time

import pytest

import logs
from support import write_file

A, B, C = (logs.generate(40, seed) for seed in (1, 2, 3))


def test_repeating_adds_nothing(store, write, inputs):
    write("a.log", A), write("b.log.gz", gzip.compress(B)), write("c.tar", logs.tar({"c.log": C}))
    write("fragment", "no line feed")
    store.ingest(inputs)
    before = store.lines()
    for path in inputs.iterdir():
        write(path.name, path.read_bytes(), mtime="2027-01-01")
    store.ingest(inputs)
    store.ingest(inputs / "a.log", inputs / "a.log")
    assert store.lines() == before
    assert store.count() == 121


@contextlib.contextmanager
def opened_in(directory):
    """A set that afterwards holds the logs which were opened there, as inotify saw it."""
    in_open, libc, names = 0x20, ctypes.CDLL(None), set()
    watch = libc.inotify_init1(os.O_NONBLOCK)
    assert libc.inotify_add_watch(watch, bytes(directory), in_open) > 0
    yield names
    names.update(name.decode() for name in re.findall(rb"([a-z]+)\.log", os.read(watch, 65536)))
    os.close(watch)


def test_a_file_is_not_opened_again_until_something_about_it_changes(reachable_store):
    store = reachable_store
    top = store.path.parent / "logs"
    for name, text in {"still": A, "grows": B, "closes": C}.items():
        write_file(top / f"{name}.log", text).chmod(0o644)
    top.chmod(0o755)

    def opened(*options):
        with opened_in(top) as names:
            store.ingest(top, *options)
        return names

    time.sleep(2.1)  # until then a file may change again within the same tick
    assert opened() == {"still", "grows", "closes"}
    assert opened() == set()
    assert "3 files already stored" in store.ingest(top).said
    assert opened("--cluster", "a") == {"still", "grows", "closes"}
    assert opened("--cluster", "a") == set()
    write_file(top / "grows.log", B + b"more\n")
    (top / "closes.log").chmod(0o600)
    assert opened() == {"grows", "closes"}
    assert store.count() == 121
    top.chmod(0o700)  # so that it is no longer public
    assert "still" in opened()


def test_the_same_file_by_another_path(store, write, inputs):
    store.ingest(write("a.log", A))
    store.ingest("./a.log", cwd=inputs)
    store.ingest("../in", cwd=inputs)
    assert (store.ls("by-source"), store.lines()) == (["a.log"], A)


@pytest.mark.parametrize("count", [40, 70_000])
def test_a_grown_file_adds_its_new_lines(store, write, count):
    old = logs.generate(count)
    store.ingest(write("a.log", old), write("b.log", C))
    store.ingest(write("a.log", old + B))
    assert store.lines("by-source/a.log") == old + B
    assert store.lines() == old + C + B


def test_a_repeated_line_is_a_new_line(store, write):
    for count in (1, 2, 5):
        store.ingest(write("a.log", "same\n" * count))
        assert store.count() == count


def test_a_last_line_that_goes_on_is_replaced(store, write):
    store.ingest(write("a.log", "one\nlink fl"))
    assert store.lines() == b"one\nlink fl\n"
    store.ingest(write("a.log", "one\nlink fla"))
    store.ingest(write("a.log", "one\nlink flap\nthree\n"))
    assert store.lines() == b"one\nlink flap\nthree\n"
    assert [store.count(s) for s in ("all", "by-token/fl,fla", "by-token/flap")] == [3, 0, 1]
    assert sorted(store.ls("by-token")) == ["flap", "link", "one", "three"]


@pytest.mark.parametrize("rest", [b"\n", b" more\n", b"\nnext\n"])
def test_a_file_that_is_one_fragment(store, write, rest):
    store.ingest(write("a.log", b"start"))
    store.ingest(write("a.log", b"start" + rest))
    assert store.lines("by-source/a.log") == b"start" + rest


@pytest.mark.parametrize("older, old", [("kern.log.2.gz", "kern.log.1"),
                                        ("kern.log.10", "kern.log.9"),
                                        ("kern.log-20260101.gz", "kern.log-20260102")])
def test_rotations_are_one_source_oldest_first(store, write, inputs, older, old):
    write("kern.log", C), write(old, B)
    write(older, gzip.compress(A) if older.endswith(".gz") else A)
    store.ingest(*sorted(inputs.iterdir()))
    assert store.ls("by-source") == ["kern.log"]
    assert store.lines("by-source/kern.log") == A + B + C


def test_rotation_between_ingests(store, write, inputs):
    write("kern.log", A[:500])
    store.ingest(inputs)
    write("kern.log.1", A), write("kern.log", B)
    store.ingest(inputs)
    assert store.lines() == A + B
    write("kern.log.2.gz", gzip.compress(A)), write("kern.log.1", B), write("kern.log", C)
    store.ingest(inputs)
    assert (store.ls("by-source"), store.lines()) == (["kern.log"], A + B + C)


def test_a_late_rotation_is_appended(store, write):
    store.ingest(write("messages", B))
    store.ingest(write("messages.1", A))
    assert store.lines("by-source/messages") == B + A


def test_a_number_alone_is_no_rotation(store, write):
    store.ingest(write("out.0", A), write("out.1", B))
    assert sorted(store.ls("by-source")) == ["out.0", "out.1"]


@pytest.mark.parametrize("new", [B, B + C, logs.split(A)[0] + B, A.replace(b"seq 39", b"seq 93")],
                         ids=["other", "longer", "same first line", "same size"])
def test_a_rewritten_file_loses_no_line(store, write, new):
    store.ingest(write("a.log", A, mtime="2026-03-02"))
    store.ingest(write("a.log", new, mtime="2026-03-03"))
    stored = store.lines("by-source/a.log")
    assert stored.startswith(A)
    assert set(logs.split(stored)) == set(logs.split(A + new))
    store.ingest(write("a.log", new, mtime="2026-03-04"))
    assert store.lines() == stored


def test_a_truncated_file_starts_again(store, write):
    for content in (A, b"", B[:200], B):
        store.ingest(write("a.log", content))
    assert store.lines("by-source/a.log") == A + B


def test_names_under_a_directory_are_relative_paths(store, write, inputs):
    write("top.log", A), write("cn01/syslog", B), write("cn02/deep/syslog", C)
    store.ingest(inputs)
    assert sorted(store.ls("by-source")) == ["cn01%2Fsyslog", "cn02%2Fdeep%2Fsyslog", "top.log"]
    assert store.lines("by-source/cn01%2Fsyslog") == B


def test_a_taken_name_gains_its_directory_and_the_first_stays(store, write):
    store.ingest(write("cn01/syslog", A))
    store.ingest(write("cn02/syslog", B))
    assert sorted(store.ls("by-source")) == ["cn02%2Fsyslog", "syslog"]
    assert (store.lines("by-source/syslog"), store.lines("by-source/cn02%2Fsyslog")) == (A, B)


def test_equal_names_in_one_call_stay_apart(store, write):
    store.ingest(write("cn01/syslog", A), write("cn02/syslog", B))
    assert {store.lines(f"by-source/{name}") for name in store.ls("by-source")} == {A, B}


@pytest.mark.parametrize("name, listed", [
    ("a,b", "a%2Cb"), (".dot", "%2Edot"), ("-dash", "%2Ddash"), ("a\nb\x1b", "a%0Ab%1B"),
    ("50%", "50%"), ("%41", "%2541"), ("two words+é", "two words+é"),
])
def test_awkward_names_are_escaped(store, write, name, listed):
    store.ingest(write(name, A))
    assert store.ls("by-source") == [listed]
    assert store.lines(f"by-source/{listed}") == A


def test_a_long_source_name_is_cut_and_resolves(store, write, inputs):
    write(f"{'d' * 200}/{'f' * 200}", A)
    store.ingest(inputs)
    [name] = store.ls("by-source")
    assert len(name) <= 255 and "~" in name
    assert store.lines(f"by-source/{name}") == A


def test_an_unknown_source_is_refused(store, write):
    store.ingest(write("a.log", A))
    assert "b.log" in store.refusal("by-source/b.log/lines")
