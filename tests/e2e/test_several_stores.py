"""Several stores make one tree, which is that of one store with all their inputs."""
import json
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from logs import generate
from support import EXAMPLES, LONG, Store, grep, is_mounted, need_fuse, tallyfs, wait_until

NOON = 1798199000  # while the example cluster ran its jobs
SELECTIONS = ["all", "by-token/cn04", "by-token/cn117", "by-host/cn[01-02,110-150]",
              "by-host/cn0[3-4]/by-token/cn03", "not-host/cn01/by-level/error..",
              "by-substring/n11", "by-token/ecc/context/2", "by-source/b.log/by-line/5..90",
              "by-user/user1", "by-state/FAILED", "by-job/21/on-nodes", "by-stem/failing"]
FILES = ["count", "timeline", "events", "hosts.tsv", "sources.tsv", "levels.tsv",
         "jobs.tsv", "jobs-running.tsv", "tokens.tsv"]


def sealed(store, path):
    tallyfs("seal", store.path, path)
    return Store(path)


def telemetry(rng, jobs):
    rows = sorted((NOON + rng.randrange(300), rng.randint(1, 4), rng.choice(jobs))
                  for _ in range(200))
    return "timestamp,host,job_id,cycles,instructions\n" + "".join(
        f"{time},cn0{host},{job},{rng.randrange(999)},{rng.randrange(999)}\n"
        for time, host, job in rows)


def made_inputs(write, rng):
    """What the examples lack: many hosts, samples by time, ranks, and a manual in parts."""
    ranks = [json.dumps({"papi_version": "7.1.0.0", "cpu_info": "x", "event_definitions": {},
                         "threads": {"0": {"regions": {"0": {"name": "solve", "cycles": f"{n}"}}}}})
             for n in (70, 90)]
    return [*(write(f"{name}.log", generate(400, rng.random())) for name in "abcd"),
            *(write(f"by-time-{n}.csv", telemetry(rng, [""])) for n in range(3)),
            *(write(f"by-id-{n}.csv", telemetry(rng, [15, 21, 3])) for n in range(3)),
            *(write(f"papi/rank_00000{n}.json", text) for n, text in enumerate(ranks)),
            write("help/index-1.js", 'w["cach"]="0*10,2*30";\nw["error"]="1*4";\n'),
            write("help/index-2.js", 'w["miss"]="2*5,7*500";\n')]


def files_under(*directories):
    """One of each base name, so that every store gives it the same name."""
    found = {path.name: path for top in directories for path in sorted(top.rglob("*"))
             if path.is_file()}
    return list(found.values())


def listed_files(top):
    return [str(Path(at, name).relative_to(top.parent))
            for at, _, names in os.walk(top) for name in names]


def views(mnt, seed):
    """All but what names templates, which each store mines by itself."""
    rng = random.Random(seed)

    def some(names, count):
        return names if LONG else rng.sample(sorted(names), count)

    paths = [f"{selection}/{name}" for selection in SELECTIONS
             for name in ["lines", *some(FILES, 2)]]
    paths += ["metrics/runs.tsv", "metrics/by-run/papi/values.tsv",
              *some(listed_files(mnt / "metrics"), 40)]
    paths += [f"search/{words}/{name}.tsv" for words in ("cache+miss", "error")
              for name in ("docs", "jobs", "sources")]
    paths += [f"by-source/{name}/count" for name in os.listdir(mnt / "by-source")]
    for job in ["21", *some(os.listdir(mnt / "by-job"), 6)]:
        paths += [f"by-job/{job}/{name}" for name in os.listdir(mnt / "by-job" / job)
                  if name != "summary" and (mnt / "by-job" / job / name).is_file()]
    return {path: (mnt / path).read_bytes() for path in paths}


