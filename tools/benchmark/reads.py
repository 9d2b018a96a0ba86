"""Times first reads through a fresh mount beside the peers, once their answers agree."""
import statistics
from dataclasses import dataclass
from typing import Sequence
from urllib.parse import unquote

from .contestants import SCANS
from .process import Answer, Failure, Memory, Pipeline, answer, save, timed
from .report import mebibytes, milliseconds, print_table, ratio
from .trial import Trial, note

SCAN, FLOOR, MOUNT = "scan", "cat of the answer", "mounting"
PEER_SECONDS = 0.75  # a peer that has spent this long on a query runs no more rounds

Times = dict[str, float]  # median seconds, by contestant


@dataclass
class Race:
    name: str
    path: str  # in the mount
    peers: dict[str, Pipeline]  # the first is the judge of what is right
    any_order: bool = False  # of the lines, as when ripgrep searches several files at once

    def answer(self, pipeline: Pipeline) -> Answer:
        return answer([*pipeline, ["sort"]] if self.any_order else pipeline)


def check(trial: Trial, races: Sequence[Race], memory: Memory) -> list[Answer]:
    """Gives the right answers. It also warms the page cache for every contestant."""
    note("checking the answers")
    with trial.mount() as mount, memory.watching(mount.pid):
        answers = [race.answer(mount.cat(race.path)) for race in races]
    for race, ours in zip(races, answers):
        judge, pipeline = next(iter(race.peers.items()))
        if (right := race.answer(pipeline)) != ours:
            raise Failure(f"{race.path} differs from {judge}'s answer: {ours} against {right}")
    return answers


def agrees(pipeline: Pipeline, right: Answer) -> bool:
    try:
        return answer(pipeline) == right
    except Failure as failure:
        note(str(failure))
        return False


def faster_scan(times: Times) -> str:
    scans = [peer.name for peer in SCANS if peer.name in times]
    return min(scans, key=lambda name: times[name], default="")


def medians(rounds: dict[str, list[float]]) -> Times:
    return {name: statistics.median(seconds) for name, seconds in rounds.items() if seconds}


def time_race(trial: Trial, race: Race, right: Answer) -> Times:
    """Of those who agree. They take turns, so a busy moment hits them alike."""
    note(f"timing {race.name}")
    judge, plain = next(iter(race.peers)), trial.scratch / "answer"
    peers = {name: pipeline for name, pipeline in race.peers.items()
             if name == judge or agrees(pipeline, right)}
    peers[FLOOR] = [["cat", plain]]
    rounds: dict[str, list[float]] = {name: [] for name in ("tallyfs", MOUNT, *peers)}
    for _ in range(trial.options.rounds):
        with trial.mount() as mount:
            rounds["tallyfs"].append(timed(mount.cat(race.path)))
            rounds[MOUNT].append(mount.seconds)
            if not plain.exists():
                save(mount.cat(race.path), plain)
        for name, pipeline in peers.items():
            if sum(rounds[name]) < PEER_SECONDS or name == faster_scan(medians(rounds)):
                rounds[name].append(timed(pipeline))
    plain.unlink()
    times = medians(rounds)
    if scan := faster_scan(times):
        times[SCAN] = times[scan]
    return times


def cell(times: Times, name: str) -> str:
    if name not in times:
        return "wrong answer"
    multiple = "" if name == "tallyfs" else f" ({ratio(times[name] / times['tallyfs'])})"
    return milliseconds(times[name]) + multiple


def run_races(trial: Trial, races: Sequence[Race]) -> dict[str, Times]:
    """Prints the tables, and gives the times by the name of the race."""
    memory = Memory()
    answers = check(trial, races, memory)
    results = [time_race(trial, race, right) for race, right in zip(races, answers)]
    scan = [SCAN] if all(peer.name in races[0].peers for peer in SCANS) else []
    names = ["tallyfs", *races[0].peers, *scan, FLOOR]
    print_table(f"First read in ms, and as a multiple of tallyfs's: median of "
                f"{trial.options.rounds}, a fresh mount each time, page cache warm.",
                [["", "Path", "Lines", *names]] + [
                    [race.name, unquote(race.path), f"{right.lines:,}",
                     *(cell(times, name) for name in names)]
                    for race, right, times in zip(races, answers, results)], text_columns=2)
    print(f"\nOne daemon that served them all peaked at {mebibytes(memory.heap)} MiB of heap and "
          f"{mebibytes(memory.resident)} MiB resident.")
    return {race.name: times for race, times in zip(races, results)}
