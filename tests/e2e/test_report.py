"""report.html: its figures are those of the tables, it stands alone, and names stay text."""
from html.parser import HTMLParser

from support import EXAMPLES

FLEET = EXAMPLES / "fleet"
TAGS = {"html", "head", "meta", "title", "style", "body", "h1", "h2", "h3", "p", "div", "span", "b",
        "bdi", "ul", "li", "table", "tr", "th", "td", "svg", "rect", "line", "text"}


class Page(HTMLParser):
    """Checks that tags nest and load nothing, and keeps the text and each table's rows."""

    def __init__(self, content):
        super().__init__()
        self.open, self.text, self.heading, self.tables, self.pictures = [], "", "", {}, 0
        self.feed(content.decode())
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS
        assert not [name for name, _ in attrs if name.startswith(("on", "src", "href"))]
        self.open += [tag] * (tag != "meta")
        self.pictures += tag == "svg"
        if tag in ("h2", "h3"):
            self.heading = ""
        elif tag == "tr":
            self.tables.setdefault(self.heading, []).append([])
        elif tag in ("td", "th"):
            self.tables[self.heading][-1].append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data
        if {"h2", "h3"} & set(self.open):
            self.heading += data
        elif {"td", "th"} & set(self.open):
            self.tables[self.heading][-1][-1] += data

    def table(self, heading):
        names, *rows = self.tables[heading]
        return {row[0]: dict(zip(names, row)) for row in rows}


def test_the_fleet(store):
    store.ingest(*FLEET.glob("*.log"), FLEET / "sacct-by-id.txt",
                 FLEET / "scontrol-show-job.txt", FLEET / "home")
    page = Page(store.cat("jobs/report.html"))
    for key in ("user", "account", "partition"):
        shown = page.table(f"By {key}")
        rows = store.tsv(f"jobs/per/{key}.tsv")
        assert set(shown) == {row["value"] for row in rows}
        for row in rows:
            assert shown[row["value"]]["Jobs"] == row["jobs"]
            assert shown[row["value"]]["CPU hours"] == f"{float(row['cpu_s']) / 3600:.3f}"
    causes = page.table("Why jobs did not succeed")
    assert {cause: row["Jobs"] for cause, row in causes.items()} == \
        {row["value"]: row["jobs"] for row in store.tsv("jobs/per/cause.tsv")
         if row["value"] not in ("none", "pending", "running")}
    assert page.table("Still waiting")["JobHeldUser"]["Jobs"] == "1"
    assert page.table("Outages by reason")["Not responding"]["Node time lost"] == "30 s"
    assert "Node cn03 fails jobs more often than chance allows" in page.text
    assert page.pictures == 5

    gpu = Page(store.cat("jobs/by-partition/gpu/report.html"))
    assert "in partition gpu" in gpu.text and "cn05" in gpu.text and "cn02" not in gpu.text
    assert "By job name" in Page(store.cat("jobs/by-user/user1/report.html")).tables
    assert "cn04" in Page(store.cat("by-token/killing/jobs/report.html")).text
    assert "There are no such jobs" in Page(store.cat("jobs/by-time/2020/report.html")).text


def test_names_stay_text_and_many_rows_are_summed_up(store, write):
    name = "</td><script>alert(1)</script>&lt;"
    rows = [f"{n}|{name}{n}|ann|a{n}<i>|FAILED|2026-03-01T00:00:00|2026-03-01T01:00:00|{n}|n{n}\n"
            for n in range(1, 31)]
    store.ingest(write("dump", "JobID|JobName|User|Account|State|Start|End|AllocCPUS|NodeList\n" +
                       "".join(rows)),
                 write("slurmctld.log",
                       f"[2026-03-01T00:10:00.1] update_node: node n1 reason set to: {name}\n"
                       "[2026-03-01T00:10:00.1] update_node: node n1 state set to DOWN\n"))
    page = Page(store.cat("jobs/not-account/a1%3Ci%3E/report.html"))
    assert "a30<i>" in page.table("By account")
    assert page.table("By account")["19 others"]["CPU hours"] == str(sum(range(2, 21)))
    assert any(shown.startswith("</td><script>") for shown in page.table("By job name"))
    assert name in Page(store.cat("jobs/report.html")).table("Outages by reason")


def test_idle_gpus_come_from_the_steps_each_for_its_time(store, write):
    store.ingest(write("dump", """JobID|User|State|Elapsed|AllocTRES|TRESUsageInTot
1|ann|COMPLETED|10:00:00|cpu=1,gres/gpu=2|
1.batch||COMPLETED|10:00:00|cpu=1,gres/gpu=2|gres/gpuutil=0
1.0||COMPLETED|05:00:00|cpu=1,gres/gpu=2|gres/gpuutil=160
1.1||COMPLETED|01:00:00|cpu=1,gres/gpu=2|gres/gpuutil=200
2|bob|COMPLETED|10:00:00|cpu=1,gres/gpu=2|
"""))
    assert [row["gpu_util"] for row in store.tsv("jobs/table.tsv")] == ["0.5", "NA"]
    idle = Page(store.cat("jobs/report.html")).table("Idle GPUs")
    assert {user: row["Idle hours"] for user, row in idle.items()} == {"ann": "10.0"}
