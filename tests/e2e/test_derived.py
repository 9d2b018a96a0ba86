"""derived.tsv, a run's summary and compare/, against Python and the tools' own figures."""

import csv
import random
import re
from datetime import datetime, timezone
from urllib.parse import quote

import pytest
from pytest import approx


def figures(store, run, labels="NA"):
    rows = store.tsv(f"metrics/by-run/{quote(run, safe='')}/derived.tsv")
    return {row["metric"]: float(row["value"]) for row in rows if row["labels"] == labels}


@pytest.fixture
def derive(store, write):
    def ingest(text, name="t.csv"):
        store.ingest(write(name, text))
        return figures(store, name)
    return ingest


def test_ratios_are_of_sums_over_rows_with_both_inputs(store, derive):
    rng = random.Random(5)

    def cell():
        return rng.choice([rng.randrange(1, 10**12)] * 7 + [0, -5, "N/A"])

    rows = [(f"k{rng.randrange(4)}", cell(), cell(), cell(), cell()) for _ in range(5000)]
    whole = derive("kernel,papi_tot_ins,CPU-Cycles,PAPI_L3_TCM,runtime [ms]\n"
                   + "".join(",".join(map(str, row)) + "\n" for row in rows))

    def ratio(some, a, b):
        both = [r for r in some if "N/A" not in (r[a], r[b]) and r[a] >= 0 and r[b] > 0]
        return sum(r[a] for r in both) / sum(r[b] for r in both)

    kernel = [row for row in rows if row[0] == "k2"]
    for found, some in ((whole, rows), (figures(store, "t.csv", "kernel=k2"), kernel)):
        assert found == approx({
            "ipc": ratio(some, 1, 2), "cpi": ratio(some, 2, 1),
            "llc_mpki": 1000 * ratio(some, 3, 1), "memory_bandwidth": 64000 * ratio(some, 3, 4),
            "runtime_s": sum(r[4] for r in some if r[4] not in ("N/A", -5)) / 1000})
    labels = [row["labels"] for row in store.tsv("metrics/by-run/t.csv/derived.tsv")]
    assert list(dict.fromkeys(labels)) == ["NA", *dict.fromkeys(f"kernel={r[0]}" for r in rows)]


def test_ranks_run_side_by_side_and_trials_are_averaged(derive):
    found = derive("trial,rank,runtime_s,PAPI_DP_OPS\n1,0,1,10\n1,1,3,10\n2,0,4,20\n2,1,2,30\n")
    assert found == approx({"runtime_s": 3.5, "flops": 10, "imbalance": 7 / 5 - 1})


@pytest.mark.parametrize("table", [
    "runtime,power\n2,100\n6,200\n", "elapsed (ms),energy [kJ]\n2000,0.2\n6000,1.2\n",
    "time_us,Board Power(mW)\n6e6,200000\n2e6,100000\n",
    "real_time_nsec,rapl:::PACKAGE_ENERGY:PACKAGE0,rapl:::PACKAGE_ENERGY:PACKAGE1\n8e9,1e12,4e11\n",
])
def test_energy_and_power_give_each_other(derive, table):
    assert derive(table) == approx(
        {"runtime_s": 8, "energy_j": 1400, "power_w": 175, "edp_js": 11200})


def test_sampled_power_is_integrated_for_each_gpu(derive):
    found = derive("timestamp, index, pstate, power.draw [W]\n" + "".join(
        f"2026/01/05 10:00:{second}.000, {gpu}, P{watts % 3}, {watts} W\n"
        for second, both in ((10, (100, 50)), (20, (200, 50))) for gpu, watts in enumerate(both)))
    assert (found["runtime_s"], found["energy_j"], found["power_w"]) == (10, 2000, 200)


def test_a_clock_is_not_a_run_time(store, derive):
    assert derive("time [s],cycles\n1,5\n2,5\n3,5\n") == {}
    assert "time only rises" in store.text("metrics/by-run/t.csv/summary")


