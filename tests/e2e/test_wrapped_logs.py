"""A line is layers: any format, with any spelling of time, is read inside any wrapper."""
import json
import re
from collections import defaultdict

import pytest

from support import EXAMPLES, Store, tallyfs, write_file

MTIME = "2026-12-26"
INNER = "2026-12-25T11:44:23.000000+00:00"
OUTER = "2026-12-25T11:44:24.500000+00:00"  # a wrapper's clock, which counts where there is one
NANOS = "2026-12-25T11:44:24.500000000Z"


def docker(text):
    quoted = json.dumps({"log": text + "\n", "stream": "stderr", "time": NANOS}, separators=",:")
    return quoted.replace("<", "\\u003c").replace(">", "\\u003e")


def otlp(text, **record):
    host = {"key": "host.name", "value": {"stringValue": "outer1"}}
    record = {"timeUnixNano": "1798199064500000000", "body": {"stringValue": text}, **record}
    return json.dumps({"resourceLogs": [{"resource": {"attributes": [host]},
                                         "scopeLogs": [{"scope": {}, "logRecords": [record]}]}]})


def journal(text):
    return json.dumps({"MESSAGE": text, "PRIORITY": "6", "_HOSTNAME": "outer1", "_PID": "7",
                       "SYSLOG_IDENTIFIER": "app", "__REALTIME_TIMESTAMP": "1798199064500000"})


# Each with the time and host that it gives.
RUNTIMES = {
    "cri": (lambda text: f"{NANOS} stderr F {text}", OUTER, None),
    "cri-o": (lambda text: f"2026-12-25T12:44:24.500000000+01:00 stdout F {text}", OUTER, None),
    "docker": (docker, OUTER, None),
    "otlp": (otlp, OUTER, "outer1"),
    "otlp-docker": (lambda text: otlp(docker(text)), OUTER, "outer1"),
    "timestamps": (lambda text: f"{NANOS} {text}", OUTER, None),
    "pod": (lambda text: f"[pod/web-0/app] {text}", None, None),
    "pod-timestamps": (lambda text: f"[pod/web-0/app] {NANOS} {text}", OUTER, None),
    "compose": (lambda text: f"web-1  | {text}", None, None),
    "compose-coloured": (lambda text: f"\x1b[36mweb_1  |\x1b[0m {text}", None, None),
    "compose-timestamps": (lambda text: f"web-1  | {NANOS} {text}", OUTER, None),
}
WRAPPERS = {
    "none": (lambda text: text, None, None),
    **RUNTIMES,
    "srun": (lambda text: f" 3: {text}", None, None),
    "mpirun": (lambda text: f"[1,3]<stderr>:{text}", None, None),
    "torchrun": (lambda text: f"1: [default0]:[rank8]: {text}", None, None),
    "ray": (lambda text: f"(Worker pid=4711) {text}", None, None),
    "pals": (lambda text: f"nid000012 3: {text}", None, "nid000012"),
    "cri-srun": (lambda text: f"{NANOS} stdout F 3: {text}", OUTER, None),
    "syslog": (lambda text: f"Dec 25 11:44:24.500 outer1 app[7]: {text}", OUTER, "outer1"),
    "rfc5424": (lambda text: f'<14>1 {NANOS} outer1 app 7 - [a b="\\]"] {text}', OUTER, "outer1"),
    "syslog-compose": (lambda text: f"{NANOS} outer1 docker[7]: web-1 | {text}", OUTER, "outer1"),
    "journal": (journal, OUTER, "outer1"),
}

