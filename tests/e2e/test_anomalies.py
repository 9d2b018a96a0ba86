"""`scores`, `anomalies.tsv`, and the unusual lines in a job's `why`."""
import itertools
import json
import random
import re
import time
from datetime import datetime, timedelta, timezone

import pytest

from support import EXAMPLES, Store, run, tallyfs

DAY = datetime(2026, 3, 2, tzinfo=timezone.utc)
USUAL = ["link is up", "session opened for user root", "lease renewed after 30 s"]
NEW = "voltage regulator tripped twice"


def learn(store, selection="all"):
    tallyfs("learn", store.path, "--from", selection)


def scores(store, selection="all"):
    return [float(row) for row in store.cat(f"{selection}/scores").splitlines()]


def syslog(when, host, message):
    return f"{when.isoformat()} {host} app[7]: {message}\n"


def test_a_score_does_not_depend_on_lines_that_differ_in_their_digits(store, write):
    """The first is a time, which a wording leaves out, and the second is none."""
    texts = ["stopped on 2026-03-02 10:00:00 PM again", "stopped on 2026-03-02 13:00:00 PM again",
             "lease renewed after 30 s", "lease renewed after 45 s"]
    old = syslog(DAY, "cn01", texts[0]) * 9 + syslog(DAY, "cn01", texts[2])
    store.ingest(write("old.log", old))
    learn(store)
    store.ingest(write("new.log", "".join(syslog(DAY, "cn02", text) for text in texts)))
    together = scores(store, "by-source/new.log")
    assert together == [scores(store, f"by-source/new.log/by-line/{n}")[0] for n in (1, 2, 3, 4)]
    assert together[0] < together[1] and together[2] == together[3]


