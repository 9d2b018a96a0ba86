"""Tables of counters, against Python's own arithmetic."""
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from support import parse_tsv


def values(store, run):
    return store.tsv(f"metrics/by-run/{run}/values.tsv")


def random_rows(count):
    rng = random.Random(count)
    return [[f"k{rng.randrange(9)}", str(rng.randrange(2**64)), str(rng.randrange(-999, 999)),
             f"{rng.uniform(-9, 900):.{rng.randrange(7)}f}",
             rng.choice([f"{rng.uniform(1, 9):.4f}e{rng.randrange(-9, 9)}", "N/A", ""])]
            for _ in range(count)]


NAMES = ["kernel", "cycles", "delta", "seconds", "rate"]


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in [NAMES, *rows])


def assert_holds(store, run, rows):
    found = store.stats(run)
    assert list(found) == NAMES[1:]
    for name, cells in list(zip(NAMES, zip(*rows)))[1:]:
        numbers = [Fraction(cell) for cell in cells if cell not in ("", "N/A")]
        row = found[name]
        assert (int(row["count"]), int(row["missing"])) == (len(numbers), len(rows) - len(numbers))
        assert [Fraction(row[key]) for key in ("sum", "min", "max")] == [
            sum(numbers), min(numbers), max(numbers)]
        assert float(row["avg"]) == pytest.approx(float(sum(numbers) / len(numbers)), rel=1e-13)
    assert [(row["metric"], row["value"] != "NA" and Decimal(row["value"]), row["labels"],
             row["origin"]) for row in values(store, run)] == [
        (name, cell not in ("", "N/A") and Decimal(cell), f"kernel={row[0]}", f"{run}:{line}")
        for line, row in enumerate(rows, 2) for name, cell in zip(NAMES[1:], row[1:])]


def test_a_table_of_several_segments(store, write):
    rows = random_rows(70000)
    store.ingest("--strict", write("t.csv", as_csv(rows)))
    assert_holds(store, "t.csv", rows)


def test_a_growing_table_counts_each_value_once(store, write):
    rows = random_rows(3000)
    text = as_csv(rows)
    line_end = text.index("\n", 90000)
    cuts = [10, 200, line_end - 1, line_end, line_end + 1, line_end + 9, len(text) - 1]
    for cut in sorted(cuts + random.Random(1).sample(range(len(text)), 12)) + [len(text)] * 2:
        store.ingest(write("t.csv", text[:cut]))
    assert_holds(store, "t.csv", rows)


def test_growth_at_every_byte_of_quoted_lines(store, write):
    text = 'note,n\nx,1\n"a\nb\nc",20\ny,300\n'
    for cut in range(1, len(text) + 1):
        store.ingest(write("t.csv", text[:cut]))
    assert [(row["value"], row["labels"], row["origin"]) for row in values(store, "t.csv")] == [
        ("1", "note=x", "t.csv:2"), ("20", r"note=a\nb\nc", "t.csv:3"),
        ("300", "note=y", "t.csv:6")]
    assert store.sums("t.csv") == {"n": "321"}


@pytest.mark.parametrize("text", [
    "k\ta\tb\nx\t1000\t0.5\ny\t2000\t1.25\n",
    "\ufeffk,a,b\r\nx,1000,0.5\r\ny,2000,1.25",
    "sep=;\nk;a;b\nx;1.000;0,5\ny;2.000;1,25\n",
    'k,a,b\n"x, ""1""","1,000","0.5"\ny,2 000,1.25\n',
    "Report,,\n# by me, today\n\nk,a,b\nx,1000,0.5\n\n# a note\ny,2000,1.25\n,,\n",
    "k, a , b\nx, 1000 , 0.5\nk, a , b\ny, 2e3 , 1.25\n",
    "k,a,b\nx,1000,0.5,\ny,2000,1.25,\n",
    "k,a,b,\nx,1000,0.5,\ny,2000,1.25,\n",
    ",a,b\n0,1000,0.5\n1,2000,1.25\n",
    "#a,b\n1000,0.5\n2000,1.25\n",
    "k,a,b\n,B,s\nx,1000,0.5\ny,2000,1.25\n",
    "k,a,b\nx,1000,0.5\ny,2000,1.25\nTotal,3000,1.75\n",
])
def test_ways_to_save_one_table(store, write, text):
    store.ingest("--strict", write("t", text))
    assert store.sums("t") == {"a": "3000", "b": "1.75"}
    assert len(values(store, "t")) == 4


def test_missing_is_never_zero(store, write):
    store.ingest("--strict", write("t.csv", "index, power [W], fan [%]\n0, 100.50 W, [N/A]\n"
                                            "1, <not counted>, -\n2, , [N/A]\n"))
    assert store.text("metrics/by-run/t.csv/stats.tsv") == (
        "metric\tunit\tcount\tmissing\tsum\tmin\tmax\tavg\n"
        "power\tW\t1\t2\t100.5\t100.5\t100.5\t100.5\nfan\t%\t0\t3\tNA\tNA\tNA\tNA\n")
    assert [(row["value"], row["reason"]) for row in values(store, "t.csv")[::2]] == [
        ("100.50", "NA"), ("NA", "<not counted>"), ("NA", "empty")]


def test_units_and_repeated_names_stay_apart(store, write):
    store.ingest(write("t.csv", "t,n,n\n5 ms,1,10\n2 s,2,20\n7ms,3,30\n"))
    assert [(row["metric"], row["unit"], row["sum"])
            for row in store.tsv("metrics/by-run/t.csv/stats.tsv")] == [
        ("t", "ms", "12"), ("n", "NA", "6"), ("n#3", "NA", "60"), ("t", "s", "2")]