def assert_same_tree(tmp_path, rng, files):
    one, several = Store(tmp_path / "one"), Store(tmp_path / "several")
    count = rng.randint(3, 5)
    rng.shuffle(files)
    for n in range(count):
        shard = Store(tmp_path / f"shard-{n}")
        share = files[n::count]
        for store in (one, shard):
            store.ingest(*share)
        extra = tmp_path / f"gone-{n}.log"
        extra.write_bytes(generate(20, rng.random()))
        for store in (one, shard):
            store.ingest(extra)
            tallyfs("forget", store.path, "--source", extra.name)
        several.path.mkdir(exist_ok=True)
        if n % 2:
            shard.path.rename(several.path / shard.path.name)
        else:
            sealed(shard, several.path / shard.path.name)
    with one.mount() as expected, several.mount() as mnt:
        seed = rng.random()
        wanted, found = views(expected, seed), views(mnt, seed)
        assert sorted(found) == sorted(wanted)
        for path, content in wanted.items():
            assert (path, found[path]) == (path, content)
        assert {"by-job/21/why", "by-job/21/metrics.tsv"} <= set(found)
        assert b"\t2\t35\t" in found["search/cache+miss/docs.tsv"]
        assert found["by-token/cn117/lines"] == grep(found["all/lines"], "cn117") != b""
    rows = several.tsv("all/templates.tsv")
    assert len({row["template"] for row in rows}) == len(rows)
    assert sum(int(row["lines"]) for row in rows) == one.count()
    rows = rng.sample(rows, 20)
    assert several.cat(*(f"by-template/{row['id']}/count" for row in rows)).decode().split() == [
        row["lines"] for row in rows]


@pytest.mark.parametrize("seed", range(20 if LONG else 1))
def test_split_inputs_give_the_tree_of_one_store(tmp_path, write, seed):
    rng = random.Random(seed)
    files = [*files_under(EXAMPLES / "cluster"), EXAMPLES / "stencil.csv"]
    assert_same_tree(tmp_path, rng, files + made_inputs(write, rng))


def test_the_same_with_real_data(tmp_path, write, shared):
    rng = random.Random(9)
    kinds = ["counters", "jobs", "webhelp", "cluster"] if LONG else ["cluster"]
    made = made_inputs(write, rng)
    files = [path for path in files_under(*(shared / kind for kind in kinds))
             if path.name not in {own.name for own in made}]
    assert_same_tree(tmp_path, rng, files + made)


@pytest.fixture
def shards(tmp_path, write):
    """A directory of the sealed stores a and b."""
    for name in "ab":
        live = Store(tmp_path / f"live-{name}")
        live.ingest(write(f"{name}/kern.log", f"link flap on port {ord(name)}\n"),
                    write(f"{name}.log", f"only in {name}\n"))
        sealed(live, tmp_path / "shards" / name)
    return Store(tmp_path / "shards")


def test_counters_that_are_partly_forgotten(tmp_path, write):
    rng = random.Random(1)
    one, several = Store(tmp_path / "one"), Store(tmp_path / "several")
    for n in range(3):
        files = [write(f"{n}.csv", telemetry(rng, ["", "15"]))] + (
            [] if n else [EXAMPLES / "cluster/sacct-P.txt"])
        for store in (one, Store(several.path / f"{n}")):
            store.ingest(*files)
    for store in (one.path, *several.path.iterdir()):
        tallyfs("forget", store, "--before", "2026-12-25T114400")
    assert 0 < several.count("by-source/2.csv") < 200
    for path in ("metrics/runs.tsv", "metrics/by-name/cycles/values.tsv", "by-job/15/metrics.tsv"):
        assert several.cat(path) == one.cat(path)


def test_shared_names_and_templates(shards, write):
    Store(shards.path / "c").ingest("--name", "a/kern.log", "-", stdin="a third\n")
    assert sorted(shards.ls("by-source")) == [
        "a%2Fkern.log", "a.log", "b%2Fkern.log", "b.log", "c%2Fa%2Fkern.log"]
    assert shards.lines("by-source/a%2Fkern.log") == b"link flap on port 97\n"
    assert shards.lines("by-source/b%2Fkern.log") == b"link flap on port 98\n"
    assert shards.lines("by-source/c%2Fa%2Fkern.log") == b"a third\n"
    assert '"b/kern.log"' in shards.refusal("by-source/kern.log/lines")
    assert [row["lines"] for row in shards.tsv("by-token/flap/templates.tsv")] == ["2"]
    assert "stores    3\n" in tallyfs("status", shards.path).text


