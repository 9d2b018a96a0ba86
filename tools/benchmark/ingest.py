"""The suite for ingest: time, size on disk and memory."""
from .contestants import FTS5, PEERS, ZSTD
from .report import figure, mebibytes, print_table
from .trial import Trial


def run(trial: Trial) -> None:
    size = trial.log.stat().st_size
    stores = [("tallyfs", trial.store), *((peer.name, trial.store_of(peer)) for peer in PEERS)]
    rows = [["", "Rounds", "Seconds", "MB/s", "Against tallyfs", "Disk, MB", "Of the input",
             "Heap, MiB", "Resident, MiB"]]
    for name, stored in stores:
        if stored:
            seconds = min(stored.seconds)
            rows.append([name, str(len(stored.seconds)), figure(seconds),
                         figure(size / seconds / 1e6),
                         figure(seconds / min(trial.store.seconds)) + "x",
                         figure(stored.size / 1e6), f"{stored.size / size:.1%}",
                         mebibytes(stored.memory.heap), mebibytes(stored.memory.resident)])
    print_table("Ingest, the best of its rounds. Memory is the peak, sampled every 10 ms.", rows)
    database, compressed = trial.store_of(FTS5), trial.store_of(ZSTD)
    assert database and compressed
    trial.figures["ingest"] = min(database.seconds) / min(trial.store.seconds)
    trial.figures["size"] = trial.store.size / compressed.size
