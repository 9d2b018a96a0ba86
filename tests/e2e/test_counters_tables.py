"""Prometheus, LDMS and sadf files, and the rarer kinds of plain table."""
from decimal import Decimal

import pytest

from support import parse_tsv


def values(store, run, *columns):
    return [tuple(row[name] for name in columns)
            for row in store.tsv(f"metrics/by-run/{run}/values.tsv")]


def formats(store):
    return [row["format"] for row in store.tsv("metrics/runs.tsv")]


SCRAPE = r"""# HELP cpu_seconds Time, in "seconds"
# TYPE cpu_seconds counter
cpu_seconds{manager="slurm",uuid="41",hostname="n1"} %s 1700000000500
# TYPE DCGM_FI_DEV_MEMORY_TEMP gauge
DCGM_FI_DEV_MEMORY_TEMP{gpu="0",Hostname="n2",hpc_job="42"} 9223372036854775794
DCGM_FI_DEV_MEMORY_TEMP{gpu="1",Hostname="n2",hpc_job="42"} 3.1e+01
odd { path = "a\"}\\b" , job="7", instance="n3:9100", node="0", } NaN
{"my.load"} -1.5 1700000001.25 # {trace="x"} 1
"""
LDMS = """#Time,Time_usec,ProducerName,component_id,job_id,app_id,rx_bytes#eth0,MemFree
10.0,0,n1,1,42,0,1000,9
10.5,500000,n2,2,0,0,7,8
20.0,0,n1,1,42,0,1500,7
30.0,0,n1,1,42,0,200,6
40.0,0,n1,1,42,0,600,5
"""
SADF = """n1;-1;2026-01-02 03:00:00 UTC;LINUX-RESTART\t(2 CPU)
# hostname;interval;timestamp;CPU;%usr
n1;10;2026-01-02 03:00:10 UTC;-1;15.00
n1;10;2026-01-02 03:00:10 UTC;0;10.00
n1;10;2026-01-02 03:00:10 UTC;1;20,50
n1;-1;2026-01-02 03:00:11 UTC;COM a note; with more
# hostname;interval;timestamp;INTR;CPU*
n1;10;2026-01-02 03:00:10 UTC;sum;9.00;4.00;5.00
n1;10;2026-01-02 03:00:10 UTC;0;3.00;1.00;2.00
n1;10;2026-01-02 03:00:10 UTC;8;6.00;6.00
# hostname;interval;timestamp;tps
n1;10;2026-01-02 03:00:10 UTC;7.00
# hostname;interval;timestamp;DEV;tps
n1;10;2026-01-02 03:00:10 UTC;sda;7.00
"""


def test_prometheus(store, write):
    store.ingest("--strict", write("m", SCRAPE % 5))
    assert formats(store) == ["prometheus"]
    assert values(store, "m", "value", "host", "job", "reason") == [
        ("5", "n1", "41", "NA"), ("NA", "n2", "42", "9223372036854775794"),
        ("31", "n2", "42", "NA"), ("NA", "n3", "NA", "NaN"), ("-1.5", "NA", "NA", "NA")]
    assert values(store, "m", "labels")[3] == (r'instance=n3:9100,job=7,node=0,path="a""}\\b"',)
    times = [time for time, in values(store, "m", "time")]
    assert "22:13:20" in times[0] and times[1] == "NA" and "22:13:21" in times[4]


def test_prometheus_reports_resets_and_bad_lines(store, write):
    said = store.ingest(write("m", SCRAPE % 5 + SCRAPE % 2 + 'x{a="b} 1\nx 1 2 3\n')).err
    assert "m:11: cpu_seconds fell from 5 to 2" in said
    assert "m:17: expected labels" in said and "m:18: expected at most a time" in said
    assert store.sums("m")["cpu_seconds"] == "7"


def test_ldms_reports_one_reset(store, write):
    said = store.ingest(write("net", LDMS)).err
    assert said.count("was reset") == 1 and "net:5: rx_bytes#eth0 fell from 1500 to 200" in said
    assert formats(store) == ["ldms"]
    assert store.sums("net") == {"rx_bytes#eth0": "3307", "MemFree": "35"}
    rows = values(store, "net", "host", "job", "labels", "time")
    assert rows[0][:3] == ("n1", "42", "component_id=1,app_id=0")
    assert rows[2][:2] == ("n2", "NA") and "00:00:10" in rows[2][3]


