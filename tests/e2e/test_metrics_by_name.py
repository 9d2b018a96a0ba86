"""metrics/by-name, and PAPI's directories, against Python's own arithmetic."""
import json
import os
import random
import shutil
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from support import run

SVG = "{http://www.w3.org/2000/svg}"
LDMS = "#Time,Time_usec,ProducerName,component_id,job_id,app_id,rx_bytes#eth0\n"


def figures(store, metric):
    return [store.text(f"metrics/by-name/{metric}/{name}") for name in ("sum", "min", "max", "avg")]


def plot(store, metric):
    svg = ElementTree.fromstring(store.cat(f"metrics/by-name/{metric}/plot.svg"))
    return svg, [text.text for text in svg.iter(f"{SVG}text")]


def rank(instructions):
    region = {"name": "r", "parent_region_id": "-1", "cycles": "7", "PAPI_TOT_CYC": "1000",
              "PAPI_TOT_INS": str(instructions)}
    return json.dumps({"threads": {"0": {"regions": {"0": region}}}}, indent=1) + "\n"


def test_the_names_of_all_tools_meet(store, write):
    rng = random.Random(5)
    columns = {name: [rng.randrange(2**64) for _ in range(50)]
               for name in ("instructions", "PAPI_TOT_INS", "cpu_core/instructions:u/")}
    store.ingest(*[write(f"{n}.csv", "".join(f"{cell}\n" for cell in [name, *cells, "N/A"]))
                   for n, (name, cells) in enumerate(columns.items())])
    numbers = sum(columns.values(), [])
    found = figures(store, "instructions")
    assert found[:3] == [f"{f(numbers)}\n" for f in (sum, min, max)]
    assert abs(Fraction(found[3]) - Fraction(sum(numbers), len(numbers))) <= 1
    assert [(row["run"], row["count"], row["missing"], int(row["sum"]))
            for row in store.tsv("metrics/by-name/instructions/runs.tsv")] == [
        (f"{n}.csv", "50", "1", sum(cells)) for n, cells in enumerate(columns.values())]
    rows = store.tsv("metrics/by-name/instructions/values.tsv")
    assert [int(row["value"]) for row in rows if row["value"] != "NA"] == numbers
    assert (rows[-1]["labels"], rows[-1]["origin"], rows[-1]["written_as"]) == (
        "pmu=cpu_core,modifiers=u", "2.csv:52", "cpu_core/instructions:u/")
    assert store.refusal("metrics/by-name/cycles")


def test_papis_timer_is_not_cycles(store, write):
    store.ingest(write("rank_0.json", rank(1)),
                 write("a.csv", "cycles,real_time_nsec\n20,5\n"), write("b.csv", "cycles\n300\n"))
    assert (figures(store, "cycles")[0], figures(store, "wall_cycles")[0]) == ("1300\n", "27\n")
    assert [row["value"] for row in store.tsv("metrics/by-name/wall_cycles/values.tsv")] == [
        "20", "7"]


def test_units_are_converted_or_give_na(store, write):
    store.ingest(write("a.csv", "wait [ms],size [KiB],flow [W],gone\n1500,2,3,N/A\n"),
                 write("b.csv", "wait [s],size [B],flow [s]\n2,1,4\n"))
    assert figures(store, "wait") == ["3.5\n", "1.5\n", "2\n", "1.75\n"]
    assert figures(store, "size")[0] == "2049\n"
    assert figures(store, "flow") == ["NA\n"] * 4
    assert [(row["unit"], row["sum"]) for row in store.tsv("metrics/by-name/flow/runs.tsv")] == [
        ("W", "3"), ("s", "4")]
    assert "not drawn: 1 in other units" in plot(store, "flow")[1][1]


def test_a_total_is_not_counted_again(store, write):
    store.ingest(write("a.csv", "kernel,cycles\na,1\nb,2\nTotal,3\n"))
    assert figures(store, "cycles")[:3] == ["3\n", "1\n", "2\n"]
    assert len(store.tsv("metrics/by-name/cycles/values.tsv")) == 2


def test_a_cumulative_counter_gives_its_increases(store, write):
    def rows(host, readings):
        return [f"{time}.0,0,{host},1,42,0,{n}\n" for time, n in readings]

    store.ingest(write("a.csv", LDMS + "".join(
        rows("n1", [(10, 1000), (20, 1500), (30, 200), (40, 600)]))))
    name = store.tsv("metrics/by-run/a.csv/stats.tsv")[-1]["metric"]
    directory, = [entry for entry in store.ls("metrics/by-name") if name in entry]
    assert figures(store, directory.rstrip("/@"))[0] == "900\n"
    assert [row["reason"] for row in store.tsv(f"metrics/by-name/{name}/values.tsv")] == [
        "first reading", "NA", "counter went down", "NA"]
    mixed = rows("n1", [(20, 7), (10, 5), (30, 8)]) + rows("n2", [(10, 100), (20, 150)])
    store.ingest(write("b.csv", LDMS + "".join(mixed[i] for i in (0, 3, 1, 4, 2))))
    assert figures(store, name)[:3] == ["953\n", "1\n", "500\n"]


