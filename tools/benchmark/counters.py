"""The suite for metrics/, on a generated table of counters."""
import argparse
import math
import random
import shutil
import statistics
from pathlib import Path

from .contestants import Stored, fresh_mount
from .process import Command, Failure, Pipeline, output, timed
from .report import figure, mebibytes, print_table
from .trial import Trial, note

COUNTERS = ["TOT_CYC", "TOT_INS", "REF_CYC", "LD_INS", "SR_INS", "BR_INS", "BR_MSP", "L1_DCM",
            "L1_ICM", "L2_TCM", "L2_TCA", "L3_TCM", "L3_TCA", "TLB_DM", "TLB_IM", "RES_STL",
            "DP_OPS", "VEC_DP"]
METRICS = [*(f"PAPI_{name}" for name in COUNTERS), "runtime", "power"]
STATS = "metrics/by-run/counters.csv/stats.tsv"
AWK = r"""
NR == 1 { for (i = 3; i <= NF; i++) name[i] = $i; next }
{
    for (i = 3; i <= NF; i++) {
        v = $i + 0; sum[i] += v
        if (NR == 2 || v < min[i]) min[i] = v
        if (NR == 2 || v > max[i]) max[i] = v
    }
}
END {
    for (i = 3; i in name; i++)
        printf "%s %d %.17g %.17g %.17g %.17g\n", name[i], NR - 1, sum[i], min[i], max[i],
            sum[i] / (NR - 1)
}
"""


RUN = "metrics/by-run/counters.csv"
# DuckDB gets the sums behind the derived metrics. Hosts ran side by side, so it adds each's time.
SUMS = [f"PAPI_{name}" for name in COUNTERS if name not in ("LD_INS", "SR_INS", "L1_ICM", "TLB_IM")]
BY_HOST = ("select {group} host, sum(runtime) t, sum(power * runtime) e, "
           "sum(PAPI_TOT_INS) filter (PAPI_TOT_CYC > 0) paired, "
           + ", ".join(f"sum({name}) {name}" for name in SUMS) + " from counters group by all")
FIGURES = ("sum(paired) / sum(PAPI_TOT_CYC), max(t), sum(e), sum(e / t), "
           + ", ".join(f"sum({name}) / sum(PAPI_TOT_INS)" for name in SUMS))
WHOLE = f"select 'NA', {FIGURES} from ({BY_HOST.format(group='')})"
SPREAD = ("select {key}, count(*), min({x}), median({x}), avg({x}), quantile_cont({x}, 0.95), "
          "max({x}), stddev({x}) from counters group by 1")
QUESTIONS = {
    f"{RUN}/summary": WHOLE,
    f"{RUN}/derived.tsv": f"{WHOLE} union all select 'kernel=' || kernel, {FIGURES} "
                          f"from ({BY_HOST.format(group='kernel,')}) group by 1",
    "metrics/by-name/power/per/host.tsv": SPREAD.format(key="host", x="power"),
    "metrics/by-name/cycles/per/kernel.tsv": SPREAD.format(key="kernel", x="PAPI_TOT_CYC"),
}


def value_count(text: str) -> int:
    if int(text) < len(METRICS):
        raise argparse.ArgumentTypeError(f"must be at least {len(METRICS)}")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--values", type=value_count, default=10_000_000, metavar="N",
                        help="values in the generated table of counters (default 10000000)")


def generate(path: Path, rows: int, seed: int) -> None:
    rng = random.Random(seed)
    scales = [10 ** rng.uniform(4, 11) for _ in COUNTERS]
    with path.open("w") as out:
        print("host", "kernel", *METRICS, sep=",", file=out)
        for _ in range(rows):
            counts = ",".join([str(int(scale * rng.random())) for scale in scales])
            out.write(f"n{rng.randrange(512):03},k{rng.randrange(40)},{counts},"
                      f"{rng.uniform(0.1, 90):.6f},{rng.uniform(80, 400):.2f}\n")


def check_stats(trial: Trial, store: Path, awk: Command) -> None:
    """It also warms the page cache for both."""
    with fresh_mount(trial.program, store) as mount:
        header, *rows = (row.split("\t")
                         for row in (mount.directory / STATS).read_text().splitlines())
    ours = {row[0]: [float(row[header.index(key)]) for key in ("count", "sum", "min", "max", "avg")]
            for row in rows}
    theirs = {name: list(map(float, numbers))
              for name, *numbers in map(str.split, output([awk]).decode().splitlines())}
    if ours.keys() != theirs.keys():
        raise Failure("stats.tsv and awk list different metrics")
    for name, numbers in ours.items():
        if not all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(numbers, theirs[name])):
            raise Failure(f"stats.tsv and awk disagree on {name}: {numbers}, {theirs[name]}")


