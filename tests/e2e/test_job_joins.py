"""The joins between jobs and lines, against brute force."""
import json
import random
import time
from dataclasses import dataclass
from datetime import datetime, timezone

import pytest

from support import EXAMPLES, Store, parse_tsv, wait_until, write_file

MICROS = 10**6
EPOCH = 1714640400  # 2024-05-02T09:00:00Z
DAY = 86400
HEADER = "JobID|User|Start|End|State|NodeList\n"
FULL_HEADER = "JobID|JobIDRaw|User|Submit|Start|End|State|NodeList\n"
NODES = [f"c{n:02}" for n in range(1, 13)]
USERS = ["ann", "anna", "bo", "cy"]


def stamp(seconds):
    if seconds is None:
        return "Unknown"
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def syslog(micros, host, text):
    return f"{stamp(micros // MICROS)}.{micros % MICROS:06}+00:00 {host} kernel: {text}\n"


def at(clock, host, day="2024-05-02"):
    return f"{day}T{clock}+00:00 {host} kernel: fault\n"


def counts(store, path):
    return [(row["job"], int(row["lines"])) for row in store.tsv(path)]


@dataclass
class Attempt:
    start: int
    end: int  # None while it runs
    state: str
    nodes: list

    def window(self, slack=0):
        last = float("inf") if self.end is None else (self.end + 1 + slack) * MICROS - 1
        return (self.start - slack) * MICROS, last

    def holds(self, micros, host, slack):
        first, last = self.window(slack)
        return host.split(".")[0] in self.nodes and first <= micros <= last

    def meets(self, other):
        firsts, lasts = zip(self.window(), other.window())
        return max(firsts) <= min(lasts) and bool(set(self.nodes) & set(other.nodes))


@dataclass
class Job:
    name: str
    raw_id: int
    user: str
    attempts: list
    lines: list  # those that name it

    def record(self, attempt, end, state):
        nodes = "c[" + ",".join(node[1:] for node in attempt.nodes) + "]"
        self.lines.append(f"{self.name}|{self.raw_id}|{self.user}|{stamp(attempt.start)}|"
                          f"{stamp(attempt.start)}|{stamp(end)}|{state}|{nodes}\n")
        return self.lines[-1]


def random_attempts(rng):
    attempts = []
    start = EPOCH + rng.randrange(3 * DAY) // 60 * 60 - (rng.random() < 0.05) * 70 * DAY
    for left in reversed(range(rng.choice([1, 1, 1, 2, 3]))):
        lengths = [60, 255, 256, 257, 1024, 3600, 20000, DAY] + [75 * DAY] * (start < EPOCH)
        end = None if not left and rng.random() < 0.05 else start + rng.choice(lengths)
        state = "REQUEUED" if left else rng.choice(["COMPLETED", "FAILED"]) if end else "RUNNING"
        attempts.append(Attempt(start, end, state, sorted(rng.sample(NODES, rng.randint(1, 3)))))
        start = (end or 0) + rng.choice([8, 600])
    return attempts


