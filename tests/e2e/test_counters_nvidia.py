"""Nsight Compute, nvprof, nvidia-smi and dcgmi."""
import csv
import random
from decimal import Decimal

import pytest

from support import Store

NCU_HEADER = ('"ID","Process ID","Process Name","Host Name","Kernel Name","Context","Stream",'
              '"Block Size","Grid Size","Device","CC"')
NCU_LONG = NCU_HEADER + ',"Section Name","Metric Name","Metric Unit","Metric Value"'


def launch(number, *cells):
    return ",".join(f'"{cell}"' for cell in (
        number, 7, "a", "h", "k(int, int)", 1, 7, "(32, 1, 1)", "(2, 1, 1)", 0, "8.0", *cells))


def lines(*rows):
    return "".join(row + "\n" for row in rows)


# For each shape of output: its format, its text, and (count, missing, sum) by metric and unit.
REPORTS = {
    "ncu-long": ("ncu", lines(
        "==PROF== Disconnected from process 7",
        NCU_LONG + ',"Rule Name","Rule Type","Rule Description"',
        launch(0, "A", "Duration", "nsecond", "12,500") + ",",
        launch(0, "A", "Policy", "", "PolicySpread") + ",",
        launch(0, "A", "", "", "", "Slow", "OPT", "Some advice, 12"),
        launch(0, "B", "Duration", "nsecond", "12,500"),
        launch(1, "A", "Duration", "usecond", "12,34,567.50"),
        launch(2, "A", "Duration", "usecond", "n/a")),
        {("Duration", "nsecond"): (1, 0, "12500"), ("Duration", "usecond"): (1, 1, "1234567.5")}),
    "ncu-german": ("ncu", lines(
        NCU_LONG, launch(0, "A", "a.sum", "byte", "12.500"), launch(0, "A", "b.pct", "%", "3,25"),
        launch(1, "A", "a.sum", "byte", "1\u202f000\u202f000")),
        {("a.sum", "byte"): (2, 0, "1012500"), ("b.pct", "%"): (1, 0, "3.25")}),
    "ncu-raw": ("ncu", lines(
        NCU_HEADER + ',"device__name","a.sum","b.avg"', '"",' * 12 + '"ns",""',
        launch(0, "NVIDIA H200", "1,000", "0.25"), launch(1, "NVIDIA H200", "24", "no data")),
        {("a.sum", "ns"): (2, 0, "1024"), ("b.avg", ""): (1, 1, "0.25")}),
    "ncu-summary": ("ncu", lines(
        '"Process ID","Process Name","Host Name","Kernel Name","Invocations","Section Name",'
        '"Metric Name","Metric Unit","Minimum","Maximum","Average"',
        '"7","a","h","k","10","A","a.sum","sector","1.00","9,000.00","2,000.50"'),
        {("a.sum", "sector"): (1, 0, "2000.5")}),
    "ncu-text": ("ncu", """\
[7] a@127.0.0.1
  k(int, int) (2, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 9.0
    Section: A
    -------------- ----------- ------------
    Metric Name    Metric Unit Metric Value
    -------------- ----------- ------------
    Elapsed Cycles       cycle       12,500
    Grid Size                             2
    -------------- ----------- ------------
    OPT   Some advice                    12

  old(int), 2021-Mar-03 10:00:00, Context 1, Stream 7
    Section: A
    -------------- ----------- ------------
    Elapsed Cycles       cycle          500
    Grid Size                       (!) n/a
    -------------- ----------- ------------

  all(int) (2, 1, 1)x(32, 1, 1), Device 0, CC 9.0, Invocations 4
    Section: A
    ----------- ----------- ------- ------- -------
    Metric Name Metric Unit Minimum Maximum Average
    ----------- ----------- ------- ------- -------
    Duration             us    1.00    9.00    2.50
    ----------- ----------- ------- ------- -------
""", {("Elapsed Cycles", "cycle"): (2, 0, "13000"), ("Grid Size", ""): (1, 1, "2"),
        ("Duration", "us"): (1, 0, "2.5")}),
    "nvprof-csv": ("nvprof", lines(
        "==7== Metric result:",
        '"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"',
        '"Tesla K80 (0)","k(int, int)",3,"gld_throughput","Loads",1.0GB/s,20.0GB/s,12.3GB/s',
        '"Tesla K80 (0)","k(int, int)",3,"dram_utilization","Use","Idle (0)","Mid (4)","Low (1)"'),
        {("gld_throughput", "GB/s"): (1, 0, "12.3"), ("dram_utilization", ""): (1, 0, "1")}),
    "nvprof-text": ("nvprof", """\
==7== Profiling result:
==7== Event result:
Invocations      Event Name     Min     Max     Avg   Total
Device "Tesla K80 (0)"
    Kernel: k(int, int)
          2  warps_launched      10      30      20      40

==7== Metric result:
Invocations        Metric Name   Metric Description         Min         Max         Avg
Device "Tesla K80 (0)"
    Kernel: k(int, int)
          2  branch_efficiency    Branch Efficiency      90.00%     100.00%      95.00%
          2   dram_utilization       Memory Level 2    Idle (0)     Mid (4)     Low (2)
          2      flop_count_dp           Operations  <OVERFLOW>  <OVERFLOW>  <OVERFLOW>
""", {("warps_launched", ""): (1, 0, "20"), ("branch_efficiency", "%"): (1, 0, "95"),
        ("dram_utilization", ""): (1, 0, "2"), ("flop_count_dp", ""): (0, 1, None)}),
    "smi-placeholders": ("nvidia-smi", lines(
        "index, power.draw [W]", "0, 100.50 W", "1, [N/A]", "2, [Not Supported]",
        "3, [Unknown Error]"), {("power.draw", "W"): (1, 3, "100.5")}),
    "smi-nounits": ("nvidia-smi", lines(
        "timestamp, index, name, driver_version, pstate, pci.bus, memory.used [MiB]",
        "2026/01/02 03:04:05.678, 1, NVIDIA H200, 550.54, P0, 0x83, 10") * 2,
        {("memory.used", "MiB"): (2, 0, "20")}),
    "smi-dmon": ("nvidia-smi", lines(
        "#Date        Time         gpu    pwr     sm ",
        "#YYYYMMDD    HH:MM:SS     Idx      W      % ",
        " 20260102    03:04:05       1    144      - ") * 2,
        {("pwr", "W"): (2, 0, "288"), ("sm", "%"): (0, 2, None)}),
    "dcgmi": ("dcgmi", lines(
        "#Entity   SMACT        MMTMP                POWER      DVNAM",
        "ID                      C                    W",
        "GPU 0     0.125        9223372036854775794  60.500     NVIDIA H200",
        "GPU-I 3   N/A          40                   140737488355330.000  NVIDIA H200"),
        {("SMACT", ""): (1, 1, "0.125"), ("MMTMP", "C"): (1, 1, "40"),
         ("POWER", "W"): (1, 1, "60.5")}),
}
CHATTER = lines("step 1, residual 0.5", "1, 2", "3,4,5", "GPU 0 has 80 GB", "   7   8   9",
                '"a","b"', "    ---- ---- ----", "    rows    3    4",
                "utilization.csv", "5", "done")


