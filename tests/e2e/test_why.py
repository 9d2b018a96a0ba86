"""`why` gives the right cause, no wrong one, and quotes lines that exist."""
import re

import pytest

from support import EXAMPLES, Store, tallyfs

CLUSTER = EXAMPLES / "cluster"
INPUTS = {
    "all": [CLUSTER],
    "logs": sorted(CLUSTER.glob("slurm*.log")),
    "sacct": [CLUSTER / "sacct-P-by-id.txt"],
}
CAUSES = {
    "time": "time limit", "memory": "out of memory", "node": r"node \S+ failed|nodes failed",
    "cancel": "was cancelled", "signal": "killed by signal", "exit": "ended with exit code",
    "dependency": "dependency", "output": "output file", "rejected": "rejected",
    "requeue": "Cause: it was requeued", "step": "But .*step", "ecc": "ECC",
}
# From workload.sh: each job's cause, and words that every kind of input must give.
JOBS = {
    2: ("exit", "exit code 3"), 3: ("time", "TIMEOUT"), 4: ("signal", "SIGSEGV"),
    5: ("cancel", "its own user"), 6: ("cancel", "uid 5003"), 7: ("exit", "3 COMPLETED, 1 FAILED"),
    10: ("exit", "exit code 1"), 11: ("step", "COMPLETED"), 14: ("memory", "20 MiB"),
    19: ("requeue", "Attempt 1"), 20: ("ecc", "COMPLETED"), 21: ("node", "NODE_FAIL"),
    22: ("node", "node cn04 failed"), 23: ("exit", "exit code 7"), 26: ("cancel", "uid 5003"),
    27: ("dependency", "CANCELLED"), 28: ("output", "could not be opened"),
    29: ("rejected", "at submission"), 30: ("node", "node cn04 failed"),
}
CANNOT_TELL = {("logs", 11): None, ("sacct", 20): None, ("sacct", 27): "cancel"}
DETAILS = {
    2: "cannot open input.dat", 3: "time limit of 1 min", 5: "user3", 6: "while it was held",
    11: "step 11.1 (false) on cn03", 20: "ECC errors DIMM A1", 21: '"IB link flap"',
    22: '"IB link flap"', 28: "/nonexistent/out", 30: "Slurmd shutdown",
}
QUOTE = re.compile(r"^ +(\S+):(\d+)(?:  |\n +)(.*)$", re.M)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    made = {name: Store(tmp_path_factory.mktemp(name) / "store") for name in INPUTS}
    for name, store in made.items():
        store.ingest(*INPUTS[name])
    return made


def why(store, job):
    text = store.text(f"by-job/{job}/why")
    rows = text.splitlines()
    assert len(rows) <= 24 and max(map(len, rows)) <= 100, text
    return text


def causes_in(text):
    prose = QUOTE.sub("", text)
    return {name for name, pattern in CAUSES.items() if re.search(pattern, prose)}


@pytest.mark.parametrize("given", INPUTS)
def test_each_job_has_its_cause_and_no_other(stores, given):
    for job in range(1, 31):
        text = why(stores[given], job)
        cause, words = JOBS.get(job, (None, "COMPLETED"))
        cause = CANNOT_TELL.get((given, job), cause)
        assert causes_in(text) == ({cause} if cause else set()), text
        assert words in text and "PMIx" not in text, text


def test_details(stores):
    for job, words in DETAILS.items():
        assert words in why(stores["all"], job)
    assert "not responding" in why(stores["all"], 30)
    assert "ECC" not in why(stores["all"], 20).split("coincidence")[0]
    assert "JobId=22" not in why(stores["all"], 21)
    assert "IB link flap" in why(stores["all"], "22/attempt/1")
    assert "IB link flap" not in why(stores["all"], "22/attempt/2")


@pytest.mark.parametrize("given", INPUTS)
def test_quotes_are_real(stores, given):
    quotes = [q for job in range(1, 31) for q in QUOTE.findall(why(stores[given], job))]
    assert len(quotes) > 25
    for source, number, text in quotes:
        assert text.strip("…") in (CLUSTER / source).read_text().split("\n")[int(number) - 1]


def test_the_order_of_ingest_does_not_matter(tmp_path):
    files = [*INPUTS["logs"], *INPUTS["sacct"], CLUSTER / "sacct-P.txt", CLUSTER / "home"]
    texts = []
    for order in (files, files[::-1]):
        store = Store(tmp_path / str(len(texts)))
        for file in order:
            store.ingest(file)
        texts.append([why(store, job) for job in range(1, 31)])
    assert texts[0] == texts[1]


