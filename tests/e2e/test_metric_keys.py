"""Keys, per/, results.tsv, compare/ and scaling/ under metrics/, against brute force."""
import datetime
import random
import statistics
from xml.etree import ElementTree

import pytest
from pytest import approx
from support import Store, parse_tsv, tallyfs, write_file
from test_derived_traps import START, report, table, welch

HOSTS = [f"cn{n:02}" for n in range(1, 6)]
# Each job's hosts, start and end, in seconds from START.
JOBS = {"21": (HOSTS[:2], 0, 40000), "22": (HOSTS[1:4], 30000, 150000)}


def stamp(seconds):
    return datetime.datetime.fromtimestamp(START + seconds, datetime.timezone.utc).strftime(
        "%Y-%m-%dT%H:%M:%S")


def records(jobs):
    return "JobID|State|Start|End|NodeList\n" + "".join(
        f"{job}|COMPLETED|{stamp(start)}|{stamp(end)}|{','.join(hosts)}\n"
        for job, (hosts, start, end) in jobs.items())


def texts(store, path):
    return [text.text for text in ElementTree.fromstring(store.cat(path)).iter()
            if text.tag.endswith("}text")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A store, and each of its rows as a dict."""
    rng, home, rows = random.Random(8), tmp_path_factory.mktemp("site"), []
    for run, build, scale, unit in (("m-old.csv", "old", 1, "s"), ("m-new.csv", "new", 1000, "ms")):
        own = [{"run": run, "build": build, "time": second, "host": rng.choice(HOSTS),
                "gpu_id": str(rng.randrange(4)), "tile": str(2**rng.randrange(3)),
                "wait": rng.randrange(100), "busy": rng.randrange(101),
                "instructions": rng.randrange(1, 999), "cycles": rng.randrange(1, 999)}
               for second in sorted(rng.sample(range(200000), 1500))]
        for row in own:
            row |= {"day": stamp(row["time"])[:10], "hour": stamp(row["time"])[:13], "job": [
                job for job, (hosts, start, end) in JOBS.items()
                if row["host"] in hosts and start <= row["time"] <= end]}
        write_file(home / "in" / run, table(
            f"timestamp,host,gpu_id,tile,wait [{unit}],utilization.gpu [%],instructions,cycles",
            [(START + r["time"], r["host"], r["gpu_id"], r["tile"], r["wait"] * scale, r["busy"],
              r["instructions"], r["cycles"]) for r in own]))
        rows += own
    write_file(home / "in/sacct", records(JOBS))
    store = Store(home / "store")
    store.ingest(home / "in", "--pattern", "m-%{build}.csv")
    return store, rows


def random_step(rng):
    first, last = sorted(stamp(rng.randrange(200000))[:13] for _ in range(2))
    hosts, jobs, gpu = rng.sample(HOSTS, 3), rng.sample(list(JOBS), rng.choice([1, 1, 2])), "2"
    key, value, test = rng.choice([
        ("host", ",".join(hosts), lambda r: r["host"] in hosts),
        ("host", "cn[02-04]", lambda r: "cn02" <= r["host"] <= "cn04"),
        ("time", f"{first}..{last}", lambda r: first <= r["hour"] <= last),
        ("time", first[:10], lambda r: r["day"] == first[:10]),
        ("job", ",".join(jobs), lambda r: bool(set(jobs) & set(r["job"]))),
        ("label", "build=old", lambda r: r["build"] == "old"),
        ("label", f"gpu_id={gpu},tile=4", lambda r: r["gpu_id"] == gpu or r["tile"] == "4"),
        ("label", "gpu_id=1..", lambda r: r["gpu_id"] != "0")])
    if rng.random() < 0.3:
        return f"not-{key}/{value}", lambda r: not test(r)
    return f"by-{key}/{value}", test


def values_of(metric, rows, key=None):
    if metric != "ipc":
        return [r["wait"] if metric == "wait" else r["busy"] / 100 for r in rows]
    runs = [[r for r in rows if r["run"] == run] for run in {r["run"] for r in rows}]
    return [sum(r["instructions"] for r in run) / sum(r["cycles"] for r in run)
            for run in ([rows] if key == "job" else runs)]


def distribution(numbers):
    several = len(numbers) > 1
    return [len(numbers), min(numbers), statistics.median(numbers), statistics.mean(numbers),
            statistics.quantiles(numbers, n=20, method="inclusive")[-1] if several else numbers[0],
            max(numbers), statistics.stdev(numbers) if several else None]


def test_random_chains(site):
    store, rows = site
    rng = random.Random(3)
    with store.mount() as mount:
        for _ in range(120):
            metric = rng.choice(["wait", "gpu_utilization", "ipc"])
            key = rng.choice(["host", "job", "run", "day", "hour", "gpu_id", "build", "tile"])
            steps = [random_step(rng) for _ in range(rng.randrange(4))]
            steps += [("by-run/m-new.csv", lambda r: r["build"] == "new")] * rng.randrange(2)
            chosen = [r for r in rows if all(test(r) for _, test in steps)]
            names = [name for name, _ in steps] + [f"by-name/{metric}"]
            path = mount / "metrics" / "/".join(rng.sample(names, len(names)))
            groups = {}
            for r in chosen:
                for name in r["job"] if key == "job" else [r[key]]:
                    groups.setdefault(name, []).append(r)
            found = {row.pop("value"): [None if c == "NA" else float(c) for c in row.values()]
                     for row in parse_tsv((path / f"per/{key}.tsv").read_bytes())}
            assert found == {name: approx(distribution(values_of(metric, group, key)), rel=1e-4)
                             for name, group in groups.items()}, (path, key)
            if chosen:
                assert float((path / "max").read_text()) == approx(max(values_of(metric, chosen)))


def test_keys_narrow_a_runs_own_files(site):
    store, rows = site
    chosen = [r for r in rows if r["build"] == "old" and r["host"] == "cn02" and "21" in r["job"]]
    for path in ("metrics/by-job/21/by-run/m-old.csv/by-host/cn02",
                 "by-job/21/metrics/by-host/cn02/by-run/m-old.csv"):
        assert int(store.tsv(f"{path}/stats.tsv")[-1]["sum"]) == sum(r["cycles"] for r in chosen)
        assert len(store.tsv(f"{path}/table.tsv")) == len(chosen)
    assert [(row["run"], row["host"]) for row in store.tsv(
        "metrics/by-label/build=new/by-host/cn05/runs.tsv")] == [("m-new.csv", "cn05")]


def test_listings_and_refusals(site):
    store, _ = site
    assert store.ls("metrics") == ["runs.tsv", "by-run", "by-name"]
    assert store.ls("metrics/by-job/21/by-host") == ["cn01", "cn02"]
    assert store.ls("metrics/by-host/cn01/by-job") == ["21"]
    assert store.ls("metrics/by-label/build=old/by-run") == ["m-old.csv"]
    assert "build=new" in store.ls("metrics/by-label")
    for path, words in {
            "by-label/biuld=old": 'nearest is "build"', "by-label/build=odd": '"build=old"',
            "by-name/cylces": 'nearest is "cycles"', "by-name/wait/per/gpu.tsv": '"gpu_id"',
            "scaling/bild.svg": '"build"', "compare/build=neww": '"build=new"',
            "by-name/flops": "derived from", "by-host/cn09": "cn09", "by-job/23": "23"}.items():
        assert words in store.refusal(f"metrics/{path}")
    assert {"cn01", "cn05"} <= set(texts(store, "metrics/by-name/wait/per/host.svg"))


def test_units_are_never_pooled(store, write):
    store.ingest(write("a.csv", "app,flow [W]\nx,1\nx,3\n"), write("b.csv", "app,flow [s]\nx,7\n"))
    assert {row["value"]: row["avg"] for row in store.tsv("metrics/by-name/flow/per/app.tsv")} == {
        "x [W]": "2", "x [s]": "7"}


def test_a_counter_does_not_rise_across_time_that_is_left_out(store, write):
    store.ingest(write("a.csv", "#Time,Time_usec,ProducerName,rx_bytes#eth0\n" + "".join(
        f"{START + 1800 * n}.0,0,n1,{10 * n}\n" for n in range(6))))
    assert store.text(f"metrics/not-time/{stamp(3600)[:13]}/by-name/rx_bytes#eth0/sum") == "20\n"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    rng, home = random.Random(2), tmp_path_factory.mktemp("sweep")
    times = {(build, threads): [round(rng.gauss(slower * (1 + 8 / threads), 0.05), 4)
                                for _ in range(count)]
             for build, slower, count in (("old", 1, 6), ("new", 1.1, 5))
             for threads in (1, 2, 4, 16) if (build, threads) != ("new", 16)}
    for (build, threads), sample in times.items():
        for n, seconds in enumerate(sample):
            write_file(home / "in" / build / f"t{threads}-{n}.txt", report(seconds))
    store = Store(home / "store")
    store.ingest(home / "in", "--pattern", "%{build}/t%{threads}-%{k}.txt", "--label", "site=a b")
    return store, times


def test_results(sweep):
    store, times = sweep
    rows = store.tsv("metrics/by-label/threads=2/results.tsv")
    assert list(rows[0]) == ["run", "job", "host", "repeats", "site", "build", "threads", "k",
                             "runtime_s", "cpus_utilized"]
    assert {(row["build"], int(row["k"]), float(row["runtime_s"])) for row in rows} == {
        (build, n, time) for build in ("old", "new") for n, time in enumerate(times[build, 2])}


def test_comparing_by_label(sweep):
    store, times = sweep
    a, b = times["old", 4], times["new", 4]
    row = store.tsv("metrics/by-label/build=old/by-label/threads=4/compare/build=new")[0]
    assert [float(row[key]) for key in ("a", "b", "n_a", "n_b", "p")] == approx(
        [statistics.mean(a), statistics.mean(b), 6, 5, welch(*[
            figure for sample in (a, b) for figure in (
                statistics.mean(sample), statistics.stdev(sample) / len(sample)**0.5, len(sample))
        ])], rel=1e-3)
    # Only the old build ran on 16 threads, which must not make it look faster.
    for path in "by-label/build=old/compare/build=new", "compare/build=new":
        row = store.tsv(f"metrics/{path}")[0]
        assert (row["n_a"], row["n_b"], row["verdict"]) == ("18", "15", "higher")
        assert float(row["ratio"]) == approx(1.1, abs=0.02)


def test_scaling(sweep):
    store, times = sweep
    means = {n: statistics.mean(times["old", n]) for n in (1, 2, 4, 16)}
    rows = store.tsv("metrics/by-label/build=old/scaling/threads.tsv")
    assert [list(map(float, row.values())) for row in rows] == [approx(
        [n, 6, mean, statistics.stdev(times["old", n]), means[1] / mean, means[1] / mean / n],
        rel=1e-4) for n, mean in means.items()]
    assert {"16", "100%"} <= set(texts(store, "metrics/by-label/build=old/scaling/threads.svg"))


def test_scaling_and_compare_list_what_leads_somewhere(sweep):
    store, _ = sweep
    assert store.ls("metrics/scaling") == ["k.svg", "k.tsv", "threads.svg", "threads.tsv"]
    assert "threads.tsv" not in store.ls("metrics/by-label/threads=2/scaling")
    assert {"build=new", "build=old", "threads=16"} <= set(store.ls("metrics/compare"))
    chosen = "metrics/by-label/build=new/by-label/threads=2/by-label/k=0/compare"
    assert [name for name in store.ls(chosen) if not name.startswith("k=")] == [
        "build=old", "threads=1", "threads=4"]
    own, *others = store.ls("metrics/by-run")
    assert sorted(store.ls(f"metrics/by-run/{own}/compare")) == sorted(others)


def test_a_table_is_a_sweep_too(store, write):
    store.ingest(write("t.csv", table("build,threads,runtime", [
        (build, threads, seconds / threads) for build, sample in (("a", (8, 9, 10)), ("b", (4, 5)))
        for threads in (1, 2) for seconds in sample])))
    assert [list(row.values()) for row in store.tsv("metrics/by-label/build=a/scaling/threads.tsv")
            ] == [["1", "3", "9", "1", "1", "1"], ["2", "3", "4.5", "0.5", "2", "1"]]
    row = store.tsv("metrics/by-run/t.csv/by-label/threads=1/compare/build=b")[0]
    assert (row["a"], row["b"], row["verdict"]) == ("9", "4.5", "lower")


def curves(store, path="metrics/scaling/threads.tsv"):
    """Each row's runs, run time and speedup, by its value."""
    return {row["value"]: (int(row["runs"]), approx(float(row["runtime_s"])),
                           row["speedup"] != "NA" and approx(float(row["speedup"]), rel=1e-5))
            for row in store.tsv(path)}


def test_unlike_runs_have_a_curve_each(store, write, inputs):
    for build, seconds in ("old", 8), ("new", 2):
        for threads in 1, 2:
            write(f"p-{build}-{threads}.txt", report(seconds / threads))
    write("t.csv", "threads,runtime\n1,90\n8,30\n")
    write("u.csv", "threads,runtime\n1,7\n2,7\n")
    store.ingest(inputs, "--pattern=p-%{build}-%{threads}.txt")
    assert curves(store) == {
        "1 [build=new]": (1, 2, 1), "2 [build=new]": (1, 1, 2), "1 [build=old]": (1, 8, 1),
        "2 [build=old]": (1, 4, 2), "1 [run=t.csv]": (1, 90, 1), "8 [run=t.csv]": (1, 30, 3),
        "1 [run=u.csv]": (1, 7, 1), "2 [run=u.csv]": (1, 7, 1)}
    assert {"build=new", "build=old", "run=t.csv", "run=u.csv", "8"} <= set(
        texts(store, "metrics/scaling/threads.svg"))


@pytest.mark.parametrize("repeats", [2, 400])  # a long table is stored by column
@pytest.mark.parametrize("setting,extra", [
    ("size", ""), ("n", ""), ("app", ""), ("n", "residual"), ("size", "name"), ("size", "job"),
    ("size", "timestamp"), ("size", "seed")])
def test_rows_with_other_settings_are_not_added(store, write, setting, extra, repeats):
    rng = random.Random(3)
    times = {(threads, f"a{n}" if setting == "app" else n): [
        rng.randrange(1, 999) for _ in range(repeats + threads)]
        for threads in (1, 2, 4) for n in (100, 200, 300) if (threads, n) != (1, 300)}
    rows = [(*key, time) for key, sample in times.items() for time in sample]
    rng.shuffle(rows)
    first = START if extra == "timestamp" else 1
    store.ingest(write("t.csv", table(f"threads,{setting},runtime" + (extra and f",{extra}"), [
        (*row, f"r{n}" if extra == "name" else first + 1000 * n)[:4 if extra else 3]
        for n, row in enumerate(rows)])))
    means = {key: statistics.mean(sample) for key, sample in times.items()}
    assert curves(store) == {
        f"{threads} [{setting}={n}]": (repeats + threads, mean,
                                       means.get((1, n), means[2, n]) / mean)
        for (threads, n), mean in means.items()}


def test_a_files_rows_with_other_settings_are_not_added(store, write, inputs):
    for threads in 1, 2:
        write(f"t{threads}.csv", table("size,runtime", [(10, 8 / threads), (20, 9)]))
    store.ingest(inputs, "--pattern=t%{threads}.csv")
    assert curves(store) == {"1 [size=10]": (1, 8, 1), "2 [size=10]": (1, 4, 2),
                             "1 [size=20]": (1, 9, 1), "2 [size=20]": (1, 9, 1)}


def test_scaling_keeps_the_spread_that_perf_reports(store, write, inputs):
    for threads, seconds in (1, 8), (2, 4):
        write(f"p-{threads}.txt", " Performance counter stats for './a' (4 runs):\n\n"
              "             10.00 msec task-clock\n\n"
              f"            {seconds}.0000 +- 0.2500 seconds time elapsed  ( +-  3.12% )\n\n")
    store.ingest(inputs, "--pattern=p-%{threads}.txt")
    assert [list(row.values()) for row in store.tsv("metrics/scaling/threads.tsv")] == [
        ["1", "4", "8", "0.5", "1", "1"], ["2", "4", "4", "0.5", "2", "1"]]


def test_settings_that_rise_with_the_label(store, write):
    store.ingest(write("strong.csv", "nodes,ranks,runtime\n1,32,8\n2,64,5\n"),
                 write("weak.csv", "threads,size,runtime\n1,100,8\n2,200,9\n"))
    assert curves(store, "metrics/scaling/nodes.tsv") == {"1": (1, 8, 1), "2": (1, 5, 1.6)}
    assert curves(store) == {"1 [size=100]": (1, 8, False), "2 [size=200]": (1, 9, False)}
    assert "No two numbers of this label were run with equal other settings" in texts(
        store, "metrics/scaling/threads.svg")


def test_labels_are_kept_replaced_and_checked(store, write):
    def labels():
        return [row["labels"] for row in store.tsv("metrics/by-name/cycles/values.tsv")]

    path = write("p-4.csv", "app,cycles\nx,5\n")
    store.ingest(path, "--label", "build=old", "--label", "app=y", "--pattern", "p-%{n}.csv")
    store.ingest(path)
    tallyfs("rebuild", store.path)
    assert labels() == ["app=x,build=old,n=4"]
    store.ingest(path, "--label", "build=new")
    assert labels() == ["app=x,build=new,n=4"]
    store.ingest(write("p-4.csv", "app,cycles\nx,7\n"), "--label", "build=next")
    assert sorted(label.split(",")[1] for label in labels()) == ["build=new", "build=next"]
    for flags in (["--label", "build"], ["--label", "host=a"], ["--pattern", "%{a b}"],
                  ["--label", "a=1", "--label", "a=2"]):
        store.ingest(path, *flags, status=2)


def test_a_given_label_is_not_taken_for_a_tools_own(store, write):
    store.ingest(write("a.txt", report(1, "./x") + report(2, "./y")), *[
        f"--label={name}=3" for name in ("parent", "command", "runs", "kernel", "interval")])
    row, = store.tsv("metrics/by-label/parent=3/results.tsv")
    assert (row["repeats"], row["runtime_s"], row["command"]) == ("1", "3", "3")


def test_a_plot_names_low_series_too(store, write):
    for host in range(10):
        write(f"h{host}.csv", table("timestamp,host,gpu_id,clock [MHz]", [
            (START + 60 * t, f"cn{host}", gpu, 1200 if (host, gpu) == (7, 2) else 1980 + host)
            for t in range(3) for gpu in range(4)]))
    store.ingest(write("x", "").parent)
    assert "h7.csv cn7 gpu_id=2" in texts(store, "metrics/by-name/clock/plot.svg")


def test_bars_and_a_jobs_headline_average_repeats(store, write):
    store.ingest(write("old.txt", report(1) * 6), "--job", "5")
    store.ingest(write("new.txt", report(1.1) * 5))
    shown = texts(store, "metrics/by-name/task-clock/plot.svg")
    assert [shown[shown.index(run) + 1] for run in ("old.txt", "new.txt")] == ["1", "1.1"]
    assert "task-clock 1 s on average" in store.text("by-job/5/summary")


def test_a_jobs_summary_names_idle_gpus_and_slow_nodes(store, write):
    store.ingest(write("sacct", records({"21": (HOSTS[:4], 0, 600), "22": (HOSTS[:4], 700, 999)})),
                 write("gpus.csv", table("timestamp,host,gpu_id,utilization.gpu,clocks.sm", [
                     (START + t, host, gpu, 1 if t < 700 and (host, gpu) == ("cn02", 1) else 90,
                      1200 if t < 700 and host == "cn04" else 1980)
                     for t in range(0, 1000, 50) for host in HOSTS[:4] for gpu in (0, 1)])))
    summary = " ".join(store.text("by-job/21/summary").split())
    assert "1 of 8 GPUs idled: cn02 gpu_id=1" in summary and "cn04 lagged" in summary
    assert not {"idled:", "lagged"} & set(store.text("by-job/22/summary").split())


def test_a_job_used_the_energy_of_all_its_repeats(store, write):
    joules = f"{50:18.2f} Joules power/energy-pkg/\n"
    store.ingest(write("sacct", records({"21": (HOSTS[:1], 0, 600)})),
                 write("slurm-21.out", report(1, more=joules) * 3))
    assert store.tsv("by-job/21/metrics/results.tsv")[0]["energy_j"] == "50"
    assert float(store.tsv("jobs/table.tsv")[0]["energy_j"]) == 150


def test_a_pattern_that_matches_no_file_is_named(store, write, inputs):
    write("p-4.csv", "app,cycles\nx,5\n"), write("notes.log", "one\n")
    patterns = [f"--pattern={p}" for p in ("p-%{n}.csv", "p_%{n}.csv", "p-%{shadowed}.csv")]
    for _ in range(3):  # new files, and then unchanged ones
        line, = store.ingest(inputs, "--strict", *patterns).err.splitlines()
        assert f"--pattern 'p_%{{n}}.csv' matches none of the files, such as {inputs}/" in line
    (inputs / "empty").mkdir()
    assert "--pattern" not in store.ingest(inputs / "empty", *patterns).err
