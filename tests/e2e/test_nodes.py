"""nodes/: outages from each of Slurm's accounts and from all together, and faults."""
import json
import os
import random
import re
import xml.etree.ElementTree as ElementTree
from datetime import datetime, timedelta

import pytest
from support import EXAMPLES, Store, parse_tsv, tallyfs

FLEET = EXAMPLES / "fleet"
START = datetime(2026, 3, 1)


def at(second):
    return (START + timedelta(seconds=second)).isoformat()


def log(*lines):
    return "".join(f"[{at(second)}.250] {text}\n" for second, text in lines)


def columns(rows, *names):
    """Times lose their fraction and zone."""
    return [tuple(row[name][:19] if name in ("start", "end", "since", "first", "last")
                  else row[name] for name in names) for row in rows]


def outages(store, directory="nodes"):
    return columns(store.tsv(f"{directory}/outages.tsv"), "node", "start", "end", "state", "reason")


def fleet_outages(drained):
    day = "2027-01-02T11:"
    return [("cn02", day + drained, day + "57:56", "DRAIN", "ECC errors on DIMM A1"),
            ("cn03", day + "59:15", "NA", "DRAIN", "local disk not mounted, ticket 4471"),
            ("cn04", day + "57:50", day + "58:10", "DOWN", "IB link flap"),
            ("cn05", day + "58:58", day + "59:13", "DOWN", "Not responding"),
            ("cn06", day + "58:58", day + "59:13", "DOWN", "Not responding")]


def test_the_fleet_from_its_log_its_accounting_and_everything(tmp_path):
    everything = ["sinfo-R.txt", "events.txt", "scontrol-show-node.txt", "slurmctld.log",
                  "sinfo-Nl.txt", "events.psv"]
    for n, (names, drained) in enumerate([(["slurmctld.log"], "57:30"), (["events.psv"], "57:38"),
                                          (everything, "57:30")]):
        store = Store(tmp_path / str(n))
        assert "warning" not in store.ingest(*(FLEET / name for name in names)).err
        assert outages(store) == fleet_outages(drained)
    assert columns(store.tsv("nodes/outages.tsv"), "duration_s") == \
        [("26",), ("45",), ("20",), ("15",), ("15",)]
    assert store.tsv("nodes/by-node/cn04/outages.tsv")[0]["origin"].startswith("slurmctld.log:")
    table = store.tsv("nodes/table.tsv")
    assert columns(table, "node", "state", "outages", "down_s")[:3] == \
        [("cn01", "UP", "0", "0"), ("cn02", "UP", "1", "26"), ("cn03", "DRAIN", "1", "45")]
    assert store.tsv("nodes/faults.tsv") == []  # a reason that names ECC is no fault
    assert "cn03      DRAIN since 2027-01-02 11:59:15: local disk" in store.text("nodes/summary")
    assert store.text("by-host/cn03/summary").split("\n")[2].startswith("Node      DRAIN since")

    minute = "nodes/by-time/2027-01-02T1157"
    assert [row[0] for row in outages(store, minute)] == ["cn02", "cn04"]
    assert columns(store.tsv(f"{minute}/by-node/cn02..cn04/not-node/cn03/table.tsv"),
                   "node", "state", "down_s", "availability") == \
        [("cn02", "UP", "26", "0.566667"), ("cn04", "DOWN", "10", "0.833333")]
    assert store.ls("nodes/by-time") == ["2027-01-02"]
    assert store.ls("nodes/not-node/cn[02-05]/by-node") == ["cn01", "cn06"]
    assert "there is no node" in store.refusal("nodes/by-node/cn99/summary")


