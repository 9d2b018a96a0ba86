"""The readers of plain-text logs: each line's time, host and level."""
import csv
import re
from datetime import datetime, timezone

import pytest

from support import SHARED, run, tallyfs

TEN = "2024-05-02T10:00:00"


def events(store, name="events"):
    """(time, host, level) of each line. A time loses its zone, UTC, and a fraction of zero."""
    rows = (row.split(b"\t")[:3] for row in store.cat(f"all/{name}").split(b"\n")[:-1])
    return [(time.decode().removesuffix("+00:00").removesuffix(".000000"), host.decode(),
             level.decode()) for time, host, level in rows]


def times(store):
    return [time for time, _, _ in events(store)]


def hosts(store):
    return {row["value"] for row in store.tsv("all/hosts.tsv")} - {"NA", "-", "unknown"}


def status_of(store, source):
    return next(row for row in tallyfs("status", store.path).text.split("\n")
                if source in row.split()).split()


LINES = [
    ("syslog", "May  2 10:00:00 c01 sshd[1]: error: x", TEN, "c01", "error"),
    ("syslog", "<11>May  2 10:00:00 c01 app: x", TEN, "c01", "error"),
    ("syslog", "May  2 10:00:00 c01 daemon.warn app: x", TEN, "c01", "warning"),
    ("syslog", "May  2 10:00:00 kernel: EDAC MC0: 1 CE memory read error", TEN, "-", "unknown"),
    ("syslog", "<10>1 2024-05-02T10:00:00Z - app - - - x", TEN, "-", "fatal"),
    ("syslog", "2024-05-02T12:00:00+0200 c01 app: x", TEN, "c01", "unknown"),
    ("syslog", "Thu 2024-05-02 10:00:00 UTC c01 app[1]: x", TEN, "c01", "unknown"),
    ("syslog", "1714644000.000000 c01 app[1]: x", TEN, "c01", "unknown"),
    ("syslog", "[   12.000000] c01 kernel: x", "-", "c01", "unknown"),
    ("syslog", "\ufeffMay  2 10:00:00 c01 app: x\r", TEN, "c01", "unknown"),
    ("syslog", "\x1b[2mMay  2 10:00:00\x1b[0m c01 app: \x1b[31mERROR\x1b[0m disk",
     TEN, "c01", "error"),
    ("syslog", "May  2 10:\x1b[1m00\x1b[m:00 \x1b[1mc0\x1b[m1 app: x", TEN, "c01", "unknown"),
    ("syslog", "May\xa0 2\xa010:00:00\xa0c01 app: x", TEN, "c01", "unknown"),
    ("dmesg", "[    1.000000] usb 1-1: new device", "-", "-", "unknown"),
    ("dmesg", "<3>[    1.000000] x", "-", "-", "error"),
    ("dmesg", "kern  :warn  : [Thu May  2 10:00:00 2024] x", TEN, "-", "warning"),
    ("dmesg", "2024-05-02T10:00:00,000000+00:00 usb 1-1: new device", TEN, "-", "unknown"),
    ("dmesg", "[May 2 10:00] x", TEN, "-", "unknown"),
    ("kmsg", "3,17,1714644000,-;x", "-", "-", "error"),
    ("slurm", "[2024-05-02T10:00:00.000] [21.batch] debug2: x", TEN, "-", "debug"),
    ("slurm", "[2024-05-02T12:00:00+02:00] fatal: x", TEN, "-", "fatal"),
    ("slurm", "[May  2 10:00:00] error: JobId=1 x", TEN, "-", "error"),
    ("slurm", "[May  2 10:00:00.000000 71 slurmctld 0x7f] Node c1 now responding",
     TEN, "c1", "info"),
    ("bgl", "APPSEV 1714644000 2024.05.02 R1 2024-05-02-03.00.00.000000 R1 RAS APP INFO x",
     TEN, "R1", "info"),
    ("thunderbird", "ERROR 1714644000 2024.05.02 a1 May 2 03:00:00 a1/a1 app: x",
     TEN, "a1", "unknown"),
    ("lanl", "7 gige7 gige temperature 1714644000 1 critical", TEN, "gige7", "fatal"),
    ("log", "2024-05-02T10:00:00Z INFO app: x", TEN, "-", "info"),
    ("log", "2024-05-02 10:00:00 Epoch 1: x", TEN, "-", "unknown"),
    ("log", "May  2 10:00:00 Starting the server", TEN, "-", "unknown"),
    ("log", "[Thu May 02 10:00:00 2024] [notice] x", TEN, "-", "info"),
    ("access", '10.0.0.1 - bob [02/May/2024:10:00:00 +0000] "GET" "[error]"', TEN, "-", "unknown"),
    ("log", 'a:80 10.0.0.1 - bob [02/May/2024:10:00:00 +0000] "GET /"', TEN, "-", "unknown"),
    ("log", "[rank3]:[W0502 10:00:00.000 a.cpp:1] x", TEN, "-", "warning"),
    ("log", " 12: ERROR 2024-05-02 10:00:00 x", TEN, "-", "error"),
    ("log", "the licence expires on 2030-01-01 00:00:00", "-", "-", "unknown"),
    ("log", " 5%|#|\r" * 300 + f"slurmstepd: error: *** JOB 7 ON c1 CANCELLED AT {TEN} ***",
     TEN, "-", "error"),
]


