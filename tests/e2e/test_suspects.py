"""nodes/: the jobs on each node, and telling a node that fails jobs from a user whose jobs fail."""
import random
from collections import Counter
from datetime import datetime, timedelta
from math import comb

from support import EXAMPLES, Store

FLEET = EXAMPLES / "fleet"
HEADER = "JobID|JobName|User|Partition|State|Submit|Start|End|NodeList\n"


class Dump:
    """A made-up sacct dump."""

    def __init__(self):
        self.rows, self.now = [], datetime(2026, 3, 1)

    def job(self, user, name, nodes, failed, gap=600, task=None, state="FAILED"):
        self.now += timedelta(seconds=gap)
        times = "|".join((self.now + timedelta(seconds=s)).isoformat() for s in (0, 0, 30))
        job = task or len(self.rows) + 1000
        state = state if failed else "COMPLETED"
        self.rows.append(f"{job}|{name}|{user}|p|{state}|{times}|{nodes}\n")

    def suspects(self, store, write):
        store.ingest(write(f"{store.path.name}.txt", HEADER + "".join(self.rows)))
        return {row["node"]: row["suspect"] for row in store.tsv("nodes/table.tsv")
                if row["suspect"] != "NA"}


def test_the_fleet(tmp_path):
    full, log = Store(tmp_path / "full"), Store(tmp_path / "log")
    full.ingest(FLEET / "slurmctld.log", FLEET / "sacct-by-id.txt")
    log.ingest(FLEET / "slurmctld.log")
    for store in (full, log):
        assert {row["node"]: row["suspect"] for row in store.tsv("nodes/table.tsv")
                if row["suspect"] != "NA"} == \
            {"cn03": "14 of 14 tasks of 4112 failed here, 0 of 10 elsewhere"}
        assert [row["jobs_killed"] for row in store.tsv("nodes/outages.tsv")] == list("00210")
    for row in full.tsv("nodes/table.tsv"):
        assert int(row["jobs"]) == full.count(f"jobs/by-node/{row['node']}")
    assert "Suspect   14 of 14" in full.text("by-host/cn03/summary")
    assert full.tsv("nodes/by-node/cn03/table.tsv")[0]["suspect"] != "NA"
    assert full.tsv("nodes/by-time/2027-01-02T1158../by-node/cn03/table.tsv")[0]["suspect"] == "NA"


def test_only_bad_nodes_are_named_amid_users_who_fail(store, write):
    rng, dump = random.Random(1), Dump()
    nodes = [f"n{n}" for n in range(100)]
    for _ in range(4000):  # users with very different rates, each with favourite nodes
        user = rng.randrange(10)
        node = rng.choice(nodes[10 * user:10 * user + 10] if rng.random() < 0.7 else nodes)
        dump.job(f"u{user}", f"work{rng.randrange(99)}", node, rng.random() < user / 10)
    for _ in range(200):  # one whose jobs all fail, mostly on one node
        dump.job("broken", "a", rng.choice(["n1"] * 9 + nodes[:3]), True)
    for failed in (True, False):  # an array that fails on one node, is fixed, and runs on many
        for task in range(50):
            dump.job("fixer", "b", "n2" if failed else nodes[task], failed, 0,
                     f"{7 + failed}_{task}")
    for n in range(80):  # debugging on the first free node, before it works everywhere
        dump.job("debugger", "c", "n3" if n < 30 else nodes[n], n < 30)
    for n in range(80):  # trials that are pinned to one node, between jobs that work
        dump.job("pinner", "trial" if n % 2 else "real", "n4" if n % 2 else nodes[n + 9], n % 2)
    for task in range(60):  # one outage that kills many tasks
        dump.job("victim", "d", "n5" if task < 30 else nodes[task], task < 30, 0, f"9_{task}",
                 "NODE_FAIL")

    for n in range(300):  # a node that fails half of one user's steady work
        node = rng.choice(["flaky", *nodes[:5]])
        dump.job("steady", f"run{n}", node, rng.random() < (0.5 if node == "flaky" else 0.02))
    for n in range(400):  # one that fails unlike jobs of many users
        node = rng.choice(["hole", *nodes[:9]])
        dump.job(f"v{n % 8}", "".join(rng.sample("abcdefghij", 6)), node, node == "hole")
    for _ in range(3000):  # one that has a partner in most of its jobs
        pair = rng.choice(["bad,partner"] * 3 + ["bad,n7", "partner,n8"] +
                          [f"n{n},n{n + 1}" for n in range(20, 40)])
        dump.job("wide", "e", pair, "bad" in pair)
    assert set(dump.suspects(store, write)) == {"flaky", "hole", "bad"}


def test_the_bar_is_fishers_and_rises_with_the_number_of_nodes(tmp_path, write):
    """Each array has 20 tasks on ten nodes of its own, and one of those fails all that it runs."""
    named = Counter()
    for idle_nodes in (0, 3000):
        dump = Dump()
        for failures in range(1, 9):
            for task in range(20):
                node = f"a{failures}x" + ("bad" if task < failures else str(task % 9))
                dump.job("ann", "a", node, task < failures, 0, f"{failures}_{task}")
        if idle_nodes:
            dump.job("bob", "b", f"other[1-{idle_nodes}]", False)
        bar = 0.01 / 3 / (80 + idle_nodes)
        expected = {f"a{k}xbad" for k in range(1, 9) if 1 / comb(20, k) < bar}
        assert set(dump.suspects(Store(tmp_path / str(idle_nodes)), write)) == expected
        named[idle_nodes] = len(expected)
    assert named[0] > named[3000]
