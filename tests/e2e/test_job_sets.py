"""jobs/: chains of keys and usage against brute force, and the table behind them against none."""
import os
import pwd
import random
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone

import pytest

from support import EXAMPLES, Store, parse_tsv, tallyfs, write_file
from test_users import BOB, read

DAY = 86400
FIRST_DAY = 1772323200  # 2026-03-01
HEADER = ("JobID|JobIDRaw|JobName|User|Account|Partition|QOS|State|ExitCode|Submit|Start|End|"
          "ElapsedRaw|AllocCPUS|AllocTRES|TotalCPU|NodeList\n")
FAILURES = {"FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL"}
CAUSES = {"COMPLETED": "none", "FAILED": "unknown", "TIMEOUT": "time-limit", "RUNNING": "running",
          "OUT_OF_MEMORY": "memory", "NODE_FAIL": "node-failure", "PENDING": "pending"}
VALUES = {"user": [f"u{n}" for n in range(7)], "account": ["bio", "chem", "a/b"],
          "partition": ["cpu", "gpu"], "qos": ["high", "low"], "name": ["fit", "=x", "a,b", "md"],
          "state": sorted(CAUSES), "cause": sorted(set(CAUSES.values())),
          "node": [f"cn{n}" for n in range(1, 13)]}


def stamp(second):
    return datetime.fromtimestamp(second, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


@dataclass
class Attempt:
    state: str
    submit: int
    start: int
    seconds: int
    nodes: list
    cpus: int
    gpus: int
    used: int

    def last_moment(self, now):
        return now if self.state in ("PENDING", "RUNNING") else self.start + self.seconds


@dataclass
class Job:
    id: str
    raw: int
    texts: dict
    attempts: list

    def values(self, key):
        if key == "node":
            return {node for attempt in self.attempts for node in attempt.nodes}
        state = self.attempts[-1].state
        return {{"state": state, "cause": CAUSES[state], **self.texts}[key]}

    def rows(self):
        for a in self.attempts:
            end = "Unknown" if a.state in ("PENDING", "RUNNING") else stamp(a.start + a.seconds)
            yield "|".join(map(str, [
                self.id, self.raw, *(self.texts[key] for key in
                                     ("name", "user", "account", "partition", "qos")),
                a.state, "1:0" if a.state == "FAILED" else "0:0", stamp(a.submit),
                stamp(a.start) if a.nodes else "Unknown", end, a.seconds, a.cpus,
                f"cpu={a.cpus},node=1" + (f",gres/gpu={a.gpus}" if a.gpus else ""),
                f"{a.used // 3600:02}:{a.used // 60 % 60:02}:{a.used % 60:02}",
                ",".join(a.nodes) or "None assigned"])) + "\n"


def make_jobs(rng, count):
    jobs, array = [], None
    for raw in range(1000, 1000 + count):
        if rng.random() < 0.1:
            array = raw if rng.random() < 0.3 else None
        submit, attempts = FIRST_DAY + (raw - 1000) * 6 * DAY // count, []
        for state in ["NODE_FAIL"] * (rng.random() < 0.05) + rng.choices(
                list(CAUSES), [60, 10, 5, 1, 3, 1, 1]):
            waits = state == "PENDING"
            seconds = 0 if waits else rng.choice([rng.randint(1, 600), rng.randint(1, 2 * DAY)])
            nodes = [] if waits else rng.sample(VALUES["node"], rng.choice([1, 1, 2, 4]))
            start = submit + rng.randint(5, 9000)
            attempts.append(Attempt(state, submit, start, seconds, nodes, 4 * rng.randint(1, 8),
                                    rng.choice([0, 0, 4]), rng.randint(1, seconds + 1)))
            submit = start + seconds + 5
        texts = {key: rng.choice(VALUES[key])
                 for key in ("user", "account", "partition", "qos", "name")}
        jobs.append(Job(f"{array}_{raw - array}" if array else str(raw), raw, texts, attempts))
    return jobs


def latest_time(jobs):
    return max(a.start + a.seconds if a.nodes else a.submit for job in jobs for a in job.attempts)


def random_chain(rng, jobs):
    """Its path, the jobs in it, and whether each hour from FIRST_DAY is in its periods."""
    now, path, hours = latest_time(jobs), "jobs", set(range(24 * 14))
    for key in rng.choices([*VALUES, "time", "time"], k=rng.randint(0, 3)):
        negated = rng.random() < 0.3
        if key == "time":
            first = rng.randrange(24 * 7)
            last = first + rng.choice([0, 5, 40])
            begin, end = FIRST_DAY + 3600 * first, FIRST_DAY + 3600 * (last + 1)
            value = f"{stamp(begin)[:13]}..{stamp(end - 1)[:13]}"
            hours = {hour for hour in hours if (first <= hour <= last) != negated}
            named = [any(a.submit < end and a.last_moment(now) >= begin for a in job.attempts)
                     for job in jobs]
        else:
            wanted = rng.sample(VALUES[key], rng.randint(1, 2))
            value = ",".join(text.replace("/", "%2F").replace(",", "%2C") for text in wanted)
            if key == "node" and rng.random() < 0.5:
                wanted, value = ["cn9", "cn10", "cn11"], rng.choice(["cn[9-11]", "cn9..cn11"])
            named = [bool(job.values(key) & set(wanted)) for job in jobs]
        jobs = [job for job, is_named in zip(jobs, named) if is_named != negated]
        path += f"/{'not' if negated else 'by'}-{key}/{value}"
    return path, jobs, hours, now


def parts_of(job, key, hours, now):
    """(value, attempt, share) for each part of each attempt."""
    for a in job.attempts:
        first, last = (a.start - FIRST_DAY) // 3600, (a.start + a.seconds - FIRST_DAY) // 3600
        shares = {hour: (min(a.start + a.seconds, FIRST_DAY + 3600 * (hour + 1))
                         - max(a.start, FIRST_DAY + 3600 * hour)) / a.seconds
                  for hour in range(first, last + 1) if hour in hours and a.seconds}
        if key == "day":
            lived = range((a.submit - FIRST_DAY) // 3600,
                          (a.last_moment(now) - FIRST_DAY) // 3600 + 1)
            for day in {hour // 24 for hour in lived if hour in hours}:
                yield (stamp(FIRST_DAY + day * DAY)[:10], a,
                       sum(share for hour, share in shares.items() if hour // 24 == day))
        elif key == "node":
            for node in a.nodes or ["NA"] * (len(job.attempts) == 1):
                yield node, a, sum(shares.values()) / max(len(a.nodes), 1)
        else:
            yield min(job.values(key)).replace("=", "\\x3d"), a, sum(shares.values())


def check_usage(table, jobs, key, hours, now):
    members, sums = defaultdict(dict), defaultdict(lambda: [0, 0, 0])
    for job in jobs:
        for value, a, share in parts_of(job, key, hours, now):
            members[value][job.id] = job.attempts[-1]
            used = 0 if a.state in ("RUNNING", "PENDING") else a.used
            for i, amount in enumerate([a.cpus * a.seconds, a.gpus * a.seconds, used]):
                sums[value][i] += amount * share
    assert sorted(row["value"] for row in table) == sorted(members)
    for row in table:
        last = members[row["value"]].values()
        assert int(row["jobs"]) == len(last)
        assert int(row["failed"]) == sum(a.state in FAILURES for a in last)
        got = [float(row[name].replace("NA", "0")) for name in ("cpu_s", "gpu_s", "used_cpu_s")]
        assert got == pytest.approx(sums[row["value"]], abs=0.001 * len(last) + 0.01)
        waits = [a.start - a.submit for a in last if a.nodes]
        if len(waits) > 1:
            cuts = statistics.quantiles(waits, n=20, method="inclusive")
            assert [float(row["wait_p50_s"]), float(row["wait_p95_s"])] == pytest.approx(
                [cuts[9], cuts[18]])


@pytest.mark.parametrize("seed, count, stores", [(1, 9000, 1), (2, 300, 1), (3, 600, 2)])
def test_chains_and_usage_equal_brute_force_in_any_order(tmp_path, write, seed, count, stores):
    rng = random.Random(seed)
    jobs = make_jobs(rng, count)
    rows = [row for job in jobs for row in job.rows()]
    rng.shuffle(rows)
    members = [Store(tmp_path / f"store{n}") for n in range(stores)]
    cuts = [0, len(rows) // 2, len(rows) - 40, len(rows) - 1, len(rows)]
    for n, (first, end) in enumerate(zip(cuts, cuts[1:])):
        members[n % stores].ingest(write(f"{'abcd'[n]}.txt", HEADER + "".join(rows[first:end])))
    assert (members[0].path / "jobs").exists() == (count > 2048)
    with members[0].mount(others=[member.path for member in members[1:]]) as mnt:
        for _ in range(12 if count > 2048 else 40):
            path, chosen, hours, now = random_chain(rng, jobs)
            ids = [job.id for job in chosen]
            assert (mnt / path / "count").read_text() == f"{len(ids)}\n", path
            assert [row["job"] for row in parse_tsv((mnt / path / "table.tsv").read_bytes())] == ids
            assert sorted(os.listdir(mnt / path / "by-job")) == sorted(ids)
            assert (mnt / path / "attempts.tsv").read_text().count("\n") == 1 + sum(
                len(job.attempts) for job in chosen)
            key = rng.choice([*VALUES, "day", "day"])
            check_usage(parse_tsv((mnt / path / f"per/{key}.tsv").read_bytes()), chosen, key,
                        hours, now)


VIEWS = ["jobs/table.tsv", "jobs/attempts.tsv", "all/jobs.tsv", "all/jobs-running.tsv"]


@pytest.mark.parametrize("seed", range(2))
def test_a_mount_keeps_its_table_equal_to_one_made_anew(store, inputs, seed):
    """Files grow by random bytes, so lines are also replaced when they are completed."""
    rng = random.Random(seed)
    left = {path.name: path.read_bytes() for path in (EXAMPLES / "cluster").rglob("*")
            if path.is_file() and re.search(r"\.(log|out)$|sacct-P", path.name)}
    store.ingest("-", stdin="start\n")
    with store.mount() as mnt:
        for step in range(9):
            for name in rng.sample(sorted(left), len(left) if step == 8 else len(left) // 3):
                size = len(left[name]) if step == 8 else rng.randint(0, len(left[name]))
                with open(inputs / name, "ab") as file:
                    file.write(left[name][:size])
                left[name] = left[name][size:]
            store.ingest(inputs, status=(0, 1))
            assert b"".join((mnt / view).read_bytes() for view in VIEWS) == store.cat(*VIEWS)
        tallyfs("forget", store.path, "--source", "slurmctld.log")
        assert b"".join((mnt / view).read_bytes() for view in VIEWS) == store.cat(*VIEWS)


@pytest.fixture
def saved(store, write):
    jobs = make_jobs(random.Random(5), 2500)
    store.ingest(write("sacct.txt", HEADER + "".join(row for job in jobs for row in job.rows())))
    return store.path / "jobs"


def test_a_nodes_later_line_changes_the_cause_in_the_saved_table(store, saved, write):
    job = next(row for row in store.tsv("jobs/by-cause/unknown/table.tsv")
               if int(row["elapsed_s"]) > 60 and row["gpus"] != "0")
    node = re.search(r"\d+", job["nodes"])[0]
    store.ingest(write("kern.log", f"{job['end'][:19]}Z cn{node} kernel: NVRM: Xid "
                                   "(PCI:0000:3b:00): 79, GPU has fallen off the bus.\n"))
    assert job["job"] in store.ls("jobs/by-cause/gpu-fault/by-job")


def test_later_samples_give_a_job_its_use_of_gpus_and_energy(store, saved, write):
    job = next(row for row in store.tsv("jobs/by-state/COMPLETED/table.tsv")
               if int(row["elapsed_s"]) > 60 and row["gpus"] != "0")
    start = int(datetime.fromisoformat(job["start"]).timestamp())
    samples = "".join(
        f"{stamp(start + at).replace('-', '/').replace('T', ' ')}.000, 0, 25 %, 100 W\n"
        for at in range(10, 41, 10))
    store.ingest(
        write("gpu.csv", "timestamp, index, utilization.gpu [%], power.draw [W]\n" + samples),
        "--host", "cn" + re.search(r"\d+", job["nodes"])[0])
    now, = (row for row in store.tsv("jobs/table.tsv") if row["job"] == job["job"])
    figures = {row["metric"]: row["sum"] for row in store.tsv(f"by-job/{job['job']}/metrics.tsv")}
    assert (job["gpu_util"], now["gpu_util"]) == ("NA", "0.25")
    assert 3000 <= int(now["energy_j"]) == float(figures["energy_j"])
    assert "Idle GPUs" in store.text("jobs/summary")


def test_the_saved_table_is_only_derived(store, saved, tmp_path, write):
    whole, table = saved.read_bytes(), store.cat("jobs/table.tsv")
    for spoilt in (b"", whole[:-1], whole[:-30] + b"x" + whole[-29:], whole[:99] + whole[100:]):
        saved.write_bytes(spoilt)
        assert store.cat("jobs/table.tsv") == table
    other = Store(tmp_path / "other")
    other.ingest(write("other.log", "no job\n" * 5000))
    (other.path / "jobs").write_bytes(whole)
    assert other.count("jobs") == 0

    saved.write_bytes(whole[:99] + bytes([whole[99] ^ 1]) + whole[100:])
    assert "nothing is lost" in store.refusal("jobs/table.tsv")
    assert "table of jobs" in tallyfs("check", store.path, status=1).said
    for command in (["check", "--repair"], ["rebuild"], ["compact"]):
        tallyfs(*command, store.path)
        assert saved.exists() and store.cat("jobs/table.tsv") == table
    tallyfs("forget", store.path, "--source", "sacct.txt")
    assert store.count("jobs") == 0
    tallyfs("compact", store.path)
    assert not saved.exists()


def test_a_selection_has_the_jobs_that_its_lines_name(store):
    store.ingest(EXAMPLES / "cluster")
    for selection in ("by-token/killing", "by-level/error", "by-job/7", "all"):
        named = [row["job"] for row in store.tsv(f"{selection}/jobs.tsv")]
        assert named and [row["job"] for row in store.tsv(f"{selection}/jobs/table.tsv")] == named
    assert store.cat("jobs/by-state/node_fail/by-job/21/why") == store.cat("by-job/21/why")
    assert "not in this set" in store.refusal("jobs/by-state/COMPLETED/by-job/21/why")
    assert "there is no user" in store.refusal("jobs/by-user/user1,nobody/count")
    assert "gpu-memory" in store.refusal("jobs/by-cause/gremlins/count")
    assert "user.tsv" in store.ls("jobs/per")


def test_what_is_not_known_is_left_out(store, write):
    store.ingest(write("a.txt", "JobID|User|State|Start|End|AllocCPUS\n"
                                "1|ann|COMPLETED|2026-03-01T10:00:00|2026-03-01T10:00:10|2\n"),
                 write("b.txt", "JobID|User|State|Start|End\n"
                                "2|ann|FAILED|2026-03-01T10:00:00|2026-03-01T11:00:00\n"
                                "3|\x1b[2Jbob|FAILED|2026-03-01T10:00:00|2026-03-01T11:00:00\n"))
    assert [list(row.values())[:6] for row in store.tsv("jobs/per/user.tsv")] == [
        ["ann", "2", "1", "20", "NA", "NA"], ["\\x1b[2Jbob", "1", "1", "NA", "NA", "NA"]]
    summary = store.text("jobs/summary")
    assert "the CPU hours of 2 jobs" in summary and "\x1b" not in summary


def test_a_user_reads_only_their_own_set(reachable_store):
    store, ann, bob = reachable_store, "nobody", "bin"
    ann_uid = pwd.getpwnam(ann).pw_uid
    row = "{}|{}|{}|FAILED|2026-03-01T10:00:00|2026-03-01T11:00:00|cn1\n".format
    header = "JobID|JobName|User|State|Start|End|NodeList\n"
    site = write_file(store.path.parent / "sacct.txt",
                      header + row(1, "mine", ann) + row(2, "secret", bob))
    forged = write_file(store.path.parent / "notes.txt", header + row(3, "secret", ann))
    os.chown(forged, BOB, BOB)
    forged.chmod(0o600)
    store.ingest(site, forged)
    with store.mount("-o", "allow_other") as mnt:
        own = mnt / "jobs/by-user" / ann
        assert [row["name"] for row in parse_tsv(read(own / "table.tsv", ann_uid))] == ["mine"]
        for path in ("summary", "per/name.tsv", "by-state/FAILED/table.tsv", "by-job/1/why",
                     f"not-user/{ann}/table.tsv", f"by-user/{bob}/summary", "by-name/x/count"):
            assert b"secret" not in (read(own / path, ann_uid) or b"secret"), path
        page = read(own / "report.html", ann_uid)
        assert b"secret" not in page and b"<h2>How jobs ended" in page and b"cn1" not in page
        assert read(mnt / "nodes/table.tsv", ann_uid) is None
        for path in ("count", "report.html", f"by-user/{bob}/count", f"by-user/{ann},{bob}/count",
                     f"not-user/{ann}/count", f"by-state/FAILED/by-user/{ann}/count"):
            assert read(mnt / "jobs" / path, ann_uid) is None, path


def test_the_fleet_agrees_with_sreport_and_seff(store, shared):
    fleet = shared / "fleet"
    store.ingest(fleet / "sacct.txt")
    for truth in parse_tsv((fleet / "truth/usage.tsv").read_bytes()):
        row, = (row for row in store.tsv(f"jobs/per/{truth['key']}.tsv")
                if row["value"] == truth["value"])
        assert {name: row[name] for name in ("jobs", "cpu_s", "gpu_s")}.items() <= truth.items()
    store.ingest(*(path for path in fleet.iterdir() if path.name not in ("truth", "README.md")))
    for truth in parse_tsv((fleet / "truth/usage.tsv").read_bytes()):
        row, = store.tsv(f"jobs/by-{truth['key']}/{truth['value']}/per/{truth['key']}.tsv")
        assert (row["cpu_s"], row["gpu_s"]) == (truth["cpu_s"], truth["gpu_s"])
    table = {row["job"]: row for row in store.tsv("jobs/table.tsv")}
    reports = re.findall(
        r"Job ID: (\d+)\n(?:.+\n)*?CPU Efficiency: ([\d.]+)%.*\n.*: 00:(..):(..)\n",
        (fleet / "truth/seff.txt").read_text())
    checked = 0
    for job, percent, minutes, seconds in reports:
        wall = 60 * int(minutes) + int(seconds)
        if job in table and wall:  # seff counts whole seconds
            assert float(table[job]["cpu_eff"]) == pytest.approx(float(percent) / 100, abs=1 / wall)
            checked += 1
    assert checked > 20
