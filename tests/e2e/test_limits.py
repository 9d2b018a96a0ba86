"""Each limit at its edge and just past it, with little memory and processor time."""
import pytest

import logs
from support import LONG, PROGRAM, is_sanitized, run

MIB = 1 << 20


@pytest.fixture
def capped(store, write):
    """Runs a command on a store, whose earlier line must outlast the test."""
    def command(name, *args, status=0, heap=256 * MIB):
        caps = [] if is_sanitized() else ["prlimit", f"--data={heap}", "--cpu=20"]
        result = run(*caps, PROGRAM, name, store.path, *args, status=status)
        assert "out of memory" not in result.err
        return result

    store.ingest(write("first.log", "2026-03-01T00:00:00Z n1048576 app: " + "a" * 20 + "!\n"))
    yield command
    assert store.count("by-source/first.log") == 1


def test_a_line_past_the_limit(capped, store, write):
    path = write("past.log", b"kept\n" + b"x" * (64 * MIB + 1) + b"\n")
    said = capped("ingest", path, write("after.log", "after\n"), status=1).err
    assert store.count("by-source/after.log") == 1
    assert "past.log:2" in said and "64 MiB" in said
    assert store.lines("by-source/past.log") == b"kept\n"


def test_a_long_line(capped, store, write):
    text = b"short\n" * 100_000 + b"x" * ((64 if LONG else 3) * MIB) + b"\n" + b"end\n" * 200_000
    capped("ingest", write("at.log", text), heap=1024 * MIB)
    assert capped("cat", "by-source/at.log/lines", heap=512 * MIB).out == text
    with store.mount() as mnt:
        assert run("cat", mnt / "by-source/at.log/lines").out == text


def test_a_host_list(capped, write):
    assert capped("cat", "by-host/n[1-1048576]/count").out == b"1\n"
    assert "1,048,576" in capped("cat", "by-host/n[0-1048576]/count", status=1).err
    rows = "JobID|State|NodeList\n1|FAILED|n[1-1048576]\n2|FAILED|n[0-1048576]\n"
    said = capped("ingest", write("sacct.txt", rows), status=(0, 1)).err
    assert "sacct.txt:3" in said and "1,048,576" in said and "sacct.txt:2" not in said
    assert capped("cat", "by-job/1/nodes").out.count(b"\n") == 1048576


def test_a_table(capped, store, write):
    def table(columns):
        header = "\t".join(f"event_{n}" for n in range(columns))
        return header + "\n" + "\t".join("1" * columns) + "\n"

    said = capped("ingest", write("at.tsv", table(65536)), write("past.tsv", table(65537))).err
    assert "past.tsv:1" in said and "65,536" in said and "at.tsv" not in said
    assert capped("cat", "metrics/by-run/at.tsv/stats.tsv").out.count(b"\n") == 65537
    assert store.count("by-source/past.tsv") == 2
    for name, delimiter in (("commas.csv", ","), ("semicolons.csv", ";")):
        said = capped("ingest", write(name, table(65537).replace("\t", delimiter))).err
        assert f"{name}:1" in said and "65,536" in said


def test_archives_within_archives(capped, store, write):
    two = logs.tar({"inner.tar": logs.tar({"a.log": b"deep\n"})})
    capped("ingest", write("two.tar", two))
    said = capped("ingest", write("three.tar", logs.tar({"middle.tar": two})), status=1).err
    assert "inner.tar" in said and "deep" in said
    assert store.count("by-token/deep") == 1


def test_pairs_in_a_path(capped):
    assert capped("cat", "by-token/app/context/1/" * 16 + "count").out == b"1\n"
    assert "32 pairs" in capped("cat", "by-token/app/" * 33 + "count", status=1).err


def test_a_regex(capped, write):
    assert capped("cat", "by-regex/(a+)+$/count").out == b"0\n"
    capped("ingest", write("a.log", "a" * 30 + "!\n" + "xy" * 2_000_000 + "\n"))
    for regex, fault in ((r"(a+)+\1$", "a.log:1: the regex passed the match limit"),
                         (r"^(x|y)+\1?$", "a.log:2: the regex passed the heap limit")):
        assert fault in capped("cat", f"by-regex/{regex}/count", status=1).err


def test_a_whole_array(capped, write):
    tasks = 100_000 if LONG else 200
    capped("ingest", write("sacct.txt", "JobID|State|ExitCode|NodeList\n" + "".join(
        f"7_{task}{step}|{'FAILED|1:0' if task == 150 else 'COMPLETED|0:0'}|cn{task % 9}\n"
        for task in range(tasks) for step in ("", ".batch"))),
        write("slurm-7_150.out", "error: cannot open input.dat\n"))
    assert capped("cat", "by-job/7/count").out == b"%d\n" % (2 * tasks + 1)
    assert "cannot open input.dat" in capped("cat", "by-job/7/why").text
    steps = capped("cat", "by-job/7/steps.tsv").text.splitlines()[1:]
    assert [row.split("\t")[-1] for row in steps] == [f"7_{task}" for task in range(tasks)]
    assert capped("cat", "by-job/7/attempts.tsv", heap=64 * MIB).out.count(b"\n") == tasks + 1
