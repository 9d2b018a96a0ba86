"""What `meson install` puts in place: the program, man pages, units, and a line in fstab."""
import functools
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from support import (PROGRAM, ROOT, environment, force_unmount, is_mounted, need_commands,
                     need_fuse, run, tallyfs, wait_until)

LINES = b"Dec 25 11:44:23 cn04 kernel: link flap\nDec 25 11:44:24 cn05 kernel: fine\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The existing build, installed under a DESTDIR."""
    if not (PROGRAM.parent / "build.ninja").exists():
        pytest.skip("the program is not in a build directory")
    destdir = tmp_path_factory.mktemp("destdir")
    run("meson", "install", "-C", PROGRAM.parent, "--no-rebuild", "--destdir", destdir)
    (program,) = destdir.glob("**/bin/tallyfs")
    return program.parents[1]


def need_root():
    need_fuse()
    if os.geteuid() or run("unshare", "--mount", "true", status=(0, 1)).status:
        pytest.skip("it takes root, and a mount namespace")


def page(prefix, name):
    """As a terminal shows it, with each paragraph on one line."""
    need_commands("scdoc", "mandoc")
    path = prefix / f"share/man/man{name[-1]}/{name}"
    run("mandoc", "-Tlint", "-Wwarning", path)
    shown = run("mandoc", "-Tutf8", "-Owidth=1000", path, env={"LC_ALL": "C.UTF-8"}).out.decode()
    return re.sub(".\b", "", shown)


def squeeze(text):
    return "".join(text.split())


def test_what_is_installed(prefix, store, write):
    files = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    manual = {name for name in files if name.startswith(("share/doc/", "share/man/"))}
    assert files - manual == {
        "bin/tallyfs", "share/bash-completion/completions/tallyfs",
        "share/zsh/site-functions/_tallyfs", "lib/systemd/system/tallyfs-follow@.service",
        "lib/systemd/system/tallyfs-mount@.service"}
    assert {"share/doc/tallyfs/docs/install.md", "share/doc/tallyfs/site.conf"} <= manual
    run(prefix / "bin/tallyfs", "ingest", store.path, write("a.log", LINES), cwd="/")
    assert store.lines() == LINES


def test_the_installed_manual_s_links_lead_somewhere(prefix):
    links = [path.parent / target for path in (prefix / "share/doc").rglob("*.md")
             for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)", path.read_text())]
    assert len(links) > 20 and [link for link in links if not link.exists()] == []


def test_the_version_is_the_package_s_and_names_the_format(store, write):
    store.ingest(write("a.log", LINES))
    version = re.match(r"tallyfs \((.*?)\)", (ROOT / "debian/changelog").read_text())[1]
    number = (store.path / "format").read_text().split()[2]
    assert tallyfs("--version").text == f"tallyfs {version} (store format {number})\n"


def test_the_command_s_page_has_all_of_the_help(prefix):
    shown = squeeze(page(prefix, "tallyfs.1"))
    commands = re.findall(r"^  (\w+) ", tallyfs("--help").text, re.M)
    assert "ingest" in commands
    for command in commands:
        help_text = tallyfs(command, "--help").text.removeprefix("usage: tallyfs ")
        assert squeeze(help_text.replace("`", "")) in shown


@pytest.mark.parametrize("name, source", [("tallyfs.7", "docs/tree.md"),
                                          ("tallyfs-store.5", "store/FORMAT.md")])
def test_a_page_keeps_the_manual_s_code_as_written(prefix, name, source):
    shown = squeeze(page(prefix, name))
    text = (ROOT / source).read_text()
    text = re.sub(r"^```.*?^```|^\|[^\n]*\n\|[-:| ]+$|^#[^\n]*", "", text, flags=re.M | re.S)
    spans = re.findall(r"`([^`]+)`", re.sub(r"^    .*", "", text, flags=re.M))
    assert len(spans) > 20
    assert [span for span in spans if squeeze(span.replace("\\|", "|")) not in shown] == []


def test_the_tree_s_page_has_the_top_the_keys_and_a_selection_s_files(prefix, store, write):
    store.ingest(write("a.log", LINES))
    names = re.findall(r"^  ([\w.-]+)", store.text("README"), re.M)
    shown = set(re.findall(r"[\w.-]*\w", page(prefix, "tallyfs.7")))
    assert {"metrics", "by-regex", "hosts.tsv"} <= set(names)
    assert set(names) - shown == set()


def installed_unit(prefix, name):
    """Its text, with the path that the program has under DESTDIR."""
    text = (prefix / f"lib/systemd/system/tallyfs-{name}@.service").read_text()
    return re.sub(r"/[^\s=]*bin/tallyfs\b", str(prefix / "bin/tallyfs"), text)


def test_systemd_accepts_the_units(prefix, write):
    need_commands("systemd-analyze")
    units = [write(f"tallyfs-{name}@site.service", installed_unit(prefix, name))
             for name in ("follow", "mount")]
    assert "tallyfs" not in run("systemd-analyze", "verify", "--man=no", *units).said
    hiding = r"^(Private(?!Network)|Protect(?!Hostname|Clock)|\w+Paths|\w+Directory|MountFlags)"
    assert not re.search(hiding, units[1].read_text(), re.M)


@functools.cache
def system_calls(name):
    """The members of one of systemd's groups, or the call itself."""
    if not name.startswith("@"):
        return {name}
    rows = run("systemd-analyze", "syscall-filter", name).text
    return set().union(*map(system_calls, re.findall(r"^ +([@\w-]+)$", rows, re.M)))