def test_a_manual_whose_titles_are_in_each_store(tmp_path, write):
    several = Store(tmp_path / "several")
    write("htmlFileInfoList.js", 'fil = new Array();\nfil["2"]= "l2.html@@@L2@@@About it";\n')
    for n, stem in ((1, "cach"), (2, "miss")):
        Store(several.path / stem).ingest(write(f"index-{n}.js", f'w["{stem}"]="2*{n}";\n'))
    assert several.cat("search/cache+miss/docs.tsv").endswith(b"\n2\t2\t3\tL2\n")


def test_editions_of_a_manual_stay_apart(tmp_path, write):
    several = Store(tmp_path / "several")
    for name, page in (("a", 1), ("b", 2)):
        Store(several.path / name).ingest(write("index-1.js", f'w["cach"]="{page}*10";\n'))
    assert len(several.tsv("search/cache/docs.tsv")) == 2


def test_operands_make_a_snapshot_in_order_of_name(tmp_path, write):
    first, second = Store(tmp_path / "x/store"), Store(tmp_path / "y/store")
    first.ingest(write("x/kern.log", "2026-03-01T00:00:00Z n1 app: one\n"),
                 env={"TZ": "Asia/Tokyo"})
    second.ingest(write("y/kern.log", "2026-03-01T01:00:00Z n2 app: two\n"))
    tallyfs("learn", first.path)
    vocabulary = first.cat("vocab.txt")
    need_fuse()
    mnt = Path(tempfile.mkdtemp(dir=tmp_path))
    tallyfs("mount", second.path, first.path, mnt)
    try:
        second.ingest(write("later.log", "three\n"))
        tallyfs("compact", second.path)
        assert [row.split()[-1] for row in (mnt / "all/lines").read_text().splitlines()] == [
            "one", "two"]
        assert (mnt / "by-time/2026-03-01T10/count").read_text() == "1\n"
        assert (mnt / "vocab.txt").read_bytes() == vocabulary
        assert sorted(os.listdir(mnt / "by-source")) == ["x%2Fstore%2Fkern.log",
                                                         "y%2Fstore%2Fkern.log"]
    finally:
        tallyfs("unmount", mnt)


def store_parts(write, *paths):
    """One job's output, a line in each store."""
    for number, path in enumerate(paths):
        Store(path).ingest(write(f"{number}/slurm-5.out", f"part {number}\n"))
    return "".join(f"part {number}\n" for number in range(len(paths)))


def test_the_shards_of_a_month_stay_together(tmp_path, write):
    archive = Store(tmp_path / "archive")
    names = ["09", "10/shard-1", "10/shard-2", "11/shard-1", "12"]
    whole = store_parts(write, *(archive.path / name for name in names))
    (archive.path / "10/shards").write_text("shard-2\nshard-1\n")
    (archive.path / "11/shards").write_text("shard-1\n")
    assert archive.text("by-job/5/output") == whole
    assert [row["value"] for row in archive.tsv("all/sources.tsv")] == [
        f"{name}/slurm-5.out" for name in names]
    assert tallyfs("check", archive.path).text.count("ok: 1 line") == len(names)
    with Store(archive.path / "11").mount(others=[archive.path / "10"]) as mnt:
        assert (mnt / "all/lines").read_text() == "part 1\npart 2\npart 3\n"
    shutil.rmtree(archive.path / "11/shard-1")
    assert "11/shard-1: " in archive.refusal("all/count")


def test_stores_are_ordered_by_the_names_that_are_shown(tmp_path, write):
    whole = store_parts(write, *(tmp_path / name for name in ("2025/01", "2025/12", "2026/01")))
    with Store(tmp_path / "2026").mount(others=[tmp_path / "2025"]) as mnt:
        assert (mnt / "by-job/5/output").read_text() == whole


def test_mtimes_outlast_a_remount(shards):
    def mtimes():
        with shards.mount() as mnt:
            return [(mnt / path).stat().st_mtime
                    for path in ("all", "all/lines", "by-source/a.log/count", "status")]

    written = (shards.path / "b/data.mdb").stat().st_mtime
    wait_until(lambda: time.time() > written + 3, "mtimes have settled")
    first = mtimes()
    time.sleep(1)
    assert mtimes() == first