def test_sadf_counts_no_total_twice(store, write):
    store.ingest("--strict", write("sa", SADF))
    assert formats(store) == ["sadf"]
    assert {name: Decimal(total) for name, total in store.sums("sa").items()} == {
        "%usr": Decimal("30.5"), "intr/s": 9, "CPU*": 9, "tps": 7}
    assert ("tps", "n1", "device=sda") in values(store, "sa", "metric", "host", "labels")
    ragged = SADF + "n1;10;2026-01-02 03:00:20 UTC;sda;1.00;2.00\n"
    assert "sa:15: expected 5 cells, found 6" in store.ingest(write("sa", ragged)).err


@pytest.mark.parametrize("text", [SCRAPE % 5 + SCRAPE % 6, LDMS, SADF])
def test_growth(store, write, tmp_path, text):
    for cut in [*range(text.index("\n", 100) + 1, len(text), 37), len(text)]:
        store.ingest(write("grown", text[:cut]))
    at_once = type(store)(tmp_path / "at-once")
    at_once.ingest(write("whole", text))
    columns = ("metric", "value", "time", "host", "job", "labels")
    assert values(store, "grown", *columns) == values(at_once, "whole", *columns)


def test_ragged_markdown_rows(store, write):
    said = store.ingest(write("t", "| papi_tot_cyc | papi_tot_ins | papi_l1_tcm |\n|---|---|---|\n"
                              "| 100 | 200 | 3 |\n| 100 | 200 |\n| 100 | 200 | 3 | 4 | 5 |\n")).err
    assert "t:4: expected 3 cells, found 2" in said and "t:5: expected 3 cells, found 5" in said
    assert store.sums("t") == {"papi_tot_cyc": "100", "papi_tot_ins": "200", "papi_l1_tcm": "3"}


def test_markdown_among_prose(store, write):
    store.ingest("--strict", write("t.md", "# Results\n\nWe ran it, twice.\n\nk | `a` | b\\_c\n"
                                   ":-|-:|:-:\nx\\|y | **1** | 2\nz | 3 |  4\n\nThat is all.\n"))
    assert store.sums("t.md") == {"a": "4", "b_c": "6"}
    assert values(store, "t.md", "labels")[0] == ("k=x|y",)


def test_a_manual_with_a_table_is_no_run(store, write):
    text = "Some prose.\n" * 20 + "| flag | default | meaning |\n|-|-|-|\n| n | 3 | tries |\n"
    store.ingest("--strict", write("manual.md", text))
    assert formats(store) == []


def test_a_line_over_64_kib(store, write):
    names = [f"papi_event_{n:04}" for n in range(1, 6001)]
    store.ingest("--strict", write("t", "\t".join(names) + "\n" + "\t".join("1" * 6000) + "\n"))
    assert store.sums("t") == dict.fromkeys(names, "1")


@pytest.mark.parametrize("text", [
    "1,2\n3,4\n", "1\t2\n3\t4\n", "x,y,z\n1,2\n3,4\n", "x;y\n1;2\n3;4"])
def test_columns_name_a_table(store, write, text):
    store.ingest("--columns", "a,b [W]", write("t.csv", text))
    assert store.sums("t.csv") == {"a": "4", "b": "6"}


@pytest.mark.parametrize("flags, text, message", [
    ([], "1,2\n3,4\n", "--columns"),
    (["--columns", "a,b,c"], "1,2\n3,4\n", "rows of 2 cells"),
    ([], "x,y,z\n1,2\n3,4\n", "rows of 2 cells"),
])
def test_an_unread_table_says_why(store, write, flags, text, message):
    assert message in store.ingest(*flags, write("t.csv", text)).err
    assert formats(store) == []


def test_rows_that_end_in_cr(store, write):
    store.ingest("--strict", write("t", "a,b\r" + "".join(f"{n},1\r" for n in range(20000))))
    assert store.sums("t") == {"a": str(sum(range(20000))), "b": "20000"}
    assert values(store, "t", "value")[::2] == [(str(n),) for n in range(20000)]
    assert "only 65,536 rows" in store.ingest(write("u", "a,b\r" + "1,2\r" * 70000)).err


