"""Logs without years: the evidence for their years, and stray clocks, which move no other line."""
import random
from datetime import datetime, timedelta, timezone

import pytest
from support import LONG, Store, tallyfs, write_file
from test_follow import await_lines, following

SEEDS = range(200 if LONG else 12)
NOW = datetime.now(timezone.utc).replace(microsecond=0, tzinfo=None)


def line(time, text="good"):
    return f"{time:%b} {time.day:2} {time:%T} cn01 app: {text}\n"


def at(text):
    return datetime.fromisoformat(text)


def times(store, selection="all"):
    return [at(row[:19]) for row in store.text(f"{selection}/events").splitlines()]


def assert_dated(store, log):
    """`log` has a time and a text for each line."""
    assert times(store, "by-token/good") == [time for time, text in log if text == "good"]


def write_log(path, log, mtime):
    return write_file(path, "".join(line(*entry) for entry in log), mtime.isoformat())


def steady_log(rng, end):
    """From a few minutes to some weeks, with late lines. It ends at `end`."""
    gap = rng.choice([2, 60, 900, 7200])
    log = [end]
    for _ in range(rng.randrange(100, 400)):
        log.append(log[-1] - timedelta(seconds=rng.randint(-1, 2 * gap)))
    return [(time, "good") for time in reversed(log)]


def offset(rng):
    return timedelta(days=rng.choice([-1, 1]) * rng.randint(2, 180), seconds=rng.randrange(86400))


