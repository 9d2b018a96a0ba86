"""A row of counters gives its time and host to its line, and headers get none."""
import pytest
from support import tallyfs

SADF = "# hostname;interval;timestamp;proc/s;cswch/s"
SMI = "timestamp, index, power.draw [W]"
PERF = "{:16.9f},100,,cycles,1000,100.00,,"
# Each line with the day of June 2026 and the host that it must get.
FILES = {
    "table": [("time,host,note,watts", None, "-"), ("2026-06-01T10:00:00Z,cn01,a,200", 1, "cn01"),
              ("time,host,note,watts", None, "-"), ("2026-06-02T10:00:00Z,,b,210", 2, "-"),
              (",cn02,c,220", None, "cn02"), ('2026-06-03T10:00:00Z,"cn03","two', 3, "cn03"),
              ('lines",230', 3, "cn03")],
    "sadf": [(SADF, None, "-"), ("cn01;600;2026-06-01 10:00:00 UTC;1.00;2.00", 1, "cn01"),
             ("cn01;-1;2026-06-02 10:00:00 UTC;LINUX-RESTART\t(2 CPU)", 2, "cn01"),
             (SADF, None, "-"), ("cn01;600;2026-06-03 10:00:00 UTC;3.00;4.00", 3, "cn01")],
    "prometheus": [("# TYPE up gauge", None, "-"), ('up{host="cn01"} 1 1780308000000', 1, "cn01"),
                   ("# HELP up Is it?", 1, "-"), ("# TYPE up gauge", None, "-"),
                   ('up{host="cn02"} 1 1780480800000', 3, "cn02")],
    "nvidia-smi": [(SMI, None, "-"), ("2026/06/01 10:00:00.000, 0, 70.5 W", 1, "-"),
                   (SMI, None, "-"), ("2026/06/03 10:00:00.000, 0, 80.5 W", 3, "-")],
    "perf": [("# started on Mon Jun  1 09:59:59 2026", None, "-"), (PERF.format(1), 1, "-"),
             ("# started on Tue Jun  2 09:59:59 2026", None, "-"), (PERF.format(1), 2, "-"),
             (PERF.format(86401), 3, "-")],
}


def marks(store):
    return [tuple(row.split("\t")[:2]) for row in store.text("all/events").splitlines()]


@pytest.mark.parametrize("name", FILES)
def test_rows_date_their_lines_and_headers_outlast_them(store, write, name):
    lines = FILES[name]
    store.ingest(write("counters", "".join(f"{text}\n" for text, _, _ in lines)))
    assert store.tsv("metrics/runs.tsv")[0]["format"] == name
    assert marks(store) == [(f"2026-06-{day:02}T10:00:00.000000+00:00" if day else "-", host)
                            for _, day, host in lines]
    tallyfs("forget", store.path, "--before", "2026-06-03")
    assert store.text("all/lines") == "".join(f"{text}\n" for text, day, _ in lines
                                              if day in (None, 3))
    tallyfs("check", store.path)


def test_counters_leave_the_lines_of_an_output_alone(store, write):
    steps = "".join(f"2026-07-01 10:00:00 INFO step {n}\n" for n in range(20))
    store.ingest(write("slurm-5.out", f"{steps}{SADF}\ncn01;600;2026-06-01 10:00:00 UTC;1;2\n"))
    assert store.tsv("metrics/by-run/slurm-5.out/values.tsv")[0]["host"] == "cn01"
    assert set(marks(store)) == {("2026-07-01T10:00:00.000000+00:00", "-")}