class Cluster:
    """Generated jobs and lines, stored by several ingests in a random order."""

    def __init__(self, seed, directory):
        self.rng = rng = random.Random(seed)
        names = [str(n) if n < 220 else f"220_{n - 220}" for n in range(80, 240)]
        self.jobs = [Job(name, 80 + i, rng.choice(USERS), random_attempts(rng), [])
                     for i, name in enumerate(names)]
        self.events = [self.random_event(i) for i in range(900)]
        self.store = Store(directory / "store")
        files = {**self.dumps(), "slurmctld.log": self.mentions()}
        for i in range(3):
            files[f"node{i}.log"] = "".join(syslog(*event) for event in self.events[i::3])
        for name in rng.sample(sorted(files), len(files)):
            self.store.ingest(write_file(directory / name, files[name]))

    def random_event(self, number):
        """Most lie at the very edge of some attempt, with or without slack."""
        rng = self.rng
        attempt = rng.choice(rng.choice(self.jobs).attempts)
        edge = rng.choice([*attempt.window(), *attempt.window(5)])
        if edge == float("inf") or rng.random() < 0.3:
            edge = (EPOCH + rng.randrange(5 * DAY)) * MICROS
        host = rng.choice(attempt.nodes + ["login"]) + rng.choice(["", ".example.org"])
        return edge + rng.randint(-1, 1), host, f"fault {'common' if number % 40 else 'rare'}"

    def dumps(self):
        files = {f"sacct-{letter}.txt": FULL_HEADER for letter in "abc"}
        for job in self.jobs:
            for attempt in job.attempts:
                name = self.rng.choice(["sacct-a.txt", "sacct-b.txt"])
                files[name] += job.record(attempt, attempt.end, attempt.state)
                if self.rng.random() < 0.1:
                    files["sacct-c.txt"] += job.record(attempt, None, "RUNNING")
        return files

    def mentions(self):
        text = ""
        for number in range(300):
            job = self.rng.choice(self.jobs)
            job.lines.append(f"[{stamp(job.attempts[0].start + 1)}.{number:03}] prolog is "
                             f"{'usual' if number % 20 else 'odd'} for JobId={job.raw_id}\n")
            text += job.lines[-1]
        return text

    def named(self, word):
        found = [(job, sum(word in line for line in job.lines)) for job in self.jobs]
        return [(job, lines) for job, lines in found if lines]

    def running(self, word, slack):
        events = [(micros, host) for micros, host, text in self.events if word in text]
        found = [(job.name, sum(any(a.holds(*event, slack) for a in job.attempts)
                                for event in events)) for job in self.jobs]
        return [(name, lines) for name, lines in found if lines]


@pytest.fixture(scope="module", params=[1, 2])
def cluster(request, tmp_path_factory):
    return Cluster(request.param, tmp_path_factory.mktemp("cluster"))


@pytest.mark.parametrize("selection, word", [
    ("all", ""), ("by-token/odd", "odd"), ("by-token/usual", "usual"), ("by-token/rare", "rare")])
def test_the_jobs_that_lines_name(cluster, selection, word):
    store, named = cluster.store, cluster.named(word)
    rows = store.tsv(f"{selection}/jobs.tsv")
    assert [(r["job"], r["user"], r["state"], r["start"][:19], int(r["lines"])) for r in rows] == [
        (job.name, job.user, job.attempts[-1].state, stamp(job.attempts[-1].start), lines)
        for job, lines in named]
    assert store.ls(f"{selection}/by-job") == [job.name for job, _ in named]
    assert store.ls(f"{selection}/by-user") == sorted({job.user for job, _ in named})
    assert sorted(store.ls(f"{selection}/by-state")) == sorted(
        {job.attempts[-1].state for job, _ in named})


@pytest.mark.parametrize("word", ["fault", "rare"])
def test_the_jobs_that_were_running(cluster, word):
    expected = cluster.running(word, 5)
    assert len(expected) > 10
    assert counts(cluster.store, f"by-token/{word}/jobs-running.tsv") == expected


@pytest.mark.parametrize("slack", [0, 400])
def test_job_slack(cluster, slack):
    expected = cluster.running("fault", slack)
    with cluster.store.mount("-o", f"job_slack={slack}") as mnt:
        rows = parse_tsv((mnt / "by-token/fault/jobs-running.tsv").read_bytes())
        assert [(row["job"], int(row["lines"])) for row in rows] == expected
        for name, lines in expected[::5]:
            assert int((mnt / f"by-job/{name}/on-nodes/by-token/fault/count").read_text()) == lines


def test_neighbours(cluster):
    array = [job for job in cluster.jobs if "_" in job.name]
    for name, own in [(job.name, [job]) for job in cluster.jobs[::4]] + [("220", array)]:
        attempts = [attempt for job in own for attempt in job.attempts]
        assert counts(cluster.store, f"by-job/{name}/neighbours.tsv") == [
            (job.name, len(job.lines)) for job in cluster.jobs
            if job not in own and any(a.meets(b) for a in attempts for b in job.attempts)], name