def test_severity_comes_first_and_then_surprise(store, write):
    marks = ["debug: ", "", "[INFO] ", "warning: ", "error: ", "fatal: "]
    store.ingest(write("old.log", "".join(
        syslog(DAY, "cn01", mark + text) for mark in marks for text in USUAL * 5)))
    learn(store)
    store.ingest(write("new.log", "".join(
        syslog(DAY, "cn01", mark + text) for mark in marks for text in (USUAL[0], NEW))))
    found = scores(store, "by-source/new.log")
    assert [score // 100 for score in found[::2]] == [1, 2, 2, 3, 4, 5]
    for usual, new in zip(found[::2], found[1::2]):
        assert usual + 2 < new < usual // 100 * 100 + 100


LAYOUTS = {
    "syslog": "{t:%b %e %T} {host} app[{n}]: {text}",
    "coloured": "\x1b[32m{t:%b %e %T}\x1b[0m {host} app[{n}]: {text}",
    "bgl": "{label} {epoch} {t:%Y.%m.%d} {host} {t:%Y-%m-%d-%H.%M.%S.%f} {host} "
           "RAS APP INFO {text}",
    "thunderbird": "{label} {epoch} {t:%Y.%m.%d} {host} {t:%b %d %T} {host}/{host} app: {text}",
    "lanl": "{n} {host} node status {epoch} 1 {text}",
    "dmesg": "[{t:%a %b %e %T %Y}] {text}",
    "slurm": "[{t:%FT%T}.000] {text}",
    "logfmt": 'time={t:%FT%TZ} level=info host={host} msg="{text}"',
    "logfmt, message first": 'msg="{text}" time="{t:%a %b %e %T %Y}" host={host}',
    "json": '{{"time":"{t:%FT%TZ}","level":"info","msg":"{text}","host":"{host}"}}',
    "json, message first": '{{"msg": "{text}", "tag": "{label}", "host": "{host}", "ts": {epoch}}}',
    "csv": "{t:%d %b %Y %T},{host},INFO,{text}",
    "regex": "<{host}> {text} @ {t:%a %b %e %T %Y}",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_time_host_and_label_do_not_count(store, write, layout):
    rows = [("alpha", "-", 0, text) for text in USUAL * 9]
    rows += [("zebra", "KERNDTLB", 131, USUAL[2]), ("cn17", "-", 45, USUAL[2]),
             ("alpha", "-", 0, NEW)]
    lines = ["time,host,level,message\n"] if layout == "csv" else []
    for n, (host, label, days, text) in enumerate(rows):
        t = DAY + timedelta(days=days, seconds=n)
        lines.append(LAYOUTS[layout].format(
            t=t, epoch=int(t.timestamp()), host=host, label=label, text=text, n=n) + "\n")
    regex = ["--line-regex", "<(?<host>.*)> (?<message>.*) @ (?<time>.*)"]
    store.ingest(write("a.log", "".join(lines)), *regex if layout == "regex" else [])
    usual, elsewhere, numbered, new = scores(store)[-4:]
    assert usual == elsewhere == numbered < new


def test_of_an_object_only_the_message_and_the_error_count(store, write):
    entry = {"__REALTIME_TIMESTAMP": "1772409600000000", "MESSAGE": 'said "msg": "no"'}
    entries = [entry] * 9 + [{"_COMM": "zebra", **entry}, {**entry, "error": NEW}]
    store.ingest(write("a.json", "".join(json.dumps(each) + "\n" for each in entries)))
    usual, other_field, with_error = scores(store)[-3:]
    assert usual == other_field < with_error


def test_anomalies_ranks_templates_by_their_highest_score(store):
    store.ingest(*sorted((EXAMPLES / "cluster").glob("slurm*.log")))
    for selection in "all", "by-host/cn04":
        highest = {}
        for event, score in zip(store.cat(f"{selection}/events.jsonl").splitlines(),
                                scores(store, selection), strict=True):
            template = str(json.loads(event)["template"])
            highest[template] = max(score, highest.get(template, 0))
        rows = store.tsv(f"{selection}/anomalies.tsv")
        assert list(rows[0]) == "score id lines first last template".split()
        ranked = [float(row.pop("score")) for row in rows]
        assert ranked == [highest[row["id"]] for row in rows] == sorted(highest.values())[::-1]
        assert sorted(map(str, rows)) == sorted(map(str, store.tsv(f"{selection}/templates.tsv")))
    assert store.tsv("by-token/nothing/anomalies.tsv") == scores(store, "by-token/nothing") == []


@pytest.mark.parametrize("learned", [False, True])
def test_a_new_error_stands_above_the_noise_of_every_start(store, write, learned):
    logs = sorted((EXAMPLES / "cluster").glob("slurmd-*.log"))
    store.ingest(*logs)
    if learned:
        learn(store)
    noise = sorted({line.split("] ", 1)[1] for line in logs[0].read_text().splitlines()
                    if "error:" in line and "pmix" in line.lower()})
    store.ingest(write("slurmd-cn09.log", "".join(
        f"[2027-01-05T08:00:00.000] {text}\n" for text in [*noise, f"error: {NEW}", *noise])))
    rows = store.tsv("by-time/2027-01-05/anomalies.tsv")
    assert len(rows) > 1 and NEW in rows[0]["template"]


def test_scores_read_from_any_offset_and_change_with_learn(store, write):
    rng = random.Random(1)
    for name in "abc":
        store.ingest(write(name, "".join(f"{rng.choice(USUAL)} {name}\n" for _ in range(3000))))
    store.ingest(write("odd", b"\n\0\xff\xfe\n" + b"x" * 100000 + b"\n" + b'":"}\n' + b"a " * 9000))
    whole = store.cat("all/scores")
    assert re.fullmatch(rb"(\d{3}\.\d{3}\n){9005}", whole)
    with store.mount() as mnt:
        assert (mnt / "all/scores").stat().st_size == len(whole)
        with open(mnt / "all/scores", "rb", buffering=0) as file:
            for offset in 70001, 23997, 3, len(whole) - 2:
                file.seek(offset)
                assert file.read(50) == whole[offset:offset + 50]
    learn(store, "by-source/a")
    assert max(scores(store, "by-source/a")) < min(scores(store, "by-source/b"))


def best_f1(found, alerts):
    best = hits = flagged = 0
    for _, tied in itertools.groupby(sorted(zip(found, alerts), reverse=True), lambda p: p[0]):
        for _, alert in tied:
            hits += alert
            flagged += 1
        best = max(best, 2 * hits / (flagged + sum(alerts)))
    return best


@pytest.mark.parametrize("name", ["loghub/BGL/BGL_2k.log",
                                  "thunderbird/Thunderbird_slice_a.log.zst"])
def test_alerts_of_real_logs_are_found(shared, store, write, name):
    """Prints the figures of docs/language.md under pytest -s."""
    lines = run("zstdcat", "-f", shared / "logs" / name).out.splitlines()
    alerts = [not line.startswith(b"- ") for line in lines]
    blank = [b"- " + line.split(b" ", 1)[1] + b"\n" for line in lines]
    half = len(lines) // 2
    store.ingest(write("normal", b"".join(b for b, a in zip(blank[:half], alerts) if not a)),
                 write("alerts", b"".join(b for b, a in zip(blank[:half], alerts) if a)),
                 write("test", b"".join(blank[half:])))
    unlearned = scores(store, "by-source/test")
    learn(store, "by-source/normal")
    learned = scores(store, "by-source/test")
    f1 = [best_f1(found, alerts[half:])
          for found in (learned, unlearned, [score // 100 for score in learned])]
    print(name, len(learned), sum(alerts[half:]), "learned, not learned, severity:", f1)
    assert f1[0] >= 0.9


def record(job, node, state="FAILED|1:0"):
    return ("JobID|User|State|ExitCode|Start|End|NodeList\n"
            f"{job}|ann|{state}|2026-03-02T10:00:00|2026-03-02T11:00:00|{node}\n")


def node_log(host, during):
    """A day of usual lines, of which one is an error, and then these while the job runs."""
    before = [(DAY + timedelta(minutes=i), text)
              for i, text in enumerate([*USUAL * 20, "error: fan 2 is slow"])]
    running = [(DAY + timedelta(hours=10, minutes=1 + i), text) for i, text in enumerate(during)]
    return "".join(syslog(when, host, text) for when, text in before + running)


def unusual(store, job=5):
    text = store.text(f"by-job/{job}/why")
    assert len(text.splitlines()) <= 24
    return text.partition("merely unusual")[2]


def test_why_quotes_what_is_new_on_its_nodes(store, write):
    during = ["error: fan 3 is slow", f"warning: {NEW}", "nfs server is away", *USUAL]
    store.ingest(write("sacct", record(5, "cn01")), write("cn01.log", node_log("cn01", during)),
                 write("cn02.log", node_log("cn02", ["error: on another node"])),
                 write("late.log", syslog(DAY + timedelta(hours=12), "cn01", "error: too late")))
    assert re.findall(r"(?m)^  (\S+:\d+)", unusual(store)) == ["cn01.log:63", "cn01.log:64"]


@pytest.mark.parametrize("state, output, during", [
    ("COMPLETED|0:0", "", []),
    ("TIMEOUT|0:0", "", []),
    ("FAILED|1:0", "ValueError: bad shape\n", []),
    ("FAILED|1:0", "", ["NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."]),
])
def test_why_leaves_them_out_when_it_has_better(store, write, state, output, during):
    store.ingest(write("sacct", record(5, "cn01", state)), write("slurm-5.out", output),
                 write("cn01.log", node_log("cn01", [f"error: {NEW}", *during])))
    assert NEW not in store.text("by-job/5/why")


def test_why_quotes_no_unusual_line_of_another_job(store, write, inputs):
    at = DAY + timedelta(hours=10, minutes=30)
    write("sacct", record(5, "cn01"))
    write("slurmd-cn01.log", "[2026-03-02T10:20:00.000] [6.batch] error: secret plan failed\n")
    write("slurm-6.out", syslog(at + timedelta(minutes=5), "cn01", "error: secret output"))
    write("cn01.log", node_log("cn01", [NEW, "error: secret in /slurm/uid_7/job_6/step_0"])
          + syslog(at, "cn01", "secret invoked oom-killer: order=0")
          + syslog(at, "cn01", "warning: task list has secret"))
    store.ingest(inputs)
    assert NEW in unusual(store) and "secret" not in store.text("by-job/5/why")


def test_other_jobs_on_other_nodes_leave_why_alone(tmp_path, write):
    def state(store):
        with store.mount() as mnt:
            files = [mnt / "by-job/5" / name for name in ("why", "summary")]
            return [(file.read_text(), file.stat().st_mtime) for file in files]

    store = Store(tmp_path / "store")
    store.ingest(write("sacct", record(5, "cn01")), write("cn01.log", node_log("cn01", [NEW])))
    time.sleep(2.1)  # until an mtime is final
    before = state(store)
    store.ingest(write("more", record(6, "cn02")), write("cn02.log", node_log("cn02", [NEW] * 9)))
    learn(store)
    assert NEW in before[0][0] and state(store) == before