@pytest.mark.parametrize("case", LINES, ids=lambda case: ascii(case[1][:50]))
@pytest.mark.parametrize("above", ["", "a stray line\n"], ids=["alone", "stray"])
def test_one_line_is_enough(store, write, case, above):
    reader, line, *meaning = case
    content = above + line + "\n"
    store.ingest(write("a.txt", content), "--year", 2024)
    assert events(store)[-1] == tuple(meaning)
    assert reader in status_of(store, "a.txt")
    assert store.lines() == content.encode()


def test_an_access_log_may_gain_other_lines(store, write):
    requests = '10.0.0.1 - - [02/May/2024:09:00:00 +0000] "GET / HTTP/1.1" 200 1\n' * 2000
    store.ingest(write("a.txt", requests + "2024/05/02 10:00:00 [error] 7#7: no such file\n"))
    assert "access" in status_of(store, "a.txt")
    assert events(store) == [("2024-05-02T09:00:00", "-", "unknown")] * 2000 + [(TEN, "-", "error")]


def test_the_year_comes_from_the_mtime(store, write):
    store.ingest(write("a", "Dec 31 23:59:58 c01 kernel: a\nJan  1 00:00:02 c01 kernel: b\n",
                       "2024-01-02"))
    assert times(store) == ["2023-12-31T23:59:58", "2024-01-01T00:00:02"]


def test_a_small_step_back_is_no_new_year(store, write):
    store.ingest(write("a", "Mar  1 00:00:01 c01 app: a\nFeb 28 23:59:59 c02 app: b\n"
                       "Mar  1 00:00:02 c01 app: c\n", "2023-03-02"))
    assert [time for time, _, _ in events(store, "timeline")] == [
        "2023-02-28T23:59:59", "2023-03-01T00:00:01", "2023-03-01T00:00:02"]


def test_the_zone_is_for_times_that_have_none(store, write):
    store.ingest(write("a", "<14>1 2024-05-02T18:00:00+08:00 c01 app - - - a\n"
                       "<14>1 2024-05-02T10:00:00.000Z c02 app - - - b\n"
                       "May  2 12:00:00 c03 app: c\n"), "--tz", "Europe/Berlin", "--year", 2024)
    assert {moment(time) for time in times(store)} == {moment(TEN)}
    assert hosts(store) == {"c01", "c02", "c03"}


def test_a_time_may_stand_alone_or_be_out_of_range(store, write):
    content = b"2024-05-02 10:00:00,120 \n3024-05-02 10:00:00,120 clock was wrong\n"
    assert "a:2: the time is out of range" in store.ingest(write("a", content)).err
    assert times(store) == [TEN + ".120000", "-"]
    assert store.lines() == content


def test_nuls_hide_nothing(store, write):
    content = (b"\0\0May  2 10:00:00 c01 app: before\n" + b"\0" * 8
               + b"May  2 10:07:00 c02 kernel: after\nMay  2 10:07:01 c01 app: last\n")
    store.ingest(write("a", content), "--year", 2024)
    assert events(store)[1] == ("2024-05-02T10:07:00", "c02", "unknown")
    assert store.lines() == content