SINFO_R = "REASON               USER      TIMESTAMP           NODELIST\n"
EVENTS = "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n"
T, EPOCH = at(0), 1772323200
# Each has the node n, and what it says of that.
FORMS = {
    "sinfo -R": (SINFO_R + f"bad  disk            root      {T} n\n", "DRAIN", "bad  disk"),
    "from a web page": ((SINFO_R + f"\x1b[1mfan\x1b[0m root {T} n\n").replace(" ", "\xa0"),
                        "DRAIN", "fan"),
    "sinfo -Rh": (f"Not responding       slurm     {T} n\n", "DOWN", "Not responding"),
    "sinfo -Rl": ("Sun Mar 01 00:00:00 2026\nREASON               USER         TIMESTAMP           "
                  f"STATE  NODELIST\nfan 2                root(0)      {T} down*  n\n",
                  "DOWN", "fan 2"),
    "sinfo": ("$ date; sinfo\nSun Mar  1 00:00:00 UTC 2026\n"
              "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
              "batch*       up   infinite      1   drng n\n"
              "empty        up   infinite      0    n/a \n", "DRAIN", "NA"),
    "sinfo -o": (f"NODELIST|STATE|REASON|TIMESTAMP\nn|drained*|a | b|{T}\n", "DRAIN", "a | b"),
    "sinfo with spaces in times": (
        SINFO_R + f"fan                  root      {T.replace('T', ' ')} n\n", "DRAIN", "fan"),
    "sacctmgr -nP": (f"c|n|{T}|Unknown|DOWN*|a|b|root(0)\n", "DOWN", "a|b"),
    "sacctmgr -p": (EVENTS.replace("\n", "|\r\n") + f"c|n|{T}|Unknown|FAIL|x|root(0)|\r\n",
                    "DRAIN", "x"),
    "sacctmgr -n": (f"{'c':>10} {'n':15} {T} {'Unknown':>19}  DRAIN {'a b':>30}    root(0) \n",
                    "DRAIN", "a b"),
    "a spreadsheet": (f'Node Name,Time Start,Time End,State,Reason\nn,{T},,DOWN,"a, b"\n',
                      "DOWN", "a, b"),
    "scontrol -o": ("NodeName=n CPUAlloc=0 CPUTot=8 State=DOWN+DRAIN+NOT_RESPONDING TmpDisk=0 "
                    f"Reason=see [1] State=IDLE [root@{T}] Comment=x\n", "DOWN",
                    "see [1] State=IDLE"),
    "scontrol --json": (json.dumps({"meta": {"name": "x"}, "nodes": [
        {"energy": {"current_watts": {"number": 5}}, "name": "n", "state": ["IDLE", "DRAIN"],
         "next_state_after_reboot": ["DOWN"], "reason": 'a "b"',
         "reason_changed_at": {"set": True, "number": EPOCH}}]}, indent=2), "DRAIN", 'a "b"'),
    "sinfo --json of 22.05": (json.dumps({"nodes": [
        {"name": "n", "state": "down", "state_flags": ["NOT_RESPONDING"], "reason": "x",
         "reason_changed_at": EPOCH}]}), "DOWN", "x"),
    "sinfo --json": (json.dumps({"sinfo": [
        {"node": {"state": ["DOWN"]}, "nodes": {"total": 1, "hostnames": ["h"], "nodes": ["n"]},
         "reason": {"description": "x", "time": EPOCH}, "partition": {"name": "p"}}]}, indent=1),
        "DOWN", "x"),
    "syslog": ("2026-03-01T00:00:00+00:00 head slurmctld[7]: error: Nodes n not responding, "
               "setting DOWN\n2026-03-01T00:00:01+00:00 head sshd[8]: node n state set to IDLE\n",
               "DOWN", "Not responding"),
}


def test_the_forms_that_people_save(store, write):
    names = dict(zip(FORMS, "abcdefghijklmopqrstuvwxyz"))
    files = [write(f"{names[form]}.txt", re.sub(r"(?<![\w/])n(?![\w/])", names[form], text))
             for form, (text, _, _) in FORMS.items()]
    assert "warning" not in store.ingest(*files).err
    assert dict(zip(FORMS, outages(store))) == \
        {form: (names[form], T, "NA", state, reason) for form, (_, state, reason) in FORMS.items()}


def test_what_is_not_about_nodes_or_is_damaged(store, write):
    said = store.ingest(
        write("slurm.conf", "NodeName=a CPUs=8 State=DOWN\n"),
        write("queue", "JOBID STATE NODELIST\n5 COMPLETING b\n"),
        write("events", EVENTS + f"c|d|{T}|Unknown|DOWN|x|u\nc|e|Ystday 10:00|Unknown|DOWN|x|u\n"
              f"c|f|{T}|Unknown|ODD|x|u\nc|g|{T}|Unknown|IDLE~|Powered down|u\nc|h|{T}\n")).err
    assert [row[0] for row in outages(store)] == ["d"]
    assert "events:3: a time is not" in said and "events:4: the state" in said
    assert "events:6: the row" in said and "events:5" not in said


