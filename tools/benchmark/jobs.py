"""The suite for by-job and jobs/, on two generated sites of which one has ten times the jobs."""
import argparse
import shutil
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from . import workload
from .contestants import Stored, fresh_mount, ripgrep
from .process import Failure, Memory, Pipeline, answer, output, save, timed
from .report import figure, mebibytes, print_table
from .trial import Trial, note

USAGE = ("count(*), count(*) filter (state in ('FAILED', 'TIMEOUT', 'OUT_OF_MEMORY')), "
         "sum(cpus * elapsed_s), sum(gpus * elapsed_s), sum(cpu_eff * cpus * elapsed_s), "
         "quantile_cont(wait_s, [0.5, 0.95])")
# Each path beside its question to DuckDB, and how many of their columns must agree.
QUESTIONS = [
    ("jobs/count", "select count(*) from jobs", 1),
    ("jobs/by-state/FAILED/count", "select count(*) from jobs where state = 'FAILED'", 1),
    ("jobs/by-user/WHO/count", "select count(*) from jobs where \"user\" = 'WHO'", 1),
    ("jobs/per/user.tsv", f'select "user", {USAGE} from jobs group by 1', 3),
    ("jobs/per/cause.tsv", f"select cause, {USAGE} from jobs group by 1", 3),
    ("jobs/table.tsv", "copy jobs to '/dev/stdout' (delimiter '\t', header false)", 3),
    ("all/jobs.tsv", 'copy (select job, "user", state, start, "end", nodes, cpus from jobs) '
                     "to '/dev/stdout' (delimiter '\t', header false)", 3),
]


@dataclass
class Result:
    jobs: int
    input_bytes: int
    store: Stored
    why: dict[str, tuple[float, float]] = field(default_factory=dict)  # ours and ripgrep's seconds
    listing_seconds: float = 0
    listing_memory: Memory = field(default_factory=Memory)


def job_count(text: str) -> int:
    if int(text) < 100:
        raise argparse.ArgumentTypeError("must be at least 100")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=job_count, default=1_000_000, metavar="N",
                        help="jobs of the larger generated site (default 1000000)")


def check_why(trial: Trial, store: Path, job: workload.Job, search: Pipeline) -> None:
    """It also warms the page cache for both."""
    with fresh_mount(trial.program, store) as mount:
        directory = mount.directory / "by-job" / job.name
        if job.fate.state not in (directory / "attempts.tsv").read_text() or \
                job.name not in (directory / "why").read_text():
            raise Failure(f"by-job/{job.name} does not tell of its state {job.fate.state}")
    if not answer(search).lines:
        raise Failure(f"ripgrep does not find job {job.raw}")


def time_why(trial: Trial, store: Path, inputs: Path, job: workload.Job) -> tuple[float, float]:
    search = ripgrep(inputs, [str(job.raw)])
    check_why(trial, store, job, search)
    ours, theirs = [], []
    for _ in range(trial.options.rounds):
        with fresh_mount(trial.program, store) as mount:
            ours.append(timed(mount.cat(f"by-job/{job.name}/why")))
        theirs.append(timed(search))
    return statistics.median(ours), statistics.median(theirs)


def time_listing(trial: Trial, result: Result) -> None:
    with fresh_mount(trial.program, result.store.path) as mount:
        listing: Pipeline = [["ls", "-U", mount.directory / "by-job"]]
        with result.listing_memory.watching(mount.pid):
            result.listing_seconds = timed(listing)
        if (listed := answer(listing).lines) != result.jobs:
            raise Failure(f"by-job lists {listed:,} of {result.jobs:,} jobs")


def measure(trial: Trial, jobs: int) -> Result:
    note(f"generating {jobs:,} jobs")
    inputs, path = trial.scratch / f"site-{jobs}", trial.scratch / f"store-{jobs}"
    site = workload.generate(inputs, jobs, trial.options.seed)
    store = trial.ingest("tallyfs", ["env", "TZ=UTC", trial.program, "ingest", path, inputs], path)
    result = Result(jobs, sum(file.stat().st_size for file in site.files), store)
    note("timing why and ls")
    for state, job in site.samples.items():
        result.why[state] = time_why(trial, path, inputs, job)
    time_listing(trial, result)
    return result


def first_cells(text: bytes, columns: int) -> list[list[bytes]]:
    rows = (row.split(b"\t", columns)[:columns] for row in text.splitlines())
    return sorted(row for row in rows if row[0] not in (b"job", b"value"))


