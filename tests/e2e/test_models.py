"""Tables by sample, and models of generated data whose law is known."""
import json
import math
import random
import re
from xml.etree import ElementTree

import pytest
from pytest import approx

from support import parse_tsv

RUN = "metrics/by-run/t.csv"


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [rows[0], *(r.values() for r in rows)])


def power_rows(count=200, noise=0):
    """power = 5 + 2 f^3 + 3e-9 instructions + 4e-7 cache-misses, beside columns that betray it."""
    rng = random.Random(count)
    rows = []
    for i in range(count):
        f = rng.choice([1.2, 1.6, 2.0, 2.4])
        ins, misses = rng.randrange(10**9, 10**10), rng.randrange(10**6, 10**7)
        power = (5 + 2 * f**3 + 3e-9 * ins + 4e-7 * misses) * rng.gauss(1, noise)
        rows.append({"id": i, "frequency [GHz]": f, "cycles": rng.randrange(10**9, 10**10),
                     "instructions": ins, "cache-misses": misses,
                     "branches": rng.randrange(10**8), "power [W]": power, "PkgWatt": power / 2,
                     "energy [J]": 3 * power, "current [A]": power / 12, "temp": 20 + power})
    return rows


def coefficients(store, model):
    return {r["term"]: float(r["coefficient"]) for r in store.tsv(f"{model}/coefficients.tsv")}


def held_out_error(store, model):
    rows = store.tsv(f"{model}/predictions.tsv")
    assert all((int(r["row"]) % 5 == 0) == (r["held_out"] == "1") for r in rows)
    return mean_error([r for r in rows if r["held_out"] == "1"])


LAW = {"intercept": 5, "frequency^3": 2, "instructions": 3e-9, "cache-misses": 4e-7}


def test_table_and_per_cycle(store, write):
    store.ingest(write("t.csv", "host,kernel,cycles,instructions,runtime [s],power [W]\n"
                                "n1,a,200,18446744073709551615,4,9.50\nn2,b,0,5,1,8\n"
                                "n1,c,,5,1,7\nn1,d,-3,5,1,6\nn1,e,10,-5,N/A,5\n"))
    header = "host\tkernel\tcycles\tinstructions\truntime\tpower"
    assert store.text(f"{RUN}/table.tsv").splitlines()[:4] == [
        header, "n1\ta\t200\t18446744073709551615\t4\t9.50", "n2\tb\t0\t5\t1\t8",
        "n1\tc\tNA\t5\t1\t7"]
    assert store.text(f"{RUN}/per-cycle.tsv").splitlines() == [
        header, "n1\ta\t1\t9.22337203685478e+16\t0.02\t9.50", "n2\tb\tNA\tNA\tNA\t8",
        "n1\tc\tNA\tNA\tNA\t7", "n1\td\tNA\tNA\tNA\t6", "n1\te\t1\tNA\tNA\t5"]


def test_samples_that_are_interleaved_are_joined(store, write):
    store.ingest(write("t.csv", "CPU0,100,,cycles,5,100.00,,\nCPU1,200,,cycles,5,100.00,,\n"
                                "CPU0,50,,instructions,5,100.00,,\n"
                                "CPU1,600,,instructions,5,100.00,,\n"))
    assert [(r["cpu"], r["cycles"], r["instructions"])
            for r in store.tsv(f"{RUN}/per-cycle.tsv")] == [("0", "1", "0.5"), ("1", "1", "3")]


def test_papi_wall_cycles_neither_divide_nor_explain(store, write):
    regions = {str(i): {"name": f"r{i}", "parent_region_id": "-1", "cycles": str(6 * i),
                        "real_time_nsec": str(2 * i), "PAPI_TOT_CYC": str(4 * i),
                        "PAPI_TOT_INS": str(8 * i)} for i in range(1, 21)}
    report = {"papi_version": "7.0.0.0", "threads": {"0": {"regions": regions}}}
    store.ingest(write("p.json", json.dumps(report, indent=2)))
    run = "metrics/by-run/p.json"
    assert {r["PAPI_TOT_INS"] for r in store.tsv(f"{run}/per-cycle.tsv")} == {"2"}
    assert {r["metric"] for r in store.tsv(f"{run}/model/runtime/correlation.tsv")} == {
        "PAPI_TOT_CYC", "PAPI_TOT_INS"}
    assert coefficients(store, "metrics/model/runtime/from/cycles") == approx({"cycles": 5e-10})


