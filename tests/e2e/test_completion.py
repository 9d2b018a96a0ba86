"""Completion, by pressing Tab in a real bash and a real zsh."""
import os
import pty
import re
import select
import subprocess

import pytest

from support import (EXAMPLES, PROGRAM, ROOT, TIMEOUT, environment, need_commands, tallyfs,
                     write_file)

AWKWARD = ["a b;c", "b$(touch made)", "c`touch made`", "d'q\"q", "e*[x]&!!", "f:g=h", "g\\ü", "h'"]
# Put before a completed line, it shows what the program would be given.
SHOW = "show() { printf '<%s>' \"$@\"; echo END$((1 + 1)); }"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source $COMPLETION/tallyfs.bash"),
    "zsh": (["zsh", "-f", "-i"],
            "fpath+=($COMPLETION); autoload compinit; compinit -u -D; bindkey -e"),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    logs = [write_file(home / "in" / name, "one\n") for name in AWKWARD]
    tallyfs("ingest", home / "my store", *logs, EXAMPLES / "cluster/slurmctld.log")
    write_file(home / "vocab.txt", "")
    write_file(home / "my file", "")
    (home / "bin").mkdir()
    (home / "bin/tallyfs").symlink_to(PROGRAM)
    return home


@pytest.fixture(scope="module", params=SHELLS)
def press(request, home):
    """press(KEYS) types after `tallyfs `, and gives the arguments that the line then stands for."""
    need_commands(request.param)
    command, setup = SHELLS[request.param]
    terminal, inner = pty.openpty()
    shell = subprocess.Popen(
        ["setsid", "--ctty", *command], stdin=inner, stdout=inner, stderr=inner, cwd=home,
        env=environment({"HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}",
                         "TERM": "vt100", "LC_ALL": "C.UTF-8", "INPUTRC": "/dev/null",
                         "PS1": "READY ", "S": str(home / "my store"),
                         "COMPLETION": str(ROOT / "packaging/completion")}))
    os.close(inner)

    def read_until(pattern):
        seen = b""
        while not re.search(pattern, seen, re.S):
            assert select.select([terminal], [], [], TIMEOUT / 6)[0], seen
            seen += os.read(terminal, 65536)
        return seen.decode()

    def enter(keys):
        os.write(terminal, f"{keys}\n".encode())
        shown = re.search(r"<tallyfs>(.*)END2", read_until(b"END2.*READY"))[1]
        return re.findall("<(.*?)>", shown)

    try:
        read_until(b"READY")
        enter(f"{setup}; {SHOW}; show tallyfs")
        yield lambda keys: enter(f"tallyfs {keys}\x01show ")
    finally:
        shell.kill()
        shell.wait()
        os.close(terminal)


@pytest.mark.parametrize("keys, words", [
    ("ing\tX", "ingest|X"),
    ("ingest s --line\tX", "ingest|s|--line-regex|X"),
    ("ingest s --format journal-\t", "ingest|s|--format|journal-json"),
    ("ingest s --format=journal-\t", "ingest|s|--format=journal-json"),
    ("ingest s vo\t", "ingest|s|vocab.txt"),
    ("learn s --vocab=vo\t", "learn|s|--vocab=vocab.txt"),
    ("status my\tX", "status|my store/X"),
    ("seal s bi\tX", "seal|s|bin/X"),
    ("forget s --archive bi\tX", "forget|s|--archive|bin/X"),
    ("cat my\\ store jobs/by-ca\tcrash/rep\t", "cat|my store|jobs/by-cause/crash/report.html"),
    ("cat my\\ store nodes/by-n\tcn04/ti\t", "cat|my store|nodes/by-node/cn04/timeline.svg"),
    ("mount s t bi\tX", "mount|s|t|bin/X"),
    ("mount s m -o allow\t", "mount|s|m|-o|allow_other"),
    ("mount s m -o cache=1M,job\t9", "mount|s|m|-o|cache=1M,job_slack=9"),
    ("cat my\\ store by-j\t21/on-n\tby-le\terror/ti\tX",
     "cat|my store|by-job/21/on-nodes/by-level/error/timeline|X"),
    ("cat 'my store' all/count all/not-h\tcn04/hos\t",
     "cat|my store|all/count|all/not-host/cn04/hosts.tsv"),
    ('ls "$S" by-le\terr\t', "ls|{home}/my store|by-level/error/"),
    ("learn --size 9 ~/my\\ store --from=by-reg\t",
     "learn|--size|9|{home}/my store|--from=by-regex/"),
    ("cat absent vo\t", "cat|absent|vo"),
    ("frob vo\t", "frob|vo"),
])
def test_tab(press, home, keys, words):
    assert press(keys) == words.format(home=home).split("|")


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_names_stay_data(press, home, quote):
    for name in AWKWARD:
        assert press(f"forget my\\ store --source {quote}{name[0]}\t")[-1] == name
    assert not (home / "made").exists()


def test_a_path_goes_on_after_an_awkward_name(press, home):
    for name in AWKWARD:
        assert press(f"cat my\\ store by-source/{name[0]}\tcou\t")[-1] == f"by-source/{name}/count"
    assert not (home / "made").exists()


def offers(*words):
    kind, *offered = tallyfs("__complete", *words).text.splitlines()
    assert kind == "words"
    return set(offered)


def test_the_offers_are_those_of_the_help():
    commands = set(re.findall(r"^  (\w+) ", tallyfs("--help").text, re.M))
    assert offers("") == commands
    for command in commands:
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", tallyfs(command, "--help").text, re.M)
        assert offers(command, "-") == {*flags, "--help"}
    options = re.findall(r"^  (\w+=?)", tallyfs("mount", "--help").text, re.M)
    assert {"cache=", "snapshot"} <= set(options) <= offers("mount", "-fo", "")


def test_the_offers_among_counters_and_stored_options(store, write):
    store.ingest(write("t.csv", "host,cycles\ncn01,5\n"))
    tables = offers("cat", store.path, "metrics/by-name/cycles/per/")
    assert "metrics/by-name/cycles/per/host.tsv" in tables
    assert all(store.text(path).startswith("value\t") for path in tables)
    assert offers("rebuild", store.path, "--unset", "t") == {"tz", "trust"}


def test_the_offers_inside_a_store(store, write):
    store.ingest(write("a,b.log", "one\n"), write("c\nd\x1b[2J", "two\n"))
    for command in "forget", "rebuild":
        assert offers(command, store.path, "--source", "") == {"a,b.log"}
    assert offers("ls", store.path, "by-source/") == {
        f"by-source/{name}/" for name in store.ls("by-source")}
    assert {"all/lines", "all/events", "all/by-regex/"} <= offers("cat", store.path, "all/")
    assert offers("cat", store.path, "by-token/") == {"by-token/one/", "by-token/two/"}
    assert offers("cat", store.path, "all/count/") == offers("cat", store.path, "no/") == set()
