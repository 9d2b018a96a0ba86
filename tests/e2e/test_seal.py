"""Sealed stores: the same views without locks, whole or not at all, and the way back."""
import fcntl
import mmap
import os
import shutil
import stat
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from logs import generate
from support import EXAMPLES, PROGRAM, Store, grep, run, tallyfs, wait_until
from test_disks import NO_SPACE, limited

ON_NFS = {"TALLYFS_FILESYSTEM": "NFS"}
TEXT = generate(3000)


@pytest.fixture
def source(store, write):
    store.ingest(write("a.log", TEXT))
    return store


def seal(store, dest, *options):
    tallyfs("seal", store.path, dest, *options)
    return Store(dest)


@pytest.fixture
def sealed(source, tmp_path):
    return seal(source, tmp_path / "out/sealed")


def state(directory):
    return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in directory.iterdir()}


def test_views_and_mtimes_are_the_sources(source, write, tmp_path):
    source.ingest(EXAMPLES / "cluster/sacct-P.txt", EXAMPLES / "cluster/home")
    tallyfs("learn", source.path, "--size", 300)
    copy = seal(source, tmp_path / "sealed")
    assert "sealed" in copy.text("status") and "sealed" not in source.text("status")
    tallyfs("check", copy.path)
    views = ("all/timeline", "all/templates.tsv", "by-token/flap/lines", "by-job/15/output",
             "vocab.txt", "all/scores", "by-source/a.log/count")
    with source.mount() as live, copy.mount() as mnt:
        for view in views:
            assert (mnt / view).read_bytes() == (live / view).read_bytes()
            # A batch under two seconds old may settle between the two mounts.
            assert abs((mnt / view).stat().st_mtime - (live / view).stat().st_mtime) in (0, 2)
        # Only a file in the page cache can be mapped and shared.
        with open(mnt / "by-source/a.log/lines") as file:
            with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
                assert mapped[:] == TEXT


def test_forgotten_lines_stay_out(source, write, tmp_path):
    source.ingest(write("secret.log", "hunter2 is the password\n"))
    tallyfs("forget", source.path, "--source", "secret.log")
    copy = seal(source, tmp_path / "sealed")
    assert copy.lines() == TEXT
    assert b"hunter2" not in (copy.path / "data.mdb").read_bytes()


def test_it_is_never_written_to_or_locked(sealed, write):
    before = state(sealed.path)
    assert sorted(before) == ["data.mdb", "format", "jobs"]
    for command, *args in (("ingest", write("b.log", "more\n")), ("compact",), ("learn",),
                           ("forget", "--source", "a.log"), ("check", "--repair")):
        assert "seal --thaw" in tallyfs(command, sealed.path, *args, status=1).err
    held = [os.open(sealed.path / name, os.O_RDONLY) for name in (".", *before)]
    for fd in held:
        fcntl.flock(fd, fcntl.LOCK_EX)
    assert sealed.cat("by-token/flap/lines", env=ON_NFS) == grep(TEXT, "flap")
    tallyfs("check", sealed.path, env=ON_NFS)
    for fd in held:
        os.close(fd)
    assert state(sealed.path) == before


def test_thawing_gives_a_store_that_goes_on(sealed, source, write, tmp_path):
    assert "not sealed" in tallyfs("seal", "--thaw", source.path, tmp_path / "x", status=1).err
    assert "local disk" in tallyfs("seal", "--thaw", sealed.path, tmp_path / "x", env=ON_NFS,
                                   status=1).err
    live = seal(sealed, tmp_path / "live", "--thaw")
    live.ingest(write("a.log", TEXT + b"one more\n"))
    assert live.lines() == TEXT + b"one more\n"
    tallyfs("check", live.path)


def test_only_a_new_or_empty_directory_is_taken(source, sealed, write, tmp_path):
    (tmp_path / "dangling").symlink_to("nowhere")
    for dest in (sealed.path, source.path, write("file", "x"), tmp_path, tmp_path / "dangling"):
        assert "new or empty directory" in tallyfs("seal", source.path, dest, status=1).err
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("empty")
    for dest in (tmp_path / "link", f"{tmp_path}/slash/", tmp_path / ("n" * 255)):
        assert seal(sealed, dest).lines() == TEXT
    assert not list(tmp_path.glob(".*"))