def test_users_and_states(cluster):
    def check(path, wanted):
        assert sorted(cluster.store.text(f"{path}/lines").splitlines(True)) == sorted(
            line for job in cluster.jobs if wanted(job) for line in job.lines)

    for user in USERS:
        check(f"by-user/{user}", lambda job: job.user == user)
    for state in ["COMPLETED", "failed", "Running", "REQUEUED", "TIMEOUT"]:
        check(f"by-state/{state}", lambda job: job.attempts[-1].state == state.upper())
    check("by-user/ann,bo/not-state/failed",
          lambda job: job.user in ("ann", "bo") and job.attempts[-1].state != "FAILED")
    assert {"by-user", "by-state"} <= set(cluster.store.ls())
    assert "an" in cluster.store.refusal("by-user/an/count")
    assert "COMPLETED" in cluster.store.refusal("by-state/done/count")


def test_more_lines_than_are_joined_at_once(store, write):
    store.ingest(write("sacct.txt", FULL_HEADER + "7_1|8|u1|Unknown|2024-05-02T09:00:00|"
                       "2024-05-02T10:00:00|COMPLETED|c01\n"),
                 write("kern.log", (at("09:10:00", "c01") + at("09:10:00", "c02")) * 600000))
    assert counts(store, "all/jobs-running.tsv") == [("7_1", 600000)]


def test_a_reused_id(store, write):
    store.ingest(write("sacct.txt", "JobID|User|Submit|Start|End|State|NodeList\n"
                       "41|u1|2017-10-03T09:00:00|2017-10-03T09:01:00|2017-10-03T10:00:00|"
                       "COMPLETED|c01\n"
                       "41|u2|2024-05-02T09:00:00|2024-05-02T09:01:00|Unknown|RUNNING|c02\n"))
    old, new = at("09:30:00", "c01", "2017-10-03"), at("09:30:00", "c02")
    store.ingest(write("kern.log", old + at("09:30:00", "c02", "2017-10-03")
                       + at("09:30:00", "c01") + new))
    assert store.text("by-job/41@2017-10-03/on-nodes/lines") == old
    assert store.text("by-job/41/on-nodes/lines") == new
    assert counts(store, "all/jobs-running.tsv") == [("41@2017-10-03", 1), ("41@2024-05-02", 1)]
    assert counts(store, "by-host/c02/jobs-running.tsv") == [("41@2024-05-02", 1)]
    assert store.ls("by-user/u1/by-job") == ["41@2017-10-03"]


def test_a_requeued_job(store, write):
    store.ingest(write("sacct.txt", HEADER
                       + "51|u1|2024-05-02T09:00:00|2024-05-02T09:30:00|REQUEUED|c01\n"
                       "51|u1|2024-05-02T10:00:00|2024-05-02T10:30:00|COMPLETED|c02\n"),
                 write("kern.log", at("09:10:00", "c01") + at("09:45:00", "c02")
                       + at("10:10:00", "c01")))
    assert store.text("by-job/51/on-nodes/lines") == at("09:10:00", "c01")
    assert counts(store, "all/jobs-running.tsv") == [("51", 1)]
    assert counts(store, "by-source/kern.log/by-line/2..3/jobs-running.tsv") == []
    assert store.ls("by-state") == ["COMPLETED"]


def record(job, nodes="c01", user="u1", start="09:00:00", end="10:00:00"):
    return f"{job}|{user}|2024-05-02T{start}|2024-05-02T{end}|COMPLETED|{nodes}\n"


def test_neighbours_at_the_edges(store, write):
    store.ingest("--cluster", "east", write("east.txt", HEADER + record(1, "c01.a.org")
                                            + record(2, start="10:00:00", end="11:00:00")
                                            + record(3, start="10:00:01", end="11:00:00")
                                            + record(4, "c01.b.org")))
    store.ingest("--cluster", "west", write("west.txt", HEADER + record(5)))
    store.ingest(write("unnamed.txt", HEADER + record(6)))
    assert counts(store, "by-job/1/neighbours.tsv") == [("2", 1), ("6", 1)]
    assert [job for job, _ in counts(store, "by-job/6/neighbours.tsv")] == ["1", "2", "4", "5"]


