"""turbostat, amd-smi and nvidia-smi pmon."""
from pytest import approx

from test_counters_nvidia import CHATTER
from test_derived import figures


def tabs(text):
    return "".join("\t".join(line.split()) + "\n" if not line.endswith(" sec") else line + "\n"
                   for line in text.splitlines())


PACKAGES = tabs("""Package Core CPU Avg_MHz Busy% IPC IRQ CoreTmp PkgWatt RAMWatt SysWatt
- - - 775 26.25 2.90 1000 60 150.00 30.00 400.00
0 0 0 3000 100.00 3.00 100 60 100.00 20.00
0 0 2 50 2.50 0.20 200
1 0 1 25 1.25 0.20 300 40 50.00 10.00
1 0 3 25 1.25 0.20 400""")
OF_PACKAGES = {"ipc": 2.9, "power_w": 150, "dram_power_w": 30, "clock_hz": 3100e6 / 1.05}
AMD_TABLE = """\
 TIMESTAMP  GPU  XCP  POWER   GPU_T   MEM_T   GFX_CLK   GFX%   MEM%   ENC%      VRAM_USAGE
{0}    0    0  200 W   49 °C   48 °C  1400 MHz   90 %    7 %    N/A    0.5/192.0 GB
{0}    1    0  100 W   29 °C     N/A   600 MHz   10 %    0 %    N/A    1.5/ 48.0 GB

"""
OF_GPUS = {"runtime_s": 10, "energy_j": 3000, "power_w": 300, "edp_js": 30000,
           "clock_hz": 1e9, "gpu_utilization": 0.5}
TIMES = (1772618400, 1772618410)

# For each shape of output: its format, its text, some sums, and all that is derived.
REPORTS = {
    "intervals": ("turbostat", PACKAGES * 2, {"IRQ": 2000, "PkgWatt": 300, "SysWatt": 800},
                  OF_PACKAGES),
    "spaces": ("turbostat", "turbostat version 2024.05.10\n" + "cpu0: EPB: 6 (balanced)\n" * 30
               + PACKAGES.expandtabs(), {"IRQ": 1000}, OF_PACKAGES),
    "command": ("turbostat", "2.000000 sec\n" + PACKAGES, {"elapsed": 2},
                {**OF_PACKAGES, "runtime_s": 2, "energy_j": 300, "dram_energy_j": 60,
                 "edp_js": 600}),
    "timed": ("turbostat", "".join(tabs(
        f"usec Time_Of_Day_Seconds CPU PkgWatt\n9 {t}.25 - 30.00\n4 {t}.25 0 20.00\n"
        f"5 {t}.25 1 10.00") for t in TIMES), {"PkgWatt": 60},
        {"runtime_s": 10, "energy_j": 300, "power_w": 30, "edp_js": 3000}),
    "joules": ("turbostat", tabs("4.000000 sec\nCPU Pkg_J PRF\n- 80.00 0x00\n0 80.00 0x0c\n1"),
               {"Pkg_J": 80}, {"runtime_s": 4, "energy_j": 80, "power_w": 20, "edp_js": 320}),
    "no-cpu-column": ("turbostat", "PkgWatt\n30.01\n20.00\n10.00\nPkgWatt\n49.99\n40.00\n10.00\n",
                      {"PkgWatt": 80}, {"power_w": 40}),
    "summary": ("turbostat", tabs("Busy% PkgWatt\n1.00 30.00\n2.00 20.00\n3.00 40.00"),
                {"PkgWatt": 90}, {"power_w": 30}),
    "monitor": ("amd-smi", "".join(map(AMD_TABLE.format, TIMES)),
                {"power_usage": 600, "memory_temperature": 96, "vram_used": 4, "vram_total": 480},
                OF_GPUS),
    "monitor-csv": ("amd-smi",
                    "timestamp,gpu,xcp,power_usage,gfx_clk,gfx,mem,vram_used,vram_total\n"
                    + "".join(f"{t},0,0,200,1400,90,7,0.5,192.0\n{t},1,0,100,600,10,0,1.5,48.0\n"
                              for t in TIMES),
                    {"mem": 14}, OF_GPUS),
    "metric-csv": ("amd-smi", "timestamp,gpu,gfx_activity,vcn_activity,socket_power,"
                   "power_management,gfx_0_clk,edge,hotspot,mem\n" + "".join(
                       f'{t},0,90,"[0, 0]",200,ENABLED,1400,N/A,50,40\n'
                       f'{t},1,10,"[0, 0]",100,ENABLED,600,N/A,50,40\n' for t in TIMES),
                   {"mem": 160}, OF_GPUS),
    "pmon": ("nvidia-smi", """\
# gpu         pid   type     fb     sm    mem    enc    command
# Idx           #    C/G     MB      %      %      %    name
    0       4101     C    1024     80     50      -    solver
    0        977   C+G       4      0      -      -    Web Content 2
    1          -     -       -      -      -      -    -
""", {"sm": 80, "mem": 50, "fb": 1028}, {}),
}


