"""A user's symbolic link must not lend that user the rights of an ingest that root runs."""
import os
import shutil
import subprocess

import pytest

from support import PROGRAM, run, wait_until, write_file

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another's link")
USER, OTHER, ADMINS = 60001, 60002, 60003
REFUSED = "neither theirs nor public"


def link(path, target, owner=USER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    os.lchown(path, owner, owner)
    return path


@pytest.fixture
def file(write):
    def make(name, mode, owner=0):
        path = write(name, f"text of {name}\n")
        os.chown(path, owner, owner)
        path.chmod(mode)
        return path
    return make


@pytest.mark.parametrize("way", ["directory", "argument", "linked directory", "chain", "proc"])
def test_a_private_file_stays_private(store, file, inputs, way):
    secret, home = file("etc/secret", 0o600), inputs / "home"
    output = home / "slurm-21.out"
    if way == "linked directory":
        link(home / "run", "../etc")
    elif way == "chain":
        link(output, link(inputs / "by-root", secret, 0))
    else:
        link(output, f"/proc/self/root{secret}" if way == "proc" else "../etc/secret")
    file("home/own.log", 0o600, USER)
    paths = [output, home / "own.log"] if way == "argument" else [home]
    assert REFUSED in store.ingest(*paths, status=1).err
    assert store.lines() == b"text of home/own.log\n"


def test_a_closed_directory_and_another_users_file_are_private_too(store, file, inputs):
    file("closed/readable", 0o644).parent.chmod(0o700)
    file("others", 0o600, OTHER)
    link(inputs / "home/a", "../closed/readable")
    link(inputs / "home/b", link(inputs / "theirs", "others", OTHER))
    assert store.ingest(inputs / "home", status=1).err.count(REFUSED) == 2
    assert store.lines() == b""


def test_other_links_are_followed(store, file, inputs):
    file("closed/own", 0o600, USER).parent.chmod(0o700)
    file("open/public", 0o644).parent.chmod(0o755)
    file("secret", 0o600)
    link(inputs / "home/a", inputs / "closed//own")
    link(inputs / "home/b", "../open/")
    link(inputs / "home/c", "./../secret", 0)
    assert store.ingest(inputs / "home").err == ""
    assert sorted(store.lines().splitlines()) == [
        b"text of closed/own", b"text of open/public", b"text of secret"]


def test_an_ingest_without_such_rights_guards_the_sites_files(reachable_store):
    top = reachable_store.path.parent
    for name, owner in ("sites", 0), ("others", OTHER):
        os.chown(write_file(top / name, f"text of {name}\n"), owner, ADMINS)
        (top / name).chmod(0o640)
        link(top / "home" / name, top / name)
    os.chown(top, ADMINS, ADMINS)
    said = run("setpriv", f"--reuid={ADMINS}", f"--regid={ADMINS}", "--clear-groups",
               shutil.copy(PROGRAM, top), "ingest", reachable_store.path, top / "home",
               status=1).err
    assert REFUSED in said and reachable_store.lines() == b"text of others\n"


def test_a_follower_refuses_a_link_that_appears(store, file, inputs):
    secret, said = file("secret", 0o600), inputs / "said"
    home = file("home/own.log", 0o600, USER).parent
    store.ingest(home)
    with open(said, "w") as err, subprocess.Popen(
            [PROGRAM, "ingest", store.path, home, "--follow"], stderr=err) as follower:
        try:
            link(inputs / "link", secret).rename(home / "slurm-21.out")
            wait_until(lambda: REFUSED in said.read_text(), "the link is refused")
            file("home/later.log", 0o600, USER)
            wait_until(lambda: store.count() > 1, "the next file is stored")
        finally:
            follower.terminate()
    assert store.lines() == b"text of home/own.log\ntext of home/later.log\n"
    assert said.read_text().count(REFUSED) == 1


def test_descriptors_are_opened_through_proc(store):
    run("bash", "-c", '"$0" ingest "$1" <(echo a) /dev/stdin', PROGRAM, store.path, stdin="b\n")
    assert store.lines() == b"a\nb\n"
