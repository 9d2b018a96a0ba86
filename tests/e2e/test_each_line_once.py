"""Whatever happens to files at random, each line that was written is stored once."""
import collections
import contextlib
import os
import random
import time

import pytest
from file_model import Model
from support import tallyfs, wait_until
from test_follow import following

SEEDS = int(os.environ.get("TALLYFS_SEEDS", "0"))
both_ways = pytest.mark.parametrize("named", [False, True], ids=["directory", "named files"])


def difference(store, model):
    text = tallyfs("cat", store.path, "all/lines", status=(0, 1)).text
    stored = collections.Counter(text.splitlines(True))
    return {"lost": model.expected() - stored, "doubled": stored - model.expected()}


def assert_each_line_once(store, model):
    found = difference(store, model)
    assert not found["lost"] and not found["doubled"], "\n".join([*model.history, str(found)])


@both_ways
@pytest.mark.parametrize("seed", range(SEEDS or 8))
def test_under_repeated_ingests(store, inputs, tmp_path, seed, named):
    model = Model(random.Random(seed), inputs, tmp_path, named)

    def ingest():
        store.ingest(*model.paths(), status=int(not all(path.exists() for path in model.paths())))

    model.ingest = ingest
    ingest()
    for _ in range(60):
        model.step()
    model.finish()
    assert_each_line_once(store, model)
    tallyfs("rebuild", store.path)
    ingest()
    assert_each_line_once(store, model)


@both_ways
@pytest.mark.parametrize("seed", range(SEEDS or 2))
def test_under_a_follower(store, inputs, tmp_path, seed, named):
    model = Model(random.Random(1000 + seed), inputs, tmp_path, named)

    def ingest():
        for log in model.logs:
            log.end_line()
        time.sleep(0.12)
        with contextlib.suppress(AssertionError):
            wait_until(lambda: not difference(store, model)["lost"], "all is stored", seconds=15)
        assert_each_line_once(store, model)

    model.ingest, model.is_followed = ingest, True
    with following(store, *model.paths(), *["--poll"] * (seed % 2)):
        ingest()
        for _ in range(40):
            model.step()
        model.finish()
    store.ingest(*model.paths(), status=(0, 1))
    assert_each_line_once(store, model)
