"""The frozen stores of tests/format-2 open whole, and as they are."""
import pytest
from frozen import assert_views, files_of, needs_same_machine, unpack
from support import Store, tallyfs

pytestmark = needs_same_machine
FORMAT = 2


@pytest.mark.parametrize("name", ["live", "sealed"])
def test_a_store_is_read_without_a_change(tmp_path, name):
    unpack(FORMAT, tmp_path)
    store = Store(tmp_path / name)
    before = files_of(store)
    assert_views(FORMAT, store)
    assert files_of(store) == before


def test_a_live_store_is_rebuilt_and_takes_more_lines(tmp_path, write):
    unpack(FORMAT, tmp_path)
    live = Store(tmp_path / "live")
    tallyfs("rebuild", live.path)
    assert_views(FORMAT, live)
    before = live.cat("all/lines")
    more = b"2026-12-26T00:00:00.000000Z cn05 app: all is well\n"
    live.ingest(write("new.log", more))
    assert live.cat("all/lines") == before + more


def test_the_index_across_segments_leads_to_each(tmp_path):
    unpack(FORMAT, tmp_path)
    large = Store(tmp_path / "large")
    assert large.cat("by-token/wordc/lines") == b"wordc 7002\nwordc 7028\n"
    assert large.cat("by-token/7031/lines") == b"wordf 7031\n"
    tallyfs("check", large.path)
