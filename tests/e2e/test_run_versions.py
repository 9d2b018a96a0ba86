"""Results that are written anew: the run is the newest version, and no total has the others."""
import json

import pytest
from support import parse_tsv, tallyfs

NOON = "2026-06-01T12:00"


def table(*instructions):
    rows = "".join(f"k{n},100,{count}\n" for n, count in enumerate(instructions))
    return "kernel,cycles,instructions\n" + rows


def perf(day, count):
    return (f"# started on Mon Jun {day:2} 10:00:00 2026\n\n{count},,instructions,1000,100.00,,\n"
            "100,,cycles,1000,100.00,,\n")


def total(store):
    return store.text("metrics/by-name/instructions/sum").strip()


def runs(store):
    return {name: store.sums(name)["instructions"] for name in store.ls("metrics/by-run")}


def test_a_corrected_table_replaces_its_run(store, write):
    store.ingest(write("c.csv", table(200, 9999), NOON))
    with store.mount() as mnt:
        assert (mnt / "metrics/by-name/instructions/sum").read_text() == "10199\n"
        store.ingest(write("c.csv", table(200, 300), NOON + ":00.5"))
        store.ingest(write("c.csv", table(200, 200), "2026-06-02"))
        assert (mnt / "metrics/by-name/instructions/sum").read_text() == "400\n"
        compared = mnt / "metrics/by-run/c.csv/compare/c.csv@2026-06-01T120000"
        assert [(row["a"], row["b"]) for row in parse_tsv(compared.read_bytes())
                if row["metric"] == "instructions"] == [("400", "10199")]
    store.ingest(write("c.csv", table(200, 200, 50), "2026-06-03"))
    for command in "check", "compact", "rebuild":
        tallyfs(command, store.path)
        assert runs(store) == {"c.csv": "450", "c.csv@2026-06-01T120000": "10199",
                               "c.csv@2026-06-01T120000.2": "500"}
    assert [(row["run"], row["values"]) for row in store.tsv("metrics/runs.tsv")] == [
        ("c.csv", "6")]
    assert [row["origin"] for row in store.tsv("metrics/by-name/instructions/values.tsv")] == [
        "c.csv:8", "c.csv:9", "c.csv:10"]
    assert "no earlier version" in store.refusal("metrics/by-run/c.csv@2026-06-02T000000/stats.tsv")


def test_a_jobs_metrics_have_the_last_perf_report(store, write):
    for day in 1, 2:
        store.ingest(write("perf.csv", perf(day, day * 1000), f"2026-06-0{day}T10:01"), "--job", 7)
    assert runs(store) == {"perf.csv": "2000", "perf.csv@2026-06-01T100100": "1000"}
    sums = {row["metric"]: row["sum"] for row in store.tsv("by-job/7/metrics.tsv")}
    assert (sums["instructions"], total(store)) == ("2000", "2000")
    tallyfs("forget", store.path, "--before", "2026-06-02")
    tallyfs("compact", store.path)
    assert runs(store) == {"perf.csv": "2000"}


def test_versions_across_an_archive(store, write, tmp_path):
    for day, text in enumerate([table(5), perf(2, 20), perf(3, 300), table(4000)], 1):
        store.ingest(write("r.csv", text, f"2026-06-0{day}T10:01"))
    before = runs(store)
    assert sorted(before.values()) == ["20", "300", "4000", "5"]
    tallyfs("seal", store.path, tmp_path / "old", "--before", "2026-06-03")
    tallyfs("forget", store.path, "--before", "2026-06-03")
    tallyfs("compact", store.path)
    with store.mount(others=[tmp_path / "old"]) as mnt:
        assert (mnt / "metrics/by-name/instructions/sum").read_text() == "4000\n"
        assert {run.name: row["sum"] for run in (mnt / "metrics/by-run").iterdir()
                for row in parse_tsv((run / "stats.tsv").read_bytes())
                if row["metric"] == "instructions"} == before


def test_counters_in_an_output_that_is_written_anew(store, write):
    for day in 1, 2:
        steps = "".join(f"2026-06-0{day} 10:00:00 INFO step {n}\n" for n in range(20))
        store.ingest(write("run.out", steps + table(day, 10), f"2026-06-0{day}T10:01"))
    assert runs(store) == {"run.out": "12", "run.out@2026-06-01T100100": "11"}
    store.ingest(write("run.out", "it failed\n"))
    assert list(runs(store)) == ["run.out@2026-06-01T100100", "run.out@2026-06-02T100100"]
    assert store.tsv("metrics/runs.tsv") == store.ls("metrics/by-name") == []


def test_timed_samples_add_up(store, write):
    for day in 1, 2:
        store.ingest(write("t.csv", f"time,instructions\n2026-06-0{day}T10:00:00Z,{day}\n"))
    assert runs(store) == {"t.csv": "3"}


def test_papis_directory_has_versions(store, write, inputs):
    for day in 1, 2, 3:
        for rank in 0, 1:
            region = {"name": "a", "parent_region_id": "-1", "cycles": "9", "real_time_nsec": "9",
                      "PAPI_TOT_INS": str(10 ** day + rank)}
            report = {"papi_version": "7.0.0.0", "threads": {"0": {"regions": {"0": region}}}}
            write(f"out/rank_00000{rank}.json", json.dumps(report, indent=2) + "\n",
                  f"2026-06-0{day}T10:00:0{rank}")
        store.ingest(inputs)
    assert {name: store.sums(name)["PAPI_TOT_INS"] for name in store.ls("metrics/by-run")} == {
        "out": "2001", "out@2026-06-01T100001": "21", "out@2026-06-02T100001": "201"}
    assert total(store) == "2001"


def test_a_model_is_fitted_to_the_newest_version(store, write):
    for factor in 5, 2:
        rows = "".join(f"{n},{n * factor}\n" for n in range(1, 21))
        store.ingest(write("m.csv", "instructions,power\n" + rows))
    assert [row["actual"] for row in store.tsv("metrics/model/power/predictions.tsv")] == [
        str(2 * n) for n in range(1, 21)]


def test_results_that_are_corrected_by_hand_are_whole(store, write):
    def perf(instructions):
        return ("# started on Mon Jun  1 10:00:00 2026\n\n"
                f"{instructions},,instructions,1000,100.00,,\n100,,cycles,1000,100.00,,\n")

    def table(*rows):
        return "kernel,cycles,faults\n" + "".join(f"k,100,{faults}\n" for faults in rows)

    for instructions, rows in [(1, (1, 2)), (2, (1, 3)), (1, (1, 2)), (3, (1, 2, 5)), (4, (1,))]:
        store.ingest(write("p.csv", perf(instructions)), write("c.csv", table(*rows)))
        sums = [
            int(store.text(f"metrics/by-name/{name}/sum"))
            for name in ("instructions", "cycles", "faults")
        ]
        assert sums == [instructions, 100 + 100 * len(rows), sum(rows)]


@pytest.mark.parametrize("old_name, cycles, runs", [
    ("c.csv.bak", 7, 1), ("c.csv.orig", 7, 1), ("first.csv", 12, 2), ("saved.csv", 12, 2)])
def test_a_backup_is_an_earlier_version_and_a_result_put_away_another_run(
        store, write, inputs, old_name, cycles, runs):
    store.ingest(write("c.csv", "kernel,cycles\na,5\n"))
    (inputs / "c.csv").rename(inputs / old_name)
    write("c.csv", "kernel,cycles\na,7\n")
    for _ in range(2):
        store.ingest(inputs)
        assert int(store.text("metrics/by-name/cycles/sum")) == cycles
        assert len(store.tsv("metrics/runs.tsv")) == runs
