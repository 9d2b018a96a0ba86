"""The cause of a job's end is the root of its last failure, in job.tsv, `why` and ranks.tsv."""
import re
import shutil

import pytest

from support import EXAMPLES, Store, parse_tsv, write_file

CAUSES = EXAMPLES.parent / "tests/causes"
HEADER = "JobID|State|ExitCode|Start|End|NodeList|AllocTRES\n"
TIMEOUT = "[Rank {0}] Watchdog caught collective operation timeout: WorkNCCL(Timeout(ms)=600000)\n"


def record(job, state="FAILED", code="1:0", nodes="g[1-2]", tres="cpu=8"):
    return f"{job}|{state}|{code}|2026-03-01T10:00:00|2026-03-01T11:00:00|{nodes}|{tres}\n"


def xid(code, time, host="g2"):
    return f"2026-03-01T{time}+00:00 {host} kernel: NVRM: Xid (PCI:0000:3b:00): {code}, pid=7\n"


def read_outputs():
    """For each case of outputs.txt: its name, state, exit code, cause, lines and root."""
    for case in (CAUSES / "outputs.txt").read_text().split("\n== ")[1:]:
        title, *written = case.rstrip("\n").split("\n")
        lines, root = [], None
        for line in written:
            if many := re.fullmatch(r"~(\d+) (.*)", line):
                lines += [part.replace("{}", str(i))
                          for i in range(int(many[1])) for part in many[2].split("\\n")]
                continue
            lines.append(line.removeprefix(">>"))
            root = len(lines) if line.startswith(">>") else root
        yield *title.split(" | "), lines, root


OUTPUTS = dict(enumerate(read_outputs(), 1))


def screens(store, jobs):
    texts = re.split(r"(?m)^(?=Job \S+ (?:ended|was|is) )",
                     store.cat(*(f"by-job/{job}/why" for job in jobs)).decode())[1:]
    for text in texts:
        assert text.count("\n") <= 24 and max(map(len, text.split("\n"))) <= 100, text
    return dict(zip(jobs, texts, strict=True))


@pytest.fixture(scope="module")
def diagnosed(tmp_path_factory):
    inputs, store = tmp_path_factory.mktemp("in"), Store(tmp_path_factory.mktemp("s") / "store")
    write_file(inputs / "sacct.txt",
               HEADER + "".join(record(job, *case[1:3]) for job, case in OUTPUTS.items()))
    for job, (*_, lines, _) in OUTPUTS.items():
        write_file(inputs / f"slurm-{job}.out", "\n".join(lines) + "\n", "2026-03-01T11:00")
    store.ingest(inputs)
    return store.jobs(list(OUTPUTS)), screens(store, list(OUTPUTS))


@pytest.mark.parametrize("job", OUTPUTS, ids=[case[0] for case in OUTPUTS.values()])
def test_the_root_of_an_output(diagnosed, job):
    _, state, _, cause, lines, root = OUTPUTS[job]
    facts, why = diagnosed[0][job], diagnosed[1][job]
    assert (facts["state"], facts["cause"]) == (state, cause), why
    if root:
        assert facts["cause_line"] == f"slurm-{job}.out:{root}", why
        assert " ".join(lines[root - 1].split()) in " ".join(why.split())
        assert "\nCause: going by its own output" in why and "\nTry " in why
    if cause in ("gpu-fault", "unknown"):
        assert facts["cause_host"] == "NA"


@pytest.fixture
def job(store, write):
    def run(output, records=record(1), **others):
        files = {"sacct.txt": HEADER + records, "slurm-1.out": output, **others}
        store.ingest(*(write(name, text, "2026-03-01T11:00") for name, text in files.items()))
        return store.job(1)
    return run


def test_cr_ends_a_line(job, store):
    bars = "".join(f" {i % 100}%|##| {i}/9999 [00:01, 9.1it/s]\r" for i in range(9999))
    error = "OSError: [Errno 28] No space left on device"
    facts = job(f"start\n{bars}\x1b[31m{error}\x1b[0m\r 9%|#|\n")
    assert (facts["cause"], facts["cause_line"]) == ("storage", "slurm-1.out:2")
    assert f"slurm-1.out:2  {error}\n" in store.text("by-job/1/why")


def test_the_telling_part_of_a_long_line_is_shown(job, store):
    job(f"OSError: cannot write {'/a/long/path' * 100}, as it said: Disk quota exceeded\n")
    why = screens(store, [1])[1]
    assert "OSError: cannot write" in why and "Disk quota exceeded" in why


@pytest.mark.parametrize("lines", [100, 400], ids=["read line by line", "read by pattern"])
def test_a_wording_may_span_a_pattern_s_variable(job, lines):
    output = "".join(f"worker {n} done, return code = {0 if n < lines else -11}\n"
                     for n in range(lines + 1))
    assert job(output)["cause"] == "crash"