def test_modifiers_pair_like_with_like(store, derive):
    assert derive("instructions:u,cycles:k\n10,5\n", "unlike.csv") == {}
    assert derive("instructions,cycles:D,instructions:u,cycles:u\n30,10,8,4\n")["ipc"] == 3
    assert figures(store, "t.csv", "modifiers=u")["ipc"] == 2


def test_papis_wall_cycles_are_not_cycles_in_a_table_either(derive):
    assert derive("cycles,real_time_nsec,PAPI_TOT_CYC,PAPI_TOT_INS\n900,5,100,200\n")["ipc"] == 2


def test_an_event_that_perf_counts_twice(derive):
    assert derive("1000,,cycles,9,100.00,,\n3000,,instructions,9,100.00,,\n"
                  "1000,,cpu-cycles,9,100.00,,\n")["ipc"] == 3


def test_a_decimal_comma_does_not_truncate_ipc(derive):
    assert derive("4000,,cycles,2000000,100,00,,\n"
                  "6000,,instructions,2000000,100,00,1,insn per cycle\n")["ipc"] == 1.5


def test_regions_are_not_averaged(store, derive):
    def region(name, instructions, cycles):
        return (f"Region,{name},\nGroup,1,\nEvent,Counter,n1:0:0\n"
                f"INSTR_RETIRED_ANY,FIXC0,{instructions}\nCPU_CLK_UNHALTED_CORE,FIXC1,{cycles}\n")

    whole = derive(region("solve", 2000, 1000) + "Metric,n1:0:0,\nCPI,0.5000,\n"
                   + region("io", 100, 400))
    assert whole["cpi"] == approx(1400 / 2100)
    assert [figures(store, "t.csv", f"region={r}")["cpi"] for r in ("solve", "io")] == [0.5, 4]


def papi(*regions):
    return '{"threads":{"0":{"regions":{%s}}}}\n' % ",".join(
        f'"{i}":{{"name":"{name}","parent_region_id":"{parent}","cycles":"7",'
        f'"real_time_nsec":"2000000000","PAPI_TOT_CYC":"{cycles}","PAPI_TOT_INS":"{count}"}}'
        for i, (name, parent, cycles, count) in enumerate(regions))


def test_a_negative_count_is_flagged_and_not_used(store, derive):
    assert derive(papi(("r", -1, 1000, -25)), "p.json") == {"runtime_s": 2}
    summary = store.text("metrics/by-run/p.json/summary")
    assert "PAPI_TOT_INS (-25)" in summary and "ipc: PAPI_TOT_INS is negative" in summary


def test_a_nested_region_counts_once(store, derive):
    whole = derive(papi(("outer", -1, 1000, 2000), ("inner", 0, 500, 100)), "p.json")
    assert (whole["ipc"], whole["runtime_s"]) == (2, 2)
    assert figures(store, "p.json", "region=inner")["ipc"] == 0.2


def test_the_summary_says_why_ipc_is_missing(store, derive):
    derive("208.03,msec,task-clock,208034649,100.00,1.137,CPUs utilized\n"
           "<not supported>,,cycles,0,100.00,,\n<not supported>,,instructions,0,100.00,,\n")
    assert "cycles is <not supported>" in store.text("metrics/by-run/t.csv/summary")


def test_runs_of_different_tools_compare(store, derive):
    derive(papi(("outer", -1, 1000, 2000), ("inner", 0, 500, 100)), "p.json")
    derive("instructions:u,cycles:u,elapsed_ms,mine\n1500,250,400,1\n1500,250,600,2\n")
    rows = {row.pop("metric"): list(row.values())[:4]
            for row in store.tsv("metrics/by-run/p.json/compare/t.csv")}
    assert rows["instructions"] == ["NA", "2000", "3000", "1.5"]
    assert rows["cycles"] == ["NA", "1000", "500", "0.5"]
    assert rows["ipc"] == ["NA", "2", "6", "3"]
    assert rows["runtime_s"] == ["s", "2", "1", "0.5"]
    assert rows["mine"] == ["NA", "NA", "3", "NA"]
    assert "compare" not in store.ls("metrics/by-run/p.json")
    assert "absent" in store.refusal("metrics/by-run/p.json/compare/absent")


