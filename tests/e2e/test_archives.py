"""A store beside its seals and archives is one store that forgot nothing."""
import os
import random
import shutil
import time
from datetime import datetime, timezone

import pytest

from support import EXAMPLES, LONG, Store, tallyfs, write_file

DAY = 86400
SACCT = "JobID|User|State|ExitCode|Submit|Start|End|NodeList\n"
SELECTIONS = ["all", "by-token/flap", "by-host/n2", "by-time/2025-06", "by-user/ada",
              "by-source/sys.log/by-line/20..90", "by-token/down/context/2"]
FILES = ["lines", "count", "timeline", "events", "hosts.tsv", "sources.tsv", "days.tsv",
         "tokens.tsv", "jobs.tsv", "jobs-running.tsv"]
LISTINGS = ["by-source", "by-host", "by-job", "by-state", "by-time", "metrics/by-run"]


def month_start(month):
    return int(datetime(2025 + month // 12, month % 12 + 1, 1, tzinfo=timezone.utc).timestamp())


def stamp(second):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


class Site:
    """A year of a cluster's files, which grow between ingests into two stores."""

    def __init__(self, directory, seed):
        self.rng, self.inputs = random.Random(seed), directory / "in"
        self.live, self.whole = Store(directory / "live"), Store(directory / "whole")
        self.archive = Store(directory / "archive")
        self.texts = {"sacct.txt": SACCT, "notes.txt": "no time\nat all\n",
                      "power.csv": "timestamp,host,power_w,cycles\n"}
        self.mtimes, self.jobs = {}, 0

    def add(self, name, text, now):
        self.texts[name] = self.texts.get(name, "") + text
        self.mtimes[name] = now

    def add_job(self, now):
        """Some have run since the month before, and some have no record."""
        rng = self.rng
        self.jobs += 1
        job, host, start = self.jobs, f"n{rng.randint(1, 3)}", now - rng.choice((90, 12 * DAY))
        user, state, code = rng.choice((("ada", "FAILED", 1), ("bob", "COMPLETED", 0)))
        if rng.random() < 0.8:
            self.add("slurmctld.log", f"[{stamp(start)}.100] sched: Allocate JobId={job} "
                     f"NodeList={host} #CPUs=2 Partition=batch\n", now)
            self.add("sacct.txt", f"{job}|{user}|{state}|{code}:0|{stamp(start - 5)}|"
                     f"{stamp(start)}|{stamp(now)}|{host}\n", now)
        self.add(f"slurm-{job}.out", rng.choice((
            f"result {rng.random()}\nerror: it broke\n", "no end of line", "",
            f"begin\n{stamp(start)}Z step 1\n{stamp(now - 1)}Z step 2\n")), now)
        for second in (start + 1, now - 1):
            self.add("power.csv", f"{second},{host},{rng.randrange(400)},{rng.randrange(99)}\n",
                     now)

    def pass_days(self, start, end):
        rng = self.rng
        for now in sorted(rng.sample(range(start, end), 8)):
            late = rng.choice((0, 0, 0, 40 * DAY))
            self.add("sys.log", f"{stamp(now - late)}Z n{rng.randint(1, 3)} app: link "
                     f"{rng.choice(('flap', 'down'))}\n" + "  more of it\n" * rng.randrange(2), now)
            if rng.random() < 0.2:
                self.add_job(now)

    def ingest(self, is_cut):
        """A file may be caught in the middle of a line."""
        for name, text in self.texts.items():
            if is_cut and name in ("sys.log", "power.csv") and not text.endswith("of it\n"):
                text = text[:-self.rng.choice((2, 3))]
            write_file(self.inputs / name, text, self.mtimes.get(name, month_start(0)))
        for store in (self.live, self.whole):
            store.ingest(self.inputs)

    def pass_month(self, month):
        start, end = month_start(month), month_start(month + 1)
        for part in ((start, start + 15 * DAY), (start + 15 * DAY, end)):
            self.pass_days(*part)
            self.ingest(is_cut=self.rng.random() < 0.4)


def views(mnt):
    paths = [f"{selection}/{name}" for selection in SELECTIONS for name in FILES]
    paths += [f"by-source/{name}/events" for name in os.listdir(mnt / "by-source")]
    for top in ("by-job", "metrics"):
        for at, directories, names in os.walk(mnt / top):
            directories[:] = [name for name in directories if top == "metrics" or name.isdigit()]
            paths += [os.path.relpath(f"{at}/{name}", mnt) for name in names
                      if name != "summary"]  # It names templates, which a compaction mines anew.
    found = {path: (mnt / path).read_text() for path in paths}
    found.update({path: sorted(os.listdir(mnt / path)) for path in LISTINGS})
    found["status"] = (mnt / "status").read_text().partition("\n\n")[2]
    return found


def assert_equal_views(found, wanted):
    for path, content in wanted.items():
        assert found.get(path) == content, path
    assert sorted(found) == sorted(wanted)


@pytest.mark.parametrize("seed", range(10 if LONG else 1))
@pytest.mark.parametrize("routine", ["seal and forget", "seal alone", "forget --archive",
                                     "whole seals"])
def test_a_year_of_archives(tmp_path, routine, seed):
    site = Site(tmp_path, f"{routine} {seed}")
    live, archive = site.live.path, site.archive.path
    for month in range(12):
        site.pass_month(month)
        dest, cut = archive / f"{month + 1:02}", stamp(month_start(month + 1) - seed % 2 * DAY)
        if routine == "forget --archive":
            tallyfs("forget", live, "--before", cut, "--archive", dest)
        else:
            tallyfs("seal", live, dest, *(() if routine == "whole seals" else ("--before", cut)))
        if routine in ("seal and forget", "whole seals"):
            tallyfs("forget", live, "--before", cut)
        if site.rng.random() < 0.7:
            tallyfs("compact", live)
    site.pass_month(12)
    site.ingest(is_cut=False)
    assert (site.live.count() < site.whole.count() / 4) == (routine != "seal alone")
    with site.whole.mount() as whole, site.archive.mount(others=[live]) as mnt:
        wanted = views(whole)
        assert_equal_views(views(mnt), wanted)
    assert sorted(wanted["all/lines"].splitlines()) == sorted(
        line for text in site.texts.values() for line in text.splitlines())
    assert len(wanted["by-job"]) > site.jobs * 0.8
    tallyfs("check", archive)


@pytest.fixture
def year(tmp_path):
    """A whole year in one ingest."""
    site = Site(tmp_path, 1)
    site.pass_days(month_start(0), month_start(1))
    for month in range(12):
        site.pass_days(month_start(month), month_start(month + 1))
    site.ingest(is_cut=False)
    return site


def test_archives_of_one_ingest_keep_its_order_and_their_mtimes(year):
    for month in range(2, 13, 2):
        tallyfs("forget", year.live.path, "--before", f"2025-{month:02}", "--archive",
                year.archive.path / f"{month}")  # So their names are out of order.
    tallyfs("compact", year.live.path)
    paths = ["all/lines", "all/events.jsonl", "all/templates.tsv", "all/summary", "by-job/2/why"]
    with year.whole.mount() as whole, year.archive.mount(others=[year.live.path]) as mnt:
        assert_equal_views(views(mnt), views(whole))
        for path in paths:
            assert (mnt / path).read_text() == (whole / path).read_text(), path
    seen = []
    for _ in range(2):
        time.sleep(3 if not seen else 1)  # Mtimes settle in two seconds.
        with year.archive.mount(others=[year.live.path]) as mnt:
            seen.append([(mnt / path).stat().st_mtime for path in paths])
    assert seen[0] == seen[1]


def test_an_archive_has_what_forget_removes_and_the_headers(year):
    cut, archive, rebuilt = "2025-07", year.archive, Store(year.archive.path.with_name("rebuilt"))
    tallyfs("seal", year.live.path, archive.path, "--before", cut)
    tallyfs("forget", year.live.path, "--before", cut)
    rows = [set(store.text("all/events").splitlines())
            for store in (year.whole, year.live, archive)]
    assert rows[2] - rows[1] == rows[0] - rows[1]
    assert sorted(row.split("\t")[3] for row in rows[2] & rows[1]) == ["power.csv:1", "sacct.txt:1"]
    assert "2025-07" not in archive.text("status") and "notes.txt" not in archive.text("status")
    tallyfs("check", archive.path)
    assert "kept" not in tallyfs("rebuild", archive.path, rebuilt.path).said
    for path in ("all/events", "all/jobs.tsv", "metrics/by-run/power.csv/values.tsv"):
        assert rebuilt.cat(path) == archive.cat(path)
    year.live.ingest(year.inputs)
    assert set(year.live.text("all/events").splitlines()) == rows[1]


def test_a_rebuild_of_each_part_changes_no_line(tmp_path):
    whole, parts = Store(tmp_path / "whole"), Store(tmp_path / "parts")
    for store in (whole.path, parts.path / "live"):
        Store(store).ingest(EXAMPLES / "cluster")
    for second in (10, 20, 24):
        tallyfs("forget", parts.path / "live", "--before", f"2026-12-25T11:44:{second}",
                "--archive", parts.path / f"{second}")
    assert parts.text("all/events") == whole.text("all/events")
    tallyfs("rebuild", parts.path, tmp_path / "rebuilt")
    parts = Store(tmp_path / "rebuilt")
    assert parts.text("all/events") == whole.text("all/events")
    jobs = [f"by-job/{job}/{view}" for job in whole.ls("by-job") for view in ("why", "job.tsv")]
    assert parts.cat(*jobs) == whole.cat(*jobs)


def test_a_wrong_call_makes_no_archive(year):
    live, dest = year.live.path, year.archive.path
    assert "is not a time" in tallyfs("seal", live, dest, "--before", "soon", status=2).err
    assert "give either" in tallyfs("seal", live, dest, "--before", "2026", "--thaw", status=2).err
    assert "needs --before" in tallyfs("forget", live, "--archive", dest, status=2).err
    assert not dest.exists()
    write_file(dest / "taken", "")
    assert "nothing is forgotten" in tallyfs(
        "forget", live, "--before", "2026", "--archive", dest, status=1).err
    assert year.live.count() == year.whole.count()


def test_the_latest_reading_of_a_line_is_shown(tmp_path, write):
    several = Store(tmp_path / "several")
    live = Store(several.path / "a")
    live.ingest(write("a.log", "2026-03-01 12:00:00 one\n2026-03-01 12:00:01 two\n"))
    tallyfs("seal", live.path, several.path / "b")
    tallyfs("rebuild", live.path, "--source", "a.log", "--tz", "Asia/Tokyo")
    assert several.count() == several.count("by-time/2026-03-01T03") == 2


def log(first, last, host="n1"):
    return "".join(f"{stamp(month_start(0) + n)}Z {host} app: event {n}\n"
                   for n in range(first, last + 1))


@pytest.mark.parametrize("cut", [1, 4])
@pytest.mark.parametrize("forgets", [False, True])
def test_a_line_that_was_finished_after_it_was_archived(tmp_path, write, cut, forgets):
    several = Store(tmp_path / "several")
    live = Store(several.path / "live")
    live.ingest(write("a.log", log(1, 3)[:-cut]))
    tallyfs("seal", live.path, several.path / "old", "--before", "2026")
    if forgets:
        tallyfs("forget", live.path, "--before", "2026")
    live.ingest(write("a.log", log(1, 5)))
    assert several.lines().decode() == log(1, 5)


def test_copies_that_went_their_own_ways(tmp_path, write):
    several = Store(tmp_path / "several")
    a, b = Store(several.path / "a"), Store(several.path / "b")
    a.ingest(write("both.log", log(1, 500)))
    shutil.copytree(a.path, b.path)
    for store, word in ((a, "yes"), (b, "non")):
        store.ingest(write("result.txt", f"{word}\n\n"))
    b.ingest(write("both.log", log(1, 510)))
    assert sorted(several.ls("by-source")) == ["a%2Fresult.txt", "b%2Fresult.txt", "both.log"]
    assert several.lines("by-source/both.log").decode() == log(1, 510)
    assert several.count() == 514


def test_a_source_that_was_forgotten_and_ingested_again(tmp_path, write):
    several = Store(tmp_path / "several")
    live = Store(several.path / "live")
    live.ingest(write("a.log", log(1, 50)), write("b.log", "gone\n"))
    tallyfs("seal", live.path, several.path / "backup")
    tallyfs("forget", live.path, "--source", "a.log", "--source", "b.log")
    live.ingest(write("a.log", log(1, 60)))
    assert sorted(several.ls("by-source")) == ["a.log", "b.log"]
    assert several.lines().decode() == "gone\n" + log(1, 60)


def table(first, last):
    return "timestamp,host,cycles\n" + "".join(
        f"{month_start(0) + n},n1,{n}\n" for n in range(first, last + 1))


def two_stores(tmp_path, *ingests):
    """Each ingest is a text, or a text, the file's name and options."""
    several = Store(tmp_path / "several")
    for name, ingest in zip("ab", ingests):
        text, file, *options = (ingest, "x") if isinstance(ingest, str) else ingest
        Store(several.path / name).ingest(write_file(tmp_path / file, text), *options)
    return several


@pytest.mark.parametrize("first, second", [
    (log(1, 100), log(1, 150)), (log(1, 150), log(1, 150)), (log(1, 150), log(1, 100)),
    (log(1, 100)[:-4], log(1, 150)), (log(40, 60), log(1, 150)), ("", log(1, 150)),
    (log(1, 100), (log(1, 150), "copy/x")), (table(1, 9), table(1, 20)),
    ("no time\n", "no time\nat all\n")])
def test_one_file_in_two_stores(tmp_path, first, second):
    several = two_stores(tmp_path, first, second)
    longer = Store(several.path / "ab"[several.count() > Store(several.path / "a").count()])
    assert several.lines().decode() == max(first, second if isinstance(second, str) else second[0],
                                           key=len)
    for path in ("all/events", "all/sources.tsv", "metrics/runs.tsv"):
        assert several.cat(path) == longer.cat(path)
    assert several.ls("by-source") == ["x"]


@pytest.mark.parametrize("first, second, lines", [
    (log(1, 100), log(80, 150), 150),
    (log(1, 9) + log(10, 10) * 4, log(10, 10) * 2 + log(11, 12), 15),
    (table(1, 9), table(5, 20), 22)])
def test_dumps_that_overlap(tmp_path, first, second, lines):
    several = two_stores(tmp_path, first, second)
    assert several.count() == lines
    assert set(several.lines().decode().splitlines()) == set((first + second).splitlines())
    assert sum(int(row.split()[0]) for row in several.text("status").split("\n")[-3:-1]) == lines


def test_one_file_of_which_a_store_has_forgotten_the_start(tmp_path):
    several = two_stores(tmp_path, table(1, 9), table(1, 20))
    tallyfs("forget", several.path / "b", "--before", stamp(month_start(0) + 5))
    assert sorted(several.lines().decode().splitlines()) == sorted(table(1, 20).splitlines())
    assert sum(int(row["value"]) for row in several.tsv("metrics/by-name/cycles/values.tsv")) == 210


@pytest.mark.parametrize("first, second", [
    (log(1, 9), log(1, 9, "n2")), ("a,b\n1,2\n", "a,b\n1,3\n"), ("same\n", ("same\n", "other/x")),
    (("ok\n", "x", "--job", "1"), ("ok\n", "x", "--job", "2")),
    (("ok\n", "x", "--host", "n1"), ("ok\n", "x", "--host", "n2")),
    ("2026-01-01 10:00:00 start\nthis\n", "2026-01-01 10:00:00 start\nthat\n"),
    (SACCT + "5|ada|RUNNING|0:0|2026-01-01T10:00:00|2026-01-01T10:00:00|Unknown|n1\n",
     SACCT + "5|ada|FAILED|1:0|2026-01-01T10:00:00|2026-01-01T10:00:00|2026-01-02T10:00:00|n1\n")])
def test_what_was_written_twice_counts_twice(tmp_path, first, second):
    several = two_stores(tmp_path, first, second)
    assert several.lines() == b"".join(Store(several.path / name).lines() for name in "ab")
    assert sorted(several.ls("by-source")) == ["a%2Fx", "b%2Fx"]


@pytest.mark.parametrize("first, second, cure", [
    (log(1, 50), log(1, 20) + log(22, 60), "forget --source"),
    (log(1, 50), log(10, 20) + log(22, 60), "forget --source"),
    ("2026-01-01 10:00:00 up\n",
     ("2026-01-01 10:00:00 up\n", "x", "--tz", "Asia/Kolkata"), "--tz")])
def test_what_cannot_be_told_is_refused(tmp_path, first, second, cure):
    several = two_stores(tmp_path, first, second)
    said = several.refusal("all/count")
    assert f"{several.path}/a and {several.path}/b both have lines of x," in said and cure in said
