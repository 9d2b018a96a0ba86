"""Includes between directories go one way, and a type's name means one thing."""
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A directory may include those before it.
LAYERS = ["store/base", "store/text", "store/parse", "store/stats",
          "store/db/disk", "store/db/lmdb", "store/db/codec", "store/db/snapshot",
          "store/db/segment", "store/db/catalog", "store/db/build", "store/db/index", "store/db",
          "store/facts", "store/formats", "store/ingest", "store/union", "store/query",
          "store/fields",
          "store/language", "store/manuals", "store/jobs", "store/metrics", "store/job_table",
          "store/nodes", "store/upkeep", "fs", "fs/views", "fs/fuse", "tools"]
# Readers know nothing of the store, and FUSE nothing of any one view.
APART = {("store/formats", "store/db"), ("store/parse", "store/db"), ("fs/fuse", "fs/views")}
LIBRARIES = {"lmdb.h": "store/db/lmdb/", "fuse_lowlevel.h": "fs/fuse/"}


def layer_of(path):
    layers = [layer for layer in LAYERS if path.startswith(layer + "/")]
    assert layers, f"the directory of {path} needs a place in LAYERS"
    return max(layers, key=len)


def matches(pattern):
    for top in ("store", "fs", "tools"):
        for path in (ROOT / top).rglob("*.[ch]"):
            for name in re.findall(pattern, path.read_text("utf-8"), re.M):
                yield str(path.relative_to(ROOT)), name


def includes(pattern):
    return matches("^#include " + pattern)


def goes_back(source, header):
    user, used = layer_of(source), layer_of(header)
    return LAYERS.index(user) < LAYERS.index(used) or any(
        user == upper and used.startswith(lower) for upper, lower in APART)


def test_includes_go_one_way():
    edges = {(source, header) for source, name in includes('"(.*)"')
             for header in (name, "store/" + name) if (ROOT / header).exists()}
    assert {edge for edge in edges if goes_back(*edge)} == set()


def test_lmdb_and_fuse_stay_behind_their_modules():
    uses = [(source, name) for source, name in includes("<(.*)>") if name in LIBRARIES]
    assert {name for _, name in uses} == set(LIBRARIES)
    assert [source for source, name in uses if not source.startswith(LIBRARIES[name])] == []


def test_no_two_types_share_a_name():
    names = Counter(name for _, name in matches(r"\b(?:struct|enum|union) (\w+) \{"))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_the_architecture_page_names_only_what_exists():
    page = (ROOT / "docs/architecture.md").read_text()
    paths = set(re.findall(r"`((?:[a-z0-9]+/)+(?:\w+\.[ch])?)`", page))
    assert len(paths) > 50
    assert {path for path in paths
            if not (ROOT / path).exists() and not (ROOT / "store" / path).exists()} == set()
