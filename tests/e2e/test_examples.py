"""The site set-up and the job script in examples/ do what they say."""
import os
import re
import shutil
import time
from datetime import datetime, timedelta, timezone

import pytest

from support import EXAMPLES, PROGRAM, Store, need_fuse, run

SITE = EXAMPLES / "site"
FINAL = EXAMPLES / "cluster/sacct-P-by-id.txt"
# Prints the columns that -o asks for from the file $DUMP, and ends with $STATUS.
SACCT = r"""#!/bin/bash
[[ $1 != --helpformat ]] || exit 0
echo "$*" >>"$DUMP.calls"
awk -F '|' -v fields="${*: -1}" '
    NR == 1 { n = split(fields, want, ","); for (i = 1; i <= NF; i++) at[$i] = i }
    { for (i = 1; i <= n; i++) printf "%s%s",
        NR == 1 ? want[i] : at[want[i]] ? $at[want[i]] : "", i < n ? "|" : "\n" }' "$DUMP"
exit "${STATUS:-0}"
"""
SQUEUE = """#!/bin/bash
echo 'JOBID|STATE|USER|UID|ACCOUNT|PARTITION|QOS|SUBMIT_TIME|TIME_LIMIT|NODES|CPUS|TRES_PER_NODE|\
DEPENDENCY|REASON|NAME'
printf '%s' "${WAITING:-}"
"""
SRUN = """#!/bin/bash
for rank in 0 1 2; do SLURM_PROCID=$rank SLURMD_NODENAME=gpu-$((rank / 2)) "$@" || exit; done
"""


@pytest.fixture
def stand_in(write):
    return lambda name, script: write(f"bin/{name}", script).chmod(0o755)


@pytest.fixture
def env(inputs, store, tmp_path):
    (inputs / "bin").mkdir()
    (inputs / "bin/tallyfs").symlink_to(PROGRAM)
    (tmp_path / "tmp").mkdir()
    return {"PATH": f"{inputs}/bin:{os.environ['PATH']}", "STORE": str(store.path),
            "TMPDIR": str(tmp_path / "tmp")}


def test_units_verify(write):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    units = [write(unit.name, unit.read_text().replace("/usr/local/sbin", str(SITE)))
             for unit in SITE.glob("*@.*")]
    assert len(units) == 4
    said = run("systemd-analyze", "verify", "--man=no", *units).said
    assert [line for line in said.splitlines() if "tallyfs" in line] == []


