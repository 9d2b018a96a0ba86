"""changes.tsv, and what a summary shows of it."""
import random
from datetime import datetime, timezone

import pytest

START = 1_796_083_200  # 2026-12-01
DAY = 86400
STEADY = ["sshd[7]: Accepted publickey for ann", "systemd[1]: Started session of user ann",
          "chronyd[3]: Selected source 10.0.0.1", "smartd[9]: Device temperature changed",
          "munged[4]: Purged expired credentials", "slurmd[5]: launch task request from head"]
# A message, and its lines on each of eight days.
PLANTED = {
    "kernel: NVRM: GPU has fallen off the bus": [0] * 7 + [3],
    "kernel: EDAC corrected a memory read": [6] * 7 + [600],
    "backup[2]: snapshot of home finished": [48] * 7 + [0],
}
DECOYS = {
    "dnf[8]: refreshing package metadata": [0, 300, 0, 0, 20, 150, 0, 250],  # it always swings
    "kernel: [ 5.1] link beat detected": [40] * 7 + [0],  # these two are one message
    "kernel: [15.1] link beat detected": [0] * 7 + [40],
}


def stamp(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


def week_of_logs():
    rng = random.Random(1)
    counts = {text: [round(rng.gauss(rate, rate ** 0.5 * 1.5)) for _ in range(8)]
              for text, rate in zip(STEADY, [20, 50, 100, 200, 400, 900])}
    events = [(START + day * DAY + rng.randrange(DAY), f"cn{1 + i % 3}", text)
              for text, days in {**counts, **PLANTED, **DECOYS}.items()
              for day, lines in enumerate(days) for i in range(lines)]
    events += [(START + day * DAY + rng.randrange(DAY), "head", "cron[6]: checking the queue")
               for day in range(8) for _ in range(200)]
    events += [(START + day * DAY + 7200, "head", "tape[6]: nightly dump is complete")
               for day in range(6)]
    return "".join(f"{stamp(at)} {host} {text}\n" for at, host, text in sorted(events))


def changes(store, selection):
    return {row["template"].split()[-1]: row for row in store.tsv(f"{selection}/changes.tsv")}


def test_the_three_changes_lead_and_chance_is_none(store, write):
    job = ("JobID|State|Start|End|NodeList\n"
           "5|FAILED|2026-12-08T00:00:00|2026-12-08T23:59:00|cn1\n")
    store.ingest(write("messages", week_of_logs()), write("sacct.txt", job))
    rows = changes(store, "by-source/messages/by-time/2026-12-08")
    assert {word: (row["change"], row["lines"], row["hosts"]) for word, row in rows.items()} == {
        "bus": ("new", "3", "3"), "read": ("more", "600", "3"), "finished": ("less", "0", "0")}
    assert [float(rows[word]["expected"]) for word in ("bus", "read", "finished")] == pytest.approx(
        [0, 6, 48], rel=0.02)
    assert rows["finished"]["first"] == "NA" and rows["bus"]["first"].startswith("2026-12-08T")
    assert store.count(f"by-template/{rows['bus']['id']}") == 3
    summary = store.text("by-time/2026-12-08/by-source/messages/summary")
    assert "Changes from the week before" in summary and "600, not 6 " in summary

    # The other keys choose the week before too.
    for selection in ("by-time/2026-12-08/by-host/cn1", "by-job/5/on-nodes"):
        rows = changes(store, selection)
        assert rows.keys() == {"bus", "read", "finished"}
        assert float(rows["finished"]["expected"]) == pytest.approx(16, rel=0.05)
    assert changes(store, "by-time/2026-12-08/by-token/snapshot").keys() == {"finished"}
    assert changes(store, "by-time/2026-12-07").keys() == {"complete"}
    assert changes(store, "by-time/2026-12-06T00..2026-12-06T05/not-token/dnf") == {}
    assert changes(store, "all") == changes(store, "by-time/2026-12-01") == {}


def test_a_day_that_is_not_over_expects_its_share(store, write):
    log = week_of_logs()
    store.ingest(write("messages", log[:log.index("2026-12-06T03")]))
    assert changes(store, "by-time/2026-12-06/not-token/dnf") == {}


def test_a_mount_keeps_its_model_while_few_lines_come(store, write):
    lines = [f"service {word} is ready\n" for word in ("alpha", "beta")] * 10_000
    odd = ["quota of zebra exhausted\n"]
    store.ingest(write("a.log", "".join(lines + odd)))
    with store.mount() as mnt:
        def score():
            return float((mnt / "by-token/zebra/scores").read_text().split()[0])

        first = score()
        store.ingest(write("a.log", "".join(lines + odd * 100)))
        assert score() == first
        store.ingest(write("a.log", "".join(lines + odd * 2000)))
        assert score() < first
