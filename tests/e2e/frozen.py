"""The stores of released formats, which tests/freeze wrote."""
import hashlib
import re
import shutil
import sys

import pytest
from support import ROOT, tallyfs

needs_same_machine = pytest.mark.skipif(
    sys.byteorder != "little" or sys.maxsize < 1 << 32,
    reason="LMDB's pages are those of a little-endian 64-bit machine")


def unpack(number, directory):
    shutil.unpack_archive(ROOT / f"tests/format-{number}/stores.tar.gz", directory)


def assert_views(number, store):
    views = ROOT / f"tests/format-{number}/views.txt"
    _, *parts = re.split(rb"(?m)^==> (.*) <==\n", views.read_bytes())
    assert parts
    for view, expected in zip(parts[::2], parts[1::2]):
        content = store.cat(view)
        if expected.startswith(b"sha256 "):
            content = f"sha256 {hashlib.sha256(content).hexdigest()}\n".encode()
        if view.endswith((b"/job.tsv", b"/metrics.tsv")):  # which have gained rows
            content = content[:len(expected)]
        assert content == expected, view
    tallyfs("check", store.path)


def files_of(store):
    return {path.name: path.read_bytes() for path in store.path.iterdir()
            if path.name != "lock.mdb"}
