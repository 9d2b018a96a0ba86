"""The `console` blocks of the README and the guides print what they show, on a real mount.

With TALLYFS_UPDATE_DOCS=1, output that differs is written into the page, and the picture anew.
"""
import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest

from support import EXAMPLES, PROGRAM, ROOT, TIMEOUT, environment, force_unmount, need_fuse, run

UPDATE = bool(os.environ.get("TALLYFS_UPDATE_DOCS"))
BLOCK = re.compile(r"^```console\n(.*?)^```$", re.M | re.S)
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
         if BLOCK.search(page.read_text())]
# What a page's commands copy out of the mount, and the file in docs/ that shows it.
PICTURES = {"README.md": ("timeline.svg", "nodes.svg"),
            "logs.md": ("histogram.svg", "histogram.svg"),
            "runs.md": ("threads.svg", "scaling.svg")}
# How long an ingest took, and the size of LMDB's file.
VARYING = re.compile(r"(?<=\bin )[\d.]+ s\b|(?<=\bin )[\d.]+ [kM]?B"
                     r"|[\d.]+ [kM]?B in \d+( segments?)?")


def type_in(commands, home):
    """Runs the commands in one shell, in a stand-in for a clone. Gives each's status and output."""
    need_fuse()
    shutil.copytree(EXAMPLES, home / "examples")
    (home / "bin").mkdir()
    (home / "bin/tallyfs").symlink_to(PROGRAM)
    script = "".join(f"{command}\nprintf '\\0%d\\0' $?\n" for command in commands)
    # The pages must not depend on the reader's zone.
    env = environment({"PATH": f"{home}/bin:{os.environ['PATH']}", "TMPDIR": str(home),
                       "TZ": "Asia/Tokyo", "LC_ALL": "C.UTF-8"})
    with open(home / "screen", "ab") as screen:
        shell = subprocess.Popen(["bash", "-c", script], cwd=home, env=env, stdout=screen,
                                 stderr=screen, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        shell.wait(TIMEOUT)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        for directory in home.glob("tmp.*"):
            force_unmount(directory / "mnt")
            force_unmount(directory / "frozen")
    parts = (home / "screen").read_text().split("\0")
    assert len(parts) == 2 * len(commands) + 1, parts[-1]
    return zip(map(int, parts[1::2]), parts[::2])


def check(page, home):
    text = page.read_text()
    commands = [command for block in BLOCK.findall(text) for command, _ in STEP.findall(block)]
    assert commands
    results = type_in(commands, home)

    def as_printed(step):
        status, output = next(results)
        assert status == 0, f"{step[1]}: {output}"
        same = VARYING.sub("", output) == VARYING.sub("", step[2])
        return step[0] if same else f"$ {step[1]}\n{output}"

    printed = BLOCK.sub(lambda block: f"```console\n{STEP.sub(as_printed, block[1])}```", text)
    if UPDATE:
        page.write_text(printed)
    assert page.read_text() == printed, "TALLYFS_UPDATE_DOCS=1 rewrites the page"


def check_picture(home, name, shown):
    drawn, = home.glob(f"tmp.*/{name}")
    if UPDATE:
        shutil.copyfile(drawn, shown)
    assert shown.read_bytes() == drawn.read_bytes(), "TALLYFS_UPDATE_DOCS=1 draws it anew"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_prints_what_it_shows(page, tmp_path):
    check(page, tmp_path)
    if page.name in PICTURES:
        drawn, shown = PICTURES[page.name]
        check_picture(tmp_path, drawn, ROOT / "docs" / shown)


# The commands of 0.1's manual that now print more, or other rows, as CHANGELOG.md says.
CHANGED_SINCE_0_1 = re.compile(r"/why$|/metrics\.tsv|/compare/|^tallyfs (forget|compact) ")


def first_words(output):
    """Those of a table's header or a report's first line, without its count of lines."""
    return re.sub(r"\d+ dead", "", VARYING.sub("", output)).partition("\n")[0].split()


@pytest.mark.parametrize("page", ["README.md", "docs/recipes.md"])
def test_the_commands_of_0_1_still_work(page, tmp_path):
    old = run("git", "show", f"cdfacbf:{page}", cwd=ROOT, status=(0, 128))
    if old.status:
        pytest.skip("the manual of 0.1 is missing, as this is no clone with its history")
    steps = [step for block in BLOCK.findall(old.text) for step in STEP.findall(block)]
    assert steps
    for (command, shown), (status, output) in zip(steps, type_in([c for c, _ in steps], tmp_path)):
        assert status == 0, f"{command}: {output}"
        if CHANGED_SINCE_0_1.search(command):
            assert first_words(output)[:len(first_words(shown))] == first_words(shown), command
        else:
            assert VARYING.sub("", output) == VARYING.sub("", shown), command
