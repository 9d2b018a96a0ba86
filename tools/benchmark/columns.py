"""The suite for the keys on columns. It needs a log with hosts, times and levels."""
import re
import statistics
import subprocess
from datetime import datetime
from typing import Optional
from urllib.parse import quote

from .contestants import ripgrep
from .process import Pipeline, answer, timed
from .reads import Race, run_races
from .report import figure, print_table
from .trial import Trial, note

BLUEGENE = re.compile(rb"\S+ \d+ \d{4}\.\d\d\.\d\d \S+ ")


def busiest(trial: Trial, table: str) -> Optional[list[str]]:
    """The row of a breakdown that has the most lines."""
    text = subprocess.run([trial.program, "cat", trial.store.path, table], check=True,
                          stdout=subprocess.PIPE).stdout.decode(errors="replace")
    rows = [row.split("\t") for row in text.split("\n")[1:-1] if not row.startswith("NA\t")]
    return max(rows, key=lambda row: int(row[1])) if rows else None


def awk(trial: Trial, host: str, day: list[str]) -> Pipeline:
    """Field 2 is the epoch and field 4 the host. `day` is a row of days.tsv."""
    first, last = (int(datetime.fromisoformat(time).timestamp()) for time in day[2:4])
    return [["awk", "-v", f"host={host}", f"$4 == host && $2 >= {first} && $2 <= {last}",
             trial.log]]


def race_awk(trial: Trial, host: str) -> None:
    selection = f"by-host/{quote(host, safe=':')}"
    with open(trial.log, "rb") as log:
        known_fields = BLUEGENE.match(log.readline())
    if not known_fields or not (day := busiest(trial, f"{selection}/days.tsv")):
        note("awk is raced only on a log with BlueGene/L's fields")
        return
    run_races(trial, [Race("host in a day", f"{selection}/by-time/{day[0]}/lines",
                           {"awk": awk(trial, host, day)})])


def time_listing(trial: Trial, selection: str, scan: Pipeline) -> list[str]:
    note(f"timing ls -l {selection}")
    ours, theirs = [], []
    for _ in range(trial.options.rounds):
        with trial.mount() as mount:
            ours.append(timed([["ls", "-l", f"{mount.directory / selection}/"]]))
        theirs.append(timed(scan))
    listed, scanned = statistics.median(ours), statistics.median(theirs)
    return [figure(listed * 1000), f"{figure(scanned * 1000)} ({figure(scanned / listed)}x)"]


def run(trial: Trial) -> None:
    tables = {"token": "tokens", "host": "hosts", "level": "levels", "time": "days"}
    largest = {key: row for key, table in tables.items()
               if (row := busiest(trial, f"all/{table}.tsv"))}
    if "host" in largest:
        race_awk(trial, largest["host"][0])
    # A scan that finds nothing is the least that ripgrep could take.
    scan = ripgrep(trial.log, ["zq7absent7qz"])
    answer(scan)
    rows = [["Selection", "Lines", "ls -l", "ripgrep"]]
    for key, (value, lines, *_) in largest.items():
        selection = f"by-{key}/{quote(value, safe=':')}"
        rows.append([selection, f"{int(lines):,}", *time_listing(trial, selection, scan)])
    print_table(f"ls -l of each key's largest selection in ms, beside a scan that finds nothing: "
                f"median of {trial.options.rounds}, a fresh mount each time.", rows)
