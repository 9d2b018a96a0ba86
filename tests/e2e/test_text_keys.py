"""by-prefix, by-substring, by-regex and context, against grep."""
import errno
import os
import random
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from support import TIMEOUT, Store, run, wait_until, write_file

WORDS = ["parity", "Error", "error:", "corrected", "core.1165", "link flap", "a,b", "x{2}", "c++",
         "0x7f00", "(ddr)", "[ok]", "pre_fix", "50%", "a|b", "/dev/sda1", "colour", "color"]


def name(value):
    return quote(value, safe="").replace(".", "%2E")


def found(text, *args):
    return run("grep", "-a", *args, stdin=text, status=(0, 1)).out


def lines_with_holes(rng, count):
    """Their hosts and fractions are stored apart from their text."""
    for i in range(count):
        host = f"R{rng.randrange(20):02}-M{rng.randrange(2)}-NODE{rng.randrange(9)}"
        message = " ".join(rng.choices(WORDS, k=3)) + f" id{rng.getrandbits(40):x}"
        fraction = f"{rng.randrange(10 ** 6):06}"
        yield (f"- {1117838570 + i} 2005.06.03 {host} 2005-06-03-15.42.50.{fraction} {host} "
               f"RAS KERNEL INFO {message}\n")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    rng = random.Random(3)
    ras = "".join(lines_with_holes(rng, 6000))
    zulu = "".join(f"ts=2026-12-25T11:44:23.{rng.randrange(10 ** w):0{w}}Z level=info msg=ok\n"
                   for w in [1, 3, 6, 9] * 200)
    store = Store(directory / "store")
    store.ingest(write_file(directory / "ras.log", ras))
    store.ingest(write_file(directory / "zulu.log", zulu))
    return store, (ras + zulu).encode()


def needles(text):
    rng = random.Random(5)
    lines = text.decode().splitlines()
    yield from ["z", "7z", "12Z", "0", "00", "123", "ode3", "rity", "+", " ", ",", "nothing"]
    for line in rng.sample(lines[:6000], 40) + rng.sample(lines[6000:], 20):
        start = rng.randrange(len(line))
        yield line[start:start + rng.choice([2, 3, 5, 9, 30])].swapcase()


def test_substring_is_grep_iF(corpus):
    store, text = corpus
    for needle in needles(text):
        assert store.lines(f"by-substring/{name(needle)}") == found(text, "-iF", "-e", needle)


def test_prefix_has_no_token_character_before_it(corpus):
    store, text = corpus
    for needle in needles(text):
        assert store.lines(f"by-prefix/{name(needle)}") == found(text, "-iP", rf"(?<!\w)\Q{needle}")


@pytest.mark.parametrize("pattern", [
    r"Error", r"(?i)ERROR", r"colou?r", r"colou{0,1}r", r"parity|flap", r"parity|", r"a,b",
    r"core\.\d{4} link", r"^- \d+5 ", r"id[0-9a-f]+0$", r"(parity)? corrected", r"x\{2}", r"a\|b",
    r"(?x) par ity", r"\x70arity", r"\Qc++\E", r"[]abc(]ddr", r"[[:alpha:]|]olour", r"link(?! up)",
    r"parity(*ACCEPT)never", r"pari(?#|)ty", r"(?<!never )corrected", r"parityx*", r"\.\d*12Z",
    r"NODE3 RAS", r"(a|never)rity", r"R0[1-3]-M1", r"\bink\b|\blink\b", r"(\d)\1\1Z", r".*flap",
    r"(?i:ERROR):", r"((?i)E|x)RROR", r"(?i)c(?-i)OLOR", r"pa(?>r.*)ity", r"\d++5", r"ok$|^- 1+7",
    r"rror", r"rror:|Err", r"E(?i)RROR", r"(?i)e(?-i)rror", r"NODE3|node4", r"12Z", r"12z", r"d7f",
    r"^^ts", r"(^|-)M1", r"ok$$", r"(?<n>ink|ity) c", r"(\d{2}\.){2,}", r"x{0}ok", r"x{a", r"^\s*$",
])
def test_regex_is_grep_P(corpus, pattern):
    store, text = corpus
    assert store.lines(f"by-regex/{name(pattern)}") == found(text, "-P", pattern)
    assert store.lines(f"not-regex/{name(pattern)}") == found(text, "-vP", pattern)


