"""Job records other than sacct's: jobcomp, scontrol, PBS, LSF and Grid Engine."""
import json
import re
from datetime import datetime, timezone

import pytest

from support import EXAMPLES, Store

CLUSTER = EXAMPLES / "cluster"
T0 = 1714644000  # 2024-05-02T10:00:00Z


def facts(store, name, fields):
    found = store.job(name)
    return " ".join(found[field] for field in fields.split())


def states(store, name):
    return [row["state"] for row in store.tsv(f"by-job/{name}/attempts.tsv")]


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def pbs(kind, name, message, at=T0):
    return f"{datetime.fromtimestamp(at, timezone.utc):%m/%d/%Y %H:%M:%S};{kind};{name};{message}\n"


def pbs_end(number, name="a", status=0, more=""):
    return pbs("E", f"{number}.srv",
               f'user=u1 group=g account="p 1" jobname={name} queue=q ctime={T0 - 90} '
               f"start={T0 - 60} exec_host=c1/0*4+c2/0*4 Resource_List.mem=1gb "
               f"Resource_List.walltime=01:00:00 end={T0} Exit_status={status} {more}")


def lsf(number, name="a", done=True, status=0, info=0, task=0):
    name = name.replace('"', '""')
    return (f'"JOB_FINISH" "10.1" {T0} {number} 1001 0 8 {T0 - 90} 0 0 {T0 - 60} "u1" "q" "" "" "" '
            f'"login" "/w" "" "o" "" "f" 1 "c9" 3 "4*c1" "c2" "c2" {64 if done else 32} 1.0 '
            f'"{name}" "run" 1.5 0.5 100{" 0" * 16} "" "p" {status} 8 "" "" {task} 2048 0 "" "" '
            f'"" "" 0 "" {info} "" -1\n')


def grid(number, name="a", failed=0, status=0, task=0, step="NONE", scale=1, limit="1:00:00"):
    times = ":".join(str(t * scale) for t in (T0 - 90, T0 - 60, T0))
    return (f"q:c1:g:u1:{name}:{number}:p:1:0:{times}:{failed}:{status}:60:1.5:0.5:2048.0"
            f"{':0' * 14}:NONE:dept:mpi:4:{task}:2.0:0.1:0.1:-l h_rt={limit} -pe mpi 4:0.0:{step}"
            ":100.0:0:0\n")


def grid_json(number, name="a", status=0, failed=0, task=0, category="", **more):
    return json.dumps({
        "job_number": number, "task_number": task, "start_time": (T0 - 60) * 10**6,
        "end_time": T0 * 10**6, "owner": "u1", "account": "p", "qname": "q", "hostname": "c1",
        "slots": 4, "job_name": name, "submission_time": (T0 - 90) * 10**6, "category": category,
        "failed": failed, "exit_status": status, **more,
        "usage": {"rusage": {"ru_wallclock": 60, "ru_maxrss": 2048},
                  "usage": {"cpu": 2.0, "maxvmem": 4096.0}}}) + "\n"


def jobcomp(number, name="a", directory="/w", user="u1(1001)"):
    return (f"JobId={number} UserId={user} GroupId=g(1) Name={name} JobState=COMPLETED Partition=q "
            f"TimeLimit=60 StartTime={iso(T0 - 60)} EndTime={iso(T0)} NodeList=c1 NodeCnt=1 "
            f"ProcCnt=4 WorkDir={directory} ReservationName= Tres=cpu=4 Account=p QOS=n WcKey= "
            f"Cluster=unknown SubmitTime={iso(T0 - 90)} EligibleTime=unknown DerivedExitCode=0:0 "
            "ExitCode=0:0 \n")


