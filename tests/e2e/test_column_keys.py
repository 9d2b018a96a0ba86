"""by-host, by-level, by-time, by-line and the breakdowns, against a brute-force filter."""
import errno
import os
import random
import re
import time
from collections import Counter, defaultdict, namedtuple
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support import Store, write_file

ZONE = "Europe/Berlin"
SPRING, AUTUMN = 1774746000, 1792890000  # its clocks change on 2026-03-29 and 2026-10-25
LEVELS = {"INFO": "info", "WARNING": "warning", "SEVERE": "error", "FATAL": "fatal", "-": "unknown"}
HOSTS = ["a-a", "cn01", "cn02", "cn2", "cn02-ib", "cn04", "cn9", "cn10", "io1..io2", "io1", "r1n2"]
WORDS = ["parity", "Parity", "cn04", "ib", "ras", "alert", "a", "x123", "link"]

Line = namedtuple("Line", "text source number host level micros time")


def event(micros, host="cn01", level="INFO", message="up", label="-"):
    seconds, fraction = divmod(micros, 10**6)
    return (f"{label} {seconds} 2026.01.01 {host} 2026-01-01-00.00.00.{fraction:06} {host} "
            f"RAS KERNEL {level} {message}\n")


def shown(micros, zone=ZONE):
    moment = datetime.fromtimestamp(micros // 10**6, ZoneInfo(zone))
    return moment.replace(microsecond=micros % 10**6).isoformat(timespec="microseconds")


def events(rng, source, count, middle, hosts, levels):
    """Nearly in order, over the four days around a moment."""
    for i in range(count):
        second = middle + (i - count // 2) * 4 * 86400 // count + rng.randrange(-60, 60)
        micros = second * 10**6 + rng.choice([0, 999999, rng.randrange(10**6)])
        host, level = rng.choice(hosts), rng.choice(levels)
        text = event(micros, host, level, " ".join(rng.choices(WORDS, k=2)),
                     rng.choice(["-", "ALERT"]))
        yield Line(text, source, i + 1, host, LEVELS[level], micros, shown(micros))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A store of several segments, some mixed and some uniform, and its lines."""
    directory, rng = tmp_path_factory.mktemp("columns"), random.Random(1)
    sources = {
        "spring.log": list(events(rng, "spring.log", 3000, SPRING, HOSTS[:3], ["INFO"])),
        "notes.txt": [Line(f"note on parity {i}\n", "notes.txt", i + 1, None, "unknown", None, "")
                      for i in range(150)],
        "autumn.log": list(events(rng, "autumn.log", 70000, AUTUMN, HOSTS, list(LEVELS))),
    }
    paths = [write_file(directory / name, "".join(line.text for line in lines))
             for name, lines in sources.items()]
    store = Store(directory / "store")
    store.ingest(paths[0], env={"TZ": ZONE})
    store.ingest(*paths[1:], env={"TZ": ZONE})
    return store, [line for name in store.ls("by-source") for line in sources[name]]


def hosts(*names):
    return lambda line: line.host in names


def levels(*names):
    return lambda line: line.level in names


def clock(first, last=None):
    """Compares the text that a clock shows, which needs no rule for its changes."""
    last = first if last is None else last
    return lambda line: line.time and first <= line.time and line.time[:len(last)] <= last


def moments(first, end):
    return lambda line: line.time and first * 10**6 <= line.micros < end * 10**6


FILTERS = {
    "host/cn02": hosts("cn02"),
    "host/cn01..cn05": hosts("cn01", "cn02", "cn04"),
    "host/cn2..cn10": hosts("cn2", "cn9", "cn10"),
    "host/cn[01,04-99],a-a": hosts("cn01", "cn04", "cn10", "a-a"),
    "host/cn%5B01-04%5D-ib": hosts("cn02-ib"),
    "host/r[1-2]n[1-2]": hosts("r1n2"),
    "host/io1..io2": hosts("io1..io2"),
    "level/info": levels("info"),
    "level/debug": levels(),
    "level/error..": levels("error", "fatal"),
    "level/..info": levels("info"),
    "level/warning..error,unknown": levels("warning", "error", "unknown"),
    "time/2026": clock("2026"),
    "time/1969,9999": clock("1969"),
    "time/0000..9999-12": clock("2026"),
    "time/2026-03": clock("2026-03"),
    "time/2026-03-29": moments(SPRING - 2 * 3600, SPRING + 21 * 3600),
    "time/2026-10-25": moments(AUTUMN - 3 * 3600, AUTUMN + 22 * 3600),
    "time/2026-03-29T02": clock("2026-03-29T02"),
    "time/2026-03-29T0230..": clock("2026-03-29T02:30", "9"),
    "time/..2026-03-29T0230": clock("", "2026-03-29T02:30"),
    "time/2026-10-25T02": moments(AUTUMN - 3600, AUTUMN + 3600),
    "time/2026-10-25T02+01:00": moments(AUTUMN, AUTUMN + 3600),
    "time/2026-10-24T20-05,2026-10-25T00Z": moments(AUTUMN - 3600, AUTUMN + 3600),
    "time/2026-10-25T0215..2026-10-25T02:44": clock("2026-10-25T02:15", "2026-10-25T02:44"),
    "time/2026-10-25T023010..": clock("2026-10-25T02:30:10", "9"),
    "time/2026-03-30..2026-10-25T023010": clock("2026-03-30", "2026-10-25T02:30:10"),
    "time/2026-10-24..2026-10": clock("2026-10-24", "2026-10"),
    "line/120": lambda line: line.number == 120,
    "line/110..66000": lambda line: 110 <= line.number <= 66000,
    "line/..3,69990..": lambda line: not 3 < line.number < 69990,
    "source/notes.txt": lambda line: line.source == "notes.txt",
}


def text_of(lines):
    return "".join(line.text for line in lines).encode()


def chain(rng, lines, length):
    path = []
    for pair in rng.sample(sorted(FILTERS), length):
        matched = [line for line in lines if FILTERS[pair](line)]
        keep = matched and (len(matched) == len(lines) or rng.random() < 0.6)
        path.append(f"{'by' if keep else 'not'}-{pair}")
        lines = matched if keep else [line for line in lines if not FILTERS[pair](line)]
    return "/".join(path), lines


@pytest.mark.parametrize("pair", FILTERS)
def test_a_key_and_its_opposite(world, pair):
    store, lines = world
    assert store.lines(f"by-{pair}") == text_of(filter(FILTERS[pair], lines))
    assert store.lines(f"not-{pair}") == text_of(x for x in lines if not FILTERS[pair](x))


def test_chains_through_a_mount(world):
    store, lines = world
    rng = random.Random(2)
    with store.mount() as mnt:
        assert (mnt / "by-level/..info/lines").exists()
        for _ in range(30):
            path, kept = chain(rng, lines, rng.randint(2, 4))
            assert (mnt / path / "lines").read_bytes() == text_of(kept), path
            assert (mnt / path / "lines").stat().st_size == len(text_of(kept)), path


def test_a_time_as_timeline_prints_it(world):
    store, lines = world
    repeated = sorted(filter(clock("2026-10-25T02"), lines), key=lambda line: line.micros)
    a, b = repeated[len(repeated) // 2 - 50], repeated[len(repeated) // 2 + 50]
    assert a.time > b.time
    assert store.lines(f"by-time/{a.time}") == text_of(x for x in lines if x.micros == a.micros)
    assert store.lines(f"by-time/{a.time}..{b.time}") == text_of(
        x for x in lines if x.time and a.micros <= x.micros <= b.micros)
    assert store.lines(f"by-time/{a.time[:21]}") == text_of(filter(clock(a.time[:21]), lines))


def breakdown(lines, value_of, order):
    groups = defaultdict(list)
    for line in lines:
        groups[value_of(line) or "NA"].append(line.micros)
    for value in sorted(groups, key=lambda value: (1,) if value == "NA" else (0, order(value))):
        times = [micros for micros in groups[value] if micros]
        yield {"value": value, "lines": str(len(groups[value])),
               "first": shown(min(times)) if times else "NA",
               "last": shown(max(times)) if times else "NA"}


def natural(name):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name


@pytest.mark.parametrize("seed", range(6))
def test_listings_and_breakdowns(world, seed):
    store, lines = world
    path, lines = chain(random.Random(seed), lines, seed % 3)
    path = path or "all"
    for key, table, value_of, order in [
            ("host", "hosts", lambda line: line.host, natural),
            ("level", "levels", lambda line: line.level, list(LEVELS.values()).index),
            ("time", "days", lambda line: line.time[:10], str),
            ("source", "sources", lambda line: line.source, store.ls("by-source").index)]:
        rows = list(breakdown(lines, value_of, order))
        assert store.tsv(f"{path}/{table}.tsv") == rows
        assert store.ls(f"{path}/by-{key}") == [r["value"] for r in rows if r["value"] != "NA"]


@pytest.mark.parametrize("pair", ["line/110..66000", "host/cn01..cn05", "level/debug"])
def test_a_line_counts_once_for_a_token(world, pair):
    store, lines = world
    counts = Counter(word for line in filter(FILTERS[pair], lines)
                     for word in set(re.findall(r"\b[a-z]\w*", line.text.lower())))
    ranked = sorted((-n, word) for word, n in counts.items() if len(re.findall(r"\d", word)) < 3)
    assert store.tsv(f"by-{pair}/tokens.tsv") == [{"token": w, "lines": str(-n)} for n, w in ranked]
    assert store.ls(f"by-{pair}/by-token") == sorted(word for _, word in ranked)


def test_more_tokens_than_are_summed_in_memory(store, write):
    words = [f"{'w' * 40}{i:o}".translate(str.maketrans("01234567", "abcdefgh"))
             for i in range(40000)]
    store.ingest(write("a.txt", "\n".join(words + words + words[-1:]) + "\n"))
    assert store.text("all/tokens.tsv") == f"token\tlines\n{words[-1]}\t3\n" + "".join(
        f"{word}\t2\n" for word in sorted(words[:-1]))


def test_refusals(world):
    store, _ = world
    refused = {
        errno.ENOENT: {"by-host/cn03": "no host", "not-host/CN01": "no host",
                       "by-host/cn[50-60]": "no host", "by-host/x1..x4": "no host",
                       "by-time/.git": "dot", "by-token/..info": "dot"},
        errno.EINVAL: {"by-host/cn[1-": "pair up", "by-host/cn04..cn01": "ends before",
                       "by-host/cn01..io04": "one number", "by-host/n[1-9999999]": "1,048,576",
                       "by-level/loud": "debug, info", "by-level/error..info": "rising",
                       "by-level/unknown..": "no range", "by-level/..unknown": "no range",
                       "by-time/2026-02-29": "no such", "by-time/2026-13": "no such",
                       "by-time/2026-12-25T24": "no such", "by-time/2026-12-25T1160": "no such",
                       "by-time/2026-1": "not a time", "by-time/last-2x": "not an age",
                       "by-time/2026-12-25T11+25": "not a time", "by-time/...": "not a time",
                       "by-time/2026-12..2026-11": "ends before",
                       "by-time/2026-10-25T12Z..2026-10-25T12": "ends before",
                       "by-line/0": "line number", "by-line/5..4": "rising", "by-line/x": "line"},
    }
    with store.mount() as mnt:
        for code, reasons in refused.items():
            for path, reason in reasons.items():
                assert reason in store.refusal(f"{path}/count")
                with pytest.raises(OSError) as failure:
                    os.stat(mnt / path)
                assert failure.value.errno == code, path


def test_links_from_now(store, write):
    zone, now = "Pacific/Kiritimati", int(time.time())
    ages = [10 * 86400, 2 * 86400, 3 * 3600, 1800]
    store.ingest(write("a.log", "".join(event((now - age) * 10**6) for age in ages)),
                 env={"TZ": zone})
    with store.mount() as mnt:
        for name, count in {"1s": 0, "7200s": 1, "60m": 1, "4h": 2, "1w": 3, "9999999w": 4}.items():
            assert store.count(f"by-time/last-{name}") == count
            assert int((mnt / f"by-host/cn01/not-time/last-{name}/count").read_text()) == 4 - count
        for name, days in {"today": 0, "yesterday": 1}.items():
            target = os.readlink(mnt / "by-time" / name)
            dates = [datetime.fromtimestamp(t, ZoneInfo(zone)).date() for t in (now, time.time())]
            assert target in [str(date - timedelta(days)) for date in dates]
            assert name not in os.listdir(mnt / "by-time")


def test_a_short_host_name_takes_those_with_a_domain(store, write):
    hosts = ["cn01", "cn01.a.org", "cn01.b.org", "cn02.a.org", "cn010", "10.0.0.1"]
    store.ingest(write("messages", "".join(f"Dec 25 11:44:23 {h} kernel: up\n" for h in hosts)))

    def taken(selection):
        return [row["value"] for row in store.tsv(f"{selection}/hosts.tsv")]

    assert sorted(taken("by-host/cn01")) == hosts[:3]
    assert taken("by-host/cn02") == ["cn02.a.org"]
    assert taken("by-host/cn01.a.org") == ["cn01.a.org"]
    assert sorted(taken("by-host/cn[01-02]")) == sorted(taken("by-host/cn01..cn02")) == hosts[:4]
    assert sorted(taken("not-host/cn01")) == sorted(hosts[3:])
    assert "no host" in store.refusal("by-host/10/lines")
