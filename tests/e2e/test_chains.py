"""Random chains of keys against a filter in Python that knows how each line was made."""
import random
import re
from collections import namedtuple
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

import pytest

from support import Store, write_file

Line = namedtuple("Line", "text time host level source number")
HOSTS = [f"cn{n:02}" for n in range(1, 13)] + ["login", "io-1"]
LEVELS = ["debug", "info", "warning", "error", "fatal"]
SEVERITY = {"debug": 7, "info": 6, "warning": 4, "error": 3, "fatal": 2}
WORDS = "ecc ECC link flap parity core.1165 0x1f 42 042 retry mlx5_0 cn04 c++ über".split()
START = datetime(2024, 5, 1, 22, tzinfo=timezone.utc)
SOURCES = ["a.log", "b.log", "c.log"]


def make_line(rng, source, before):
    number = before.number + 1 if before else 1
    message = " ".join(rng.choices(WORDS, k=rng.randint(1, 4)))
    if rng.random() < 0.05 or (source == "c.log" and number < 3):
        time, host = (before.time, before.host) if before else (None, None)
        return Line(f"    {message}", time, host, "unknown", source, number)
    time = START + timedelta(seconds=number * 5 + rng.randint(-600, 600),
                             milliseconds=rng.choice([42, 420, rng.randrange(1000)]))
    host, level = rng.choice(HOSTS), rng.choice(LEVELS)
    stamp = time.isoformat(timespec="milliseconds")
    stamp = stamp.replace("+00:00", "Z") if source == "a.log" else stamp
    return Line(f"<{8 + SEVERITY[level]}>1 {stamp} {host} app - - - {message}",
                time, host, level, source, number)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The sources grow by turns, so they interleave over several segments."""
    rng, root = random.Random(1), tmp_path_factory.mktemp("chains")
    store, files, arrival = Store(root / "store"), {name: [] for name in SOURCES}, []
    for _ in range(4):
        for name, lines in files.items():
            for _ in range(rng.randint(300, 1500)):
                lines.append(make_line(rng, name, lines[-1] if lines else None))
                arrival.append(lines[-1])
            write_file(root / "in" / name, "".join(line.text + "\n" for line in lines))
        store.ingest(root / "in")
    return store, arrival


def piece_of_a_line(rng, lines):
    text = rng.choice(lines).text
    start = rng.randrange(len(text))
    return text[start:start + rng.randint(1, 12)]


def text_key(before, after):
    def make(rng, lines):
        value = rng.choice([rng.choice(WORDS), piece_of_a_line(rng, lines),
                            rng.choice(re.findall(r"\w+", rng.choice(lines).text))])
        pattern = re.compile(before + re.escape(value) + after, re.IGNORECASE)
        return quote(value, safe="").replace(".", "%2E"), lambda line: pattern.search(line.text)
    return make


def regex_key(rng, _):
    value = rng.choice([r"ecc .*flap", r"\d{3}Z cn0[1-4]", r"(link|parity)$", r"^ +\w+ 0?42"])
    return quote(value, safe=""), lambda line: re.search(value, line.text)


def host_key(rng, _):
    low, high = sorted(rng.sample(range(1, 13), 2))
    value, hosts = rng.choice([(HOSTS[low], [HOSTS[low]]), ("login", ["login"]),
                               (f"cn{low:02}..cn{high:02}", HOSTS[low - 1:high]),
                               (f"cn[{low:02},{high:02}]", [HOSTS[low - 1], HOSTS[high - 1]])])
    return value, lambda line: line.host in hosts


def level_key(rng, _):
    n = rng.randrange(len(LEVELS))
    value, levels = rng.choice([(LEVELS[n], [LEVELS[n]]), (LEVELS[n] + "..", LEVELS[n:]),
                                ("unknown", ["unknown"])])
    return value, lambda line: line.level in levels


def time_key(rng, _):
    form = rng.choice(["%Y-%m-%d", "%Y-%m-%dT%H", "%Y-%m-%dT%H%M", "%Y-%m-%dT%H%M%S"])
    low, high = sorted((START + timedelta(seconds=rng.randrange(18_000))).strftime(form)
                       for _ in range(2))
    value, low, high = rng.choice([(low, low, low), (f"{low}..{high}", low, high),
                                   (f"{low}..", low, "9")])
    return value, lambda line: line.time and low <= line.time.strftime(form) <= high


def source_key(rng, _):
    name = rng.choice(SOURCES)
    return name, lambda line: line.source == name


def line_key(rng, _):
    low, high = sorted(rng.sample(range(1, 4000), 2))
    return f"{low}..{high}", lambda line: low <= line.number <= high


KEYS = {"token": text_key(r"(?<!\w)", r"(?!\w)"), "prefix": text_key(r"(?<!\w)", ""),
        "substring": text_key("", ""), "regex": regex_key, "host": host_key, "level": level_key,
        "time": time_key, "source": source_key, "line": line_key}


def random_chain(rng, lines):
    path, chosen = [], lines
    for _ in range(rng.randint(1, 4)):
        if path and rng.random() < 0.15:
            n = rng.randint(0, 3)
            near = {(line.source, line.number + d) for line in chosen for d in range(-n, n + 1)}
            path += ["context", str(n)]
            chosen = [line for line in lines if (line.source, line.number) in near]
            continue
        key, negated = rng.choice(list(KEYS)), rng.random() < 0.3
        values, tests = zip(*(KEYS[key](rng, lines)
                              for _ in range(1 if key == "regex" else rng.randint(1, 2))))
        path += [("not-" if negated else "by-") + key, ",".join(values)]
        chosen = [line for line in chosen if any(test(line) for test in tests) != negated]
    return "/".join(path), chosen


def row(line):
    time = line.time.isoformat(timespec="microseconds") if line.time else "-"
    return f"{time}\t{line.host or '-'}\t{line.level}\t{line.source}:{line.number}\t{line.text}\n"


@pytest.mark.parametrize("seed", range(3))
def test_chains_equal_a_filter_in_bytes_and_size(made, seed):
    store, lines = made
    rng, answered = random.Random(seed), 0
    rows = {line: row(line) for line in lines}
    with store.mount() as mnt:
        for _ in range(100):
            path, chosen = random_chain(rng, lines)
            in_time = sorted(chosen, key=lambda line: (not line.time, line.time or START))
            views = {"lines": "".join(line.text + "\n" for line in chosen),
                     "count": f"{len(chosen)}\n",
                     "events": "".join(rows[line] for line in chosen),
                     "timeline": "".join(rows[line] for line in in_time)}
            for name, text in views.items():
                assert (mnt / path / name).stat().st_size == len(text.encode()), f"{path}/{name}"
                assert (mnt / path / name).read_bytes() == text.encode(), f"{path}/{name}"
            answered += bool(chosen)
    assert answered > 50
