"""hotspots.tsv and roofline.svg."""
import json
import math
import random
from xml.etree import ElementTree

from pytest import approx

from test_counters_nvidia import lines

FMA = "sass_thread_inst_executed_op_dfma_pred_on.sum"
NAME = "k<1>(</text><script>&amp;"


def hotspots(store, run):
    return {row.pop("name"): {k: float(v) for k, v in row.items() if v != "NA"}
            for row in store.tsv(f"metrics/by-run/{run}/hotspots.tsv")}


def roofline(store, run):
    svg = ElementTree.fromstring(store.cat(f"metrics/by-run/{run}/roofline.svg"))
    return svg, {text.text: text for text in svg.findall(".//{*}text")}


def test_kernels_and_their_roofline(store, write):
    rng = random.Random(1)
    launches = [(rng.choice([NAME, "b", "c"]), rng.randrange(1000, 9000),
                 rng.randrange(10**5, 10**6), rng.randrange(10**5, 10**6)) for _ in range(50)]
    store.ingest(write("t.csv", lines(
        f"kernel,gpu__time_duration.sum [ns],smsp__{FMA},dram__bytes.sum,"
        "dram__bytes.sum.peak_sustained [byte/cycle],DRAM Frequency [Ghz],SM Frequency [Ghz],"
        f"sm__{FMA}.peak_sustained [inst/cycle]",
        *(",".join(map(str, launch)) + ",1000,1.5,2,2000" for launch in launches))))
    found = hotspots(store, "t.csv")
    assert len(found) == 3
    assert list(found) == sorted(found, key=lambda name: -found[name]["time_s"])
    svg, texts = roofline(store, "t.csv")
    assert {NAME, "Memory 1.5 TB/s", "FP64 8 TFLOP/s"} <= set(texts)
    ticks = {text.text: float(text.get("x")) for text in svg.findall("{*}text")
             if text.get("y") == texts["10"].get("y")}
    for name, row in found.items():
        own = [launch for launch in launches if launch[0] == name]
        ns, fmas, moved = (sum(launch[i] for launch in own) for i in (1, 2, 3))
        assert row == approx({
            "calls": len(own), "time_s": ns / 1e9, "share": ns / sum(x[1] for x in launches),
            "flops": 2e9 * fmas / ns, "memory_bandwidth": 1e9 * moved / ns,
            "arithmetic_intensity": 2 * fmas / moved})
        dot = next(c for c in svg.findall("{*}circle") if c.findtext("{*}title") == name)
        assert (float(dot.get("cx")) - ticks["1"]) / (ticks["10"] - ticks["1"]) == approx(
            math.log10(2 * fmas / moved), abs=0.01)


def test_regions_summaries_and_runs_without_either(store, write):
    def thread(seconds):
        return {"regions": {str(i): {"name": name, "parent_region_id": parent,
                                     "real_time_nsec": str(int(1e9 * share * seconds))}
                            for i, (name, parent, share) in enumerate(
                                [("solve", "-1", 2), ("halo", "0", 1), ("solve", "-1", 1),
                                 ("output", "-1", 1)])}}

    store.ingest(
        write("p.json", json.dumps({"papi_version": "7.0.0.0",
                                    "threads": {"0": thread(1), "1": thread(3)}}, indent=1)),
        write("summary.csv", lines(
            '"Process ID","Process Name","Host Name","Kernel Name","Invocations","Section Name",'
            '"Metric Name","Metric Unit","Minimum","Maximum","Average"',
            '"7","a","h","rare","1","A","Duration","second","4.00","4.00","4.00"',
            '"7","a","h","often","6","A","Duration","second","1.00","3.00","2.00"')),
        write("peaks.csv", "region,runtime,PAPI_DP_OPS,cas_count_read [B],peak_flops [GFLOP/s]\n"
                           "a,1,1000000,5000,35\n"),
        write("plain.csv", "cycles,instructions\n1,2\n"))
    assert hotspots(store, "p.json") == {
        "solve": {"calls": 2, "time_s": 9, "share": 0.75, "imbalance": 0.5},
        "halo": {"calls": 1, "time_s": 3, "share": 0.25, "imbalance": 0.5},
        "output": {"calls": 1, "time_s": 3, "share": 0.25, "imbalance": 0.5}}
    assert list(hotspots(store, "summary.csv").items()) == [
        ("often", {"calls": 6, "time_s": 12, "share": 0.75}),
        ("rare", {"calls": 1, "time_s": 4, "share": 0.25})]
    assert hotspots(store, "plain.csv") == {}
    for run, words in [("p.json", "0 of 3"), ("plain.csv", "no kernels"),
                       ("peaks.csv", "Peak 35 GFLOP/s")]:
        assert words in " ".join(filter(None, roofline(store, run)[1]))
    assert not {"hotspots.tsv", "roofline.svg"} & set(store.ls("metrics/by-run/p.json"))
