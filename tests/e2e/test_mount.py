"""The mount behaves like files, for the usual tools and beside an ingest."""
import contextlib
import errno
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import logs
from support import (EXAMPLES, Store, force_unmount, grep, is_mounted, need_fuse, run, tallyfs,
                     wait_until, write_file)

A, B = logs.generate(300, 2), logs.generate(300, 3)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A store of several segments, and the right content of some of its files."""
    directory = tmp_path_factory.mktemp("large")
    text = logs.generate(140_000)
    store = Store(directory / "store")
    store.ingest(write_file(directory / "a.log", text))
    files = {f"by-token/{x}/lines": grep(text, x) for x in ("parity", "cn007", "link flap", "none")}
    return store, {"all/lines": text, "all/count": b"140000\n", **files}


@pytest.fixture
def small(store, write):
    store.ingest(write("a.log", A), write("b.log", B))
    return store


def tree(top):
    return {path.relative_to(top): path.is_file() and path.read_bytes() for path in top.rglob("*")}


def test_sizes_are_exact_before_any_read(large):
    store, files = large
    with store.mount() as mnt:
        for path, content in files.items():
            assert (mnt / path).stat().st_size == len(content)
            assert (mnt / path).read_bytes() == content


@pytest.mark.parametrize("options", [(), ("-o", "cache=1M")])
def test_reads_start_anywhere_from_many_threads(large, options):
    store, files = large

    def read_at_random(path):
        rng, content = random.Random(path), files[path]
        with open(mnt / path, "rb", buffering=0) as file:
            edges = [max(0, len(content) - 1), len(content), len(content) + 5000, 0]
            for offset in edges + [rng.randint(0, len(content)) for _ in range(60)]:
                size = rng.choice((1, 100, 4096, 200_000))
                assert os.pread(file.fileno(), size, offset) == content[offset:offset + size]

    with store.mount(*options) as mnt, ThreadPoolExecutor(8) as pool:
        list(pool.map(read_at_random, [*files, *files]))


def test_text_tools_see_a_plain_file(large, write):
    store, files = large
    commands = ["cat", "grep -c cn007", "grep -n seq.999$", "awk '{n+=NF}END{print n}'",
                "sed -n '100,110p;$p'", "tail -n 25", "tail -c 70000", "tail -n +5000", "less",
                "tac", "wc -l <", "wc -c <", "wc <"]
    with store.mount() as mnt:
        for path in ("by-token/parity/lines", "by-token/link flap/lines"):
            plain = write("plain", files[path])
            for command in commands:
                ours, theirs = (run("sh", "-c", f'{command} "$0"', file, status=(0, 1))
                                for file in (mnt / path, plain))
                assert (ours.status, ours.err) == (theirs.status, ""), command
                assert ours.out == theirs.out, command


def test_find_ends_and_ls_and_du_agree(small):
    with small.mount() as mnt:
        rows = run("find", mnt, "-printf", r"%i %y %m %s %b %P\n").text.splitlines()
        entries = [row.split(" ", 5) for row in rows]
        assert {"by-token/parity/lines", "by-source/b.log/count"} <= {e[5] for e in entries}
        assert len({e[0] for e in entries} - {"0"}) == len(entries)
        assert {(e[1], e[2]) for e in entries} == {("d", "755"), ("f", "644")}
        for _, kind, _, size, blocks, path in entries:
            if kind == "f":
                assert len((mnt / path).read_bytes()) == int(size), path
                assert int(blocks) == (int(size) + 511) // 512, path
        assert run("ls", mnt / "by-token").text.split() == sorted(small.ls("by-token"))
        assert f" {len(A)} " in run("ls", "-l", mnt / "by-source/a.log").text
        assert int(run("du", "-sB1", mnt / "by-source").text.split()[0]) >= len(A + B)


def test_a_long_listing_is_complete(store, write):
    words = [f"w{n:o}".translate(str.maketrans("01234567", "abcdefgh")) for n in range(20_000)]
    store.ingest(write("a.log", "\n".join(words)))
    with store.mount() as mnt:
        assert sorted(os.listdir(mnt / "by-token")) == sorted(words)


@pytest.mark.parametrize("copy", ['cp -a "$0/." "$1"', 'rsync -a "$0/" "$1"',
                                  'tar -C "$0" -Scf "$1.tar" . && tar -C "$1" -xf "$1.tar"'])
def test_copies_are_exact(small, tmp_path, copy):
    small.ingest(EXAMPLES / "cluster/slurmctld.log", EXAMPLES / "stencil.csv")
    time.sleep(2)  # until mtimes have settled
    (tmp_path / "copy").mkdir()
    with small.mount() as mnt:
        assert run("sh", "-c", copy, mnt, tmp_path / "copy").err == ""
        assert tree(tmp_path / "copy") == tree(mnt)
    assert (tmp_path / "copy/by-source/a.log/lines").read_bytes() == A


def test_rsync_sees_every_change_and_nothing_else(store, write, tmp_path):
    copy = tmp_path / "copy"

    def sync():
        with store.mount() as mnt:
            return run("rsync", "-a", "--out-format=%n", f"{mnt}/by-source/", copy).text

    store.ingest(write("a.log", "one\n"), write("b.log", "other\n"))
    time.sleep(2)
    sync()
    store.ingest(write("a.log", "one\ntwo\n"))
    time.sleep(2)
    assert "b.log/lines" not in sync()
    assert (copy / "a.log/count").read_text() == "2\n"
    assert "lines" not in sync()


@pytest.mark.parametrize("path, code", [
    ("nothing", errno.ENOENT), ("by-source/c.log", errno.ENOENT), ("by-job/5", errno.ENOENT),
    ("by-token/.git", errno.ENOENT), ("all/lines/x", errno.ENOTDIR),
    ("by-token/a/" * 33, errno.EINVAL),
])
def test_refused_paths(small, path, code):
    with small.mount() as mnt, pytest.raises(OSError) as refusal:
        (mnt / path).stat()
    assert refusal.value.errno == code


def test_it_is_read_only(small):
    with small.mount() as mnt:
        for change in ((mnt / "new").touch, (mnt / "dir").mkdir, (mnt / "all/lines").unlink):
            with pytest.raises(OSError, match="Read-only"):
                change()


def test_an_ingest_shows_up_and_lines_keeps_its_inode(store, write):
    store.ingest(write("a.log", A))
    with store.mount() as mnt, open(mnt / "all/lines", "rb", buffering=0) as reader:
        assert reader.read() == A
        assert (mnt / "by-token/fresh/count").read_text() == "0\n"
        assert os.listdir(mnt / "by-source") == ["a.log"]
        assert not (mnt / "by-source/b.log").exists()
        store.ingest(write("a.log", A + B), write("b.log", "fresh\n"))
        assert reader.read() == B + b"fresh\n"
        assert (mnt / "all/lines").stat().st_ino == os.fstat(reader.fileno()).st_ino
        wait_until(lambda: (mnt / "by-token/fresh/count").read_text() == "1\n", "count changes")
        wait_until(lambda: len(os.listdir(mnt / "by-source")) == 2, "the source is listed")
        wait_until((mnt / "by-source/b.log/lines").exists, "the source resolves")


def test_a_replaced_fragment_gives_no_mixture(store, write):
    store.ingest(write("a.log", "one\ntw"))
    with store.mount() as mnt, open(mnt / "all/lines", "rb", buffering=0) as reader:
        assert reader.read() == b"one\ntw\n"
        store.ingest(write("a.log", "one\ntwo and more\n"))
        wait_until(lambda: (mnt / "all/lines").read_bytes() == b"one\ntwo and more\n", "it changes")
        with contextlib.suppress(OSError):
            assert reader.read() == b""


def test_readers_see_a_clean_prefix_during_an_ingest(store, write, large):
    text = A + large[1]["all/lines"]
    store.ingest(write("a.log", A))
    with store.mount() as mnt, ThreadPoolExecutor(1) as pool:
        ingest = pool.submit(store.ingest, write("a.log", text))
        while not ingest.done():
            seen = (mnt / "all/lines").read_bytes()
            assert seen == text[:len(seen)] and seen.endswith(b"\n")
        ingest.result()
        assert (mnt / "all/lines").read_bytes() == text


def test_tail_follows(store, write, tmp_path):
    store.ingest(write("a.log", A))
    seen = tmp_path / "seen"
    with store.mount() as mnt, open(seen, "wb") as out:
        command = ["tail", "-n", "+1", "-s", "0.05", "-f", mnt / "all/lines"]
        with subprocess.Popen(command, stdout=out) as tail:
            try:
                wait_until(lambda: seen.read_bytes() == A, "tail prints the file")
                store.ingest(write("a.log", A + B))
                wait_until(lambda: seen.read_bytes() == A + B, "tail prints the new lines")
            finally:
                tail.kill()


def daemons(directory):
    """The ids of the processes that serve a directory."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            args = path.read_bytes().split(b"\0")
            if args[1:2] == [b"mount"] and bytes(directory) in args:
                found.append(int(path.parent.name))
    return found


