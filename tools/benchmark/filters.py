"""The suite for programs that read a large view in small pieces, on a snapshot mount."""
from pathlib import Path

from .contestants import grep, lines_path
from .process import Command, Failure, answer, save, timed
from .reads import Times, medians
from .report import figure, milliseconds, print_table, ratio
from .trial import Trial, note

# They do little with a line, as more work would hide the cost of reading it.
FILTERS: dict[str, Command] = {
    "sed": ["sed", "-n", "1~1000p"],
    "awk": ["awk", "{ bytes += length($0) } END { print NR, bytes }"],
}
READS = ["first read", "second read"]


def check(trial: Trial, view: str, plain: Path) -> None:
    with trial.mount("-o", "snapshot") as mount:
        for command in (*FILTERS.values(), ["cat"]):
            if answer([[*command, mount.directory / view]]) != answer([[*command, plain]]):
                raise Failure(f"{command[0]} of {view} on a snapshot differs from grep's answer")


def time_filter(trial: Trial, command: Command, view: str, plain: Path) -> Times:
    note(f"timing {command[0]}")
    rounds: dict[str, list[float]] = {name: [] for name in ("plain", *READS)}
    for _ in range(trial.options.rounds):
        with trial.mount("-o", "snapshot") as mount:
            for read in READS:
                rounds[read].append(timed([[*command, mount.directory / view]]))
        rounds["plain"].append(timed([[*command, plain]]))
    return medians(rounds)


def run(trial: Trial) -> None:
    words, plain = trial.query("common"), trial.scratch / "plain"
    view = lines_path("token", words)
    save(grep(trial.log, words), plain)
    check(trial, view, plain)
    results = {name: time_filter(trial, command, view, plain) for name, command in FILTERS.items()}
    for read in READS:
        trial.figures[read] = min(times["plain"] / times[read] for times in results.values())
    print_table(f"{view} ({figure(plain.stat().st_size / 1e6)} MB) on a snapshot mount, in ms and "
                f"as a share of the speed on a plain file: median of {trial.options.rounds}.",
                [["", "Plain file", *map(str.capitalize, READS)]] + [
                    [name, milliseconds(times["plain"]),
                     *(f"{milliseconds(times[read])} ({ratio(times['plain'] / times[read])})"
                       for read in READS)] for name, times in results.items()])
    plain.unlink()
