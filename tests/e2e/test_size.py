"""The store is small, and numbers that it keeps in columns read back and are found as text."""
import random
import re
import subprocess

import pytest


def lines_with_terms(rng):
    """Addresses and times in variables, in a host, around a fraction and across a header's end."""
    def address():
        return f"10.{rng.randrange(3)}.{rng.randrange(12)}.{rng.choice((1, 25, 250))}"
    return {
        "plain.log": [f"from {address()} port {rng.randrange(900, 1200)}:11 took "
                      f"{rng.choice(('007', '1.50', '1e3', '-0', n))}" for n in range(3000)],
        "timed.log": [f"2026-03-01T10:{n // 60:02}:{n % 60:02}.{rng.choice((250, 100)):03}+01:00 "
                      f"cn1 sshd[{n}]: from {address()}" for n in range(600)],
        "hosts.log": [f"Mar  1 10:00:{n % 60:02} {address()} kernel: up {n}" for n in range(60)],
    }


@pytest.mark.parametrize("name", ["plain.log", "timed.log", "hosts.log"])
def test_joined_numbers_are_found_wherever_they_lie(store, write, name):
    lines = lines_with_terms(random.Random(1))[name]
    store.ingest(write(name, "".join(line + "\n" for line in lines)))
    assert store.lines().decode().splitlines() == lines
    for text in ("10.1.7.25", "1.7", "0.2.11.2", "07.250", "250+01:00", "10:00:07", "1000:11",
                 "1.50", "from 10.2.3.1", "1199", "007"):
        whole = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
        for key, expected in (("by-token", [line for line in lines if whole.search(line)]),
                              ("by-substring", [line for line in lines if text in line])):
            path = f"{key}/{text.replace('+', '%2B')}"
            assert store.lines(path).decode().splitlines() == expected, path


def test_a_log_with_ids_is_smaller_than_zstd_makes_it(store, write):
    rng = random.Random(2)
    log = write("requests.log", "".join(
        f'{{"id":"{rng.getrandbits(64):016x}",'
        f'"client":"10.0.{rng.randrange(9)}.{rng.randrange(99)}",'
        f'"status":{rng.choice((200, 200, 404))},"ms":{rng.expovariate(0.02):.3f},"n":{n}}}\n'
        for n in range(60_000)))
    store.ingest(log)
    packed = subprocess.run(["zstd", "-3", "-c", log], capture_output=True, check=True).stdout
    assert (store.path / "data.mdb").stat().st_size < len(packed)
