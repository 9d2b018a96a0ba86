"""by-job holds the lines of a slurmctld log that name the job."""
import pytest

import logs
from support import EXAMPLES, parse_tsv

LOG = EXAMPLES / "cluster/slurmctld.log"
ARRAYS_AND_HETEROGENEOUS = {"7", "8", "9", "10", "24", "25", "26"}


@pytest.fixture
def mentions():
    """The lines of LOG for each plain id."""
    lines = logs.split(LOG.read_bytes())
    found = {}
    for row in parse_tsv((EXAMPLES / "cluster/expected-mentions.tsv").read_bytes()):
        job = row["raw_job_id"]
        if row["file"] == LOG.name and job not in ARRAYS_AND_HETEROGENEOUS:
            found[job] = found.get(job, b"") + lines[int(row["line"]) - 1]
    assert len(found) > 20
    return found


def test_plain_ids(store, mentions):
    store.ingest(LOG)
    assert set(mentions) <= set(store.ls("by-job"))
    assert {job: store.lines(f"by-job/{job}") for job in mentions} == mentions


def test_a_log_stored_in_two_parts(store, write, mentions):
    text = LOG.read_bytes()
    store.ingest(write("ctl.txt", text[:len(text) // 2]))
    store.ingest(write("ctl.txt", text))
    assert {job: store.lines(f"by-job/{job}") for job in mentions} == mentions


def test_jobs_combine_with_other_keys(store, mentions):
    store.ingest(LOG)
    assert store.count("by-job/1,2") == (mentions["1"] + mentions["2"]).count(b"\n")
    assert store.lines("by-job/2/by-token/wexitstatus").endswith(b"JobId=2 WEXITSTATUS 3\n")
    assert store.ls("by-token/wexitstatus 139/by-job") == ["4"]


def test_an_unknown_job_is_refused(store):
    store.ingest(LOG)
    assert "999" in store.refusal("by-job/999/lines")
