"""The options and refusals of mount and unmount, and files that change while they are read."""
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import (PROGRAM, Store, force_unmount, is_mounted, need_fuse, run, tallyfs,
                     wait_until)


@pytest.fixture
def filled(store, write):
    store.ingest(write("a.log", "link flap\n"))
    return store


@pytest.fixture
def directory(tmp_path):
    need_fuse()
    (tmp_path / "mnt").mkdir()
    yield tmp_path / "mnt"
    force_unmount(tmp_path / "mnt")


def mount_row(directory):
    """The type and the set of options that the kernel shows."""
    kind, options = run("findmnt", "-no", "FSTYPE,OPTIONS", directory).text.split()
    return kind, set(options.split(","))


def test_options_from_fstab_are_accepted_and_it_stays_read_only(filled):
    with filled.mount("-o", "rw,nofail,_netdev,relatime,x-systemd.automount,cache=8M") as mnt:
        kind, options = mount_row(mnt)
        assert kind == "fuse.tallyfs" and {"ro", "default_permissions"} <= options


def test_a_comma_in_the_path_is_no_option(tmp_path, write):
    store = Store(tmp_path / "a,allow_other,b\\")
    store.ingest(write("a.log", "link flap\n"))
    with store.mount() as mnt:
        assert "allow_other" not in mount_row(mnt)[1]
        assert (mnt / "all/count").read_text() == "1\n"


@pytest.mark.parametrize("option", ["bogus", "cache=lots", "cache"])
def test_a_wrong_option(filled, directory, option):
    assert option in tallyfs("mount", filled.path, directory, "-o", option, status=2).err
    assert not is_mounted(directory)


def test_a_directory_that_is_no_store(inputs, directory):
    assert str(inputs) in tallyfs("mount", inputs, directory, status=1).err
    assert not is_mounted(directory)


def test_a_mount_may_not_hide_its_store(filled, tmp_path):
    assert "hide" in tallyfs("mount", filled.path, tmp_path, status=1).err


def test_a_second_mount_and_a_busy_unmount_are_refused(filled):
    with filled.mount() as mnt, open(mnt / "all/lines"):
        assert "already mounted" in tallyfs("mount", filled.path, mnt, status=1).err
        assert "busy" in tallyfs("unmount", mnt, status=1).err


def test_sigterm_unmounts_and_a_dead_daemon_is_named(filled, directory):
    def end_daemon(how):
        with subprocess.Popen([PROGRAM, "mount", "-f", filled.path, directory]) as daemon:
            try:
                wait_until(lambda: (directory / "all").exists(), "it is served")
            finally:
                how(daemon)
        return daemon.returncode

    assert end_daemon(subprocess.Popen.terminate) == 0
    assert not is_mounted(directory)
    end_daemon(subprocess.Popen.kill)
    assert "tallyfs unmount" in tallyfs("mount", filled.path, directory, status=1).err


def test_an_open_file_keeps_its_content(filled, write):
    with filled.mount() as mnt, open(mnt / "all/count") as old:
        filled.ingest(write("b.log", "x\n" * 10))
        assert (mnt / "all/count").read_text() == "11\n"
        assert os.fstat(old.fileno()).st_ino != (mnt / "all/count").stat().st_ino
        assert os.fstat(old.fileno()).st_size == 2 and old.read() == "1\n"


def test_a_changing_count_never_fails(filled, write):
    def ingest_many():
        for n in range(40):
            filled.ingest(write(f"more{n}.log", f"line {n}\n"))

    def watch(path):
        counts = []
        while not ingest.done():
            assert path.stat().st_size in (2, 3)
            counts.append(int(path.read_text()))
        assert counts == sorted(counts)
        return int(path.read_text())

    with filled.mount() as mnt, ThreadPoolExecutor(4) as pool:
        ingest = pool.submit(ingest_many)
        assert list(pool.map(watch, [mnt / "all/count"] * 3)) == [41] * 3
        ingest.result()


def test_a_store_and_a_mount_are_not_taken_for_each_other(store, write, tmp_path):
    other = Store(tmp_path / "other")
    for each in store, other:
        each.ingest(write("a.log", "a line\n"))
    assert "other is a store" in tallyfs("mount", store.path, other.path, status=1).err
    with store.mount() as mnt:
        assert "a mount of one" in tallyfs("cat", mnt, "all/count", status=1).err
        assert "last-7d" in store.refusal("by-time/last-7days/count")