def test_units_that_differ_are_not_compared(store, derive):
    derive("load [W],heat [kJ]\n5,2\n", "a.csv")
    derive("load [MB],heat [Wh]\n5,1\n", "b.csv")
    rows = [list(row.values())[:5] for row in store.tsv("metrics/by-run/a.csv/compare/b.csv")]
    assert ["heat", "J", "2000", "3600", "1.8"] in rows
    assert [row for row in rows if row[0] == "load"] == [
        ["load", "W", "5", "NA", "NA"], ["load", "B", "NA", "5000000", "NA"]]


def test_mummi(store, shared):
    store.ingest(shared / "models/mummi-stream.txt")
    found = figures(store, "mummi-stream.txt")
    assert (round(found["ipc"], 4), round(found["runtime_s"], 2)) == (1.1829, 517.58)
    assert found["energy_j"] == approx(249.146757 * found["runtime_s"])


PRINTED = {"insn per cycle": ("ipc", 1), "insns per cycle": ("ipc", 1), "CPI": ("cpi", 1),
           "of all branches": ("branch_miss_ratio", 100),
           "of all cache refs": ("llc_miss_ratio", 100)}
PLACES = {"block": r"block (\d+)", "pmu": r"(cpu_\w+)/", "interval": r"t=([\d.]+)",
          "region": r"region (\w+)", "cpu": r"(?:Core |:\d+:)(\d+)"}


def test_the_tools_own_figures(store, shared):
    with open(shared / "counters/derived.tsv") as file:
        printed = list(csv.DictReader(file, delimiter="\t"))
    ours = {}
    for name in {row["file"] for row in printed}:
        store.ingest(shared / "counters" / name)
        ours[name] = store.tsv(f"metrics/by-run/{name.split('/')[1]}/derived.tsv")
    for row in printed:
        what, where = row["name"].split(" [")
        metric, factor = PRINTED[what]
        labels = {f"{label}={match[1]}" for label, pattern in PLACES.items()
                  if (match := re.search(pattern, where))}
        found = [float(our["value"]) * factor for our in ours[row["file"]]
                 if our["metric"] == metric and labels <= set(our["labels"].split(","))]
        rounding = 0.51 * 10**-len(row["value"].split(".")[1])
        assert found and found == approx([float(row["value"])] * len(found), abs=rounding), row
    for name in ours:
        lines = store.text(f"metrics/by-run/{name.split('/')[1]}/summary").splitlines()
        assert len(lines) <= 40 and max(map(len, lines)) <= 80


@pytest.mark.parametrize("running, expected", [("100.00", 0.25), ("0.00", 0.5)])
def test_an_interval_asleep_counts_in_a_rate(derive, running, expected):
    text = ("1.000000000,500,msec,task-clock,500000000,100.00,,\n"
            f"2.000000000,<not counted>,msec,task-clock,0,{running},,\n")
    assert derive(text)["cpus_utilized"] == expected


def likwid(events, metrics):
    rule = "+---+---+\n"
    return ("-" * 80 + "\nCPU name:\tx\nCPU type:\tx\nCPU clock:\t2.40 GHz\n" + "-" * 80
            + f"\nGroup 1: G\n{rule}| Event | Counter | HWThread 0 |\n{rule}"
            + "".join(f"| {name} | PMC{i} | {n} |\n" for i, (name, n) in enumerate(events.items()))
            + f"{rule}\n{rule}| Metric | HWThread 0 |\n{rule}| Runtime (RDTSC) [s] | 2 |\n"
            + "".join(f"| {name} | {n} |\n" for name, n in metrics.items()) + rule)


def assert_derived(store, write, cases):
    store.ingest("--strict", *(write(f"r{i}", text) for i, (text, _) in enumerate(cases)))
    for i, (text, expected) in enumerate(cases):
        found = figures(store, f"r{i}")
        assert {name: found.get(name) for name in expected} == approx(expected), text


