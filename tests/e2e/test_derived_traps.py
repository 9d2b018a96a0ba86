"""Inputs from which a careless sum gives a wrong number: repeats, gaps, hosts apart and so on."""
import itertools
import math
import random
import statistics

import pytest
from pytest import approx
from support import Store, write_file

DAY = 86400
START = 1772618400
HOSTS = itertools.count(100)


def report(seconds, command="./a", more=""):
    return (f" Performance counter stats for '{command}':\n\n"
            f"{seconds * 1000:18.2f} msec task-clock\n{more}\n"
            f"{seconds:18.9f} seconds time elapsed\n\n")


def table(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def readings(*hosts):
    """Each call has its own hosts, as a line that is stored already would not be stored again."""
    return table("timestamp,host,power [W]", [
        (START + time, f"n{n}", 100) for times, n in zip(hosts, HOSTS) for time in times])


def hybrid(command, atom, core):
    return f" Performance counter stats for '{command}':\n\n" + "".join(
        f"{count:18,}      {event:32} #    1.000 GHz    ({percent:.2f}%)\n"
        for count, event, percent in [
            (3 * 10**9, "cpu_atom/cycles/", atom), (4 * 10**9, "cpu_core/cycles/", core),
            (3 * 10**9, "cpu_atom/instructions/", atom),
            (8 * 10**9, "cpu_core/instructions/", core)]
    ) + "          1,000.00 msec task-clock\n\n       1.000000000 seconds time elapsed\n"


RUNS = "timestamp,host,runtime [s],power [W]"
FIGURES = {
    "repeats": (report(1) + report(2) + report(3), {"runtime_s": 2, "cpus_utilized": 1}),
    "script": (report(10, "./prepare") + report(1) + report(3), {"runtime_s": 12}),
    "appended-x": ("".join(f"{n}00.00,msec,task-clock,{n}00000000,100.00,2.000,CPUs utilized\n"
                           for n in (2, 4)), {"runtime_s": 0.15, "cpus_utilized": 2}),
    "coarse-x": ("2.00,msec,task-clock,2000000,100.00,0.002,CPUs utilized\n", {"runtime_s": None}),
    "json": ('{"counter-value" : "300.000000", "unit" : "msec", "event" : "task-clock", '
             '"pcnt-running" : 100.00, "metric-value" : "1.500000", '
             '"metric-unit" : "CPUs utilized"}\n', {"runtime_s": 0.2}),
    "old-clock": ("3000.250000,,task-clock,3000250000,100.00\n"
                  "7500625000,,cycles,3000250000,100.00\n", {"clock_hz": 2.5e9}),
    "rep-column": (table("app,rep,runtime", [("a", 5, 1), ("a", 6, 3), ("b", 5, 10)]),
                   {"runtime_s": 12}),
    "equal-rows": (table("app,threads,runtime", [("a", 1, 4), ("a", 1, 6), ("a", 2, 1)]),
                   {"runtime_s": 6}),
    "other-setting": (table("app,tile,runtime", [("a", 1, 4), ("a", 2, 6)]), {"runtime_s": 10}),
    "gap": (readings([0, 1, 2, 6 * DAY, 6 * DAY + 1, 6 * DAY + 2]),
            {"energy_j": 400, "runtime_s": 4, "power_w": 100}),
    "gap-first": (readings([0, 600, 601, 602]), {"energy_j": 200}),
    "lone-between-gaps": (readings([0, 1, 2, 3, DAY, 2 * DAY, 2 * DAY + 1]), {"energy_j": 400}),
    "slow-monitor": (readings(range(0, 5 * 7200, 7200)), {"energy_j": 4 * 720000}),
    "two-readings": (readings([0, DAY]), {"energy_j": None, "power_w": 100}),
    "counter-over-gap": (table("timestamp,gpu_energy [J]",
                               [(START + t, 50 * t) for t in (0, 1, 2, 1000, 1001)]),
                         {"energy_j": 50050, "power_w": 50}),
    "days-apart": (table(RUNS, [(START + n * DAY, f"n{n}", 10 * n, 100) for n in (1, 2, 3)]),
                   {"runtime_s": 60, "power_w": 100, "energy_j": 6000, "imbalance": None}),
    "ended-together": (table(RUNS, [(START, f"n{n}", 10 * n, 100) for n in (1, 2, 3)]),
                       {"runtime_s": 30, "power_w": 300}),
    "started-together": (table(RUNS, [(START + 10 * n, f"n{n}", 10 * n, 100) for n in (1, 4)]),
                         {"runtime_s": 40, "power_w": 200}),
    "taking-turns": (readings([*range(10), *range(2 * DAY, 2 * DAY + 10)], range(DAY, DAY + 10)),
                     {"runtime_s": 27, "power_w": 100}),
    "half-overlap": (readings(range(101), range(50, 151)),
                     {"runtime_s": 150, "power_w": 20000 / 150}),
    "out-of-step": (readings(range(0, 121, 60), range(30, 151, 60)), {"power_w": 200}),
    "lone-readings": (readings([0], [20], [DAY]), {"power_w": approx(150, rel=0.01)}),
    "hybrid": (hybrid("./a", 25, 75), {"ipc": 1.8, "clock_hz": 3.75e9}),
    "hybrid-multiplexed": (hybrid("./a", 10, 30), {"ipc": 1.8, "clock_hz": 3.75e9}),
    "hybrid-all-cpus": (hybrid("system wide", 40, 50), {"ipc": 11 / 7}),
    "gpu-column": (table("timestamp,gpu,power_usage",
                         [(START + t, gpu, 100 + 100 * gpu) for t in (0, 10) for gpu in (0, 1)]),
                   {"power_w": 300, "energy_j": 3000}),
    "cpu-percent": (table("timestamp,cpu,power_usage",
                          [(START + t, busy, 100) for t, busy in enumerate([0, 0, 1, 0, 97])]),
                    {"power_w": 100, "energy_j": 400}),
}
OTHERS = {
    "per-socket": " Performance counter stats for 'system wide':\n\n"
                  "S0        8          1,234,567      cycles            #    0.000 GHz\n"
                  "S0        8                          TopdownL1        #     25.1 %  tma_x\n\n"
                  "       1.001754338 seconds time elapsed\n",
    "float-time": '# TYPE foo counter\nfoo_total{a="b"} 17.0 1.788256815123e+09\n# EOF\n',
}


def mean_of(seconds, error, runs):
    return (f" Performance counter stats for './a' ({runs} runs):\n\n"
            f"{seconds * 1000:18.2f} msec task-clock    #    1.000 CPUs utilized"
            f"    ( +- {100 * error / seconds:5.2f}% )\n\n"
            f"{seconds:18.4f} +- {error:.4f} seconds time elapsed  ( +-  9.99% )\n")


rng = random.Random(20)
SAMPLES = [tuple([round(rng.gauss(mean, noise), 3) for _ in range(rng.randrange(2, 30))]
                 for mean, noise in ((10, 0.3), (10 + rng.uniform(-1, 1), rng.uniform(0.1, 1))))
           for _ in range(8)]


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    home = tmp_path_factory.mktemp("traps")
    files = {name: text for name, (text, _) in FIGURES.items()} | OTHERS
    files |= {f"{side}{n}": "".join(report(seconds, f"./{side}{n}") for seconds in sample)
              for n, pair in enumerate(SAMPLES) for side, sample in zip("ab", pair)}
    files |= {"r-old": mean_of(2, 0.1, 10), "r-new": mean_of(2.5, 0.05, 4)}
    for name, text in files.items():
        write_file(home / "in" / name, text)
    store = Store(home / "store")
    store.ingest(home / "in")
    return store


@pytest.mark.parametrize("name", FIGURES)
def test_figures(traps, name):
    found = {row["metric"]: float(row["value"])
             for row in traps.tsv(f"metrics/by-run/{name}/derived.tsv") if row["labels"] == "NA"}
    expected = FIGURES[name][1]
    assert {metric: found.get(metric) for metric in expected} == {
        metric: approx(value) if isinstance(value, (int, float)) else value
        for metric, value in expected.items()}


def test_the_summary_says_what_it_left_out(traps):
    assert "leave out 1 gap in the readings" in traps.text("metrics/by-run/gap/summary")
    assert "energy_j: no two readings" in traps.text("metrics/by-run/two-readings/summary")
    assert "averages over 3 repeats" in traps.text("metrics/by-run/repeats/summary")


def compared(store, a, b):
    return {row["metric"]: row for row in store.tsv(f"metrics/by-run/{a}/compare/{b}")}


def test_a_hybrid_cpus_counts_add_up_to_what_happened(traps):
    assert compared(traps, "hybrid", "hybrid-all-cpus")["cycles"]["a"] == "3750000000"
    assert {row["run"]: row["sum"] for row in traps.tsv("metrics/by-name/cycles/runs.tsv")}[
        "hybrid"] == "3750000000"


def test_readers(traps):
    assert "TopdownL1" not in traps.stats("per-socket")
    assert traps.tsv("metrics/by-run/float-time/values.tsv")[0]["time"].startswith(
        "2026-09-01T10:00:15.123")


def welch(mean_a, error_a, count_a, mean_b, error_b, count_b):
    """By Simpson's rule over Student's density, in the angle whose tangent is t / sqrt(freedom)."""
    error = error_a**2 + error_b**2
    freedom = error**2 / (error_a**4 / (count_a - 1) + error_b**4 / (count_b - 1))
    reach = math.pi / 2 - math.atan(abs(mean_b - mean_a) / math.sqrt(error * freedom))
    steps = 4000
    area = sum((1 if i in (0, steps) else 4 if i % 2 else 2)
               * math.sin(reach * i / steps)**(freedom - 1) for i in range(steps + 1))
    return area * reach / steps / 3 * 2 / math.sqrt(math.pi) * math.exp(
        math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))


