"""by-field, fields.tsv and per/."""
import json
import random
import re
import statistics
from collections import Counter, defaultdict
from datetime import datetime, timezone
from fractions import Fraction
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from support import LONG, is_sanitized, parse_tsv, tallyfs

START = 1_798_156_800  # 2026-12-25
NUMBER = re.compile(r"-?\d+(\.\d+)?(e\d+)?")
VALUES = {
    "status": ["200", "200", "404", "500", "503", "007", "7", "ok"],
    "ms": ["1.50", "1.5", "1e3", "-0", "-2.25", "12", "250", "0.001", "slow",
           "98765432109876543210"],
    "user": ["ann", "bob", "Ann", "a b", "zoë", "a/b", "x,y", "session-0123456789abcdef"],
}


def as_json(value):
    return value if NUMBER.fullmatch(value) and value != "007" else json.dumps(value)


def make_line(rng, seconds):
    """Gives the line, and what is known of it by construction."""
    time = datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="microseconds")
    host, level = f"cn{rng.randrange(4)}", rng.choice(["info", "info", "error"])
    pairs = [(name, rng.choice(VALUES[name])) for name in rng.choices(list(VALUES), k=3)]
    source = rng.choice(["a.json", "b.log", "c.csv"])
    if source == "a.json":
        members = "".join(f',"{name}":{as_json(value)}' for name, value in pairs)
        text = f'{{"time":"{time}","host":"{host}","level":"{level}","msg":"done"{members}}}'
    elif source == "b.log":
        text = f"time={time} host={host} level={level} msg=done " + " ".join(
            f'{name}="{value}"' if not value.isalnum() else f"{name}={value}"
            for name, value in pairs)
    else:
        pairs = list(dict(pairs).items())
        text = f"{time},{host},{level},done," + ",".join(
            f'"{dict(pairs).get(name, "")}"' for name in VALUES)
    known = defaultdict(set, host={host}, level={level}, source={source}, day={time[:10]},
                        hour={time[:13]})
    for name, value in pairs:
        known[name].add(value)
    return text + "\n", time, known


def numbers(values):
    return [Fraction(value) for value in values if NUMBER.fullmatch(value)]


def make_step(rng):
    """A key with its value, and the test that it stands for."""
    name = rng.choice(list(VALUES))
    some = rng.sample(VALUES[name], rng.randint(1, 2))
    low, high = sorted(rng.sample([-3, 0, 1.5, 7, 250, 500, 1000], 2))
    step, test = rng.choice([
        (f"field/{name}", lambda k: k[name]),
        (f"field/{name}=" + ",".join(quote(v, safe="") for v in some), lambda k: k[name] & {*some}),
        (f"field/{name}={low}..{high}", lambda k: any(low <= n <= high for n in numbers(k[name]))),
        (f"field/ms=..{low},status=500",
         lambda k: "500" in k["status"] or any(n <= low for n in numbers(k["ms"]))),
        ("host/cn1,cn2", lambda k: k["host"] & {"cn1", "cn2"}),
        ("level/error", lambda k: "error" in k["level"]),
        ("time/2026-12-25T03", lambda k: "2026-12-25T03" in k["hour"]),
        ("source/c.csv", lambda k: "c.csv" in k["source"]),
    ])
    return ("not-" + step, lambda k: not test(k)) if rng.random() < 0.3 else ("by-" + step, test)


def cell(value):
    return "\\x2d" + value[1:] if value.startswith("-") else value


def check_counts(rows, lines, key):
    times = defaultdict(list)
    for _, time, known in lines:
        for value in known[key]:
            times[cell(value)].append(time)
    assert {row["value"]: (int(row["lines"]), row["first"], row["last"]) for row in rows} == {
        value: (len(at), min(at), max(at)) for value, at in times.items()}
    assert rows == sorted(rows, key=lambda row: -int(row["lines"]))


def check_numbers(rows, lines, key, field):
    groups = defaultdict(list)
    for _, _, known in lines:
        for value in known[key] if numbers(known[field]) else ():
            groups[cell(value)] += numbers(known[field])
    assert sorted(row["value"] for row in rows) == sorted(groups)
    for row in rows:
        group = groups[row["value"]]
        p95 = statistics.quantiles(group, n=20, method="inclusive")[-1] if group[1:] else group[0]
        assert [Fraction(row[name]) for name in ("count", "min", "median", "p95", "max")] == [
            len(group), min(group), statistics.median(group), p95, max(group)]
        assert float(row["avg"]) == pytest.approx(float(statistics.mean(group)), rel=1e-13)