def test_sacct_stores_each_change_once(store, env, stand_in, write, tmp_path):
    stand_in("sacct", SACCT)
    stand_in("squeue", SQUEUE)
    stand_in("sacctmgr", f"#!/bin/sh\ncat {EXAMPLES}/cluster/sacctmgr-events.txt\n")
    stand_in("sinfo", '#!/bin/sh\necho "REASON|TIMESTAMP|STATE|NODELIST"; printf %s "$OUT"\n')
    # The stand-in cannot split the row of job 12, whose name holds the delimiter.
    final = re.sub(r"(?m)^12[|.].*\n", "", FINAL.read_text())
    earlier, changes = re.subn(r"(?m)^(30\|.*\|)NODE_FAIL(\|(?:[^|]*\|){4})[^|]*",
                               r"\1RUNNING\2Unknown", final)
    assert changes == 1

    def collect(dump, status=0, waiting="", out="fans|2026-03-01T00:00:00|drained|gpu[1-2]\n"):
        run(SITE / "tallyfs-sacct", status=status,
            env={**env, "DUMP": str(write("dump", dump)), "STATUS": str(status),
                 "WAITING": waiting, "OUT": out})
        return store.count("by-source/sacct")

    first = collect(earlier)
    assert first == earlier.count("\n") and store.count("by-state/running") > 0
    assert collect(earlier) == first
    day_ago = time.time() - 86400
    os.utime(f"{store.path}.sacct", (day_ago, day_ago))
    assert collect(final, status=1) == first
    assert collect(final) == first + 1

    at_once = Store(tmp_path / "at-once")
    at_once.ingest(write("final", final))
    assert store.ls("by-job") == at_once.ls("by-job")
    files = [f"by-job/{job}/{name}" for job in store.ls("by-job")
             for name in ("job.tsv", "steps.tsv", "attempts.tsv")]
    piecewise, whole = (re.sub(rb"cause_line.*", b"", s.cat(*files)) for s in (store, at_once))
    assert piecewise == whole
    calls = (tmp_path / "in/dump.calls").read_text()
    hours = [int(seconds) // 3600 for seconds in re.findall(r"-S now-(\d+)seconds", calls)]
    assert hours == [30 * 24, 1, 25, 25]
    assert list(tmp_path.glob("store.sacct.*")) == []

    def states():
        return [row["state"] for row in store.tsv("nodes/by-node/gpu1,gpu2/table.tsv")]

    assert store.count("by-source/events") == 5 and store.count("by-source/sinfo") == 3
    assert len(store.tsv("nodes/outages.tsv")) == 5 and states() == ["DRAIN", "DRAIN"]
    time.sleep(1)  # a list of nodes is dated to the second
    for reason in ("Priority", "JobHeldUser"):
        collect(final, out="",
                waiting="90|PENDING|ann|7|p|batch|normal|2026-12-25T12:00:00|1:00:00|1|1|"
                        f"N/A|(null)|{reason}|a|b\n")
    assert states() == ["UP", "UP"]
    assert store.job("90")["name"] == "a|b" and "JobHeldUser" in store.text("by-job/90/why")


def job_log(job, days_ago):
    stamp = f"[{datetime.now(timezone.utc) - timedelta(days=days_ago):%Y-%m-%dT%H:%M:%S}.000]"
    return (f"{stamp} sched: Allocate JobId={job} NodeList=cn01 #CPUs=1 Partition=batch\n"
            f"{stamp} _job_complete: JobId={job} WEXITSTATUS 3\n")


def test_nightly_backs_up_before_it_expires(store, env, stand_in, write, inputs, tmp_path):
    need_fuse()
    backup = tmp_path / "back up"
    env.update(BACKUP=str(backup), KEEP="90d")
    old, recent, new = job_log(1, 100), job_log(2, 5), job_log(3, 0)
    store.ingest(write("slurmctld.log", old + recent), write("slurm-1.out", "result 42\n"))
    why = store.cat("by-job/1/why")

    run(SITE / "tallyfs-nightly", env={**env, "KEEP": "1d"}, status=2)
    stand_in("rsync", "#!/bin/sh\ncat >/dev/null; exit 11\n")
    run(SITE / "tallyfs-nightly", env=env, status=11)
    assert store.count() == 5
    (inputs / "bin/rsync").unlink()

    run(SITE / "tallyfs-nightly", env=env)
    assert store.text("by-source/slurmctld.log/lines") == recent
    store.ingest(write("slurmctld.log", old + recent + new))
    run(SITE / "tallyfs-nightly", env=env)
    assert (backup / "by-job/1/why").read_bytes() == why and store.ls("by-job") == ["2", "3"]
    assert (backup / "by-job/3/lines").read_text() == new
    days = sorted(backup.glob("by-time/*/lines"))
    assert [day.read_text() for day in days] == [old, recent, new]
    assert backup.stat().st_mode & 0o077 == 0 and os.listdir(env["TMPDIR"]) == []


def test_nightly_archives_whole_months(store, env, write, tmp_path):
    need_fuse()
    archive = tmp_path / "an archive"
    env.update(BACKUP=str(tmp_path / "backup"), ARCHIVE=str(archive))
    logs = [job_log(1, 200), job_log(2, 100), job_log(3, 5)]
    store.ingest(write("slurmctld.log", "".join(logs)), write("slurm-1.out", "result 42\n"))
    before = store.cat("all/lines", "by-job/1/why")
    for keep, jobs, months in (("20w", ["2", "3"], 1), ("140d", ["2", "3"], 1), ("40d", ["3"], 2)):
        run(SITE / "tallyfs-nightly", env={**env, "KEEP": keep})
        assert (store.ls("by-job"), len(os.listdir(archive))) == (jobs, months)
    with store.mount(others=[archive]) as mnt:
        assert (mnt / "all/lines").read_bytes() + (mnt / "by-job/1/why").read_bytes() == before


def submit(env, directory, *program, nodes="gpu-[0-1]", status=0):
    job = {"SLURM_JOB_ID": "4711", "SLURM_JOB_NODELIST": nodes,
           "COUNTERS": str(directory / "counters")}
    return run(EXAMPLES / "perf-job.sh", *program, env={**env, **job}, status=status)


def test_counters_land_under_the_job(store, env, stand_in, tmp_path):
    if run("sh", "-c", "perf stat -e page-faults true", status=tuple(range(256))).status:
        pytest.skip("perf is not installed, or may not count here")
    stand_in("srun", SRUN)
    assert submit(env, tmp_path, "echo", "a  $b").text == "a  $b\n" * 3
    store.ingest(tmp_path / "counters", "--pattern", "perf-%j-%N.csv", "--strict")
    counted = [int(row.split(",")[0]) for file in tmp_path.glob("counters/*/*")
               for row in file.read_text().splitlines() if ",page-faults" in row]
    faults, = (row for row in store.tsv("by-job/4711/metrics.tsv")
               if row["metric"].startswith("page-faults"))
    assert (faults["count"], int(faults["sum"])) == ("3", sum(counted)) and min(counted) > 0
    assert [row["host"] for row in store.tsv("metrics/runs.tsv")] == ["gpu-0", "gpu-0", "gpu-1"]
    submit(env, tmp_path, "sh", "-c", "exit 3", status=3)
    assert submit(env, tmp_path, "echo", "alone", nodes="").text == "alone\n"
    submit(env, tmp_path, "sh", "-c", "kill $$", status=143)


def test_the_job_runs_where_perf_does_not(env, stand_in, tmp_path):
    stand_in("srun", SRUN)
    stand_in("perf", "#!/bin/sh\nexit 255\n")
    result = submit(env, tmp_path, "echo", "done")
    assert result.text == "done\n" * 3 and "runs without it" in result.err
