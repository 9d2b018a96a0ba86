"""The index across segments changes no answer. Blank lines fill the segments that it needs."""
import random
import re
import shutil

import pytest
from support import Store, grep, tallyfs, write_file

SEGMENT_LINES = 65536
SEARCHES = [["rare"], ["word17"], ["9f3c0000002a"], ["10.1.2.3"], ["10.1.7.9"], ["cn05"],
            ["absent"], ["7000123"], ["4242"], ["word3", "word35"], ["rare word12"], ["555123"],
            ["1212"]]


def segment(n):
    """Numbers and addresses in crowds, tokens as hosts and as fractions, and a job."""
    rng = random.Random(n)
    head = f"2026-03-01T10:{n % 60:02}:00.{555100 + n}+00:00 cn{n % 7:02} app[1]:"
    lines = [f"{head} {'rare' if n % 12 == 0 else 'usual'} word{n} 9f3c{n:08x} 10.1.2.{n % 9}",
             f"{head} JobId={1200 + n * 3 % 40} took {4200 + n * 14}"]
    if n % 8 == 7:
        lines += [f"{head} sent {7000000 + (n - 7) * 100 + i} to 10.1.{n}.{i % 250} "
                  f"{rng.randrange(1000, 9999)}" for i in range(900)]
    return "".join(line + "\n" for line in lines).encode()


def padded(numbers):
    return b"".join(text + b"\n" * (SEGMENT_LINES - text.count(b"\n"))
                    for text in map(segment, numbers))


def assert_as_grep(path, numbers):
    text = b"".join(map(segment, numbers))
    paths = [f"by-token/{','.join(phrases)}/lines" for phrases in SEARCHES]
    assert Store(path).cat(*paths) == b"".join(grep(text, *phrases) for phrases in SEARCHES)
    for minute in (numbers[0], numbers[-1], 20):
        lines = Store(path).cat(f"by-time/2026-03-01T10:{minute:02}/by-token/app/lines")
        assert lines == segment(minute)
    assert Store(path).cat("by-source/b.log/by-token/app/lines") == b"".join(
        map(segment, range(5, 38)))
    assert Store(path).cat("by-token/rare/not-token/word12/lines") == b"".join(
        line for line in grep(text, "rare").splitlines(True) if b"word12" not in line)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A group of segments from two ingests, with a young one between them, and a few more."""
    root = tmp_path_factory.mktemp("index")
    store = Store(root / "store")
    store.ingest(write_file(root / "a.log", padded(range(4)) + segment(4)))
    store.ingest(write_file(root / "b.log", padded(range(5, 38))))
    return store


@pytest.fixture
def copy(original, tmp_path):
    return Store(shutil.copytree(original.path, tmp_path / "store"))


def test_an_ingest_keeps_it(original):
    assert_as_grep(original.path, range(38))
    assert original.lines("by-token/1212/by-token/jobid") == grep(segment(4), "1212")
    assert "an index across 3" in tallyfs("check", original.path).text


def test_forgetting_and_compaction(copy):
    tallyfs("forget", copy.path, "--source", "a.log")
    assert_as_grep(copy.path, range(5, 38))
    tallyfs("compact", copy.path)
    assert re.search(r"(\d+) segments, with an index across \1", tallyfs("check", copy.path).text)
    assert_as_grep(copy.path, range(5, 38))


def test_a_union_of_a_seal_its_store_and_another(copy, tmp_path, write):
    (stores := tmp_path / "stores").mkdir()
    Store(stores / "1").ingest(write("first.log", segment(50)))
    tallyfs("seal", copy.path, stores / "2")
    copy.ingest(write("c.log", segment(48)))
    copy.path.rename(stores / "3")
    assert_as_grep(stores, [50, *range(38), 48])