def test_what_lies_beside_the_stores_is_ignored(shards):
    for name in (".partial", "lost+found"):
        (shards.path / name).mkdir()
    (shards.path / "notes.txt").write_text("by the way\n")
    assert shards.count() == 4
    assert tallyfs("check", shards.path).text.count("ok: 2 lines") == 2
    (shards.path / "logs").mkdir()
    (shards.path / "shards").write_bytes(b"b\r\n\n")
    assert shards.count() == 2


def cut_short(path):
    os.chmod(path / "data.mdb", 0o600)
    os.truncate(path / "data.mdb", (path / "data.mdb").stat().st_size - 4096)


def make_newer(path):
    os.chmod(path / "format", 0o600)
    (path / "format").write_text("tallyfs sealed store 3\n")


def leave_a_link(path):
    shutil.rmtree(path)
    path.symlink_to("nowhere")


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("spoil, reason", [
    (cut_short, "cut short"), (make_newer, "format 3"), (leave_a_link, "No such file"),
    (lambda path: (path / "format").unlink(), "not a tallyfs store"),
    (lambda path: (path / "data.mdb").unlink(), "data.mdb")])
def test_a_bad_shard_is_named_and_nothing_is_served(shards, tmp_path, spoil, reason, listed):
    if listed:
        (shards.path / "shards").write_text("a\nb\n")
    os.chmod(shards.path / "b", 0o700)
    spoil(shards.path / "b")
    mnt = Path(tempfile.mkdtemp(dir=tmp_path))
    for said in (shards.refusal("all/count"), tallyfs("check", shards.path, status=1).err,
                 tallyfs("mount", shards.path, mnt, status=1).err):
        assert f"{shards.path}/b: " in said and reason in said
        assert ("remove this shard and run" in said) == (listed and spoil is not make_newer)
    assert not is_mounted(mnt)


@pytest.mark.parametrize("names, reason", [
    ("", "names no shard"), ("a\n../live-b\n", "shards:2: "), ("a\nb\na\n", "the same store"),
    ("a\nb\nc\n", "/c: ")])
def test_a_bad_list_of_shards(shards, names, reason):
    (shards.path / "shards").write_text(names)
    assert reason in shards.refusal("all/count")


def test_another_store_in_the_place_of_a_shard(shards, tmp_path):
    listed = Store(tmp_path / "listed")
    for number, name in enumerate("ab", 1):
        tallyfs("seal", shards.path / name, listed.path / f"shard-{number}")
    (listed.path / "shards").write_text("shard-1\nshard-2\n")
    assert listed.count() == 4
    shutil.rmtree(listed.path / "shard-2")
    tallyfs("seal", shards.path / "a", listed.path / "shard-2")
    assert "/shard-2: this is not the store that was planned" in listed.refusal("all/count")
    (listed.path / ".shard-2.id").unlink()
    assert listed.count() == 2


def test_a_subdirectory_that_is_no_store(shards):
    (shards.path / "logs").mkdir()
    assert "/logs: not a tallyfs store" in shards.refusal("all/count")


def test_a_store_beside_its_seal(shards, tmp_path, write):
    live = Store(shards.path / "c")
    (tmp_path / "live-a").rename(live.path)
    live.ingest(write("more.log", "more\n"))
    assert shards.count() == 5
    for name in ("kern.log", "a.log"):
        tallyfs("forget", live.path, "--source", name)
    assert shards.count() == 5


def test_copies_that_share_no_line_are_served(tmp_path, write):
    several = Store(tmp_path / "several")
    Store(several.path / "a").ingest(write("empty.log", ""))
    shutil.copytree(several.path / "a", several.path / "b")
    for name in "ab":
        Store(several.path / name).ingest(write(f"{name}.log", f"from {name}\n"))
    assert several.lines() == b"from a\nfrom b\n"


def test_writers_refuse_a_directory_of_stores(shards, tmp_path, write):
    for command, *rest in (["ingest", write("new.log", "new\n")], ["forget", "--source", "a.log"],
                           ["compact"], ["learn"], ["check", "--repair"],
                           ["seal", tmp_path / "copy"]):
        assert "a directory of stores" in tallyfs(command, shards.path, *rest, status=1).err
    assert sorted(os.listdir(shards.path)) == ["a", "b"]
