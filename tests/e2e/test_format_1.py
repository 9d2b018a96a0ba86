"""Stores that format 1 wrote stay readable, sound and writable. tests/format-1/make made them.

If only `check` fails, the encoder has changed: raise ENCODER_REVISION, and keep the stores.
"""
import hashlib
import re
import shutil
import sys

import pytest
from support import ROOT, Store, tallyfs

FROZEN = ROOT / "tests/format-1"
KINDS = ("live", "sealed")

pytestmark = pytest.mark.skipif(sys.byteorder != "little" or sys.maxsize < 1 << 32,
                                reason="LMDB's pages are those of a little-endian 64-bit machine")


@pytest.fixture
def stores(tmp_path):
    shutil.unpack_archive(FROZEN / "stores.tar.gz", tmp_path)
    return {kind: Store(tmp_path / kind) for kind in KINDS}


def assert_views(store):
    _, *parts = re.split(rb"(?m)^==> (.*) <==\n", (FROZEN / "views.txt").read_bytes())
    assert parts
    for view, expected in zip(parts[::2], parts[1::2]):
        content = store.cat(view)
        if expected.startswith(b"sha256 "):
            content = f"sha256 {hashlib.sha256(content).hexdigest()}\n".encode()
        assert content == expected, view


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_sound_and_shows_the_same(stores, kind):
    assert_views(stores[kind])
    tallyfs("check", stores[kind].path)


@pytest.mark.parametrize("kind", KINDS)
def test_it_takes_more_lines(stores, kind, write, tmp_path):
    store = stores[kind]
    if kind == "sealed":
        tallyfs("seal", "--thaw", store.path, tmp_path / "thawed")
        store = Store(tmp_path / "thawed")
    before = store.lines()
    more = b"2026-12-26T00:00:00.000000Z cn05 app: all is well\n"
    store.ingest(write("new.log", more))
    for _ in ("as it is", "compacted"):
        assert store.lines() == before + more
        assert store.lines("by-host/cn05/by-token/well") == more
        tallyfs("check", store.path)
        tallyfs("compact", store.path)