@pytest.mark.parametrize("first", ["May  2 10:00:00 c01 app: rows", f"[{TEN}] rows",
                                   "Thu May  2 10:00:00 2024 INFO rows"])
def test_continuation_lines_keep_the_time(store, write, first):
    more = "  2019-01-01 00:00:00 row\nsince 2019-01-01 00:00:00\n" + "and more\n" * 50
    store.ingest(write("a", f"{first}\n{more}" * 2), "--year", 2024)
    assert set(times(store)) == {TEN}


def test_a_later_date_settles_the_order(store, write):
    store.ingest(write("a", "02/05/2024 10:00:00 a\n13/05/2024 10:00:00 b\n"), "--strict")
    assert times(store) == [TEN, "2024-05-13T10:00:00"]


def test_a_guessed_order_is_reported_once(store, write):
    said = store.ingest(write("a", "05/02/2024 10:00:00 a\n" * 3)).err
    assert said.count("dates are read month first") == 1
    assert times(store) == [TEN] * 3


def test_a_cut_bluegene_line_keeps_what_it_has(store, write):
    line = "- 1714644000 2024.05.02 R1 2024-05-02-03.00.00.000000 R1 RAS KERNEL FATAL"
    store.ingest(write("a", f"{line}\n- 1714644001 2024.05.02 R2 2024-05\n{line} x\n"))
    assert events(store) == [(TEN, "R1", "fatal"), ("2024-05-02T10:00:01", "R2", "unknown"),
                             (TEN, "R1", "fatal")]


def real_logs():
    table = SHARED / "expected.tsv"
    rows = table.read_text().split("\n") if table.is_file() else []
    return [row.split("\t")[1:7] for row in rows if row.startswith("log\t")]


SPELLINGS = ["%m-%d %H:%M:%S.%f", "%a %b %d %H:%M:%S %Y", "%y%m%d %H%M%S", "%b %d %H:%M:%S",
             "%m.%d %H:%M:%S", "%y/%m/%d %H:%M:%S", "%b %d %Y %H:%M:%S"]


def moment(text):
    """A time of expected.tsv. Without a year it is in 1900."""
    if text.isdigit():
        return datetime.fromtimestamp(int(text) / 10 ** (len(text) - 10), timezone.utc)
    for spelling in SPELLINGS:
        try:
            return datetime.strptime(text, spelling).replace(tzinfo=timezone.utc)
        except ValueError:
            continue
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or timezone.utc)


@pytest.mark.parametrize("row", real_logs() or [["none"]], ids=lambda row: row[0])
def test_real_log(store, shared, row):
    name, lines, first, last, host_count, timed = row
    store.ingest(shared / name, "--year", 2023, "--name", "it")
    found = [time for time in times(store) if time != "-"]
    assert store.count() == int(lines)
    if host_count != "-":
        assert len(hosts(store)) == int(host_count)
    elif "slurmctld" not in name:
        assert not hosts(store)
    if first == "-" or re.search("kmsg|mce_dmesg", name):
        assert not found
        return
    if "BGL" in name:
        text = run("cat", shared / name).out.decode().splitlines()
        first, last = (line.split()[1] + line.split()[4][-6:] for line in (text[0], text[-1]))
    for actual, expected in (found[0], moment(first)), (found[-1], moment(last)):
        actual = moment(actual)
        assert actual.replace(year=1900 if expected.year == 1900 else actual.year) == expected
    assert f"{int(lines) - int(timed):,}" in status_of(store, "it")


@pytest.mark.parametrize("system", ["BGL", "Android", "Apache", "HDFS", "OpenStack", "Spark",
                                    "Windows"])
def test_levels_agree_with_loghub(store, shared, system):
    log = shared / f"logs/loghub/{system}/{system}_2k.log"
    names = {"severe": "error", "failure": "fatal", "notice": "info", "warn": "warning",
             "v": "debug", "d": "debug", "i": "info", "w": "warning", "e": "error"}
    with open(f"{log}_structured.csv", newline="") as table:
        labels = [row["Level"].lower() for row in csv.DictReader(table)]
    store.ingest(log)
    assert [level for _, _, level in events(store)] == [names.get(x, x) for x in labels]