@pytest.mark.parametrize("name, unused", [("follow", {"umount2"}), ("mount", set())])
def test_the_units_allow_the_calls_that_the_program_makes(prefix, name, unused):
    need_commands("systemd-analyze", "nm")
    imported = set(re.findall(r" U (\w+)@GLIBC", run("nm", "-Du", PROGRAM).text))
    calls = imported & system_calls("@known") - {"syslog", "syscall"}  # libc's, and no calls
    groups = re.search("^SystemCallFilter=(.*)", installed_unit(prefix, name), re.M)[1].split()
    assert calls and calls.difference(*map(system_calls, groups)) <= unused


def unit_command(unit, key, settings):
    """The command of a unit's line, expanded as by systemd, and with only its capabilities."""
    def value(name):
        return re.search(f"^{name}=-?(.*)", unit, re.M)[1]

    settings = {**dict(pair.split("=") for pair in value("Environment").split()), **settings}
    kept = value("CapabilityBoundingSet").lower().replace("cap_", ",+").replace(" ", "")
    words = ["setpriv", "--no-new-privs", f"--bounding-set=-all{kept}", "--inh-caps=-all"]
    for word in shlex.split(value(key)):
        if re.fullmatch(r"\$\w+", word):
            words += shlex.split(settings.get(word[1:], ""))
        else:
            words.append(re.sub(r"\$\$|\$\{(\w+)\}", lambda m: settings.get(m[1], "$"), word))
    return words


def test_the_units_commands_follow_and_mount(prefix, store, write, tmp_path):
    need_root()
    log = write("a b.log", LINES)
    os.chown(log, 1234, 1234)
    log.chmod(0o600)
    mnt = tmp_path / "new/mnt"
    settings = {"STORE": str(store.path), "DIR": str(mnt), "PATHS": f'"{log}"'}
    follow, mount = (installed_unit(prefix, name) for name in ("follow", "mount"))
    follower = subprocess.Popen(unit_command(follow, "ExecStart", settings), env=environment())

    def step(key, **extra):
        run(*unit_command(mount, key, settings), env={**settings, **extra})

    try:
        wait_until(lambda: store.cat("all/lines", status=(0, 1)) == LINES, "the log is stored")
        step("ExecStartPre")
        step("ExecStart")
        step("ExecStopPost", EXIT_CODE="exited")
        assert (mnt / "all/lines").read_bytes() == LINES
        step("ExecStopPost", EXIT_CODE="killed")
        assert not is_mounted(mnt)
        follower.send_signal(signal.SIGTERM)
        assert follower.wait() == 0
    finally:
        follower.kill()
        follower.wait()
        force_unmount(mnt)


IN_A_NAMESPACE = """
mount --bind "$1" /usr/local/sbin
mount -t tmpfs tmpfs /run
mount -T "$2" "$3"
trap 'umount "$3"' EXIT
mount -T "$2" -a
findmnt -n -o FSTYPE,VFS-OPTIONS "$3"
cat "$3/all/lines"
"""


def mount_from_fstab(source, options, tmp_path, status=0):
    need_root()
    mnt = tmp_path / "the mnt"
    mnt.mkdir()
    (tmp_path / "bin").mkdir()
    shutil.copy(PROGRAM, tmp_path / "bin")
    fields = (str(path).replace(" ", "\\040") for path in (source, mnt))
    (tmp_path / "fstab").write_text(" ".join(fields) + f" fuse.tallyfs {options} 0 0\n")
    return run("unshare", "--mount", "--propagation", "private", "sh", "-ec", IN_A_NAMESPACE, "sh",
               tmp_path / "bin", tmp_path / "fstab", mnt, status=status)


@pytest.mark.parametrize("options", [
    "defaults", "ro,nodev,nosuid,noexec,noatime,snapshot",
    "rw,nofail,_netdev,relatime,dev,suid,x-systemd.automount,x-systemd.idle-timeout=60,"
    "allow_other,admin_group=0,cache=64M"])
def test_a_line_in_fstab(store, write, tmp_path, options):
    store.path = tmp_path / "a 'store'"
    store.ingest(write("a.log", LINES))
    row, _, lines = mount_from_fstab(store.path, options, tmp_path).out.partition(b"\n")
    kind, flags = row.decode().split()
    assert kind == "fuse.tallyfs" and {"ro", "nodev", "nosuid"} <= set(flags.split(","))
    assert lines == LINES


def test_fstab_mounts_a_directory_of_sealed_stores(write, tmp_path):
    (tmp_path / "shards").mkdir()
    for name in "ab":
        tallyfs("ingest", tmp_path / name, write(f"{name}.log", LINES))
        tallyfs("seal", tmp_path / name, tmp_path / "shards" / name)
    assert mount_from_fstab(tmp_path / "shards", "_netdev", tmp_path).out.endswith(LINES * 2)


def test_fstab_names_a_missing_store(tmp_path):
    assert "absent: No such" in mount_from_fstab(tmp_path / "absent", "defaults", tmp_path, 1).err


@pytest.mark.parametrize("call", ["mont store mnt", "mont store -o ro", "mont store mnt -o ro",
                                  "./store ls", "./store cat all/lines"])
def test_a_mistyped_command_is_not_taken_for_fstab_s_call(tmp_path, call):
    said = tallyfs(*call.split(), status=2, cwd=tmp_path).err
    assert f"unknown command {call.split()[0]};" in said