SPELLINGS = [
    "2026-12-25T11:44:23Z", "2026-12-25 11:44:23,000", "2026-12-25 18:44:23 +07",
    "2026-12-25 19:44:23 UTC+8", "2026/12/25 12:44:23 +0100", "12/25/2026 5:44:23 AM-0600",
    "12/25/2026 1:44:23 PM+0200", "Fri Dec 25 12:44:23 CET 2026", "2026 Dec 25 03:44:23 PST",
    "25/Dec/2026:11:44:23 +0000", "Dec 25 11:44:23", "Dec 25 03:44:23.000000 PST",
    "Dec 25 17:14:23 +0530", "12月 25 11:44:23", "2026年12月25日 11:44:23", "дек 25 11:44:23",
    "20261225-114423", "25.12.2026 11:44:23",
]
# Each with the spellings that it allows, and the host that it gives. Every line is an error.
FORMATS = {
    "plain": (lambda time: f"{time} ERROR no memory", SPELLINGS, None),
    "bracketed": (lambda time: f"[{time}] [error] no memory", [*SPELLINGS, "1798199063.000"], None),
    "level-first": (lambda time: f"ERROR {time} [a.py:1] no memory", SPELLINGS, None),
    "json": (lambda time: json.dumps({"ts": time, "level": "error", "host": "inner1", "msg": "x"}),
             [*SPELLINGS, 1798199063, 1798199063000], "inner1"),
    "logfmt": (lambda time: f'time="{time}" level=error host=inner1 msg="no memory"', SPELLINGS,
               "inner1"),
    "syslog": (lambda time: f"<11>{time} inner1 app[1]: no memory", SPELLINGS, "inner1"),
    "klog": (lambda time: f"{time}    1201 a.go:12] no memory", ["E1225 11:44:23.000000"], None),
    "torch": (lambda time: f"[{time} a.cpp:12] no memory", ["E1225 11:44:23.000000000"], None),
    "zap": (lambda time: f"{time}\terror\tno memory", SPELLINGS[:3], None),
    "ucx": (lambda time: f"[{time}] [cn01:1:0]   ib_md.c:293  UCX  ERROR no memory",
            ["1798199063.000000"], None),
    "slurm": (lambda time: f"[{time}] error: no memory",
              ["2026-12-25T11:44:23.000", "2026-12-25T12:44:23+01:00"], None),
}


def meanings(store):
    """(time, host, level) of each line, by its source."""
    found = defaultdict(list)
    for row in store.text("all/events").split("\n")[:-1]:
        time, host, level, place = row.split("\t")[:4]
        found[place.rsplit(":", 1)[0]].append((time, host, level))
    return found


def second_later(time, seconds):
    """A spelling of INNER, that much later. So a line that only inherits its time shows."""
    if str(time).startswith("1798199063"):
        return type(time)(str(time).replace("1798199063", str(1798199063 + seconds)))
    return re.sub(r"(4:?)23", lambda found: f"{found[1]}{23 + seconds}", time, count=1)


def write_lines(path, lines):
    return write_file(path, "".join(line + "\n" for line in lines), MTIME)


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    top = tmp_path_factory.mktemp("crossed")
    for wrapper, (wrap, _, _) in WRAPPERS.items():
        for name, (line, spellings, _) in FORMATS.items():
            write_lines(top / "in" / wrapper / name,
                        [wrap(line(second_later(time, n))) for n, time in enumerate(spellings)])
        write_lines(top / "in" / wrapper / "mixed",
                    [wrap(line(second_later(spellings[0], n)))
                     for n, (line, spellings, _) in enumerate(FORMATS.values())])
    store = Store(top / "store")
    store.ingest(top / "in")
    return meanings(store)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_every_format_and_time_is_read_inside(crossed, wrapper):
    _, time, outer_host = WRAPPERS[wrapper]
    wrong = []
    for name, (_, spellings, host) in FORMATS.items():
        assert len(crossed[f"{wrapper}/{name}"]) == len(spellings)
        for n, found in enumerate(crossed[f"{wrapper}/{name}"]):
            if found != (time or second_later(INNER, n), outer_host or host or "-", "error"):
                wrong.append((name, spellings[n], found))
    assert wrong == []


@pytest.mark.parametrize("wrapper", list(WRAPPERS)[1:])
def test_formats_may_be_mixed_inside(crossed, wrapper):
    outer = WRAPPERS[wrapper][1]
    assert [(time, level) for time, _, level in crossed[f"{wrapper}/mixed"]] == [
        (outer or second_later(INNER, n), "error") for n in range(len(FORMATS))]