def test_ranks(job, store):
    output = "".join(f"{rank}: step 1\n" for rank in range(4)) + "".join([
        "0: " + TIMEOUT.format(0), "2: Traceback (most recent call last):\n", "2: MemoryError\n",
        "1: " + TIMEOUT.format(1), "srun: error: g1: tasks 0-1: Exited with exit code 1\n",
        "srun: error: g2: tasks 2-3: Exited with exit code 1\n"])
    facts = job(output.replace("[Rank ", "[PG "))
    assert (facts["cause"], facts["cause_host"]) == ("memory", "g2")
    assert "in rank 2 on g2" in store.text("by-job/1/why")
    rows = store.tsv("by-job/1/ranks.tsv")
    assert list(rows[0]) == "rank host time role cause origin text".split()
    columns = "rank host role cause origin".split()
    assert [" ".join(row[column] for column in columns) for row in rows] == [
        "2 g2 root memory slurm-1.out:7", "3 g2 silent NA NA",
        "0 g1 consequence collective-timeout slurm-1.out:5",
        "1 g1 consequence collective-timeout slurm-1.out:8"]
    assert rows[0]["text"] == "2: MemoryError" and "ranks.tsv" not in store.ls("by-job/1")


def test_the_last_rank_may_be_the_silent_one(job, store):
    facts = job("".join(map(TIMEOUT.format, range(7))), record(1, tres="cpu=8,gres/gpu=8"))
    assert (facts["cause"], facts["cause_host"]) == ("collective-timeout", "g2")
    assert "from rank 7, probably on g2, while 7 waited" in store.text("by-job/1/why")


@pytest.mark.parametrize("log, cause", [
    (xid(79, "10:49:00"), "gpu-fault"), (xid(79, "10:05:00"), "collective-timeout"),
    (xid(48, "10:49:00") + xid(45, "10:49:01") * 500, "gpu-fault"),
    (xid(13, "10:49:00") + xid(31, "10:49:00"), "collective-timeout"),
    (xid(79, "10:49:00", host="g3"), "collective-timeout")],
    ids=["fatal", "long before", "in a flood", "the program's", "elsewhere"])
def test_an_xid_before_a_timeout(job, store, log, cause):
    facts = job(TIMEOUT.format(0), messages=log)
    assert facts["cause"] == cause
    if cause == "gpu-fault":
        assert (facts["cause_host"], facts["cause_line"]) == ("g2", "messages:1")
        root = store.tsv("by-job/1/ranks.tsv")[0]
        assert (root["host"], root["role"], root["origin"]) == ("g2", "root", "messages:1")


@pytest.mark.parametrize("last_step, cause",
                         [(19, "gpu-fault"), (59, "time-limit"), (5, "time-limit")])
def test_a_silent_hang_after_an_xid(job, last_step, cause):
    output = "".join(f"2026-03-01 10:{i:02}:00 step {i}\n" for i in range(last_step + 1))
    assert job(output, record(1, "TIMEOUT", "0:0"), messages=xid(79, "10:19:30"))["cause"] == cause


@pytest.mark.parametrize("state, error_time, cause", [
    ("COMPLETED", "10:10", "none"), ("COMPLETED", "11:00", "program-error"),
    ("TIMEOUT", "11:00", "time-limit"), ("FAILED", "10:10", "program-error")])
def test_the_other_file_shows_that_it_went_on(store, write, state, error_time, cause):
    store.ingest(write("sacct.txt", HEADER + record(1, state, "0:0")))
    store.ingest("--job", "1", write("log", "step 1\n", "2026-03-01T11:00"),
                 write("err", "ValueError: no cache\n", f"2026-03-01T{error_time}"))
    assert store.job(1)["cause"] == cause


def test_an_array_is_grouped_by_cause(store, write):
    ends = [("FAILED", "1:0", "g1")] * 5 + [("COMPLETED", "0:0", "g2")] * 6
    ends += [("TIMEOUT", "0:0", "g2")]
    records = "".join(record(f"9_{i}", *end, "gres/gpu=1") for i, end in enumerate(ends))
    store.ingest(write("sacct.txt", HEADER + records), write("messages", xid(79, "10:59:58", "g1")))
    why = screens(store, [9])[9]
    assert "5 of 5 failed on g1, and 1 of 7 elsewhere" in why
    assert re.findall(r"(?m)^  (\S+), (\d+) task", why) == [("gpu-fault", "5"), ("time-limit", "1")]
    assert store.job("9_0")["cause"] == "gpu-fault" and store.job(9)["cause"] == "NA"


