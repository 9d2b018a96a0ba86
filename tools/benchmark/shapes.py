"""Makes the log of each shape."""
import contextlib
import random
import tempfile
from pathlib import Path
from typing import Optional

from . import corpus
from .trial import note

SHAPES = ["bursty", "shuffled"]
PILE_BYTES = 64 << 20


def source(file: Optional[Path], lines: int, seed: int, directory: Path) -> Path:
    """The lines before any shuffling: those of `file`, or else generated ones."""
    if file:
        return file.resolve()
    path = directory / f"generated-{lines}.log"
    if not path.exists():
        note(f"generating {path.name}")
        corpus.generate(path, lines, seed)
    return path


def shuffle(log: Path, path: Path, seed: int) -> None:
    """Deals the lines to piles that fit in memory, and shuffles each: any order is as likely."""
    rng = random.Random(seed)
    with contextlib.ExitStack() as stack, open(log, "rb") as lines, open(path, "wb") as out:
        piles = [stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                 for _ in range(log.stat().st_size // PILE_BYTES + 1)]
        for line in lines:
            rng.choice(piles).write(line if line.endswith(b"\n") else line + b"\n")
        for pile in piles:
            pile.seek(0)
            dealt = pile.readlines()
            pile.close()
            rng.shuffle(dealt)
            out.writelines(dealt)


def arrange(shape: str, log: Path, seed: int, directory: Path) -> Path:
    if shape != "shuffled":
        return log
    note(f"shuffling {log.name}")
    path = Path(tempfile.mkdtemp(dir=directory)) / f"shuffled-{log.name}"
    shuffle(log, path, seed)
    return path
