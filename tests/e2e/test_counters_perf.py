"""The three forms of perf stat."""
from decimal import Decimal

import pytest

from support import EXAMPLES, parse_tsv

TEXT = """\
 Performance counter stats for './solve':

          1,101.01 msec task-clock                #    0.999 CPUs utilized
             4,000      cycles:u                  #    3.308 GHz         ( +-  0.92% )  (29.45%)
         6,000,000      instructions              #    1.50  insn per cycle
                                                  #    0.27  stalled cycles per insn  (50.00%)
   <not supported>      LLC-loads
             1,234      cpu/event=0x3c,umask=0x0/
            271.49 Joules power/energy-pkg/

       1.250000000 seconds time elapsed

       1.047000000 seconds user
       0.003000000 seconds sys
"""
TEXT_SUMS = {"task-clock": "1101.01", "cycles:u": "4000", "instructions": "6000000",
             "LLC-loads": None, "cpu/event=0x3c,umask=0x0/": "1234", "power/energy-pkg/": "271.49",
             "elapsed": "1.25", "user": "1.047", "sys": "0.003"}
INTERVALS = """\
# started on Fri Dec 25 11:44:05 2026

     0.500000000,CPU0,300,,cycles,500000,100.00,,
     0.500000000,CPU1,700,,cycles,250000,50.00,,
     0.500000000,CPU0,30,,instructions,500000,100.00,0.10,insn per cycle
     0.500000000,CPU0,,,,,,0.27,stalled cycles per insn
     0.500000000,CPU1,70,,instructions,500000,100.00,0.10,insn per cycle
     1.250000000,CPU0,100,,cycles,500000,100.00,,
     1.250000000,CPU1,200,,cycles,500000,100.00,,
"""


def table(store, run, name):
    return store.tsv(f"metrics/by-run/{run}/{name}")


def sums(store, run="p"):
    return {row["metric"]: None if row["count"] == "0" else f"{Decimal(row['sum']).normalize():f}"
            for row in table(store, run, "stats.tsv")}


def labels(store, metric, run="p"):
    return [row["labels"] for row in table(store, run, "values.tsv") if row["metric"] == metric]


def ingest_quietly(store, path):
    assert f"{path.name}:" not in store.ingest(path).err


def in_locale(text, group, mark):
    return "".join({",": group, ".": mark}.get(c, c) if text[i - 1].isdigit() and
                   text[i + 1:i + 2].isdigit() else c for i, c in enumerate(text))


def test_real_files(store, shared):
    expected = parse_tsv((shared / "counters/expected.tsv").read_bytes())
    for path in (shared / "counters/perf").iterdir():
        ingest_quietly(store, path)
    for want in (row for row in expected if row["file"].startswith("perf/")):
        got, = (row for row in table(store, want["file"][5:], "stats.tsv")
                if row["metric"] == want["metric"])
        assert got["unit"] == (want["unit"] or "NA"), want
        for column in ("count", "sum", "min", "max"):
            assert Decimal(got[column]) == Decimal(want[column]), want