def test_it_is_as_private_as_its_source(source, sealed):
    def modes(store):
        return [stat.S_IMODE((store.path / name).stat().st_mode)
                for name in (".", "data.mdb", "format")]

    assert modes(sealed) == [0o700, 0o400, 0o400]
    run("chmod", "-R", "a+rX", source.path)
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        copy = seal(source, Path(public) / "sealed")
        assert modes(copy) == [0o755, 0o444, 0o444]
        if not os.geteuid():
            assert run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                       shutil.copy(PROGRAM, public), "cat", copy.path, "all/lines").out == TEXT


def test_a_short_copy_is_refused_at_once(sealed):
    data = sealed.path / "data.mdb"
    data.chmod(0o600)
    for size in (data.stat().st_size - 1, 20000, 100, 0):
        os.truncate(data, size)
        assert ("cut short" if size > 100 else "damaged") in sealed.refusal("README")


def test_damage_is_not_sealed_in(source, tmp_path):
    data = source.path / "data.mdb"
    content = bytearray(data.read_bytes())
    for at in range(len(content) // 2, len(content), 2048):  # some of those bytes are in use
        content[at] ^= 1
    data.write_bytes(content)
    assert "damaged" in tallyfs("seal", source.path, tmp_path / "out/sealed", status=1).err
    assert not os.listdir(tmp_path / "out")


def test_full_and_read_only_disks(source, disk):
    dest = disk.path / "sealed"
    for room in (0, 40960, 90112):
        with disk.full(but=room):
            assert f"{dest}: {NO_SPACE}" in tallyfs("seal", source.path, dest, status=1).err
        assert not os.listdir(disk.path)
    assert "ulimit" in limited("-f", 60, "seal", source.path, dest, status=1).err
    copy = seal(source, dest)
    disk.remount("ro")
    assert copy.lines() == TEXT


def test_a_killed_seal_leaves_nothing_that_counts(source, write, tmp_path):
    source.ingest(write("b.log", generate(30000, seed=2)))
    (out := tmp_path / "out").mkdir()
    for _ in range(50):
        with subprocess.Popen([PROGRAM, "seal", source.path, out / "sealed"]) as sealing:
            while sealing.poll() is None and not list(out.glob(".*/data.mdb")):
                pass
            sealing.kill()
        if not (out / "sealed").exists():
            break
        tallyfs("check", out / "sealed")
        shutil.rmtree(out / "sealed")
    assert [name[0] for name in os.listdir(out)] == ["."]
    assert seal(source, out / "sealed").count() == 33000
    assert os.listdir(out) == ["sealed"]


def test_beside_a_follower(source, inputs, tmp_path):
    log, done = inputs / "a.log", threading.Event()

    def append():
        with open(log, "ab", buffering=0) as file:
            while not done.wait(0.002):
                file.write(b"line at %d\n" % file.tell())

    writer = threading.Thread(target=append)
    with subprocess.Popen([PROGRAM, "ingest", source.path, log, "--follow"]) as follower:
        writer.start()
        try:
            wait_until(lambda: source.count() > 3000, "it follows")
            copies = [seal(source, tmp_path / f"sealed-{n}") for n in range(4)]
        finally:
            done.set()
            writer.join()
            follower.terminate()
    for copy in copies:
        tallyfs("check", copy.path)
        assert copy.count() > 3000 and log.read_bytes().startswith(copy.lines())
    live = seal(copies[-1], tmp_path / "live", "--thaw")
    live.ingest(log)
    assert live.lines() == log.read_bytes()


def test_a_writers_lock_does_not_delay_it(source, tmp_path):
    lock = os.open(source.path, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert seal(source, tmp_path / "sealed").lines() == TEXT
    os.close(lock)
