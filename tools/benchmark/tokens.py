"""The suite for by-token: a query of each kind, and the time to mount."""
import statistics

from .census import KINDS
from .contestants import FTS5, PEERS, lines_path
from .reads import FLOOR, MOUNT, SCAN, Race, Times, run_races
from .report import milliseconds, ratio
from .trial import Trial, note


def record(trial: Trial, results: dict[str, Times]) -> None:
    for kind, times in results.items():
        trial.figures[kind] = times[SCAN] / times["tallyfs"]
        trial.figures[f"{kind} floor"] = times[FLOOR] / times["tallyfs"]
    if all(FTS5.name in times for times in results.values()):
        trial.figures["FTS5"] = min(times[FTS5.name] / times["tallyfs"]
                                    for times in results.values())
    mounting = statistics.median(times[MOUNT] for times in results.values())
    trial.figures["mount"] = min(times[SCAN] for times in results.values()) / mounting
    print(f"Mounting takes {milliseconds(mounting)} ms, and the fastest of these scans "
          f"{ratio(trial.figures['mount'])} as long.")


def run(trial: Trial) -> None:
    races = []
    for kind in KINDS:
        if words := trial.query(kind.name):
            races.append(Race(kind.name, lines_path("token", words),
                              {peer.name: peer.find(trial.path_of(peer), words) for peer in PEERS}))
        else:
            note(f"the log has no {kind.name} query")
    record(trial, run_races(trial, races))