def test_the_prefilter_of_a_random_regex_loses_nothing(store, write):
    rng = random.Random(11)
    text = "".join("".join(rng.choices(["abc", "bca", "ab", "c", " ", "]", "{", "|"], k=6)) + "\n"
                   for _ in range(300))
    atoms = ["abc", "bca", "cab", "c", " ", r"\|", "[]a]", "[|(]", "(abc|c)", "(?:b)", r"\w", "]"]
    store.ingest(write("a.log", text))
    for _ in range(150):
        pattern = "".join(rng.choice(atoms) + rng.choice(["", "", "", "?", "*", "+", "{0,2}", "|"])
                          for _ in range(rng.randint(1, 4)))
        assert store.lines(f"by-regex/{name(pattern)}") == found(text, "-P", pattern), pattern


def test_a_regex_across_header_host_fraction_and_message(corpus):
    """Each is made from some of a line, so that it matches few lines and nearly matches many."""
    store, text = corpus
    rng = random.Random(13)
    lines = text.decode().splitlines()

    def blur(c):
        kind = "[0-9]" if c.isdigit() else "[a-zA-Z]" if c.isalpha() else r"\W"
        return rng.choices([re.escape(c), kind, kind + "+", ".*", ".?"], [12, 8, 1, 1, 1])[0]

    patterns = []
    for line in rng.sample(lines[:6000], 45) + rng.sample(lines[6000:], 15):
        start = rng.choice([0, rng.randrange(len(line)), rng.randrange(len(line))])
        end = start + rng.choice([4, 9, 20, 60])
        patterns.append(("" if start else "^") + "".join(map(blur, line[start:end])) +
                        ("$" if end >= len(line) else ""))
    counts = store.cat(*(f"by-regex/{name(pattern)}/count" for pattern in patterns)).split()
    assert dict(zip(patterns, map(int, counts))) == {
        pattern: int(found(text, "-cP", "-e", pattern)) for pattern in patterns}


def test_chains_and_commas(corpus):
    store, text = corpus
    few = found(text, "-w", "1117838575")
    assert store.lines("by-substring/ernel/by-token/1117838575") == few != b""
    assert store.lines("not-prefix/kern/by-token/1117838575") == b""
    assert store.lines("by-prefix/pari,colo/not-substring/rrect") == found(
        found(text, "-E", "pari|colo"), "-v", "rrect")
    assert store.lines("by-regex/a,b") == found(text, "a,b")


def test_text_is_seen_as_characters(store, write):
    lines = [b"\x1b[31mred\x1b[0m alert\n", "Größe 5\n".encode(), b"bad \xff\xc3 byte\n",
             b"nul \0 byte\n", b"\n", b"dos\r\n"]
    store.ingest(write("a.log", b"".join(lines)))
    for path, wanted in [("by-regex/^ red  alert$", [0]), ("by-regex/31m", []),
                         ("by-substring/31m", []), ("by-prefix/red", [0]),
                         ("by-regex/^Gr..e", [1]), ("by-regex/(?i)GRÖ", [1]),
                         ("by-substring/RÖß", [1]), ("by-prefix/ße", []),
                         ("by-regex/^bad.*byte$", [2]), (r"by-regex/l \x00 b", [3]),
                         ("by-substring/%00", [3]), ("by-regex/^$", [4]),
                         (r"by-regex/dos\r$", [5])]:
        assert store.lines(path) == b"".join(lines[i] for i in wanted), path


def test_refusals_say_why(store, write):
    store.ingest(write("a.log", "fine\n" + "a" * 60 + "!\n" + "xy" * 2000000 + "\n"))
    assert "offset 3: missing closing parenthesis" in store.refusal("by-regex/a(b/count")
    for key in "by-regex", "not-regex":
        assert "a.log:2: the regex passed the match limit" in store.refusal(
            rf"{key}/(a+)+\1$/count")
    assert "a.log:3: the regex passed the heap limit" in store.refusal(
        r"by-regex/^(x|y)+\1?$/count")
    # Without a backreference, nothing needs to backtrack.
    assert [store.count(f"by-regex/{regex}") for regex in ("(a+)+$", "^(x|y)+$")] == [0, 1]
    assert store.count("by-regex/^[xy]+$") == 1
    for value in "x", "-1", "1,2", "1.5":
        assert "number of lines" in store.refusal(f"all/context/{value}/count")
    store.refusal("by-context/1/count")
    store.refusal("regex/a/count")
    with store.mount() as mnt:
        for path in "by-regex/a(b", "all/context/x":
            with pytest.raises(OSError) as refusal:
                os.stat(mnt / path)
            assert refusal.value.errno == errno.EINVAL


