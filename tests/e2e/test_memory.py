"""The daemon's memory stays level. TALLYFS_LONG=1 makes it a million lookups; -s prints figures."""
import contextlib
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

import logs
from support import LONG, is_sanitized, run

pytestmark = pytest.mark.skipif(is_sanitized(), reason="a sanitizer keeps freed memory")


def mebibytes(store, field="RssAnon"):
    status = Path(f"/proc/{store.daemon.pid}/status").read_text()
    size = int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) / 1024
    print(f"{field} {size:.1f} MiB")
    return size


def test_lookups_and_find(store, write):
    """The names are long so that a short run would show them."""
    count, width = (1_000_000, 8) if LONG else (36_000, 250)
    store.ingest(write("a.log", logs.generate(2000)))
    with store.mount("-o", "cache=4M") as mnt:
        def look_up(numbers):
            return [os.stat(f"{mnt}/by-token/{n:0{width}}").st_ino for n in numbers]

        run("find", mnt, "-ls")
        first = look_up(range(18_000))
        level = mebibytes(store)
        assert len(set(look_up(range(18_000, count)))) == count - 18_000
        run("find", mnt, "-ls")
        assert mebibytes(store) < level + 2
        assert mebibytes(store, "VmRSS") < level + 32
        assert look_up(range(0, 18_000, 100)) == first[::100]
        assert (mnt / f"by-token/{count - 1:0{width}}/count").read_text() == "0\n"


def test_many_open_readers(store, write):
    lines = logs.split(logs.generate(400_000 if LONG else 12_000))
    store.ingest(write("a.log", b"".join(lines[::2])), write("b.log", b"".join(lines[1::2])))
    step = 1 << 20 if LONG else 70_000
    names = ("pieces", "scores", "timeline", "events.jsonl", "lines")
    truth = {name: store.cat(f"all/{name}") for name in names}
    with store.mount() as mnt, contextlib.ExitStack() as stack:
        def read_in_turns(name, count):
            files = [stack.enter_context(open(mnt / "all" / name, "rb")) for _ in range(count)]
            for start in range(0, (12 if LONG else 2) * step, step):
                for file in files:
                    assert os.pread(file.fileno(), step, start) == truth[name][start:start + step]
            return mebibytes(store)

        level = max(read_in_turns(name, 8) for name in names)
        assert max(read_in_turns(name, 24) for name in names) < level + 48
        assert mebibytes(store, "VmHWM") < 256


@pytest.mark.parametrize("name", ["tokens.tsv", "timeline"])
def test_the_limit_holds_for_all_readers_together(store, write, tmp_path, name):
    """With a small cache, requests are cancelled for memory and start again much sooner."""
    r = random.Random(1)
    words = ["".join(r.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(200_000)]
    store.ingest(write("a.log", "".join(
        f"2026-12-20T10:{r.randrange(60):02}:00Z cn01 app: {' '.join(r.choices(words, k=3))}\n"
        for _ in range(120_000))))
    with store.mount("-o", "cache=16M") as mnt:
        level = mebibytes(store, "VmHWM") + (store.path / "data.mdb").stat().st_size / 2**20
        paths = [mnt / f"by-line/..{200_000 + n}" / name for n in range(32)]
        readers = [subprocess.Popen(["cksum", path], stdout=subprocess.PIPE) for path in paths]
        sums = {reader.communicate()[0].partition(b" /")[0] for reader in readers}
        assert sums == {run("cksum", stdin=store.cat(f"all/{name}")).out.strip()}
        assert mebibytes(store, "VmHWM") < level + 16 + 160
