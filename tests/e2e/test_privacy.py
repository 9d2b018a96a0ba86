"""What users' files can do to what other users read, and to the site's account of a job."""
import os
import re
import tarfile
import threading

import pytest

from support import EXAMPLES, ROOT, Store, run, tallyfs, wait_until, write_file
from test_users import ANN, BOB, CARL, HEADER, read, row

SEEDS = ROOT / "tests/fuzz/seeds/files"
RECORD_FILES = [*(SEEDS / name for name in ("pbs", "lsf", "gridengine")),
                *(EXAMPLES / "cluster" / name for name in (
                    "sacct-P.txt", "sacct-default.txt", "sacct.json", "jobcomp.txt",
                    "scontrol-show-job.txt", "slurmctld.log", "slurmd-cn01.log"))]
NAMES = {ANN: "ann", BOB: "bob"}
ENDED = "2026-03-01T10:10"


@pytest.fixture
def store(reachable_store):
    return reachable_store


@pytest.fixture
def put(store):
    """put(PATH, CONTENT, UID) makes directories that all can enter, except for `home/UID`."""
    def put(path, content, uid=0, mode=0o644, mtime=ENDED):
        path = write_file(store.path.parent / "in" / path, content, mtime)
        os.chown(path, uid, uid)
        path.chmod(mode)
        for parent in path.parents[:-3]:
            is_home = parent.parent.name == "home"
            parent.chmod(0o700 if is_home else 0o755)
            if is_home:
                os.chown(parent, int(parent.name), -1)
        return path
    put.top = store.path.parent / "in"
    return put


def paths_in_a_job(readme, values):
    """From README, which the tables of keys and files write. `values` adds to its examples."""
    keys, _, files = readme.partition("A selection is")[2].partition("Every selection has")
    files = re.findall(r"(?m)^  (\S+)", files)
    own, parent = [], ""
    for indent, name in re.findall(r"(?m)^    ( *)(\S+)", keys):
        parent = parent if indent else name
        own.append(parent + re.sub("^[A-Z]+", "1", name) if indent else name)
    chosen = []
    for key, example in re.findall(r"(?m)^  ([a-z-]+)/(\S+)/", keys):
        for value in [example, *values.get(key, [])]:
            chosen += {f"{key}/{value}/", f"{key.replace('by-', 'not-')}/{value}/"}
        files.append(key)
    inner = [name for name in own if name.endswith("/")]
    assert {"why", "attempt/1/", "compare/1"} <= set(own) and "by-host/cn04/" in chosen
    return ([*own, *files, *(path + name for path in inner for name in own + files)]
            + [path + name for path in chosen for name in ("", "lines", "summary", "why")])


def attempt(path, uid):
    """Which job ids exist is no secret, so a job that is closed is as good as none."""
    try:
        return read(path, uid)
    except OSError as error:
        return None if "by-job" in path.parts[-3:-1] else error.strerror.encode()


def forge(put, uid, jobs):
    """Fills a home with files that claim these jobs, and all that are in RECORD_FILES."""
    mark, home = f"secret{uid}", f"home/{uid}"
    for path in RECORD_FILES:
        text = re.sub(r"\b(user\d|u\d)\b", mark[:5], path.read_text())
        put(f"{home}/{path.name}", text, uid)
    header = "JobID|JobIDRaw|JobName|User|UID|State|Submit|Start|End|NodeList\n"
    put(f"{home}/notes.txt", header + "".join(
        f"{job}|{raw}|{mark}|{user}|{uid}|TIMEOUT|{time}|{time}|{time}|{mark}\n"
        for job, raw in [*((job, "") for job in jobs), ("7_99", 999), ("900_1", 1)]
        for user in (NAMES[uid], mark)
        for time in ("2026-03-01T10:00:00", "2026-09-01T10:00:00")), uid)
    put(f"{home}/ctld.log", "".join(
        f"[2026-03-01T10:09:00.000] {line} {mark}\n" for job in jobs for line in (
            f"Killing JobId={job} on failed node cn01", f"Requeuing JobId={job}",
            "update_node: node cn01 reason set to:")), uid)
    put(f"{home}/{mark}.log", "".join(f"2026-03-01T10:09:59+00:00 {line} {mark}\n" for line in (
        "cn01 kernel: NVRM: Xid (PCI:0000:3b:00): 79,", "cn01 app: error:", f"{mark} app:")), uid)
    put(f"{home}/samples.csv", f"time,host,job_id,{mark}\n" + "".join(
        f"2026-03-01T10:05:00,cn01,{job},7\n" for job in (0, *jobs)), uid)
    for job in (*jobs, "7_98", "1_1"):
        put(f"{home}/old/slurm-{job}.out", f"error: {mark}\n", uid, mtime="2020-01-01T00:00")
        put(f"shared/{uid}/slurm-{job}.out", f"error: {mark}\n", uid, 0o640)
        put(f"{home}/perf-{job}.csv", f"7,,{mark},1000,100.00,,\n", uid)
    return [put.top / home, put.top / f"shared/{uid}"]