def test_context_is_grep_C_in_each_source(store, write):
    """The sources grow in turns, often from the middle of a line, which is then replaced."""
    rng = random.Random(7)
    texts = {source: "".join(f"{source} {i} {'hit' if rng.random() < 0.06 else 'miss'} .\n"
                             for i in range(150)) for source in ("one", "two", "three")}
    for step in range(1, 21):
        store.ingest(*(write(source, text[:len(text) * step // 20])
                       for source, text in texts.items()))
    everything = store.lines().splitlines(keepends=True)
    for distance in 0, 1, 2, 9, 1000:
        wanted = {line for text in texts.values() for line in
                  found(text, f"-C{distance}", "hit").splitlines(keepends=True)}
        assert store.lines(f"by-token/hit/context/{distance}") == b"".join(
            line for line in everything if line in wanted)
    assert store.lines("by-token/hit/context/1/context/2") == store.lines("by-token/hit/context/3")
    assert store.lines("by-token/hit/context/2/not-token/hit") == found(
        store.lines("by-token/hit/context/2"), "-v", "hit") != b""
    assert store.count("by-token/nothing/context/5") == 0
    assert store.count("all/context/5") == store.count(f"by-token/hit/context/{2 ** 64 - 1}") == 450


def test_a_later_hit_adds_earlier_lines(store, write):
    store.ingest(write("a.log", "1\n2\n3\n"))
    with store.mount() as mnt:
        lines = mnt / "by-token/hit/context/2/lines"
        assert lines.read_text() == ""
        store.ingest(write("a.log", "1\n2\n3\nhit\n"))
        wait_until(lambda: lines.read_text() == "2\n3\nhit\n", "the context appears")


@pytest.mark.parametrize("text", [("a" * 19 + "! ") * 5 + "\n", ("a" * 19 + "! ") * 100000 + "\n"],
                         ids=["many lines", "one line"])
def test_a_slow_regex_is_interrupted_while_others_read(store, write, text):
    """Left alone, either would take minutes, with no place that passes the match limit."""
    store.ingest(write("a.log", text * (6400000 // len(text)) + "quick\n"))
    with store.mount() as mnt:
        slow = subprocess.Popen(["cat", mnt / r"by-regex/(a+)+\1$/count"],
                                stdout=subprocess.DEVNULL)
        try:
            waits_in = Path(f"/proc/{slow.pid}/wchan")
            wait_until(lambda: waits_in.read_text() != "0", "the reader waits")
            for word in "quick", "uick", "ick":
                assert (mnt / f"by-substring/{word}/lines").read_text() == "quick\n"
                assert (mnt / f"by-regex/{word}/count").read_text() == "1\n"
            assert slow.poll() is None
            slow.send_signal(signal.SIGINT)
            assert slow.wait(TIMEOUT / 4) == -signal.SIGINT
        finally:
            slow.kill()


def test_numbers_in_families_are_found_as_grep_finds_them(store, write):
    """Lines that differ only in digits are stored as a stencil and packed digits."""
    rng = random.Random(8)
    forms = ("core.{d}", "at 0x{x} mask {X}", "id={x}{x}{x} n{d}x{d}", "{X}_{d} é {d}", "_{d}:{d}",
             "cn{d} ib{n} DEAD{X}beef")

    def fill(form):
        return re.sub("{(.)}", lambda m: "".join(rng.choices(*{
            "d": ("0123456789",), "x": ("0123456789abcdef",), "X": ("0123456789ABCDEF",),
            "n": ("01",)}[m[1]], k=1 if m[1] == "n" else rng.choice((3, 7)))), form)

    lines = [fill(rng.choice(forms)) for _ in range(4000)]
    store.ingest(write("numbers", "\n".join(lines) + "\n"))
    assert store.lines().decode().splitlines() == lines
    patterns = {"token": r"\b{}\b", "prefix": r"\b{}", "substring": "{}"}
    paths, expected = [], []
    for key in list(patterns) * 60:
        token = rng.choice(re.findall(r"\w+", rng.choice(lines)))
        start = rng.randrange(len(token)) if key == "substring" else 0
        part = token if key == "token" else token[start:rng.randint(start + 1, len(token))]
        pattern = re.compile(patterns[key].format(part), re.IGNORECASE)
        paths.append(f"by-{key}/{part.swapcase()}/lines")
        expected += [line for line in lines if pattern.search(line)]
    assert store.cat(*paths).decode().splitlines() == expected
