"""by-job holds the log lines that name the job."""
import json

import pytest

import logs
from support import EXAMPLES, parse_tsv

CLUSTER = EXAMPLES / "cluster"
LOG = CLUSTER / "slurmctld.log"
NAMES = {"7": "7_3", "8": "7_0", "9": "7_1", "10": "7_2", "24": "24+0", "25": "24+1"}
STAMP = "[2026-03-01T10:00:00.000] "
SYSLOG = "2026-03-01T10:00:00+00:00 cn01 "


def expected(*files):
    """The lines of those files for each job, sorted."""
    lines = {file.name: logs.split(file.read_bytes()) for file in files}
    found = {}
    for row in parse_tsv((CLUSTER / "expected-mentions.tsv").read_bytes()):
        if row["file"] in lines:
            job = NAMES.get(row["raw_job_id"], row["raw_job_id"])
            found.setdefault(job, []).append(lines[row["file"]][int(row["line"]) - 1])
    assert len(found) == 30
    return {job: sorted(lines) for job, lines in found.items()}


def lines_by_job(store):
    return {job: sorted(logs.split(store.lines(f"by-job/{job}"))) for job in store.ls("by-job")}


def test_every_mention_in_the_cluster_and_no_other(store):
    files = sorted(CLUSTER.glob("*.log"))
    store.ingest(*files)
    assert lines_by_job(store) == expected(*files)


