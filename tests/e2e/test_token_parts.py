"""Parts of tokens, which are found by the table of words and the letters of each block."""
import random
import re
from urllib.parse import quote

from support import Store, write_file

WORDS = ["timeout", "Timer", "runtime", "eth0", "sda12", "größe", "\u212aelvin", "out_of_memory"]


def number(rng, n):
    """Each stretch of the log has its own kind, so most blocks lack most letters."""
    value = rng.randrange(10 ** rng.randrange(3, 9))
    return [f"{value}", f"0x{value:x}", f"{value:X}0", f"{value}ms", f"timer{value}",
            f"{value}größe", f"{value}_out"][n // 3000 % 7]


def test_a_part_is_found_in_words_and_in_numbers(tmp_path):
    rng = random.Random(1)
    lines = [" ".join([rng.choice(WORDS), *(number(rng, n) for _ in range(rng.randrange(1, 5)))])
             for n in range(21000)]
    store = Store(tmp_path / "store")
    store.ingest(write_file(tmp_path / "a.log", "".join(line + "\n" for line in lines)))
    folded = [line.lower() for line in lines]
    parts = {"time", "ime", "kel", "_o", "öß", "th0", "a12", "imer1", "x1f", "7ms", "123"}
    while len(parts) < 60:
        token = rng.choice(re.findall(r"\w+", rng.choice(folded)))
        start = rng.randrange(len(token))
        parts.add(token[start:start + rng.randrange(1, 6)])
    for part in sorted(parts):
        expected = "".join(line + "\n" for line, text in zip(lines, folded) if part in text)
        assert store.cat(f"by-substring/{quote(part)}/lines") == expected.encode(), part
    for phrase in ("timeout timer1", "eth0 0x1", "runtime 12", "sda12 9"):
        expected = sum(phrase in text for text in folded)
        assert expected and int(store.cat(f"by-substring/{quote(phrase)}/count")) == expected


def test_a_part_is_found_in_fractions_of_any_width(tmp_path):
    rng = random.Random(2)
    lines = [f"2026-03-01T10:20:30.{''.join(rng.choices('0457', k=rng.choice((1, 3, 6, 9))))}"
             f"{rng.choice(('Z', '+01:00'))} cn sshd: up" for _ in range(3000)]
    store = Store(tmp_path / "store")
    store.ingest(write_file(tmp_path / "a.log", "".join(line + "\n" for line in lines)))
    for _ in range(15):
        part = "".join(rng.choices("0457", k=rng.randrange(1, 7))) + rng.choice(("", "", "Z"))
        for path, pattern in ((f"by-substring/{part}", part), (f"by-token/{part}", rf"\b{part}\b"),
                              (f"by-substring/30.{part}", rf"30\.{part}")):
            expected = "".join(line + "\n" for line in lines if re.search(pattern, line))
            assert store.cat(f"{path}/lines") == expected.encode(), path
