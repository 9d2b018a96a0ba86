"""A job finds its files with no --pattern: by its name and id, or by the paths in its record."""
import itertools

import pytest

from support import Store, tallyfs

HEADER = "JobID|JobIDRaw|JobName|User|State|Submit|Start|End|NodeList|WorkDir|StdOut|StdErr\n"
DAY = "2026-03-01T"
ENDED = DAY + "10:10"


def row(job, name="train", out="", err="", raw=None, start="10:00", user="ann"):
    return (f"{job}|{raw or job}|{name}|{user}|FAILED|{DAY}09:00:00|{DAY}{start}:00|"
            f"{DAY}{start}:50|cn[07-08]|/home/ann/run|{out}|{err}\n")


# A record, the files that are that job's, and files that are no job's.
CASES = [
    (row(501), ["train-501.log", "train_501.err", "501.train.out", "train501.txt", "train/501.out",
                "slurm-train-00501.out", "train-cn07-501.log", "train.log.501", "R-train.501.o"],
     ["retrain-501.log", "trainer-501.log", "other-501.log", "train-5010.log", "501.log",
      "train-9000-step-501.log"]),
    (row(1, "app"), ["app-1.log"], ["logs/app.log.1", "app-epoch-1.log"]),
    (row(2026), [], ["train-2026-03-01.log"]),
    (row(502, "infer2"), ["infer2-502.log"], ["infer-502.log"]),
    (row(503, "my run"), ["my run-503.log"], []),
    (row("510_1", raw=511), ["train-510_1.log", "train-510-1.err", "train-511.log"], []),
    (row("510_2", raw=510), ["train-510_2.log", "train-510.log"], ["train-510_3.log"]),
    (row("520+1", raw=521), ["train-521.log"], []),
    (row(530, out="o_%j.%N.txt", err="/scratch/%u/%5j.%s%%"),
     ["copied/o_530.cn07.txt", "00530.batch%"], ["o_530.cn08.txt"]),
    (row("540_13", out="%A/%a.%b", raw=541), ["nfs/ann/run/540/13.3"], ["nfs/ann/run/541/13.3"]),
    (row(550, out="logs/out.txt", err="../e.txt"), ["ann/run/logs/out.txt", "users/ann/e.txt"],
     ["ann/other/logs/out.txt", "bob/run/logs/out.txt", "e.txt"]),
    (row(551, out="/scratch/proj/a/%x.txt"), ["lustre/proj/a/train.txt"], ["proj/b/a/train.txt"]),
    (row(552, out="/home/ann/both.txt"), ["home/ann/both.txt"], ["scratch/ann/both.txt"]),
    (row(553, out=r"/home/ann/a\%j"), ["home/ann/a%j"], []),
    (row(554, out="/var/log/messages"), [], ["var/log/messages"]),
    (row(555, out="/home/ann/old.txt", start="11:00"), [], ["home/ann/old.txt"]),
    ("556|556|w|ann|PENDING|2026-03-01T09:00:00|Unknown|Unknown|None assigned|/|/home/ann/w.txt|\n",
     [], ["home/ann/w.txt"]),
]


def outputs(store):
    """Each job's lines, but for its record."""
    return {job: sorted(line for line in store.text(f"by-job/{job}/lines").splitlines()
                        if "|" not in line) for job in store.ls("by-job")}


@pytest.mark.parametrize("records_first", [True, False])
def test_names_and_paths(store, write, inputs, records_first):
    for _, own, others in CASES:
        for name in own + others:
            write(f"files/{name}", f"{name}\n", ENDED)
    paths = [write("sacct.txt", HEADER + "".join(case[0] for case in CASES)), inputs / "files"]
    for path in paths if records_first else paths[::-1]:
        store.ingest(path)
    expected = {record.split("|")[0]: sorted(own) for record, own, _ in CASES}
    assert outputs(store) == expected
    assert store.count("by-job/510") == 2 + 5
    assert [row["job"] for row in store.tsv("by-token/both/jobs.tsv")] == ["552"]
    assert store.text("by-job/550/output").count("\n") == 2
    tallyfs("rebuild", store.path)
    assert outputs(store) == expected


def test_each_version_of_a_path_goes_to_the_job_that_wrote_it(write, tmp_path):
    starts = {1: "10:00", 2: "10:01", 3: "12:00"}
    records = write("sacct.txt", HEADER + "".join(
        row(job, out="out.txt", start=start) for job, start in starts.items())
        + row(4, out="/home/ann/run/out.txt", start="11:00", user="bob").replace("FAILED", "PD"))
    for place in range(3):
        store = Store(tmp_path / f"store{place}")
        steps = [(job, starts[job]) for job in (1, 2)]
        steps.insert(place, None)
        for step in steps:
            store.ingest(records if not step else
                         write("ann/run/out.txt", f"of {step[0]}\n", f"{DAY}{step[1]}:40"))
        assert outputs(store) == {"1": ["of 1"], "2": ["of 2"], "3": [], "4": []}


def test_a_reused_id_goes_by_name_and_time(store, write, inputs):
    write("sacct.txt", HEADER + row(7, "a") + row(7, "b").replace("2026-03", "2026-09")
          + row(7, "a").replace("2026-03", "2026-12"))
    for name, mtime in [("x/a-7.log", "2026-10-01"), ("y/a-7.log", "2026-12-02"),
                        ("b-7.log", "2026-12-02"), ("z/a-7.log", "2025-01-01")]:
        write(name, f"{name}\n", mtime)
    store.ingest(inputs)
    assert outputs(store) == {"7@2026-03-01": ["x/a-7.log"], "7@2026-09-01": ["b-7.log"],
                              "7@2026-12-01": ["y/a-7.log"]}


def test_a_found_file_is_the_jobs_in_every_view(store, write, tmp_path):
    other = Store(tmp_path / "other")
    other.ingest(write("sacct.txt", HEADER + row(601, out="out.txt") + row(602)))
    files = [write("ann/run/out.txt", "step 1\nValueError: no apples\n", ENDED),
             write("train-602.csv", "5,,cycles,1000,100.00,,\n", ENDED)]
    store.ingest(*files)
    assert store.ls("by-job") == []
    with store.mount(others=[other.path]) as mnt:
        assert "no apples" in (mnt / "by-job/601/why").read_text()
        assert "cycles" in (mnt / "by-job/602/metrics.tsv").read_text()
    other.ingest(*files, write("notes-9.txt", "stays\n", ENDED))
    tallyfs("check", other.path)
    tallyfs("forget", other.path, "--before", "2026-04-01")
    assert b"apples" not in other.lines() and b"stays" in other.lines()


def test_the_fleets_outputs(shared, tmp_path):
    fleet = shared / "fleet"
    files = [path for path in (fleet / "home").rglob("*.*") if not path.name.startswith("slurm-")]
    ids = {path: path.stem.rpartition("-")[2] for path in files}
    for records in ("sacct.txt", "scontrol-show-job.txt"):
        store = Store(tmp_path / records)
        store.ingest(fleet / "home", fleet / records)
        for job, group in itertools.groupby(sorted(files, key=ids.get), ids.get):
            assert sorted(store.cat(f"by-job/{job}/output").splitlines()) == sorted(
                line for path in group for line in path.read_bytes().splitlines())