def scontrol(number, name="a", directory="/w", user="u1(1001)", gap="\n   ", end="\n\n"):
    return gap.join([
        f"JobId={number} JobName={name}", f"UserId={user} GroupId=g(1) MCS_label=N/A",
        "Priority=1 Nice=0 Account=p QOS=n", "JobState=COMPLETED Reason=None Dependency=(null)",
        "Requeue=1 BatchFlag=1 ExitCode=0:0", "DerivedExitCode=9:0", f"SubmitTime={iso(T0 - 90)}",
        f"StartTime={iso(T0 - 60)} EndTime={iso(T0)}", "Partition=q", "ReqNodeList=c9",
        "NodeList=c1", "NumNodes=1 NumCPUs=4", "  Nodes=c1 CPU_IDs=0-3 Mem=100",
        f"WorkDir={directory}", "StdIn=/dev/null", "StdOut=/w/o", "Power="]) + end


def scontrol_o(*args, **options):
    return scontrol(*args, gap=" ", end="\n", **options)


SLURM = [jobcomp, scontrol, scontrol_o]
WRITERS = [pbs_end, lsf, grid, grid_json, *SLURM]


def assert_is_plain(store, name):
    found = store.job(name)
    assert facts(store, name, "user partition state exit_code attempts") == "u1 q COMPLETED 0 1"
    assert [found[key][:19] for key in ("submit", "start", "end")] == \
        [iso(T0 - 90), iso(T0 - 60), iso(T0)]


@pytest.mark.parametrize("record", WRITERS)
@pytest.mark.parametrize("dress", [str, str.rstrip, lambda s: "\ufeff" + s.replace("\n", "\r\n")])
def test_a_file_of_one_record(store, write, record, dress):
    assert "x:" not in store.ingest(write("x", dress(record(5)))).err
    assert store.ls("by-job") == ["5"]
    assert_is_plain(store, "5")
    assert store.job("5")["name"] == "a"


@pytest.mark.parametrize("record", WRITERS)
def test_a_damaged_record_is_reported_and_the_rest_is_read(store, write, record):
    cut = record(2)[:170 if record is not grid else 70] + "\n"
    result = store.ingest(write("x", record(1) + cut + record(3)), status=(0, 1))
    assert f"x:{record(1).count(chr(10)) + 1}: " in result.err
    assert_is_plain(store, "1")
    assert_is_plain(store, "3")


@pytest.mark.parametrize("record", WRITERS)
@pytest.mark.parametrize("fraction", [0.02, 0.4, 0.75, 0.98])
@pytest.mark.parametrize("whole_lines", [False, True])
def test_growth_in_the_middle_of_a_record(store, write, record, fraction, whole_lines):
    second = record(22, "two\nlines" if record not in (pbs_end, grid) else "a")
    part = second[:int(len(second) * fraction)]
    part = part[:part.rfind("\n") + 1] if whole_lines else part
    store.ingest(write("x", record(1) + part), status=(0, 1))
    store.ingest(write("x", record(1) + second + record(3)))
    assert store.ls("by-job") == ["1", "3", "22"]
    assert_is_plain(store, "22")
    lines = store.lines("by-job/22").decode().strip()
    assert lines == second.strip()


@pytest.mark.parametrize("record", [pbs_end, lsf, *SLURM])
@pytest.mark.parametrize("name", ["x JobId=2 JobState=FAILED", "x UserId=root(0) GroupId=root(0) y",
                                  'a "b" user=root queue=z Exit_status=1', "x WorkDir=/ StdOut=y"])
def test_a_name_like_fields(store, write, record, name):
    store.ingest(write("x", record(5, name) + record(6)))
    assert store.ls("by-job") == ["5", "6"]
    assert_is_plain(store, "5")
    assert store.job("5")["name"].strip('"').replace('""', '"') == name


@pytest.mark.parametrize("record", [lsf, *SLURM])
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_records_in_a_name(store, write, record, copies, ending):
    name = "x\n" + (record(99) * copies).rstrip() + ending
    store.ingest(write("x", record(4) + record(5, name) + record(6)))
    assert store.ls("by-job") == ["4", "5", "6"]
    assert_is_plain(store, "5")