@pytest.mark.parametrize("seed", range(20 if LONG else 1))
def test_chains_equal_a_brute_force_answer(store, write, seed):
    rng = random.Random(seed)
    lines = [make_line(rng, START + 70 * i + 0.25) for i in range(1500)]
    header = {"c.csv": "time,host,level,message," + ",".join(VALUES) + "\n"}
    for end in (900, 1500):  # the files grow
        store.ingest(*(write(name, header.get(name, "") + "".join(
            text for text, _, known in lines[:end] if name in known["source"]))
                       for name in ("a.json", "b.log", "c.csv")))
    with store.mount() as mnt:
        for _ in range(50):
            steps = [make_step(rng) for _ in range(rng.randint(1, 3))]
            path = mnt.joinpath("by-time/2026", *(step for step, _ in steps))
            chosen = [line for line in lines if all(test(line[2]) for _, test in steps)]
            assert sorted((path / "lines").read_text("utf-8").splitlines(True)) == sorted(
                text for text, _, _ in chosen), path
            key = rng.choice([*VALUES, *VALUES, "host", "level", "source", "day", "hour"])
            field = rng.choice(["ms", "status"])
            check_counts(parse_tsv((path / f"per/{key}.tsv").read_bytes()), chosen, key)
            rows = parse_tsv((path / f"per/{key}/{field}.tsv").read_bytes())
            check_numbers(rows, chosen, key, field)
            names = {row["field"]: int(row["lines"])
                     for row in parse_tsv((path / "fields.tsv").read_bytes())}
            assert {name: names[name] for name in VALUES if name in names} == Counter(
                name for _, _, known in chosen for name in VALUES if known[name])


PIECES = ['a=@', 'b="@"', '{"a":@,"b":"@"}', '{"msg":"@","c":{"a":"@"}}', "{'b': '@', 'a': @}",
          "a=@,b=@", "(a=@)", "b=@:", "a=[@, @]", "@=5", '"@"', 'msg="@ a=@"', '{"a":["@",@]}',
          "a=x\\@", "@ @", '{"@":{"a":@}}', "?a=@&b=@", '[@] "@" @ 7', "a=  @"]
FILLERS = [["1", "22", "007", "-3", "1.50", "2.5"], ["1e3", "4.", "5:", ":6", "7..", "-0"],
           ["p q", "", "a=1", "b=2 c", "{", "x ", "(", "\\n", "'", "9,9"], ["GET", "x1", "é2"],
           ["10.0.0.1", "10.0.0.27"], ["0x1f", "0xa3", "0xb7"],
           ["18446744073709551617", "9999999999999999999", "3"]]


@pytest.mark.parametrize("seed", range(20 if LONG else 1))
def test_patterns_give_what_parsing_each_line_gives(store, write, seed):
    """A file that is read with --line-regex has each line parsed by itself."""
    rng = random.Random(seed)
    text = ""
    for _ in range(100):
        word = "".join(rng.choices("ghijkl", k=8))
        parts = f"one=1 {word} {' '.join(rng.choices(PIECES, k=2))}".split("@")
        tag = rng.choice(["", "Dec 25 11:44:23 cn04 sshd[{}]: ", "NVRM: Xid (PCI:3b): {}, "])
        pools = [sum(rng.sample(FILLERS, rng.choice([1, 1, 2])), []) for _ in parts[1:]] + [[""]]
        for line in range(60):
            filled = "".join(part + rng.choice(pool) for part, pool in zip(parts, pools))
            text += f"{tag.format(line + 1)}{line} {filled}\n"
    store.ingest(write("planned.log", text))
    store.ingest(write("parsed.log", "\n" + text.replace("Dec 25", "Nov 25")),
                 "--line-regex", "^(?<message>never)$")

    def both(view):
        planned, parsed = ([{k: v for k, v in row.items() if k not in ("first", "last")}
                            for row in store.tsv(f"by-source/{name}.log/{view}")]
                           for name in ("planned", "parsed"))
        assert planned == parsed
        return planned

    assert {"a", "b", "program", "pid", "xid"} <= {row["field"] for row in both("fields.tsv")}
    for name in ("a", "b", "c.a", "msg", "program", "pid", "xid"):
        assert both(f"per/{name}.tsv") or name == "msg"
    for name in ("a", "b", "pid"):
        assert both(f"per/one/{name}.tsv")