@pytest.mark.parametrize("victim, forger", [(ANN, BOB), (BOB, ANN)])
def test_nothing_in_a_private_file_reaches_another_user(store, put, victim, forger):
    """Each path that the victim can try is the same before and after the forger's files come."""
    jobs = ["1", "2", "3", "4", "5", "7_0", "7"]
    site = put("site/sacct.txt", HEADER + "".join(
        row(job, NAMES[victim], victim, raw=70 if "_" in job else None) for job in jobs[:-1])
        + row("7_1", NAMES[victim], victim, raw=7) + row(40, NAMES[forger], forger), mode=0o600)
    own = [put(f"home/{victim}/slurm-{job}.out", "error: my apple\n", victim)
           for job in ("1", "7_0")]
    own.append(put(f"home/{victim}/perf-1.csv", "5,,cycles,1000,100.00,,\n", victim))
    pattern = "--pattern", "perf-%j.csv"
    store.ingest(site, *own, *pattern)
    tallyfs("learn", store.path)
    mark = f"secret{forger}"
    paths = paths_in_a_job(store.text("README"), {
        "by-token": [mark], "by-host": [mark], "by-source": [f"{mark}.log"], "by-user": [mark],
        "by-job": ["1", "7", "40", "1,40"], "by-regex": ["."]})
    paths = [f"{job}/{path}" for job in ("1", "7") for path in paths] + [
        f"{job}/{name}" for job in jobs for name in ("", "why", "summary", "job.tsv", "lines")]
    with store.mount("-o", "allow_other") as mnt:
        before = {path: attempt(mnt / "by-job" / path, victim) for path in paths}
        assert before["1/output"] == before["7/output"] == b"error: my apple\n"
        assert b"cycles" in before["1/metrics.tsv"]
        store.ingest(*forge(put, forger, jobs), *pattern)
        for path in paths:
            assert attempt(mnt / "by-job" / path, victim) == before[path], path
        for job in os.listdir(mnt / "by-job"):
            assert (mnt / "by-job" / job).stat().st_uid != forger or job == "40", job
    for view in ("output", "metrics.tsv", "why"):  # as the files would have been shown
        assert mark in store.text(f"by-job/1/{view}")


@pytest.mark.parametrize("path", RECORD_FILES, ids=lambda path: path.name)
def test_a_users_records_count_only_where_the_site_has_none(store, put, path):
    believed = Store(store.path.with_name("believed"))
    believed.ingest(put(f"site/{path.name}", path.read_bytes()))
    store.ingest(put(f"home/{BOB}/{path.name}", path.read_bytes(), BOB))
    jobs = store.tsv("all/jobs.tsv")
    assert jobs and jobs == believed.tsv("all/jobs.tsv")

    numbers = sorted({int(re.match(r"\d+", job["job"])[0]) for job in jobs})
    site = put("site/all.txt", HEADER + "".join(row(n, "ann", ANN, "2020-01-01") for n in numbers))
    alone = Store(store.path.with_name("alone"))
    for each in (store, alone):
        each.ingest(site)
    assert store.ls("by-job") == [str(n) for n in numbers] and store.ls("by-user") == ["ann"]
    views = [f"by-job/{n}/{name}" for n in numbers for name in ("job.tsv", "steps.tsv")]
    assert store.cat(*views) == alone.cat(*views)


def test_a_users_record_adds_details_to_the_sites_log(store, put):
    store.ingest(
        put("site/slurmctld.log", "".join(
            f"[2026-03-01T10:00:00.100] sched: Allocate JobId={job} NodeList=cn02 #CPUs=1\n"
            f"[2026-03-01T10:10:00.100] _job_complete: JobId={job} WEXITSTATUS 0\n"
            for job in (1, 2))),
        put(f"home/{BOB}/dump.txt",
            HEADER + row(1, "bob", BOB) + row(2, "bob", BOB, "2026-03-05"), BOB))
    assert [(job["job"], job["user"], job["state"], job["nodes"])
            for job in store.tsv("all/jobs.tsv")] == [
        ("1", "bob", "COMPLETED", "cn02"), ("2", "NA", "COMPLETED", "cn02")]
    assert store.job(1)["exit_code"] == "0" and "--trust" in store.text("by-job/2/why")
    with store.mount("-o", "allow_other") as mnt:
        assert read(mnt / "by-job/1/job.tsv", BOB) is None


