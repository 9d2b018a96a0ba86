"""sacct's output in all its forms gives the jobs that it lists, and no others."""
import csv
import io
import json
import random
import re

import pytest

from support import EXAMPLES, tallyfs

CLUSTER = EXAMPLES / "cluster"
HEADER = "JobID|JobName|User|State|NodeList\n"
XDMOD = ("JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,"
         "End,Elapsed,ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,"
         "NodeList,JobName")
AWS = ("State,JobID,ReqCPUS,ReqMem,ReqNodes,Constraints,Submit,Eligible,Start,Elapsed,Suspended,"
       "End,ExitCode,DerivedExitCode,AllocNodes,NCPUS,MaxDiskRead,MaxDiskWrite,MaxPages,MaxRSS,"
       "MaxVMSize,CPUTime,UserCPU,SystemCPU,TotalCPU")
REAL = {"xdmod_phillips.psv.zst": XDMOD, "xdmod_arrays.psv": XDMOD, "aws_noheader.psv": AWS,
        **dict.fromkeys(["slurm2sql_1.psv", "micro.psv", "allfields_pipes_newlines.psv",
                         "beluga_trailing_pipe.psv", "default_fixedwidth.txt", "invalid_utf8.psv",
                         "hetjob.psv"])}


def some_of(job, fields):
    """Some fields of a job, with times cut to the second."""
    return [job[f][:19] if f in ("submit", "start", "end") else job[f] for f in fields.split()]


def facts(store, name, fields):
    return some_of(store.job(name), fields)


def steps(store, name):
    return [row["step"] for row in store.tsv(f"by-job/{name}/steps.tsv")]


def warnings(result):
    return [line for line in result.err.splitlines() if "warning:" in line]


def ingest_quietly(store, *args):
    assert warnings(store.ingest(*args)) == []


def cluster_rows(name="sacct-P.txt"):
    """One job's name has a pipe."""
    lines = (CLUSTER / name).read_text().replace("a|b", "a\0b").splitlines()
    return [[cell.replace("\0", "|") for cell in line.split("|")] for line in lines]


def last_records(name="sacct-P.txt"):
    header, *rows = cluster_rows(name)
    return {row[0]: dict(zip(header, row)) for row in rows if "." not in row[0]}


def check_cluster(store, name="sacct-P.txt", columns=None):
    fields = {"JobName": "name", "User": "user", "Partition": "partition", "Start": "start",
              "End": "end", "State": "state", "NodeList": "nodes", "AllocCPUS": "cpus"}
    records = last_records(name)
    assert sorted(store.ls("by-job")) == sorted(records)
    jobs = store.jobs(records)
    for job_id, record in records.items():
        known = [c for c in columns or fields if c in record
                 and record[c] not in ("Unknown", "None", "None assigned")]
        expected = [record[c].split(" by ")[0] for c in known]
        assert some_of(jobs[job_id], " ".join(fields[c] for c in known)) == expected, job_id


@pytest.mark.parametrize("name", REAL)
def test_real_files(store, shared, name):
    rows = (line.split("\t") for line in (shared / "expected.tsv").read_text().splitlines())
    _, path, count, job_id, user, state, start, end, nodes, _ = next(
        row for row in rows if row[1:2] == [f"jobs/sacct/{name}"])
    said = warnings(store.ingest(shared / path, *(["--columns", REAL[name]] if REAL[name] else [])))
    assert all("cut short" in line or "more" in line for line in said)
    listed = {entry.split("@")[0] for entry in store.ls("by-job")}
    if name == "invalid_utf8.psv":
        # One id is only on steps, and one step names another cluster than its job.
        listed.remove("3557893")
    assert len(listed) == int(count)
    expected = ["NA" if v == "-" else v for v in (user, state.split()[0], start, end)]
    assert facts(store, job_id, "user state start end") == expected
    assert store.cat(f"by-job/{job_id}/nodes").count(b"\n") == int(nodes.replace("-", "0"))


