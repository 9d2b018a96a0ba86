"""`tail -f` follows the growing files through ingests, merges and compaction."""
import contextlib
import subprocess

import logs
from support import tallyfs, wait_until

HEADER = "JobID|JobIDRaw|User|State|Submit|Start|End|NodeList\n"
START = "2026-03-01T00:00:00"


@contextlib.contextmanager
def tails(mnt, paths, directory):
    """Gives a function that waits until each tail has printed what `store` has under its path."""
    outputs = {path: directory / f"tail-{n}" for n, path in enumerate(paths)}

    def catch_up(store):
        for path, output in outputs.items():
            whole = store.cat(path)
            wait_until(lambda: output.stat().st_size >= len(whole), f"tail has all of {path}", 20)
            assert output.read_bytes() == whole, path

    with contextlib.ExitStack() as stack:
        for path, output in outputs.items():
            # tail's complaints, such as "file truncated", spoil its output.
            with open(output, "wb") as out, open(mnt / path, "rb") as file:
                command = ["tail", "-n", "+1", "-s", "0.03", "-f"]
                tail = subprocess.Popen(command, stdin=file, stdout=out, stderr=out)
            stack.enter_context(tail)
            stack.callback(tail.kill)
        yield catch_up


def test_selections_through_merges_and_compaction(store, write, tmp_path):
    lines = logs.split(logs.generate(600))
    selections = ["all", "by-token/parity", "by-host/cn[000-099]/not-token/ecc", "by-regex/q.5..$",
                  "by-source/a.log", "by-time/2026-03-01T000030.."]
    paths = [f"{s}/{name}" for s in selections for name in ("lines", "events", "events.jsonl")]
    store.ingest(write("a.log", lines[0]))
    with store.mount() as mnt, tails(mnt, paths, tmp_path) as catch_up:
        for step in range(1, 25):
            store.ingest(write("a.log", b"".join(lines[:step * 25])),
                         write("slurmctld.log", "".join(
                             f"[{START}.{n:03}] _job_complete: JobId={n + 1} done\n"
                             for n in range(step))))
            if step % 10 == 0:
                tallyfs("compact", store.path)
        catch_up(store)
        assert (mnt / "by-source/a.log/lines").read_bytes() == b"".join(lines)


def test_dropping_other_lines_does_not_stop_it(store, write, tmp_path):
    store.ingest(write("other.log", "a fragm"), write("a.log", "one\n"))
    paths = [f"by-source/a.log/{name}" for name in ("lines", "events", "events.jsonl")]
    with store.mount() as mnt, tails(mnt, paths, tmp_path) as catch_up:
        store.ingest(write("other.log", "a fragment\n"), write("a.log", "one\ntwo\n"))
        tallyfs("compact", store.path)
        store.ingest(write("a.log", "one\ntwo\nthree\n"))
        catch_up(store)
        assert store.count("by-source/a.log") == 3


def test_the_output_of_running_jobs(store, write, tmp_path):
    """Each starts empty and has no record. Job 10 turns out to be a task, and 5 is requeued."""
    def records(state, end):
        return HEADER + "".join(f"{job}|{raw}|ada|{state}|{START}|{START}|{end}|cn01\n"
                                for job, raw in ((5, 5), ("7_2", 10), ("8_1", 12)))

    jobs, printed = ("5", "10", "8_1"), ""
    events = [records("RUNNING", "Unknown"), records("REQUEUED", "2026-03-01T00:10:00"),
              records("FAILED", "2026-03-01T01:00:00").replace(START, "2026-03-01T00:11:00")]
    store.ingest(*(write(f"slurm-{job}.out", "") for job in jobs))
    with store.mount() as mnt, tails(mnt, [f"by-job/{j}/output" for j in jobs], tmp_path) as wait:
        for step in range(12):
            printed += f"iteration {step}\n"
            store.ingest(*(write(f"slurm-{job}.out", printed) for job in jobs))
            if step % 4 == 1:
                store.ingest(write(f"sacct-{step}.txt", events.pop(0)))
                wait(store)
            if step == 7:
                tallyfs("compact", store.path)
        wait(store)
        for job in jobs:
            assert (mnt / f"by-job/{job}/output").read_text() == printed
