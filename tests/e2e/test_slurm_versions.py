"""The messages and records of Slurm up to 26.05, each worded as its source has it."""
import pytest

SUBMIT = "_slurm_rpc_submit_batch_job: JobId=# SLUID=s8FXJCVS0YE200 InitPrio=1 usec=9"
START = "sched: Allocate JobId=# NodeList=cn01 #CPUs=1 Partition=p"
RUNS = [SUBMIT, START]
LOST = "Batch JobId=# missing from batch node cn01 (not found BatchStartTime after startup)"

# The states of a job's attempts after these messages, a minute apart. A list is one moment's.
ENDINGS = [
    ("NODE_FAIL", *RUNS, "Killing JobId=# on DOWN node cn01"),
    ("NODE_FAIL", *RUNS, "Killing JobId=# on defunct partition p"),
    ("CANCELLED", SUBMIT, "Killing JobId=# on defunct partition p"),
    ("NODE_FAIL", *RUNS, [LOST, "_job_complete: JobId=# WTERMSIG 1",
                          "_job_complete: JobId=# done"]),
    ("NODE_FAIL RUNNING", *RUNS, [LOST + ", Requeuing job", "_job_complete: JobId=# WTERMSIG 1",
                                  "_job_complete: requeue JobId=# due to node failure"], START),
    ("NODE_FAIL", *RUNS, "error: front end node fe has vanished, killing JobId=#"),
    ("NODE_FAIL", *RUNS, "error: Aborting JobId=# due to use of invalid GRES configuration"),
    ("NODE_FAIL RUNNING", *RUNS, [
        "error: Aborting JobId=# due to change in socket/core configuration of allocated nodes",
        "Requeue job JobId=# due to node failure"], START),
    ("REQUEUED RUNNING", *RUNS, "Deallocate JobId=# due to hetjob start failure", START),
    ("TIMEOUT", *RUNS, "JobId=# timed out, the job is at or exceeds QOS q's group wall limit of 1"),
    ("TIMEOUT", *RUNS, "JobId=# timed out, assoc 3 is at or exceeds group wall limit 1 with 2"),
    ("FAILED", SUBMIT, "error: Script for JobId=# lost, state set to FAILED"),
    ("FAILED", SUBMIT, "error: Incomplete hetjob being aborted JobId=#"),
    ("FAILED", *RUNS, "error: f: no env for JobId=#. JobId=# will be killed due to system error."),
    ("CANCELLED", SUBMIT, "Cancelling aborted hetjob submit: JobId=#"),
    ("CANCELLED", *RUNS, "job_signal: 9 of suspended JobId=# successful"),
    ("CANCELLED", *RUNS, "job_signal: 9 of configuring JobId=# successful"),
    ("RUNNING", *RUNS, "Removing failed node cn02 from JobId=#"),
]


def log(job, moments, second=0):
    return "".join(f"[2026-09-01T10:{minute:02}:{second:02}.000] "
                   f"{message.replace('=#', f'={job}')}\n"
                   for minute, moment in enumerate(moments)
                   for message in ([moment] if isinstance(moment, str) else moment))


def attempts(store, job):
    return [(row["state"], row["start"][11:19], row["nodes"])
            for row in store.tsv(f"by-job/{job}/attempts.tsv")]


def test_endings(store, write):
    store.ingest(write("slurmctld.log", "".join(
        log(job, moments) for job, (_, *moments) in enumerate(ENDINGS, 1))))
    for job, (states, *moments) in enumerate(ENDINGS, 1):
        assert [row[0] for row in attempts(store, job)] == states.split(), moments
    found = store.job(4)
    assert (found["submit"][11:19], found["signal"]) == ("10:00:00", "NA")
    assert "cn01" in store.text("by-job/4/why").partition("Cause")[2].partition("\n")[0]


def test_a_launch_stands_in_for_a_start_that_is_not_logged(store, write):
    launch = "Launching batch JobId=# SLUID=s8FXJCVS0YE200 for UID 5"
    done = "_job_complete: JobId=# WEXITSTATUS 0"
    write("slurmctld.log", log(1, [SUBMIT]) + log(2, [SUBMIT, [], done]) + log(3, RUNS)
          + log(4, [SUBMIT, [], "Requeuing JobId=#"]))
    write("slurmd-cn07.log", "".join(log(job, [[], launch], 30) for job in (2, 3, 4, 5))
          + log(4, [*[[]] * 9, launch]))
    path = write("messages", "2026-09-01T10:01:30Z cn08.example.org slurmd[9]: "
                 + launch.replace("#", "1") + "\n2026-09-01T10:30:00Z cn08 kernel: oops\n")
    store.ingest(path.parent)
    assert [attempts(store, job) for job in range(1, 6)] == [
        [("RUNNING", "10:01:30", "cn08")], [("COMPLETED", "10:01:30", "cn07")],
        [("RUNNING", "10:01:00", "cn01")],
        [("REQUEUED", "10:01:30", "cn07"), ("RUNNING", "10:09:00", "cn07")], []]
    assert [row["job"] for row in store.tsv("by-token/oops/jobs-running.tsv")] == ["1"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_cgroup_named_by_its_sluid(store, write, order):
    kill = ("2026-09-01T10:02:00Z cn01 kernel: oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg="
            "/system.slice/slurmstepd.scope/{0},task_memcg=/system.slice/slurmstepd.scope/{0}"
            "/step_0/user/task_0,task=a.out,pid=9,uid=5\n")
    sluids = {"1": "s8FXJCVS0YE200", "7_2": "s8FXJCVS0YE300", "unknown": "s8FXJCVS0YE400"}
    files = [write("messages", "".join(map(kill.format, sluids.values()))),
             write("slurmctld.log", log(1, [*RUNS, "_job_complete: JobId=# WTERMSIG 9"])),
             write("sacct.txt", "JobID|JobIDRaw|SLUID|State|StdOut\n"
                   "7_2|9|s8FXJCVS0YE300|FAILED|/home/u/%S.%r.out\n"),
             write("u/s8FXJCVS0YE300.0.out", "hello\n")]
    for path in files[::order]:
        store.ingest(path)
    assert store.ls("by-job") == ["1", "7_2"]
    for job in ("1", "7_2"):
        assert store.text(f"by-job/{job}/by-source/messages/lines") == kill.format(sluids[job])
    assert [row["job"] for row in store.tsv("by-source/messages/jobs.tsv")] == ["1", "7_2"]
    assert store.cat("by-job/9/output") == b"hello\n"
    assert "memory" in store.text("by-job/1/why")


def test_a_list_of_tasks_that_is_cut_short(store, write):
    def dump(name, *jobs):
        store.ingest(write(name, "JobID|User|State|Submit\n" + "".join(
            f"{job}|ann|{state}|2026-09-01T09:00:00\n" for job, state in jobs)), "--strict")

    dump("a", ("204_[1,3,5-7,8...%2]", "PENDING"), ("205_[1,3,...]", "PENDING"))
    assert store.ls("by-job") == ["204_[1%2C3%2C5-7%2C8...%2]", "205_[1%2C3%2C...]"]
    assert "PENDING" in store.text("by-job/204/why")
    assert all(store.count(f"by-job/{name}") == 1 for name in store.ls("by-job"))
    dump("b", ("204_1", "RUNNING"), ("204_[3,5-7,81,9...%2]", "PENDING"))
    assert store.ls("by-job")[:2] == ["204_1", "204_[3%2C5-7%2C81%2C9...%2]"]
    assert len(store.ls("by-job")) == 3