@pytest.mark.parametrize("name", ["sacct-P.txt", "sacct-P-by-id.txt", "sacct-P-long.txt",
                                  "sacct-P-default-fields.txt", "sacct-p-trailing-pipe.txt"])
def test_example_dumps(store, name):
    ingest_quietly(store, CLUSTER / name)
    check_cluster(store, name, ["JobName", "User", "State", "NodeList", "End"])
    assert steps(store, "21") == ["batch", "0"]


def test_example_snapshot(store):
    ingest_quietly(store, CLUSTER / "sacct-P-earlier-snapshot.txt")
    check_cluster(store, "sacct-P-earlier-snapshot.txt")


def test_example_of_fixed_width(store):
    ingest_quietly(store, CLUSTER / "sacct-default.txt")
    check_cluster(store, columns=["State", "Partition", "AllocCPUS"])
    assert store.job("23")["name"] == "interacti+"


@pytest.mark.parametrize("shape", ["as written", "one line", "list", "job a line"])
def test_example_json(store, write, shape):
    text = (CLUSTER / "sacct.json").read_text()
    dump = json.loads(text)
    shapes = {"as written": text, "one line": json.dumps(dump),
              "list": json.dumps(dump["jobs"], indent=1),
              "job a line": "".join(json.dumps(one) + "\n" for one in dump["jobs"])}
    ingest_quietly(store, write("dump", shapes[shape]))
    check_cluster(store, columns=["JobName", "User", "State", "NodeList", "End"])
    assert steps(store, "21") == ["batch", "0"]
    assert facts(store, "7_2", "raw_id exit_code") == ["10", "NA"]


def number(value):
    return {"set": value is not None, "infinite": False, "number": value or 0}


def new_job(job_id, **more):
    return {"job_id": job_id, "name": 'a "}{" \n', "user": "u1", "nodes": "c[1-2]",
            "array": {"job_id": 0, "task_id": number(None), "task": ""},
            "state": {"current": ["FAILED"], "reason": "None"},
            "exit_code": {"status": ["ERROR"], "return_code": number(3),
                          "signal": {"id": number(None), "name": ""}},
            "time": {"submission": 1714640000, "start": 1714640400, "end": 1714644000,
                     "limit": {"set": False, "infinite": True, "number": 0}}, **more}


def test_newer_json(store, write):
    step = {"step": {"id": "5.batch", "name": "batch"}, "state": ["FAILED"],
            "time": {"start": number(1714640400), "end": number(1714644000),
                     "total": {"seconds": 2, "microseconds": 500000}},
            "tres": {"requested": {"max": [{"type": "mem", "count": 4096}]}}}
    jobs = [new_job(5, steps=[step]),
            new_job(8, array={"job_id": 6, "task_id": number(0), "task": ""}),
            new_job(6, array={"job_id": 6, "task_id": number(None), "task": "0x2E"},
                    state={"current": ["PENDING"]}),
            new_job(10, het={"job_id": 9, "job_offset": number(1)})]
    ingest_quietly(store, write("dump", json.dumps({"jobs": jobs, "meta": {}}, indent=2)))
    assert set(store.ls("by-job")) == {"5", "6_0", "6_[1-3%2C5]", "9+1"}
    assert facts(store, "5", "name state exit_code start cpu_s max_rss_bytes") == [
        'a "}{" \\n', "FAILED", "3", "2024-05-02T09:00:00", "2.5", "4096"]
    assert steps(store, "5") == ["batch"]


def test_long_json_that_is_cut(store, write):
    text = json.dumps({"jobs": [new_job(n) for n in range(1, 4001)]}, indent=1)
    said = warnings(store.ingest(write("dump", text[:-100])))
    assert len(said) == 1 and "cut short" in said[0]
    assert store.ls("by-job") == [str(n) for n in range(1, 4000)]
    assert store.count("by-job/1") * 3999 == store.count("by-state/FAILED")