def test_a_user_whose_name_was_cut(store, write):
    store.ingest(write("a.txt", HEADER + record(1, user="margaret+") + record(2, user="margaret+")
                       + record(3, user="alexande+")),
                 write("b.txt", HEADER + record(1, user="margaretha") + record(4, user="alexander1")
                       + record(5, user="alexander2")))
    users = ["alexande+", "alexander1", "alexander2", "margaretha"]
    assert store.ls("by-user") == store.ls("by-token/completed/by-user") == users
    assert [store.ls(f"by-user/{user}/by-job") for user in users] == [
        ["3"], ["4"], ["5"], ["1", "2"]]
    assert store.lines("by-user/margaret+") == store.lines("by-user/margaretha")


@pytest.mark.parametrize("path", [".", "slurmctld.log"])
def test_the_job_on_a_node_with_ecc_errors(store, path):
    store.ingest(EXAMPLES / "cluster" / path)
    selection = "by-source/slurmctld.log/by-token/ecc"
    assert counts(store, f"{selection}/jobs-running.tsv") == [("20", 1)]


def test_the_joins_agree_with_each_jobs_directory(store):
    store.ingest(EXAMPLES / "cluster")
    named = dict(counts(store, "all/jobs.tsv"))
    running = dict(counts(store, "all/jobs-running.tsv"))
    assert list(named) == store.ls("by-job") and len(running) > 20
    for job, lines in named.items():
        assert store.count(f"by-job/{job}") == lines
        assert (job, lines) in counts(store, f"by-job/{job}/jobs.tsv")
        assert store.count(f"by-job/{job}/on-nodes") == running.get(job, 0), job


def test_events_json_follows_a_renamed_job(store, write):
    log = "[2024-05-02T09:00:01.000] prolog for JobId=9 waits for JobId=10\n"
    more = "[2024-05-02T09:00:02.000] prolog for JobId=11\n"
    store.ingest(write("slurmctld.log", log))
    with store.mount() as mnt:
        path = mnt / "by-source/slurmctld.log/events.jsonl"

        def shows(jobs):
            wait_until(lambda: [json.loads(row)["jobs"] for row in path.read_bytes().splitlines()]
                       == jobs, f"the jobs are {jobs}")
            assert path.stat().st_size == len(path.read_bytes())
            return path.stat().st_ino

        inode = shows([["10", "9"]])
        store.ingest(write("slurmctld.log", log + more))
        assert shows([["10", "9"], ["11"]]) == inode
        store.ingest(write("sacct.txt", FULL_HEADER + "7_2|10|u1|2024-05-02T09:00:00|"
                           "2024-05-02T09:00:00|2024-05-02T10:00:00|COMPLETED|c01\n"))
        assert shows([["7_2", "9"], ["11"]]) != inode


def test_other_jobs_leave_mtimes_alone(store, write):
    paths = ["by-job/1/neighbours.tsv", "by-user/u1/jobs.tsv", "by-host/c01/jobs-running.tsv",
             "by-user/u1/events.jsonl"]

    def mtimes():
        time.sleep(2.1)  # until then an mtime is provisional
        with store.mount() as mnt:
            return [(mnt / path).stat().st_mtime for path in paths]

    store.ingest(write("a.txt", HEADER + record(1) + record(2)),
                 write("kern.log", at("09:10:00", "c01")))
    before = mtimes()
    store.ingest(write("b.txt", HEADER + record(3, "c02", "u2")))
    assert mtimes() == before
    store.ingest(write("c.txt", HEADER + record(4)))
    assert all(new > old for new, old in zip(mtimes(), before))


def test_a_record_with_only_its_end_and_elapsed_time(store, write):
    rows = f"JobID|End|Elapsed|State|NodeList\n7|{stamp(EPOCH + 600)}|00:10:00|FAILED|c01\n"
    lines = [syslog((EPOCH + at) * MICROS, "c01", f"at {at}") for at in (-300, 0, 600, 900)]
    store.ingest(write("sacct.txt", rows), write("messages", "".join(lines)))
    assert store.text("by-job/7/on-nodes/lines") == "".join(lines[1:3])
    assert len(store.tsv("by-token/at+0/jobs-running.tsv")) == 1
    assert store.tsv("by-token/900/jobs-running.tsv") == []