def strays(rng, near):
    kind = rng.choice(["one", "unset", "burst", "several"])
    if kind == "several":
        found = [near + offset(rng) for _ in range(rng.randint(2, 4))]
    elif kind == "unset":
        found = [datetime(1970, 1, 1, 0, 0, 5 + n // 20) for n in range(rng.choice([1, 30, 500]))]
    else:
        found = [near + offset(rng)] * (1 if kind == "one" else rng.randint(2, 20))
    return [(time, "stray") for time in found]


def with_strays(rng, good):
    """At the start, at the end and between, and perhaps from a host that is always off."""
    skew, share = offset(rng), rng.choice([0, 0, 0.1, 0.5])
    places = {rng.choice([0, len(good), rng.randrange(len(good))]) for _ in range(5)}
    log = []
    for place, entry in enumerate(good):
        log += strays(rng, entry[0]) if place in places else []
        log += [entry, (entry[0] + skew, "stray")] if rng.random() < share else [entry]
    return log + (strays(rng, good[-1][0]) if len(good) in places else [])


def some_end(rng):
    return rng.choice([at("2025-01-01T00:10"), at("2025-01-04"), at("2024-03-01T00:05"),
                       at("2023-01-01") + timedelta(seconds=rng.randrange(3 * 365 * 86400))])


def rounds(rng, log):
    """Where each round ends. The first has a good line, and some have only a stray."""
    first = [text for _, text in log].index("good") + 1
    lone = [n for n in range(first, len(log)) if log[n][1] == "stray"]
    cuts = {rng.randrange(first, len(log)) for _ in range(4)} | {len(log)}
    for place in rng.sample(lone, min(3, len(lone))):
        cuts |= {place, place + 1}
    return sorted(cuts)


@pytest.mark.parametrize("seed", SEEDS)
def test_strays_move_no_other_line(tmp_path, seed):
    rng = random.Random(seed)
    end = some_end(rng)
    log = with_strays(rng, steady_log(rng, end))
    whole, grown = Store(tmp_path / "whole"), Store(tmp_path / "grown")
    whole.ingest(write_log(tmp_path / "messages", log, end))
    assert_dated(whole, log)
    for cut in rounds(rng, log):
        written = max(time for time, text in log[:cut] if text == "good")
        grown.ingest(write_log(tmp_path / "messages", log[:cut], written))
    assert_dated(grown, log)
    for store in whole, grown:
        before = store.cat("all/events")
        tallyfs("rebuild", store.path)
        assert store.cat("all/events") == before


@pytest.mark.parametrize("seed", SEEDS[:len(SEEDS) // 3])
@pytest.mark.parametrize("given", [False, True], ids=["mtime", "--year"])
def test_strays_move_no_line_of_a_follower(store, write, seed, given):
    rng = random.Random(seed)
    good = [(NOW + timedelta(seconds=n // 10), "good") for n in range(60)]
    log = good[:20] + with_strays(rng, good[20:])
    path, done = write("messages", ""), 0
    with following(store, path, *(["--year", NOW.year] if given else [])):
        for cut in [20] + [cut for cut in rounds(rng, log) if cut > 20]:
            with path.open("a") as file:
                file.write("".join(line(*entry) for entry in log[done:cut]))
            done = cut
            await_lines(store, path.read_bytes())
    assert_dated(store, log)


@pytest.mark.parametrize("stray, expected", [
    ("2026-06-24T10:00", "2026-06-24"), ("1970-01-01T00:00:05", "2026-01-01"),
    ("2026-05-01T00:00:05", "2026-05-01"), ("2026-11-30T10:00", "2026-11-30"),
    ("2026-12-30T10:00", "2025-12-30")])
@pytest.mark.parametrize("place", [500, 1000])
def test_a_stray_gets_the_nearest_year(store, inputs, place, stray, expected):
    log = [(at("2026-06-20T10:00"), "good")] * 1000
    log.insert(place, (at(stray), "stray"))
    store.ingest(write_log(inputs / "messages", log, at("2026-06-20T10:01")))
    assert_dated(store, log)
    assert f"{times(store, 'by-token/stray')[0]:%F}" == expected
    tallyfs("forget", store.path, "--before", "2026-03-22")
    assert store.count("by-token/good") == 1000


@pytest.mark.parametrize("stray", ["2025-11-05T10:00", "2026-06-24T10:00", "1970-01-01T00:00:05"])
def test_year_is_that_of_the_bulks_first_line(store, inputs, stray):
    log = [(at(stray), "stray")] + [(at("2011-06-20") + timedelta(hours=5 * n), "good")
                                    for n in range(2000)]
    store.ingest(write_log(inputs / "messages", log, NOW), "--year", 2011)
    assert_dated(store, log)


def every(days, count, lines=1, start="2021-03-05T10:00"):
    return [at(start) + timedelta(days=days * n, seconds=i)
            for n in range(count) for i in range(lines)]


QUIET_LOGS = {
    "daily": every(1, 1200),
    "monthly": [at(f"{year}-{month:02}-01T10:00")
                for year in (2021, 2022, 2023) for month in range(1, 13)],
    "quarterly": [at(f"{year}-{month:02}-15T10:00")
                  for year in (2021, 2022, 2023) for month in (1, 4, 7, 10)],
    "boots": every(130, 9, lines=50),
    "a storm": sorted(every(40, 30) + every(1, 1, lines=3000, start="2022-08-01T10:00")),
    "silent for months": (every(1, 5, 100) + every(1, 5, 100, "2022-01-20")
                          + every(1, 3, 20, "2022-10-01")),
    "a few lines, then many": every(150, 3) + every(1, 5, 300, "2022-09-01"),
    "many lines, then few": every(1, 5, 300) + every(30, 30, start="2021-04-01"),
    "newest first": every(0.25, 100, start="2021-12-20")[::-1],
}


@pytest.mark.parametrize("name", QUIET_LOGS)
def test_logs_with_long_silences(tmp_path, name):
    log = [(time, "good") for time in QUIET_LOGS[name]]
    path = tmp_path / "messages"
    for way, cuts, late in (("whole", [], 0), ("copied", [], 50),
                            ("grown", [1, 2, len(log) // 2], 0)):
        store = Store(tmp_path / way)
        for cut in [*cuts, len(log)]:
            store.ingest(write_log(path, log[:cut], max(log[:cut])[0] + timedelta(days=late)))
        assert_dated(store, log)


@pytest.mark.parametrize("name, year", [
    ("messages-20190103", 2018), ("messages-2019-02-01.gz", 2018), ("app_2018-12-30.log", 2018),
    ("syslog.2018-12", 2018), ("messages-1546473600", 2018), ("a.INFO.20181230-095959.77", 2018),
    ("slurm-20190103.out", 2023), ("node2019.log", 2023), ("messages.1", 2023)])
def test_a_date_in_the_name_goes_before_the_mtime(tmp_path, name, year):
    log = [(time, "good") for time in every(1, 4, start=f"{year}-12-30T10:00")]
    path = write_log(tmp_path / "in" / name, log, at("2024-05-01"))
    store, given = Store(tmp_path / "store"), Store(tmp_path / "given")
    store.ingest(path)
    assert_dated(store, log)
    log.append((log[-1][0] + timedelta(hours=1), "good"))
    store.ingest(write_log(path, log, at("2024-05-02")))
    assert_dated(store, log)
    given.ingest(path, "--year", 2001)
    assert times(given)[0].year == 2001


def test_a_pipe_ends_when_it_arrives(store):
    log = [(NOW - timedelta(days=days), "good") for days in range(500, -1, -20)]
    store.ingest("-", stdin="".join(line(*entry) for entry in log))
    assert_dated(store, log)


def test_busy_days_that_the_survey_leaps_over(store, inputs):
    log = [(time, "good") for start in ("2022-11-30", "2023-07-01", "2023-12-31", "2024-01-01")
           for time in every(1, 1, 12_000, start)]
    log[30_000:30_000] = [(at("2023-02-01"), "stray")] * 3000
    store.ingest(write_log(inputs / "messages", log, log[-1][0]))
    assert_dated(store, log)


def test_a_stray_does_not_end_the_repeated_hour(store, write):
    stamps = ["Oct 27 02:50:00", "Oct 27 02:05:00", "Mar  3 10:00:00", "Oct 27 02:06:00"]
    store.ingest(write("messages", "".join(f"{stamp} cn01 app: a\n" for stamp in stamps)),
                 "--year", 2024, "--tz", "Europe/Berlin")
    assert times(store)[3] == at("2024-10-27T01:06")
