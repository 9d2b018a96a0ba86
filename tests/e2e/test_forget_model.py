"""After any mix of ingest, forget and compact, the views are those of the remaining lines."""
import json
import os
import random
import re
from datetime import datetime, timezone

import pytest

from support import Store, tallyfs, write_file

START = 1780000000
SEEDS = int(os.environ.get("TALLYFS_MODEL_SEEDS", 1))
HEADERS = {
    "sys.log": "",
    "sacct.txt": "JobID|User|State|Submit|Start|End|NodeList\n",
    "by_id.csv": "timestamp,host,job_id,cycles,instructions\n",
    "by_host.csv": "timestamp,host,cycles\n",
    "slurm-3.out": "an untimed start\n",
}
VIEWS = ("all/lines", "all/events", "all/timeline", "all/jobs.tsv", "all/hosts.tsv",
         "all/tokens.tsv", "by-token/flap/lines", "by-user/ada/lines", "by-state/FAILED/lines",
         "metrics/runs.tsv", "search/flap/sources.tsv",
         *(f"metrics/by-run/{run}.csv/{view}" for run in ("by_id", "by_host")
           for view in ("metrics.tsv", "values.tsv")),
         *(f"by-job/{job}/{view}" for job in range(1, 5)
           for view in ("lines", "output", "metrics.tsv", "summary", "why")))
LISTINGS = ("by-source", "by-host", "by-user", "by-state", "by-job", "by-job/3", "metrics/by-run")


def stamp(second):
    return datetime.fromtimestamp(START + second, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def make_line(rng, name, second):
    host, job, value = f"n{rng.randint(1, 3)}", rng.randint(1, 4), rng.randrange(1000)
    user, state = (("ada", "FAILED"), ("bob", "COMPLETED"))[job % 2]
    return {
        "sys.log": f"{stamp(second)}Z {host} app: link {rng.choice(('flap', 'up'))} JobId={job}\n",
        "sacct.txt": f"{job}|{user}|{state}|{stamp(0)}|{stamp(0)}|{stamp(second)}|n[1-{job}]\n",
        "by_id.csv": f"{START + second},{host},{job},{value},{rng.choice((value * 2, 'NA'))}\n",
        "by_host.csv": f"{START + second},{host},{value}\n",
        "slurm-3.out": f"{stamp(second)}Z step {value} {rng.choice(('ok', 'Bus error'))}\n",
    }[name]


def views(store, paths=VIEWS):
    return {path: tallyfs("cat", store.path, path, status=(0, 1)).text for path in paths}


def listings(store):
    return {path: sorted(tallyfs("ls", store.path, path, status=(0, 1)).text.split())
            for path in LISTINGS}


def without_places(path, text):
    """What does not depend on the numbers of lines or the order of their arrival."""
    rows = [re.sub(r"(\.(log|txt|csv|out)):\d+", r"\1", row).split() for row in text.split("\n")]
    if path.endswith("values.tsv") and text:
        places = [i for i, name in enumerate(rows[0]) if name in ("line", "sample")]
        rows = [[cell for i, cell in enumerate(row) if i not in places] for row in rows]
    return sorted(rows)


def status_rows(store):
    """Without the format, as a header alone has another."""
    rows = [row.split() for row in store.text("status").partition("\n\n")[2].split("\n")[1:]]
    return sorted(row[:2] + row[3:] for row in rows)


class Site:
    """Growing files, and which of their lines the store should have."""

    def __init__(self, directory, seed):
        self.directory, self.rng, self.now = directory, random.Random(seed), 100
        self.store = Store(directory / "store")
        self.files = {name: [(None, header)] if header else [] for name, header in HEADERS.items()}
        self.seen = dict.fromkeys(HEADERS, 0)
        self.live = []  # name, number, second and text, in order of arrival

    def write(self, directory, name, lines):
        return write_file(self.directory / directory / name, "".join(lines), START + 100)

    def ingest(self):
        name = self.rng.choice(list(HEADERS))
        lines = self.files[name]
        for _ in range(self.rng.randint(3, 12)):
            self.now += 1
            second = self.now - self.rng.choice((0, 0, 0, 7, 60))
            lines.append((second, make_line(self.rng, name, second)))
        self.store.ingest(self.write("in", name, (text for _, text in lines)))
        self.live += [(name, i + 1, *lines[i]) for i in range(self.seen[name], len(lines))]
        self.seen[name] = len(lines)

    def forget(self):
        if self.rng.random() < 0.25:
            name = self.rng.choice([name for name in HEADERS if self.seen[name]])
            args, kept = ("--source", name), [line for line in self.live if line[0] != name]
            self.seen[name] = 0
        else:
            cut = self.now - self.rng.randint(10, 90)
            args = "--before", stamp(cut)
            # A job's output goes with its last record, or else by its mtime.
            end = max((second for name, _, second, text in self.live
                       if name == "sacct.txt" and text.startswith("3|")), default=100)
            kept = [line for line in self.live if (
                end >= cut if line[0] == "slurm-3.out" else line[2] is None or line[2] >= cut)]
        said = tallyfs("forget", self.store.path, *args).text
        assert f"forgot {len(self.live) - len(kept)} line" in said
        self.live = kept

    def fresh(self, directory):
        store = Store(self.directory / directory / "store")
        store.ingest(*(self.write(directory, name, (x[3] for x in self.live if x[0] == name))
                       for name in dict.fromkeys(line[0] for line in self.live)))
        return store


@pytest.mark.parametrize("seed", range(SEEDS))
def test_views_are_those_of_the_remaining_lines(tmp_path, seed):
    site = Site(tmp_path, seed)
    store = site.store
    for turn in range(2):
        for _ in range(3):
            for _ in range(site.rng.randint(2, 6)):
                site.ingest()
            site.forget()
        events = [json.loads(row) for row in store.cat("all/events.jsonl").splitlines()]
        assert [(e["source"], e["line"]) for e in events] == [line[:2] for line in site.live]
        assert store.lines().decode() == "".join(line[3] for line in site.live)
        fresh = site.fresh(f"fresh{turn}")
        seen, listed = views(store), listings(store)
        for path, text in views(fresh).items():
            assert without_places(path, seen[path]) == without_places(path, text), path
        assert (listed, status_rows(store)) == (listings(fresh), status_rows(fresh))
        tallyfs("check", store.path)

        paths = [path for path in VIEWS if seen[path]]
        with store.mount() as mnt:
            inodes = {path: (mnt / path).stat().st_ino for path in paths}
            tallyfs("compact", store.path)
            assert {path: (mnt / path).read_text() for path in paths} == {
                path: seen[path] for path in paths}
            assert {path: (mnt / path).stat().st_ino for path in paths} == inodes
        assert listings(store) == listed
        tallyfs("check", store.path)
