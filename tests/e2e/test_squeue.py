"""squeue's output gives the owners of waiting jobs, and what they wait for."""
import re

import pytest

from support import Store

DEFAULT = ((18, "JOBID"), (9, "PARTITION"), (8, "NAME"), (8, "USER"), (2, "ST"), (10, "TIME"),
           (6, "NODES"), (0, "NODELIST(REASON)"))


def table(*rows):
    """As squeue prints it: each cell is cut to its width, and aligned to the right."""
    return "".join(" ".join(f"{cell:>{width}}"[:width or None]
                            for (width, _), cell in zip(DEFAULT, row)) + "\n"
                   for row in ([name for _, name in DEFAULT], *rows))


def waiting(job, name="a", user="ann", reason="Priority"):
    return job, "batch", name, user, "PD", "0:00", 1, f"({reason})"


def fields(store, job, names):
    found = store.job(job)
    return [found[name] for name in names.split()]


QUEUE = table(waiting(1, "a b", reason="ReqNodeNotAvail, UnavailableNodes:cn03"),
              waiting(2, "", "alexander"), waiting("3_[1-4%2]", "evaluate2"),
              (4, "gpu", "x", "bob", "R", "1-02:00:00", 2, "cn[01-02]"),
              (5, "gpu", "x", "bob", "CG", "0:09", 1, ""), waiting("12345678_[1,3,5,7,11,13]"))


@pytest.mark.parametrize("dress", [
    str, str.strip, lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace(" ", "\xa0").replace("ann", "\x1b[1mann\x1b[0m"),
    lambda text: re.sub(" +", "\t", text).replace(",\t", ", ")])
def test_the_default_form(store, write, dress):
    store.ingest(write("queue", dress(QUEUE)), "--strict")
    assert store.ls("by-job") == ["1", "2", "3_[1-4%2]", "4", "5",
                                  "12345678_[1%2C3%2C5%2C7%2C...]"]
    assert fields(store, 1, "user partition state") == ["ann", "batch", "PENDING"]
    assert "UnavailableNodes:cn03" in store.text("by-job/1/why")
    assert fields(store, 2, "name user") == ["NA", "alexande+"]
    assert fields(store, 4, "state elapsed_s nodes") == ["RUNNING", "93600", "cn[01-02]"]
    assert fields(store, 5, "state nodes") == ["COMPLETING", "NA"]


def test_other_records_and_later_dumps_count_for_more(write, tmp_path):
    files = [write("sacct.txt", "JobID|JobName|User|State|Submit\n"
                   "1|evaluate2|alexande|PENDING|2026-09-01T09:00:00\n"
                   "2|a|ann|COMPLETED|2026-09-01T09:00:00\n"),
             write("early", table(waiting(1, "evaluate2", "alexande", "Resources"), waiting(2)),
                   "2026-09-01T10:00"),
             write("late", "Tue Sep 01 11:00:00 2026\n"
                   + table(waiting(1, "evaluate2", "alexande", "Licenses")), "2026-09-01T09:30")]
    for order in (1, -1):
        store = Store(tmp_path / f"store{order}")
        for path in files[::order]:
            store.ingest(path, "--strict")
        assert store.ls("by-job") == ["1", "2"]
        assert fields(store, 1, "name user attempts") == ["evaluate2", "alexande", "1"]
        assert "Licenses" in store.text("by-job/1/why")
        assert "Priority" not in store.text("by-job/2/why")


def test_the_mtime_of_a_copy_makes_no_job_run_longer(store, write):
    store.ingest(write("sacct.txt", "JobID|User|State|Start|Elapsed|AllocCPUS\n"
                       "4|bob|RUNNING|2026-09-01T09:00:00|00:01:00|1\n"),
                 write("queue", table((4, "gpu", "x", "bob", "R", "1:00", 1, "cn01")),
                       "2026-12-01"))
    assert [row["cpu_s"] for row in store.tsv("jobs/per/user.tsv")] == ["60"]


def test_a_name_cannot_pass_for_the_cells_after_it(store, write):
    said = store.ingest(write("queue", "JOBID NAME USER ST TIME NODELIST(REASON)\n"
                              "1 x bob PD 0:00 ( ann PD 0:00 (Priority)\n"
                              "2 x y ann PD 0:00 (Priority)\nslurm_load_jobs error: timeout\n")).err
    assert "queue:2: " in said and "several places" in said and "queue:4: " in said
    assert store.ls("by-job") == ["2"]


def test_the_fleets_queue(shared, tmp_path):
    truth = Store(tmp_path / "truth")
    truth.ingest(shared / "fleet/scontrol-show-job.txt")
    for name in ("squeue.txt", "squeue-long.txt"):
        store = Store(tmp_path / name)
        store.ingest(shared / "fleet" / name, "--strict")
        assert store.ls("by-job") == [str(job) for job in range(4159, 4165)]
        for job in store.ls("by-job"):
            assert fields(store, job, "user state nodes") == fields(truth, job, "user state nodes")
        assert "JobHeldUser" in store.text("by-job/4160/why")
