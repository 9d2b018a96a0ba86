"""Where text comes from: pipes, compressed files, archives and directories; and odd text."""
import gzip
import random

import pytest

import logs
from support import Store

A, B = logs.generate(500, 1), logs.generate(500, 2)
ODD = {
    "crlf": b"one two\r\nthree\r\n\r\n",
    "lone cr": b"10%\r20%\rdone two\n",
    "nul": A + b"one\0two\n\0\0\0\n" + B,
    "nul in a short file": b"first line\none\0two\nlast line\n",
    "invalid utf-8": b"caf\xe9 two \xff\xfe\n\xc3\n\xed\xa0\x80 \xf0\x9f\n",
    "byte order mark": b"\xef\xbb\xbfone two\n",
    "blank lines": b"\n\n two\n\n",
    "no final lf": b"one\ntwo",
}


@pytest.mark.parametrize("kind", ODD)
def test_odd_text_reads_back_unchanged(store, write, kind):
    text = logs.terminated(ODD[kind])
    store.ingest(write("a.log", ODD[kind]))
    assert store.lines("by-source/a.log") == text
    assert store.count() == text.count(b"\n")
    assert store.lines("by-token/two") == b"".join(x for x in logs.split(text) if b"two" in x)


def test_an_empty_file_is_an_empty_source(store, write):
    store.ingest(write("a.log", ""))
    assert store.ls("by-source") == ["a.log"]
    assert (store.lines("by-source/a.log"), store.count()) == (b"", 0)


@pytest.mark.parametrize("unit", [b"x", b"some words "])
def test_a_10_mb_line(store, write, unit):
    line = unit * (10_000_000 // len(unit)) + b" needle\n"
    store.ingest(write("a.log", A + line + B))
    assert store.lines() == A + line + B
    assert store.lines("by-token/needle") == line


def test_standard_input(store):
    store.ingest("-", stdin=A)
    [name] = store.ls("by-source")
    assert store.lines(f"by-source/{name}") == A


def test_named_standard_input_is_safe_to_repeat(store):
    for text in (A, A, A + B):
        store.ingest("--name", "dmesg", "-", stdin=text)
    assert (store.ls("by-source"), store.lines()) == (["dmesg"], A + B)


def test_name_renames_a_file(store, write):
    store.ingest(write("a.log", A), "--name", "console")
    assert (store.ls("by-source"), store.lines("by-source/console")) == (["console"], A)


@pytest.mark.parametrize("suffix", logs.COMPRESSORS)
def test_compressed(store, write, suffix):
    compress = logs.COMPRESSORS[suffix]
    c, d, e = (logs.generate(50, seed) for seed in (7, 8, 9))
    store.ingest(write(f"a.log.{suffix}", compress(c)), write(f"empty.{suffix}", compress(b"")),
                 write(f"joined.{suffix}", compress(A) + compress(B)), write("plain", compress(d)))
    store.ingest("--name", "pipe", "-", stdin=compress(e))
    expected = {"a.log": c, "empty": b"", "joined": A + B, "plain": d, "pipe": e}
    assert {name: store.lines(f"by-source/{name}") for name in store.ls("by-source")} == expected


@pytest.mark.parametrize("suffix", ["", *logs.COMPRESSORS])
def test_tar(store, write, suffix):
    archive = logs.tar({"log/kern.log": B, "log/kern.log.1.gz": gzip.compress(A), "note": b"hi\n"})
    path = write(f"logs.tar.{suffix}".rstrip("."), logs.COMPRESSORS.get(suffix, bytes)(archive))
    store.ingest(path)
    store.ingest(path)
    kern, note = sorted(store.ls("by-source"))
    assert kern.endswith("log%2Fkern.log") and note.endswith("note")
    assert store.lines(f"by-source/{kern}") == A + B
    assert store.count() == 1001


def test_a_store_inside_the_directory_is_not_ingested(write, inputs):
    write("a.log", A)
    store = Store(inputs / "store")
    store.ingest(inputs)
    store.ingest(inputs)
    assert store.ls("by-source") == ["a.log"]


def test_a_symlink_loop_ends(store, write, inputs):
    write("sub/a.log", A)
    (inputs / "sub/up").symlink_to("..")
    store.ingest(inputs)
    assert store.lines() == A


def test_many_small_files(store, write, inputs):
    texts = {f"f{n}.out": f"result {n}\n".encode() for n in range(1500)}
    for name, text in texts.items():
        write(name, text)
    store.ingest(inputs)
    assert sorted(store.ls("by-source")) == sorted(texts)
    assert store.cat(*(f"by-source/{name}/lines" for name in texts)) == b"".join(texts.values())


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_do_not_change_the_result(store, write, threads):
    rng = random.Random(1)
    lines = [b"line %d %s\n" % (n, rng.choice((b"odd", b"even"))) for n in range(200_000)]
    store.ingest("--threads", threads, write("a.log", b"".join(lines)), write("b.log", B))
    assert store.lines() == b"".join(lines) + B
    assert store.lines("by-token/odd") == b"".join(x for x in lines if x.endswith(b"odd\n"))


def test_files_that_are_opened_ahead_read_as_they_do_in_their_turn(tmp_path, inputs, write):
    kinds = [b"May  2 10:00:00 c%d app[1]: error: a\n", b'{"ts":1714644000,"host":"c%d","msg":"b"}',
             b"host,cycles\nc%d,7\n", b"step %d\n" + b"Warning: c\n" * 700, b"%d\0\n"]
    for n in range(300):
        text = kinds[n % len(kinds)] % n
        write(f"{n}.gz" if n % 7 == 0 else f"{n}", gzip.compress(text) if n % 7 == 0 else text)
    alone, ahead = Store(tmp_path / "alone"), Store(tmp_path / "ahead")
    alone.ingest("--threads", 1, inputs)
    ahead.ingest("--threads", 4, inputs)
    assert ahead.count("by-level/error") == ahead.count("by-token/msg") == 60
    assert ahead.count("by-level/warning") == 60 * 700
    for path in "all/lines", "by-regex/c[0-9]/events.jsonl", "metrics/runs.tsv":
        assert ahead.cat(path) == alone.cat(path)


def test_workers_take_turns_at_text_whose_words_never_repeat(store, write):
    letters = bytes(b"abcdefghijklmnopqrstuvwxyz    \n"[i % 31] for i in range(256))
    text = random.Random(1).randbytes(5 << 20).translate(letters) + b"\n"
    store.ingest(write("a.log", text), "--threads", 16)
    assert store.lines() == text
    assert store.count("by-token/abc") == sum(b"abc" in line.split() for line in text.split(b"\n"))