def test_summary(stores):
    text = stores["all"].text("by-job/14/summary")
    for words in ("named oom", "user1", "cn02, partition batch", "ran 2 s", "ran out of memory",
                  "7.2% efficient", "593.5% of 20 MiB", "on-nodes/", "histogram.svg"):
        assert words in text
    assert stores["all"].ls("by-job/14")[0] == "why"


def record(state="FAILED", code="1:0", job="100", name="sim", reason="None"):
    end = "Unknown" if state in ("RUNNING", "PENDING") else "2026-03-01T11:00:00"
    start, nodes = ("Unknown", "None assigned") if state == "PENDING" else (
        "2026-03-01T10:00:00", "g[1-2]")
    return (f"{job}|{name}|ann|1000|{state}|{code}|2026-03-01T09:00:00|{start}|{end}|{nodes}|"
            f"{reason}\n")


def kernel(message, host="g2", time="10:59:55"):
    return f"2026-03-01T{time}+00:00 {host} kernel: {message}\n"


@pytest.fixture
def explain(store, write):
    def run(records, log="", output="", job="100"):
        header = "JobID|JobName|User|UID|State|ExitCode|Submit|Start|End|NodeList|Reason\n"
        files = {"sacct.txt": header + records, "messages": log, "slurm-100.out": output}
        store.ingest(*(write(name, text, "2026-03-01T11:00") for name, text in files.items()
                       if text))
        return why(store, job)
    return run


XID = "NVRM: Xid (PCI:0000:3b:00): 79, pid=77, name=sim, GPU has fallen off the bus."
LUSTRE = "LustreError: 11-0: fs-OST0001-osc: operation ost_write to node 10.0.0.1@o2ib failed"
KILLED = "Out of memory: Killed process 77 (sim) total-vm:900kB, anon-rss:800kB, UID:1000"
FAULTS = [
    (XID, "Xid 79 (the GPU has fallen off the bus)", "RuntimeError: CUDA error: unknown error"),
    ("EDAC MC0: 1 UE memory read error on DIMM_A1", "uncorrected ECC", "run.sh: 77 Bus error"),
    (LUSTRE, "Lustre error", "cp: error writing 'x': Input/output error"),
    ("mlx5_core 0000:5e:00.0 ib0: Link down", "link error", "Transport retry count exceeded"),
]


@pytest.mark.parametrize("line, words, symptom", FAULTS)
def test_a_fault_with_its_symptom_is_the_likely_cause(explain, line, words, symptom):
    cause = explain(record(), kernel(line), symptom + "\n").split("\n")[1]
    assert cause.startswith("Cause: probably") and words in cause and "g2" in cause


@pytest.mark.parametrize("line, words", [fault[:2] for fault in FAULTS] + [
    ("EDAC MC1: 1 CE memory scrubbing error on DIMM#0", "ECC error"),
    ("mce: [Hardware Error]: Machine check events logged", "MCE"), (KILLED, "OOM killer")])
def test_a_fault_alone_only_coincided(explain, line, words):
    shown, coincided = explain(record(), kernel(line)).split("coincidence")
    assert "exit code 1" in shown and words not in shown
    assert words in coincided and "messages:1" in coincided


def test_faults_in_an_attempt_that_lost_its_node(explain):
    first = record("NODE_FAIL", "0:0").replace("g[1-2]", "g2")
    second = record("COMPLETED", "0:0").replace("T11", "T13").replace("T10", "T12")
    log = kernel(LUSTRE, time="10:10:00") + kernel(FAULTS[3][0])
    text = explain(first + second.replace("T09", "T11"), log)
    assert "node g2 failed, just after it logged a network link error" in text
    assert "coincidence, g2: a Lustre error" in text and "messages:2" in text


def test_other_nodes_and_times_are_left_out(explain):
    log = kernel(XID, time="09:59:00") + kernel(XID, host="g3") + kernel(XID, time="11:01:00")
    assert "Xid" not in explain(record(), log)


def test_a_flood_hides_no_other_fault(explain):
    text = explain(record(), kernel(XID, time="10:30:00") + kernel(LUSTRE) * 3000)
    assert "Xid 79" in text and "Lustre" in text


def test_many_faults_fit_one_screen(explain):
    log = "".join(kernel(XID.replace("79", str(code))) for code in range(10, 40))
    assert "more; see on-nodes/" in explain(record(), log, "ERROR: " + "x " * 200 + "\n")