def test_each_report_alone_with_crlf_and_in_a_jobs_output(store, write):
    runs = {}
    for job, (shape, (_, text, *_)) in enumerate(REPORTS.items(), 1):
        runs[shape] = [write(shape, text), write(f"{shape}.crlf", text.replace("\n", "\r\n")),
                       write(f"slurm-{job}.out", CHATTER * 3 + text + "done\n" + CHATTER * 3)]
    store.ingest("--strict", *sum(runs.values(), []))
    formats = {row["run"]: row["format"] for row in store.tsv("metrics/runs.tsv")}
    for shape, (name, _, sums, derived) in REPORTS.items():
        for run in (path.name for path in runs[shape]):
            found = store.sums(run)
            assert (formats[run], {k: float(found[k]) for k in sums}) == (name, approx(sums)), run
            assert figures(store, run) == approx(derived), run


def test_names_and_units_across_tools(store, write):
    store.ingest(*(write(shape, REPORTS[shape][1])
                   for shape in ("monitor-csv", "metric-csv", "pmon")),
                 write("meminfo", "#Time,Time_usec,ProducerName,MemTotal,Active,HugePages_Free\n"
                                  "1798156800.001,1000,cn01,4,2,7\n"))
    for metric, most in [("memory.used", 3 << 29), ("process.memory.used", 1 << 30),
                         ("utilization.gpu", 90), ("process.utilization.gpu", 80),
                         ("MemTotal", 4096), ("Active", 2048), ("HugePages_Free", 7)]:
        assert float(store.text(f"metrics/by-name/{metric}/max")) == most, metric
    assert [store.stats(run)["mem"]["unit"] for run in ("monitor-csv", "metric-csv")] == ["%", "C"]
    assert {row["labels"] for row in store.tsv("metrics/by-run/pmon/values.tsv")} == {
        "gpu=0,pid=4101,process=solver", "gpu=0,pid=977,process=Web Content 2", "gpu=1"}


def test_a_table_with_such_a_column_stays_a_table(store, write):
    store.ingest(write("a.csv", "kernel,PkgWatt\nx,30\ny,20\nz,10\n"),
                 write("b.csv", "gpu,power_usage,application\n0,200,x\n"))
    assert {row["format"] for row in store.tsv("metrics/runs.tsv")} == {"table"}


def test_a_damaged_row_is_reported(store, write):
    said = store.ingest(write("t", "CPU\tPkgWatt\n-\t9.00\n0\t9.00\t7\n"),
                        write("a", "gpu,socket_power,edge\n0,oops,40\n1,100\n2,100,40\n")).said
    for message in ("t:3: expected 2 cells, found 3", "a:2:", "a:3: expected 3 cells, found 2"):
        assert message in said
