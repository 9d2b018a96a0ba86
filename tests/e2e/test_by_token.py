"""The syntax of by-token, what a token is, and the listing."""
import re

import pytest

import logs
from support import Store, grep, write_file

LINES = [
    "link flap on cn04",
    "LINK  flap, twice",
    "parity error in R02-M1 core.1165",
    "parity_error core.11650 R02-M11",
    "built with c++ and a+b",
    "a alone",
    "b alone, 50% of /dev/sda1",
    "x,y %2F .hidden -rf",
    "\x1b[31mred\x1b[0malert",
    "Größe ΣΊΣΥΦΟΣ 错误 café",
    "cafe\u0301 größer",
    "left—right ٣٤x",
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tokens")
    store = Store(directory / "store")
    store.ingest(write_file(directory / "a.log", "".join(line + "\n" for line in LINES)))
    return store


@pytest.mark.parametrize("value, numbers", [
    ("link", [0, 1]), ("FLAP", [0, 1]), ("link flap", [0]), ("link%20flap", [0]), ("lin", []),
    ("parity", [2]), ("parity_error", [3]), ("core.1165", [2]), ("r02-m1", [2]), ("1165", [2]),
    ("link+cn04", [0]), ("link+parity", []), ("cn04,parity", [0, 2]), ("link,flap", [0, 1]),
    ("link+twice,parity+core", [1, 2]), ("alone+a,cn04", [0, 5]), ("absent,cn04", [0]),
    ("c++", [4]), ("a+b", [4]), ("a%2Bb", [4]), ("b%2Ba", []), ("b+a", [4]),
    ("x%2Cy", [7]), ("y%2cx", []), ("50%", [6]), ("50%25", [6]), ("%2Fdev%2Fsda1", [6]),
    ("%252F", [7]), ("%2Ehidden", [7]), ("%2Drf", [7]), ("-rf", [7]),
    ("red", [8]), ("alert", [8]), ("red alert", [8]), ("31mred", []), ("redalert", []),
    ("GRÖßE", [9]), ("grösse", []), ("gr", []), ("σίσυφος", [9]), ("错误", [9]), ("错", []),
    ("CAFÉ", [9]), ("cafe", [10]), ("caf", []), ("right", [11]), ("٣٤x", [11]), ("x", [7]),
])
def test_value(small, value, numbers):
    expected = "".join(LINES[n] + "\n" for n in numbers) + f"{len(numbers)}\n"
    assert small.cat(f"by-token/{value}/lines", f"by-token/{value}/count") == expected.encode()


def test_pairs_chain(small):
    assert small.lines("by-token/link/by-token/twice") == b"LINK  flap, twice\n"
    assert small.lines("by-token/link/not-token/twice") == b"link flap on cn04\n"
    assert small.count("by-source/a.log/by-token/alone") == 2
    assert small.count("not-token/alone") == len(LINES) - 2


def test_a_leading_dot_does_not_exist(small):
    assert ".hidden" in small.refusal("by-token/.hidden/lines")


def test_keys_are_not_listed_inside_a_selection(small):
    names = small.ls("by-token/link")
    assert {"lines", "count"} <= set(names)
    assert not [name for name in names if name.startswith(("by-", "not-"))]


def test_a_key_lists_the_values_within_its_selection(small):
    assert sorted(small.ls("by-token/link/by-token")) == ["cn04", "flap", "link", "on", "twice"]


def test_listing_holds_each_word_once(store, write):
    texts = [logs.generate(70_000), b"ab12 ab123 a1b2c3 _under 9lives Link UPPER\n"]
    store.ingest(write("a.log", texts[0]), write("b.log", texts[1]))
    tokens = set(re.findall(r"\w+", b"".join(texts).decode().lower()))
    words = [t for t in tokens if t[0].isalpha() and sum(c.isdigit() for c in t) <= 2]
    assert sorted(store.ls("by-token")) == sorted(words)
    for unlisted in ("ab123", "a1b2c3", "_under", "9lives"):
        assert store.lines(f"by-token/{unlisted}") == texts[1]


def test_listing_folds_unicode(small):
    assert {"größe", "错误", "café"} <= set(small.ls("by-token"))


@pytest.mark.parametrize("stem", ["w" * 300, "é" * 200, "w" * 5000])
def test_long_names_are_cut_and_still_resolve(store, write, stem):
    lines = [f"{stem}a\n".encode(), f"{stem}b\n".encode()]
    store.ingest(write("a.log", b"".join(lines)))
    names = store.ls("by-token")
    assert all(len(name.encode()) <= 255 and re.search(r"~\w+$", name) for name in names)
    assert sorted(store.lines(f"by-token/{name}") for name in names) == lines


def test_and_and_or_across_segments(store, write):
    text = logs.generate(140_000)
    store.ingest(write("a.log", text))
    assert store.lines("by-token/cn007+parity") == grep(grep(text, "cn007"), "parity")
    assert store.lines("by-token/cn007,link flap") == grep(text, "cn007", "link flap")
    for number in ("0", "65535", "65536", "131072", "139999"):
        assert store.lines(f"by-token/seq {number}") == grep(text, f"seq {number}") != b""
