"""The suite for ingest: time, size on disk and memory."""
from .contestants import PEERS
from .report import figure, mebibytes, print_table
from .trial import Trial


def run(trial: Trial) -> None:
    size = trial.log.stat().st_size
    stores = [("tallyfs", trial.store), *((peer.name, trial.store_of(peer)) for peer in PEERS)]
    rows = [["", "Seconds", "MB/s", "Against tallyfs", "Disk, MB", "Of the input", "Heap, MiB",
             "Resident, MiB"]]
    for name, stored in stores:
        if stored:
            seconds = min(stored.seconds)
            rows.append([name, figure(seconds), figure(size / seconds / 1e6),
                         figure(seconds / min(trial.store.seconds)) + "x",
                         figure(stored.size / 1e6), f"{stored.size / size:.1%}",
                         mebibytes(stored.memory.heap), mebibytes(stored.memory.resident)])
    print_table(f"Ingest, best of {trial.options.ingest_rounds}. "
                "Memory is the peak, sampled every 10 ms.", rows)
