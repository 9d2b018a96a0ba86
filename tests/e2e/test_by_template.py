"""by-template, templates.tsv and the templates of summary, against events.jsonl and the input."""
import json
import random
import re
from collections import defaultdict

import pytest

from support import parse_tsv

KINDS = ("link {} went down after {} retries", "fan {} runs at {} rpm", "the scratch disk is full",
         "read {} bytes from /data/part{}")


def syslog(count, first=0):
    """The text, and each line's kind."""
    rng = random.Random(first)
    kinds = [rng.choices(range(len(KINDS)), (8, 4, 2, 1))[0] for _ in range(count)]
    return "".join(f"2026-03-01T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}Z cn{n % 7} app: "
                   + KINDS[kind].format(rng.randrange(9000), rng.randrange(9000)) + "\n"
                   for n, kind in enumerate(kinds, first)), kinds


def grouped(events):
    groups = defaultdict(list)
    for event in map(json.loads, events.splitlines()):
        groups[event["template"]].append(event)
    return groups


@pytest.mark.parametrize("selection", ["all", "by-host/cn3"])
def test_the_views_agree(store, write, selection):
    text, kinds = syslog(70_000 if selection == "all" else 5_000)
    store.ingest(write("messages", text))
    with store.mount() as mnt:
        groups = grouped((mnt / selection / "events.jsonl").read_bytes())
        assert sorted({kinds[e["line"] - 1] for e in events}.pop() for events in groups.values()
                      if len({kinds[e["line"] - 1] for e in events}) == 1) == [0, 1, 2, 3]
        rows = parse_tsv((mnt / selection / "templates.tsv").read_bytes())
        assert [(int(r["id"]), int(r["lines"]), r["first"], r["last"]) for r in rows] == sorted(
            ((id, len(events), events[0]["time"], events[-1]["time"])
             for id, events in groups.items()), key=lambda row: -row[1])
        assert {p.name for p in (mnt / selection / "by-template").iterdir()} == set(
            map(str, groups))
        summary = (mnt / selection / "summary").read_text()
        for row in rows:
            lines = "".join(e["text"] + "\n" for e in groups[int(row["id"])])
            assert (mnt / selection / "by-template" / row["id"] / "lines").read_text() == lines
            assert re.search(rf"{int(row['lines']):,} +\d+%  {re.escape(row['template'])}\n",
                             summary)
        assert rows[0]["template"].endswith("link <*> went down after <*> retries")


def test_an_id_stays_and_serves_later_ingests(store, write):
    store.ingest(write("a.log", syslog(200)[0]))
    before = store.cat("all/events.jsonl")
    ids = store.ls("by-template")
    store.ingest(write("b.log", "something else entirely\n" + syslog(50, 200)[0]))
    assert store.cat("all/events.jsonl").startswith(before)
    assert store.ls("by-template") == ids + [str(len(ids) + 1)]
    assert store.count(f"not-template/{','.join(ids)}") == 1


@pytest.mark.parametrize("name", ["0", "2", "x", "-1", "99999999999999999999999"])
def test_an_unknown_id_is_refused(store, write, name):
    store.ingest(write("a.log", "one line\n"))
    assert "no template has the id" in store.refusal(f"by-template/{name}/lines")


def test_a_time_inside_a_message_does_not_cut_its_template(store, write):
    store.ingest(write("out.txt", "slurmstepd: error: *** JOB 71 ON c01 CANCELLED AT "
                                  "2024-05-02T10:01:00 DUE TO TIME LIMIT ***\n"))
    [row] = store.tsv("all/templates.tsv")
    assert "JOB <*> ON <*> CANCELLED AT" in row["template"]
    assert row["first"].startswith("2024-05-02T10:01:00")
