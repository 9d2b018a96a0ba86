"""What slurmctld says of nodes: such a line belongs to each node that it is about."""
from support import Store


def log(*messages):
    return "".join(f"[2024-02-01T15:00:{i:02}.000] {text}\n" for i, text in enumerate(messages))


WORDINGS = [
    ("update_node: node cn04 state set to DRAINING", "cn04", "warning"),
    ("update_node: node cn04 state set to IDLE+DRAIN", "cn04", "warning"),
    ("update_node: node cn04 state set to DOWN*", "cn04", "warning"),
    ("update_node: node cn04 state set to IDLE+POWERED_DOWN", "cn04", "info"),
    ("update_node: node cn04 state set to IDLE", "cn04", "info"),
    ("update_node: node cn04 reason set to: fans", "cn04", "info"),
    ("drain_nodes: node cn04 state set to DRAIN", "cn04", "warning"),
    ("validate_node_specs: Node cn04 unexpectedly rebooted boot_time=2 last response=1",
     "cn04", "warning"),
    ("node cn04 not resumed by ResumeTimeout(600), setting DOWN and POWERED_DOWN",
     "cn04", "warning"),
    ("error: Setting node cn04 state to INVAL with reason:Low RealMemory", "cn04", "error"),
    ("error: job_epilog_complete: JobId=5 epilog error on cn04, draining the node",
     "cn04", "error"),
    ("error: Epilog failure on host cn04, setting DOWN", "cn04", "error"),
    ("error: Nodes cn[1-2] not responding", "cn[1-2]", "error"),
    ("error: Nodes cn1,gpu[2-3] not responding, setting DOWN", "cn1,gpu[2-3]", "error"),
    ("Down nodes: cn[1-2]", "cn[1-2]", "warning"),
    ("node cn06 returned to service", "cn06", "info"),
    ("Killing JobId=21 on failed node cn04", "cn04", "info"),
    ("Killing job_id 21 on failed node cn04", "cn04", "info"),
    ("requeue job JobId=7_2(9) due to failure of node cn04", "cn04", "info"),
    ("requeue job 21 due to failure of node cn04", "cn04", "info"),
    ("Killing JobId=21 on failed node", "-", "info"),
    ("error: Nodes cn[2-1 not responding", "-", "error"),
    ("sched: Allocate JobId=1 NodeList=cn1", "-", "info"),
    ("debug2: node_did_resp cn1", "-", "debug"),
]


def test_hosts_and_levels(store, write):
    store.ingest(write("slurmctld.log", log(*(text for text, _, _ in WORDINGS))))
    assert [row.split("\t")[1:3] for row in store.text("all/events").splitlines()] == \
        [[host, level] for _, host, level in WORDINGS]


def test_a_line_about_a_list_is_each_nodes(store, write, tmp_path):
    down = "error: Nodes c[00-03] not responding, setting DOWN"
    text = log("sched: Allocate JobId=5 NodeList=c00 #CPUs=1 Partition=p",
               "sched: Allocate JobId=6 NodeList=c09 #CPUs=1 Partition=p",
               down, "Node c00 now responding")
    store.ingest(write("slurmctld.log", text))
    other = Store(tmp_path / "other")
    other.ingest(write("messages", "2024-02-01T15:00:09Z c03 kernel: up\n"))

    assert store.ls("by-host") == ["c00", "c01", "c02", "c03"]
    counts = {row["value"]: int(row["lines"]) for row in store.tsv("all/hosts.tsv")}
    assert counts == {"c00": 2, "c01": 1, "c02": 1, "c03": 1, "NA": 2}
    assert [store.count(f"by-host/{name}") for name in
            ("c00", "c03", "c[00-03]", "c01,c02", "c02..c03")] == [2, 1, 2, 1, 1]
    assert store.count("not-host/c03") == 3
    assert down.encode() in store.lines("by-job/5/on-nodes")
    assert store.count("by-job/6/on-nodes") == 0
    assert [row["job"] for row in store.tsv("by-token/down/jobs-running.tsv")] == ["5"]
    with store.mount(others=[other.path]) as mnt:
        assert (mnt / "by-host/c03/count").read_text() == "2\n"


def test_a_list_may_be_longer_than_any_name(store, write):
    numbers = range(1000, 3000, 2)
    store.ingest(write("slurmctld.log", log(
        f"error: Nodes cn[{','.join(map(str, numbers))}] not responding, setting DOWN")))
    assert store.ls("by-host") == [f"cn{n}" for n in numbers]
    assert store.count("by-host/cn2998") == 1
    store.refusal("by-host/cn2997/count")
