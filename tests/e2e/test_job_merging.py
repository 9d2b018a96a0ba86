"""How the accounts of a job are put together, and that the order of ingest does not matter."""
import random

import pytest

from support import EXAMPLES, Store

CLUSTER = EXAMPLES / "cluster"
HEADER = "JobID|JobIDRaw|User|Submit|Start|End|State|NodeList\n"


def facts(store, job):
    return {row["field"]: row["value"] for row in store.tsv(f"by-job/{job}/job.tsv")}


def row(job, user="u1", day="2024-05-02", hours=(9, 9, 10), state="COMPLETED", nodes="c01",
        raw=None):
    times = [f"{day}T{hour:02}:00:00" if hour else "Unknown" for hour in hours]
    return "|".join([job, raw or job, user, *times, state, nodes]) + "\n"


def describe(store):
    """Everything about every job. Lines are sorted, as they come in order of arrival."""
    views = ["job.tsv", "steps.tsv", "attempts.tsv", "nodes", "why", "neighbours.tsv"]
    with store.mount() as mnt:
        return {job.name: [(job / view).read_bytes() for view in views] +
                [sorted((job / view).read_bytes().splitlines())
                 for view in ["timeline", "on-nodes/timeline"]]
                for job in (mnt / "by-job").iterdir()}