def time_stats(trial: Trial, store: Path, table: Path) -> tuple[float, float]:
    awk: Command = ["awk", "-F,", AWK, table]
    check_stats(trial, store, awk)
    ours, theirs = [], []
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount:
            ours.append(timed(mount.cat(STATS)))
        theirs.append(timed([awk]))
    return statistics.median(ours), statistics.median(theirs)


def import_into_sqlite(trial: Trial, table: Path, rows: int) -> Stored:
    path = trial.scratch / "counters.db"
    stored = trial.ingest("sqlite3", ["sqlite3", path, f'.import --csv "{table}" counters'], path)
    if int(output([["sqlite3", path, "select count(*) from counters"]])) != rows:
        raise Failure("sqlite3 did not import every row")
    return stored


def check_answer(path: str, ours: bytes, theirs: bytes) -> None:
    """Compares per/ in full, and the first four derived metrics of each group."""
    rows = [row.split("\t") for row in ours.decode().splitlines()[1:]]
    found = {row[0]: row[1:] for row in rows}
    if path.endswith("derived.tsv"):
        found = {}
        for metric, value, _, _, labels in rows:
            if metric in ("ipc", "runtime_s", "energy_j", "power_w"):
                found.setdefault(labels, []).append(value)
    for name, *cells in (row.split("\t") for row in theirs.decode().splitlines()):
        if name not in found or not all(math.isclose(float(a), float(b), rel_tol=1e-7)
                                        for a, b in zip(found[name], cells)):
            raise Failure(f"{path} and DuckDB disagree on {name}")


def race(trial: Trial, store: Path, path: str, duckdb: Pipeline) -> list[str]:
    note(f"timing {path}")
    ours, theirs = [], []
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount:
            ours.append(timed(mount.cat(path)))
            answer = output(mount.cat(path))
        theirs.append(timed(duckdb))
    if path.endswith(".tsv"):
        check_answer(path, answer, output(duckdb))
    own, peer = statistics.median(ours), statistics.median(theirs)
    return [path, figure(peer * 1000), f"{figure(own * 1000)} ({figure(peer / own)}x)"]


def time_listing(trial: Trial, store: Path) -> list[str]:
    times = []
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount:
            times.append(timed([["ls", "-l", mount.directory / RUN]]))
    return [f"ls -l {RUN}", "", figure(statistics.median(times) * 1000)]


def race_duckdb(trial: Trial, store: Path, table: Path) -> None:
    rows = []
    if shutil.which("duckdb"):
        database = trial.scratch / "counters.duckdb"
        output([["duckdb", database, f"create table counters as from read_csv('{table}')"]])
        rows = [race(trial, store, path, [["duckdb", "-readonly", "-noheader", "-list",
                                           "-separator", "\t", database, sql]])
                for path, sql in QUESTIONS.items()]
    else:
        note("duckdb is not on PATH, so it is not raced")
    print_table(f"First reads in ms, and as speeds against DuckDB on its own table: median of "
                f"{trial.options.rounds}, page cache warm. DuckDB starts a process.",
                [["Path", "DuckDB", "tallyfs"], *rows, time_listing(trial, store)])


def run(trial: Trial) -> None:
    rows = trial.options.values // len(METRICS)
    table, path = trial.scratch / "counters.csv", trial.scratch / "store-counters"
    note(f"generating {rows * len(METRICS):,} values")
    generate(table, rows, trial.options.seed)
    store = trial.ingest("tallyfs", [trial.program, "ingest", "--strict", path, table], path)
    stores = {"tallyfs": store, "sqlite3 .import": import_into_sqlite(trial, table, rows)}
    note("timing stats.tsv")
    ours, theirs = time_stats(trial, path, table)
    print_table(f"Ingest of {rows * len(METRICS):,} values, {figure(table.stat().st_size / 1e6)} "
                f"MB of CSV, best of {trial.options.ingest_rounds}. Heap is the peak, sampled "
                "every 10 ms.",
                [["", "Ingest, s", "Against tallyfs", "Heap, MiB", "Disk, MB"]] + [
                    [name, figure(min(stored.seconds)),
                     figure(min(stored.seconds) / min(store.seconds)) + "x",
                     mebibytes(stored.memory.heap), figure(stored.size / 1e6)]
                    for name, stored in stores.items()])
    print_table(f"Each metric's count, sum, minimum, maximum and mean, in ms: median of "
                f"{trial.options.rounds}, a fresh mount each time, page cache warm.",
                [["First read of stats.tsv", "awk"],
                 [figure(ours * 1000), f"{figure(theirs * 1000)} ({figure(theirs / ours)}x)"]],
                text_columns=0)
    race_duckdb(trial, path, table)
