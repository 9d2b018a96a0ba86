"""A selection's timeline, events, summary and histogram, against the same answers from Python."""
import json
import os
import random
import re
import subprocess
import unicodedata
from collections import Counter
from dataclasses import dataclass
from unittest.mock import ANY
from datetime import datetime, timezone
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import pytest

from support import EXAMPLES, Store, wait_until, write_file

START = 1_130_000_000  # 2005-10-22, a week before Europe sets its clocks back
LEVELS = {"INFO": "info", "WARNING": "warning", "ERROR": "error", "FATAL": "fatal"}


@dataclass
class Event:
    text: bytes
    source: str
    line: int
    micros: int = None
    host: str = None
    level: str = "unknown"

    def time(self, zone=timezone.utc):
        if self.micros is None:
            return None
        moment = datetime.fromtimestamp(self.micros // 10**6, zone)
        return moment.replace(microsecond=self.micros % 10**6).isoformat(timespec="microseconds")

    def row(self, zone=timezone.utc):
        cells = (self.time(zone) or "-", self.host or "-", self.level, f"{self.source}:{self.line}")
        return "\t".join(cells).encode() + b"\t" + self.text + b"\n"

    def object(self):
        return {"time": self.time(), "host": self.host, "level": self.level, "source": self.source,
                "line": self.line, "jobs": [], "template": ANY,
                "text": self.text.decode(errors="replace")}


def ras(line, micros, host="R00-M0", level="INFO", message=b"ok", source="ras.log"):
    """A line of a BlueGene/L log."""
    moment = datetime.fromtimestamp(micros // 10**6, timezone.utc)
    head = (f"- {micros // 10**6} {moment:%Y.%m.%d} {host} {moment:%Y-%m-%d-%H.%M.%S}."
            f"{micros % 10**6:06} {host} RAS KERNEL {level} ")
    return Event(head.encode() + message, source, line, micros, host, LEVELS[level])


def random_log(count, seconds, source="ras.log", in_order=False):
    """Times are coarse, so that many lines tie."""
    rng = random.Random(count)
    times = [(START + rng.randrange(1000) * seconds // 1000) * 10**6 + rng.choice((0, 7, 999_999))
             for _ in range(count)]
    return [ras(n, micros, f"R{rng.randrange(120)}-M0", rng.choice(list(LEVELS)),
                rng.choice((b"parity error", b"link\tflap", b"x" * rng.randrange(1, 90))), source)
            for n, micros in enumerate(sorted(times) if in_order else times, 1)]


def plain(source, *texts):
    return [Event(text, source, n) for n, text in enumerate(texts, 1)]


def ingest(store, *logs, **options):
    for events in logs:
        path = store.path.parent / "in" / events[0].source
        store.ingest(write_file(path, b"".join(e.text + b"\n" for e in events)), **options)
    return [event for events in logs for event in events]


def by_time(events):
    return sorted(events, key=lambda e: (e.micros is None, e.micros or 0))


def rows(events, zone=timezone.utc):
    return b"".join(event.row(zone) for event in events)


def objects(content):
    return [json.loads(line) for line in content.decode().splitlines()]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Several segments: untimed lines, then a shuffled log, then one in order."""
    store = Store(tmp_path_factory.mktemp("views") / "store")
    return store, ingest(store, plain("notes", *[b"parity note"] * 120),
                         random_log(140_000, 86400), random_log(3000, 86400, "b.log", True))


@pytest.mark.parametrize("selection, wanted", [
    ("all", lambda e: True),
    ("by-token/parity", lambda e: b"parity" in e.text),
    ("by-source/b.log", lambda e: e.source == "b.log"),
    ("by-source/notes", lambda e: e.source == "notes"),
    ("by-token/absent", lambda e: False),
])
def test_rows_and_their_sizes(large, selection, wanted):
    store, events = large
    events = [event for event in events if wanted(event)]
    assert store.cat(f"{selection}/events") == rows(events)
    assert store.cat(f"{selection}/timeline") == rows(by_time(events))
    assert objects(store.cat(f"{selection}/events.jsonl")) == [e.object() for e in events]


@pytest.mark.parametrize("name", ["timeline", "events", "events.jsonl"])
@pytest.mark.parametrize("selection", ["all", "by-token/flap"])
def test_a_read_can_start_anywhere(large, selection, name):
    store, _ = large
    whole = store.cat(f"{selection}/{name}")
    rng = random.Random(1)
    with store.mount() as mnt, open(mnt / selection / name, "rb") as file:
        assert os.fstat(file.fileno()).st_size == len(whole)
        for offset in [len(whole) - 1, *(rng.randrange(len(whole)) for _ in range(25)), 0]:
            size = rng.choice((1, 300, 200_000))
            assert os.pread(file.fileno(), size, offset) == whole[offset:offset + size]
        assert file.read() == whole


def test_times_are_in_the_zone_of_the_store(store):
    events = ingest(store, random_log(500, 14 * 86400), env={"TZ": "Europe/Berlin"})
    timeline = store.cat("all/timeline")
    assert timeline == rows(by_time(events), ZoneInfo("Europe/Berlin"))
    assert b"+02:00\t" in timeline and b"+01:00\t" in timeline


def test_names_cannot_add_a_cell_or_a_row(store, write):
    store.ingest(write("a\tb\nc", "one\ntwo\n"), "--host", "x\\y")
    assert store.cat("all/timeline") == (b"-\tx\\\\y\tunknown\ta\\tb\\nc:1\tone\n"
                                         b"-\tx\\\\y\tunknown\ta\\tb\\nc:2\ttwo\n")
    first = objects(store.cat("all/events.jsonl"))[0]
    assert (first["source"], first["host"]) == ("a\tb\nc", "x\\y")


def test_any_bytes_make_valid_json(store):
    rng = random.Random(2)
    pieces = [bytes([b]) for b in range(256) if b != 10] + [b"plain words"] * 40
    pieces += [c.encode()[:n] for c in "é€😀\u2028\u0085\ufffd" for n in (1, 2, 3, 4)] * 5
    pieces += [b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x80\x80", b"\xf0\x8f\x80\x80"]
    texts = [b"".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(3000)]
    ingest(store, plain("odd", *[b"ordinary text"] * 3000, *texts))
    found = objects(store.cat("all/events.jsonl"))[3000:]
    assert [o["text"] for o in found] == [text.decode(errors="replace") for text in texts]
    assert list(found[0]) == "time host level source line jobs template text".split()


def test_objects_name_their_jobs(store):
    store.ingest(EXAMPLES / "cluster/slurmctld.log")
    named = [o["text"] for o in objects(store.cat("all/events.jsonl")) if "21" in o["jobs"]]
    assert named and named == store.text("by-job/21/lines").splitlines()


@pytest.mark.parametrize("name", ["events", "events.jsonl"])
def test_tail_follows_events_beside_an_ingest(store, tmp_path, name):
    events = random_log(300, 3600)
    ingest(store, events[:100])
    seen = tmp_path / "seen"
    with store.mount() as mnt, open(seen, "wb") as out:
        path = mnt / "by-token/parity" / name
        inode = path.stat().st_ino
        tail = subprocess.Popen(["tail", "-f", "-s", "0.05", "-n", "+1", path], stdout=out)
        try:
            for count in (100, 200, 300):
                ingest(store, events[:count])
                whole = store.cat(f"by-token/parity/{name}")
                wait_until(lambda: seen.read_bytes() == whole, "tail has caught up")
        finally:
            tail.terminate()
            tail.wait()
        assert path.stat().st_ino == inode
        expected = rows(by_time(e for e in events if b"parity" in e.text))
        wait_until(lambda: (path.parent / "timeline").read_bytes() == expected, "it is in order")


def screen(store, selection="all"):
    """A summary, which must fit a screen and hold no control character."""
    text = store.cat(f"{selection}/summary").decode()
    lines = text.split("\n")
    assert len(lines) <= 42
    for line in lines:
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= 80, line
        assert not any(unicodedata.category(c) == "Cc" for c in line), line
    return text


def test_a_selection_lists_four_files(large):
    assert large[0].ls("all") == ["lines", "count", "timeline", "summary"]


@pytest.mark.parametrize("selection, word", [("all", b""), ("by-token/parity", b"parity")])
def test_summary_agrees_with_the_lines(large, selection, word):
    store, events = large
    events = by_time(event for event in events if word in event.text)
    text = screen(store, selection)
    assert text.startswith(selection + "\n")
    assert re.search(rf"Lines +{len(events):,} .*, 120 without a time", text)
    assert events[0].time()[:19].replace("T", " ") + " to " in text
    for level, lines in Counter(e.level for e in events).items():
        assert f"{level} {lines:,}" in text
    hosts = Counter(e.host for e in events if e.host)
    top = sorted(hosts.items(), key=lambda item: (-item[1], item[0]))[:5]
    assert re.findall(r"(?m)^ +([\d,]+) +\S+%  (R\d\S+)", text) == [(f"{n:,}", h) for h, n in top]
    worst = next(e for e in events if e.level == "fatal")
    assert f"First  {events[0].source}:{events[0].line} " in text
    assert worst is events[0] or f"Worst  {worst.source}:{worst.line} " in text
    assert {"timeline", "events.jsonl", "histogram.svg"} <= set(text.split())


def test_summary_of_few_lines(store):
    ingest(store, plain("notes", b"no time here"), [ras(1, START * 10**6, message=b"alone")])
    assert "No line is selected." in screen(store, "by-token/absent")
    untimed = screen(store, "by-source/notes")
    assert "all without a time" in untimed and "  no time here\n" in untimed
    assert "Time      2005-10-22 16:53:20 +00:00\n" in screen(store, "by-token/alone")


def test_summary_passes_on_no_escape(store):
    nasty = b"\x1b[31mred\x1b]0;title\x07 \x1b \x9b\xc2\x9b\r\x00 " + "日本語é".encode() * 99
    name = "日本" * 30 + "\x1b[2J\n.log"
    ingest(store, [ras(1, START * 10**6, message=nasty, source=name)])
    text = screen(store, "not-token/a\x1b[1m\x07" + "b" * 200)
    assert "red \\x1b" in text.replace("\n  ", " ") and "…" in text and "title" not in text


def test_other_lines_change_no_summary(store):
    ingest(store, random_log(200, 3600))
    paths = ["by-source/ras.log/summary", "by-source/ras.log/histogram.svg"]
    before = store.cat(*paths)
    ingest(store, random_log(900, 10**7, "b.log"))
    assert store.cat(*paths) == before


def picture(store, selection="all"):
    """The texts of a histogram, and the lines of each bar by its start and level."""
    root = ElementTree.fromstring(store.cat(f"{selection}/histogram.svg"))
    tips = [re.fullmatch(r"(.*): ([\d,]+) (\w+)", tip.text)
            for tip in root.findall("{*}rect/{*}title")]
    return ([text.text for text in root.findall("{*}text")],
            {(tip[1], tip[3]): int(tip[2].replace(",", "")) for tip in tips})


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Asia/Kolkata"])
@pytest.mark.parametrize("seconds, unit, rounded", [
    (100, "second", {}),
    (4 * 86400, "hour", {"minute": 0, "second": 0}),
    (100 * 86400, "day", {"hour": 0, "minute": 0, "second": 0}),
    (3000 * 86400, "month", {"day": 1, "hour": 0, "minute": 0, "second": 0}),
])
def test_bars_follow_the_calendar_of_the_store(store, zone, seconds, unit, rounded):
    events = ingest(store, random_log(3000, seconds), env={"TZ": zone})
    starts = (datetime.fromtimestamp(e.micros // 10**6, ZoneInfo(zone)).replace(**rounded)
              for e in events)
    labels = (re.sub(r"(?=\+)", " ", start.isoformat(" ")) for start in starts)
    texts, bars = picture(store)
    assert f"lines per {unit}" in texts
    assert bars == Counter(zip(labels, (e.level for e in events)))
    assert "┬" in screen(store)


def test_a_histogram_without_bars_is_valid(store):
    ingest(store, plain("notes", b"one"))
    assert "No line has a time." in picture(store)[0]
    texts, bars = picture(store, "by-token/<a>&\x01\uffff")
    assert (texts[0], texts[-1], bars) == ("by-token/<a>&\\x01\ufffd", "No line is selected.", {})
