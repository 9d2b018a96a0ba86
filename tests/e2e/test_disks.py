"""Full, read-only, foreign and remote disks, and ulimit: a message, no loss, and work resumes."""
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest
from logs import generate
from support import PROGRAM, Store, is_sanitized, run, tallyfs

NO_SPACE = "no space left"


def limited(option, kib, *args, **options):
    script = f'ulimit {option} {kib} && exec "$@"'
    return run("bash", "-c", script, "bash", PROGRAM, *args, **options)


def assert_holds(store, text):
    tallyfs("check", store.path)
    assert store.lines() == text


@pytest.mark.parametrize("room", [0, 40960, 122880])
def test_a_store_is_created_once_there_is_room(disk, write, room):
    store, text = Store(disk.path / "store"), generate(5000)
    log = write("a.log", text)
    with disk.full(but=room):
        assert NO_SPACE in store.ingest(log, status=1).err
    store.ingest(log)
    assert_holds(store, text)


def test_every_writer_resumes_after_a_full_disk(disk, write):
    store, first, second = Store(disk.path / "store"), generate(3000), generate(20000, seed=2)
    store.ingest(write("a.log", first))
    words = random.Random(1)
    vocabulary = "[UNK]\n" + "".join(f"{words.getrandbits(64):x}\n" for _ in range(20000))
    commands = (("ingest", store.path, write("b.log", second)), ("compact", store.path),
                ("learn", store.path, "--vocab", write("vocab.txt", vocabulary)))
    with disk.full(but=20480):
        for command in commands:
            assert "free some space" in tallyfs(*command, status=1).err
            assert_holds(store, first)
    for command in commands:
        tallyfs(*command)
    assert_holds(store, first + second)


def test_a_merge_on_a_full_disk_loses_nothing(disk, write):
    store, parts = Store(disk.path / "store"), [generate(4000, seed) for seed in range(4)]
    logs = [write(f"part{n}.log", part) for n, part in enumerate(parts)]
    for log in logs[:3]:
        store.ingest(log)
    with disk.full(but=73728):  # enough for the batch, and not for merging it with the others
        assert NO_SPACE in store.ingest(logs[3], status=1).err
        assert_holds(store, b"".join(parts))
    store.ingest(*logs, write("last.log", "last\n"))
    assert_holds(store, b"".join(parts) + b"last\n")


def test_a_reader_without_room_for_the_lock_file(disk, write):
    store = Store(disk.path / "store")
    store.ingest(write("a.log", "one\n"))
    (store.path / "lock.mdb").unlink()
    with disk.full():
        assert NO_SPACE in store.refusal("all/lines")
    assert_holds(store, b"one\n")


def test_a_full_temporary_directory(disk, store, write):
    rng = random.Random(1)
    words = ("".join(rng.choices("abcdefgh", k=10)) * 50 for _ in range(10000))
    store.ingest(write("a.log", "\n".join(words)))
    with disk.full():
        result = tallyfs("cat", store.path, "all/tokens.tsv", env={"TMPDIR": str(disk.path)},
                         status=1)
    assert "set TMPDIR" in result.err and not result.out


def test_a_read_only_filesystem(disk, write):
    stores = [Store(disk.path / name) for name in ("with-lock", "without")]
    log = write("a.log", "one\n")
    for store in stores:
        store.ingest(log)
    (stores[1].path / "lock.mdb").unlink()
    disk.remount("ro")
    for store in stores:
        assert_holds(store, b"one\n")
    for store in (*stores, Store(disk.path / "new")):
        assert "can be read but not changed" in store.ingest(log, status=1).err


@pytest.mark.parametrize("kib", [8, 200])
def test_a_limit_on_the_size_of_files(store, write, kib):
    text = generate(20000)
    log = write("a.log", text)
    assert "ulimit -f" in limited("-f", kib, "ingest", store.path, log, status=1).err
    store.ingest(log)
    assert_holds(store, text)


def test_a_limit_on_address_space(store, write):
    if is_sanitized():
        pytest.skip("sanitizers reserve terabytes")
    text = generate(20000)
    ingest = ("ingest", store.path, write("a.log", text), "--threads", 4)
    for mib in (56, 64):
        result = limited("-v", mib << 10, *ingest, status=(0, 1))
        assert result.status == 0 or "ulimit -v" in result.err
    limited("-v", 192 << 10, *ingest)
    limited("-v", 192 << 10, "check", store.path)
    assert limited("-v", 128 << 10, "cat", store.path, "all/lines").out == text


@pytest.mark.skipif(os.geteuid() != 0, reason="SECOND USER NOT TESTED: it takes root")
def test_a_store_of_another_user(write):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        store = Store(Path(directory) / "store")
        as_nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                     shutil.copy(PROGRAM, directory))
        store.ingest(write("a.log", "one\n"))
        for command in (("status", store.path), ("ingest", store.path, "-")):
            assert "belongs to root" in run(*as_nobody, *command, status=1).err

        (store.path / "lock.mdb").unlink()
        run("chown", "-R", "65534:65534", store.path)
        store.lines()  # root makes a lock file, which must not shut the owner out
        run(*as_nobody, "check", store.path)


def test_a_network_filesystem_is_refused(store, write):
    log, on_nfs = write("a.log", "one\n"), {"TALLYFS_FILESYSTEM": "NFS"}
    assert "tallyfs seal" in store.ingest(log, env=on_nfs, status=1).err
    assert not store.path.exists()
    store.ingest(log)
    assert "local disk" in tallyfs("status", store.path, env=on_nfs, status=1).err
    with store.mount() as mnt:
        inner = Store(mnt / "stores/new")
        assert "this is on FUSE" in inner.ingest(log, status=1).err
        assert "FUSE" not in inner.ingest(log, env={"TALLYFS_FILESYSTEM": "local"}, status=1).err