def test_a_log_stored_in_two_parts(store, write):
    text = LOG.read_bytes()
    store.ingest(write("ctl.txt", text[:len(text) // 2]))
    store.ingest(write("ctl.txt", text))
    assert lines_by_job(store) == expected(LOG)


def test_jobs_combine_with_other_keys(store):
    store.ingest(LOG)
    assert store.count("by-job/1,2") == len(expected(LOG)["1"] + expected(LOG)["2"])
    assert store.lines("by-job/2/by-token/wexitstatus").endswith(b"JobId=2 WEXITSTATUS 3\n")
    assert store.ls("by-token/wexitstatus 139/by-job") == ["4"]


def test_an_unknown_job_is_refused(store):
    store.ingest(LOG)
    assert "999" in store.refusal("by-job/999/lines")


SPELLINGS = {
    "backfill: Started JobID=21 on cn01": ["21"],
    "lllp_distribution jobid [21] implicit auto binding": ["21"],
    "Job 21 already killed, do not launch batch job": ["21"],
    "debug:  Waiting for job 21's prolog to complete": ["21"],
    "update_job: job_id=21": ["21"],
    "[21] done with job": ["21"],
    "[21.0+1] done with job": ["21"],
    "[21.4294967295] done with job": ["21"],
    "launch task 21.0 request from 1000.1000@192.0.2.1 (port 80)": ["21"],
    "error: step 21.0 exceeded memory limit": ["21"],
    "[10.0] error: StepId=7_2.0(10.0) exceeded memory limit": ["7_2"],
    "launch task 24+1.0 (StepId=25.0) request from UID:5": ["24+1"],
    "Recovered JobId=21 StepId=3": ["21"],
    "Recovered JobId=7_[2-3] Assoc=0": ["7"],
    "Recovered JobId=7_* Assoc=0": ["7"],
    "Recovered JobId=7_4294967294(7) Assoc=0": ["7"],
    "preempted JobId=21 has been requeued to reclaim resources for JobId=22": ["21", "22"],
    "task/cgroup: /slurm/uid_1000/job_21/step_0: alloc=100MB": ["21"],
    "sched: _update_job: setting name to job 5 JobId=6 for JobId=21": ["21"],
    "[21.batch] error: Could not open stdout file /a/job 5/job_6: No such file": ["21"],
    "[21.0] error: couldn't chdir to `/a/b JobId=5': No such file": ["21"],
    "[21.0] task 3 (4711) exited with exit code 1": ["21"],
    "Launching batch JobId=21 SLUID=s8FXJCVS0YE200 for UID 5": ["21"],
    "Launching batch JobId=21 SLUID=s0000000000000 for UID 5": ["21"],
    "error: invalid job specifications, SLUID=7": [],
    "_get_job_parts: invalid partition specified: job 5": [],
    "Recovered information about 3 jobs": [],
    "error: job 0 not found, JobId=4294967294": [],
    "slowest job 12s, step 2 of 3": [],
}


@pytest.mark.parametrize("message", SPELLINGS)
@pytest.mark.parametrize("head", [STAMP, SYSLOG + "slurmd[812]: "])
def test_spellings(store, write, head, message):
    store.ingest(write("a.log", f"{head}slurmd started\n{head}{message}\n"))
    assert lines_by_job(store) == {job: [f"{head}{message}\n".encode()]
                                   for job in SPELLINGS[message]}


def test_only_some_lines_of_a_syslog_name_jobs(store, write):
    named = [
        "slurmstepd[9]: [21.batch] done with job",
        "/usr/sbin/slurmctld[9]: _job_complete: JobId=21 done",
        "srun: job 21 queued and waiting for resources",
        "kernel: Task in /slurm/uid_1000/job_21/step_0 killed as a result of limit of "
        "/slurm/uid_1000/job_21",
        "kernel: Memory cgroup stats for /slurm_cn01/uid_1000/job_21:",
        "kernel: [12.5] oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/system.slice/"
        "slurmstepd.scope/job_21,task_memcg=/system.slice/slurmstepd.scope/job_21/step_0,pid=7",
        "wrapper[9]: *** STEP 21.0 ON cn01 CANCELLED AT 2026-03-01T10:00:00 ***",
    ]
    others = [
        "atd[9]: Starting job 5 for user slurm",
        "slurmdog[9]: JobId=5",
        "app[9]: slurmctld[1]: JobId=5",
        "app[9]: *** JOB 5 IS GREAT ***",
        "sudo[9]: COMMAND=/bin/cat /sys/fs/cgroup/memory/slurm/uid_1/job_5/memory.oom_control",
        "kernel: Memory cgroup stats for /docker/job_5:",
    ]
    store.ingest(write("messages", "".join(f"{SYSLOG}{line}\n" for line in named + others)))
    assert lines_by_job(store) == {"21": sorted(f"{SYSLOG}{line}\n".encode() for line in named)}


def journal_entry(tag):
    return json.dumps({"__REALTIME_TIMESTAMP": "1772359200000000", "_HOSTNAME": "cn01",
                       "SYSLOG_IDENTIFIER": tag, "MESSAGE": "Launching batch job 21 for UID 5"})


@pytest.mark.parametrize("entry", [
    journal_entry,
    lambda tag: f"<30>1 2026-03-01T10:00:00Z cn01 {tag} 9 - - [21.batch] done with job",
    lambda tag: f"Mar  1 10:00:00 cn01 {tag}[9]: Launching batch job 21 for UID 5",
])
def test_tags_in_other_formats(store, write, entry):
    store.ingest(write("a.log", f"{entry('slurmd')}\n{entry('cron')}\n"))
    assert lines_by_job(store) == {"21": [f"{entry('slurmd')}\n".encode()]}


def test_a_cancellation_after_a_progress_bar(store, write):
    line = (b" 10%|#   |\r 50%|##  |\rslurmstepd: error: *** JOB 71 ON c01 CANCELLED AT "
            b"2024-05-02T10:01:00 DUE TO TIME LIMIT ***\n")
    store.ingest(write("train.txt", b"\x1b[2mMay  2 10:00:00\x1b[0m c01 app: disk\n" + line))
    assert lines_by_job(store) == {"71": [line]}


@pytest.mark.parametrize("name, options", [
    ("slurm-21.out", []),
    ("train.21.txt", ["--pattern", "%x.%j.txt"]),
    ("train.txt", ["--job", "21"]),
])
def test_output_is_its_job_s_and_names_no_other(store, write, name, options):
    text = (f"{STAMP}_job_complete: JobId=5 done\n"
            "slurmstepd: error: *** JOB 6 ON cn01 CANCELLED AT 2026-03-01T10:00:00 ***\n").encode()
    store.ingest(write(name, text), *options)
    assert lines_by_job(store) == {"21": sorted(logs.split(text))}


def attempts(store, job):
    return [(row["state"], row["start"][:19], row["end"][:19], row["nodes"])
            for row in store.tsv(f"by-job/{job}/attempts.tsv")]


@pytest.mark.parametrize("pattern", ["slurmctld.log", "*.log"])
def test_logs_alone_tell_what_sacct_does(store, pattern):
    store.ingest(*CLUSTER.glob(pattern))
    recorded = {}
    for row in (CLUSTER / "sacct-P-by-id.txt").read_text().replace("a|b", "a").splitlines()[1:]:
        job, *_, state, _, _, _, start, end, _, nodes = row.split("|")[:15]
        if "." not in job:
            start, nodes = ("NA", "NA") if nodes == "None assigned" else (start, nodes)
            recorded.setdefault(job.removesuffix("_[1-5]"), []).append(
                (state.split()[0], start, end, nodes))
    assert len(recorded) == 30
    assert {job: attempts(store, job) for job in store.ls("by-job")} == recorded


SUBMIT = "_slurm_rpc_submit_batch_job: JobId=5 InitPrio=1 usec=9"
START = "sched: Allocate JobId=5 NodeList=cn01 #CPUs=1 Partition=p"
KILL = "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=5 uid 7"
REFUSAL = "_slurm_rpc_kill_job: job_str_signal() uid=7 JobId=5 sig=9 returned: Access denied"
UNRUNNABLE = "_pick_best_nodes: JobId=5 never runnable in partition p"
EXIT = "_job_complete: JobId=5 WEXITSTATUS 0"


@pytest.mark.parametrize("states, minutes", [
    ("RUNNING", [[START], [KILL, REFUSAL]]),
    ("CANCELLED", [[START], [KILL], [KILL, REFUSAL]]),
    ("COMPLETED", [[START], [KILL], [EXIT]]),
    ("RUNNING", [[START], [KILL, "_job_signal: 10 of running JobId=5 successful 0x1"]]),
    ("CANCELLED", [[START], [KILL],
                   ["job_complete: JobID=5 State=0x8004 NodeCnt=1 WEXITSTATUS 0"]]),
    ("FAILED", [["backfill: Started JobId=5 on cn01"],
                ["job_complete: JobID=5 State=0x1 NodeCnt=1 WEXITSTATUS 2"]]),
    ("CANCELLED", [[START], ["_job_complete: JobId=5 WTERMSIG 126",
                             "_job_complete: JobId=5 cancelled by interactive user"]]),
    ("OUT_OF_MEMORY", [[START], ["_job_complete: JobId=5 OOM failure"]]),
    ("PREEMPTED COMPLETED", [[START], ["preempted JobId=5 has been requeued"], *[[]] * 20,
                             ["Requeuing JobId=5"], [START], [EXIT]]),
    ("REQUEUED", [[START], ["Requeuing JobId=5"], [KILL, REFUSAL]]),
    ("REQUEUED CANCELLED", [[SUBMIT, START], ["Requeuing JobId=5"], [KILL]]),
    ("DEADLINE", [[SUBMIT], ["JobId=5 with time_limit 9 exceeded deadline 03/01 and cancelled"]]),
    ("FAILED", [[UNRUNNABLE]]),
    ("PENDING", [[UNRUNNABLE, SUBMIT], [UNRUNNABLE]]),
    ("RUNNING", [[UNRUNNABLE], [START]]),
    ("PENDING", [["sched: _slurm_rpc_allocate_resources JobId=5 NodeList=(null) usec=9"]]),
    ("RUNNING", [[START], ["[5.0] error: *** STEP 5.0 ON cn01 CANCELLED AT x DUE TO TIME LIMIT"]]),
    ("TIMEOUT", [[START], ["[5.batch] error: *** JOB 5 ON cn01 CANCELLED AT x DUE TO TIME LIMIT"]]),
])
def test_events(store, write, states, minutes):
    store.ingest(write("slurmctld.log", "".join(
        f"[2026-03-01T10:{minute:02}:00.000] {message}\n"
        for minute, messages in enumerate(minutes) for message in messages)))
    assert [attempt[0] for attempt in attempts(store, 5)] == states.split()


def test_starts_lead_from_nodes_and_times_to_jobs(store):
    store.ingest(LOG)
    assert [row["job"] for row in store.tsv("by-job/21/neighbours.tsv")] == ["22"]


def test_a_late_refused_request_is_no_new_job(store, write):
    lines = [("03-01", SUBMIT), ("03-01", START), ("03-01", EXIT), ("06-01", KILL),
             ("06-01", "job_str_signal(3): invalid JobId=5"), ("06-01", REFUSAL)]
    store.ingest(write("slurmctld.log",
                       "".join(f"[2026-{day}T10:00:00.000] {text}\n" for day, text in lines)))
    assert store.ls("by-job") == ["5"]