def race_duckdb(trial: Trial, store: Path) -> None:
    """DuckDB's table is our table.tsv, so it is spared the merging of records and the causes."""
    text, table = trial.scratch / "jobs.tsv", trial.scratch / "jobs.duckdb"
    save([[trial.program, "cat", store, "jobs/table.tsv"]], text)
    output([["duckdb", table, f"create table jobs as from read_csv('{text}', delim = '\t', nullstr"
             " = 'NA', types = {job: varchar, gpus: bigint, cpu_eff: double})"]])
    rows = [["Path", "DuckDB", "Mount", "tallyfs cat", "Daemon's heap, MiB"]]
    user = output([[trial.program, "ls", store, "jobs/by-user"]]).split()[0].decode().rstrip("/")
    for path, sql, columns in QUESTIONS:
        path, sql = path.replace("WHO", user), sql.replace("WHO", user)
        note(f"timing {path}")
        duckdb: Pipeline = [["duckdb", "-readonly", "-noheader", "-list", "-separator", "\t", table,
                             sql]]
        cat: Pipeline = [[trial.program, "cat", store, path]]
        if first_cells(output(cat), columns) != first_cells(output(duckdb), columns):
            raise Failure(f"{path} and DuckDB disagree")
        rounds, memory = [], Memory()
        for _ in range(trial.options.rounds):
            with fresh_mount(trial.program, store) as mount, memory.watching(mount.pid):
                mounted = timed(mount.cat(path))
            rounds.append((timed(duckdb), mounted, timed(cat)))
        peer, *ours = (statistics.median(row[i] for row in rounds) for i in range(3))
        rows.append([path, figure(peer * 1000),
                     *(f"{figure(own * 1000)} ({figure(peer / own)}x)" for own in ours),
                     mebibytes(memory.heap)])
    print_table(f"First reads in ms, and as speeds against DuckDB on its own table: median of "
                f"{trial.options.rounds}, page cache warm.", rows)


def time_one_more_line(trial: Trial, store: Path, jobs: int) -> None:
    seconds, line = [], trial.scratch / "more.log"
    with fresh_mount(trial.program, store) as mount:
        count = mount.cat("jobs/by-state/FAILED/count")
        timed(count)
        for n in range(1, trial.options.rounds + 1):
            with open(line, "a") as file:
                file.write(f"[2030-01-01T00:00:00.000] _slurm_rpc_submit_batch_job: "
                           f"JobId={workload.FIRST_ID + jobs + n} InitPrio=1 usec=9\n")
            output([[trial.program, "ingest", store, line]])
            seconds.append(timed(count))
        if int(output([[trial.program, "cat", store, "jobs/count"]])) != jobs + len(seconds):
            raise Failure("jobs/count misses a new job")
    print(f"\nAfter one more line, jobs/by-state/FAILED/count takes "
          f"{figure(statistics.median(seconds) * 1000)} ms.")


def report_why(trial: Trial, small: Result, large: Result) -> None:
    rows = [["First attempt", f"{small.jobs:,} jobs", "ripgrep", f"{large.jobs:,} jobs", "ripgrep",
             "Larger against smaller"]]
    for state in sorted(small.why.keys() & large.why.keys()):
        row = [state]
        for ours, theirs in (small.why[state], large.why[state]):
            row += [figure(ours * 1000), f"{figure(theirs * 1000)} ({figure(theirs / ours)}x)"]
        rows.append([*row, figure(large.why[state][0] / small.why[state][0]) + "x"])
    print_table(f"First read of by-job/ID/why in ms, beside ripgrep finding the id: median of "
                f"{trial.options.rounds}, a fresh mount each time, page cache warm.", rows)


def run(trial: Trial) -> None:
    small, large = (measure(trial, jobs) for jobs in (trial.options.jobs // 10, trial.options.jobs))
    report_why(trial, small, large)
    print_table(f"Ingest, best of {trial.options.ingest_rounds}, and ls -U by-job. Heap is the "
                "peak, sampled every 10 ms.",
                [["Jobs", "Input, MB", "Disk, MB", "Ingest, s", "Heap, MiB", "ls, s",
                  "Daemon's heap, MiB"]] + [
                    [f"{result.jobs:,}", figure(result.input_bytes / 1e6),
                     figure(result.store.size / 1e6), figure(min(result.store.seconds)),
                     mebibytes(result.store.memory.heap), figure(result.listing_seconds),
                     mebibytes(result.listing_memory.heap)] for result in (small, large)])
    if shutil.which("duckdb"):
        race_duckdb(trial, large.store.path)
    else:
        note("duckdb is not on PATH, so jobs/ is not raced")
    time_one_more_line(trial, large.store.path, large.jobs)
