"""PAPI's high-level JSON, LIKWID's tables and MuMMI's export."""
import json

import pytest

from support import parse_tsv


def values(store, run, *columns):
    return [tuple(row[column] for column in ("metric", "value", *columns))
            for row in store.tsv(f"metrics/by-run/{run}/values.tsv")]


def test_published_files(store, shared):
    expected = [line.split("\t")
                for line in (shared / "counters/expected.tsv").read_text().splitlines()
                if line.startswith(("papi_hl/", "likwid/"))]
    assert expected
    for number, file in enumerate(sorted({row[0] for row in expected})):
        alone = type(store)(store.path.with_name(f"store{number}"))
        alone.ingest("--strict", shared / "counters" / file)
        (run,) = alone.tsv("metrics/runs.tsv")
        stats = {row["metric"]: row
                 for row in parse_tsv(alone.cat(f"metrics/by-run/{run['run']}/stats.tsv"))}
        for _, metric, _, *figures in (row for row in expected if row[0] == file):
            assert [stats[metric][key] for key in ("count", "sum", "min", "max")] == figures


def region(name, parent, instructions):
    return {"name": name, "parent_region_id": str(parent), "PAPI_TOT_INS": instructions}


def report(*regions):
    return {"papi_version": "7.1.0.0", "cpu_info": "x", "event_definitions": {},
            "threads": {"4": {"regions": dict(enumerate(regions))}}}


NESTED = report(region("all", -1, "900"), region('a "b"', 0, {"read_1": "7", "region_value": "50"}),
                region("deep", 1, "3"), region("io", 0, str(2**64 - 1)))
NESTED_SUM = {"PAPI_TOT_INS": str(2**64 + 952)}


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"indent": 1, "sort_keys": True},
                                   {"sort_keys": True}])
def test_papi_regions(store, write, style):
    store.ingest("--strict", write("rank_000012.json", json.dumps(NESTED, **style)))
    assert [row[1:] for row in values(store, "rank_000012.json", "labels")] == [
        ("900", "rank=12,thread=4,region=all"),
        ("50", 'rank=12,thread=4,region="a ""b""",parent=all'),
        ("3", 'rank=12,thread=4,region=deep,parent="a ""b"""'),
        (str(2**64 - 1), "rank=12,thread=4,region=io,parent=all")]
    assert store.text("metrics/by-name/instructions/sum") == "900\n"


def test_papi_with_arrays(store, write):
    old = {"cpu in mhz": "1995", "threads": [{"id": "77", "regions": [
        {"name": {"region_count": "2", "cycles": {"total": "30", "read_1": "9"}}},
        {"io": {"cycles": "5"}}]}]}
    store.ingest("--strict", write("rank_3", json.dumps(old, indent=2)))
    assert values(store, "rank_3", "labels") == [
        ("region_count", "2", "rank=3,thread=77,region=name"),
        ("cycles", "30", "rank=3,thread=77,region=name"),
        ("cycles", "5", "rank=3,thread=77,region=io")]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_papi_report(store, write, indent):
    text = json.dumps(report(*(region("r", -1, str(n)) for n in range(15000))), indent=indent)
    store.ingest("--strict", write("p.json", text))
    assert values(store, "p.json", "origin") == [
        ("PAPI_TOT_INS", str(n), f"p.json:{11 + 5 * n if indent else 1}") for n in range(15000)]


def test_a_negative_papi_count(store, write):
    text = ('{"threads":{"0":{"regions":{"0":{"name":"r","parent_region_id":"-1",'
            '"PAPI_TOT_CYC":"1000","PAPI_TOT_INS":"-25"}}}}}\n')
    assert "p.json:1: PAPI_TOT_INS is negative" in store.ingest(write("p.json", text)).err
    assert store.sums("p.json") == {"PAPI_TOT_CYC": "1000", "PAPI_TOT_INS": "-25"}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_cut_papi_report(store, write, indent):
    text = json.dumps(NESTED, indent=indent)
    assert "cut short" in store.ingest(write("p.json", text[:text.index("744073")])).err
    assert store.sums("p.json") == {"PAPI_TOT_INS": "953"}