def oom_kill(job):
    return kernel("oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=step_0,"
                  f"oom_memcg=/slurm/uid_1000/job_{job},task=sim,pid=77,uid=1000"
                  ) + kernel("Memory cgroup o" + KILLED[1:])


def test_the_kernel_kills_its_cgroup(explain):
    text = explain(record(code="0:9"), oom_kill(100))
    assert "Cause: it ran out of memory" in text and "messages:1" in text


def test_the_kernel_kills_another_job(explain):
    text = explain(record(code="0:9"), oom_kill(101))
    assert causes_in(text) == {"signal"} and "messages" not in text


def test_the_kernel_kills_without_naming_a_job(explain):
    assert "probably it ran out of memory" in explain(record(code="137:0"), kernel(KILLED))


def test_another_jobs_output_is_never_quoted(explain, store, write):
    printed = kernel(XID) + kernel("update_node: node g2 reason set to: secret")
    store.ingest(write("slurm-101.out", printed, "2026-03-01T11:00"))
    text = explain(record("NODE_FAIL", "0:0"))
    assert "slurm-101" not in text and "secret" not in text


@pytest.mark.parametrize("state, code, cause", [
    ("COMPLETED", "0:0", set()), ("FAILED", "2:0", {"exit"}),
    ("CANCELLED by 0", "0:0", {"cancel"})])
def test_output_does_not_overrule_the_record(explain, state, code, cause):
    forged = "slurmstepd: error: *** JOB 100 ON g1 CANCELLED AT 2026 DUE TO TIME LIMIT ***\n"
    assert causes_in(explain(record(state, code), output=forged)) == cause


@pytest.mark.parametrize("row, words", [
    (record("PREEMPTED", "0:0"), "preempted"), (record("DEADLINE", "0:0"), "deadline"),
    (record("OUT_OF_MEMORY", "0:125"), "ran out of memory"), (record(code="134:0"), "SIGABRT"),
    (record("CANCELLED by 0", "0:0"), "by root"), (record(code="127:0"), "cannot find"),
    (record("CANCELLED by 7", "0:0"), "uid 7 (not its own user)"),
    (record(code="0:0"), "Cause: unknown"), (record("RUNNING", "0:0"), "was RUNNING on g[1-2]"),
    (record("PENDING", "0:0", reason="Priority"), "other jobs are ahead")])
def test_states(explain, row, words):
    assert words in explain(row)


def test_a_pending_reason_is_quoted_from_the_record_that_has_it(store):
    store.ingest(*(EXAMPLES / "fleet" / name
                   for name in ("sacct-by-id.txt", "scontrol-show-job.txt", "slurmctld.log")))
    rows = store.tsv("jobs/by-state/pending/table.tsv")
    assert {"Resources", "Priority", "Dependency"} < {row["reason"] for row in rows}
    for row in rows:
        [(_, _, quoted)] = QUOTE.findall(why(store, row["job"]))
        assert re.search(rf"(PENDING\||Reason=){row['reason']}", quoted)


@pytest.mark.parametrize("state, reason, code, words", [
    ("FAILED", "None", "3:0", "exit code 3"), ("FAILED", "None", "0:11", "signal 11"),
    ("FAILED", "None", "0:53", "signal 53"), ("FAILED", "BadConstraints", "0:0", "rejected"),
    ("FAILED", "JobLaunchFailure", "0:0", "launched"),
    ("TIMEOUT", "InactiveLimit", "0:0", "InactiveLimit"),
    ("CANCELLED", "JobHeldUser", "0:0", "while it was held"),
    ("CANCELLED", "DependencyNeverSatisfied", "0:0", "never be satisfied")])
def test_evidence_is_the_record_that_gave_the_fact(store, write, state, reason, code, words):
    dump = (EXAMPLES / "fleet/scontrol-show-job.txt").read_text()
    shown = re.search(r"(?s)JobId=4162 .*?\n\n", dump)[0].replace("4162", "100")
    shown = shown.replace("PENDING Reason=Resources", f"{state} Reason={reason}")
    shown = shown.replace("ExitCode=0:0", f"ExitCode={code}")
    store.ingest(write("sacct.txt", f"JobID|User|State\n100|user3|{state}\n"),
                 write("scontrol.txt", shown))
    text = why(store, 100)
    [(source, _, line)] = QUOTE.findall(text)
    assert words in QUOTE.sub("", text) and source == "scontrol.txt"
    assert (f"ExitCode={code}" if reason == "None" else f"Reason={reason}") in line


