"""WebHelp search indexes as manuals, and the store's export as one."""
import collections
import ctypes
import ctypes.util
import functools
import json
import random
import re
import tarfile
from urllib.parse import quote

import pytest

from support import Store

HEADER = "id\tmatched\tscore\ttitle\n"
INDEX = '''//Auto generated index for searching.
w["cach"]="0*10,2*30,10*30";
w["miss"]="2*0,7*500";
'''
TITLES = '''fil = new Array();
fil["2"]= "l2.html@@@The L2 cache@@@About it...";
fil["7"]= "misses.html@@@null@@@null";
'''
RANKED = ["2 2 30 NA", "7 1 500 NA", "10 1 30 NA", "0 1 10 NA"]


@functools.cache
def stemmer():
    library = ctypes.CDLL(ctypes.util.find_library("stemmer"))
    library.sb_stemmer_new.restype = library.sb_stemmer_stem.restype = ctypes.c_void_p
    return library, ctypes.c_void_p(library.sb_stemmer_new(b"english", None))


def stem(word):
    library, english = stemmer()
    found = library.sb_stemmer_stem(english, word.encode(), len(word.encode()))
    return ctypes.string_at(found, library.sb_stemmer_length(english)).decode()


def rows(store, path):
    return [" ".join(row.values()) for row in store.tsv(path)]


def docs(store, words):
    return rows(store, f"search/{words}/docs.tsv")


def assert_ranks(store, postings, searches, titles=None):
    """Compares each search, a list of keys of `postings`, with a ranking by brute force."""
    paths = ["search/" + "+".join(quote(word, safe="") for word in words) + "/docs.tsv"
             for words in searches]
    tables = store.cat(*paths).decode().split(HEADER)[1:]
    for words, table in zip(searches, tables, strict=True):
        scores = collections.defaultdict(list)
        for key in {stem(word) if stem(word) in postings else word for word in words}:
            for page, score in postings[key].items():
                scores[page].append(score)
        order = sorted(scores, key=lambda page: (-len(scores[page]), -sum(scores[page]), page))
        assert table == "".join(f"{page}\t{len(scores[page])}\t{sum(scores[page])}\t"
                                f"{titles[page] if titles else 'NA'}\n" for page in order), words


