"""Includes between directories go one way."""
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A directory may include those before it.
LAYERS = ["store/base", "store/text", "store/db", "store/formats", "store/ingest", "store/query",
          "store/language", "store/manuals", "store/jobs", "store/metrics", "store/upkeep",
          "fs", "fs/views", "fs/fuse", "tools"]
# Readers know nothing of the store, and FUSE nothing of any one view.
APART = {("store/formats", "store/db"), ("fs/fuse", "fs/views")}
EXCEPTIONS = {
    # What is left of a fact whose lines are partly dead depends on how its reader encoded it.
    ("store/facts/live_part.c", "store/facts/counter/filter_block.h"),
    ("store/facts/live_part.c", "store/facts/job/claim.h"),
    ("store/upkeep/removal_summary.c", "store/facts/counter/filter_block.h"),
    ("store/upkeep/removal_summary.c", "store/facts/job/claim.h"),
    ("store/upkeep/check/salvage.c", "store/facts/job/claim.h"),
    ("store/upkeep/check/salvage.c", "store/facts/job/span.h"),
    # Only the table of readers knows which sources belong to a manual.
    ("store/db/union/sources.c", "store/formats/reader.h"),
}
LIBRARIES = {"lmdb.h": "store/db/env", "fuse_lowlevel.h": "fs/fuse/"}


def layer_of(path):
    layers = [layer for layer in LAYERS if path.startswith(layer + "/")]
    assert layers, f"the directory of {path} needs a place in LAYERS"
    return max(layers, key=len)


def includes(pattern):
    for top in ("store", "fs", "tools"):
        for path in (ROOT / top).rglob("*.[ch]"):
            for name in re.findall("^#include " + pattern, path.read_text("utf-8"), re.M):
                yield str(path.relative_to(ROOT)), name


def goes_back(source, header):
    user, used = layer_of(source), layer_of(header)
    return LAYERS.index(user) < LAYERS.index(used) or (user, used) in APART


def test_includes_go_one_way():
    edges = {(source, header) for source, name in includes('"(.*)"')
             for header in (name, "store/" + name) if (ROOT / header).exists()}
    assert {edge for edge in edges if goes_back(*edge)} == EXCEPTIONS


def test_lmdb_and_fuse_stay_behind_their_modules():
    uses = [(source, name) for source, name in includes("<(.*)>") if name in LIBRARIES]
    assert {name for _, name in uses} == set(LIBRARIES)
    assert [source for source, name in uses if not source.startswith(LIBRARIES[name])] == []
