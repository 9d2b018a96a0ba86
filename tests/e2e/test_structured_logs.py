"""JSON lines, logfmt and --line-regex."""
import json
from datetime import datetime, timezone

import pytest

from support import run

T = "2026-12-25T11:44:23.949000+00:00"
WHOLE = "2026-12-25T11:44:23.000000+00:00"
ISO = "2026-12-25T11:44:23.949Z"
EPOCH = 1798199063


def meanings(store):
    """The time, host and level of each line, in the order of the file."""
    rows = [row.split("\t", 4) for row in store.text("all/timeline").split("\n")[:-1]]
    return [tuple(row[:3]) for row in sorted(rows, key=lambda row: int(row[3].split(":")[-1]))]


ENTRIES = {
    "journal": ({"_SOURCE_REALTIME_TIMESTAMP": "1700000000000000", "MESSAGE": [255, 0],
                 "PRIORITY": "3", "_HOSTNAME": "cn01", "__REALTIME_TIMESTAMP": f"{EPOCH}949000"},
                (T, "cn01", "error")),
    "bunyan": ({"hostname": "cn01", "level": 40, "msg": "x", "time": ISO}, (T, "cn01", "warning")),
    "pino": ({"level": 60, "time": EPOCH * 1000 + 949, "hostname": "a"}, (T, "a", "fatal")),
    "zap": ({"level": "warn", "ts": EPOCH + .949, "msg": "x"}, (T, "-", "warning")),
    "zap's exponent": ('{"level":"info","ts":1.798199063949e+09}', (T, "-", "info")),
    "logrus": ({"level": "panic", "time": "2026-12-25T12:44:23+01:00"}, (WHOLE, "-", "fatal")),
    "a mark": ({"time": ISO, "level": "Warning:"}, (T, "-", "warning")),
    "slog": ({"time": ISO, "level": "ERROR+2"}, (T, "-", "error")),
    "ecs": ({"@timestamp": ISO, "log": {"level": "debug"}, "host": {"ip": ["::1"], "name": "a"}},
            (T, "a", "debug")),
    "ecs with dots": ({"@timestamp": ISO, "log.level": "INFO", "host.name": "a"}, (T, "a", "info")),
    "gelf": ({"_host": "b", "host": "a", "timestamp": EPOCH + .949, "level": 2},
             (T, "a", "fatal")),
    "docker": ({"log": "\t[WARN] hot\n", "stream": "stderr", "time": ISO}, (T, "-", "warning")),
    "python": ({"asctime": "2026-12-25 11:44:23,949", "levelno": 30}, (T, "-", "warning")),
    "epoch and local": ({"asctime": "2026-12-25 13:44:23,949", "created": EPOCH + .949},
                        (T, "-", "unknown")),
    "monolog": ({"message": "x", "level": 400, "datetime": ISO}, (T, "-", "error")),
    "mongo": ({"t": {"$date": ISO}, "s": "D2", "attr": {"host": "peer"}}, (T, "-", "debug")),
    "any case": ({"TimeStamp": ISO, "LogLevel": "Error", "HostName": "a"}, (T, "a", "error")),
    "two fields": ({"time": "11:44:23", "date": "2026-12-25"}, (WHOLE, "-", "unknown")),
    "a duration": ({"time": 0.25, "ts": ISO, "priority": 1}, (T, "-", "unknown")),
    "escapes": ('{"time":"2026-12-25T12:44:23.949\\u002B01:00"}', (T, "-", "unknown")),
    "quoted JSON": ({"msg": '{"time":"2020-01-01T00:00:00Z","host":"b","level":"error"}\\',
                     "time": ISO}, (T, "-", "unknown")),
    "quoted pairs": ({"msg": "set level=error host=b", "time": ISO}, (T, "-", "unknown")),
    "another's fields": ({"req": {"level": "error", "host": "}"}, "time": ISO},
                         (T, "-", "unknown")),
    "odd values": (b'{"n":18446744073709551615,"x":NaN,"y":-Infinity,"msg":"\xff\0","host":null,'
                   b'"level":"warn","time":"%s"}' % ISO.encode(), (T, "-", "warning")),
    "cut short": (f'{{"time":"{ISO}","level":"error","msg":"it was', (T, "-", "error")),
    "logfmt": (f'msg="a \\" level=error" ts={ISO} empty= flag level=info host=a',
               (T, "a", "info")),
    "logfmt with spaces": ("t=2026-12-25 11:44:23.949 lvl=eror msg=x", (T, "-", "error")),
    "logfmt's marker": (f'time="{ISO}" msg="error: no disk"', (T, "-", "error")),
}