@pytest.mark.parametrize("group, mark", [
    (",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("\u00a0", ","), ("'", "."),
    ("\u2019", "."), ("", "."), ("", ",")])
def test_text_in_any_locale(store, write, group, mark):
    ingest_quietly(store, write("p", in_locale(TEXT, group, mark)))
    assert sums(store) == TEXT_SUMS
    assert "running=29.45" in labels(store, "cycles:u")[0]
    assert "running=50" in labels(store, "instructions")[0]


def test_each_block_has_its_own_locale(store, write):
    ingest_quietly(store, write("p", TEXT + in_locale(TEXT, ".", ",")))
    assert sums(store)["cpu/event=0x3c,umask=0x0/"] == "2468"
    assert labels(store, "elapsed") == ["block=1", "block=2"]


def test_an_ambiguous_number_gets_a_message(store, write):
    path = write("p", " Performance counter stats for 'a':\n\n  1.234 Joules power/energy-pkg/\n")
    assert "p:3: 1.234 is ambiguous" in store.ingest(path).err


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", "|", ":", "::", ", "])
@pytest.mark.parametrize("mark", ".,")
def test_any_separator(store, write, separator, mark):
    rows = ["208.03|msec|task-clock:u|4.02%|208034649|100.00|1.137|CPUs utilized",
            "12||cpu/event=0x3c,umask=0x0/k|0.00%|2000|75.00||",
            "<not counted>||cycles|0.00%|0|0.00||"]
    text = "\n".join(rows).replace(".", mark).replace("|", separator)
    ingest_quietly(store, write("p", text + "\n"))
    assert sums(store) == {"task-clock:u": "208.03", "cpu/event=0x3c,umask=0x0/k": "12",
                           "cycles": None}


@pytest.mark.parametrize("text, expected", [
    ("4000,,cycles,2000000,100,00,,\n6000,,instructions,2000000,100,00,1,insn per cycle\n",
     {"cycles": "4000", "instructions": "6000"}),
    ("     0.500000000 ;CPU0 ;300 ; ;cycles ;500000 ;100,00 ; ;\n"
     "     0.500000000 ;CPU1 ;700 ; ;cycles ;250000 ;50,00 ; ;\n",
     {"cycles": "1000", "interval": "0.5"}),
    ("1.000100000,250,,branch-misses,1000000,100.00,,\n"
     "2.000200000,350,,branch-misses,1000000,100.00,,\n",
     {"branch-misses": "600", "interval": "2.0002"}),
    ("9000,,cpu_core/instructions:u/,999000,99.90,,\n"
     "<not counted>,,cpu_atom/instructions:u/,0,0.00,,\n",
     {"cpu_core/instructions:u/": "9000", "cpu_atom/instructions:u/": None}),
    ('{"counter-value" : "2,500000", "unit" : "msec", "event" : "task-clock", '
     '"event-runtime" : 25, "pcnt-running" : 100,00}\n', {"task-clock": "2.5"}),
    (" Performance counter stats for 'a':\n\n   1234.567890      task-clock (msec)\n",
     {"task-clock": "1234.56789"}),
])
def test_shapes_that_have_misled_other_readers(store, write, text, expected):
    ingest_quietly(store, write("p", text))
    assert sums(store) == expected


@pytest.mark.parametrize("place, label", [
    ("CPU3", "cpu=3"), ("S0-D0-C1|2", "core=S0-D0-C1"), ("S0-D1|8", "die=S0-D1"),
    ("S1|16", "socket=S1"), ("N0|16", "numa_node=N0"), ("kworker/0:1-77", "thread=kworker/0:1-77")])
def test_places_and_cgroups(store, write, place, label):
    csv = f"{place}|120||cycles|/jobs/7|1000|100.00||\n".replace("|", ",")
    text = f" Performance counter stats for 'a':\n{place}|120|cycles|/jobs/7\n".replace("|", "   ")
    ingest_quietly(store, write("p", csv + text))
    assert sums(store) == {"cycles": "240"}
    assert all(label in cell and "cgroup=/jobs/7" in cell for cell in labels(store, "cycles"))


@pytest.mark.parametrize("prefix", ["         summary,", ""])
def test_intervals_have_a_time_one_length_and_a_summary(store, write, prefix):
    summary = f"{prefix}CPU0,400,,cycles,1,100.00,,\n{prefix}CPU1,900,,cycles,1,100.00,,\n"
    ingest_quietly(store, write("p", INTERVALS + summary))
    assert sums(store) == {"cycles": "1300", "instructions": "100", "interval": "1.25"}
    assert table(store, "p", "values.tsv")[0]["time"].startswith("2026-12-25T11:44:05.5")


def test_a_run_after_intervals_is_no_summary(store, write):
    ingest_quietly(store, write("p", INTERVALS + "CPU0,55,,cycles,1,100.00,,\n"))
    assert sums(store)["cycles"] == "1355"


def test_the_summary_of_text_intervals_is_not_counted_again(store, write):
    ingest_quietly(store, write("p", """\
#           time             counts unit events
     0.100000000              1,000      cycles
     0.200000000              2,000      cycles

 Performance counter stats for 'a':

             3,000      cycles

       0.200100000 seconds time elapsed
"""))
    assert sums(store) == {"cycles": "3000", "interval": "0.2", "elapsed": "0.2001"}


def test_a_file_that_lost_its_start_has_no_first_length(store, write):
    ingest_quietly(store, write("p", "".join(
        f"{second}.000000000,5,,cycles,1,100.00,,\n" for second in (500, 501, 502))))
    assert sums(store) == {"cycles": "15", "interval": "2"}


@pytest.mark.parametrize("prefix", ["{:2}: ", "[{}] ", "[1,{}]<stderr>:"])
def test_interleaved_ranks(store, write, prefix):
    ingest_quietly(store, write("p", "".join(
        prefix.format(rank) + line for line in TEXT.splitlines(True) for rank in (0, 11))))
    assert sums(store)["cycles:u"] == "8000"
    assert [cell.count("rank=11") for cell in labels(store, "elapsed")] == [0, 1]
    assert all("running=50" in cell for cell in labels(store, "instructions"))


def test_a_damaged_row_is_reported(store, write):
    path = write("p", "1,,cycles,10,100.00,,\n2,,instr\n3,,branches,10,100.00,,\n")
    assert "p:2: not the fields" in store.ingest(path).err
    assert sums(store) == {"cycles": "1", "branches": "3"}


def test_an_old_row_without_title_or_remark_opens_a_report(store, write):
    ingest_quietly(store, write("p", f"{'1234':>18}      cycles                     [50.00%]\n"))
    assert sums(store) == {"cycles": "1234"}


def test_among_a_programs_output(store, write):
    noise = "step 1\n12 apples\n3.5 seconds user time\n1,2,3,4.00\n" * 20
    ingest_quietly(store, write("slurm-7.out", noise + TEXT + noise))
    assert sums(store, "slurm-7.out") == TEXT_SUMS
    store.ingest(EXAMPLES / "cluster/home/user2/slurm-18.out")
    assert sums(store, "slurm-18.out")["page-faults:u"] == "158"


@pytest.mark.parametrize("text", [TEXT, INTERVALS], ids=["text", "intervals"])
def test_growth(store, write, text):
    for end in range(150, len(text), 97):
        store.ingest(write("p", text[:end]))
    store.ingest(write("p", text))
    expected = {"cycles": "1300", "instructions": "100", "interval": "1.25"}
    assert sums(store) == (TEXT_SUMS if text is TEXT else expected)