def test_a_plot_over_time_is_bounded_and_keeps_text_as_text(store, write):
    store.ingest(write("<a&>.csv", "timestamp,host,power [W]\n" + "".join(
        f"{1798200000 + second},n{host},{100 * host + second % 7}\n"
        for second in range(3000) for host in range(9))))
    svg, texts = plot(store, "power")
    lines = [line.get("points").split() for line in svg.iter(f"{SVG}polyline")]
    assert [len(points) for points in lines] == [400] * 6
    assert {"<a&>.csv n8", "range of 3 more series"} <= set(texts)


def test_a_plot_compares_runs_without_times(store, write):
    store.ingest(*[write(f"r{n}.csv", f"cycles\n{n}\n{n}\n") for n in range(1, 34)])
    texts = plot(store, "cycles")[1]
    assert texts[texts.index("r33.csv") + 1] == "66"
    assert texts[-1] == "and 3 more runs in between, from 32 to 36"


def test_a_plot_aligns_runs_that_lie_far_apart(store, write):
    def table(name, *seconds):
        return write(name, "timestamp,cycles\n" + "".join(f"{1798200000 + s},1\n" for s in seconds))

    store.ingest(table("a.csv", 0), table("b.csv", 5000))
    assert plot(store, "cycles")[1][1] == "The sum in each run"
    store.ingest(table("c.csv", 100, 110), table("d.csv", 9000, 9010))
    lines = [line.get("points") for line in plot(store, "cycles")[0].iter(f"{SVG}polyline")]
    assert lines[2] == lines[3] and len(lines[2].split()) == 2


def test_a_backup_ends_and_has_the_links(store, write, tmp_path):
    if not shutil.which("rsync"):
        pytest.skip("rsync is not installed")
    long_name = "x" * 300
    store.ingest(write("a.csv", f"PAPI_TOT_INS,cycles:u,.a/b,{long_name}\n6,4,1,2\n"))
    with store.mount() as mount:
        run("rsync", "-a", mount / "metrics", tmp_path)
        assert os.readlink(mount / "metrics/by-name/INSTR_RETIRED_ANY") == "instructions"
    names = tmp_path / "metrics/by-name"
    assert {path.name: os.readlink(path) for path in names.iterdir() if path.is_symlink()} == {
        "PAPI_TOT_INS": "instructions", "cycles:u": "cycles"}
    assert sorted((path / "sum").read_text() for path in names.iterdir()) == [
        f"{n}\n" for n in (1, 2, 4, 4, 6, 6)]
    assert sorted(os.listdir(names / "cycles")) == [
        "avg", "max", "min", "runs.tsv", "sum", "values.tsv"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_papi_directory_is_one_run(store, write, order):
    files = [write(f"{place}/rank_{n}.json", rank(count)) for place, n, count in [
        ("a/out", 0, 1), ("b/out", 0, 10), ("a/out", 1, 2), ("b/out", 1, 20), ("big", 2, 100),
        ("big", 10, 200), ("lone", 7, 1000)]]
    for path in files[::order]:
        store.ingest(path)
    assert [(row["run"], row["sum"]) for row in store.tsv("metrics/by-name/instructions/runs.tsv")
            ] == [("a/out", "3"), ("b/out", "30"), ("big", "300"), ("rank_7.json", "1000")]
    assert [row["run"] for row in store.tsv("metrics/runs.tsv")] == [
        "a/out", "b/out", "big", "rank_7.json"]
    for name, total in ("big", "300"), ("a%2Fout", "3"), ("rank_10.json", "200"):
        assert [row["sum"] for row in store.tsv(f"metrics/by-run/{name}/stats.tsv")
                if row["metric"] == "PAPI_TOT_INS"] == [total]


def scrape(second, *readings):
    return "# TYPE work_total counter\n" + "".join(
        f'work_total{{hostname="n1",jobid="{job}"}} {n} {1700000000 + second}000\n'
        for job, n in enumerate(readings, 1))


def test_two_jobs_on_a_host_are_two_series(store, write):
    store.ingest(write("a.prom", scrape(0, 10, 5000) + scrape(10, 13, 5004)))
    assert figures(store, "work_total")[0] == "7\n"


def test_a_counter_is_followed_from_file_to_file(store, write):
    store.ingest(write("a.prom", scrape(20, 19, 2)), write("b.prom", scrape(0, 10, 5000)),
                 write("c.prom", scrape(10, 13, 5004) + scrape(15, 14, 5005)))
    assert figures(store, "work_total")[0] == "14\n"
    assert [row["sum"] for row in store.tsv("metrics/by-name/work_total/runs.tsv")] == [
        "5", "NA", "9"]
