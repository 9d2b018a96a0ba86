"""The suite for WordPiece: how much text one thread turns into `pieces`."""
import resource
import shutil
import statistics
import subprocess

from .process import Failure, Pipeline, answer, timed
from .report import figure, print_table
from .trial import Trial, note

SIZES = (1_000, 8_192, 30_000)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def processor_seconds(pipeline: Pipeline) -> float:
    """User and system time, summed over all threads."""
    before = children_seconds()
    timed(pipeline)
    return children_seconds() - before


def run(trial: Trial) -> None:
    # A copy, as what is learned would change what the other suites measure.
    store = shutil.copytree(trial.store.path, trial.scratch / "learned")

    def cat(path: str) -> Pipeline:
        return [[trial.program, "cat", store, path]]

    text = answer(cat("all/lines"))
    rows = [["Vocabulary", "learn, s", "Output, MB", "pieces, s", "MB/s a thread"]]
    for size in SIZES:
        note(f"learning {size:,} pieces and timing all/pieces")
        before = children_seconds()
        subprocess.run([trial.program, "learn", store, "--size", str(size)], check=True,
                       stdout=subprocess.DEVNULL)
        learning = children_seconds() - before
        pieces = answer(cat("all/pieces"))
        if pieces.lines != text.lines:
            raise Failure(f"pieces has {pieces.lines:,} rows for {text.lines:,} lines")
        seconds = statistics.median(processor_seconds(cat("all/pieces"))
                                    for _ in range(trial.options.rounds))
        rows.append([f"{answer(cat('vocab.txt')).lines:,}", figure(learning),
                     figure(pieces.size / 1e6), figure(seconds), figure(text.size / 1e6 / seconds)])
    shutil.rmtree(store)
    print_table(f"tallyfs cat STORE all/pieces of {figure(text.size / 1e6)} MB of text, in "
                f"processor time of all threads: median of {trial.options.rounds}.", rows,
                text_columns=0)
