"""`learn`, `vocab.txt`, `pieces` and `by-piece`."""
import os
import random
import string
from urllib.parse import quote

import pytest

from support import Store, tallyfs, wait_until

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
SMALL = SPECIAL + list("[]:.-+_,/#%az") + list(string.digits) + [
    "##" + c for c in string.digits + "azs"] + [
    "err", "##or", "error", "cn", "##04", "link", "cafe", "mask", "un", "##k", "节", "点",
    "t", "##t", "12", "##12", "€", "##€", "never"]
WORDS = ["error", "ERRORS", "erra", "link", "Café", "cafe\u0301", "节点", "错", "er\x00ror",
         "li\u200bnk", "\x1b[31merror\x1b[0m", "error123", "a_z", "[MASK]", "[mask]", "MASK]",
         "UNK", "12€", "€", "#", "a,z/%41", "a" * 101, "xyz", "\u00a0", "\r", ""]
HOSTS = ["cn04", "cn12", "MASK", "[MASK", "MASK]", "UNK", "a.z-12", "link", "a["]
HEADER = r"^(?<time>\S+) \[?(?<host>\S+?)\]?(?: <|\[)(?<message>.*)"


def vocabulary(pieces):
    return "".join(piece + "\n" for piece in pieces)


def learn(store, *args, **options):
    return tallyfs("learn", store.path, *args, **options)


def rows(content):
    return content.split(b"\n")[:-1]


def odd_log(count):
    """Lines whose headers, hosts, fractions and messages meet in every way."""
    chance = random.Random(6)
    lines = []
    for n in range(count):
        fraction = str(chance.randrange(10 ** 9)).zfill(9)[:chance.choice([1, 3, 6, 9])]
        time = f"2026-12-25T11:44:{n // 50 % 60:02}.{fraction}{chance.choice(['Z', '+00:00'])}"
        host = chance.choice(["%s", "[%s]", "[%s", "%s]"]) % chance.choice(HOSTS)
        message = chance.choice([" ", " ", ""]).join(chance.choices(WORDS, k=chance.randrange(4)))
        lines.append(f"{time} {host}{chance.choice([' <', ' <', '['])}{message}\n".encode())
    return b"".join(lines) + b"broken \xff err\xffor\n\n"


@pytest.fixture
def odd(store, write):
    store.ingest(write("odd.log", odd_log(1500)), "--line-regex", HEADER)
    learn(store, "--vocab", write("vocab.txt", vocabulary(SMALL)))
    return store


def test_pieces_by_hand(store, write):
    store.ingest(write("a.log", "Errors: CAFÉ_link [MASK]\n\n节点 xyz cn04\n"))
    learn(store, "--vocab", write("vocab.txt", vocabulary(SMALL)))
    assert store.text("all/pieces") == "error ##s : cafe _ link [MASK]\n\n节 点 [UNK] cn ##04\n"


def test_pieces_do_not_depend_on_how_a_line_is_stored(odd, write, inputs, tmp_path):
    whole = Store(tmp_path / "whole")
    whole.ingest(inputs / "odd.log", "--line-regex", "^(?<message>.*)")
    learn(whole, "--vocab", inputs / "vocab.txt")
    assert "MASK" in odd.ls("by-host") and not whole.ls("by-host")
    assert odd.cat("all/pieces") == whole.cat("all/pieces")


def test_pieces_of_many_hosts(store, write):
    """More hosts than a reader first has room for, and some too long to be remembered."""
    names = [(f"cn{n}", " ##".join(["cn", *str(n)]).replace("##1 ##2", "##12")
              .replace("##0 ##4", "##04")) for n in range(5000)]
    hosts = [(name + ".a" * (n % 20), pieces + " . a" * (n % 20))
             for n, (name, pieces) in enumerate(names)] * 3
    store.ingest(write("a.log", "".join(f"{name} link\n" for name, _ in hosts)),
                 "--line-regex", r"^(?<host>\S+) (?<message>.*)")
    learn(store, "--vocab", write("vocab.txt", vocabulary(SMALL)))
    assert len(store.ls("by-host")) == 5000
    assert store.text("all/pieces").splitlines() == [f"{pieces} link" for _, pieces in hosts]


def test_by_piece_equals_a_filter_on_pieces(odd):
    assert odd.ls("by-piece") == [
        {"/": "%2F", ",": "%2C", ".": "%2E", "-": "%2D"}.get(piece, piece) for piece in SMALL]
    for within in ("all", "by-host/cn04", "by-line/7..9"):
        pairs = list(zip(rows(odd.lines(within)), rows(odd.cat(f"{within}/pieces"))))
        used = {piece for _, row in pairs for piece in row.decode().split()}
        asked = SMALL + ["absent", "ERROR", "##"]
        paths = [f"{within}/by-piece/{quote(piece, safe='').replace('.', '%2E')}/{file}"
                 for piece in asked for file in ("count", "lines")]
        found = iter(rows(odd.cat(*paths)))
        for piece in asked:
            wanted = [line for line, row in pairs if piece.encode() in row.split(b" ")]
            assert [next(found) for _ in range(int(next(found)))] == wanted, piece
        if within != "all":
            assert len(odd.ls(f"{within}/by-piece")) == len(used)
    assert odd.count("not-piece/error") + odd.count("by-piece/error") == odd.count()


def test_before_learn(store, write):
    store.ingest(write("a.log", "link flap on port one\n" * 5 + "link Q~\n"))
    assert not {"vocab.txt", "by-piece"} & set(store.ls())
    for path in ("vocab.txt", "by-piece/link/lines", "all/not-piece/link/lines"):
        assert "tallyfs learn" in store.refusal(path)
    first_use = store.cat("all/pieces")
    assert first_use.startswith(b"link flap on port one\n") and b"[UNK]" not in first_use
    learn(store)
    assert {"vocab.txt", "by-piece"} <= set(store.ls())
    assert store.cat("all/pieces") == first_use