def test_figures_agree_with_the_tools_own(store, write):
    fma = "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed [inst/cycle]"
    assert_derived(store, write, [
        (likwid({"DRAM_CHANNEL_0": 5}, {"Memory bandwidth [MBytes/s]": 9600, "DP [MFLOP/s]": 4800}),
         {"memory_bandwidth": 9.6e9, "flops": 4.8e9, "arithmetic_intensity": 0.5}),
        (likwid({"CAS_CMD_RD": 200, "CAS_CMD_WR": 100}, {}), {"memory_bandwidth": 9600}),
        (likwid({"RAPL_PKG_ENERGY": 90}, {"Energy PKG [J]": 90, "Power PKG [W]": 45}),
         {"energy_j": 90, "power_w": 45}),
        (likwid({"CPU_CLK_UNHALTED_CORE": 6000000000},
                {"Runtime unhalted [s]": 2.5, "Clock [MHz]": 3000}), {"cpus_utilized": 1}),
        ("runtime,PAPI_SP_OPS,PAPI_DP_OPS\n2,1000,12\n", {"flops": 506}),
        ("runtime,PAPI_SP_OPS,PAPI_DP_OPS\n2,1000,1000\n", {"flops": 500}),
        (f"gpu__time_duration.sum,{fma},smsp__cycles_elapsed.avg.per_second [Ghz],"
         "dram__bytes.sum.per_second [Gbyte/s]\n1000,50,2,400\n",
         {"flops": 2e11, "memory_bandwidth": 4e11, "arithmetic_intensity": 0.5}),
        ('# TYPE DCGM_FI_DEV_GPU_UTIL_RATIO gauge\nDCGM_FI_DEV_GPU_UTIL_RATIO{gpu="0"} 0.87\n',
         {"gpu_utilization": 0.87})])


def test_top_down(store, write):
    shares = {"retiring": 30, "bad_speculation": 5, "frontend_bound": 15, "backend_bound": 50}

    def report(*lines):
        return "\n".join([" Performance counter stats for './a':\n", *lines,
                          "\n       1.001000000 seconds time elapsed\n"])

    def each(form):
        return [form.format(name, share) for name, share in shares.items()]

    def count(number, event):
        return f"{number:18}      {event}"

    texts = [
        report(count(9, "cycles"), "     TopdownL1" + "\n".join(each("   #  {1}.0 %  tma_{0}  "))),
        report(count(9, "cycles"), *each("   #  {1},0 percent of slots  {0}")),
        report(count(100, "slots"), *map(count, shares.values(), (
            "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"))),
        report("".join(each(" %  tma_{0}")), "".join(each("      {1}.0"))),
        "9,,cycles,5,100.00,,\n" + "".join(each(",,,,,{1}.0,%  tma_{0}\n")),
        '{"counter-value" : "9.000000", "unit" : "", "event" : "cycles"}\n'
        + "".join(each('{{"metric-value" : "{1}.0", "metric-unit" : "%  tma_{0}"}}\n')),
        likwid({"RETIRING": 0.3}, dict(zip(
            ("Retiring [%]", "Speculation [%]", "Front End [%]", "Back End [%]"),
            shares.values())))]
    assert_derived(store, write, [
        *((text, {name: share / 100 for name, share in shares.items()}) for text in texts),
        (report(count(300, "cpu_core/cycles/"), count(100, "cpu_atom/cycles/"),
                "   TopdownL1 (cpu_core)  #  80.0 %  tma_backend_bound",
                "   #  20.0 %  tma_retiring",
                "   TopdownL1 (cpu_atom)  #  40.0 %  tma_backend_bound",
                "   #  60.0 %  tma_retiring"),
         {"backend_bound": 0.7, "retiring": 0.3}),
        ("CPU0,900,,cycles,5,100.00,10.0,%  tma_retiring\nCPU0,,,,,,90.0,%  tma_backend_bound\n"
         "CPU1,100,,cycles,5,100.00,60.0,%  tma_retiring\nCPU1,,,,,,40.0,%  tma_backend_bound\n",
         {"retiring": 0.15, "backend_bound": 0.85})])


