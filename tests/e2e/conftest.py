"""Fixtures for the end-to-end tests; support.py has what they return."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import PROGRAM, ROOT, SHARED, Disk, Store, need_fuse, run, write_file  # noqa: E402


def pytest_sessionstart():
    if not PROGRAM.is_file():
        raise pytest.UsageError(f"{PROGRAM} is not built: use tests/run, or set TALLYFS")


def pytest_assertrepr_compare(op, left, right):
    """Shows where two files part, as a full diff of megabytes would take minutes."""
    if op != "==" or not isinstance(left, bytes) or not isinstance(right, bytes):
        return None
    at = next((i for i, (a, b) in enumerate(zip(left, right)) if a != b),
              min(len(left), len(right)))
    near = slice(max(0, at - 80), at + 120)
    return [f"{len(left)} bytes == {len(right)} bytes, which differ at byte {at}",
            f"left:  {left[near]!r}", f"right: {right[near]!r}"]


@pytest.fixture
def store(tmp_path):
    """A store that the first ingest creates."""
    return Store(tmp_path / "store")


@pytest.fixture
def reachable_store():
    """In a directory that others can pass through, unlike pytest's."""
    if os.geteuid():
        pytest.skip("SEVERAL USERS NOT TESTED: only root can act as other users")
    need_fuse()
    home = Path(tempfile.mkdtemp(dir="/tmp"))
    home.chmod(0o711)
    yield Store(home / "store")
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def release():
    """The program that wrote format 1."""
    if run("git", "cat-file", "-e", "cdfacbf", cwd=ROOT, status=(0, 1, 128)).status:
        pytest.skip("version 0.1 cannot be built, as this is no clone with its history")
    return run(ROOT / "tests/format-1/release", timeout=900).text.strip()


@pytest.fixture
def inputs(tmp_path):
    """The directory that `write` writes into."""
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def write(inputs):
    """write(NAME, CONTENT, mtime=None) makes a file under `inputs` and returns its path."""
    return lambda name, content, mtime=None: write_file(inputs / name, content, mtime)


@pytest.fixture(scope="session")
def shared():
    """The directory of real data, which is optional."""
    if not SHARED.is_dir():
        pytest.skip("the optional real data is not in ../shared/data")
    return SHARED


@pytest.fixture
def disk(tmp_path):
    """A small disk of its own."""
    directory = tmp_path / "disk"
    directory.mkdir()
    script = 'mount -t tmpfs -o size=4m tmpfs "$0" && echo ready && read line'
    command = ["unshare", "-Urm" if os.geteuid() else "-m", "sh", "-c", script, directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("FULL DISK NOT TESTED: `unshare -m` cannot mount a tmpfs here")
        yield Disk(holder.pid, directory)
