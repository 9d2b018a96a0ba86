"""The suite for fields: generated JSON with unique ids, against DuckDB on a table of its own."""
import math
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

from . import requests
from .contestants import fresh_mount
from .process import Failure, Pipeline, output, timed
from .report import figure, print_table
from .trial import Trial, note

STATS = ("count(*), min(latency_ms), median(latency_ms), avg(latency_ms), "
         "quantile_cont(latency_ms, 0.95), max(latency_ms)")


@dataclass(frozen=True)
class Question:
    path: str
    sql: str
    columns: int  # so many of ours are compared
    earlier: str  # another question about the same fields


QUESTIONS = [
    Question("all/per/status/latency_ms.tsv", f"select status, {STATS} from log group by 1", 7,
             "not-level/fatal/per/status/latency_ms.tsv"),
    Question("all/per/service.tsv",
             "select service, count(*), min(time), max(time) from log group by 1", 2,
             "by-field/service=search/count"),
    Question("by-field/status=500/count", "select count(*) from log where status = 500", 1,
             "by-field/status=404/count"),
    Question("by-field/latency_ms=500../count", "select count(*) from log where latency_ms >= 500",
             1, "by-field/latency_ms=..1/count"),
]


def cells(text: bytes, columns: int) -> list[str]:
    rows = (row.split("\t")[:columns] for row in text.decode().splitlines())
    return [cell for row in sorted(rows) if row[0] != "value" for cell in row]


def agree(ours: list[str], theirs: list[str]) -> bool:
    return len(ours) == len(theirs) and all(
        a == b or math.isclose(float(a), float(b), rel_tol=1e-9) for a, b in zip(ours, theirs))


def race(trial: Trial, store: Path, question: Question, duckdb: Pipeline) -> list[str]:
    note(f"timing {question.path}")
    first, later, theirs = [], [], []
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount:
            first.append(timed(mount.cat(question.path)))
        with fresh_mount(trial.program, store) as mount:
            timed(mount.cat(question.earlier))
            later.append(timed(mount.cat(question.path)))
            ours = cells(output(mount.cat(question.path)), question.columns)
        theirs.append(timed(duckdb))
    if not agree(ours, cells(output(duckdb), question.columns)):
        raise Failure(f"{question.path} and DuckDB disagree")
    peer = statistics.median(theirs)
    return [question.path, figure(peer * 1000), *(
        f"{figure(seconds * 1000)} ({figure(peer / seconds)}x)"
        for seconds in (statistics.median(first), statistics.median(later)))]


def run(trial: Trial) -> None:
    if not shutil.which("duckdb"):
        note("duckdb is not on PATH, so fields are not raced")
        return
    log, store, table = (trial.scratch / name for name in ("requests.json", "fields", "log.duckdb"))
    note(f"generating {trial.options.lines:,} lines")
    requests.generate(log, trial.options.lines, trial.options.seed)
    output([[trial.program, "ingest", store, log]])
    output([["duckdb", table, f"create table log as from read_json('{log}')"]])
    rows = [race(trial, store, question, [["duckdb", "-readonly", "-noheader", "-list",
                                           "-separator", "\t", table, question.sql]])
            for question in QUESTIONS]
    print_table(f"Fields of {trial.options.lines:,} JSON lines in ms, and as speeds against "
                f"DuckDB: median of {trial.options.rounds}, page cache warm. DuckDB starts a "
                "process. A later read follows another question about the same fields.",
                [["Path", "DuckDB", "First read", "Later read"], *rows])