def test_cumulative_counters_give_their_increases(store, write):
    scrapes = [f"# TYPE {name} counter\n" + "".join(
        f'{name}{{cpu="{cpu}"}} {rate * (cpu + 1) * t + 1000} {1700000000000 + 1000 * t}\n'
        for cpu in (0, 1)) for t in range(3) for name, rate in [("cycles", 4), ("instructions", 6)]]
    store.ingest(write("a.prom", "".join(scrapes)))
    assert [r["instructions"] for r in store.tsv("metrics/by-run/a.prom/per-cycle.tsv")] == [
        "NA", "NA", "1.5", "1.5", "1.5", "1.5"]


@pytest.mark.parametrize("count", [20, 200, 12000])
def test_known_coefficients_are_found(store, write, count):
    store.ingest(write("t.csv", as_csv(power_rows(count))))
    model = f"{RUN}/model/power"
    assert coefficients(store, model) == approx(LAW, rel=1e-6)
    shares = [float(r["share"]) for r in store.tsv(f"{model}/coefficients.tsv")]
    assert shares == sorted(shares, reverse=True) and sum(shares) == approx(1)
    assert {r["metric"] for r in store.tsv(f"{model}/correlation.tsv")} == {
        "frequency", "cycles", "instructions", "cache-misses", "branches"}
    assert len(store.tsv(f"{model}/predictions.tsv")) == count
    assert ("Sampled" in store.text(f"{model}/summary")) == (count > 10000)


def test_the_form_is_chosen_by_the_data(store, write):
    rows = power_rows()
    for r in rows:
        r["runtime [s]"] = 1e-9 * r["cycles"] / r["frequency [GHz]"] + 0.5
        r["power [W]"] = 7 + 11 * r["instructions"] / r["cycles"]
        r["energy [J]"] = 1e-8 * r["branches"] / r["runtime [s]"] + 2
    store.ingest(write("t.csv", as_csv(rows)))
    for target, law in [("runtime", {"cycles/frequency": 1e-9, "intercept": 0.5}),
                        ("power", {"instructions/cycles": 11, "intercept": 7}),
                        ("energy", {"branches/runtime": 1e-8, "intercept": 2})]:
        assert coefficients(store, f"{RUN}/model/{target}") == approx(law, rel=1e-6)


def test_held_out_rows_change_nothing(store, write):
    rows = power_rows(noise=0.05)
    changed = [{k: v if i % 5 else "" if k == "branches" else -7 * v * (-1)**i
                for k, v in r.items()} for i, r in enumerate(rows, 1)]
    store.ingest(write("t.csv", as_csv(rows)), write("u.csv", as_csv(changed)))
    for name in ["coefficients.tsv", "correlation.tsv", "what-if/instructions/10"]:
        assert store.cat(f"{RUN}/model/power/{name}") == store.cat(
            f"metrics/by-run/u.csv/model/power/{name}")


def test_gaps(store, write):
    rows = power_rows()
    rows[0]["power [W]"] = rows[1]["instructions"] = "N/A"
    for r in rows[20:]:
        r["branches"] = ""
    store.ingest(write("t.csv", as_csv(rows)))
    assert coefficients(store, f"{RUN}/model/power") == approx(LAW, rel=1e-6)
    first = store.tsv(f"{RUN}/model/power/predictions.tsv")[0]
    assert (first["row"], first["predicted"]) == ("2", "NA")


def test_names_and_chosen_inputs(store, write):
    store.ingest(write("t.csv", as_csv(power_rows())))
    for target in ["power [W]", "power%2FW", "power(W)"]:
        assert coefficients(store, f"{RUN}/model/{target}") == approx(LAW, rel=1e-6)
    assert coefficients(store, f"{RUN}/model/power/from/current,branches") == approx(
        {"current": 12})
    assert "model" not in store.ls(RUN) + store.ls("metrics")
    for path, reason in [("nope/summary", "no metric"), ("power/from/nope/summary", "no metric"),
                         ("power/from/power/summary", "itself"),
                         ("power/what-if/energy/10", "not an input"),
                         ("power/what-if/cycles/101", "percentage"),
                         ("power/what-if/cycles/nan", "percentage")]:
        assert reason in store.refusal(f"{RUN}/model/{path}")


