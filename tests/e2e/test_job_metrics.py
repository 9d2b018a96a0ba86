"""The ways in which counters reach a job."""
import random
from datetime import datetime, timezone

import pytest

from support import EXAMPLES

NOON = 1798200000
DAY = 86400


def stamp(second):
    return datetime.fromtimestamp(NOON + second, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def sacct(*jobs):
    """Each job is its id, raw id, nodes, start and end."""
    return "JobID|JobIDRaw|User|State|Submit|Start|End|NodeList\n" + "".join(
        f"{job}|{raw}|ada|COMPLETED|{stamp(start)}|{stamp(start)}|{stamp(end)}|{nodes}\n"
        for job, raw, nodes, start, end in jobs)


def telemetry(rows):
    return "timestamp,host,job_id,cycles\n" + "".join(
        f"{NOON + second},{host},{job},{cycles}\n" for second, host, job, cycles in rows)


def sums(store, job):
    return {row["metric"]: row["sum"] for row in store.tsv(f"by-job/{job}/metrics.tsv")}


def cycles(store, job):
    listed = "metrics.tsv" in store.ls(f"by-job/{job}")
    return int(sums(store, job)["cycles"]) if listed else None


def test_a_file_belongs_to_a_job_and_a_host(store, write):
    table = "cycles,instructions\n4,6\n4,10\n"
    store.ingest("--job", "7_2", "--host", "n1", write("a.csv", table))
    store.ingest("--pattern", "c-%j-%N.csv", write("c-8-n2.csv", table), write("c-8-n3.csv", table))
    assert [(row["job"], row["host"]) for row in store.tsv("metrics/runs.tsv")] == [
        ("7_2", "n1"), ("8", "n2"), ("8", "n3")]
    assert {(row["job"], row["host"]) for row in store.tsv("metrics/by-run/a.csv/values.tsv")} == {
        ("7_2", "n1")}
    assert (cycles(store, "7_2"), cycles(store, 8)) == (8, 16)
    assert sums(store, 8)["ipc"] == "2"
    assert {row["metric"]: (row["a"], row["b"], row["ratio"])
            for row in store.tsv("by-job/7_2/compare/8")}["cycles"] == ("8", "16", "2")
    assert "compare" not in store.ls("by-job/8")
    assert "Counters  cycles 16, instructions 32\nDerived   ipc 2" in store.text("by-job/8/summary")


@pytest.mark.parametrize("order", [1, -1])
def test_ids_and_hosts_against_a_filter(store, write, order):
    rng = random.Random(order)
    jobs = []
    for job in range(1, 25):
        first, start = rng.randrange(1, 5), rng.randrange(20000)
        jobs.append((job, range(first, first + rng.choice([1, 2, 40])), start,
                     start + rng.choice([0, 9, 900, 9000])))
    rows = [(rng.randrange(30000), rng.randrange(1, 6), rng.choice(["", "", "0", rng.randrange(9)]),
             rng.randrange(2**40)) for _ in range(6000)]
    named = [(second, f"n{host}" + ".example.org" * (host % 2), *rest)
             for second, host, *rest in rows]
    files = [write("sacct.txt", sacct(*[(job, job, f"n[{nodes[0]}-{nodes[-1]}]", start, end)
                                        for job, nodes, start, end in jobs])),
             write("a.csv", telemetry(named[:3000])), write("b.csv", telemetry(named[3000:4000]))]
    for path in files[::order]:
        store.ingest("--tz", "UTC", path)
    store.ingest(write("b.csv", telemetry(named[3000:])))
    expected = {job: sum(count for second, host, given, count in rows if given == job or (
        given in ("", "0", 0) and host in nodes and start <= second <= end)) or None
        for job, nodes, start, end in jobs}
    assert None in expected.values()
    assert {job: cycles(store, job) for job in expected} == expected
    assert store.ls("metrics/by-job") == [str(job) for job, count in expected.items() if count]


def test_reused_ids_raw_ids_and_arrays(store, write):
    store.ingest("--tz", "UTC", write("sacct.txt", sacct(
        (5, 5, "n1", -9 * DAY, -9 * DAY + 60), (5, 5, "n1", 0, 60), (6, 6, "n3", 0, 60),
        ("7_0", 8, "n2", 0, 60), ("7_1", 7, "n2", 0, 60))))
    store.ingest(write("a.csv", telemetry([
        (-9 * DAY + 5, "n1", 5, 1), (5, "n1", 5, 2), (5, "n2", 8, 4), (5, "n2", "7_0", 8),
        (5, "n2", 7, 16), (6, "n2", "", 32), (-400 * DAY, "n3", 6, 64)])))
    store.ingest("--job", "5", write("old.csv", "cycles\n128\n", mtime=NOON - 9 * DAY + 60))
    assert [cycles(store, job) for job in (f"5@{stamp(-9 * DAY)[:10]}", 5, 6, "7_0", "7_1", 7)] == [
        129, 2, None, 44, 48, 60]


def test_each_way_to_counters_lists_a_job_among_many(store, write):
    """By its raw id, its nodes, its own file, and the output that its record names."""
    report = ("start\n Performance counter stats for './a':\n\n        1,000      cycles\n\n"
              "       1.000000000 seconds time elapsed\n")
    output = write("result.log", report, mtime=NOON + 70 * DAY + 60)
    header, *records = sacct(*[(job, job, "n1", job * DAY, job * DAY + 60) for job in range(1, 90)],
                             ("100_1", 200, "n2", 0, 60)).splitlines()
    store.ingest("--tz", "UTC", output, write("sacct.txt", f"{header}|StdOut\n" + "".join(
        f"{record}|{output if record.startswith('70|') else ''}\n" for record in records)),
        write("a.csv", telemetry([(5, "n2", 200, 1), (30 * DAY + 5, "n1", "", 2)])))
    store.ingest("--job", "50", write("b.csv", "cycles\n4\n", mtime=NOON + 50 * DAY + 60))
    assert store.ls("metrics/by-job") == ["30", "50", "70", "100_1"]


def test_a_jobs_own_file_is_not_its_neighbours(store, write):
    store.ingest("--tz", "UTC", write("sacct.txt", sacct((1, 1, "n1", 0, 60), (2, 2, "n1", 0, 60))))
    store.ingest("--job", "1", write("a.csv", telemetry([(5, "n1", "", 3)])))
    assert (cycles(store, 1), cycles(store, 2)) == (3, None)
    assert "no counters of job 2" in store.refusal("by-job/2/metrics.tsv")
    assert "no counters of job 2" in store.refusal("by-job/1/compare/2")


def test_the_example_cluster(store):
    store.ingest("--pattern", "perf-%j.csv", "--pattern", "perf-%j.%s-%N.csv", EXAMPLES / "cluster")
    for job in 15, 16, 17:
        rows = [line.split(",") for path in (EXAMPLES / "cluster/home/user1").glob(f"perf-{job}*")
                for line in path.read_text().splitlines()]
        expected = sum(float(row[row.index(cell) - 2]) for row in rows for cell in row
                       if cell.startswith("task-clock") and "<not counted>" not in row)
        found, = [total for name, total in sums(store, job).items() if "task-clock" in name]
        assert float(found) == pytest.approx(expected)
    assert any("task-clock" in name for name in sums(store, 18))
    assert cycles(store, 1) is None


def test_perfs_cycles_stay_cycles_beside_papis(store, write):
    store.ingest("--job", "5",
                 write("perf.csv", "40,,cycles,9,100.00,,\n80,,instructions,9,100.00,,\n"),
                 write("papi.csv", "cycles,real_time_nsec\n900,5\n"))
    assert sums(store, 5)["ipc"] == "2"


def test_a_cumulative_counter_has_its_increase(store, write):
    header = "#Time,Time_usec,ProducerName,component_id,job_id,app_id,rx_bytes\n"
    store.ingest("--job", "5", *(write(f"{n}.csv", f"{header}{NOON + n}.0,0,n1,1,5,0,{1000 + n}\n")
                                 for n in (30, 10, 20)))
    assert sums(store, 5)["increase(rx_bytes)"] == "20"
    assert {row["metric"]: row["a"] for row in store.tsv("by-job/5/compare/5")}["rx_bytes"] == "20"


def test_a_monitors_readings_in_many_files_give_energy(store, write):
    store.ingest("--job", "5", *(
        write(f"{n}.prom", f'DCGM_FI_DEV_POWER_USAGE{{gpu="0",Hostname="n1"}} 100 {NOON + n}000\n')
        for n in (30, 10, 20)))
    assert sums(store, 5)["energy_j"] == "2000"
