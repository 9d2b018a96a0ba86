"""Real and generated logs read back unchanged, and by-token agrees with `grep -aiwF`."""
import gzip
import re

import pytest

import logs
from support import SHARED, run

REAL = sorted(str(p.relative_to(SHARED)) for p in SHARED.glob("logs/**/*") if p.is_file())
ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


def decompressed(path):
    if path.suffix == ".zst":
        return run("zstd", "-dc", path).out
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def as_grep_should_see(text):
    """The text without escapes, and with `_` for each letter or digit outside ASCII.

    So grep can run in the C locale, where it is fast and the same on every system.
    """
    def mask(match):
        return "_" if match[0].isalpha() or match[0].isdecimal() else match[0]

    plain = ESCAPE.sub(b" ", text).decode(errors="surrogateescape")
    return re.sub(r"[^\x00-\x7f]", mask, plain).encode(errors="surrogateescape")


def assert_agrees_with_grep(store, text, scratch, samples):
    seen = as_grep_should_see(text)
    scratch.write_bytes(seen)
    lines = logs.split(logs.terminated(text))
    ascii_lines = b"".join(line for line in logs.split(ESCAPE.sub(b" ", text)) if line.isascii())
    phrases = logs.sample_phrases(ascii_lines, samples)
    assert phrases

    def grep(phrase):
        if seen == text:
            return run("grep", "-aiwF", "-e", phrase, scratch, status=(0, 1)).out
        found = run("grep", "-naiwF", "-e", phrase, scratch, status=(0, 1)).out
        return b"".join(lines[int(n) - 1] for n in re.findall(rb"(?m)^(\d+):", found))

    expected = {logs.by_token(phrase): grep(phrase) for phrase in phrases}
    counts = store.cat(*(f"{selection}/count" for selection in expected)).split()
    assert dict(zip(expected, map(int, counts))) == {s: t.count(b"\n") for s, t in expected.items()}
    assert store.cat(*(f"{s}/lines" for s in expected)) == b"".join(expected.values())


@pytest.mark.parametrize("name", REAL or ["none"])
def test_real_log(shared, store, tmp_path, name):
    text = decompressed(shared / name)
    store.ingest(shared / name)
    [source] = store.ls("by-source")
    assert (shared / name).name.startswith(source)
    assert store.lines(f"by-source/{source}") == logs.terminated(text)
    # Loghub's tables repeat the words of the logs beside them.
    samples = 30 if "_structured" in name else 200
    assert_agrees_with_grep(store, text, tmp_path / "seen", samples)


@pytest.mark.parametrize("count, samples", [(1, 50), (3000, 400), (140_000, 40)])
def test_generated_log(store, write, tmp_path, count, samples):
    text = logs.generate(count)
    store.ingest(write("gen.log", text))
    assert store.lines("by-source/gen.log") == text
    assert store.count() == count
    assert_agrees_with_grep(store, text, tmp_path / "seen", samples)


def test_log_stored_in_many_batches(store, write, tmp_path):
    lines = logs.split(logs.generate(2000))
    for end in (1, 2, 50, 51, 700, 1999, 2000):
        store.ingest(write("gen.log", b"".join(lines[:end])))
    assert_agrees_with_grep(store, b"".join(lines), tmp_path / "seen", 200)