DRAWN = """\
Region a, b, Group 1: MEM
+-------------------+------------+------------+
|    Region Info    | HWThread 0 | HWThread 8 |
+-------------------+------------+------------+
| RDTSC Runtime [s] |   0.500000 |   0.250000 |
|     call count    |          1 |          2 |
+-------------------+------------+------------+

+--------------+---------+------------+------------+
|     Event    | Counter | HWThread 0 | HWThread 8 |
+--------------+---------+------------+------------+
| CAS_COUNT_RD | MBOX0C0 |         10 |          - |
| CAS_COUNT_RD | MBOX1C0 |         20 |        nan |
+--------------+---------+------------+------------+

+-------------------+---------+-----+-----+-----+-----+
|       Event       | Counter | Sum | Min | Max | Avg |
+-------------------+---------+-----+-----+-----+-----+
| CAS_COUNT_RD STAT | MBOX0C0 |  10 |  10 |  10 |  10 |
+-------------------+---------+-----+-----+-----+-----+

+-------------+------------+------------+
|    Metric   | HWThread 0 | HWThread 8 |
+-------------+------------+------------+
| Clock [MHz] |  2000.5000 |        nan |
+-------------+------------+------------+
"""
DRAWN_SUMS = {"RDTSC Runtime": "0.75", "call count": "3", "CAS_COUNT_RD": "30", "Clock": "2000.5"}

MPIRUN = """\
Region,solve,
Group,1,
Event,Counter,n1:0:0
INSTR_RETIRED_ANY,FIXC0,2000
CPU_CLK_UNHALTED_CORE,FIXC1,1000
Metric,n1:0:0,
CPI,0.5000,
Region,io,
Group,1,
Event,Counter,n1:0:0
INSTR_RETIRED_ANY,FIXC0,100
CPU_CLK_UNHALTED_CORE,FIXC1,400
"""
MPIRUN_SUMS = {"INSTR_RETIRED_ANY": "2100", "CPU_CLK_UNHALTED_CORE": "1400", "CPI": "0.5"}


def numeric(found):
    return {name: float(total) for name, total in found.items()}


def test_likwid_text(store, write):
    store.ingest("--strict", write("l.txt", DRAWN))
    assert numeric(store.sums("l.txt")) == numeric(DRAWN_SUMS)
    assert values(store, "l.txt", "unit", "labels", "reason")[-3:] == [
        ("CAS_COUNT_RD", "NA", "NA", 'block=1,region="a, b",group=MEM,cpu=8,counter=MBOX1C0',
         "nan"),
        ("Clock", "2000.5000", "MHz", 'block=1,region="a, b",group=MEM,cpu=0', "NA"),
        ("Clock", "NA", "MHz", 'block=1,region="a, b",group=MEM,cpu=8', "nan")]


def test_likwid_mpirun_csv(store, write):
    store.ingest("--strict", write("l.csv", MPIRUN))
    assert [row[1:] for row in values(store, "l.csv", "host", "labels")] == [
        (value, "n1", f"block=1,region={name},group=1,rank=0,cpu=0")
        for name, cells in [("solve", ["2000", "1000", "0.5000"]), ("io", ["100", "400"])]
        for value in cells]


def test_a_ragged_likwid_row(store, write):
    said = store.ingest(write("l.csv", MPIRUN.replace("2000", "20,00"))).err
    assert "l.csv:4: expected 3 cells, found 4" in said
    assert store.sums("l.csv")["INSTR_RETIRED_ANY"] == "100"