def stats(store, run):
    return {(row["metric"], "" if row["unit"] == "NA" else row["unit"]): row
            for row in store.tsv(f"metrics/by-run/{run}/stats.tsv")}


def assert_holds(store, run, expected):
    assert {key: (int(row["count"]), int(row["missing"]),
                  None if row["sum"] == "NA" else Decimal(row["sum"]))
            for key, row in stats(store, run).items()} == {
        key: (count, missing, total and Decimal(total))
        for key, (count, missing, total) in expected.items()}


def values(store, run):
    return store.tsv(f"metrics/by-run/{run}/values.tsv")


@pytest.mark.parametrize("shape", REPORTS)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_report(store, write, shape, end):
    name, text, expected = REPORTS[shape]
    store.ingest("--strict", write("r", text.replace("\n", end)))
    assert_holds(store, "r", expected)
    assert [row["format"] for row in store.tsv("metrics/runs.tsv")] == [name]


@pytest.mark.parametrize("shape", REPORTS)
def test_a_report_in_a_jobs_output(store, write, shape):
    _, text, expected = REPORTS[shape]
    store.ingest("--strict", write("slurm-42.out", CHATTER * 9 + text + CHATTER * 9))
    assert_holds(store, "slurm-42.out", expected)


@pytest.mark.parametrize("shape", REPORTS)
@pytest.mark.parametrize("prefix", ["{:2}: ", "[{}] ", "[1,{}]<stdout>:"])
def test_ranks_that_print_at_once(store, write, shape, prefix):
    _, text, expected = REPORTS[shape]
    store.ingest("--strict", write("r", "".join(
        prefix.format(rank) + line for line in text.splitlines(True) for rank in (0, 12))))
    assert_holds(store, "r", {key: (2 * count, 2 * missing, total and str(2 * Decimal(total)))
                              for key, (count, missing, total) in expected.items()})
    assert {row["labels"].split("rank=")[1] for row in values(store, "r")} == {"0", "12"}


