"""The suite for by-substring and by-regex, on literals that are rare but no whole token."""
import os
import re
from collections import Counter

from .census import sample_blocks
from .contestants import RIPGREP, SEARCH, lines_path
from .process import answer, output
from .reads import Race, run_races
from .trial import Trial, note

WORD = re.compile(rb"(?<= )[A-Za-z][a-z]{6,}(?=[ .,:])")


def middle(word: str) -> str:
    cut = 2 if len(word) >= 10 else 1 if len(word) >= 3 else 0
    return word[cut:len(word) - cut]


def piece_of_rare_word(trial: Trial) -> str:
    """Of a word as in prose. A few of the sample's rarest are counted in the whole log."""
    counts = Counter(word.decode().lower() for block in sample_blocks(trial.unshuffled)
                     for word in WORD.findall(b"\n".join(block)))
    words = sorted(counts, key=lambda word: (counts[word], word))
    return min(map(middle, words[:8]), default="",
               key=lambda piece: answer([[*SEARCH, "-iF", "-e", piece, trial.log]]).lines)


def races_for(trial: Trial, name: str, piece: str) -> list[Race]:
    """The regex has the log's own spelling, as ripgrep is faster where case matters."""
    spellings = output([[*SEARCH, "-ioF", "-m1", "-e", piece, trial.unshuffled]]).splitlines()
    regex = rf"\w+{re.escape(os.fsdecode(spellings[0]) if spellings else piece)}[0-9A-Za-z]+"
    return [Race(f"in {name}", lines_path("substring", [piece]),
                 {RIPGREP.name: [[*SEARCH, "-iF", "-e", piece, trial.log]]}),
            Race(f"regex, {name}", lines_path("regex", [regex]),
                 {RIPGREP.name: [[*SEARCH, "-e", regex, trial.log]]})]


def run(trial: Trial) -> None:
    races = races_for(trial, "token", middle(trial.query("rare")[0]))
    if piece := piece_of_rare_word(trial):
        races += races_for(trial, "word", piece)
    else:
        note("the log has no long word of letters")
    trial.figures["pattern"] = min(times[RIPGREP.name] / times["tallyfs"]
                                   for times in run_races(trial, races).values())
