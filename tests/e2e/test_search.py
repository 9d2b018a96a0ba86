"""by-stem and search/, against a filter and a BM25 that read every line."""
import collections
import ctypes
import ctypes.util
import functools
import math
import os
import random
import re

import pytest
from support import Store, parse_tsv, run, write_file

SNOWBALL = ctypes.CDLL(ctypes.util.find_library("stemmer"))
SNOWBALL.sb_stemmer_new.restype = SNOWBALL.sb_stemmer_stem.restype = ctypes.c_void_p
ENGLISH = ctypes.c_void_p(SNOWBALL.sb_stemmer_new(b"english", b"UTF_8"))
HEADER = b"id\tmatched\tscore\ttitle\n"
WORDS = """fail fails Failed FAILING failure link links linked down out of memory memories error
    errors die dying dies sky skies sm__inst_executed.sum node123 node123s 404 naïve""".split()
QUERIES = ["fail", "links+failing+down", "out-of-memory", "dying skies", "sm__inst_executed.sum",
           "node123+404+NAÏVE", "training+ada", "kern+log+cn01"]


@functools.cache
def stem(token):
    word = token.encode()
    at = SNOWBALL.sb_stemmer_stem(ENGLISH, word, len(word))
    return ctypes.string_at(at, SNOWBALL.sb_stemmer_length(ENGLISH)).decode()


def stems(text):
    return [stem(token) for token in re.findall(r"\w+", re.sub(r"\x1b\[\d*m", " ", text).lower())]


def check_stems(store, lines, words):
    having = collections.defaultdict(str)
    for line in lines:
        for found in set(stems(line)):
            having[found] += line
    paths = [f"by-stem/{word}/{file}" for word in words for file in ("count", "lines")]
    answer = iter(store.cat(*paths).decode().splitlines(keepends=True))
    for word in words:
        got = "".join(next(answer) for _ in range(int(next(answer))))
        assert got == having[stem(word.lower())], word


def test_every_form_of_a_stem_is_found(store, write):
    roots = "d t l sk hop happ possib ab rel agen id gent ug ear on sing gener é b1 x123a 9a _a 1"
    endings = """- s es e ed ing y ying ie ies ied is ly le ility ilities ational ator ization cy ce
        ancy ably iviti fulness ous sses ss ping eed eedly logy al ally"""
    words = [root + ending.strip("-") for root in roots.split() for ending in endings.split()]
    random.Random(1).shuffle(words)
    lines = [f"{word}\n" for word in words]
    store.ingest(write("a.txt", "".join(lines[:400])))
    store.ingest(write("b.txt", "".join(lines[400:])))
    assert stem("dying") == "die" and stem("skies") == "sky"
    check_stems(store, lines, words)


def test_stems_in_every_part_of_a_line(store, write):
    lines = [f"2026-12-25T11:44:23.{fraction}+00:00 {host} {program}[7]: {message}\n"
             for fraction in ("123456", "654321")
             for host in ("login-nodes", "gpu123nodes", "cn01")
             for program in ("mounting", "app123s")
             for message in ("a \x1b[31mNode\x1b[0m died", "mounted 123456", "gpu123node app123")]
    store.ingest(write("messages", "".join(lines)))
    check_stems(store, lines, "node logins gpu123node mount app123 123456 dying cn01 none".split())
    assert store.count("by-stem/dying+mounts") == 6
    assert store.count("by-stem/dying,logins") == 20
    assert store.count("by-host/cn01/not-stem/dying") == 8
    assert store.count("by-stem/+") == 0
    assert store.ls("by-stem") == []


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    top = tmp_path_factory.mktemp("search")
    store = Store(top / "store")
    rng = random.Random(2)

    def text(lines, start=""):
        return "".join(start + " ".join(rng.choices(WORDS, k=rng.randint(1, 4))) + "\n"
                       for _ in range(lines))

    records = "JobID|JobIDRaw|JobName|User|State\n"
    for raw, job in enumerate(["5_2", "5_10", *range(7, 16)], 5):
        name, user = rng.choice(["trains", "link"]), rng.choice(["ada", "bo"])
        records += f"{job}|{raw}|{name}|{user}|{rng.choice(['FAILED', 'COMPLETED'])}\n"
        write_file(top / f"in/slurm-{job}.out", text(rng.randint(1, 9)))
    write_file(top / "in/sacct.txt", records)
    write_file(top / "in/empty-link.txt", "")
    write_file(top / "in/kern.log", text(60, "2026-12-25T11:44:23+00:00 cn01 kernel: ") + "dying")
    store.ingest(top / "in")
    with open(top / "in/kern.log", "a") as log:  # replaces the fragment
        log.write("ly\n")
    write_file(top / "in/failed-links.txt", text(5))
    write_file(top / "in/slurmctld.log", "".join(
        f"[2026-12-25T11:45:00.000] error: JobId={job} {text(1)}" for job in (5, 6, 9, 9, 99)))
    store.ingest(top / "in")
    return store


