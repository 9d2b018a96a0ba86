"""Times first reads through a fresh mount beside the peers, once their answers agree."""
import statistics
from dataclasses import dataclass
from typing import Sequence

from .process import Answer, Failure, Memory, Pipeline, answer, timed
from .report import figure, mebibytes, print_table
from .trial import Trial, note


@dataclass
class Race:
    name: str
    path: str  # in the mount
    peers: dict[str, Pipeline]  # the first is the judge of what is right


def check(trial: Trial, races: Sequence[Race], memory: Memory) -> list[Answer]:
    """Gives the right answers. It also warms the page cache for every contestant."""
    note("checking the answers")
    with trial.mount() as mount, memory.watching(mount.pid):
        answers = [answer(mount.cat(race.path)) for race in races]
    for race, ours in zip(races, answers):
        judge, pipeline = next(iter(race.peers.items()))
        if (right := answer(pipeline)) != ours:
            raise Failure(f"{race.path} differs from {judge}'s answer: {ours} against {right}")
    return answers


def agrees(pipeline: Pipeline, right: Answer) -> bool:
    try:
        return answer(pipeline) == right
    except Failure as failure:
        note(str(failure))
        return False


def time_race(trial: Trial, race: Race, right: Answer) -> dict[str, float]:
    """Median seconds of those who agree. They take turns, so a busy moment hits them alike."""
    note(f"timing {race.name}")
    peers = {name: pipeline for name, pipeline in race.peers.items() if agrees(pipeline, right)}
    times: dict[str, list[float]] = {name: [] for name in ("tallyfs", *peers)}
    for _ in range(trial.options.rounds):
        with trial.mount() as mount:
            times["tallyfs"].append(timed(mount.cat(race.path)))
        for name, pipeline in peers.items():
            times[name].append(timed(pipeline))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def cell(times: dict[str, float], name: str) -> str:
    if name not in times:
        return "wrong answer"
    ratio = "" if name == "tallyfs" else f" ({figure(times[name] / times['tallyfs'])}x)"
    return figure(times[name] * 1000) + ratio


def run_races(trial: Trial, races: Sequence[Race]) -> None:
    memory = Memory()
    answers = check(trial, races, memory)
    results = [time_race(trial, race, right) for race, right in zip(races, answers)]
    print_table("Queries", [["", "Path", "Lines", "MB"]] + [
        [race.name, race.path, f"{right.lines:,}", figure(right.size / 1e6)]
        for race, right in zip(races, answers)], text_columns=2)
    print_table(f"First read in ms, and as a multiple of tallyfs's: median of "
                f"{trial.options.rounds}, a fresh mount each time, page cache warm.",
                [["", *(race.name for race in races)]] + [
                    [name, *(cell(times, name) for times in results)]
                    for name in ("tallyfs", *races[0].peers)])
    print(f"\nOne daemon that served them all peaked at {mebibytes(memory.heap)} MiB of heap and "
          f"{mebibytes(memory.resident)} MiB resident.")
