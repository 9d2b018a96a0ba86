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
     ["2024-06-10", "2024-01-01", "2024-06-10"]),
    (["May  2 10:00:03"], "2024-05-02T10:00:00", ["2024-05-02"]),
    (["Feb 28 10:00:00", "Feb 29 10:00:00"], "2026-05-01", ["2024-02-28", "2024-02-29"]),
    (["Jan 10 10:00:00", "Dec 20 10:00:00", "Dec 21 10:00:00"], "2024-12-29",
     ["2024-01-10", "2024-12-20", "2024-12-21"]),
    (["Jan  1 00:00:01", "Dec 31 23:59:59"], "2024-01-01T00:01", ["2024-01-01", "2023-12-31"]),
    (["Dec 20 10:00:00", "Jan  1 00:00:10", "Dec 20 10:05:00"], "2024-12-29",
     ["2024-12-20", "2025-01-01", "2024-12-20"]),
    (["Jan 10 10:00:00", "Dec 20 10:00:00", "Jan  1 00:00:10", "Dec 20 10:05:00"], "2024-12-29",
     ["2024-01-10", "2024-12-20", "2025-01-01", "2024-12-20"]),
    (["Dec 15 10:00:00", "Jan  1 00:00:10", "Dec 18 10:00:00"], "2024-12-29",
     ["2024-12-15", "2025-01-01", "2024-12-18"]),
    (["Jun 15 10:00:00", "Jan  1 01:00:10", "Jun 18 10:00:00"], "2024-12-29",
     ["2024-06-15", "2024-01-01", "2024-06-18"]),
], ids=["late across New Year", "several years", "unset clock", "clock ahead", "leap day",
        "silent for most of a year", "last line late", "unset clock in December",
        "silent, then an unset clock", "off for days in December", "off for days in June"])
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


@pytest.mark.parametrize("first, later, mtime, expected", [
    ("Jan 10 10:00:00", "Dec 20 10:00:00", "2024-12-20T10:00", "2024-12-20"),
    ("Jan 10 10:00:00", "Dec 20 10:00:00", "2024-01-11", "2023-12-20"),
    ("Jan  1 00:00:01", "Dec 31 23:59:59", "2024-01-11", "2023-12-31")])
def test_a_file_that_grows_from_january_to_december(store, write, first, later, mtime, expected):
    store.ingest(write("messages", syslog(first), "2024-01-10T10:00"))
    store.ingest(write("messages", syslog(first, later), mtime))
    assert days(store)[1] == expected


@pytest.mark.parametrize("unset", ["Jan  1 00:00:10", "Dec 31 19:00:10"])
def test_an_ingest_while_the_clock_is_unset(store, write, unset):
    stamps = ["Jun 15 10:00:00", unset, "Jun 15 10:05:00", "Jun 16 10:00:00"]
    for count in 1, 2, 4:
        store.ingest(write("messages", syslog(*stamps[:count]), "2024-06-16T10:00"))
    assert days(store)[2:] == ["2024-06-15", "2024-06-16"]


@pytest.mark.parametrize("months", [
    "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
    "janv. févr. mars avril mai juin juil. août sept. oct. nov. déc.",
    "ene feb mar abr may jun jul ago sep oct nov dic",
    "gen feb mar apr mag giu lug ago set ott nov dic",
    "jan fev mar abr mai jun jul ago set out nov dez",
    "jan feb mrt apr mei jun jul aug sep okt nov dec",
    "jan. feb. mars april mai juni juli aug. sep. okt. nov. des."])
def test_months_as_journalctl_writes_them_in_a_locale(store, write, months):
    text = syslog(*(f"{month} 01 10:00:00" for month in months.split()))
    store.ingest(write("journal.txt", text), "--year", "2024")
    assert days(store) == [f"2024-{month:02}-01" for month in range(1, 13)]
    assert store.count("by-host/c01") == 12


@pytest.mark.parametrize("rest", ["best=0.3", "loss: 0.3", "best fitness: 0.3"])
@pytest.mark.parametrize("word", ["gen", "Set", "out"])
def test_a_word_before_a_count_and_a_duration_is_no_month(store, write, word, rest):
    steps = "".join(f"{word} {n} 00:{n:02}:23 {rest}\n" for n in range(1, 30))
    assert store.ingest(write("run.out", "2024-05-02 10:00:00 started\n" + steps)).err == ""
    assert set(days(store)) == {"2024-05-02"}


def test_a_journal_of_just_such_a_month(store, write):
    lines = [f"set 01 10:00:00 c01 {tag}: up\n" for tag in ("sshd[1]", "kernel", "a[2]", "audit")]
    store.ingest(write("journal.txt", "".join(lines)), "--year", "2024")
    assert store.count("by-time/2024-09-01/by-host/c01") == 4


def test_a_chained_host_in_rfc_5424(store, write):
    store.ingest(write("messages", "<14>1 2024-05-02T10:00:00Z src@cn01/relay app 1 - - up\n"))
    assert store.ls("by-host") == ["cn01"]


def test_hosts_and_levels_as_relays_write_them(store, write):
    hosts = ["src@cn01", "cn02/10.0.0.2", "s_net@cn03/relay", "cn04 <daemon.crit>",
             "<kern.err> cn05"]
    store.ingest(write("messages", "".join(f"May  2 10:00:00 {h} app[1]: up\n" for h in hosts)))
    assert [tuple(row[1:3]) for row in rows(store)] == [
        ("cn01", "unknown"), ("cn02", "unknown"), ("cn03", "unknown"), ("cn04", "fatal"),
        ("cn05", "error")]