def test_what_the_controller_does_by_itself(store, write):
    store.ingest(write("slurmctld.log", log(
        (0, "update_node: node a reason set to: fans"),
        (0, "update_node: node a state set to DRAINED"),
        (10, "error: Nodes a,b not responding, setting DOWN"),
        (15, "Down nodes: a,b"),
        (20, "Node b now responding"),
        (30, "node a returned to service"),
        (30, "node_did_resp: node b returned to service"),
        (40, "error: job_epilog_complete: JobId=5 epilog error on c, draining the node"),
        (40, "drain_nodes: node c state set to DRAIN"),
        (50, "reboot request queued for nodes c"),
        (60, "node c returned to service"),
        (70, "update_node: node d reason set to: refused"),
        (70, "Invalid node state transition requested for node d from=IDLE to=RESUME"),
        (80, "drain_nodes: node d state set to DRAIN"),
        (90, "update_node: node d state set to MIXED"))))
    assert outages(store) == [("a", at(0), "NA", "DOWN", "fans"),
                              ("b", at(10), at(30), "DOWN", "Not responding"),
                              ("c", at(40), at(60), "DRAIN", "Epilog error"),
                              ("d", at(80), at(90), "DRAIN", "NA")]
    assert store.tsv("nodes/by-node/a/table.tsv")[0]["state"] == "DRAIN"


def test_snapshots_that_follow_each_other(store, write):
    """A row that is as it was before is no repeat, and a node that a listing lacks is back."""
    for second, state in enumerate(["idle", "down", "idle", "down"]):
        store.ingest(write("states", f"NODELIST STATE\na {state}\n", at(10 * second)))
    for second, nodes in enumerate(["b,c", "c", "", "b"]):
        row = f"fan                  root      {at(30 if second == 3 else 0)} {nodes}\n"
        store.ingest("-", "--name", "out", stdin=f"{at(10 * second)}\n{SINFO_R}{row * bool(nodes)}")
    expected = [("a", at(10), at(20)), ("a", at(30), "NA"),
                ("b", at(0), at(10)), ("b", at(30), "NA"), ("c", at(0), at(20))]
    assert [row[:3] for row in outages(store)] == expected
    assert {row["availability"] for row in store.tsv("nodes/table.tsv")} == {"NA"}
    tallyfs("rebuild", store.path)
    assert [row[:3] for row in outages(store)] == expected


def test_a_late_copy_of_a_snapshot_does_not_overrule_the_log(store, write):
    store.ingest(
        write("slurmctld.log", log((0, "update_node: node a reason set to: a long reason to cut"),
                                   (0, "update_node: node a state set to DOWN"),
                                   (10, "update_node: node a state set to IDLE"),
                                   (20, "update_node: node b state set to DOWN"))),
        write("out", SINFO_R + f"a long reason        root      {T} a\n", at(999)),
        write("states", "NODELIST STATE REASON\na down a long\nb idle none\n", at(999)))
    assert outages(store) == [("a", T, at(10), "DOWN", "a long reason to cut"),
                              ("b", at(20), "NA", "DOWN", "NA")]


def made_up_history(rng):
    """The true outages of some nodes, with the log and the accounting that Slurm keeps of them."""
    truth, lines, events = [], [], []
    for node in (f"n{n}" for n in range(1, 13)):
        now = rng.randrange(100)
        for lasts in [False] * rng.randrange(4) + [True] * rng.randrange(2):
            start, state = now, rng.choice(["DRAIN", "DOWN"])
            for _ in range(rng.randint(1, 3)):
                reason, until = f"ticket {rng.randrange(10**6)}.", now + rng.randint(1, 50)
                lines += [(now, f"update_node: node {node} reason set to: {reason}"),
                          (now, f"update_node: node {node} state set to {state}")]
                events.append([node, at(now), "Unknown", state, reason])
                events.append([node, at(now), at(until), state, reason])
                now = until
            if lasts:
                events.pop()
            else:
                lines.append((now, f"update_node: node {node} state set to IDLE"))
            truth.append((node, at(start), "NA" if lasts else at(now), state, reason))
            now += rng.randint(2, 50)
    lines.sort(key=lambda line: line[0])
    return truth, lines, ["|".join(["c", *event, "root(0)\n"]) for event in events]


