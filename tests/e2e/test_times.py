"""What a line takes from the file and the lines around it: years, zones, times and hosts."""
import pytest


def rows(store):
    return [row.split("\t") for row in store.text("all/events").splitlines()]


def days(store):
    return [row[0][:10] for row in rows(store)]


def syslog(*stamps):
    return "".join(f"{stamp} c01 app: line {n}\n" for n, stamp in enumerate(stamps))


@pytest.mark.parametrize("stamps, mtime, expected", [
    (["Dec 31 23:59:59", "Jan  1 00:00:01", "Dec 31 23:59:58", "Jan  1 00:00:02"], "2024-01-02",
     ["2023-12-31", "2024-01-01", "2023-12-31", "2024-01-01"]),
    (["Nov  1 10:00:00", "Jun  1 10:00:00", "Dec  1 10:00:00", "Mar  1 10:00:00"], "2024-02-01",
     ["2021-11-01", "2022-06-01", "2022-12-01", "2023-03-01"]),
    (["Jun 10 10:00:00", "Jan  1 00:00:05", "Jun 10 10:03:00"], "2024-06-11",
     ["2024-06-10", "2025-01-01", "2024-06-10"]),
    (["May  2 10:00:03"], "2024-05-02T10:00:00", ["2024-05-02"]),
    (["Feb 28 10:00:00", "Feb 29 10:00:00"], "2026-05-01", ["2024-02-28", "2024-02-29"]),
], ids=["late across New Year", "several years", "unset clock", "clock ahead", "leap day"])
def test_years_come_from_the_mtime(store, write, stamps, mtime, expected):
    store.ingest(write("messages", syslog(*stamps), mtime))
    assert days(store) == expected


def test_new_year_far_into_a_file_dates_its_first_batch(store, write):
    text = syslog(*["Dec 31 23:00:00"] * 70_000, "Jan  1 01:00:00")
    store.ingest(write("messages", text, "2024-01-02"))
    assert store.count("by-time/2023-12-31") == 70_000
    assert store.count("by-time/2024-01-01") == 1


def test_year_is_the_first_lines_and_runs_through_rotations_and_growth(store, write, inputs):
    write("kern.log.1", syslog("Dec 31 23:00:00"))
    write("kern.log", syslog("Jan  1 01:00:00"))
    store.ingest(inputs, "--year", "2010")
    write("kern.log", syslog("Jan  1 01:00:00", "Jan  2 01:00:00"))
    store.ingest(inputs, "--year", "2010")
    assert days(store) == ["2010-12-31", "2011-01-01", "2011-01-02"]


def test_february_29_of_a_common_year_is_reported(store, write):
    path = write("messages", syslog("Feb 28 10:00:00", "Feb 29 10:00:00"))
    assert "messages:2:" in store.ingest(path, "--year", "2023").err
    assert days(store) == ["2023-02-28", "-"]


def test_the_repeated_hour_keeps_its_order(store, write):
    text = syslog(*(f"Oct 27 {t}:00" for t in ["01:50", "02:10", "02:50", "02:49", "02:05", "02:55",
                                               "03:01"]))
    store.ingest(write("messages", text), "--year", "2024", "--tz", "Europe/Berlin")
    assert [row[0][11:16] for row in rows(store)] == [
        "23:50", "00:10", "00:50", "00:49", "01:05", "01:55", "02:01"]


def test_times_are_shown_in_the_zone_that_the_store_was_created_in(store, write):
    store.ingest(write("a.log", syslog("Jul  1 12:00:00")), "--year", "2024", "--tz", "+05:30",
                 env={"TZ": "America/New_York"})
    assert rows(store)[0][0] == "2024-07-01T02:30:00.000000-04:00"


def test_a_continuation_inherits_across_batches_and_ingests(store, write):
    text = syslog("May  2 10:00:00") * 65_536 + "  at frame 1\n"
    store.ingest(write("messages", text), "--year", "2024")
    store.ingest(write("messages", text + "  at frame 2\n"))
    assert store.count("by-token/frame/by-host/c01/by-time/2024-05-02T100000") == 2
    assert store.text("status").splitlines()[-1].split() == [
        "65,538", "2", "syslog", "2024-05-02T10:00:00", "2024-05-02T10:00:00", "messages"]


def test_host_from_a_flag_or_a_pattern_yields_to_the_lines_own(store, write, inputs):
    store.ingest(write("dmesg", "[    1.000000] up\n"), "--host", "cn07")
    store.ingest(write("messages", syslog("May  2 10:00:00")), "--host", "cn07")
    write("nodes/cn08/boot", "[    1.000000] up\n")
    write("nodes/slurmd-cn09.log", "[2024-05-02T10:00:00.000] up\n")
    store.ingest(inputs / "nodes", "--pattern", "%N/boot")
    assert [row[1] for row in rows(store)] == ["cn07", "c01", "cn08", "cn09"]


@pytest.mark.parametrize("flag, value", [
    ("--tz", "Mars/Olympus"), ("--tz", "UTC+2"), ("--year", "24"), ("--format", "nope"),
    ("--pattern", "out-%q"), ("--pattern", "plain"), ("--host", "a b"), ("--line-regex", "(")])
def test_a_bad_value_is_a_wrong_call_and_creates_nothing(store, write, flag, value):
    assert store.ingest(write("a.log", "x\n"), flag, value, status=2).err
    assert not store.path.exists()