@pytest.fixture
def background(small, tmp_path):
    """A mount made as users make it: in the background, with a relative path to the store."""
    need_fuse()
    directory = tmp_path / "my mnt"
    directory.mkdir()
    try:
        tallyfs("mount", small.path.name, directory, cwd=tmp_path)
        yield directory
    finally:
        force_unmount(directory)
        wait_until(lambda: not daemons(directory), "the daemon ends")


def test_mount_returns_when_served(background):
    assert (background / "all/lines").read_bytes() == A + B
    tallyfs("unmount", background)
    assert not is_mounted(background)
    assert "my mnt" in tallyfs("unmount", background, status=1).err


def test_unmount_clears_a_dead_mount(background, small):
    [daemon] = daemons(background)
    os.kill(daemon, signal.SIGKILL)
    wait_until(lambda: not daemons(background), "the daemon is dead")
    tallyfs("unmount", background)
    tallyfs("mount", small.path, background)
    assert (background / "all/count").read_text() == "600\n"


def test_a_missing_mount_point(small, tmp_path):
    assert "nowhere" in tallyfs("mount", small.path, tmp_path / "nowhere", status=1).err


def test_many_open_files_read_in_turns(store, write):
    text = b"".join(b"line %d of a long file\n" % i for i in range(100_000))
    store.ingest(write("a.log", text))
    with store.mount() as mnt, contextlib.ExitStack() as stack:
        files = [stack.enter_context(open(mnt / "all/lines", "rb")) for _ in range(24)]
        for start in [*range(0, len(text), 600_000), 0]:
            for file in files:
                assert os.pread(file.fileno(), 600_000, start) == text[start:start + 600_000]
