"""The demo and the benchmark run to their end."""
import argparse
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
            assert "JobId=4147" in tour and "To unmount" in tour and "14 of 14 tasks" in tour
        tallyfs("unmount", tmp_path / "mnt")
        assert not is_mounted(tmp_path / "mnt")
    finally:
        force_unmount(tmp_path / "mnt")


def test_demo_without_fuse(write, tmp_path):
    stand_in = write("tallyfs", f'#!/bin/sh\n[ "$1" != mount ] && exec "{PROGRAM}" "$@"\n')
    stand_in.chmod(0o755)
    tour = run(EXAMPLES / "demo", tmp_path, env={"TALLYFS": str(stand_in)}).text
    assert "JobId=4147" in tour and "tallyfs cat" in tour and "To unmount" not in tour


@pytest.fixture
def bench():
    need_fuse()
    if not all(map(shutil.which, ("rg", "rsync", "sqlite3"))):
        pytest.skip("the benchmark's peers are not installed: tools/setup bench")
    return lambda *options: run(ROOT / "tools/bench", "--rounds", 1, "--ingest-rounds", 1,
                                *options, env=BUILT).text


@pytest.fixture
def benchmark_package(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    monkeypatch.setattr("sys.dont_write_bytecode", True)


def verdicts(report):
    rows = [[cell.strip() for cell in row.split("|")[1:-1]]
            for row in report.partition("## Targets")[2].splitlines() if row.startswith("|")]
    return {name: met for name, *_, met in rows}


def test_benchmark_finds_that_the_answers_agree(bench):
    report = bench("--shape", "bursty", "--lines", 500, "--jobs", 100, "--values", 2000,
                   "--output-mb", 1, "--outputs", 50, "--sweep-jobs", 200, "--view", "why|^by-host",
                   *(f"--suite={name}" for name in (
                       "outputs sweep ingest serial tokens cold patterns filters scale shards jobs "
                       "diagnosis counters").split()))
    assert all(name in report for name in ("FTS5", "ripgrep", "rare", "scattered", "AND", "why"))
    met = verdicts(report)
    assert met["Store's size, against zstd -3"] == "NO"  # an empty store outweighs 500 lines
    assert {"rsync -a by-job/, against a disk", "Worst view, against ripgrep and cat"} <= set(met)
    unmeasured = [name for name in met if met[name] == "not measured"]
    # Two of these depend on perf, and on TMPDIR being on a disk.
    assert all(re.search("shuffled|Serial|cold", name) for name in unmeasured)


def test_benchmark_picks_every_kind_of_query_from_a_directory(bench, benchmark_package, tmp_path):
    from benchmark import queries, requests
    (logs := tmp_path / "logs").mkdir()
    requests.generate(logs / "app.json", 1000, 1)
    (logs / "db.log").write_text("checkpoint starting after 5 s\n" * 500 + "no newline at the end")
    report = bench("--logs", logs)
    assert all(f"| {kind.name} " in report for kind in queries.KINDS)
    assert "A regex with no literal, against ripgrep" in verdicts(report)


def test_sweep_has_a_path_for_every_name_in_the_readme(benchmark_package, tmp_path):
    from benchmark import sweep, trial
    seeded = trial.Trial(PROGRAM, tmp_path, tmp_path, argparse.Namespace(seed=1), "", tmp_path)
    site = sweep.Site(seeded, 100, tmp_path)
    paths = [view.path for view in site.views()]
    names = {name for path in paths for name in path.split("/")}
    described = re.findall(r"^  +([a-z][^\s/]*)", tallyfs("cat", site.store, "README").text, re.M)
    assert len(described) > 100 and set(described) <= names
    assert {"all/events.jsonl", "by-job/2000001/why", "by-state/FAILED/lines"} <= set(paths)


def test_benchmark_shuffles_without_loss(benchmark_package, tmp_path, monkeypatch):
    from benchmark import shapes
    monkeypatch.setattr(shapes, "PILE_BYTES", 50_000)
    log = shapes.source(None, 2000, 1, tmp_path)
    lines = log.read_text().splitlines()
    first, again = (shapes.arrange("shuffled", log, 1, tmp_path).read_text().splitlines()
                    for _ in range(2))
    assert first == again != lines and sorted(first) == sorted(lines)
