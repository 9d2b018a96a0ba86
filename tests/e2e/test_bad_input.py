"""Bad input is named with its cause, the rest is stored, and nothing else is touched."""
import gzip
import os
import random
import re

import pytest

import logs
from support import PROGRAM, Store, run, tallyfs

GOOD = b"a good line\n"
TEXT = logs.generate(20_000)
BINARY = b"\x7fELF\x02\x01\x01" + bytes(200) + random.Random(1).randbytes(20_000)


@pytest.fixture
def refused(store, write):
    """Ingests a bad path between two good files, and returns what was said about it."""
    def ingest(path, prefix=()):
        result = run(*prefix, PROGRAM, "ingest", store.path, write("before", GOOD), path,
                     write("after", GOOD), status=1)
        assert store.lines("by-source/before,after") == GOOD * 2
        about = [line for line in result.err.split("\n") if path.name in line]
        assert about, result.err
        return "\n".join(about).replace(str(path), "")
    return ingest


def stored_besides_the_good(store):
    return store.lines("not-source/before,after")


def test_missing_file(refused, inputs):
    assert "No such file" in refused(inputs / "gone.log")


@pytest.mark.parametrize("name", ["secret/a.log", "secret"])
def test_unreadable(refused, write, inputs, name):
    write("secret/a.log", GOOD)
    # Root reads anything, unless it gives up the right to.
    rights = "-dac_override,-dac_read_search"
    prefix = ("setpriv", "--bounding-set", rights, "--inh-caps", rights) if os.getuid() == 0 else ()
    (inputs / name).chmod(0)
    try:
        assert "Permission denied" in refused(inputs / name, prefix)
    finally:
        (inputs / name).chmod(0o700)


@pytest.mark.parametrize("content", [BINARY, random.Random(2).randbytes(5000),
                                     logs.COMPRESSORS["gz"](BINARY)], ids=["elf", "noise", "gz"])
def test_binary_file(refused, store, write, content):
    assert "binary" in refused(write("core", content))
    assert stored_besides_the_good(store) == b""


def test_binary_file_in_a_directory_is_a_notice(store, write, inputs):
    write("core", BINARY), write("a.log", GOOD)
    assert re.search("core.*binary", store.ingest(inputs).said)
    assert store.ls("by-source") == ["a.log"]


@pytest.mark.parametrize("suffix", logs.COMPRESSORS)
@pytest.mark.parametrize("keep", [0.6, 0.99999])
def test_cut_file_then_the_whole(refused, store, write, suffix, keep):
    whole = logs.COMPRESSORS[suffix](TEXT)
    said = refused(write(f"a.log.{suffix}", whole[:int(len(whole) * keep)]))
    assert re.search("cut|truncated", said)
    assert TEXT.startswith(stored_besides_the_good(store)[:-1])
    store.ingest(write(f"a.log.{suffix}", whole))
    assert stored_besides_the_good(store) == TEXT


@pytest.mark.parametrize("suffix", logs.COMPRESSORS)
def test_corrupt_file_stores_no_wrong_line(refused, store, write, suffix):
    data = bytearray(logs.COMPRESSORS[suffix](TEXT))
    data[len(data) // 2] ^= 0x55
    assert re.search("corrupt|cut", refused(write(f"a.log.{suffix}", bytes(data))))
    assert TEXT.startswith(stored_besides_the_good(store))


def test_gzip_with_a_wrong_checksum(refused, write):
    data = bytearray(logs.COMPRESSORS["gz"](TEXT))
    data[-6] ^= 1
    assert "corrupt" in refused(write("a.log.gz", bytes(data)))


@pytest.mark.parametrize("rest", [b"\n", b"ap\n"])
def test_a_corrupt_rotation_leaves_a_stored_fragment_alone(store, write, rest):
    start = b"one\nlink fl"
    whole = start + rest + b"".join(b"line %d\n" % i for i in range(100_000))
    packed = gzip.compress(whole, 1)
    store.ingest(write("a.log", start))
    store.ingest(write("a.log.1.gz", packed[:-8] + bytes(4) + packed[-4:]), status=1)
    assert store.lines() == start + b"\n"
    store.ingest(write("a.log.1.gz", packed))
    assert store.lines() == whole


def test_invalid_utf16_is_corrupt(refused, store, write):
    data = TEXT.decode(errors="replace").encode("utf-16") + b"\0\xd8a\0"
    assert "corrupt UTF-16" in refused(write("a.log", data))
    assert stored_besides_the_good(store) == b""


def test_tar_gz_with_a_wrong_checksum(refused, write):
    data = bytearray(logs.COMPRESSORS["gz"](logs.tar({"a.log": TEXT})))
    data[-6] ^= 1
    assert "corrupt" in refused(write("a.tar.gz", bytes(data)))


def test_cut_tar_keeps_its_whole_members(refused, store, write):
    archive = logs.tar({"a.log": b"whole member\n", "b.log": TEXT})
    assert re.search("cut|truncated", refused(write("x.tar", archive[:len(archive) // 2])))
    assert store.count("by-token/whole member") == 1


def test_tar_with_a_damaged_header(refused, write):
    archive = bytearray(logs.tar({"a.log": GOOD, "b.log": GOOD}))
    archive[1024:1100] = b"\xff" * 76
    assert re.search("(?i)corrupt|damaged", refused(write("x.tar", bytes(archive))))


def test_archives_nest_two_deep(refused, store, write):
    inner = logs.tar({"a.log": b"second level\n", "3.tar": logs.tar({"b.log": b"third level\n"})})
    assert "3.tar" in refused(write("1.tar", logs.tar({"2.tar": inner})))
    assert store.lines("by-token/level") == b"second level\n"


def test_strict_makes_a_warning_fail(store, write, tmp_path):
    ragged = write("t.csv", "cycles,instructions\n" + "100,200\n" * 20 + "1,2,3,4\n" + "5,6\n")
    assert "t.csv:22" in store.ingest(ragged).err
    assert "t.csv:22" in Store(tmp_path / "strict").ingest("--strict", ragged, status=1).err
    store.ingest("--strict", write("a.log", GOOD))


def test_a_name_cannot_write_to_the_terminal(store, inputs):
    assert "\x1b" not in store.ingest(inputs / "\x1b[2Jgone", status=1).said


@pytest.mark.parametrize("name, content", [("thesis", b"mine\n"), ("data.mdb", b"mine\n" * 4000)])
def test_a_directory_that_is_no_store_is_never_written(write, inputs, name, content):
    mine = write(f"home/{name}", content)
    log = write("a.log", GOOD)
    (inputs / "mnt").mkdir()
    for command, *rest in (["ingest", log], ["status"], ["ls"], ["cat", "all/lines"],
                           ["mount", inputs / "mnt", "-f"]):
        assert "home" in tallyfs(command, mine.parent, *rest, status=1).err
        assert list(mine.parent.iterdir()) == [mine]
        assert mine.read_bytes() == content


def test_a_forgotten_store_argument_harms_no_log(write):
    first = write("a.log", GOOD)
    assert "a.log" in tallyfs("ingest", first, write("b.log", GOOD), status=1).err
    assert first.read_bytes() == GOOD


def test_an_empty_directory_becomes_a_store(store, write):
    store.path.mkdir()
    store.ingest(write("a.log", GOOD))
    assert store.lines() == GOOD