@pytest.mark.parametrize("entry, meaning", ENTRIES.values(), ids=ENTRIES)
def test_fields(store, write, entry, meaning):
    line = json.dumps(entry) if isinstance(entry, dict) else entry
    line = line.encode() if isinstance(line, str) else line
    text = b"\xef\xbb\xbf" + line + b"\r\n" + line + b"\n"
    store.ingest("--strict", write("a.log", text))
    assert meanings(store) == [meaning] * 2
    assert store.lines() == text


def test_indented_entries_survive_stray_quotes_and_cuts(store, write):
    def entry(host):
        return json.dumps({"path": "PATH", "peer": {"host": "other"}, "msg": "hot", "time": ISO,
                           "log": {"level": "warn"}, "host": host}, indent=2) + "\n"
    stray = entry("b").replace("PATH", 'a "b {')
    cut = entry("c")[:entry("c").index('    "level"')]
    store.ingest(write("a.log", entry("a") + stray + cut + entry("d")))
    assert [(time, host) for time, host, level in meanings(store) if level == "warning"] == [
        (T, "a"), (T, "b"), (T, "d")]


def test_other_lines_do_not_hurt(store, write):
    store.ingest(write("a.log", f'starting\n\n{{"time":"{ISO}","host":"a","level":"info"}}\n'
                                '  at main()\n2026-12-25T11:44:23Z [WARN] plain\n'
                                f'{{"time":"{ISO}","msg":"x"}}\n'))
    assert meanings(store) == [("-", "-", "unknown")] * 2 + [
        (T, "a", "info"), (T, "a", "unknown"), (WHOLE, "a", "warning"), (T, "a", "unknown")]


def test_bad_times_are_reported(store, write):
    times = [ISO, "2026-02-30T00:00:00Z", "teatime"]
    said = store.ingest(write("a.log", "".join(f'{{"time":"{t}"}}\n' for t in times))).said
    assert "a.log:2: impossible date" in said
    assert 'a.log:3: cannot read "teatime" as a time' in said
    assert store.count() == 3


@pytest.mark.parametrize("layout", ["%s\r%s\r", "[%s, %s]\n"])
def test_several_entries_on_a_line_are_reported(store, write, layout):
    entry = json.dumps({"time": ISO})
    said = store.ingest(write("a.log", layout % (entry, entry))).said
    assert "a.log:1: the line holds several entries" in said


def test_the_order_of_dates_is_learned_or_doubted(store, write):
    dates = '{"time":"05/12/2026 11:44:23"}\n{"time":"25/12/2026 11:44:23"}\n'
    store.ingest("--strict", write("a.log", dates))
    assert [time[:10] for time, _, _ in meanings(store)] == ["2026-12-05", "2026-12-25"]
    assert "is not certain" in store.ingest(write("b.log", dates.split("\n")[0])).said


@pytest.mark.parametrize("line, reader", [
    ('{"counter-value" : "12.0", "unit" : "msec", "event" : "task-clock"}', "json"),
    ("JobId=1 Name=x JobState=FAILED StartTime=2026-12-25T11:44:23 Priority=1", "logfmt"),
])
def test_records_are_not_taken_for_logs(store, write, line, reader):
    store.ingest(write("a.txt", line + "\n"))
    assert reader not in store.text("status").split()


def test_a_real_journal(store, shared):
    path = shared / "logs/journal/rhel9.json.zst"
    levels = ["fatal"] * 3 + ["error", "warning", "info", "info", "debug"]
    entries = [json.loads(line) for line in run("zstd", "-dc", path).out.splitlines()]
    store.ingest("--strict", path)
    for entry, (time, host, level) in zip(entries, meanings(store), strict=True):
        moment = datetime.fromtimestamp(int(entry["__REALTIME_TIMESTAMP"]) / 1e6, timezone.utc)
        assert (datetime.fromisoformat(time), host) == (moment, entry["_HOSTNAME"])
        assert "PRIORITY" not in entry or level == levels[int(entry["PRIORITY"])]


def test_line_regex(store, write):
    text = (b"\xef\xbb\xbf\xff|W|cn01|%s|hot\r\n  more\nx||cn02|%d|error: no disk\nx|I|cn03|42|up\n"
            % (ISO.encode(), EPOCH))
    pattern = r"^.\|(?<level>\w)?\|(?<host>\w+)\|(?<time>[^|]+)\|(?<message>.*)$"
    said = store.ingest("--line-regex", pattern, write("a.log", text)).said
    assert 'a.log:4: cannot read "42" as a time' in said
    assert meanings(store) == [(T, "cn01", "warning"), (T, "cn01", "unknown"),
                               (WHOLE, "cn02", "error"), (WHOLE, "cn03", "info")]
    assert store.lines() == text


def test_a_line_regex_that_fits_nothing_is_reported(store, write):
    said = store.ingest("--line-regex", r"^(?<host>cn\d+)", write("a.log", "one\ntwo\n")).said
    assert "a.log:1: --line-regex matches none" in said
    assert store.count() == 2
