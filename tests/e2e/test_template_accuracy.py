"""The quality of templates, through a real store. With -s it prints the accuracy table."""
import base64
import csv
import json
import random
import string
from collections import defaultdict

from support import Store


def template_ids(store, selection="all"):
    events = store.cat(f"{selection}/events.jsonl").splitlines()
    return [json.loads(event)["template"] for event in events]


def template_texts(store, selection="all"):
    return {row["template"]: int(row["lines"]) for row in store.tsv(f"{selection}/templates.tsv")}


def groups(labels):
    members = defaultdict(list)
    for line, label in enumerate(labels):
        members[label].append(line)
    return {tuple(lines) for lines in members.values()}


def grouping_accuracy(found, truth):
    """The share of lines whose template has exactly the lines that it should."""
    assert len(found) == len(truth)
    return sum(map(len, groups(found) & groups(truth))) / len(truth)


def test_loghub_grouping_accuracy(shared, write, tmp_path):
    """One stray line costs its whole group: Thunderbird loses 0.284 to `synchronized to LOCAL(0)`.

    Android loses 0.08 because `true` and `false` stay apart.
    """
    scores = {}
    for path in sorted(shared.glob("logs/loghub/*/*_corrected.csv")):
        with path.open(newline="") as file:
            rows = list(csv.DictReader(file))
        system = path.parent.name
        store = Store(tmp_path / system)
        store.ingest(write(f"{system}.log", "".join(row["Content"] + "\n" for row in rows)))
        scores[system] = grouping_accuracy(template_ids(store), [row["EventId"] for row in rows])
        print(f"{system}\t{scores[system]:.4f}")
    mean = sum(scores.values()) / len(scores)
    print(f"mean\t{mean:.4f}")
    assert len(scores) == 11
    assert mean >= 0.90, scores


def test_severities_and_outcomes_stay_apart(store, write):
    store.ingest(write("a.log", "2024-05-02T10:00:00Z c01 check: [INFO] link 3 state is up\n"
                                "2024-05-02T10:00:01Z c01 check: [ERROR] link 4 state is down\n"
                                "2024-05-02T10:00:02Z c01 check: [WARN] link 5 state is down\n"
                                "2024-05-02T10:00:03Z c01 check: [INFO] link 6 state is down\n"
                                "2024-05-02T10:00:04Z c01 check: [INFO] link 7 state is up\n"))
    ids = template_ids(store)
    assert groups(ids) == {(0, 4), (1,), (2,), (3,)}
    error = b"2024-05-02T10:00:01Z c01 check: [ERROR] link 4 state is down\n"
    assert store.lines(f"by-template/{ids[1]}") == error
    assert store.lines("by-level/error") == error


def test_a_log_that_arrives_a_line_at_a_time(store, write):
    users = ["ann", "bob", "eve", "joe", "kim", "liz", "ann", "eve"]
    text = ""
    for user in users:
        text += f"session closed for user {user}\n"
        store.ingest(write("a.log", text))
    assert template_texts(store) == {"session closed for user ann": 2,
                                     "session closed for user bob": 1,
                                     "session closed for user <*>": 5}


def test_text_without_patterns_leaves_room_for_logs(store, write):
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(5000)]
    prose = "".join(" ".join(rng.choices(words, k=rng.randint(4, 9))) + "\n" for _ in range(70000))
    store.ingest(write("words.txt", prose),
                 write("base64.txt", base64.encodebytes(rng.randbytes(500000))),
                 write("long.txt", " ".join(words * 30) + "\n"))
    noise = template_texts(store)
    assert len(noise) < 5000
    assert max(map(len, noise)) <= 400
    assert noise["<*> (no pattern)"] > 60000

    store.ingest(write("a.log", "fan 1 is slow\nfan 2 is slow\nthe pump is dry\n"))
    assert template_texts(store).items() - noise.items() == {("fan <*> is slow", 2),
                                                             ("the pump is dry", 1)}


def one_offs(rng, count, marks):
    """Messages that share no word, with `marks` between their words."""
    letters = "".join(rng.choices("bcdfghjk", k=count * 30))
    words = iter(letters[i:i + 6] for i in range(0, len(letters), 6))
    return ["".join(next(words) + rng.choice(marks) for _ in range(4)) + next(words)
            for _ in range(count)]


def test_a_boot_log_gets_its_templates_beside_noise(store, write):
    rng = random.Random(2)
    boot = one_offs(rng, 6000, [" ", ", ", "; "])
    store.ingest(write("words.txt", "\n".join(one_offs(rng, 9000, [" "])) + "\n"),
                 write("boot.log", "".join(f"2024-05-02T10:00:00Z c01 init: {message}\n"
                                           for message in boot)))
    assert len(template_texts(store, "by-source/boot.log")) == 6000
    assert template_texts(store, "by-source/words.txt") == {"<*> (no pattern)": 9000}


def test_a_single_error_stands_out_of_logged_noise(store, write):
    messages = [f"[INFO] {text}" for text in one_offs(random.Random(3), 5000, [" "])]
    messages[4500] = "[ERROR] the pump has run dry"
    store.ingest(write("a.log", "".join(f"2024-05-02T10:00:00Z c01 app: {message}\n"
                                        for message in messages)))
    rows = store.tsv("all/anomalies.tsv")
    assert len(rows) == 2 and rows[0]["template"].endswith("the pump has run dry")


def test_the_real_logs_need_no_catch_all(shared, store):
    store.ingest(*(shared / "logs" / name for name in ("slurm", "syslog", "journal", "kernel")))
    assert not [text for text in template_texts(store) if "(no pattern)" in text]


def test_a_journal_entry_has_the_template_of_its_message(store, write):
    rng = random.Random(4)
    entries = []
    for i in range(30):
        members = [("__REALTIME_TIMESTAMP", str(1681160194899000 + i)), ("PRIORITY", "6"),
                   ("MESSAGE", f"port {i} is {'up' if i % 3 else 'down'}"), ("_HOSTNAME", "c01")]
        members += [(f"_FIELD_{letter}", "some words " * 3) for letter in "ABCDEFGHIJKL"]
        rng.shuffle(members)
        entries.append(json.dumps(dict(members), separators=(",", ":")) + "\n")
    store.ingest(write("journal.json", "".join(entries)))
    assert template_texts(store) == {'{"MESSAGE":"port <*> is up"}': 20,
                                     '{"MESSAGE":"port <*> is down"}': 10}