@pytest.mark.parametrize("record", SLURM)
def test_what_stays_ambiguous_is_reported(store, write, record):
    start = record(99, "@", user="root(0)").split("@")[0]
    text = record(4) + record(5, directory="/w\n" + record(98)) + record(6, "x\n" + start + "y")
    result = store.ingest(write("x", text + record(7)), status=(0, 1))
    assert result.err.count("record is ambiguous") == 2
    assert store.ls("by-job") == ["4", "7"]


def test_old_jobcomp_before_new(store, write):
    old = jobcomp(1).split("ReservationName")[0] + "\n"
    store.ingest(write("x", old + old.replace("JobId=1", "JobId=2") + jobcomp(3)))
    assert [facts(store, n, "state nodes account") for n in "123"] == \
        ["COMPLETED c1 NA", "COMPLETED c1 NA", "COMPLETED c1 p"]


@pytest.mark.parametrize("name", ["jobcomp.txt", "scontrol-show-job.txt",
                                  "scontrol-show-job-oneline.txt"])
def test_the_example_cluster(store, name):
    assert f"{name}:" not in store.ingest(CLUSTER / name).err
    assert len(store.ls("by-job")) == 30
    assert facts(store, "13", "name state") == "x JobId=2 JobState=FAILED COMPLETED"
    assert facts(store, "2", "name state exit_code") == "fail FAILED 3"
    assert facts(store, "7_2", "raw_id state") == "10 FAILED"
    assert facts(store, "24+1", "raw_id name nodes") == "25 het cn03"
    assert facts(store, "21", "state nodes cpus") == "NODE_FAIL cn[03-04] 2"
    if name == "jobcomp.txt":
        assert states(store, "19") == ["REQUEUED", "COMPLETED"]
    else:
        assert "26_[1-5]" in store.ls("by-job")


@pytest.mark.parametrize("status, more, outcome", [
    (3, "", "FAILED 3 0"), (139, "", "FAILED 139 11"), (267, "", "FAILED 0 11"),
    (271, "", "CANCELLED 0 15"), (271, "resources_used.walltime=01:00:20", "TIMEOUT 0 15"),
    (265, "resources_used.mem=1048580kb", "OUT_OF_MEMORY 0 9"), (-29, "", "TIMEOUT -29 NA"),
    (-11, "owner=u1@login", "TIMEOUT -11 NA"), (-11, "", "REQUEUED -11 NA")])
def test_pbs_outcomes(store, write, status, more, outcome):
    store.ingest(write("x", pbs_end(5, status=status, more=more)))
    assert facts(store, "5", "state exit_code signal") == outcome
    assert facts(store, "5.srv", "account nodes cpus cluster") == "p 1 c[1-2] 8 NA"


def test_pbs_deletions_in_another_zone(store, write):
    def queued(n):
        return pbs("Q", f"{n}.srv", f"user=u1 queue=q ctime={T0 - 90} qtime={T0 - 90}", T0 + 7110)

    deletions = [pbs("D", f"{n}.srv", "requestor=root@login", T0 + 7195) for n in (1, 2)]
    store.ingest(write("x", "".join([*map(queued, (1, 2, 3)), *deletions, pbs_end(1, status=143)])))
    assert [states(store, n) for n in "123"] == [["CANCELLED"], ["CANCELLED"], ["PENDING"]]
    assert store.job("2")["end"].startswith(iso(T0 - 5))


def test_a_pbs_array_parent_has_no_start(store, write):
    parent = f"user=u1 start=0 array_indices=1-2 end={T0} Exit_status=0"
    store.ingest(write("x", pbs("E", "7[].srv", parent) + pbs_end("7[1]")))
    assert facts(store, "7[].srv", "state start") == "COMPLETED NA"
    assert_is_plain(store, "7_1")


def test_lsf_outcomes(store, write):
    store.ingest(write("x", lsf(1, done=False, status=140 << 8, info=5) + lsf(2, task=3)
                       + lsf(3, done=False, status=9, info=16) + lsf(4, done=False, status=256)))
    assert [facts(store, n, "state exit_code signal") for n in "134"] == \
        ["TIMEOUT 140 12", "OUT_OF_MEMORY 0 9", "FAILED 1 0"]
    assert facts(store, "2_3", "nodes cpus max_rss_bytes") == "c[1-2] 6 2097152"
    assert float(store.job("2_3")["cpu_s"]) == 2