def test_slurms_wording_makes_jobs_inside_every_wrapper(store, tmp_path):
    header = "[2026-12-25T11:44:23.000] "
    leads = [(wrapper, lead) for wrapper in WRAPPERS for lead in (header, "slurmctld: " + header)]
    leads += [(wrapper, "slurmctld: ") for wrapper, (_, time, _) in WRAPPERS.items() if time]
    leads.remove(("none", "slurmctld: " + header))
    for job, (wrapper, lead) in enumerate(leads, 1):
        said = [f"sched: Allocate JobId={job} NodeList=cn[01-02] #CPUs=2 Partition=main",
                f"_job_complete: JobId={job} WEXITSTATUS 3", f"_job_complete: JobId={job} done",
                f'update_job: <"comment"> changed for JobId={job}']
        write_lines(tmp_path / "in" / f"{wrapper}-{job}x",
                    [WRAPPERS[wrapper][0](lead + text) for text in said])
    store.ingest(tmp_path / "in")
    jobs = store.jobs(range(1, len(leads) + 1))
    found = {lead: (job["state"], job["nodes"], job["partition"])
             for lead, job in zip(leads, jobs.values())}
    assert found == dict.fromkeys(leads, ("FAILED", "cn[01-02]", "main"))
    assert store.cat(*(f"by-job/{job}/count" for job in jobs)) == b"4\n" * len(jobs)
    assert store.count("by-level/info") == store.count()


def test_records_and_counters_are_read_inside_a_runtimes_wrappers(store, tmp_path):
    report = ["starting", " Performance counter stats for './a':", "",
              "         2,000,000      cycles", "         3,000,000      instructions", "",
              "       1.500000000 seconds time elapsed"]
    for job, (name, (wrap, _, _)) in enumerate(RUNTIMES.items(), 1):
        write_lines(tmp_path / "in" / f"perf-{name}", map(wrap, report + ["a line"] * 9))
        write_lines(tmp_path / "in" / f"table-{name}", map(wrap, ["cycles,ipc", "5,1.5", "6,2.5"]))
        write_lines(tmp_path / "in" / f"sacct-{name}",
                    map(wrap, ["JobID|User|State|ExitCode", f"{job}|ada|FAILED|3:0"]))
    store.ingest(tmp_path / "in", "--strict")
    assert {job["user"] for job in store.jobs(range(1, len(RUNTIMES) + 1)).values()} == {"ada"}
    for name in RUNTIMES:
        assert store.sums(f"perf-{name}")["instructions"] == "3000000"
        assert store.sums(f"table-{name}")["cycles"] == "11"


def test_a_real_log_means_the_same_inside_docker(store, write):
    log = next(EXAMPLES.rglob("slurmctld.log"))
    plain = Store(store.path.with_name("plain"))
    plain.ingest(log)
    lines = log.read_text().splitlines()
    wrapped = [docker(line).replace(NANOS, line[1:24] + "Z") for line in lines]
    store.ingest(write("slurmctld.log", "\n".join(wrapped) + "\n"))
    assert meanings(store) == meanings(plain)
    assert store.cat("all/jobs.tsv") == plain.cat("all/jobs.tsv")


def test_a_named_format_is_read_inside_wrappers(store, write):
    line = WRAPPERS["compose"][0]("3,17,1714644000,-;x")
    store.ingest(write("a", line + "\n"), "--format", "kmsg")
    assert meanings(store) == {"a": [("-", "-", "error")]}