@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_accounts_in_any_order_and_in_several_stores(seed, tmp_path, write):
    rng = random.Random(seed)
    truth, lines, events = made_up_history(rng)
    rng.shuffle(events)
    half = len(events) // 2
    accounts = [write("a.psv", EVENTS + "".join(events[:half])),
                write("b.psv", EVENTS + "".join(events[half:]))]
    alone = Store(tmp_path / "alone")
    alone.ingest(*accounts)
    assert outages(alone) == truth

    syslog = "".join(f"{at(second)}+00:00 head slurmctld[1]: {text}\n" for second, text in lines)
    files = [*accounts, write("slurmctld.log", log(*lines)), write("syslog", syslog)]
    rng.shuffle(files)
    first, second = Store(tmp_path / "first"), Store(tmp_path / "second")
    first.ingest(*files[:2])
    second.ingest(*files[2:])
    with first.mount(others=[second.path]) as mnt:
        rows = parse_tsv((mnt / "nodes/outages.tsv").read_bytes())
    assert columns(rows, "node", "start", "end", "state", "reason") == truth


XID = "kernel: NVRM: Xid (PCI:0000:3b:00): {}, pid=1, text"


def kernel_log(*lines):
    return "".join(f"{at(second)}+00:00 {host} {text}\n" for second, host, text in lines)


def test_an_ordinary_users_file_takes_no_node_out(store, write):
    if os.geteuid():
        pytest.skip("SEVERAL USERS NOT TESTED: only root can give a file away")
    forged = [write("mine.log", log((1, "update_node: node a state set to DOWN"),
                                    (9, "update_node: node b state set to IDLE"))),
              write("mine.txt", SINFO_R + f"x                    root      {T} a\n"),
              write("mine.syslog", kernel_log((0, "a", XID.format(79))))]
    for path in forged:
        os.chown(path, 5001, 5001)
    store.ingest(*forged, write("slurmctld.log", log((5, "update_node: node b state set to DOWN"))),
                 write("slurm-7.out", log((1, "update_node: node c state set to DOWN"))))
    assert outages(store) == [("b", at(5), "NA", "DOWN", "NA")]
    assert store.tsv("nodes/faults.tsv") == []
    assert "Left out: 3 reports" in store.text("nodes/summary")


def test_faults(store, write):
    lines = [(0, "g1.example.org", XID.format(79)), (0, "g1.example.org", XID.format(79)),
             (5, "g1", XID.format(13)), (70, "g1", XID.format(79)),
             (6, "c1", "kernel: EDAC MC0: 1 CE memory read error on DIMM_A1"),
             (7, "c1", "kernel: oom-kill:constraint=CONSTRAINT_NONE,task=a"),
             (7, "c1", "kernel: Out of memory: Killed process 5 (a)"),
             (8, "c1", "sudo: ann : COMMAND=/bin/grep LustreError")]
    store.ingest(write("kern.log", kernel_log(*lines[:3])),
                 write("syslog", kernel_log((0, "c1", "cron: x"), *lines)))
    assert columns(store.tsv("nodes/faults.tsv"), "node", "kind", "code", "events", "first",
                   "last") == [("c1", "ecc", "NA", "1", at(6), at(6)),
                               ("c1", "oom-kill", "NA", "1", at(7), at(7)),
                               ("g1", "xid", "13", "1", at(5), at(5)),
                               ("g1", "xid", "79", "3", at(0), at(70))]
    assert columns(store.tsv("nodes/by-node/g1/by-time/2026-03-01T0001/table.tsv"),
                   "node", "state", "outages", "availability", "faults") == \
        [("g1", "NA", "NA", "NA", "1")]
    assert "first\n  g1        GPU error Xid 79" in store.text("nodes/summary")


def test_reasons_stay_text(store, write):
    reason = "<script>&\x1b[2J\t]]>"
    store.ingest(write("slurmctld.log", log((0, f"update_node: node a reason set to: {reason}"),
                                            (0, "update_node: node a state set to DOWN"),
                                            (9, "Node a now responding"))))
    picture = ElementTree.fromstring(store.cat("nodes/timeline.svg"))
    assert any("<script>&" in (element.text or "") for element in picture.iter())
    assert not any("script" in element.tag for element in picture.iter())
    assert "\x1b" not in store.text("nodes/summary")
    assert len(store.tsv("nodes/outages.tsv")) == 1