def test_learns_the_messages_of_a_selection(store, write):
    store.ingest(write("a.log", "Dec 25 11:44:23 quux kernel: parity corrected\n" * 9),
                 write("b.log", "zebra crossing\n" * 9))
    learn(store, "--from", "/by-source/b.log/../a.log/", "--size", 300)
    pieces = store.text("vocab.txt").split("\n")[:-1]
    assert "parity" in pieces and "zebra" not in pieces and "quux" not in pieces
    assert len(pieces) == len(set(pieces)) <= 300
    assert b"[UNK]" not in store.cat("all/pieces")
    assert "from 9 lines of by-source/a.log" in store.text("status")


@pytest.mark.parametrize("content, reason", [
    (b"a\nb\n", "[UNK]"), (b"", "[UNK]"), (b"[UNK]\na\ncaf\xe9\n", "UTF-8")])
def test_a_bad_vocabulary_leaves_the_earlier_one(store, write, content, reason):
    store.ingest(write("a.log", "link\n"))
    learn(store, "--vocab", write("good.txt", "\ufeff[UNK]\r\nlink\r\n"))
    said = learn(store, "--vocab", write("bad.txt", content), status=1).err
    assert reason in said and "bad.txt" in said
    assert store.cat("vocab.txt") == b"[UNK]\nlink\n"
    assert store.cat("all/pieces") == b"link\n"


def test_refusals(store, write, inputs):
    assert "cannot open the store" in learn(store, status=1).err
    assert not store.path.exists()
    store.ingest(write("a.log", "link\n"))
    assert "no lines" in learn(store, "--from", "by-token/absent", status=1).err
    assert "not a selection" in learn(store, "--from", "by-token", status=1).err
    assert "b.log" in learn(store, "--from", "by-source/b.log", status=1).err
    assert "No such file" in learn(store, "--vocab", inputs / "absent", status=1).err
    assert "directory" in learn(store, "--vocab", inputs, status=1).err
    assert "exclude" in learn(store, "--vocab", "v", "--size", 500, status=2).err
    for size in ("0", "many", "99999999999"):
        assert "--size takes" in learn(store, "--size", size, status=2).err
    assert "vocab.txt" not in store.ls()


def test_a_running_mount_sees_a_new_vocabulary(store, write):
    store.ingest(write("a.log", "az\nza\n"))
    with store.mount() as mnt:
        assert "by-piece" not in os.listdir(mnt) and not (mnt / "vocab.txt").exists()
        learn(store, "--vocab", write("one.txt", "[UNK]\naz\n"))
        wait_until((mnt / "vocab.txt").exists, "the vocabulary shows")
        assert "by-piece" in os.listdir(mnt)
        assert (mnt / "by-piece/[UNK]/lines").read_text() == "za\n"
        with open(mnt / "all/pieces") as old:
            # Every file keeps its size.
            learn(store, "--vocab", write("two.txt", "[UNK]\nza\n"))
            wait_until(lambda: (mnt / "all/pieces").read_text() == "[UNK]\nza\n", "pieces change")
            assert (mnt / "all/pieces").stat().st_ino != os.fstat(old.fileno()).st_ino
            assert old.read() == "az\n[UNK]\n"
        wait_until(lambda: (mnt / "by-piece/[UNK]/lines").read_text() == "az\n", "lines change")
        assert os.listdir(mnt / "by-piece") == ["[UNK]", "za"]


def test_pieces_are_read_from_any_offset(store, write):
    numbers = range(70_000)  # two segments, and more strings than are remembered
    store.ingest(write("a.log", "".join(f"Link {n * 7919 % 50_000}\n" for n in numbers)))
    digits = list(string.digits)
    learn(store, "--vocab",
          write("v.txt", vocabulary(["[UNK]", "link"] + digits + ["##" + d for d in digits])))
    wanted = "".join(f"link {' ##'.join(str(n * 7919 % 50_000))}\n" for n in numbers).encode()
    with store.mount() as mnt, open(mnt / "all/pieces", "rb", buffering=0) as file:
        assert os.fstat(file.fileno()).st_size == len(wanted)
        for offset in (len(wanted) - 10, 1_000_001, 300_000):
            assert os.pread(file.fileno(), 5000, offset) == wanted[offset:offset + 5000]
        assert file.readall() == wanted


@pytest.mark.parametrize("text, answer", [("wordpiece/edge.txt", "edge.pieces"),
                                          ("BGL_2k.log", "BGL_2k.pieces")])
def test_pieces_equal_huggingface(store, shared, text, answer):
    store.ingest(next(shared.rglob(text)))
    vocab = shared / "wordpiece/bgl-vocab.txt"
    learn(store, "--vocab", vocab)
    assert store.cat("all/pieces") == (shared / "wordpiece" / answer).read_bytes()
    assert rows(store.cat("vocab.txt")) == vocab.read_bytes().splitlines()


def test_a_trained_vocabulary_is_as_good_as_huggingfaces(store, write, shared):
    messages = next(shared.rglob("BGL_2k.messages")).read_bytes().splitlines(keepends=True)
    store.ingest(write("first", b"".join(messages[:1500])),
                 write("last", b"".join(messages[1500:])))
    learn(store, "--from", "by-source/first", "--size", 1384)
    pieces = store.cat("by-source/last/pieces").split()
    assert len(rows(store.cat("vocab.txt"))) <= 1384 and b"[UNK]" not in pieces
    assert len(pieces) <= 1.85 * sum(not piece.startswith(b"##") for piece in pieces)