def test_a_fenced_table_with_a_spreadsheets_dates(store, write):
    store.ingest("--strict", write("t", "```csv\ndate,a\n46095.5,1\n46096,2\n```\n"))
    assert store.sums("t") == {"a": "3"}


def test_units_in_parentheses(store, write):
    store.ingest("--strict", write("t.csv", "Run(#),A15 Power(W),CPU(4),t (min)\n1,.5,2,3\n"))
    assert values(store, "t.csv", "metric", "unit", "labels") == [
        (name, unit, "Run(#)=1")
        for name, unit in [("A15 Power", "W"), ("CPU(4)", "NA"), ("t (min)", "NA")]]


def test_a_negative_count_is_kept_and_reported(store, write):
    said = store.ingest(write("t.csv", "PAPI_TOT_INS,offset\n5,-1\n-25,-2\n")).err
    assert "t.csv:3: column PAPI_TOT_INS has a negative count" in said and "offset" not in said
    assert store.sums("t.csv") == {"PAPI_TOT_INS": "-20", "offset": "-3"}


@pytest.mark.parametrize("tool", ["prometheus", "ldms", "sadf"])
def test_real_files(store, shared, tool):
    store.ingest("--strict", shared / "counters" / tool)
    assert set(formats(store)) == {tool}
    expected = [row for row in parse_tsv((shared / "counters/expected.tsv").read_bytes())
                if row["file"].startswith(tool + "/")]
    assert expected
    for row in expected:
        found = store.stats(row["file"].partition("/")[2])[row["metric"]]
        for key in ("count", "sum", "min", "max"):
            assert Decimal(found[key]) == Decimal(row[key]), row


def test_a_real_table_of_power(store, shared):
    path = shared / "models/xu3_parsec_a15.tsv"
    store.ingest("--strict", path)
    power = store.stats(path.name)["A15 Power"]
    assert power["unit"] == "W" and len(store.stats(path.name)) == 19
    assert Decimal(power["sum"]) == sum(Decimal(row["A15 Power(W)"])
                                        for row in parse_tsv(path.read_bytes()))


CHATTER = "".join(f"step {n}\nsolving, please wait\n" for n in range(30))


@pytest.mark.parametrize("text", [
    SCRAPE.partition("odd")[0] % 5, SADF, ",n,cycles\n0,4,5\n1,6,7\n",
    "# hostname;interval;timestamp;power\nn1;10;2026-01-02 03:00:10 UTC;7\n",
    LDMS.replace(",200,", ",1600,").replace(",600,", ",1700,"),
    "kernel,cycles,instructions\na,10,20\nb,30,N/A\n", "size\tPAPI_TOT_CYC\n1\t5\n",
    "| kernel | GFLOPS |\n|---|---|\n| a | 1.5 |\n| b | 2 |\n"])
def test_among_a_programs_output(store, write, text):
    store.ingest("--strict", write("alone", text))
    store.ingest("--strict", "--job", "9", write("out", CHATTER + text + CHATTER))
    assert store.stats("out") == store.stats("alone")
    assert len(set(formats(store))) == 1


def test_printed_tables_end_at_the_programs_next_line(store, write):
    said = store.ingest(write("out", CHATTER + "cycles,n\n1,2\n3,4,5\n6,7\ndone\n8,9\n" + CHATTER
                              + "n,cycles\n10,20\n")).err
    assert "out:63: expected 2 cells" in said and "out:66: other lines part" in said
    assert store.sums("out") == {"cycles": "27", "n": "19"}


def test_a_manual_with_numbers_is_no_run_but_a_report_is(store, write):
    prose = "Some prose.\n\n" * 20
    limits = "| queue | nodes | hours |\n|-|-|-|\n| a | 3 | 4 |\n\n"
    limits += "| flag | use |\n|-|-|\n| n | x |\n"
    store.ingest("--strict", write("manual.md", prose + limits + prose))
    assert formats(store) == []
    store.ingest("--strict", write("r.md", prose + "| k | cycles |\n|-|-|\n| a | 3 |\n\n" + limits))
    assert store.sums("r.md") == {"cycles": "3"}