def test_a_users_lines_give_no_cause(store, put):
    log = put(f"home/{BOB}/a.log", "[2026-03-01T10:09:59.000] Killing JobId=1 on failed node cn01\n"
              "[2026-03-01T10:09:59.000] update_node: node cn01 reason set to: made up\n", BOB)
    store.ingest(put("site/sacct.txt", HEADER + row(1, "ann", ANN)), log)
    assert "a.log" not in store.text("by-job/1/why") and b"Killing" in store.lines("by-job/1")
    tallyfs("rebuild", store.path, "--source", "a.log", "--trust")
    assert "made up" in store.text("by-job/1/why")


def owners(store, *jobs):
    with store.mount("-o", "allow_other") as mnt:
        return [(mnt / f"by-job/{job}").stat().st_uid for job in jobs]


def pack(put, name, uid, members):
    """A tar of (name, content, uid, user's name)."""
    with tarfile.open(put(name, "", uid), "w") as tar:
        for member, content, *owner in members:
            path = put("unpacked", content)
            info = tar.gettarinfo(path, member)
            info.uid, info.uname = owner
            with path.open("rb") as file:
                tar.addfile(info, file)
    return put.top / name


def test_which_files_are_the_sites(store, put):
    def record(job):
        return HEADER + row(job, "ann", ANN)

    fifo = put.top / "fifo"
    store.ingest(put("1.txt", record(1), mode=0o600), put("2.txt", record(2), ANN),
                 put("3.txt", record(3), mode=0o666), "-",
                 pack(put, "site.tar", 0, [("5.txt", record(5), 450, "slurm"),
                                           ("6.txt", record(6), ANN, "ann")]),
                 pack(put, "user.tar", ANN, [("7.txt", record(7), 0, "root")]), stdin=record(4))
    store.ingest(put("8.txt", record(8), CARL), "--trust")
    os.mkfifo(fifo, 0o600)
    os.chown(fifo, ANN, ANN)
    writer = threading.Thread(target=fifo.write_text, args=[record(9)], daemon=True)
    writer.start()
    store.ingest(fifo)
    assert owners(store, *range(1, 10)) == [ANN, 0, 0, ANN, ANN, 0, 0, ANN, 0]


def test_which_files_a_jobs_owner_reads(store, put):
    files = {1: (f"home/{ANN}", ANN, 0o600), 2: ("open", BOB, 0o644), 3: ("site", 0, 0o644),
             4: (f"home/{BOB}/open", BOB, 0o644), 5: ("open", BOB, 0o604), 6: ("site", 0, 0o600),
             7: ("open", BOB, 0o644)}
    for job, (folder, uid, mode) in files.items():
        put(f"{folder}/slurm-{job}.out", f"text {job}\n", uid, mode)
    (put.top / "open/slurm-8.out").symlink_to(put(f"home/{BOB}/x", "text 8\n", BOB))
    pack(put, "site/homes.tar", 0, [("slurm-9.out", "text 9\n", BOB, "bob"),
                                    ("slurm-10.out", "text 10\n", ANN, "ann")])
    put("site/sacct.txt", HEADER + "".join(row(job, "ann", ANN) for job in range(1, 12)))
    store.ingest(put.top / "open/slurm-8.out")
    store.ingest(*(put.top / name for name in ("open", "site", f"home/{ANN}", f"home/{BOB}/open")))
    store.ingest("-", "--job", 11, stdin="text 11\n")
    with store.mount("-o", "allow_other") as mnt:
        assert [job for job in range(1, 12) if b"text" in read(mnt / f"by-job/{job}/lines", ANN)
                ] == [1, 2, 3, 7, 10, 11]
        assert (mnt / "by-source/slurm-5.out/lines").read_text() == "text 5\n"


def test_no_name_or_record_opens_a_private_file(store, put):
    """Ann chooses her jobs' names and output paths, and the site's records repeat them."""
    files = {"own": (f"home/{ANN}", ANN, 0o600), "public": ("pub", 0, 0o644),
             "bobs": (f"home/{BOB}", BOB, 0o644), "bobs-mode": ("pub", BOB, 0o600),
             "roots": ("home/0", 0, 0o644), "roots-mode": ("pub", 0, 0o600)}
    records = HEADER.replace("\n", "|JobName|StdOut|StdErr\n")
    for job, (name, (folder, uid, mode)) in enumerate(files.items(), 1):
        paths = [put(f"{folder}/{each}", f"{name}\n", uid, mode)
                 for each in (f"{name}.txt", f"e{job}.txt", f"{name}-{job}.log")]
        records += row(job, "ann", ANN).replace("\n", f"|{name}|{paths[0]}|{paths[1]}\n")
    put("sacct.txt", records)
    store.ingest(put.top, "--pattern", "perf-%j.csv")
    with store.mount("-o", "allow_other") as mnt:
        for job, name in enumerate(files, 1):
            lines = read(mnt / f"by-job/{job}/lines", ANN).decode().splitlines()
            assert lines.count(name) == (3 if name in ("own", "public") else 0), name