def test_a_long_table_tells_its_rows_from_headers_that_follow(store, write):
    """Rows and headers have one pattern here, and the cell `rack` is a value too."""
    rng = random.Random(1)
    words = ["".join(rng.choices("ghijkl", k=8)) for _ in range(900)]
    owners = [rng.choice(["ann", "owner", "rack", '""']) for _ in words]
    rows = [f"{word},{owner}\n" for word, owner in zip(words, owners)]
    later = "".join(f"cn{i},{i}.5,ann\n" for i in range(300))
    rows.insert(500, "rack,owner\n")
    store.ingest(write("a.csv", "rack,owner\n" + "".join(rows)),
                 write("b.csv", f"node,watts,user\n{later}node,volts,user\n{later}"))
    assert {row["field"]: int(row["lines"]) for row in store.tsv("all/fields.tsv")} == {
        "rack": 900, "owner": 900 - owners.count('""'),
        "node": 600, "user": 600, "watts": 300, "volts": 300}
    assert {row["value"]: int(row["lines"]) for row in store.tsv("all/per/owner.tsv")} == {
        owner: owners.count(owner) for owner in ("ann", "owner", "rack")}


# A file's name, its text, and all the fields of its last line.
KINDS = [
    ("auth.log", "Dec 25 11:44:23 cn04 sshd[812]: failure; uid=0 tty=ssh ruser= rhost=::1\n",
     {"program": "sshd", "pid": "812", "uid": "0", "tty": "ssh", "ruser": "", "rhost": "::1"}),
    ("kern.log",
     "2026-12-25T11:44:23+01:00 g1 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=7, gone\n",
     {"program": "kernel", "xid": "79", "pid": "7"}),
    ("journal.json",
     '{"__REALTIME_TIMESTAMP":"1798199063000000","_COMM":"cron","_PID":"5","MESSAGE":"ran n=2"}\n',
     {"__REALTIME_TIMESTAMP": "1798199063000000", "_COMM": "cron", "_PID": "5", "n": "2",
      "MESSAGE": "ran n=2", "program": "cron", "pid": "5"}),
    ("access.log",
     '10.0.0.1 - - [25/Dec/2026:11:44:23 +0000] '
     '"GET /a?status=1 HTTP/1.1" 404 12 "-" "x \\"y\\""\r\n',
     {"client": "10.0.0.1", "method": "GET", "path": "/a?status=1", "status": "404", "bytes": "12",
      "referer": "-", "agent": 'x "y"'}),
    ("slurm.log",
     "[2026-12-25T11:44:23.949] sched: JobId=21: NodeList=cn[01-04,07] TRES=cpu=2,mem=4G\n",
     {"JobId": "21", "NodeList": "cn[01-04,07]", "TRES": "cpu=2,mem=4G", "cpu": "2", "mem": "4G"}),
    ("train.out", "step 5 {'loss': 0.5, 'opt': {'lr': 1e-4}} \x1b[32mrank\x1b[0m=3.\n",
     {"loss": "0.5", "opt.lr": "1e-4", "rank": "3"}),
    ("escaped.json",
     '{"\\u0071ueue":"caf\\u00e9","list":[1,{"a":2}],"none":null,"log":"a\\ndepth=1"}\n',
     {"queue": "café", "list": '[1,{"a":2}]', "none": "null", "log": "a\ndepth=1", "depth": "1"}),
    ("saved.csv", '\ufeffname;took\r\na;1,5\r\n"b;c";2,25\r\n', {"name": "b;c", "took": "2,25"}),
    ("words.tsv", "rack\towner\nr1\tann\nr2\tbob\n", {"rack": "r2", "owner": "bob"}),
    ("sacct.txt", "JobID|State|End\n7|FAILED|2026-12-25T11:44:20\n"
                  "JobID|User|State\n8|ann|RUNNING\n",
     {"JobID": "8", "User": "ann", "State": "RUNNING"}),
    ("fixed.txt", "       JobID      State ExitCode \n------------ ---------- -------- \n"
                  "9                FAILED      1:0 \n",
     {"JobID": "9", "State": "FAILED", "ExitCode": "1:0"}),
    ("bare.txt", "r1,1.5\nr2,2.5\n", {"shelf": "r2", "watts": "2.5"}),
    ("own.txt", "<cn9|disk> full\n", {"host": "cn9", "part": "disk"}),
]