def test_a_logged_end_does_not_stand_in_for_who_cancelled(explain):
    text = explain(record("CANCELLED by 7", "0:0"), "2026-03-01T11:00:00+00:00 g1 slurmstepd[1]: "
                   "error: *** JOB 100 ON g1 CANCELLED AT 2026-03-01T11:00:00 ***\n")
    assert "by uid 7" in text
    assert [source for source, _, _ in QUOTE.findall(text)] == ["messages", "sacct.txt"]


def test_only_the_id_is_known(explain):
    assert "known only by its id" in explain(record(job="5"), output="hello\n")


@pytest.mark.parametrize("more", [[], ["slurmctld.log"]])
def test_an_output_that_no_record_ties_is_offered(store, more):
    store.ingest(*(EXAMPLES / "fleet" / name for name in ["home", *more]))
    text = " ".join(why(store, 4136).split())
    assert "Going by that, a program crashed: user1/cfd-4136.err:1 srun: error: cn04" in text
    assert "cause_line\tuser1/cfd-4136.err:1" not in store.text("by-job/4136/job.tsv")
    tallyfs("rebuild", store.path, *re.search(r"rebuild STORE (.*?)`", text)[1].split())
    text = why(store, 4136)
    assert "Cause: going by its own output, a program crashed" in text and "rebuild" not in text


@pytest.mark.parametrize("job, name, text, mtime, is_offered", [
    (100, "out_100.txt", "done\n", "2026-03-01", True),
    ("100_2", "out-100_2.txt", "done\n", "2026-03-01", True),
    (5, "a b-5.err", "srun: Force Terminated StepId=5.0\n", "2026-03-01", True),
    (5, "epoch-5.txt", "ValueError: x\n", "2026-03-01", False),
    (100, "run-9000-step-100.txt", "ValueError: x\n", "2026-03-01", False),
    (100, "out_100.txt", "ValueError: x\n", "2025-01-01", False),
    (100, "dump-100.txt", "JobID|State\n100|FAILED\n", "2026-03-01", False)])
def test_which_files_are_offered(explain, store, write, job, name, text, mtime, is_offered):
    store.ingest(write(name, text, mtime))
    assert ("may be its output" in explain(record(job=job), job=job)) == is_offered


def test_a_large_array(explain):
    rows = [record(job=f"100_{i}") for i in range(40)] + [record("TIMEOUT", "0:0", "100_40")]
    text = explain("".join(rows))
    assert "41 tasks" in text and "100_40 ended as TIMEOUT" in text and "unknown, 40 tasks" in text


def task(number, node, state):
    return record(state, "1:0" if state == "FAILED" else "0:0", f"100_{number}").replace(
        "g[1-2]", node)


def test_a_task_tells_of_the_node_that_its_arrays_failures_share(explain, store):
    tasks = [("g1", "FAILED")] * 6 + [("g2", "COMPLETED")] * 9 + [
        ("g2", "FAILED"), ("g1", "COMPLETED"), ("g1", "CANCELLED")]
    explain("".join(task(number, *each) for number, each in enumerate(tasks)))
    told = [number for number in range(len(tasks)) if "array" in why(store, f"100_{number}")]
    assert told == list(range(6))
    for job in ("100", "100_5"):
        assert "node: 6 of 7 failed on g1, and 1 of 10 elsewhere." in why(store, job)


def test_a_task_of_a_very_large_array_points_to_it(explain):
    rows = [task(n, *(("g2", "COMPLETED") if n % 2 else ("g1", "FAILED"))) for n in range(2001)]
    assert "see by-job/100/why" in explain("".join(rows), job="100_0")


def test_the_end_of_a_long_output(explain):
    text = explain(record(), output="ERROR: early\n" + "step\n" * 70000 + "ValueError: late\n")
    assert "slurm-100.out:70002  ValueError: late" in text and "early" not in text


def test_escapes(explain, store):
    text = explain(record(name="a\x1b]0;t\x07\x1b[2Jb"),
                   output=b"10%\r20%\r\x1b[31mERROR: bad \xff\x08 byte\x1b[0m\r\n")
    assert r"slurm-100.out:1  ERROR: bad \xff\x08 byte" in text.replace("FF", "ff")
    assert not re.search("[\x00-\x09\x0b-\x1f]", text + store.text("by-job/100/summary"))