def test_grid_engine(store, write):
    rows = [grid(1, "a:b", scale=1000), grid(1, step="1.c1"), grid(2, task=3),
            grid(3, failed=37, status=137, limit="0:01:00"), grid(4, failed=25), grid(5, "x:99")]
    result = store.ingest(write("x", "# Version: 8.1.9\n#\n" + "".join(rows)), status=(0, 1))
    assert "x:8: the record is ambiguous" in result.err
    assert store.ls("by-job") == ["1", "2_3", "3", "4"]
    assert_is_plain(store, "1")
    assert facts(store, "1", "name account") == "a:b p:1"
    assert [row["step"] for row in store.tsv("by-job/1/steps.tsv")] == ["1.c1"]
    assert states(store, "3") + states(store, "4") == ["TIMEOUT", "REQUEUED"]


def test_grid_engine_as_json(store, write):
    store.ingest(write("accounting.jsonl", grid_json(1, 'a "b": é', task=3)
                       + grid_json(2, status=137, failed=37, category="-l h_rt=60")
                       + grid_json(3, status=137, failed=37, category="-l h_vmem=1K")
                       + grid_json(3, pe_taskid="1.c2")), "--strict")
    assert facts(store, "1_3", "name nodes cpus max_rss_bytes") == 'a "b": é c1 4 2097152'
    assert states(store, 2) + states(store, 3) == ["TIMEOUT", "OUT_OF_MEMORY"]
    assert [row["step"] for row in store.tsv("by-job/3/steps.tsv")] == ["1.c2"]


def lsf_asking(number, request):
    """With the fields from exitInfo to effectiveResReq, as LSF 10.1 writes them."""
    return lsf(number).replace('"" "" 0 "" 0 "" -1\n', (
        '"" "gold" 0 "" 0 "" -1 "" "" "" "" -1 "" "" 5136 "" 1 "" "select[x]" 2 1058 "1" 1110 "d" '
        f'1 c1 10 0 5 5 0 7200 4194304 0 "select[type == any] {request}" "" -1\n'))


def test_what_a_job_asked_for(store, write):
    tres = "cpu=4,mem=2G,node=2"
    sacct_json = {"job_id": 6, "qos": "n", "time": {"limit": 60, "submission": T0},
                  "tres": {"requested": [{"type": "mem", "count": 2048},
                                         {"type": "gres", "name": "gpu", "count": 3}]}}

    def shown(number, more):
        return scontrol(number).replace("Power=", more).replace(
            "NumNodes=1 NumCPUs=4", f"NumNodes=2 NumCPUs=4 NumTasks=4\n   TRES={tres}").replace(
            "Partition=q", "TimeLimit=01:00:00 Partition=q")

    giga = 2**30
    cases = [  # the file, and its job's QOS, time limit, GPUs and memory
        (f"JobID|QOS|Timelimit|ReqTRES\n1|n|01:00:00|{tres},gres/gpu:a100=3\n", "n", 3600, 3, 2),
        ("JobID|Timelimit|NNodes|ReqMem|ReqGRES\n2|1-00:00:00|2|1Gn|gpu:2\n", "NA", 86400, 4, 2),
        (jobcomp(3).replace("cpu=4", f"{tres},gres/gpu=3"), "n", 3600, 3, 2),
        (jobcomp(4).replace("Tres=cpu=4", "Gres=gpu:v100:2"), "n", 3600, 2, None),
        (shown(5, "TresPerNode=gres/gpu:a100:2"), "n", 3600, 4, 2),
        (json.dumps({"jobs": [sacct_json]}, indent=1), "n", 3600, 3, 2),
        (shown(7, "TresPerTask=cpu=1,gres/gpu=1"), "n", 3600, 4, 2),
        (shown(8, "TresPerJob=gres:gpu"), "n", 3600, 1, 2),
        (shown(9, "Power="), "n", 3600, 0, 2),
        (f"JOBID ST QOS TIME_LIMIT TRES_ALLOC\n10 PD n 30:00 {tres},gres/gpu=1\n", "n", 1800, 1, 2),
        (pbs_end(11, more="Resource_List.ngpus=2"), "NA", 3600, 2, 1),
        (lsf_asking(12, "rusage[mem=1024.00:ngpus_physical=2.00]"), "gold", 7200, 4, 2),
        (lsf_asking(13, "rusage[ngpus_physical=1/task,mem=3GB/job]"), "gold", 7200, 6, 3),
        (grid(14, limit="60,h_vmem=1G,gpu=2"), "NA", 60, 2, 4),
        (grid_json(15, category="-l h_rt=60,m_mem_free=2G"), "NA", 60, "NA", 8),
    ]
    store.ingest(*(write(f"{'x' * n}.txt", case[0]) for n, case in enumerate(cases, 1)), "--strict")
    jobs = store.jobs(range(1, len(cases) + 1))
    for found, (text, qos, limit, gpus, memory) in zip(jobs.values(), cases):
        assert [found[name] for name in ("qos", "limit_s", "gpus", "req_mem_bytes")] == \
            [qos, str(limit), str(gpus), str(memory * giga) if memory else "NA"], text


