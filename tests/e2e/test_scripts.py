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


def bench(*args):
    """The report, and the cells of its last table by the row's name."""
    need_fuse()
    if not shutil.which("rg") or not shutil.which("sqlite3"):
        pytest.skip("the benchmark's peers are not installed: tools/setup bench")
    report = run(ROOT / "tools/bench", "--lines", 500, "--rounds", 1, "--ingest-rounds", 1, *args,
                 env=BUILT).text
    rows = [[cell.strip() for cell in row.split("|")[1:-1]]
            for row in report.partition("## Targets")[2].splitlines() if row.startswith("|")]
    return report, {name: cells for name, *cells in rows}


def test_benchmark_finds_that_the_answers_agree():
    report, targets = bench("--shape", "syslog", "--jobs", 200, "--values", 2000)
    assert all(name in report for name in ("FTS5", "ripgrep", "rare", "scattered", "AND", "why"))
    # These depend on perf, and on TMPDIR being on a disk.
    optional = ("cold", "Serial", "shuffled")
    assert len(targets) > 20
    assert all(cells[-1] for name, cells in targets.items()
               if not any(word in name for word in optional))


def test_benchmark_judges_the_bursty_log_and_shuffles_it():
    report, targets = bench("--shape", "bursty", "--shape", "shuffled", "--suite", "ingest")
    sizes = re.findall(r"## (\w+): .*, (500 lines, .*)", report)
    assert [shape for shape, _ in sizes] == ["bursty", "shuffled"] and sizes[0][1] == sizes[1][1]
    _, _, measured, met, shuffled = targets["Store's size, against zstd -3"]
    assert float(measured[:-1]) > 1 and met == "NO"  # an empty store outweighs so few lines
    assert shuffled.endswith("x")
    assert targets["Common token, against scan"][3] == "not measured"