def test_all_runs_share_names_and_units(store, write):
    rows = power_rows()
    papi = [{"frequency [MHz]": 1000 * r["frequency [GHz]"], "PAPI_TOT_INS": r["instructions"],
             "PAPI_L3_TCM": r["cache-misses"], "power [mW]": 1000 * r["power [W]"]}
            for r in rows[100:]]
    store.ingest(write("b.csv", as_csv(papi)), write("a.csv", as_csv(rows[:100])),
                 write("other.csv", "cycles,instructions\n1,2\n"))
    model = "metrics/model/power"
    assert coefficients(store, model) == approx({**LAW, "frequency^3": 2e-27}, rel=1e-6, abs=0)
    assert [float(r["actual"]) for r in store.tsv(f"{model}/predictions.tsv")] == approx(
        [r["power [W]"] for r in rows])


def test_what_if_moves_correlated_counters(store, write):
    rows = [{"loads": i, "stores": i * i, "runtime": 2 * i + 3 * i * i} for i in range(1, 41)]
    store.ingest(write("t.csv", as_csv(rows)))
    training = [r for r in rows if r["loads"] % 5]
    share = sum(2 * r["loads"] for r in training) / sum(r["runtime"] for r in training)
    row, = store.tsv(f"{RUN}/model/runtime/what-if/loads/12.5%")
    assert float(row["change_percent"]) == approx(-12.5)
    assert float(row["alone_percent"]) == approx(-12.5 * share)


def test_too_few_rows_and_then_enough(store, write):
    rows = power_rows()
    store.ingest(write("t.csv", as_csv(rows[:1])))
    model = f"{RUN}/model/power"
    assert "too few rows" in store.text(f"{model}/summary")
    for name in ["correlation", "coefficients", "predictions"]:
        assert store.tsv(f"{model}/{name}.tsv") == []
    assert store.tsv(f"{model}/what-if/cycles/5")[0]["change"] == "NA"
    assert b"No model" in store.cat(f"{model}/fit.svg")
    with store.mount() as mnt:
        assert "too few rows" in (mnt / model / "summary").read_text()
        store.ingest(write("u.csv", as_csv(rows)))
        chart = ElementTree.parse(mnt / "metrics/model/power/fit.svg")
        assert len(chart.findall("{*}circle")) == 201 + 2


def mean_error(rows):
    return 100 * sum(abs(float(r["predicted"]) / float(r["actual"]) - 1) for r in rows) / len(rows)


def program_rows():
    """Each program draws some power of its own, which no counter explains."""
    rng = random.Random(3)
    return [{"app": f"p{app}", "gpu_id": i % 2, "instructions": 1000 * app + rng.randrange(300),
             "power": own * rng.gauss(1, 0.002)}
            for app, own in enumerate([50, 90, 60, 120], 1) for i in range(30)]


def test_summary_gives_the_error_for_new_programs_too(store, write):
    store.ingest(write("t.csv", as_csv(program_rows())))
    model = f"{RUN}/model/power"
    rows = store.tsv(f"{model}/holdout/app/predictions.tsv")
    assert len(rows) == 120 and {r["held_out"] for r in rows} == {"1"}
    assert held_out_error(store, model) < 1 and mean_error(rows) > 20
    assert re.search(rf"New programs +{mean_error(rows):.2f}%.*holdout/app/",
                     store.text(f"{model}/summary"))
    assert re.search(rf"p2 +{mean_error(rows[30:60]):.1f}%",
                     store.text(f"{model}/holdout/app/summary"))
    assert len(ElementTree.fromstring(store.cat(f"{model}/holdout/app/fit.svg"))
               .findall("{*}circle")) == 120 + 1
    assert mean_error(store.tsv(f"{model}/from/instructions/holdout/gpu_id/predictions.tsv")) < 3
    assert 'nearest is "app"' in store.refusal(f"{model}/holdout/ap/summary")
    assert "holds text" in store.refusal(f"{model}/from/app/summary")

    terms = coefficients(store, model)
    for row, found in zip(program_rows(), store.tsv(f"{model}/predictions.tsv")):
        x = row["instructions"]
        values = {"intercept": 1, "instructions": x, "sqrt(instructions)": math.sqrt(x)}
        assert float(found["predicted"]) - float(found["correction"]) == approx(
            sum(values[term] * c for term, c in terms.items()), rel=1e-8)


