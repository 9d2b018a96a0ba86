"""Small ingests merge, and neither a reader nor a view can tell."""
import re

import logs
from support import tallyfs

VIEWS = ("all/lines", "all/events", "all/events.jsonl", "all/timeline", "by-source/a.log/events",
         "by-token/parity/lines", "by-host/cn001,cn002,cn003/timeline", "all/tokens.tsv")


def segments(store):
    return int(re.search(r"in (\d+) segment", store.text("status"))[1])


def append(path, text):
    with open(path, "ab") as file:
        file.write(text)


def test_a_trickle_merges_and_its_views_only_grow(store, write):
    lines = logs.generate(1200).splitlines(keepends=True)
    files = [write("a.log", b"".join(lines[:30])), write("b.log", b"".join(lines[30:60]))]
    store.ingest(*files)
    with store.mount() as mnt, open(mnt / "all/timeline", "rb", buffering=0) as old:
        timeline = store.cat("all/timeline")
        growing = [mnt / view for view in VIEWS[:3]]
        seen = {path: (path.stat().st_ino, path.read_bytes()) for path in growing}
        for start in range(60, 1200, 30):
            append(files[start // 30 % 2], b"".join(lines[start:start + 30]))
            store.ingest(*files)
            for path, (inode, text) in seen.items():
                now = path.read_bytes()
                assert (path.stat().st_ino, now[:len(text)]) == (inode, text)
                seen[path] = inode, now
        assert seen[growing[0]][1] == b"".join(lines)
        assert old.read() == timeline
    assert segments(store) <= 8


def test_compact_changes_no_view_and_no_inode(store, write):
    lines = logs.generate(300).splitlines(keepends=True)
    path = write("a.log", b"")
    for start in range(0, 300, 50):  # Each fragment is replaced, which leaves a dead line.
        write("a.log", b"".join(lines[:start + 50]) + b"2026-03-01T23:00:00Z cn1 fragm")
        store.ingest(path)
        write("a.log", b"".join(lines[:start + 50]))
    with store.mount() as mnt, open(mnt / "all/lines", "rb", buffering=0) as old:
        before = [((mnt / view).stat().st_ino, (mnt / view).read_bytes()) for view in VIEWS]
        tallyfs("compact", store.path)
        assert [((mnt / view).stat().st_ino, (mnt / view).read_bytes()) for view in VIEWS] == before
        assert segments(store) == 1
        store.ingest(write("b.log", "one more\n"))
        assert old.read() == before[0][1] + b"one more\n"
    assert sorted(p.name for p in store.path.iterdir()) == ["data.mdb", "format", "lock.mdb"]