def test_several_tools_in_one_output(store, write):
    reports = [REPORTS[shape] for shape in (
        "ncu-long", "smi-nounits", "nvprof-text", "smi-dmon", "dcgmi", "ncu-text")]
    store.ingest("--strict", write("slurm-42.out", "".join(text for _, text, _ in reports)))
    assert_holds(store, "slurm-42.out", {k: v for *_, one in reports for k, v in one.items()})


@pytest.mark.parametrize("shape", ["smi-nounits", "smi-dmon", "dcgmi"])
def test_a_monitor_between_a_programs_lines(store, write, shape):
    _, text, expected = REPORTS[shape]
    mixed = "".join(line + ("" if line[0] == "#" else CHATTER) for line in text.splitlines(True))
    store.ingest("--strict", write("slurm-42.out", mixed))
    assert_holds(store, "slurm-42.out", expected)


@pytest.mark.parametrize("shape", REPORTS)
def test_growth(store, write, shape):
    _, text, expected = REPORTS[shape]
    for cut in sorted(random.Random(1).sample(range(1, len(text)), 8)) + [len(text)]:
        store.ingest(write("r", text[:cut]))
    assert_holds(store, "r", expected)


@pytest.mark.parametrize("shape, row", [
    ("ncu-long", launch(3, "A", "Duration")),
    ("ncu-long", launch(3, "Duration", "usecond", "5") + ","),
    ("ncu-long", launch(3, "A", "B", "Duration", "usecond", "5")),
    ("ncu-long", launch(3, "A", "Duration", "usecond", "500")[:-2]),
    ("ncu-raw", launch(2, "1", "2")),
    ("nvprof-csv", '"Tesla K80 (0)","k",3,"ipc","IPC",1,2'),
    ("nvprof-text", "          2   ipc   Executed IPC   1.0   2.0"),
    ("smi-placeholders", "4, 1 W, 2 W"),
    ("smi-nounits", "2026/01/02 03:04:06.678, 1, NVIDIA H200, 10"),
    ("smi-dmon", " 20260102    03:04:06       1    144"),
    ("dcgmi", "GPU 0     0.125        40"),
])
def test_a_ragged_row_is_reported(store, write, shape, row):
    _, text, expected = REPORTS[shape]
    said = store.ingest(write("r", text + row + "\n")).said
    assert f"r:{text.count(chr(10)) + 1}: " in said and "not counted" in said
    assert_holds(store, "r", expected)


@pytest.mark.parametrize("shape, labels, time", [
    ("ncu-long", 'block=1,gpu=0,kernel="k(int, int)",launch=0', "NA"),
    ("ncu-text", 'block=1,gpu=0,kernel="k(int, int)",launch=0', "NA"),
    ("nvprof-text", 'block=1,gpu=0,device=Tesla K80,kernel="k(int, int)",invocations=2', "NA"),
    ("smi-nounits", "gpu=1,device=NVIDIA H200", "03:04:05"),
    ("smi-dmon", "gpu=1", "03:04:05"),
])
def test_labels_and_times(store, write, shape, labels, time):
    store.ingest(write("r", REPORTS[shape][1]))
    first = values(store, "r")[0]
    assert first["labels"] == labels and time in first["time"]


def test_a_name_that_two_sections_use(store, write):
    store.ingest(write("r", lines(NCU_LONG, launch(0, "A", "Throughput", "%", "5"),
                                  launch(0, "B", "Throughput", "byte/s", "9"))))
    assert ["section=B" in row["labels"] for row in values(store, "r")] == [False, True]


def test_real_files(tmp_path, shared):
    with open(shared / "counters/expected.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t")
                if row["file"].startswith(("ncu/", "nvprof/", "nvidia-smi/", "dcgmi/"))]
    assert rows
    for number, name in enumerate(sorted({row["file"] for row in rows})):
        store, (tool, run) = Store(tmp_path / str(number)), name.split("/")
        store.ingest("--strict", shared / "counters" / name)
        assert [row["format"] for row in store.tsv("metrics/runs.tsv")] == [tool]
        found = stats(store, run)
        for row in (row for row in rows if row["file"] == name):
            for key in ("count", "sum", "min", "max"):
                assert Decimal(found[row["metric"], row["unit"]][key]) == Decimal(row[key]), row
