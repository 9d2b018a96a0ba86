"""Several threads read a large file by ranges, and must store what a single one does."""
import random
import time

from support import Store


def odd_log(seed):
    """Stretches of very unlike lines, some too short and dense for samples to notice."""
    rng = random.Random(seed)
    lines, second = [], 364 * 86400
    for stretch in range(24):
        for _ in range(rng.randrange(500, 3000)):
            second += rng.randrange(20)
            stamp = time.strftime("%b %e %H:%M:%S", time.gmtime(second))
            lines.append(f"{stamp} cn{rng.randrange(9 + stretch)} kernel: "
                         + "link " * rng.randrange(1 + stretch % 5 * 9))
        lines += rng.choices(["", "\r", "x", " at f()"], k=rng.choice([1, 900, 30000]))
        lines.append("y" * rng.choice([2047, 32768, 140000]))
        if stretch == 5:
            lines += [""] * 140000
        if stretch == 11:
            lines += ["z" * 2500000, "Feb 30 00:00:00 cn1 kernel: no such day"]
    return "\n".join(lines).encode()


def test_ranges_store_what_one_reader_does(tmp_path, write):
    text = odd_log(1)
    path = write("messages", text)
    one = Store(tmp_path / "one")
    warnings = one.ingest(path, "--year", 2025, "--threads", 1).err
    events = one.cat("all/events")
    assert "impossible date" in warnings
    for threads in (2, 32):
        many = Store(tmp_path / f"many{threads}")
        said = many.ingest(path, "--year", 2025, "--threads", threads).err
        assert said == warnings
        assert many.lines() == text + b"\n"
        assert many.cat("all/events") == events


def test_a_file_read_by_ranges_is_known_again(store, write):
    text = odd_log(2)
    for size, threads in ((len(text) // 3, 32), (len(text) // 2, 1), (len(text), 3), (3000000, 2)):
        store.ingest(write("messages", text[:size]), "--threads", threads)
    assert store.lines() == text + b"\n"

    changed = text.replace(b"kernel", b"Kernel", 1000).replace(b"Kernel", b"kernel", 999)
    store.ingest(write("messages", changed), "--threads", 3)
    assert store.lines() == text + b"\n" + next(
        line for line in changed.split(b"\n") if b"Kernel" in line) + b"\n"
