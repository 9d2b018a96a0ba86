"""Signals to a reader or to the daemon while a request is under way."""
import signal
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, force_unmount, is_mounted, need_fuse, run, tallyfs, wait_until

# Within PCRE2's limits on each line, and minutes of work on all of them.
SLOW = r"by-regex/^(\w*)(\w*)(\w*)(\w*)\1\2\3\s$/count"


@pytest.fixture
def served(store, write, tmp_path):
    """The daemon and its directory."""
    need_fuse()
    store.ingest(write("a.log", "".join(f"{n:_<60x}. \n" for n in range(60000))))
    mnt = tmp_path / "mnt"
    mnt.mkdir()
    with subprocess.Popen([PROGRAM, "mount", "-f", store.path, mnt]) as daemon:
        try:
            wait_until((mnt / "all").exists, "it is served")
            yield daemon, mnt
        finally:
            daemon.kill()
            force_unmount(mnt)


def await_work(daemon):
    """Returns once the daemon has used some more CPU time."""
    def ticks():
        return int(Path(f"/proc/{daemon.pid}/stat").read_text().split()[13])

    before = ticks()
    wait_until(lambda: ticks() > before + 8, "the daemon works")


def slow_reader(daemon, mnt):
    reader = subprocess.Popen(["cat", mnt / SLOW], stderr=subprocess.DEVNULL)
    await_work(daemon)
    return reader


def test_a_stopped_reader_is_not_failed_and_a_killed_one_is_let_go(served):
    daemon, mnt = served
    reader = slow_reader(daemon, mnt)
    for number in (signal.SIGSTOP, signal.SIGCONT):
        reader.send_signal(number)
        await_work(daemon)
    assert reader.poll() is None
    reader.terminate()
    assert reader.wait(20) == -signal.SIGTERM
    assert (mnt / "all/count").read_text() == "60000\n"


def test_slow_requests_hold_up_no_other_in_their_directories(served, store, write):
    daemon, mnt = served
    store.ingest(write("slurm-1.out", "".join(f"{n:_<61x}. \n" for n in range(60000))))
    jobs = [mnt / SLOW.replace("/count", f"|x{n}/by-job/1") for n in range(70)]
    readers = [subprocess.Popen(["cat", job / "count"], stderr=subprocess.DEVNULL) for job in jobs]
    try:
        wait_until(lambda: len(list(Path(f"/proc/{daemon.pid}/task").iterdir())) > len(jobs),
                   "each has a thread")
        await_work(daemon)
        assert run("cat", jobs[0] / "job.tsv", timeout=60).text.startswith("field")
        assert all(reader.poll() is None for reader in readers)
    finally:
        for reader in readers:
            reader.kill()
        for reader in readers:
            reader.wait()


def test_sigterm_ends_the_daemon_in_the_middle_of_a_request(served):
    daemon, mnt = served
    reader = slow_reader(daemon, mnt)
    daemon.terminate()
    assert (daemon.wait(20), reader.wait(20), is_mounted(mnt)) == (0, 1, False)


def test_after_a_killed_daemon_the_directory_can_be_mounted_again(served, store):
    daemon, mnt = served
    with open(mnt / "all/lines", "rb"):
        reader = slow_reader(daemon, mnt)
        daemon.kill()
        assert reader.wait(20) == 1
        assert "daemon has died" in tallyfs("mount", store.path, mnt, status=1).err
        tallyfs("unmount", mnt)
    tallyfs("mount", store.path, mnt)
    assert (mnt / "all/count").read_text() == "60000\n"


def test_a_slow_request_after_many_quick_ones_holds_up_no_other(served):
    """One thread serves such a streak alone, until it is slow."""
    daemon, mnt = served
    reader = subprocess.Popen(["cat", *[mnt / "all/count"] * 50, mnt / SLOW],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        await_work(daemon)
        await_work(daemon)
        assert run("cat", mnt / "all/count", timeout=20).text == "60000\n"
        assert reader.poll() is None
    finally:
        reader.terminate()
    assert reader.wait(20) == -signal.SIGTERM
