"""The logs of what else runs on a cluster, and logs as tables or with entries of several lines."""
import json

import pytest

from test_log_formats import TEN, events

NEXT = "2024-05-02T10:00:01"

LOGS = {
    "access": [
        ('10.0.0.1 - - [02/May/2024:10:00:00 +0000] "GET /"', TEN, "-", "unknown"),
        ('10.0.0.1 - bob [02/May/2024:10:00:01 +0000] "GET /?level=error"', NEXT, "-", "unknown")],
    "container": [(f"{TEN}Z stdout F a", TEN, "-", "unknown"),
                  (f"{NEXT}Z stderr F ERROR: b", NEXT, "-", "error")],
    "gridengine": [("2024/05/02 10:00:00|main|head|I|a", TEN, "-", "info"),
                   ("2024/05/02 10:00:01|main|head|C|b", NEXT, "-", "fatal")],
    "gpfs": [("2024-05-02_12:00:00.000+0200: [X] a", TEN, "-", "fatal"),
             ("2024-05-02_12:00:00.000+0200: GPFS: 6027-300 [N] b", TEN, "-", "info"),
             ("Thu May  2 12:00:01 CEST 2024: mmcommon", NEXT, "-", "unknown")],
    "checklist": [("step 1: [X] done", "-", "-", "unknown")],
    "lsf": [("May  2 10:00:00 2024 4711 3 10.1 main: a", TEN, "-", "error")],
    "opensm": [("May 02 10:00:00 002012 [A1B2C700] 0x02 -> a", TEN + ".002012", "-", "unknown")],
    "beegfs": [("(3) May02 10:00:00 Main [App] >> a", TEN, "-", "unknown")],
    "audit": [("node=cn01 type=LOGIN msg=audit(1714644000.000:4): a", TEN, "cn01", "unknown")],
    "sel": [("   9 | 05/13/2024 | 10:00:00 | Memory", "2024-05-13T10:00:00", "-", "unknown"),
            ("   a | 05/13/2024 | 01:00:00 PM | Fan", "2024-05-13T13:00:00", "-", "unknown")],
    "unpadded": [("20240502-10:0:0:6|Step|a", TEN + ".006000", "-", "unknown")],
    "process": [("2024-05-02 10:00:00,12345,ERROR,a b", TEN, "-", "error")],
    "tabs": [(f"{TEN}Z\tcn01\tERROR\ta b", TEN, "cn01", "error"),
             (f"{NEXT}Z\tcn02\tINFO\ta b", NEXT, "cn02", "info")],
    "quoted": [('"2024-05-02 10:00:00","cn01","Error","a b"', TEN, "cn01", "error"),
               ('"2024-05-02 10:00:01","cn02","Info","a b"', NEXT, "cn02", "info")],
    "pdsh": [("cn01: [Thu May  2 10:00:00 2024] LustreError: a", TEN, "cn01", "error"),
             ("cn02: dmesg: not permitted", TEN, "cn02", "unknown"),
             ("cn03: [Thu May  2 10:00:01 2024] b", NEXT, "cn03", "unknown")],
    "tags": [("May  2 10:00:00 mac Text Edit[9]: a", TEN, "mac", "unknown"),
             ("May  2 10:00:01 mac last message repeated 3 times", NEXT, "mac", "unknown")],
    "threads": [(f"{TEN}Z\tworker01\tERROR\ta b", TEN, "-", "error")],
    "csv": [("id,Date,Time,node,severity,message", "-", "-", "unknown"),
            ('1,2024-05-02,10:00:00,"a",error,"x, ""y""', TEN, "a", "error"),
            ('and, more"', TEN, "a", "unknown"),
            ("2,2024-05-02,10:00:01,b,info", NEXT, "b", "info")],
    "verbose": [("Thu 2024-05-02 10:00:00.000000 UTC [s=1;i=2]", TEN, "a", "unknown"),
                ("    MESSAGE=x", TEN, "a", "error"),
                ("    PRIORITY=3", TEN, "a", "unknown"),
                ("    _HOSTNAME=a", TEN, "a", "unknown")],
    "export": [("__CURSOR=s=1", TEN, "-", "unknown"),
               ("__REALTIME_TIMESTAMP=1714644000000000", TEN, "-", "unknown"),
               ("MESSAGE=error: x", TEN, "-", "error")],
}


@pytest.mark.parametrize("name", LOGS)
def test_time_host_and_level(store, write, name):
    content = "".join(row[0] + "\n" for row in LOGS[name])
    store.ingest(write("a.txt", content), "--year", 2024)
    assert events(store) == [row[1:] for row in LOGS[name]]
    assert store.lines() == content.encode()


def test_indented_json_that_grows(store, write):
    entries = [json.dumps({"msg": f"m{i}", "data": {"host": "no"}, "log": {"level": "error"},
                           "host": f"c{i % 7}", "ts": 1714644000 + i % 2}, indent=2) + "\n"
               for i in range(3000)]
    store.ingest(write("a.json", "".join(entries[:5])))
    store.ingest(write("a.json", "".join(entries)))
    assert events(store) == [
        (NEXT if i % 2 else TEN, f"c{i % 7}", "error" if line == 1 else "unknown")
        for i in range(3000) for line in range(11)]
