"""The demo and the benchmark run to their end."""
import shutil

import pytest

from support import EXAMPLES, PROGRAM, ROOT, force_unmount, is_mounted, need_fuse, run, tallyfs

BUILT = {"TALLYFS": str(PROGRAM)}


def test_demo_twice(tmp_path):
    need_fuse()
    try:
        for _ in range(2):
            tour = run(EXAMPLES / "demo", tmp_path, env=BUILT).text
            assert "JobId=21" in tour and "To unmount" in tour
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
    report = run(ROOT / "tools/bench", "--lines", 5000, "--jobs", 2000, "--values", 2000,
                 "--rounds", 1, env=BUILT).text
    assert all(name in report for name in ("FTS5", "ripgrep", "rare", "scattered", "AND", "why"))
