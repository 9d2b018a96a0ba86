"""One job stays one, when a dump misses its requeue or a file is read in the wrong zone."""
import json

import pytest

from support import EXAMPLES, Store, tallyfs

HEADER = "JobID|JobName|User|State|Submit|Start|End|NodeList|Timelimit\n"


def sacct(state, *times, name="sim", user="ada", nodes="cn01", limit="Unknown"):
    """Times are of December 2026, such as 20T10:00:07."""
    cells = [f"2026-12-{time}" for time in times] + ["Unknown"] * (3 - len(times))
    return HEADER + "|".join(["5", name, user, state, *cells, nodes, limit]) + "\n"


RUNNING = sacct("RUNNING", "20T10:00:00", "20T10:01:00")
AGAIN = ("20T10:30:00", "20T10:35:00", "20T10:50:00")


def attempts(store):
    return [(row["state"], row["end"][8:19]) for row in store.tsv("by-job/5/attempts.tsv")]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("first, second, last", [
    (RUNNING, sacct("COMPLETED", *AGAIN, nodes="cn02"), ("COMPLETED", "20T10:50:00")),
    (RUNNING, sacct("PENDING", AGAIN[0], nodes="None assigned"), ("PENDING", "")),
    (sacct("PENDING", "20T10:00:00"), sacct("FAILED", *AGAIN), ("FAILED", "20T10:50:00"))])
def test_a_requeue_between_two_dumps(store, write, first, second, last, backwards):
    for dump in (second, first) if backwards else (first, second):
        assert "--tz" not in store.ingest(write("sacct.txt", dump)).err
    assert (store.ls("by-job"), store.ls("by-state")) == (["5"], [last[0]])
    assert attempts(store) == [("REQUEUED", AGAIN[0]), last]
    store.ingest(write("later.log", "2026-12-21T00:00:00Z cn01 app: after it left\n"))
    assert store.count("by-job/5/on-nodes") == 0


@pytest.mark.parametrize("first, second", [
    (RUNNING, sacct("COMPLETED", *AGAIN, user="bob")),
    (RUNNING, sacct("COMPLETED", *AGAIN, name="other")),
    (RUNNING.replace("2026-12", "2026-10"), sacct("COMPLETED", *AGAIN)),
    (sacct("RUNNING", "17T10:00:00", "17T10:01:00", limit="01:00:00"), sacct("FAILED", *AGAIN)),
    (sacct("FAILED", "20T09:00:00", "20T09:05:00", "20T09:21:00"), sacct("FAILED", *AGAIN)),
    (sacct("FAILED", *(time.replace("20T", "19T") for time in AGAIN)), sacct("FAILED", *AGAIN))])
def test_an_id_that_is_reused_makes_two_jobs(store, write, first, second):
    assert "--tz" not in store.ingest(write("a.txt", first), write("b.txt", second)).err
    assert len(store.ls("by-job")) == 2


def test_pbs_keeps_a_requeued_job_together(store, write):
    def pbs(kind, start, more=""):
        return (f"12/20/2026 10:{start // 60:02}:00;{kind};5.head;user=ada jobname=sim queue=q "
                f"ctime=1797760800 start={1797760800 + start} exec_host=cn01/0{more}\n")

    store.ingest(write("20261220", pbs("S", 60)))
    store.ingest(write("20261221", pbs("E", 1860, " end=1797762660 Exit_status=0")))
    assert (store.ls("by-job"), store.ls("by-state")) == (["5"], ["COMPLETED"])


def test_a_pbs_deletion_whose_zone_no_epoch_tells(store, write):
    store.ingest(write("ends", "12/20/2026 10:31:00;E;5.head;user=ada queue=q ctime=1797760800 "
                       "start=1797760860 exec_host=cn01/0 end=1797762660 Exit_status=271\n"))
    said = store.ingest(write("deletions", "12/20/2026 16:01:00;D;5.head;requestor=ada@head\n")).err
    assert "--source deletions --tz" in said
    assert (store.ls("by-job"), attempts(store)) == (["5"], [("CANCELLED", "20T10:31:00")])


EVENTS = [("11:44:20.364", "_slurm_rpc_submit_batch_job: JobId=5 InitPrio=1 usec=377"),
          ("11:44:31.641", "sched: Allocate JobId=5 NodeList=cn01 #CPUs=2 Partition=batch"),
          ("13:47:23.949", "_job_complete: JobId=5 WEXITSTATUS 1")]
RECORD = sacct("FAILED", *(f"20T{time[:8]}" for time, _ in EVENTS))


def log(events=EVENTS):
    return "".join(f"[2026-12-20T{time}] {text}\n" for time, text in events)


@pytest.mark.parametrize("zone, offset", [
    ("Europe/Berlin", "1 h"), ("Asia/Kolkata", "5 h 30 min"), ("Asia/Kathmandu", "5 h 45 min"),
    ("America/St_Johns", "3 h 30 min"), ("Pacific/Auckland", "13 h")])