@pytest.mark.parametrize("n", range(len(SAMPLES)))
def test_welchs_test(traps, n):
    a, b = SAMPLES[n]
    p = welch(*[figure for sample in (a, b) for figure in (
        statistics.mean(sample), statistics.stdev(sample) / len(sample)**0.5, len(sample))])
    rows = compared(traps, f"a{n}", f"b{n}")
    for row in rows["runtime_s"], rows["task-clock"]:
        assert [float(row[key]) for key in ("a", "b", "n_a", "n_b", "stddev_a", "p")] == approx(
            [statistics.mean(a), statistics.mean(b), len(a), len(b), statistics.stdev(a), p],
            rel=1e-3)
        assert row["verdict"] == ("same" if p >= 0.05 else
                                  "higher" if float(row["ratio"]) > 1 else "lower")


def test_perfs_own_repeats(traps):
    rows = compared(traps, "r-old", "r-new")
    for row in rows["runtime_s"], rows["task-clock"]:
        assert (row["n_a"], row["n_b"], row["verdict"]) == ("10", "4", "higher")
        assert float(row["p"]) == approx(welch(2, 0.1, 10, 2.5, 0.05, 4), rel=1e-3)
    assert rows["cpus_utilized"]["verdict"] == "NA"
    assert compared(traps, "hybrid", "r-new")["runtime_s"]["verdict"] == "NA"
