"""Snapshot mounts, and what a daemon lets go of."""
import mmap
import os
from pathlib import Path

from support import EXAMPLES, tallyfs, wait_until

VIEWS = ["status", "vocab.txt", "all/lines", "all/timeline", "all/summary", "all/sources.tsv",
         "all/templates.tsv", "all/pieces", "all/scores", "by-source/a.log/lines",
         "by-job/2/why", "by-job/2/lines", "search/link/sources.tsv"]
LISTINGS = ["", "by-source", "by-job", "by-token"]


def test_nothing_that_happens_later_shows(store, write):
    store.ingest(write("a.log", "link up\nlink d"), EXAMPLES / "cluster/slurmctld.log")
    tallyfs("learn", store.path, "--size", 300)
    files = {path: store.cat(path) for path in VIEWS}
    listings = {path: store.ls(path) for path in LISTINGS}
    with store.mount("-o", "snapshot") as mnt, store.mount("-o", "snapshot") as unread:
        before = (mnt / "all/lines").stat()
        for n in range(1, 12):
            store.ingest(write("a.log", "link up\n" + "link down\n" * n))
        store.ingest(write("slurm-2.out", ""), write("b.log", "other words\n"))
        tallyfs("learn", store.path, "--size", 200)
        assert {path: (mnt / path).read_bytes() for path in VIEWS} == files
        tallyfs("compact", store.path)
        store.ingest(write("c.log", "link after\n"))
        assert {path: (unread / path).read_bytes() for path in VIEWS} == files
        assert {path: os.listdir(unread / path) for path in LISTINGS} == listings
        assert not (unread / "by-source/b.log").exists()
        assert not (unread / "by-job/2/output").exists()
        after = (mnt / "all/lines").stat()
        assert (after.st_ino, after.st_mtime) == (before.st_ino, before.st_mtime)


def test_a_large_view_can_be_mapped(store, write):
    text = b"".join(b"line %d of many, some %s\n" % (n, b"x" * (n % 90)) for n in range(60000))
    store.ingest(write("a.log", text))
    with store.mount("-o", "snapshot") as mnt, open(mnt / "all/lines", "rb") as file:
        with mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED, mmap.PROT_READ) as mapped:
            assert mapped[3000000:3000100] == text[3000000:3000100]
            assert mapped[:] == text
        assert os.readlink(mnt / "by-time/today")[:2] == "20"


def maps_of_daemon():
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return Path(f"/proc/{children[-1]}/maps").read_text()


def test_an_idle_daemon_lets_go_of_a_compacted_file(store, write):
    for n in (1, 2):
        store.ingest(write("a.log", "link up\n" * n + "lin"))
    with store.mount() as mnt:
        for path in ("all/lines", "all/timeline", "by-token/link/summary"):
            assert (mnt / path).read_bytes()
        assert "data.mdb" in maps_of_daemon()
        old = (store.path / "data.mdb").stat().st_ino
        tallyfs("compact", store.path)
        assert (store.path / "data.mdb").stat().st_ino != old
        wait_until(lambda: "data.mdb (deleted)" not in maps_of_daemon(), "the old file is closed")