@pytest.mark.parametrize("wrong", ["slurmctld.log", "sacct.txt"])
def test_a_file_in_the_wrong_zone(store, write, zone, offset, wrong):
    for name, text in (("slurmctld.log", log()), ("sacct.txt", RECORD)):
        said = store.ingest(write(name, text, "2026-12-20T13:47:24"),
                            "--tz", zone if name == wrong else "UTC").err
    assert store.ls("by-job") == ["5"] and store.count("by-job/5") == 4
    assert [state for state, _ in attempts(store)] == ["FAILED"]
    for text in (said, store.text("status"), store.text("by-job/5/why")):
        text = " ".join(text.split())
        assert f"job 5 are {offset} " in text and f" in {wrong} (read as {zone}) than" in text
        assert f"--source {wrong} --tz ZONE" in text
    tallyfs("rebuild", store.path, "--source", wrong, "--tz", "UTC")
    assert attempts(store) == [("FAILED", "20T13:47:23")]
    assert b"--tz" not in store.cat("status", "by-job/5/why")


def as_json(hours):
    times = dict(zip(("submission", "start", "end"),
                     (1797767060 + hours * 3600 + gap for gap in (0, 11, 7383))))
    return json.dumps({"jobs": [{"job_id": 5, "user": "ada", "nodes": "cn01", "time": times,
                                 "state": {"current": ["FAILED"]}}]}, indent=1) + "\n"


def in_syslog(events, program):
    return "".join(f"2026-12-20T{time}+00:00 cn01 {program}[1]: {text}\n" for time, text in events)


LAUNCH = [("11:44:31.700", "Launching batch job 5 for UID 1000")]


@pytest.mark.parametrize("wrong, others", [
    (log(), [as_json(0)]), (RECORD, [in_syslog(EVENTS, "slurmctld")]),
    (log(), [RECORD, log(LAUNCH)]), (log(EVENTS[:1]), [RECORD, log(LAUNCH)]),
    (log(EVENTS[1:]), [RECORD, log(LAUNCH)]), (RECORD, [log(), log(LAUNCH)]),
    (RECORD, [RECORD.replace("sim", ""), log()])])
def test_the_file_that_disagrees_with_the_rest_is_blamed(store, write, wrong, others):
    store.ingest(*(write(name, text, "2027-02-01") for name, text in zip("ac", others)))
    said = store.ingest(write("b $x", wrong, "2027-02-01"), "--tz", "Asia/Tokyo", "--strict",
                        status=1).err
    assert "--source b%20%24x --tz" in said and ("probably" in said) == (len(others) > 1)
    assert store.ls("by-job") == ["5"] and len(attempts(store)) == 1
    tallyfs("rebuild", store.path, "--source", "b%20%24x", "--tz", "UTC")
    assert b"--tz" not in store.cat("status", "by-job/5/why")


def test_a_source_that_states_its_zone_outweighs_a_majority(store, write):
    store.ingest(write("a", RECORD, "2027-02-01"), write("messages", in_syslog(LAUNCH, "slurmd")))
    logs = {"b": log(), "c": log(LAUNCH), "d": log([("13:47:23.950", "[5.batch] done with job")])}
    said = store.ingest(*(write(name, text, "2027-02-01") for name, text in logs.items()),
                        "--tz", "Asia/Tokyo").err
    assert "in b (read as Asia/Tokyo) and 2 other sources than" in said and "So b was read" in said


@pytest.mark.parametrize("zone, offset", [("Asia/Dubai", "5 h"), ("UTC", "9 h")])
def test_both_files_are_named_if_nothing_tells(store, write, zone, offset):
    store.ingest(write("a", log(), "2027-02-01"), "--tz", "Asia/Tokyo")
    said = store.ingest(write("b", RECORD, "2027-02-01"), "--tz", zone).err
    assert f"are {offset} earlier in a (read as Asia/Tokyo) than in b (read as {zone})." in said
    assert "one of the two" in said and "--source NAME" in said


@pytest.mark.parametrize("nodes", ["cn0?", "cn02"])
def test_the_logs_of_nodes_decide_for_a_cluster(store, nodes):
    cluster = EXAMPLES / "cluster"
    store.ingest(*cluster.glob(f"slurmd-{nodes}.log"), cluster / "sacct-P-by-id.txt")
    said = store.ingest(cluster / "slurmctld.log", "--tz", "Europe/Berlin").err
    assert all("--source slurmctld.log --tz" in text for text in (said, store.text("status")))


def test_a_whole_cluster_whose_logs_are_in_another_zone(store, tmp_path):
    right = Store(tmp_path / "right")
    record, logged = EXAMPLES / "cluster/sacct-P-by-id.txt", EXAMPLES / "cluster/slurmctld.log"
    assert "--tz" not in right.ingest(record, logged).err
    store.ingest(record)
    assert "--tz" in store.ingest(logged, "--tz", "Australia/Adelaide").err
    assert store.ls("by-job") == right.ls("by-job")
    views = [f"by-job/{job}/{view}" for job in right.ls("by-job")
             for view in ("job.tsv", "attempts.tsv", "count")]
    assert store.cat(*views) == right.cat(*views)