MARCH = "2026-03-04T10:00:01.000000+00:00"
# The meaning of each file's last line.
FILES = {
    "cjk": (["3月 04 10:00:01 head1 systemd[1]: Started"], (MARCH, "head1", "unknown")),
    "japanese": ([" 3月 04 10:00:01 head1 systemd[1]: Started"], (MARCH, "head1", "unknown")),
    "flux": (["2026-03-04T10:00:01.000000Z broker.err[0]: lost cn02"], (MARCH, "-", "error")),
    "flux-zone": (["Mar 04 02:00:01.000000 PST job-manager.debug[0]: hello"],
                  (MARCH, "-", "debug")),
    "zone-at-leap-day": (["Feb 28 23:00:00 PST cn01 app[1]: x"],
                         ("2026-03-01T07:00:00.000000+00:00", "cn01", "unknown")),
    "sonic": (["Mar  4 10:00:01.000000 sw02 ERR kernel: port 3"], (MARCH, "sw02", "error")),
    "sonic-year": (["2026 Mar  4 10:00:01.000000 sw02 NOTICE swss#orchagent[7]: up"],
                   (MARCH, "sw02", "info")),
    "sonic-container": (["2026 Mar  4 10:00:01.000000 leaf ERR syncd#syncd: x"],
                        (MARCH, "leaf", "error")),
    "padded-numbers": (["2026/ 3/ 4 17:00:01+7 x"], (MARCH, "-", "unknown")),
    "whole-epoch": (["a", "b", "c", "[1772618401] ERROR x"], (MARCH, "-", "error")),
    "large-id": (["a", "b", "c", "[3772618401] x"], ("-", "-", "unknown")),
    "marked-by-grep": (["2026-03-04T10:00:01.000000000Z \x1b[1mstderr\x1b[m\xa0F error: x"],
                       (MARCH, "-", "error")),
    "thread-and-level": (["2026-03-04T10:00:01Z main INFO a.b: x"], (MARCH, "-", "info")),
    "bare-rfc5424": (['2026-03-04T10:00:01Z edge1 agent 31 NET [meta@1 level="INFO"] made'],
                     (MARCH, "edge1", "info")),
    "request": (["2026-03-04T10:00:01Z GET /a 200 - - 3 ms"], (MARCH, "-", "unknown")),
    "switch": (["<188>leaf01: 2026 Mar  4 02:00:01 PST: %ETHPORT-4-IF_SFP_WARNING: low"],
               (MARCH, "leaf01", "warning")),
    "switch-padded": (["<189>: 2026 Mar  4 11:00:01 CET: up"], (MARCH, "-", "info")),
    "switch-mnemonic": (["Mar  4 10:00:01 sw1 77: %LINK-3-UPDOWN: down"], (MARCH, "sw1", "error")),
    "rank-in-angles": (["<0> hello"], ("-", "-", "unknown")),
    "postgres": (['2026-03-04 17:00:01.000 +07,"u1",2026-03-04 16:06:21 +07,9/0'],
                 (MARCH, "-", "unknown")),
    "uwsgi": (["[pid: 8|app: 0|req: 1/1] 10.0.0.1 () {38 vars in 6 bytes} "
               "[Wed Mar  4 10:00:01 2026] GET /a"], (MARCH, "-", "unknown")),
    "late-date-in-prose": (["one", "two", "a b c d e f g h i j [2030-01-01 00:00:00] k"],
                           ("-", "-", "unknown")),
    "torch-short": (["[rank0]:[E304 10:00:01.000000000 a.cpp:6] x"], (MARCH, "-", "error")),
    "torch-bare": (["[W socket.cpp:464] [c10d] x"], ("-", "-", "warning")),
    "ucx-in-output": (["a", "b", "c", "[1772618401.000000] [cn01:1:0]  a.c:2  UCX  WARN  x"],
                      (MARCH, "-", "warning")),
    "vllm": (["INFO 03-14 09:00:00 [a.py:1] x", "(Core pid=1) ERROR 03-04 10:00:01 [a.py:1] x"],
             (MARCH, "-", "error")),
    "rsyslog-json": ([json.dumps({"msg": "x", "timereported": "2026-03-04T10:00:01Z",
                                  "timegenerated": "2026-03-04T10:42:07Z"})],
                     (MARCH, "-", "unknown")),
    "otlp-severity": ([otlp("x", severityNumber=17, timeUnixNano="0",
                            observedTimeUnixNano="1772618401000000000")],
                      (MARCH, "outer1", "error")),
    "year-from-above": (["2024-03-04 09:00:00 a", "W0304 10:00:01.000000 7 a.py:1] x"],
                        (MARCH.replace("2026", "2024"), "-", "warning")),
    "priority-stands": (["<11>Mar  4 10:00:01 cn01 a[1]: I0304 10:00:01.000000 1 a.go:1] x"],
                        (MARCH, "cn01", "error")),
    # What a line only speaks of is not its own.
    "printed-data": (["a", "b", "c", '{"time": "2030-01-01T00:00:00Z", "host": "db1", "n": 1}'],
                     ("-", "-", "unknown")),
    "printed-settings": (["a", "b", "c", "d", "deadline | 2030-01-01 00:00:00"],
                         ("-", "-", "unknown")),
    "quoted-syslog": (["a", "b", "c", "Mar  4 10:00:01 cn01 app[1]: x"], (MARCH, "-", "unknown")),
    "host-in-hostless": (['Mar  4 10:00:01 app[1]: {"level":"warn","msg":"x","host":"db1"}'],
                         (MARCH, "-", "warning")),
    "words-after-timestamps": (["2026-03-04T10:00:01.000000000Z Epoch 1: loss 3"],
                               (MARCH, "-", "unknown")),
    "after-a-task": (["nid000012 3: x", "done"], ("-", "-", "unknown")),
}