def test_why_offers_no_untied_file_to_a_user(store, put):
    store.ingest(put("sacct.txt", HEADER + row(700, "ann", ANN)),
                 put(f"home/{BOB}/secret-700.err", "ValueError: secret\n", BOB))
    assert "secret" in store.text("by-job/700/why")
    with store.mount("-o", "allow_other") as mnt:
        assert b"secret" not in read(mnt / "by-job/700/why", ANN)


def test_a_task_counts_no_tasks_of_another_user(store, put):
    def array(number, last):
        return "".join(row(f"{number}_{n}", NAMES[uid], uid, raw=number * 10 + n)
                       for n, uid in enumerate((ANN, ANN, last))) + row(
            f"{number}_3", "ann", ANN, raw=number * 10 + 3).replace(
                "FAILED|1:0", "COMPLETED|0:0").replace("cn01", "cn02")

    store.ingest(put("sacct.txt", HEADER + array(7, ANN) + array(8, BOB)))
    assert "3 of 3 failed on cn01" in store.text("by-job/8_0/why")
    with store.mount("-o", "allow_other") as mnt:
        assert b"3 of 3 failed on cn01" in read(mnt / "by-job/7_0/why", ANN)
        assert b"failed on cn01" not in read(mnt / "by-job/8_0/why", ANN)


def test_output_goes_to_its_owners_job_of_two_with_one_id(store, put):
    store.ingest(put("sacct.txt", HEADER + row(1, "ann", ANN) + row(1, "bob", BOB, "2026-02-01")),
                 *(put(f"home/{uid}/slurm-1.out", NAMES[uid], uid) for uid in NAMES))
    with store.mount("-o", "allow_other") as mnt:
        assert read(mnt / "by-job/1/output", ANN) == b"ann\n"
        assert read(mnt / "by-job/1@2026-02-01/output", BOB) == b"bob\n"


@pytest.mark.parametrize("line, is_quoted", [
    ("sudo:   bob : COMMAND=/usr/bin/mysql -pHUNTER2", False),
    ("sudo:   bob : COMMAND=/bin/grep LustreError HUNTER2", False),
    ("kernel: LustreError: 11-0: HUNTER2-OST0001: operation ost_write failed", True)])
def test_why_quotes_only_a_nodes_faults(store, put, line, is_quoted):
    usual = [f"2026-03-01T10:0{n // 60}:{n % 60:02}+00:00 cn01 app: event {n}\n"
             for n in range(500)]
    store.ingest(put("sacct.txt", HEADER + row(1, "ann", ANN)),
                 put("syslog", "".join(usual) + f"2026-03-01T10:09:00+00:00 cn01 {line}\n"))
    assert "HUNTER2" in store.text("by-job/1/why")
    with store.mount("-o", "allow_other") as mnt:
        shown = read(mnt / "by-job/1/why", ANN) + read(mnt / "by-job/1/summary", ANN)
        assert (b"HUNTER2" in shown) == is_quoted


def test_an_upgrade_finds_the_owners(store, put, release):
    def record(job):
        return HEADER + row(job, "ann", ANN)

    put("site/1.txt", record(1))
    gone = [put("site/2.txt", record(2)), put(f"home/{ANN}/4.txt", record(4), ANN),
            put("lost/5.txt", record(5)), put(f"home/{ANN}/6.txt", record(6), ANN),
            put(f"home/{ANN}/slurm-1.out", "hers\n", ANN),
            put(f"home/{BOB}/slurm-2.out", "secret\n", BOB),
            put("scratch/slurm-3.out", "secret\n", BOB)]
    put(f"home/{BOB}/slurm-1.out", "secret\n", BOB)
    run(release, "ingest", store.path, put.top, "-", stdin=record(3))
    for path in gone:
        path.unlink()
    gone[2].parent.rmdir()
    gone[3].symlink_to(put.top / "site/1.txt")
    stored = int(store.path.joinpath("data.mdb").stat().st_mtime)
    wait_until(lambda: put("scratch/slurm-3.out", "mine now\n", ANN).stat().st_ctime > stored + 2,
               "a file is newer than the ingest")
    gone[-1].parent.chmod(0o1777)
    assert store.ls("by-job") == list("123456")
    assert owners(store, *range(1, 7)) == [ANN, ANN, ANN, 0, 0, 0]
    with store.mount("-o", "allow_other") as mnt:
        assert read(mnt / "by-job/1/output", ANN) == b"hers\n"
        assert not any(b"secret" in read(mnt / f"by-job/{job}/lines", ANN) for job in (1, 2, 3))
    tallyfs("rebuild", store.path, "--source", "lost/5.txt", "--trust")
    assert owners(store, 5) == [ANN]