def assert_runs_agree(store, *names):
    """The runs `long` and `wide`, apart from their metric `other`."""
    for name in names:
        long, wide = ([float(cell) if re.fullmatch(r"[-\d.e+]+", cell) else cell
                       for line in store.text(f"metrics/by-run/{run}/{name}").splitlines()
                       if not line.startswith("other") for cell in line.split("\t")]
                      for run in ("long", "wide"))
        assert len(long) > 15 and long == approx(wide, rel=1e-7), name


@pytest.mark.parametrize("time", ["runtime", "time [s]"])
def test_a_long_table_gives_what_its_rows_would_one_by_one(store, write, time):
    """Its rows are stored by column and merged, unless numbers too wide for that are among them."""
    rng = random.Random(9)

    def cell():
        return rng.choice([rng.randrange(1, 10**9)] * 20 + [0, -5, "N/A", 2.5])

    rows = [f"n{rng.randrange(3)},k{rng.randrange(4)},{rng.randrange(2)},{cell()},{cell()},"
            f"{rng.uniform(1, 9):.{rng.randrange(4)}f},{cell()}" for _ in range(6000)]
    header = f"host,kernel,rank,instructions,cycles,{time},power,other\n"
    store.ingest(write("long", header + "".join(f"{row},1\n" for row in rows)),
                 write("wide", header + "".join(f"{row},{10**25}\n" for row in rows)))
    assert_runs_agree(store, "derived.tsv", "not-host/n1/derived.tsv", "by-name/ipc/per/kernel.tsv",
                      "by-name/power_w/per/host.tsv", "by-name/cycles/per/host.tsv",
                      "by-name/power/per/rank.tsv", "not-host/n1/stats.tsv",
                      "not-time/2020/stats.tsv", "compare/wide")
    assert [line.rsplit("\t", 1)[0] for line in store.text("metrics/by-run/long/table.tsv")
            .splitlines()[1:]] == [row.replace(",", "\t").replace("N/A", "NA") for row in rows]


def test_a_table_that_two_threads_sum(store, derive):
    rng = random.Random(2)
    rows = [(rng.randrange(3), rng.getrandbits(50), rng.getrandbits(50) + 1) for _ in range(60000)]
    derive("kernel,instructions,cycles\n" + "".join(f"k{k},{a},{b}\n" for k, a, b in rows))
    for kernel in range(3):
        _, instructions, cycles = map(sum, zip(*(row for row in rows if row[0] == kernel)))
        assert figures(store, "t.csv", f"kernel=k{kernel}")["ipc"] == approx(
            instructions / cycles, rel=1e-8)


@pytest.mark.parametrize("order", ["rising", "some late", "falling"])
def test_a_long_monitors_table_gives_what_its_rows_would_one_by_one(store, write, order):
    """With holes, gaps, equal stamps, and a label that changes within a device's readings."""
    rng = random.Random(4)
    rows, now = [], 1_790_000_000
    for _ in range(700):
        now += rng.choice([1] * 60 + [0, 2, 900])
        rows += [f"{datetime.fromtimestamp(now, timezone.utc).isoformat()},n{host},{gpu},"
                 f"P{rng.choice([0] * 30 + [2])},"
                 f"{rng.choice([round(rng.uniform(50, 300), 2)] * 40 + ['N/A', 0])},"
                 f"{rng.choice([rng.randrange(101)] * 40 + ['[Not Supported]'])}"
                 for host in range(2) for gpu in range(3)]
    if order == "falling":
        rows.reverse()
    for _ in range(200 if order == "some late" else 0):
        rows.append(rows.pop(rng.randrange(len(rows))))
    header = "timestamp,host,gpu,pstate,power.draw [W],utilization.gpu [%],other\n"
    store.ingest(write("long", header + "".join(f"{row},1\n" for row in rows)),
                 write("wide", header + "".join(f"{row},{10**25}\n" for row in rows)))
    assert {"energy_j", "runtime_s", "gpu_utilization"} <= figures(store, "long").keys()
    assert_runs_agree(store, "derived.tsv", "not-label/gpu=1/derived.tsv",
                      "by-time/2026-09-21T14:20../derived.tsv", "by-name/energy_j/per/gpu.tsv",
                      "by-name/power_w/per/hour.tsv", "by-host/n1/by-name/energy_j/per/pstate.tsv")
