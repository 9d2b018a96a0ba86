"""A damaged store gives right bytes or an error, `check` names the damage, and --repair ends it.

DAMAGE_ROUNDS and DAMAGE_SEED in the environment make the random test longer or different.
"""
import errno
import itertools
import os
import random
import re
import shutil
import struct
import subprocess

import pytest
from logs import generate, split
from support import EXAMPLES, PROGRAM, Store, environment, tallyfs, write_file

PAGE = os.sysconf("SC_PAGESIZE")
ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 12))
VIEWS = ("all/lines", "all/count", "all/sources.tsv", "all/templates.tsv", "all/jobs.tsv",
         "by-token/flap/count", "by-token/seq/by-host/cn007/timeline", "by-source/b.log/lines",
         "by-source/grows.log/lines", "by-source/part3.log/count", "metrics/runs.tsv", "vocab.txt")
BIG = generate(70000)  # two segments


def copy(original, path):
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(original.path, path)
    return Store(path)


def check(store, *args, **options):
    return tallyfs("check", store.path, *args, **options)


def overwrite(store, offset, content):
    with open(store.path / "data.mdb", "r+b") as file:
        file.seek(offset)
        file.write(content)


def flip(store, offset, mask=1):
    overwrite(store, offset, bytes([(store.path / "data.mdb").read_bytes()[offset] ^ mask]))


