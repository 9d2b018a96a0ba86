"""The demo and the benchmark run to their end."""
import re
import shutil

import pytest

from support import EXAMPLES, PROGRAM, ROOT, force_unmount, is_mounted, need_fuse, run, tallyfs

BUILT = {"TALLYFS": str(PROGRAM)}


def test_demo_twice(tmp_path):
    need_fuse()
    try:
        for _ in range(2):
            tour = run(EXAMPLES / "demo", tmp_path, env=BUILT).text
            assert "JobId=21" in tour and "To unmount" in tour and "14 of 14 tasks" in tour
        tallyfs("unmount", tmp_path / "mnt")
        assert not is_mounted(tmp_path / "mnt")
    finally:
        force_unmount(tmp_path / "mnt")


def test_demo_without_fuse(write, tmp_path):
    stand_in = write("tallyfs", f'#!/bin/sh\n[ "$1" != mount ] && exec "{PROGRAM}" "$@"\n')
    stand_in.chmod(0o755)
    tour = run(EXAMPLES / "demo", tmp_path, env={"TALLYFS": str(stand_in)}).text
    assert "JobId=21" in tour and "tallyfs cat" in tour and "To unmount" not in tour


def test_benchmark_finds_that_the_answers_agree():
    need_fuse()
    if not shutil.which("rg") or not shutil.which("sqlite3"):
        pytest.skip("the benchmark's peers are not installed: tools/setup bench")
    report = run(ROOT / "tools/bench", "--shape", "bursty", "--lines", 500, "--jobs", 100,
                 "--values", 2000, "--rounds", 1, "--ingest-rounds", 1, env=BUILT).text
    assert all(name in report for name in ("FTS5", "ripgrep", "rare", "scattered", "AND", "why"))
    rows = [[cell.strip() for cell in row.split("|")[1:-1]]
            for row in report.partition("## Targets")[2].splitlines() if row.startswith("|")]
    verdicts = {name: met for name, *_, met in rows}
    assert verdicts["Store's size, against zstd -3"] == "NO"  # an empty store outweighs 500 lines
    unmeasured = [name for name, met in verdicts.items() if met == "not measured"]
    # Two of these depend on perf, and on TMPDIR being on a disk.
    assert all(re.search("shuffled|Serial|cold", name) for name in unmeasured)


def test_benchmark_interleaves_hosts_and_shuffles_without_loss(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    from benchmark import shapes
    monkeypatch.setattr(shapes, "PILE_BYTES", 50_000)
    log = shapes.source("syslog", None, 2000, 1, tmp_path)
    lines = log.read_text().splitlines()
    assert len({line.split()[1] for line in lines}) > 1500
    first, again = (shapes.arrange("shuffled", log, 1, tmp_path).read_text().splitlines()
                    for _ in range(2))
    assert first == again != lines and sorted(first) == sorted(lines)