def test_other_programs_lines(store, tmp_path):
    for name, (lines, _) in FILES.items():
        write_lines(tmp_path / "in" / name, lines)
    store.ingest(tmp_path / "in")
    found = {name: lines[-1] for name, lines in meanings(store).items()}
    assert found == {name: meaning for name, (_, meaning) in FILES.items()}


def test_a_time_without_a_year_takes_that_of_a_later_line(store, write):
    store.ingest(write("a", "W0304 10:00:01.000000 7 a.py:1] x\n2024-03-04 10:00:02 a\n", MTIME))
    assert meanings(store)["a"][0][0] == MARCH.replace("2026", "2024")


def test_a_reader_is_found_below_any_number_of_comments(store, write):
    store.ingest(write("t", "# a comment on how this was measured\n\n" * 300 + "a,b\n1,2\n#\n"))
    assert store.sums("t") == {"a": "1", "b": "2"}


def test_a_batch_of_otlp_records_gets_a_warning(store, write):
    batch = json.loads(otlp("one"))
    batch["resourceLogs"][0]["scopeLogs"][0]["logRecords"] *= 2
    assert "a:1: the line holds several entries" in store.ingest(write("a", json.dumps(batch))).err


def test_records_that_were_saved_as_one_json_array_are_named(store, write):
    array = write("saved.json", '[\n {\n  "time": "2026-03-04T10:00:01Z",\n  "msg": "x"\n }\n]\n')
    assert "saved.json:1: the file is one JSON array" in store.ingest(array).err
    assert store.lines() == array.read_bytes()
    assert "array" not in store.ingest(write("list.out", "[{'loss': 1}]\n")).err


def test_cr_as_the_only_line_end_is_named(store, write, tmp_path):
    write("in/old", "Mar  4 10:00:01 cn01 a[1]: x\rMar  4 10:00:02 cn01 a[1]: y\r")
    write("in/records", "JobID|User|State\r1|ada|FAILED\r")
    write("in/bar", "\r 5%|#|\r 9%|##|")
    write("in/windows", "one line\r\n")
    write("in/table", "cycles,ipc\r5,1.5\r6,2.5\r")
    warned = [line for line in store.ingest(tmp_path / "in").err.split("\n") if "CR alone" in line]
    assert sorted(line.split(":1:")[0].rsplit("/")[-1] for line in warned) == ["old", "records"]
    assert store.count() == 5
    assert "CR alone" not in tallyfs("ingest", store.path, tmp_path / "in").err