def test_tools_within_a_program_s_output(store, write):
    papi = "\nPAPI-HL Output:\n" + json.dumps(NESTED, indent=2) + "\n"
    chatter = "Region: north\n" + "step done\n" * 9 + "residual,3\n"
    pieces = [papi.replace('"900"\n', '"900"\n[1] done\n'), DRAWN, MPIRUN, DRAWN, papi]
    store.ingest("--strict", write("slurm-5.out", chatter + chatter.join(pieces) + chatter))
    twice = {name: 2 * total for name, total in numeric(NESTED_SUM | DRAWN_SUMS).items()}
    assert numeric(store.sums("slurm-5.out")) == twice | numeric(MPIRUN_SUMS)


COUNTS = "| frequency | papi_tot_cyc | papi_tot_ins | papi_a | papi_b | papi_c |"
EXPORT = f"""\
app; Big Iron; 8 processors
8 Nodes, 1 Proc/Node
{COUNTS} papiaid | fk_apfid |
|---|---|
| 2.0 | 1000 | 1500 | 10 | 20 | 1 | 71 |
| 1.0 | 2000 | 1500 | 30 | 40 | 2 | 72 |
{COUNTS} nruntime | power_sys | eamomid | fk_apfid |
|---|---|
| 1.0 | 1 | 0.75 | 0.015 | 0.02 | 0.004 | 90.5 | 6 | 72 |
| 2.0 | 1 | 1.5 | 0.01 | 0.02 | 0.003 | 120 | 5 | 71 |
"""
PLACED = {"frequency": 3, "papi_tot_cyc": 3000, "papi_tot_ins": 3000, "nruntime": 0.007,
          "power_sys": 210.5, "runtime": 11}


@pytest.mark.parametrize("options, names, warning", [
    ([], ["unaligned_01", "unaligned_02"], "Name them, in order, with --columns"),
    (["--columns", "x"], ["unaligned_01", "unaligned_02"], "--columns has 1 name, but needs 2"),
    (["--columns", "papi_a,papi_c"], ["papi_a", "papi_c"], None)])
def test_mummi_with_dropped_cells(store, write, options, names, warning):
    said = store.ingest(*options, write("m.txt", EXPORT)).err
    assert said.count("m.txt:") == bool(warning) and (warning or "") in said
    assert numeric(store.sums("m.txt")) == PLACED | dict(zip(names, [40, 60]))
    assert [row[1:] for row in values(store, "m.txt", "labels") if row[0] == "runtime"] == [
        (seconds, f"application=app,system=Big Iron,processors=8,fk_apfid={run}")
        for seconds, run in [("8", 72), ("3", 71)]]


def test_mummi_with_all_cells(store, write):
    store.ingest("--strict", write("m.txt", EXPORT.replace(" papi_b |", "")))
    assert numeric(store.sums("m.txt")) == PLACED | {"papi_a": 40, "papi_c": 60}


def test_mummi_without_a_power_cell(store, write):
    said = store.ingest(write("m.txt", EXPORT.replace(" 90.5 |", ""))).err
    assert "m.txt:9: " in said
    assert store.sums("m.txt")["power_sys"] == "120"


def test_the_published_mummi_export(store, shared):
    assert store.ingest(shared / "models/mummi-stream.txt").err.count("--columns") == 1
    found = numeric(store.sums("mummi-stream.txt"))
    assert sum(name.startswith("unaligned_") for name in found) == 30
    assert round(found["papi_tot_ins"] / found["papi_tot_cyc"], 4) == 1.1829
    assert (round(found["runtime"], 2), found["power_sys"]) == (517.58, 249.146757)


@pytest.mark.parametrize("text", [json.dumps(NESTED, indent=2), DRAWN, MPIRUN, EXPORT],
                         ids=["papi", "likwid", "likwid-csv", "mummi"])
def test_growth(store, write, text):
    store.ingest(write("whole", text))
    for cut in [*range(len(text) // 3, len(text), 23), len(text)]:
        store.ingest(write("grown", "\n" + text[:cut]))
    assert values(store, "grown", "labels") == values(store, "whole", "labels")