def pages(data, *flags):
    """The offsets of LMDB's pages of these kinds: 1 branch, 2 leaf, 4 start of a large value."""
    return [at for at in range(2 * PAGE, len(data), PAGE)
            for number, _, kind in [struct.unpack_from("QHH", data, at)]
            if number == at // PAGE and kind in flags]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A small store with a bit of everything, written in many commits."""
    root = tmp_path_factory.mktemp("mixed")
    store = Store(root / "store")
    store.ingest(EXAMPLES, write_file(root / "b.log", generate(1500, seed=2)))
    store.ingest(*(write_file(root / f"part{n}.log", generate(3, seed=10 + n)) for n in range(60)))
    tallyfs("learn", store.path, "--from", "by-source/part1.log", "--size", "300")
    for n in range(1, 6):  # each replaces a last line that had no LF
        store.ingest(write_file(root / "grows.log", generate(50, seed=3)[:n * 333]))
    return store


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    root = tmp_path_factory.mktemp("big")
    store = Store(root / "store")
    store.ingest(write_file(root / "big.log", BIG))
    return store


@pytest.fixture
def victim(big, tmp_path):
    return copy(big, tmp_path / "store")


def spoil_text(store):
    """Damages a block in the first segment's text, which is most of its first third."""
    data = (store.path / "data.mdb").read_bytes()
    start = max(pages(data, 4), key=lambda at: struct.unpack_from("I", data, at + 12))
    flip(store, start + struct.unpack_from("I", data, start + 12)[0] * PAGE // 8)


def test_a_sound_store_passes(mixed, big):
    assert check(big).text == "ok: 70,000 lines in 2 segments\n"
    assert check(mixed, "--repair").text.startswith(f"ok: {mixed.count():,} lines")


def test_check_runs_beside_a_writer(store, write):
    store.ingest(write("a.log", "first\n"))
    script = 'for n in $(seq 8); do printf "$n\\nline " >>"$2"; "$0" ingest "$1" "$2"; done'
    with subprocess.Popen(["sh", "-ec", script, PROGRAM, store.path, write("b.log", "")],
                          env=environment(), stdout=subprocess.DEVNULL) as writer:
        while writer.poll() is None:
            check(store)
    assert writer.returncode == 0


def test_lost_lines_are_named_and_the_rest_is_kept(victim, write):
    spoil_text(victim)
    report = check(victim, status=1)
    found = re.search(r"big\.log: ([\d,]+) of lines (\d+)\.\.(\d+)", report.text).groups()
    count, first, last = (int(number.replace(",", "")) for number in found)
    lines = split(BIG)
    assert count < 3000 and "--repair" in report.err
    assert f"between {lines[first - 1][:19].decode()}" in report.text
    assert "damaged" in victim.refusal(f"by-line/{first}/lines")
    assert victim.lines(f"by-line/{last + 1}..70000") == b"".join(lines[last:])

    victim.ingest(write("new.log", "a new line\n"))
    check(victim, "--repair")
    check(victim)
    kept = set(split(victim.lines()))
    lost = [number for number, line in enumerate(lines, 1) if line not in kept]
    assert (len(lost), lost[0], lost[-1]) == (count, first, last)
    assert victim.lines() == b"".join(line for line in lines if line in kept) + b"a new line\n"
    assert victim.lines(f"by-line/{last + 1}") == lines[last]


def test_a_damaged_index_is_rebuilt_without_loss(victim):
    data = (victim.path / "data.mdb").read_bytes()
    start = max(pages(data, 4), key=lambda at: struct.unpack_from("I", data, at + 12))
    size = struct.unpack_from("I", data, start + 12)[0] * PAGE
    for tenth in (7, 6, 8, 5, 4):
        flip(victim, start + size * tenth // 10)
        if "index of its tokens" in check(victim, status=1).text:
            break
        flip(victim, start + size * tenth // 10)
    assert "no line is lost" in check(victim, status=1).err
    check(victim, "--repair")
    check(victim)
    assert victim.lines() == BIG


def numbers(data, at):
    """LEB128, each with the offset after it."""
    value = shift = 0
    for end in range(at, len(data)):
        value, shift = value | (data[end] & 127) << shift, shift + 7
        if data[end] < 128:
            yield value, end + 1
            value = shift = 0


def chunk_ends(store):
    """For a compacted store of one segment: where each chunk of each section ends in data.mdb."""
    data = (store.path / "data.mdb").read_bytes()
    start = 16 + max(pages(data, 4), key=lambda at: struct.unpack_from("I", data, at + 12))
    key = b"\x11\0\1" + bytes(16)  # of the descriptor's copy, after its length
    node = next(page + at for page in pages(data, 2)
                for at, in struct.iter_unpack(
                    "H", data[page + 16:page + struct.unpack_from("H", data, page + 12)[0]])
                if data.startswith(key, page + at + 6))
    value = node + 6 + len(key)
    end = value + struct.unpack_from("I", data, node)[0]
    *_, (_, at) = itertools.islice(numbers(data, value + 4 + 8), 17)  # the totals
    ends = {}
    while at < end:
        (section, _), (offset, _), (chunks, at) = itertools.islice(numbers(data, at), 3)
        at += 48 * (section >= 20)
        ends[section] = [start + n for n in struct.unpack_from(f">{chunks}I", data,
                                                               start + offset + 4)]
    return ends


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    """One segment with most sections. Its first pages of lines have no headers."""
    root = tmp_path_factory.mktemp("single")
    store = Store(root / "store")
    store.ingest(write_file(root / "plain.txt", "".join(f"step {n} of it\n" for n in range(2048))),
                 write_file(root / "gone.log", "gone\n"))
    tallyfs("forget", store.path, "--source", "gone.log")
    store.ingest(write_file(root / "b.log", generate(900, seed=2) + b"half a li"),
                 EXAMPLES / "cluster/sacct-P.txt", EXAMPLES / "stencil.csv")
    tallyfs("compact", store.path)
    return store


KEPT = {"jobs": "all/jobs.tsv", "counters": "metrics/runs.tsv", "sources": "all/sources.tsv",
        "templates": "all/templates.tsv", "tokens": "by-token/flap,step/count",
        "hosts": "all/hosts.tsv"}


@pytest.mark.parametrize("sections, changes", [
    ((1, 2, 5, 6, 7, 8, 10, 11, 12, 13), ()), ((9,), ()), ((16, 17, 18, 19), ()),
    ((21,), ()), ((22,), ()), ((0,), ("sources", "counters"))])
def test_readable_text_is_never_lost(single, tmp_path, sections, changes):
    store = copy(single, tmp_path / "store")
    ends = chunk_ends(store)
    for section in ends.keys() & sections:
        flip(store, ends[section][0] - 1)
    report = check(store, status=1)
    assert "no line is lost" in report.err
    assert "a repair keeps the text, but" in report.text or not changes
    check(store, "--repair")
    assert store.lines() == single.lines()
    changed = {name for name, view in KEPT.items() if store.cat(view) != single.cat(view)}
    assert changed == set(changes)
    if "sources" in changes:
        found, = store.ls("by-source")
        assert store.lines(f"by-source/{found}") == single.lines()
        tallyfs("forget", store.path, "--source", found)
        assert store.count() == 0


def test_a_header_without_holes_outlasts_its_flags(store, write):
    plain = "".join(f"2026-03-01 10:00:{n % 60:02} INFO step {n ** 5}\n" for n in range(1000))
    store.ingest(write("app.log", plain + "2026-03-01 10:01:00.25 INFO with a fraction\n"))
    tallyfs("compact", store.path)
    flip(store, chunk_ends(store)[16][0] - 1)
    assert "1 line is lost" in check(store, status=1).err
    check(store, "--repair")
    assert store.lines() == plain.encode()


@pytest.mark.parametrize("block", [0, 2])
def test_a_damaged_list_of_blocks_adds_no_loss(single, tmp_path, block):
    kept = []
    for chunks in [(3, block)], [(3, block), (2, 0)]:
        store = copy(single, tmp_path / "store")
        ends = chunk_ends(store)
        for section, index in chunks:
            flip(store, ends[section][index] - 1)
        check(store, "--repair")
        kept.append(store.lines())
    assert kept[0] == kept[1] and 0 < len(kept[0]) < len(single.lines())


def test_a_file_without_its_end_keeps_the_earlier_segments(victim, write):
    data = victim.path / "data.mdb"
    os.truncate(data, data.stat().st_size - 5 * PAGE - 1)
    assert "cut short" in check(victim, status=1).text
    kept = b"".join(split(BIG)[:60000])  # in the first segment
    assert victim.lines("by-time/2026-03-01T00") == b"".join(split(BIG)[:36000])
    assert "--repair" in victim.ingest(write("new.log", "new\n"), status=1).err
    check(victim, "--repair")
    assert victim.lines().startswith(kept)
    victim.ingest(write("new.log", "new\n"))
    check(victim)


def test_no_header_can_bring_back_an_older_commit(mixed, tmp_path):
    truth = mixed.cat("by-source/grows.log/lines")
    for field in (128, 144, PAGE + 128, PAGE + 144):  # each header's root and commit
        for mask in (1, 2):
            store = copy(mixed, tmp_path / "store")
            flip(store, field, mask)
            read = tallyfs("cat", store.path, "by-source/grows.log/lines", status=(0, 1))
            assert read.out == truth if read.status == 0 else "damaged" in read.err


@pytest.mark.parametrize("layout, machine", [(">QHHII", "64-bit big-endian"),
                                             ("<IHHII", "32-bit little-endian"),
                                             (">IHHII", "32-bit big-endian")])
def test_another_machines_store_is_not_called_damaged(store, write, layout, machine):
    store.ingest(write("a.log", "one\n"))
    overwrite(store, 0, struct.pack(layout + "I", 0, 0, 8, 0, 0xbeefc0de, 1))
    said = check(store, "--repair", status=1).err
    assert f"written on a {machine} machine" in said and "damaged" not in said


def damage(store, rng):
    data = (store.path / "data.mdb").read_bytes()
    page = rng.choice(pages(data, 1, 2) + [0, PAGE])
    kind = rng.choice(("any", "head", "tree", "tree", "zero", "noise", "cut"))
    if kind == "cut":
        os.truncate(store.path / "data.mdb", rng.randrange(len(data)))
    elif kind in ("zero", "noise"):
        at = rng.choice((page, rng.randrange(len(data) // PAGE) * PAGE))
        overwrite(store, at, bytes(PAGE) if kind == "zero" else rng.randbytes(PAGE))
    else:
        nodes = min(struct.unpack_from("H", data, page + 14)[0], PAGE - 1)
        for _ in range(rng.choice((1, 1, 4))):
            at = {"any": rng.randrange(len(data)), "head": page + rng.randrange(48),
                  "tree": page + (rng.randrange(nodes, PAGE) if nodes else rng.randrange(152))}
            flip(store, at[kind], rng.choice((1 << rng.randrange(8), 255)))
    return kind


def test_random_damage_gives_right_bytes_or_an_error(mixed, tmp_path, write):
    truth = {view: mixed.cat(view) for view in VIEWS}
    lines = set(split(truth["all/lines"])) | {b"a new line\n"}
    new = write("new.log", "a new line\n")
    first = int(os.environ.get("DAMAGE_SEED", 0))
    repaired = 0
    for seed in range(first, first + ROUNDS):
        store = copy(mixed, tmp_path / "store")
        case = f"seed {seed}: {damage(store, random.Random(seed))}"
        verdict = check(store, status=(0, 1))
        read = tallyfs("cat", store.path, *VIEWS, status=(0, 1))
        assert read.status <= verdict.status, case
        if read.status == 0:
            assert read.out == b"".join(truth.values()), case
        for view in VIEWS if read.status and "beyond repair" not in verdict.err else ():
            one = tallyfs("cat", store.path, view, status=(0, 1))
            assert truth[view].startswith(one.out), f"{case}: {view}"
            assert "damaged" in one.err if one.status else one.out == truth[view], f"{case}: {view}"

        added = store.ingest(new, status=(0, 1))
        assert added.status <= verdict.status, case
        if verdict.status and "beyond repair" not in verdict.err:
            if check(store, "--repair", status=(0, 1)).status:
                continue
            repaired += 1
            check(store)
            assert set(split(store.lines())) <= lines, case
            if "no line is lost" in verdict.err:
                assert store.lines().startswith(truth["all/lines"]), case
    print(f"{repaired} of {ROUNDS} repaired")
    assert repaired


def read_or_eio(path):
    try:
        return path.read_bytes()
    except OSError as error:
        assert error.errno == errno.EIO
        return None


@pytest.mark.parametrize("name, size", [("data.mdb", 300000), ("data.mdb", 0), ("lock.mdb", 0)])
def test_the_daemon_outlives_truncation(victim, name, size):
    with victim.mount() as mnt:
        assert (mnt / "all/count").read_text() == "70000\n"
        os.truncate(victim.path / name, size)
        assert read_or_eio(mnt / "all/lines") is None


def test_a_lock_file_spoilt_under_a_mount(victim, write):
    lock = victim.path / "lock.mdb"
    with victim.mount() as mnt:
        with open(lock, "r+b") as file:
            file.write(random.Random(1).randbytes(4096))
        assert read_or_eio(mnt / "all/lines") is None
        assert "lock.mdb is damaged" in check(victim, status=1).err
        lock.unlink()
        victim.ingest(write("new.log", "fresh\n"))
        assert (mnt / "by-token/fresh/lines").read_bytes() == b"fresh\n"


@pytest.mark.parametrize("content", [None, b"", b"\xff" * 99999], ids=["gone", "empty", "junk"])
def test_the_files_beside_the_data(store, write, content):
    def spoil(name):
        (store.path / name).unlink()
        if content is not None:
            (store.path / name).write_bytes(content)

    log = write("a.log", "one\n")
    store.ingest(log)
    spoil("lock.mdb")
    check(store)
    spoil("format")
    assert "tallyfs store 2" in store.ingest(log, status=1).err
    (store.path / "format").write_text("tallyfs store 2\n")
    assert store.lines() == b"one\n"
    spoil("data.mdb")
    assert "damaged" in store.ingest(log, status=1).err
    assert "restore a backup" in check(store, status=1).err