SPELLINGS = {
    "plain": INDEX,
    "windows": "\ufeff" + INDEX.replace("\n", "\r\n"),
    "only CR": INDEX.replace("\n", "\r"),
    "minified": 'w.cach="0*10,2*30,10*30",w["miss"]="2*0,7*500"',
    "quotes and escapes": r"""w['c\x61c\u0068']='0*10,2*30,10*30';w["\155is\u{73}"]="2*0,7*500";""",
    "comments": '/* w["miss"]="1*1";\n*/ var indexerLanguage="en";\nw [ "cach" ] =\n'
                ' "0*10,2*30,\\\n10*30" // w["cach"]="1*1";\nw["miss"]/**/="2*0, 7*500,"\n',
    "repeated": 'w["miss"]="1*1";w["cach"]="3*3";\n' + INDEX,
    "object": 'var index1 = {"cach":"0*10*4$9,2*30*1,10*30*a",\nmiss:"2*0*3,7*500*8"};\n',
    "module": 'define(function () {\nvar index2 = {"cach":"0*10,2*30,10*30","miss":"2*0,7*500"};\n'
              'return index2;\n});',
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_of_an_index(store, write, text):
    store.ingest("--strict", write("words.js", text))
    assert docs(store, "Caches+missing+cached+absent") == RANKED


def test_scores_that_are_absent_or_negative(store, write):
    store.ingest("--strict", write("index-1.js", 'w["old"]="3,1";\nw["odd"]="4*-1,5*2,6*-7";\n'))
    assert docs(store, "old+odd") == ["5 1 2 NA", "1 1 0 NA", "3 1 0 NA", "4 1 -1 NA", "6 1 -7 NA"]


@pytest.mark.parametrize("separator", ["\n", ""], ids=["lines", "minified"])
@pytest.mark.parametrize("damaged", [
    'w["bad"]="1*x";', 'w["bad"]="1*2', 'w["bad]="1*2";', 'w["bad"]=;', 'w["bad"]=',
    'w["bad"]="1*2"+"0";', 'w["bad"]=run("1*2");', 'w["bad"]="1*99999999999999999999";',
    r'w["bad\u12"]="1*2";', 'q["bad"]="1*2";'])
def test_a_damaged_entry_is_reported_and_the_rest_are_read(store, write, damaged, separator):
    banner, first, second = INDEX.splitlines()
    if not separator and damaged.endswith("2"):
        damaged += ";"
    text = banner + "\n" + separator.join([first, damaged, second]) + "\n"
    said = store.ingest(write("index-1.js", text)).err
    assert re.findall(r"index-1.js:(\d+): ", said) == ["3" if separator else "2"]
    assert docs(store, "cache+miss+bad") == RANKED
    assert store.lines() == text.encode()


@pytest.mark.parametrize("end", ['w["cut"]="1*2', 'w["cut"', "/* w"])
def test_an_index_that_is_cut_short(store, write, end):
    assert "index-1.js:4: " in store.ingest(write("index-1.js", INDEX + end)).err
    assert docs(store, "cache+miss+cut") == RANKED


def test_an_ordinary_script_is_only_text(store, write):
    write("htmlFileInfoList.js", TITLES)
    script = 'function area(w) {\n  w["size"]="3*4";\n  if (w.big) grow(w, 2);\n  draw(w);\n}\n'
    store.ingest("--strict", write("index.js", script), write("b.js", 'w["size"]="3";\n'))
    assert docs(store, "size") == []
    assert store.ls("by-source") == ["index.js", "b.js"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_directory_is_one_manual_in_any_order(store, write, step):
    files = [write("index-2.js", 'w["cach"]="9*9";\n'), write("index-10.js", INDEX),
             write("htmlFileList.js", 'fl = new Array();\nfl["0"]="a.html";\nfl["2"]= "b.html";\n')]
    for path in files[::step]:
        store.ingest("--strict", path)
    store.ingest("--strict", write("htmlFileInfoList.js", TITLES))
    assert docs(store, "cache+miss") == ["2 2 30 The L2 cache", "7 1 500 misses.html",
                                         "10 1 30 NA", "0 1 10 a.html"]


def test_titles_beside_an_index_are_read_with_it(store, write):
    write("htmlFileInfoList.js", 'var htmlFileInfoList = ["a@@@A@@@", "b@@@B@@@",\n'
                                 r'"c@@@=\"x\"\t\ud83d\ude00@@@"];')
    index = write("index-1.js", INDEX)
    assert "htmlFileInfoList.js: also read" in store.ingest("--strict", index).err
    assert docs(store, "cache") == ['2 1 30 \\x3d"x"\\t\U0001f600', "10 1 30 NA", "0 1 10 A"]
    assert "also read" not in store.ingest(index, index.with_name("htmlFileInfoList.js")).err
    assert store.count() == 5


@pytest.mark.parametrize("archived", [False, True])
def test_two_manuals_do_not_mix(store, write, inputs, tmp_path, archived):
    write("a/index-1.js", INDEX)
    write("a/htmlFileInfoList.js", TITLES)
    write("b/index-1.js", 'w["miss"]="2*40";\n')
    with tarfile.open(tmp_path / "m.tar", "w") as archive:
        archive.add(inputs / "a", "a")
        archive.add(inputs / "b", "b")
    store.ingest(tmp_path / "m.tar" if archived else inputs)
    a, b = (name for name in store.ls("by-source") if "index" in name)
    a, b = a.replace("%2F", "/"), b.replace("%2F", "/")
    assert docs(store, "miss") == [f"7@{a} 1 500 misses.html", f"2@{b} 1 40 NA",
                                   f"2@{a} 1 0 The L2 cache"]


def test_a_new_edition_replaces_the_old(store, write):
    store.ingest(write("index-1.js", INDEX))
    store.ingest(write("index-1.js", INDEX + 'w["hit"]="1*1";\n'))
    assert docs(store, "hit+miss") == ["7 1 500 NA", "1 1 1 NA", "2 1 0 NA"]
    store.ingest(write("index-1.js", INDEX.splitlines()[0] + '\nw["cach"]="4*4";\n'))
    assert docs(store, "cache+miss") == ["4 1 4 NA"]


def test_an_index_of_whole_words(store, write):
    write("htmlFileList.js", 'fl["1"]= "a.html";\nvar doStem = false')
    store.ingest(write("index-1.js", 'w["run"]="0*1";\nw["running"]="1*2";\n'))
    assert docs(store, "running") == ["1 1 2 a.html"]


def test_compounds_and_metrics(store, write):
    store.ingest(write("index-1.js", 'w["sm__inst_executed.sum"]="1*6";w["sm__inst_execut"]="2*3";'
                       'w["sum"]="3*9";w["papi_tot_in"]="4*1";w["branch"]="5*1,6*1";'
                       'w["miss"]="6*2";w["dram__bytes.sum"]="8*4"'),
                 write("run.csv", "sm__inst_executed.sum,sm__inst_executed.max,PAPI_TOT_INS,"
                       "branch-misses,cache-misses,dram__bytes.avg\n1,2,3,4,5,6\n6,7,8,9,10,11\n"))
    assert docs(store, "SM__inst_executed.sum") == ["1 1 6 NA"]
    assert docs(store, "sm__inst_executed.max") == ["2 1 3 NA"]
    for metric, expected in {"sm__inst_executed.sum": ["1 1 6 NA"], "instructions": ["4 1 1 NA"],
                             "sm__inst_executed.max": ["2 1 3 NA"], "cache-misses": [],
                             "branch-misses": ["6 2 3 NA"],
                             "dram__bytes.avg": ["8 1 4 NA"]}.items():
        assert rows(store, f"metrics/by-name/{metric}/docs.tsv") == expected
    assert "docs.tsv" not in store.ls("metrics/by-name/instructions")


def test_the_export_holds_every_token_and_reads_back(store, write, tmp_path):
    chance = random.Random(6)
    words = "failing Fails link 404 0xdead größe __proto__ université dying agreed".split()
    texts = {name: "".join(" ".join(chance.choices(words, k=3)) + f' "n{chance.randrange(40)}\\\n'
                           for _ in range(lines))
             for name, lines in {"a.log": 9, 'b";alert(1);"\u2028<.log': 70000, "c\n": 3}.items()}
    texts["long"] = "link.größe " * 30000 + "\n"
    store.ingest(*(write(name, text) for name, text in texts.items()))
    expected = collections.defaultdict(collections.Counter)
    for page, text in enumerate(texts.values()):
        for token, count in collections.Counter(re.findall(r"\w+", text.lower())).items():
            expected[stem(token)][page] += count
    with store.mount() as mnt:
        assert not list((mnt / "search").iterdir())
        index, pages = (write(f"out/{name}", (mnt / "search" / name).read_bytes())
                        for name in ("index.js", "htmlFileList.js"))
    assert index.read_text().splitlines()[1:] == [
        f'w["{key}"]="' + ",".join(f"{page}*{n}" for page, n in expected[key].items()) + '";'
        for key in sorted(expected)]
    assert [json.loads(name) for name in re.findall(r'\]= (".*");', pages.read_text())] == [*texts]
    assert pages.read_text().isascii() and "<" not in pages.read_text()

    again = Store(tmp_path / "again")
    again.ingest("--strict", index)
    assert_ranks(again, expected, [[key] for key in expected],
                 [name.replace("\n", "\\n") for name in texts])


def test_the_export_of_many_segments_sums_what_each_thread_counted(store, write):
    sizes = [330_000, 3, 70_000]
    store.ingest(*(write(f"{page}.log", "".join(f"x{n % 1000}\n" for n in range(size)))
                   for page, size in enumerate(sizes)))
    assert store.text("search/index.js").splitlines()[1:] == [
        f'w["x{n}"]="' + ",".join(f"{page}*{len(range(n, size, 1000))}"
                                  for page, size in enumerate(sizes) if n < size) + '";'
        for n in sorted(range(1000), key=str)]


def test_the_export_of_thousands_of_sources_has_each_stem_once(store, write):
    texts = [f"link links {page % 7}\n" + "".join(f"n{page}x{n} " for n in range(9)) + "\n"
             for page in range(4200)]
    paths = [write(f"out/{page:04}.log", text) for page, text in enumerate(texts)]
    store.ingest(paths[0].parent)
    expected = collections.defaultdict(collections.Counter)
    for page, text in enumerate(texts):
        for token in text.split():
            expected[token.rstrip("s")][page] += 1
    assert store.text("search/index.js").splitlines()[1:] == [
        f'w["{key}"]="' + ",".join(f"{page}*{n}" for page, n in expected[key].items()) + '";'
        for key in sorted(expected)]


def test_the_cupti_manual(store, shared):
    postings = collections.defaultdict(dict)
    for line in (shared / "webhelp/postings.tsv").read_text().splitlines():
        key, page, score = line.split("\t")
        postings[key][int(page)] = int(score)
    store.ingest("--strict", shared / "webhelp/cupti-index-3.js")
    chance, keys = random.Random(6), sorted(postings)
    short = [key for key in keys if len(key) < 40]
    assert_ranks(store, postings, [[key] for key in keys] +
                 [chance.sample(short, chance.randint(2, 5)) for _ in range(500)])
    assert docs(store, "sm__warps_active.avg.pct_of_peak_sustained_active")[0].startswith("60 1 ")