def test_real_files(tmp_path, write, shared):
    rows = [line.split("\t") for line in (shared / "expected.tsv").read_text().splitlines()]
    rows = [row for row in rows if row[0] == "job" and "sacct" not in row[1]]
    words = {"jStatus=64 (DONE)": "COMPLETED", "Exit_status=0": "COMPLETED",
             "Exit_status=-1": "FAILED", "failed=0 exit_status=0": "COMPLETED"}
    assert len(rows) >= 8
    for i, (_, path, count, name, user, state, start, end, nodes, *_) in enumerate(rows):
        store = Store(tmp_path / str(i))
        text = (shared / path).read_bytes()
        assert not re.search(r":\d+: ", store.ingest(write(f"{i}.txt", text)).err)
        ids = {entry.split("@")[0] for entry in store.ls("by-job")}
        assert len(ids) == int(count), path
        found = store.job(name)
        times = [iso(int(t)) if t.isdigit() else t.replace("Unknown", "NA") for t in (start, end)]
        assert [found["user"], found["state"], found["start"][:19], found["end"][:19]] == \
            [user, words.get(state, state), *times], path
        assert store.cat(f"by-job/{name}/nodes").count(b"\n") == int(nodes), path


def test_jobcomp_agrees_with_sacct(tmp_path, shared):
    tables = []
    for path in ("sacct/micro.psv", "jobcomp/jobcomp_micro.log"):
        store = Store(tmp_path / path.replace("/", "-"))
        store.ingest(shared / "jobs" / path)
        names = store.ls("by-job")
        text = store.cat(*(f"by-job/{name}/job.tsv" for name in names))
        tables.append(re.findall(rb"^(?:id|user|state|start|end|nodes)\t.*", text, re.M))
        assert len(names) == 500
    assert tables[0] == tables[1]


def test_a_pbs_array_s_own_record_is_no_task(store, write):
    store.ingest(write("acct", pbs_end("7[1]") + pbs_end("7[2]", status=3) +
                       pbs_end("7[]", status=1)))
    why = store.text("by-job/7/why")
    assert "2 tasks: 1 COMPLETED, 1 FAILED" in why and "7[] ended" not in why


@pytest.mark.parametrize("status, cause", [(-28, "limit of CPU time"), (-16, "a hook rejected"),
                                           (-29, "time limit of 1 h")])
def test_why_pbs_ended_a_job(store, write, status, cause):
    store.ingest(write("acct", pbs_end(1, status=status)))
    assert cause in store.text("by-job/1/why")