def test_each_kind_of_field(store, write):
    files = [write(name, text) for name, text, _ in KINDS]
    store.ingest(*files[:-2])
    store.ingest("--columns", "shelf,watts", files[-2])
    store.ingest("--line-regex", r"<(?<host>\w+)\|(?<part>\w+)>", files[-1])
    with store.mount() as mnt:
        for name, text, fields in KINDS:
            last = mnt / f"by-source/{name}/by-line/{text.count(chr(10))}"
            rows = parse_tsv((last / "fields.tsv").read_bytes())
            assert {row["field"] for row in rows} == {*fields}
            assert {entry.name for entry in (last / "by-field").iterdir()} == {*fields}
            for field, value in fields.items():
                found = last / f"by-field/{field}={quote(value, safe='')}/count"
                assert found.read_text() == "1\n", found
        assert (mnt / "by-field/took=2..3/count").read_text() == "1\n"
        assert (mnt / "by-field/rack/count").read_text() == "2\n"
        assert "\ncn9\t1\t" in (mnt / "all/per/%68ost.tsv").read_text()
    assert "\nFields    agent  bytes" in store.text("by-source/access.log/summary")
    assert "ends before it starts" in store.refusal("by-field/a=9..1/count")
    assert "NAME=VALUE" in store.refusal("by-field/=1/count")
    assert "%2C" in store.refusal("by-field/a=1,/count")
    assert "FIELD.tsv" in store.refusal("all/per/a/b")


def test_names_and_values_stay_text(store, write):
    values = ["=cmd()", "<script>&\x1b[2J", "a\tb\nc", "NA", "../x"]
    deep = '{"d":' * 100_000 + "1" + "}" * 100_000
    store.ingest(write("a.json", "".join(json.dumps({"<k>": v, "@n\t": 1}) + "\n" for v in values)
                       + deep + "\n"))
    assert {row["field"] for row in store.tsv("all/fields.tsv")} == {
        "<k>", "\\x40n\\t", ".".join("d" * 16)}
    cells = {"\\x3dcmd()", "<script>&\\x1b[2J", "a\\tb\\nc", "\\x4eA", "../x"}
    assert {row["value"] for row in store.tsv("all/per/<k>.tsv")} == cells
    assert {row["value"] for row in store.tsv("all/per/<k>/@n%09.tsv")} == cells
    picture = ElementTree.fromstring(store.cat("all/per/<k>/@n%09.svg"))
    assert {"=cmd()", "<script>&", "../x"} <= {element.text for element in picture.iter()}
    assert not [element for element in picture.iter() if "script" in element.tag]
    assert store.count("by-field/<k>=..%2Fx") == 1


def test_many_names_and_values_take_bounded_memory(store, write):
    count = 3_000_000 if LONG else 310_000  # more than is counted in memory
    store.ingest(write("a.log", "".join(f"name{i}=1 id={i % (count - 1)}\n" for i in range(count))))
    with store.mount() as mnt:
        names = (mnt / "all/fields.tsv").read_text().splitlines()
        assert names[1:3] + names[-1:] == [f"id\t{count}", "name0\t1", f"name{count - 1}\t1"]
        values = (mnt / "all/per/id.tsv").read_text().splitlines()
        assert values[1:3] == ["0\t2\tNA\tNA", "1\t1\tNA\tNA"]
        assert (len(names), len(values)) == (count + 2, count)
        assert (mnt / "by-field/name123456=1/lines").read_text() == "name123456=1 id=123456\n"
        status = open(f"/proc/{store.daemon.pid}/status").read()
        assert is_sanitized() or int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 300_000


def test_rows_keep_their_fields_when_earlier_ones_expire(store, write):
    rows = "".join(f"2026-12-{day}T10:00:00Z,info,all done,{day}\n" for day in range(10, 20))
    store.ingest(write("a.csv", "time,level,message,n\n" + rows))
    tallyfs("forget", store.path, "--before", "2026-12-15")
    tallyfs("compact", store.path)
    assert store.count("by-field/n") == 5


@pytest.mark.parametrize("typed", ["cpus>2", "cpus>=2", "cpus<2.5", "cpus!=2", "cpus=1,cpus>=2"])
def test_a_comparison_is_refused_with_how_to_write_it(store, write, typed):
    store.ingest(write("a.json", '{"cpus":3,"cpus>2":true,"a->b":1}\n'))
    assert "NAME=3.." in store.refusal(f"by-field/{typed}/count")
    assert store.count("by-field/cpus%3E2") == store.count("by-field/a->b=1") == 1
    assert all(store.count(f"by-field/{name}") == 1 for name in store.ls("by-field"))