def test_the_fleet(store):
    store.ingest(EXAMPLES / "fleet")
    truth = parse_tsv((CAUSES / "fleet.tsv").read_bytes())
    found = store.jobs([row["job"] for row in truth])
    assert [{"job": job, "cause": facts["cause"], "host": facts["cause_host"]}
            for job, facts in found.items()] == truth
    table = {row["job"]: row for row in store.tsv("jobs/table.tsv")}
    for column in ("cause", "wait_s"):
        assert [table[job][column] for job in found] == [job[column] for job in found.values()]
    assert list(found["4110"].items())[-5:] == [
        ("qos", "high"), ("wait_s", "0"), ("limit_s", "3600"), ("gpus", "0"),
        ("req_mem_bytes", str(1200 << 20))]
    assert "14 of 14 failed on cn03, and 0 of 10 elsewhere" in store.text("by-job/4112/why")
    # Its four tasks used 473,780 KiB together.
    assert "38.6% of 1.2 GiB" in store.text("by-job/4110/summary")


def test_memory_is_estimated_as_by_seff_where_its_sum_is_not_recorded(store, write):
    store.ingest(write("sacct.txt", "JobID|State|NNodes|NTasks|MaxRSS|ReqMem\n"
                                    "1|COMPLETED|2|||1200M\n1.0|COMPLETED|2|4|210628K|\n"))
    assert "68.6% of 1.2 GiB" in store.text("by-job/1/summary")


# For each folder of tests/causes: a job, its cause, its host, and words of its `why`.
RECORDED = {
    "execve": [(77, "launch", "cn07", "could not execve")],
    "lmod": [(105, "missing-software", "NA", '"cuda/12.9"')],
    "sacct-reason-is-old-wait": [(200, "crash", "NA", "signal 11"),
                                 (202, "unknown", "NA", "exit code 1"),
                                 (201, "missing-software", "NA", "exit code 127"),
                                 (3, "missing-software", "NA", "exit code 127")],
    "segv-then-sigterm": [(13, "crash", "cn03", "in rank 2 on cn03")],
    "slurm-record-names-culprit": [(203, "node-failure", "cn05", "node cn05 failed"),
                                   (2, "node-failure", "cn05", "node cn05 failed"),
                                   (1, "cancelled", "NA", "by root")],
    "slurm-sluid-cgroup": [(400, "unknown", "NA", "signal 9"), (401, "memory", "NA", "oom-kill")],
    "slurm-timeout-other-limits": [(1, "time-limit", "NA", "account or QOS"),
                                   (2, "time-limit", "NA", "account or QOS"),
                                   (3, "time-limit", "NA", "its reservation ended"),
                                   (4, "time-limit", "NA", "InactiveLimit")],
    "xid-harmless-blamed": [(job, "gpu-error", "NA", "coincidence") for job in (1, 3, 4)],
    "xid-latest-beats-fatal": [(2, "gpu-fault", "g2", "Cause: probably GPU error Xid 48"),
                               (6, "gpu-fault", "g6", "Cause: probably GPU error Xid 79")],
    "xid-then-nccl-timeout": [(101, "gpu-fault", "gpu03", "rank 9, probably on gpu03")],
}


@pytest.mark.parametrize("name", RECORDED)
def test_records_and_logs(store, name):
    store.ingest(CAUSES / name)
    jobs = [row[0] for row in RECORDED[name]]
    found, why = store.jobs(jobs), screens(store, jobs)
    for job, cause, host, words in RECORDED[name]:
        assert (found[job]["cause"], found[job]["cause_host"]) == (cause, host), why[job]
        assert words in why[job]
    table = {row["job"]: row["cause"] for row in store.tsv("jobs/table.tsv")}
    assert all(table[str(job)] == found[job]["cause"] for job in jobs)


def test_memory_counts_all_tasks(store):
    store.ingest(CAUSES / "memory-efficiency")
    assert "77.9% of 400 MiB" in store.text("by-job/36/summary")


def test_real_outputs(shared, store, inputs):
    labels = parse_tsv((shared / "failures/labels.tsv").read_bytes())
    write_file(inputs / "sacct.txt", "JobID|State|ExitCode\n" + "".join(
        f"{job}|{row['state']}|{row['exit_code']}\n" for job, row in enumerate(labels, 1)))
    for job, row in enumerate(labels, 1):
        shutil.copy(shared / "failures" / row["file"], inputs / f"slurm-{job}.out")
    store.ingest(inputs)
    jobs = list(range(1, len(labels) + 1))
    found, why = store.jobs(jobs), screens(store, jobs)
    failures = [(row, job) for job, row in enumerate(labels, 1) if row["cause"] != "none"]
    right = sum(found[job]["cause"] == row["cause"] for row, job in failures)
    quoted = sum(row["needle"] in why[job] or row["other_needle"] in why[job]
                 for row, job in failures)
    assert right >= 0.92 * len(failures) and quoted >= 0.95 * len(failures)
    assert sum(row["cause"] == "none" != found[job]["cause"]
               for job, row in enumerate(labels, 1)) <= 1
