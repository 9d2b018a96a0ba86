"""Every kind of reader settles a date like 05/06/24 in the same way, and says so once."""
import pytest

GUESSED = "the order of day and month is not certain"
FILES = {
    "log": ("", "{} 11:00:00 started\n"),
    "logfmt": ("", 'time="{} 11:00:00" level=info msg=started\n'),
    "json": ("", '{{"time": "{} 11:00:00", "msg": "started"}}\n'),
    "entries": ("", '{{\n  "time": "{} 11:00:00",\n  "msg": "started"\n}}\n'),
    "csv-log": ("date,time,level,message\n", "{},11:00:00,INFO,it started\n"),
    "table": ("timestamp,power\n", "{} 11:00:00,5\n"),
    "table in two columns": ("Date;Time;power\n", "{};11:00:00;5\n"),
    "sacct": ("JobID|Start|State\n", "{1}|{0} 11:00:00|RUNNING\n"),
}


def days_read(store, kind):
    if kind == "sacct":
        times = [store.job(job)["start"] for job in store.ls("by-job") if job.isdigit()]
    elif kind.startswith("table"):
        times = [row["time"] for row in store.tsv("metrics/by-run/a.csv/values.tsv")]
    else:
        times = [line.split("\t")[0] for line in store.text("all/events").splitlines()]
    assert all(time[11:19] == "11:00:00" for time in times if time != "-")
    return sorted({time[:10] for time in times} - {"-"})


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("dates, guess, expected", [
    ("05/06/2024 25/06/2024", None, "2024-06-05 2024-06-25"),
    ("05.06.2024 25.06.2024", None, "2024-06-05 2024-06-25"),
    ("2024-06-05 2024-06-25", None, "2024-06-05 2024-06-25"),
    ("05/06/2024 05/07/2024", "month", "2024-05-06 2024-05-07"),
    ("05/06/24 05/07/24", "month", "2024-05-06 2024-05-07"),
    ("17/06/24 18/06/24", "day", "2024-06-17 2024-06-18"),
    ("20/06/24 23/06/24 28/06/24", "day", "2024-06-20 2024-06-23 2024-06-28"),
    ("17/06/09 17/06/24", "year", "2017-06-09 2017-06-24"),
    ("24/06/23 24/06/24", "year", "2024-06-23 2024-06-24")])
def test_the_order_of_a_files_dates(store, write, kind, dates, guess, expected):
    header, row = FILES[kind]
    text = header + "".join(row.format(date, n + 1) for n, date in enumerate(dates.split()))
    said = store.ingest(write("a.csv", text, "2024-07-01")).err
    assert days_read(store, kind) == expected.split()
    assert said.count(GUESSED) == said.count(f"read {guess} first") == bool(guess)
    assert said.count("\n") == bool(guess)


@pytest.mark.parametrize("kind", [kind for kind in FILES if kind != "sacct"])
def test_one_stray_date_does_not_turn_the_others(store, write, kind):
    header, row = FILES[kind]
    text = header + "".join(map(row.format, ["25/06/2024", "06/28/2024", "05/07/2024"]))
    assert "unlike others" in store.ingest(write("a.csv", text)).err
    assert days_read(store, kind) == ["2024-06-25", "2024-06-28", "2024-07-05"]


def test_a_date_in_a_jobs_comment_does_not_turn_the_others(store, write):
    store.ingest(write("a.csv", "JobID|Start|State|Comment\n1|25/06/2024 11:00:00|RUNNING|\n"
                       "2|05/07/2024 11:00:00|RUNNING|due 07/28/2024 10:00:00\n"))
    assert days_read(store, "sacct") == ["2024-06-25", "2024-07-05"]


def test_a_duration_that_does_not_follow_the_date_is_no_clock(store, write):
    store.ingest(write("a.csv", "date,nodes,time\n2024-06-05,4,00:05:12\n2024-06-06,8,00:02:40\n"))
    values = store.tsv("metrics/by-run/a.csv/values.tsv")
    assert values and not any(row["time"][:1].isdigit() for row in values)


@pytest.mark.parametrize("before", ["", "size,power\n1,2\n\n"])
@pytest.mark.parametrize("names, cells, labels", [
    ("date,epoch", "05/06/2024 13:00:00,1717585200", "date=05/06/2024 13:00:00"),
    ("date,epoch", "2024-06-05 13:00:00,1717585200", "date=2024-06-05 13:00:00"),
    ("date,ts", "05/06/2024 13:00:00,2024-06-05 11:00:00", "date=05/06/2024 13:00:00"),
    ("date,time,timestamp", "2024-06-05,13:00:00,1717585200", "date=2024-06-05,time=13:00:00")])
def test_the_surest_column_gives_the_time(store, write, before, names, cells, labels):
    said = store.ingest(write("a.csv", f"{before}{names},power\n{cells},5\n")).err
    row = store.tsv("metrics/by-run/a.csv/values.tsv")[-1]
    assert (row["time"][:19], row["labels"]) == ("2024-06-05T11:00:00", labels)
    assert GUESSED not in said


def test_a_clock_that_gives_no_time_stays_as_a_label(store, write):
    rows = "".join(f"2024-06-05,{hour}:00:00,5\n" for hour in (11, 12, 26))
    store.ingest(write("a.csv", "date,time,power\n" + rows))
    labels = [row["labels"] for row in store.tsv("metrics/by-run/a.csv/values.tsv")]
    assert labels == ["NA", "NA", "date=2024-06-05,time=26:00:00"]


@pytest.mark.parametrize("name, date, mtime, expected", [
    ("a.log", "26.12.25", "2026-12-25T12:00", "2026-12-25"),
    ("a.log", "26.12.25", "2025-12-26T12:00", "2025-12-26"),
    ("a.log", "26.06.24", "2026-12-25T12:00", "2024-06-26"),
    ("a.log", "05/06/2024", "2024-06-05T12:00", "2024-06-05"),
    ("a.log", "05/06/2024", "2024-07-01T12:00", "2024-05-06"),
    ("a.log", "07/06/2024", "2024-06-20T12:00", "2024-06-07"),
    ("a-20221226.log", "22/12/26", "2027-01-02T12:00", "2022-12-26"),
    ("a-20261222.log", "22/12/26", "2030-01-02T12:00", "2026-12-22")])
def test_the_name_and_the_mtime_are_evidence(store, write, name, date, mtime, expected):
    first = f"{date} 11:00:00 INFO one\n"
    store.ingest(write(name, first, mtime))
    store.ingest(write(name, first + first.replace("one", "two"), "2031-01-01"))
    assert days_read(store, "log") == [expected]