def documents(store, kind):
    """For each id, the set of stems in each unit of its length."""
    if kind == "template":
        return {row["id"]: [{one} for one in stems(row["template"])]
                for row in store.tsv("all/templates.tsv")}
    return {name: [set(stems(line)) for line in [name] * (kind == "source") +
                   store.text(f"by-{kind}/{name}/lines").splitlines()]
            for name in store.ls(f"by-{kind}")}


def bm25(corpus, query):
    mean = sum(map(len, corpus.values())) / len(corpus)
    scores = collections.defaultdict(list)
    for wanted in set(stems(query)):
        counts = {name: sum(wanted in unit for unit in units) for name, units in corpus.items()}
        holders = sum(map(bool, counts.values()))
        idf = math.log(1 + (len(corpus) - holders + 0.5) / (holders + 0.5))
        for name, f in counts.items():
            if f:
                scores[name].append(idf * f * 2.2 / (f + 0.3 + 0.9 * len(corpus[name]) / mean))
    return scores


def place(row):
    numbers = re.findall(r"\d+", row["id"]) if row["id"][0].isdigit() else [math.inf]
    return -int(row["matched"]), -float(row["score"]), list(map(float, numbers)), row["id"]


@pytest.mark.parametrize("kind", ["template", "job", "source"])
def test_scores_are_bm25(cluster, kind):
    corpus = documents(cluster, kind)
    seen = 0
    for query in QUERIES:
        rows = cluster.tsv(f"search/{query}/{kind}s.tsv")
        expected = bm25(corpus, query)
        assert sorted(row["id"] for row in rows) == sorted(expected), query
        assert rows == sorted(rows, key=place)
        for row in rows:
            assert int(row["matched"]) == len(expected[row["id"]])
            assert float(row["score"]) == pytest.approx(sum(expected[row["id"]]), rel=1e-6)
        seen += len(rows)
    assert seen > 40


def test_titles_and_ties(store, write):
    rows = "".join(f"{job}|=sum|ada|FAILED\n" for job in ("100", "7_10", "21", "7_2"))
    store.ingest(write("sacct.txt", "JobID|JobName|User|State\n" + rows))
    found = store.tsv("search/sums/jobs.tsv")
    assert [row["id"] for row in found] == ["7_2", "7_10", "21", "100"]
    assert {row["title"] for row in found} == {r"\x3dsum (ada, FAILED)"}
    assert store.tsv("search/sums/sources.tsv")[0]["title"] == "sacct.txt (sacct, 5 lines)"


def test_spellings_of_a_search(cluster):
    for file in ("templates.tsv", "jobs.tsv", "sources.tsv"):
        plain = cluster.cat(f"search/link+fail/{file}")
        for words in ("fail link", "Links++failed+link+", "link%2Ffail", "link,fail"):
            assert cluster.cat(f"search/{words}/{file}") == plain
        assert cluster.cat(f"search/absent/{file}") == cluster.cat(f"search/+/{file}") == HEADER
    assert "128" in cluster.refusal(f"search/{'+'.join(map(str, range(129)))}/jobs.tsv")


def test_search_through_a_mount(store, write, tmp_path):
    store.ingest(write("slurm-1.out", "link failed\n"), write("b.txt", "links\n"))
    with store.mount() as mnt:
        assert "search" in os.listdir(mnt)
        found = mnt / "search/failing link"
        assert [row["id"] for row in parse_tsv((found / "sources.tsv").read_bytes())] == [
            "slurm-1.out", "b.txt"]
        (before,) = parse_tsv((found / "jobs.tsv").read_bytes())
        assert float(before["score"]) == pytest.approx(2 * math.log(4 / 3))
        assert "failing" not in run("find", mnt / "search").text
        assert (mnt / "by-stem/linking/count").read_text() == "2\n"

        store.ingest(write("slurm-2.out", "all is well\n"))
        run("rsync", "-a", f"{mnt}/search/link+fail/", tmp_path / "copy")
        (after,) = parse_tsv((tmp_path / "copy/jobs.tsv").read_bytes())
        assert float(after["score"]) == pytest.approx(2 * math.log(2))
        for name in os.listdir(tmp_path / "copy"):
            assert (tmp_path / "copy" / name).read_bytes() == store.cat(f"search/link+fail/{name}")
