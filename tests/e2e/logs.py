"""Generated logs, and queries sampled from any text."""
import bz2
import gzip
import io
import lzma
import random
import re
import tarfile

from support import run

WORDS = ("link flap parity ECC error Error corrected node down up retry DIMM_A1 timeout mount "
         "a I x86_64 mlx5_0 ib0 core.1165 R02-M1 c++ 50% a,b /dev/sda1 (null) -1 ...").split()

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: run("zstd", "-c", stdin=data).out,
}


def generate(count, seed=1):
    """A syslog with repeated words, rare numbers and bursts. No two seeds share a first line."""
    rng = random.Random(seed)
    lines = []
    while len(lines) < count:
        message = " ".join(rng.choices(WORDS, k=rng.randint(1, 6)))
        for _ in range(rng.choice((1, 1, 1, 2, 30))):
            n = len(lines)
            lines.append(f"2026-03-01T{n // 36000 % 24:02}:{n // 600 % 60:02}:{n // 10 % 60:02}Z "
                         f"cn{rng.randrange(200):03} app[{seed}]: {message} "
                         f"addr=0x{rng.getrandbits(32):08x} seq {n}\n")
    return "".join(lines[:count]).encode()


def split(text):
    """Lines with their LF. Unlike splitlines(), CR ends none."""
    return io.BytesIO(text).readlines()


def terminated(text):
    return text if text.endswith(b"\n") or not text else text + b"\n"


def tar(members):
    """An archive of {name: bytes}."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def by_token(phrase):
    """The selection of a phrase (bytes), with every byte escaped that could mean something."""
    escaped = re.sub(rb"^[.-]|[^ -~]|[/,+%]", lambda m: b"%%%02X" % m[0][0], phrase)
    return "by-token/" + escaped.decode()


def sample_phrases(text, count, seed=1):
    """Words, runs of words and arbitrary pieces of the text's lines, in changing case."""
    rng = random.Random(seed)
    lines = [line for line in text.split(b"\n") if re.search(rb"\w", line)]
    phrases = set()
    for _ in range(count * 3 if lines else 0):
        line = rng.choice(lines)
        spans = [m.span() for m in re.finditer(rb"\w+", line)]
        first = rng.randrange(len(spans))
        last = min(first + rng.choice((0, 0, 0, 1, 1, 2, 4)), len(spans) - 1)
        start = max(0, spans[first][0] + rng.choice((0, 0, 0, 0, -1, 1)))
        end = spans[last][1] + rng.choice((0, 0, 0, 0, -1, 1))
        phrase = rng.choice((bytes, bytes.lower, bytes.upper))(line[start:end])
        if re.fullmatch(rb"[\t -~]{1,60}", phrase):
            phrases.add(phrase)
        if len(phrases) == count:
            break
    return sorted(phrases)