@pytest.mark.parametrize("text, message, expected", [
    ("a,b\n1,2\n3\n5,6\n", "t.csv:3: expected 2 cells, found 1", ("6", "8")),
    ("a,b\n1,2\n3,4,5\n5,6\n", "t.csv:3: expected 2 cells, found 3", ("6", "8")),
    ('a,b\n1,2\n3,"4\n5,6\n', "t.csv:3: a quote is not closed", ("6", "8")),
    ("a,b\n1,2\n3,oops\n5,6\n", 't.csv:3: column b: "oops" is not a number', ("9", "8")),
    ('a,b\n1,"1,234"\n', "t.csv:2: 1,234 is ambiguous", ("1", "1234")),
    ("a;b\n1;1,234\n", "t.csv:2: 1,234 is ambiguous", ("1", "1.234")),
    ("a;b\n1.5;2.5\n1;2,5\n", "t.csv:3: column b: \"2,5\" has another decimal", ("2.5", "2.5")),
    ("a,b\n1,20\nb,a\n30,4\n", "t.csv:3: another header", ("5", "50")),
])
def test_doubt_is_reported_with_its_line(store, write, text, message, expected):
    assert message in store.ingest(write("t.csv", text)).err
    assert store.sums("t.csv") == dict(zip("ab", expected))
    assert store.lines() == text.encode()


def test_the_widest_table_and_one_wider(store, write):
    def table(width):
        return "\t".join(f"event_{n}" for n in range(width)) + "\n" + "\t".join("1" * width) + "\n"

    store.ingest("--strict", write("wide.tsv", table(65536)))
    assert store.sums("wide.tsv") == {f"event_{n}": "1" for n in range(65536)}
    assert "wider.tsv:1: more than the limit" in store.ingest(write("wider.tsv", table(65537))).err


@pytest.mark.parametrize("text", [
    "2026-01-02 10:00:00,123 INFO start, ok\n2026-01-02 10:00:01,456 INFO step, 1\n",
    "Starting, please wait\nread 3 files\nwrote 2 files\nexit, 0\ndone\n",
    "JobID|State|NCPUS\n1|COMPLETED|4\n",
])
def test_other_text_is_no_run(store, write, text):
    store.ingest(write("out", text))
    assert store.tsv("metrics/runs.tsv") == []
    assert "no counters" in store.refusal("metrics/by-run/out/stats.tsv")


def test_through_a_mount(store, write):
    store.ingest(write("b.csv", "timestamp,host,job_id,=x,rank,-n\n"
                                '2026-01-02T10:00:00.5+01:00,cn1,7,"a,b",0,-5\n'
                                "1767344401,cn2,7,\x1b[31m,1,6\n"),
                 write("a,1.tsv", "x\ty\n1\t2\n"))
    with store.mount() as mnt:
        assert sorted(run.name for run in (mnt / "metrics/by-run").iterdir()) == [
            "a%2C1.tsv", "b.csv"]
        assert (mnt / "metrics/by-run/a%2C1.tsv/stats.tsv").is_file()
        assert (mnt / "metrics/runs.tsv").read_text() == (
            "run\tformat\tjob\thost\tmetrics\tvalues\n"
            "a,1.tsv\ttable\tNA\tNA\t2\t2\nb.csv\ttable\t7\tNA\t1\t2\n")
        rows = parse_tsv((mnt / "metrics/by-run/b.csv/values.tsv").read_bytes())
    assert [list(row.values())[:7] for row in rows] == [
        [r"\x2dn", "-5", "NA", "2026-01-02T09:00:00.500000+00:00", "cn1", "7",
         r'\x22=x"="a,b",rank=0'],
        [r"\x2dn", "6", "NA", "2026-01-02T09:00:01.000000+00:00", "cn2", "7",
         r'\x22=x"=\x1b[31m,rank=1']]


def test_real_tables(store, shared):
    store.ingest(shared / "counters/table")
    expected = [row for row in parse_tsv((shared / "counters/expected.tsv").read_bytes())
                if row["file"].startswith("table/")]
    assert expected
    for row in expected:
        found = store.stats(row["file"].removeprefix("table/"))[row["metric"]]
        for key in ("count", "sum", "min", "max"):
            assert Decimal(found[key]) == Decimal(row[key]), row


def test_a_long_tables_sizes_are_known_before_its_files_are_written(store, write):
    rng = random.Random(4)

    def cell():
        return rng.choice([rng.randrange(10**rng.randrange(1, 16)), 10**rng.randrange(12), 0, -7,
                           "N/A", "", f"{rng.random():.{rng.randrange(9)}f}", "2e3", "1e-30"])

    header = "timestamp,host,kernel,cycles,instructions,time [ms],power\n"
    store.ingest(write("t.csv", header + "".join(
        f'{1798200000 + n / 4},n{n % 3},"k\t,{n % 11}",{cell()},{cell()},{cell()},{cell()}\n'
        for n in range(12000))))
    with store.mount() as mount:
        for name, rows in ("values.tsv", 48001), ("table.tsv", 12001), ("per-cycle.tsv", 12001):
            path = mount / "metrics/by-run/t.csv" / name
            assert path.stat().st_size == len(path.read_bytes())
            assert path.read_bytes().count(b"\n") == rows
