"""The reference's tables of causes, keys, readers, options and columns equal the program's."""
import re

import pytest

from support import EXAMPLES, ROOT, Store, tallyfs

TABLE = re.compile(r"^\| (.*?) \|.*\n\|[-:|]+\n((?:\|.*\n)+)", re.M)


def page(name):
    return (ROOT / "docs" / name).read_text()


def first_column(header, *pages):
    """What is in backquotes in the first column of each table that starts with that header."""
    return {name for text in map(page, pages) for first, rows in TABLE.findall(text)
            if first == header for row in rows.splitlines()
            for name in re.findall(r"`([^`]+)`", row.split(" | ")[0])}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("reference") / "store")
    store.ingest(EXAMPLES / "fleet/slurmctld.log", EXAMPLES / "fleet/sacct-by-id.txt",
                 EXAMPLES / "stencil.csv")
    return store


def test_causes():
    source = (ROOT / "store/jobs/why/cause.c").read_text()
    causes = set(re.findall(r'\[CAUSE_\w+\] = \{ "([^"]+)"', source))
    assert "crash" in causes and first_column("Cause", "causes.md") == causes


def test_readers():
    listed = tallyfs("ingest", "--help").text.partition("Formats:")[2]
    documented = first_column("`--format`", "formats.md", "jobs.md", "counter-formats.md")
    assert documented == set(re.findall(r"^  (\S+)", listed, re.M))


@pytest.mark.parametrize("command, name", [("ingest", "formats.md"), ("learn", "language.md")])
def test_options(command, name):
    options = re.findall(r"^  (--\S+(?: \S+)?)", tallyfs(command, "--help").text, re.M)
    assert first_column("Option", name) == set(options) - {"--slurm-task PLAN"}


def test_keys(examples):
    keys = re.findall(r"^ +(by-\w+|context)/[^ ]+/ ", examples.text("README"), re.M)
    assert first_column("Key", "tree.md", "metrics.md") == set(keys)


def test_every_name_in_the_tree_is_documented(examples):
    names = re.findall(r"^ +([a-z][\w.-]*)/? {2,}", examples.text("README"), re.M)
    spans = " ".join(re.findall(r"`([^`\n]+)`", page("tree.md") + page("metrics.md")))
    assert len(names) > 50 and set(names) - set(re.findall(r"[\w.-]+", spans)) == set()


def test_columns(examples):
    run = "metrics/by-run/stencil.csv"
    tables = {
        "all": "hosts templates tokens fields changes anomalies jobs per/host per/host/cycles",
        "by-job/4147": "steps attempts ranks",
        "jobs": "table attempts per/user",
        "nodes": "table outages faults",
        "metrics": "runs by-name/cycles/runs by-name/cycles/per/host",
        run: "stats values derived hotspots",
    }
    headers = {examples.text(f"{directory}/{name}.tsv").partition("\n")[0].replace("\t", " ")
               for directory, names in tables.items() for name in names.split()}
    rows = examples.text("by-job/4147/job.tsv").splitlines()[1:]
    headers.add(" ".join(row.partition("\t")[0] for row in rows))
    text = page("tree.md") + page("metrics.md")
    assert {header for header in headers if f"`{header}`" not in text} == set()


def test_a_key_of_another_directory_is_answered_with_the_right_ones(examples):
    assert "are by-time by-node" in examples.refusal("nodes/by-host/cn03/summary")
    assert " by-host " in examples.refusal("by-node/cn03/lines")


def test_an_unknown_name_is_answered_with_those_that_there_are(examples):
    assert " by-job, and its keys are by-time " in examples.refusal("jobs/4147")
    assert " outages.tsv " in examples.refusal("nodes/cn03")
    model = "metrics/by-run/stencil.csv/model"
    assert 'nearest is "cache-misses"' in examples.refusal(f"{model}/cache/summary")


def test_the_columns_of_status_line_up_under_a_long_format(store):
    store.ingest(EXAMPLES / "fleet/events.psv", EXAMPLES / "fleet/slurmctld.log")
    header, *rows = store.text("status").partition("\n\n")[2].splitlines()
    assert "sacctmgr-events" in rows[0]
    assert [row.index("2027") for row in rows] == [header.index("first")] * 2
