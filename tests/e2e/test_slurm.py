"""`ingest --slurm`, with a mock of sbatch and on a real Slurm. One plain ingest is the answer."""
import gzip
import os
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import (EXAMPLES, PROGRAM, ROOT, TIMEOUT, Store, command_line, environment, run,
                     tallyfs, wait_until)


class Mock:
    def __init__(self, root):
        self.home = root / "mock"
        self.scratch = root / "node local"
        self.shards = root / "shards"
        self.home.mkdir()
        self.scratch.mkdir()
        for name in ("sbatch", "squeue"):
            (self.home / name).symlink_to(ROOT / "tests/e2e/mock_slurm.sh")
        self.env = {"PATH": f"{self.home}:{os.environ['PATH']}", "MOCK": str(self.home),
                    "SLURM_TMPDIR": str(self.scratch)}

    def ingest(self, count, *args, status=0, cwd=None, **env):
        result = tallyfs("ingest", "--slurm", count, self.shards, *args, status=status, cwd=cwd,
                         env={**self.env, **env})
        assert not list(self.scratch.iterdir())
        return result

    def interrupt(self, count, *args, **env):
        """Presses Ctrl-C once it waits, and gives what it said after that."""
        command = command_line([PROGRAM, "ingest", "--slurm", count, self.shards, *args])
        with subprocess.Popen(command, env=environment({**self.env, **env}), text=True,
                              stderr=subprocess.PIPE) as process:
            waits = any("waiting (Resources)" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            said = process.stderr.read()
        assert waits and process.returncode == 1
        return said

    def calls(self):
        path = self.home / "calls"
        return path.read_text().splitlines() if path.exists() else []

    def stores(self):
        return [Store(self.shards / name) for name in (self.shards / "shards").read_text().split()]

    def sources(self):
        return [store.ls("by-source") for store in self.stores()]


@pytest.fixture
def mock(tmp_path):
    return Mock(tmp_path)


@pytest.fixture
def logs(write):
    """Three sources, which three shards get in this order."""
    return [write(f"{name}.log", f"{name} line\n" * count)
            for name, count in (("a", 30), ("b", 20), ("c", 10))]


def assert_same_sources(mock, single):
    assert sorted(sum(mock.sources(), [])) == sorted(single.ls("by-source"))
    for shard in mock.stores():
        for name in shard.ls("by-source"):
            assert shard.lines(f"by-source/{name}") == single.lines(f"by-source/{name}")


def test_sources_stay_whole_and_keep_their_names(mock, store, write, inputs):
    for node in ("n1", "n2"):
        write(f"{node}/kern.log", f"{node} new\n")
        write(f"{node}/kern.log.1", f"{node} older\n")
        write(f"{node}/kern.log.2.gz", gzip.compress(f"{node} oldest\n".encode()))
        with tarfile.open(inputs / f"{node}.tar", "w") as archive:
            archive.add(write(f"members/{node}", f"{node} member\n"), "app.log")
    paths = ["n1", "n2", "n1.tar", "n2.tar"]
    result = mock.ingest(4, *paths, cwd=inputs)
    store.ingest(*paths, cwd=inputs)
    assert "stored 8 lines" in result.text and "in 4 shards" in result.text
    assert (mock.shards / "shards").read_text() == "".join(f"shard-000{i}\n" for i in range(1, 5))
    assert_same_sources(mock, store)


def test_runs_and_manuals_stay_together_and_spare_shards_are_dropped(mock, write, inputs):
    for name in ("rank_000000.json", "rank_000001.json", "index-1.js", "htmlFileList.js"):
        write(name, f"{name}\n")
    assert "making 2 shards, not 9" in mock.ingest(9, inputs).err
    assert sorted(map(sorted, mock.sources())) == [["htmlFileList.js", "index-1.js"],
                                                   ["rank_000000.json", "rank_000001.json"]]


def test_files_under_one_name_are_one_source(mock, store, logs):
    mock.ingest(3, "--name", "all", *logs)
    store.ingest("--name", "all", *logs)
    assert_same_sources(mock, store)


def test_shards_get_equal_bytes(mock, write, inputs):
    for number, lines in enumerate((1000, 6000, 2000, 3000)):
        write(f"{number}.log", "0123456789 0123456789\n" * lines)
    mock.ingest(2, inputs)
    assert [shard.count() for shard in mock.stores()] == [6000, 6000]


def test_names_are_data(mock, store, write, inputs, tmp_path):
    nasty = "a b'\"\n$(touch $MOCK_TRAP)`touch $MOCK_TRAP`;%j\\*"
    mock.shards = tmp_path / nasty
    write(nasty, "one\n")
    write("-rf", "two\n")
    mock.ingest(2, inputs, "--cluster", nasty, MOCK_TRAP=str(tmp_path / "trap"))
    store.ingest(inputs)
    assert_same_sources(mock, store)
    assert not (tmp_path / "trap").exists()


@pytest.mark.parametrize("zone", [[], ["--tz", "America/Denver"]])
def test_options_and_the_zone_reach_the_tasks(mock, store, write, zone):
    path = write("out-77.txt", "Mar  1 10:00:00 n1 kernel: link flap\n")
    options = [path, "--year", "2019", "--pattern", "out-%j.txt", *zone]
    mock.ingest(1, *options, "--sbatch=--mem=1G", "--sbatch", "--array=%2", "--", "-pdebug",
                TZ="Europe/Berlin", SLURM_CPUS_PER_TASK="3")
    store.ingest(*options, env={"TZ": "Europe/Berlin"})
    assert mock.calls() == ["--parsable --array=1%2 --mem=1G -pdebug"]
    assert mock.stores()[0].count(f"by-time/2019-03-01T{18 if zone else 10}") == 1
    assert mock.stores()[0].ls("by-job") == store.ls("by-job") != []
    assert "with 3 threads" in (mock.shards / ".slurm/shard-0001.log").read_text()


@pytest.mark.parametrize("trust, outages", [([], []), (["--trust"], ["cn05"])])
def test_trust_reaches_the_tasks(mock, write, trust, outages):
    path = write("slurmctld.log",
                 "[2026-03-01T10:00:00.100] error: Nodes cn05 not responding, setting DOWN\n")
    path.chmod(0o666)  # anyone could have written it, so it is the site's only by --trust
    mock.ingest(1, path, *trust)
    assert [row["node"] for row in mock.stores()[0].tsv("nodes/outages.tsv")] == outages


def test_a_shard_that_is_not_the_planned_one(mock, store, logs, tmp_path):
    mock.ingest(3, *logs)
    rebuilt = Store(tmp_path / "rebuilt")
    tallyfs("rebuild", mock.shards, rebuilt.path)
    assert rebuilt.count() == 60
    store.ingest(logs[1])
    for shards in (rebuilt, Store(mock.shards)):
        shutil.rmtree(shards.path / "shard-0002")
        shutil.copytree(store.path, shards.path / "shard-0002")
        assert "shard-0002: this is not the store that was planned" in shards.refusal("all/count")
    assert "shard-0002: this is not the store" in mock.ingest(3, *logs, status=1).err
    shutil.rmtree(mock.shards / "shard-0002")
    mock.ingest(3, *logs)
    assert Store(mock.shards).count() == 60


def test_second_run_redoes_only_what_failed(mock, store, logs, inputs, write):
    hide = f'[[ $task != 3 ]] || mv {logs[2]} {mock.home}'
    said = mock.ingest(3, inputs, status=1, MOCK_CANCELLED="1", MOCK_PROLOG=hide).err
    assert "shard-0001 failed: job 101_1 ended as CANCELLED" in said
    assert f"shard-0003 failed: job 101_3 ended as FAILED: {logs[2]}: No such file" in said
    assert f"its log is {mock.shards}/.slurm/shard-0003.log" in said
    assert "2 of 3 shards failed" in said
    write("a.log", "a was not sealed, so it may change\n")
    write("d.log", "and a new source finds room\n")
    (mock.home / "job-101").unlink()
    mock.ingest(3, inputs)
    assert "nothing to submit" in mock.ingest(3, inputs, "--threads", "2").err
    assert mock.calls() == ["--parsable --array=1-3", "--parsable --array=1,3"]
    store.ingest(inputs)
    assert_same_sources(mock, store)


@pytest.mark.parametrize("first, status, oldest", [("mv k.log.2.gz k.log.3.gz", 0, b"0\n"),
                                                   ("rm k.log.2.gz", 1, b"")])
def test_a_rotation_while_the_task_waits(mock, write, inputs, first, status, oldest):
    write("k.log.2.gz", gzip.compress(b"0\n"), mtime="2020-01-01")
    write("k.log.1", "1\n", mtime="2020-01-02")
    write("k.log", "2\n", mtime="2020-01-03")
    rotate = f"""cd {inputs}; {first}; mv k.log.1 k.log.2; gzip k.log.2; mv k.log k.log.1
                 echo 3 >k.log"""
    said = mock.ingest(1, inputs, status=status, MOCK_PROLOG=rotate).err
    assert ("k.log.2.gz: removed or replaced" in said) == bool(status)
    assert Store(mock.shards).lines() == oldest + b"1\n2\n3\n"


@pytest.mark.parametrize("other", ["cn10", "cn1.err", "cn1-ib.1.gz"])
def test_another_log_does_not_stand_in_for_an_expired_rotation(mock, write, inputs, other):
    write(other, gzip.compress(b"idle\n"), mtime="2019-01-01")
    write("cn1.1", "1\n", mtime="2020-01-02")
    write("cn1", "2\n", mtime="2020-01-03")
    rotate = f"cd {inputs}; echo 3 >new; mv cn1 cn1.1; mv new cn1"
    assert "cn1.1: removed or replaced" in mock.ingest(1, inputs, status=1, MOCK_PROLOG=rotate).err


def test_what_is_queued_is_not_submitted_again(mock, logs, inputs):
    said = mock.interrupt(3, inputs, MOCK_PENDING="2", MOCK_CANCELLED="3")
    assert "the array is still running" in said and "`scancel 101`" in said
    assert "cannot tell whether" in mock.ingest(3, inputs, status=1, MOCK_DOWN="1").err
    mock.interrupt(3, inputs)
    assert mock.calls() == ["--parsable --array=1-3", "--parsable --array=3"]


def test_a_task_of_an_abandoned_plan_does_nothing(mock, logs):
    mock.interrupt(1, logs[0], MOCK_PENDING="1")
    shutil.rmtree(mock.shards)
    mock.interrupt(1, logs[1], "--host", "n1", MOCK_PENDING="1")
    for job, status in ((101, 1), (102, 0)):
        command = (mock.home / f"command-{job}").read_bytes().split(b"\0")[:-1]
        run("sh", *command, status=status, env={**mock.env, "SLURM_ARRAY_TASK_ID": "1"})
    assert mock.stores()[0].lines("by-host/n1") == logs[1].read_bytes()


@pytest.mark.parametrize("name, content, options, message", [
    ("a.log", "A LINE\n" * 30, [], "a.log has changed since shard-0001"),
    ("a.log", "a line\n" * 31, [], "a.log has grown since shard-0001"),
    ("a.log", None, [], "a.log is no longer among the inputs"),
    ("a.log.1", "older\n", [], "a.log.1 has joined"),
    ("new.log", "new\n", [], "new.log is new since"),
    ("a.log", "a line\n" * 30, ["--year", "2020"], "begun with other options"),
], ids=["changed", "grown", "gone", "rotation", "new", "options"])
def test_plans_are_never_mixed(mock, logs, inputs, write, name, content, options, message):
    mock.ingest(1, inputs)
    if content:
        write(name, content)
    else:
        (inputs / name).unlink()
    assert message in mock.ingest(1, inputs, *options, status=1).err
    assert len(mock.calls()) == 1
    shutil.rmtree(mock.shards / "shard-0001")
    mock.ingest(1, inputs, *options)
    assert mock.stores()[0].count() == sum(p.read_text().count("\n") for p in inputs.iterdir())


@pytest.mark.parametrize("lost", [["data.mdb"], ["format"], ["data.mdb", "format"]])
def test_a_broken_shard_does_not_pass_for_sealed(mock, logs, lost):
    mock.ingest(2, *logs)
    broken = mock.shards / "shard-0002"
    for name in lost:
        (broken / name).unlink()
    said = mock.ingest(2, *logs, status=1).err
    assert f"{broken}: " in said and "remove this shard" in said
    shutil.rmtree(broken)
    mock.ingest(2, *logs)
    assert mock.calls()[1:] == ["--parsable --array=2"] and Store(mock.shards).count() == 60


def test_a_place_that_takes_no_store_is_passed_over(mock, logs, disk):
    with disk.full():
        mock.ingest(1, *logs, SLURM_TMPDIR=str(disk.path), TMPDIR=str(mock.scratch))
    assert f"cannot build in {disk.path}: " in (mock.shards / ".slurm/shard-0001.log").read_text()
    assert Store(mock.shards).count() == 60 and not list(disk.path.glob("tallyfs.*"))
    shutil.rmtree(mock.shards)
    assert "this is on Lustre" in mock.ingest(1, *logs, status=1, TALLYFS_FILESYSTEM="Lustre").err


def test_parents_are_made_and_plans_are_private(mock, logs, tmp_path):
    mock.shards = tmp_path / "tally/2026/12"
    mock.ingest(1, *logs)
    assert (mock.shards / ".slurm").stat().st_mode & 0o077 == 0


def test_warnings_and_bad_inputs_are_passed_on(mock, store, write):
    table = write("jobs.txt", "JobID|State|Start\n1|COMPLETED|2026-01-01T00:00:00\n2|FAILED\n")
    warning = store.ingest(table).err.removeprefix("tallyfs: ")
    assert "warning" in warning
    assert f"shard-0001: {warning}" in mock.ingest(1, table).err
    mock.ingest(1, table, "--strict", status=1)
    shutil.rmtree(mock.shards)
    cut = write("cut.log.gz", gzip.compress(b"line\n")[:-4])
    for _ in range(2):
        result = mock.ingest(1, table, cut, status=1)
        assert f"shard-0001: {cut}" in result.err and "1 input failed" in result.text


@pytest.mark.parametrize("args, env, status, message", [
    (["-"], {}, 2, "cannot read standard input"),
    (["--follow"], {}, 2, "--slurm and --follow exclude each other"),
    (["--", "--array=1-9"], {}, 2, "--array=1-9 cannot go to sbatch"),
    (["--", "more.log"], {}, 2, "paths go before --"),
    (["--", "--arr=1"], {}, 2, "--arr=1 cannot go to sbatch"),
    (["--", "-c1", "more.log"], {}, 2, "more.log is no option"),
    (["--", "-p", "debug", "more.log"], {}, 2, "more.log is no option"),
    (["--", "--hold", EXAMPLES / "perf-job.sh"], {}, 2, "sbatch might run the script"),
    (["no-such.log"], {}, 1, "no-such.log: No such file"),
    ([], {"PATH": "/nowhere"}, 1, "needs sbatch, which is not on PATH"),
    ([], {"MOCK_REFUSAL": "invalid partition"}, 1, "invalid partition\ntallyfs: sbatch refused"),
])
def test_refusals(mock, logs, args, env, status, message):
    assert message in mock.ingest(2, *logs, *args, status=status, **env).err
    assert mock.calls() == []


def test_a_directory_of_other_things_is_left_alone(mock, logs, inputs):
    mock.shards = inputs
    assert "not made by --slurm" in mock.ingest(2, *logs, status=1).err
    assert sorted(inputs.iterdir()) == logs


@pytest.fixture
def cluster(tmp_path):
    """Starts a real Slurm, and gives the words that run a command inside it."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if os.geteuid():
        give_up("SLURM NOT TESTED: starting a cluster needs root")
    probe = run("unshare", "--net", "--uts", "--mount", "--pid", "--fork", "--mount-proc", "true",
                status=(0, 1))
    if probe.status:
        give_up(f"SLURM NOT TESTED: no namespaces: {probe.err}")
    run(ROOT / "tools/setup", "slurm")
    if not Path("/usr/sbin/slurmctld").exists():
        give_up("SLURM NOT TESTED: it is not installed")
    (tmp_path / "slurm").mkdir()
    with subprocess.Popen([ROOT / "tests/slurm-cluster", tmp_path / "slurm"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline() == b"ready\n"
        yield ["nsenter", f"--target={keeper.pid}", "--net", "--uts", "--mount",
               f"--pid=/proc/{keeper.pid}/ns/pid_for_children",
               "env", "-i", "PATH=/usr/bin:/bin", "TZ=UTC", f"TMPDIR={tmp_path}/local"]


def sorted_lines(path):
    return b"\n".join(sorted(path.read_bytes().split(b"\n")))


def assert_same_tree(sharded, single):
    for directory in ("by-source", "by-job", "by-host"):
        assert sorted(os.listdir(sharded / directory)) == sorted(os.listdir(single / directory))
    assert len(os.listdir(single / "by-job")) >= 30
    for job in os.listdir(single / "by-job"):
        for name in ("job.tsv", "attempts.tsv", "why", "count"):
            path = f"by-job/{job}/{name}"
            assert (sharded / path).read_bytes() == (single / path).read_bytes(), path
    for selection in ["all", "by-token/error", "by-job/17",
                      *(f"by-source/{name}" for name in os.listdir(single / "by-source"))]:
        for name in ("count", "lines"):
            assert sorted_lines(sharded / selection / name) == \
                sorted_lines(single / selection / name), selection


def test_real_slurm(cluster, store, inputs, write, tmp_path):
    shutil.copytree(EXAMPLES / "cluster", inputs / "cluster")
    text = "the largest source, so it is in the first shard\n" * 50000
    largest = write("it's $(large).log", text)
    write("cluster/slurmd-cn01.log.1.gz", gzip.compress(b"[2026-01-01T00:00:00.000] rotated\n"))
    local = tmp_path / "local"
    local.mkdir()
    shards = tmp_path / "the 'shards' of %j"
    ingest = [*cluster, PROGRAM, "ingest", shards, inputs, "--sbatch=-c", "--sbatch=2", "--slurm"]
    assert "MaxArraySize is 6, which allows at most 5" in run(*ingest, 6, status=1).err

    with subprocess.Popen(command_line([*ingest, 4, "--", "--hold"]), text=True,
                          stderr=subprocess.PIPE) as first:
        job = next(line.split()[3] for line in first.stderr if "submitted job" in line)
        try:
            # A pipe in the file's place keeps the first task running until it is cancelled.
            largest.unlink()
            os.mkfifo(largest)
            run(*cluster, "scontrol", "release", job)
            wait_until(lambda: len(list(shards.glob("shard-*"))) == 3 and
                       list(local.glob("*/store")), "only the first task is left", TIMEOUT)
        finally:
            run(*cluster, "scancel", f"{job}_1")
        said = first.stderr.read()
    assert first.returncode == 1
    assert f"shard-0001 failed: job {job}_1 ended as CANCELLED" in said
    assert not list(local.iterdir())
    (tmp_path / "mnt").mkdir()
    assert "shard-0001" in tallyfs("mount", shards, tmp_path / "mnt", status=1).err

    largest.unlink()
    largest.write_text(text)
    assert "for 1 of 4 shards" in run(*ingest, 4).err
    store.ingest(inputs)
    with Store(shards).mount() as sharded, store.mount() as single:
        assert_same_tree(sharded, single)