@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_ingest_does_not_matter(tmp_path, seed):
    rng = random.Random(seed)
    files = sorted(path for path in CLUSTER.rglob("*") if path.is_file())
    files = rng.sample(files, len(files) * 2 // 3) if seed else files
    results = []
    for attempt in range(3):
        store = Store(tmp_path / f"store{attempt}")
        rng.shuffle(files)
        step = rng.choice([3, 10, 100])
        for at in range(0, len(files), step):
            store.ingest(*files[at:at + step], "--pattern", "perf-%j.csv")
        results.append(describe(store))
    assert len(results[0]) >= 20
    assert results[0] == results[1] == results[2]


def test_all_of_the_cluster_agrees_with_its_full_sacct(store, tmp_path):
    alone = Store(tmp_path / "alone")
    alone.ingest(CLUSTER / "sacct-P-by-id.txt")
    store.ingest(CLUSTER)
    assert store.ls("by-job") == alone.ls("by-job")
    assert len(store.ls("by-job")) == 30
    for job in store.ls("by-job"):
        whole = facts(store, job)
        # That dump lacks some columns, and causes need the logs and outputs.
        more = {field: whole[field] for field in whole
                if field.startswith(("cause", "qos", "gpus", "limit", "req"))}
        assert whole == {**facts(alone, job), **more, "cluster": "demo"}
        for view in ["attempts.tsv", "steps.tsv"]:
            assert store.tsv(f"by-job/{job}/{view}") == alone.tsv(f"by-job/{job}/{view}"), job


def test_the_log_brings_back_the_attempt_that_sacct_hides(store):
    store.ingest(CLUSTER / "sacct-default.txt", CLUSTER / "slurmctld.log")
    assert [(a["state"], a["nodes"]) for a in store.tsv("by-job/22/attempts.tsv")] == [
        ("NODE_FAIL", "cn04"), ("COMPLETED", "cn02")]
    assert facts(store, "22/attempt/1")["state"] == "NODE_FAIL"
    assert b"failure of node cn04" in store.lines("by-job/22/attempt/1")
    assert b"cn04" not in store.lines("by-job/22/attempt/2")
    assert "attempt" in store.refusal("by-job/22/attempt/3/why")


def test_raw_ids_and_whole_arrays_resolve_unlisted(store):
    store.ingest(CLUSTER)
    assert not {"7", "10", "24", "25", "26"} & set(store.ls("by-job"))
    assert facts(store, "10")["id"] == "7_2"
    assert facts(store, "25")["id"] == "24+1"
    assert facts(store, "26")["id"] == "26_[1-5]"
    assert store.lines("by-job/7") == store.lines("by-job/7_0,7_1,7_2,7_3")
    assert store.cat("by-job/24/nodes") == b"cn02\ncn03\n"


def test_output_is_listed_where_it_is_known(store):
    store.ingest(CLUSTER, "--pattern", "perf-%j.csv")
    for path in CLUSTER.glob("home/*/slurm-*.out"):
        assert store.cat(f"by-job/{path.stem[6:]}/output") == path.read_bytes()
    assert "output" in store.ls("by-job/15") and "output" not in store.ls("by-job/6")
    assert store.cat("by-job/15/output") == b""
    assert (CLUSTER / "home/user1/perf-15.csv").read_bytes() in store.lines("by-job/15")


def test_a_finished_record_beats_a_running_one_and_a_spent_range_goes(store, write):
    early = row("7_0", hours=(9, 9, 0), state="RUNNING", raw="8") + row(
        "7_[1-2]", hours=(9, 0, 0), state="PENDING", nodes="None assigned", raw="7")
    store.ingest(write("early.txt", HEADER + early))
    assert store.ls("by-job") == ["7_0", "7_[1-2]"]
    store.ingest(write("late.txt", HEADER + row("7_0", raw="8") + row("7_1", raw="9") +
                       row("7_2", raw="7", hours=(9, 10, 11))))
    assert store.ls("by-job") == ["7_0", "7_1", "7_2"]
    assert {facts(store, job)["state"] for job in store.ls("by-job")} == {"COMPLETED"}
    assert facts(store, "7_2")["attempts"] == "1"
    assert store.count("by-job/7") == 5


def test_reused_ids_are_named_by_day_time_or_cluster(store, write):
    store.ingest(write("a.txt", HEADER + row("1", day="2017-10-03") + row("1", "u2") +
                       row("2") + row("2", hours=(11, 11, 12)) + row("3")), "--cluster", "alpha")
    store.ingest(write("b.txt", HEADER + row("3")), "--cluster", "beta")
    assert store.ls("by-job") == ["1@2017-10-03", "1@2024-05-02", "2@2024-05-02T090000",
                                  "2@2024-05-02T110000", "3@alpha", "3@beta"]
    assert facts(store, "1")["user"] == "u2"
    assert facts(store, "3@beta")["cluster"] == "beta"
    assert store.count("by-job/3@alpha") == 1


def test_an_overwritten_output_goes_to_the_job_of_its_time(store, write):
    store.ingest(write("a.txt", HEADER + row("1", day="2017-10-03") + row("1", "u2")))
    store.ingest(write("slurm-1.out", "old\n", "2017-10-03T10:00"))
    store.ingest(write("slurm-1.out", "new\n", "2024-05-02T10:00"))
    assert store.cat("by-job/1@2017-10-03/output", "by-job/1/output") == b"old\nnew\n"


def log(*events):
    """A controller's log from times in 2024, such as 05-02T09:00, each with its message."""
    return "".join(f"[2024-{event[:11]}:00.000]{event[11:]}\n" for event in events)


def run_of(job, day="05-02", hours=(9, 10), node="c01"):
    return log(f"{day}T{hours[0]:02}:00 sched: Allocate JobId={job} NodeList={node}",
               *(f"{day}T{hour:02}:00 _job_complete: JobId={job} WEXITSTATUS 0"
                 for hour in hours[1:]))


def states(store):
    return {job["job"]: job["state"] for job in store.tsv("all/jobs.tsv")}


def test_another_cluster_s_job_takes_no_lines_or_steps(store, write):
    own = run_of(5, hours=(9, 12)) + log("05-02T11:00 error: JobId=5 is slow")
    store.ingest(write("slurmctld.log", own),
                 write("a.txt", HEADER + row("5", hours=(9, 9, 12)) +
                       row("5.0", hours=(11, 11, 12))))
    store.ingest(write("b.txt", HEADER + row("5", "u2", hours=(10, 10, 13))), "--cluster", "beta")
    assert store.count("by-job/5@beta") == 1
    assert store.count("by-job/5@2024-05-02T090000") == 5


def test_a_job_that_runs_for_months(store, write):
    store.ingest(write("a.txt", HEADER + row("5", hours=(9, 9, 0), state="RUNNING")),
                 write("slurmctld.log", log("11-02T10:00 Time limit exhausted for JobId=5")))
    assert states(store) == {"5": "TIMEOUT"}


def test_a_start_days_after_the_end_is_another_job(store, write):
    store.ingest(write("slurmctld.log", run_of("7_0(8)") + run_of("7_0(8)", "05-06")))
    assert store.ls("by-job") == ["7_0@2024-05-02", "7_0@2024-05-06"]


def test_the_log_tells_why_jobcomp_s_job_was_requeued(store):
    store.ingest(*CLUSTER.glob("jobcomp*"), CLUSTER / "slurmctld.log")
    assert facts(store, "22/attempt/1")["state"] == "NODE_FAIL"


def test_an_array_is_kept_apart_from_others_with_its_number(store, write):
    tasks = [row(f"{array}_{task}", day=day, raw=f"{array}{task}") for task in (0, 1)
             for array, day in [(7, "2024-05-06"), (8, "2024-05-02"), (8, "2024-05-06")]]
    store.ingest(write("a.txt", HEADER + row("7", state="FAILED") + "".join(tasks)))
    assert store.lines("by-job/7") == row("7", state="FAILED").encode()
    for array in ["7@2024-05-06", "8", "8@2024-05-02"]:
        assert store.count(f"by-job/{array}") == 2


@pytest.mark.parametrize("rows, said, state, whole", [
    ("JobID|State\n7_0|COMPLETED\n7_1|COMPLETED\n", "error: JobId=7 is slow", "COMPLETED",
     "an array of 2 tasks: 2 COMPLETED."),
    ("JobID|State\n7_0|COMPLETED\n7_1|COMPLETED\n", "_slurm_rpc_submit_batch_job: JobId=7 usec=1",
     "COMPLETED", "an array of 2 tasks: 2 COMPLETED."),
    ("JobID|State\n7_0|COMPLETED\n7_1|COMPLETED\n", "_job_complete: JobId=7 WEXITSTATUS 1",
     "FAILED", "an array of 3 tasks: 2 COMPLETED, 1 FAILED."),
    ("JobID|JobIDRaw|State\n7+1|8|COMPLETED\n", "_slurm_rpc_submit_batch_het_job: JobId=7 usec=1",
     "PENDING", "a heterogeneous job of 2 components: 1 PENDING, 1 COMPLETED.")])
def test_the_bare_number_is_a_part_only_if_no_other_may_have_it(store, write, rows, said, state,
                                                                whole):
    store.ingest(write("sacct.txt", rows), write("slurmctld.log", log(f"05-02T09:00 {said}")))
    assert store.text("by-job/7/why").startswith(f"Job 7 is {whole}\n")
    assert facts(store, "7")["state"] == state
    assert store.count("by-job/7") == store.count() - 1


@pytest.mark.parametrize("target, refused, outcome", [
    ("7", False, "CANCELLED CANCELLED CANCELLED"), ("7", True, "RUNNING RUNNING RUNNING"),
    ("7_[0-1]", False, "CANCELLED RUNNING RUNNING")])
def test_scancel_of_an_array_in_a_log(store, write, target, refused, outcome):
    running = "".join(run_of(task, hours=[9]) for task in ["7_1(9)", "7_2(10)", "7_3(7)"])
    kill = log(f"05-02T11:00 _slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={target} uid 7")
    refusal = log("05-02T11:00 error: Security violation, JOB_CANCEL RPC for JobId=7 from uid 7")
    store.ingest(write("slurmctld.log", running + run_of("7_0(8)") + kill + refusal * refused))
    assert list(states(store).values()) == ["COMPLETED", *outcome.split()]
    assert store.lines("by-job/7_1") == run_of("7_1(9)", hours=[9]).encode()
    assert store.count("by-job/7") == store.count()
    assert ("REQUEST_KILL_JOB" in store.text("by-job/7_1/why")) != refused


def test_a_line_goes_to_the_job_that_then_had_the_id(store, write):
    line = log("05-02T09:30 error: JobId=41 is slow")
    store.ingest(write("a.txt", HEADER + row("41", day="2017-10-03") +
                       row("41", "u2", hours=(9, 9, 0), state="RUNNING")),
                 write("slurmctld.log", line))
    assert store.text("by-user/u2/by-source/slurmctld.log/lines") == line
    assert store.count("by-job/41@2017-10-03") == 1