def test_a_program_has_no_part_in_its_own_predictions(store, write):
    rows = program_rows()
    changed = [{**r, "power": r["power"] * (7 + i % 3 if r["app"] == "p3" else 1)}
               for i, r in enumerate(rows)]
    store.ingest(write("t.csv", as_csv(rows)), write("u.csv", as_csv(changed)))
    ours, theirs = ([r["predicted"] for r in store.tsv(
        f"metrics/by-run/{run}/model/power/holdout/app/predictions.tsv")]
        for run in ("t.csv", "u.csv"))
    assert ours[60:90] == theirs[60:90] and ours[:30] != theirs[:30]


def test_runs_tell_programs_apart_where_no_label_does(store, write):
    store.ingest(*(write(f"{app}.csv", as_csv([
        {"instructions": r["instructions"], "power": r["power"]}
        for r in program_rows() if r["app"] == app])) for app in ("p1", "p2", "p3", "p4")))
    assert "holdout/run/" in store.text("metrics/model/power/summary")
    assert mean_error(store.tsv("metrics/model/power/holdout/run/predictions.tsv")) > 20


def test_scaling_laws(store, write):
    laws = {"a.csv": ({"size^2/threads": 3e-4, "size*log2(threads)": 2e-3, "intercept": 1},
                      lambda p, n: 1 + 3e-4 * n * n / p + 2e-3 * n * math.log2(p)),
            "b.csv": ({"size^(3/2)/threads": 0.01, "threads^(1/2)": 2},
                      lambda p, n: 0.01 * n**1.5 / p + 2 * math.sqrt(p))}
    store.ingest(*(write(run, as_csv([
        {"trial": trial, "threads": p, "size": n, "runtime": law(p, n)}
        for p in (1, 2, 4, 8, 16, 32) for n in (100, 200, 400, 800) for trial in (1, 2)]))
        for run, (_, law) in laws.items()))
    for run, (terms, _) in laws.items():
        assert coefficients(store, f"metrics/by-run/{run}/model/runtime") == approx(terms, rel=1e-5)
    assert mean_error(store.tsv(
        "metrics/by-run/a.csv/model/runtime/holdout/threads/predictions.tsv")) < 0.001


def test_a_sweep_of_perf_with_labels_from_file_names(store, write):
    store.ingest("--pattern", "%{build}-%{threads}-%{trial}.txt", *(write(
        f"{build}-{p}-{trial}.txt", " Performance counter stats for './a':\n\n"
        f"       {serial + 48 / p:.9f} seconds time elapsed\n")
        for build, serial in (("old", 5), ("new", 1)) for p in (1, 2, 4, 8) for trial in range(3)))
    assert coefficients(store, "metrics/by-label/build=new/model/runtime") == approx(
        {"1/threads": 48, "intercept": 1})
    assert "holdout/build/" in store.text("metrics/model/runtime/summary")


def test_a_time_with_its_unit_in_its_name_divides_counters(store, write):
    rng = random.Random(1)
    rows = [{"time_ms": rng.uniform(1, 40), "instructions": rng.randrange(10**7)}
            for _ in range(40)]
    store.ingest(write("t.csv", as_csv([
        {**r, "power": 50 + 1e-4 * r["instructions"] / r["time_ms"]} for r in rows])))
    assert coefficients(store, f"{RUN}/model/power") == approx(
        {"intercept": 50, "instructions/time_ms": 1e-4})


@pytest.mark.parametrize("path, target, label, seen, unseen", [
    ("models/xu3_parsec_a15.tsv", "A15 Power(W)", "Benchmark", 3.2, 8),
    ("counters/table/gpu_dvfs_power.csv", "power_usage", "application", 1.7, 30)])
def test_power_of_real_processors(store, shared, path, target, label, seen, unseen):
    store.ingest(shared / path)
    model = f"metrics/by-run/{(shared / path).name}/model/{target}"
    summary, table = store.cat(
        f"{model}/summary", f"{model}/holdout/{label}/predictions.tsv").split(b"row\t")
    errors = held_out_error(store, model), mean_error(parse_tsv(b"row\t" + table))
    assert errors[0] <= seen and errors[1] <= unseen
    assert all(f"{error:.2f}%" in summary.decode() for error in errors)
    inputs = " ".join(r["metric"] for r in store.tsv(f"{model}/correlation.tsv"))
    assert not re.search("Voltage|Current|Temperature|energy|run_time", inputs)