def as_csv(rows, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows(rows)
    return out.getvalue()


def joined(rows, delimiter="|"):
    return "".join(delimiter.join(row) + "\n" for row in rows)


FORMS = {
    "comma": lambda rows: joined(rows, ","),
    "tab": lambda rows: joined(rows, "\t"),
    "long delimiter": lambda rows: joined(rows, "^|^"),
    "spreadsheet": lambda rows: "\ufeff" + as_csv(rows),
    "all quoted": lambda rows: as_csv(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "reversed": lambda rows: joined(row[::-1] for row in rows),
    "prompt": lambda rows: "$ sacct -P -o JobID,State\n\n" + joined(rows),
    "lower case": lambda rows: joined([[name.lower() for name in rows[0]], *rows[1:]]),
    "padded header": lambda rows: joined(rows[:1], " \t ") + joined(rows[1:], "\t"),
    "two dumps": lambda rows: (joined(rows[:30])
                               + joined((row[::-1] for row in rows[:1] + rows[30:]), ";")),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(store, write, form):
    ingest_quietly(store, write("dump", FORMS[form](cluster_rows())))
    check_cluster(store)


@pytest.mark.parametrize("delimiter, end", [("|", ""), ("|", "|"), ("@@", "")])
def test_columns_option(store, write, delimiter, end):
    header, *rows = cluster_rows()
    text = joined(rows, delimiter).replace("\n", end + "\n")
    ingest_quietly(store, write("dump", text), "--columns", ",".join(f"{n}%20" for n in header))
    check_cluster(store)


@pytest.mark.parametrize("options", [[], ["--columns", "JobID,State,User"]])
def test_unknown_columns_give_lines_and_one_warning(store, write, options):
    said = warnings(store.ingest(write("dump", joined(cluster_rows()[1:])), *options))
    assert len(said) == 1 and "--columns" in said[0]
    assert (store.ls("by-job"), store.count()) == ([], len(cluster_rows()) - 1)


@pytest.mark.parametrize("name, skipped", [("sacct-P-default-fields.txt", 1),
                                           ("sacct-default.txt", 2)])
def test_default_columns_need_no_header(store, write, name, skipped):
    lines = (CLUSTER / name).read_text().splitlines(keepends=True)
    ingest_quietly(store, write("dump", "".join(lines[skipped:])))
    check_cluster(store, columns=["State"])


def test_a_table_with_job_ids_holds_no_records(store, write):
    store.ingest(write("t.csv", "jobid,name,cycles,energy\n1,a,5,6\n2,b,7,8\n"))
    assert "sacct" not in tallyfs("status", store.path).text


def test_missing_values(store, write):
    ingest_quietly(store, write("dump", (
        "JobID|JobName|State|Start|End|Timelimit|NodeList\n"
        "11|None|CANCELLED by 1000|None|2024-05-02T10:00:00|Partition_Limit|None assigned\n"
        "12|b|RUNNING|2024-05-02T09:00:00|Unknown|UNLIMITED|c01\n")))
    assert facts(store, "11", "name state start nodes") == ["None", "CANCELLED", "NA", "NA"]
    assert facts(store, "12", "state end nodes") == ["RUNNING", "NA", "c01"]


def test_a_pipe_in_a_name(store, write):
    ingest_quietly(store, write("dump", HEADER + "21|zcat a | wc|u1|COMPLETED|c01\n"))
    assert facts(store, "21", "name user state nodes") == ["zcat a | wc", "u1", "COMPLETED", "c01"]


def test_an_ambiguous_row_is_reported(store, write):
    said = warnings(store.ingest(write("dump", "JobID|JobName|Comment|State\n"
                                               "1|a|b|c|FAILED\n2|a|b|FAILED\n")))
    assert len(said) == 1 and "dump:2:" in said[0] and "ambiguous" in said[0]
    assert store.lines("by-job/1") == b"1|a|b|c|FAILED\n"
    assert [store.job(n)["name"] for n in "12"] == ["NA", "a"]


def test_a_newline_in_a_cell(store, write):
    row = "31|srun bash -c echo one &&\necho two|COMPLETED\n"
    ingest_quietly(store, write("dump", f"JobID|SubmitLine|State\n{row}32|sbatch x.sh|FAILED\n"))
    assert {n: store.job(n)["state"] for n in store.ls("by-job")} == {
        "31": "COMPLETED", "32": "FAILED"}
    assert store.lines("by-job/31") == row.encode()


@pytest.mark.parametrize("row", ["2|b|u1|COMP", "2|b|u1", "2|b|FAILED|c01", "2|b|u1|BOGUS|c01",
                                 "x|b|u1|FAILED|c01", "sacct: error: timeout"])
def test_damage_spares_the_other_rows(store, write, row):
    text = f"{HEADER}1|a|u1|COMPLETED|c01\n{row}\n3|c|u1|TIMEOUT|c01\n"
    said = warnings(store.ingest(write("dump", text)))
    assert len(said) == 1 and "dump:3:" in said[0]
    assert facts(store, "1", "name state") + facts(store, "3", "name state") == [
        "a", "COMPLETED", "c", "TIMEOUT"]


@pytest.mark.parametrize("name", ["x\n999|evil", "x\n999|evil|root|FAILED|c09",
                                  "x\n999|evil|root|FAILED|c09\n998|evil|root|FAILED|c09\ny",
                                  "x|root|FAILED|c09\ny", "x\nJobID|User\ny"])
def test_a_name_forges_nothing(store, write, name):
    text = f"{HEADER}1|{name}|u1|COMPLETED|c01\n2|b|u2|TIMEOUT|c02\n"
    assert warnings(store.ingest(write("dump", text))) or store.job("1")["user"] == "u1"
    assert store.ls("by-job") == ["1", "2"]
    assert facts(store, "1", "user state") in (["u1", "COMPLETED"], ["NA", "NA"])
    assert facts(store, "2", "user state") == ["u2", "TIMEOUT"]


@pytest.mark.parametrize("seed", range(4))
def test_hostile_names(store, write, seed):
    """Each job is read rightly or is reported, and no other appears."""
    rng = random.Random(seed)
    parts = ["|", "|", "\n", "FAILED", "root", "77777", "0:0", "2020-01-01T00:00:00", " ", '"', "é"]
    text, expected = "JobID|JobName|User|State|ExitCode|Start|NodeList|WorkDir\n", {}
    for n in range(1, 151):
        name = "".join(rng.choices(parts, k=rng.randint(1, 8)))
        text += f"{n}|{name}|u{n}|TIMEOUT|1:0|2024-05-02T09:00:00|c{n}|/home/a{rng.choice('|b')}c\n"
        expected[str(n)] = [re.sub('^"', r"\\x22", name.replace("\n", "\\n")),
                            f"u{n}", "TIMEOUT", f"c{n}"]
    said = warnings(store.ingest(write("dump", text)))
    assert set(store.ls("by-job")) <= set(expected)
    rows = store.tsv("by-state/TIMEOUT/jobs.tsv")
    assert len(rows) >= max(140, len(expected) - len(said))
    for name, job in store.jobs([row["job"] for row in rows]).items():
        assert some_of(job, "name user state nodes") == expected[name]


def test_a_reused_id(store, write):
    ingest_quietly(store, write("dump", (
        "JobID|User|Submit|Start|End|State|NodeList\n"
        "41|u1|2017-10-03T09:00:00|2017-10-03T09:01:00|2017-10-03T10:00:00|COMPLETED|c01\n"
        "41|u2|2024-05-02T09:00:00|2024-05-02T09:01:00|Unknown|RUNNING|c02\n")))
    assert {n: store.job(n)["user"] for n in store.ls("by-job")} == {
        "41@2017-10-03": "u1", "41@2024-05-02": "u2"}


def test_a_requeue(store, write):
    ingest_quietly(store, write("dump", (
        "JobID|User|Start|End|State|NodeList\n"
        "51|u1|2024-05-02T09:00:00|2024-05-02T09:30:00|REQUEUED|c01\n"
        "51|u1|2024-05-02T10:00:00|2024-05-02T10:30:00|COMPLETED|c02\n")))
    assert [(row["state"], row["nodes"]) for row in store.tsv("by-job/51/attempts.tsv")] == [
        ("REQUEUED", "c01"), ("COMPLETED", "c02")]


def test_a_heterogeneous_job(store, write):
    ingest_quietly(store, write("dump", "JobID|State|NodeList\n61+0|COMPLETED|c01\n"
                                        "61+0.batch|COMPLETED|c01\n61+1|FAILED|g[1-2]\n"))
    assert (store.ls("by-job"), steps(store, "61")) == (["61+0", "61+1"], ["batch"])
    assert store.cat("by-job/61/nodes") == b"c01\ng1\ng2\n"


def test_cut_values(store, write):
    rows = [("JobID", "JobName", "State", "NodeList"), ("-" * 12, "-" * 10, "-" * 10, "-" * 10),
            ("12345678", "two\nlines", "OUT_OF_ME+", "c[001-003+"),
            ("12345678.ba+", "batch", "CANCELLED+", "c001"),
            ("12345679_10+", "a", "FAILED", "c001")]
    text = "".join("{:12} {:>10} {:>10} {:>10} \n".format(*row) for row in rows)
    said = warnings(store.ingest(write("dump", text)))
    assert len(said) == 1 and "dump:6:" in said[0]
    assert (store.ls("by-job"), steps(store, "12345678")) == (["12345678"], ["batch"])
    assert facts(store, "12345678", "name state") == ["two\\nlines", "OUT_OF_MEMORY"]
    assert "c002" not in store.text("by-job/12345678/nodes")


@pytest.mark.parametrize("start, end", [("1714640400", "1715677200"),
                                        ("02/05/2024 09:00", "14/05/2024 09:00"),
                                        ("Thu May  2 09:00:00 2024", "2024-05-14T11:00:00+0200")])
def test_time_formats(store, write, start, end):
    ingest_quietly(store, write("dump", f"JobID|Start|End|State\n1|{start}|{end}|FAILED\n"))
    assert facts(store, "1", "start end") == ["2024-05-02T09:00:00", "2024-05-14T09:00:00"]


def test_what_cannot_be_used_is_left_out(store, write):
    said = warnings(store.ingest(write("dump", "JobID|Start|State|NodeList\n"
                                               "1|Ystday 12:30|FAILED|c[1-99999999]\n"
                                               "2|Ystday 12:31|FAILED|c1\n")))
    assert len(said) == 2 and "SLURM_TIME_FORMAT" in said[0] and "NodeList" in said[1]
    assert facts(store, "1", "state start nodes") == ["FAILED", "NA", "NA"]


def test_a_repeated_hour(store, write):
    text = "JobID|Start|End|State\n1|2024-10-27T02:50:00|2024-10-27T02:10:00|FAILED\n"
    ingest_quietly(store, write("dump", text), "--tz", "Europe/Berlin")
    assert facts(store, "1", "start end") == ["2024-10-27T00:50:00", "2024-10-27T01:10:00"]


@pytest.mark.parametrize("name", ["sacct-P.txt", "sacct-default.txt", "sacct.json"])
def test_growth(store, write, name):
    text = (CLUSTER / name).read_bytes()
    for size in [*sorted(random.Random(1).sample(range(len(text) // 9, len(text)), 8)), len(text)]:
        store.ingest(write("dump", text[:size]))
    check_cluster(store, columns=["State"])
    assert (store.lines().strip(), steps(store, "21")) == (text.strip(), ["batch", "0"])
