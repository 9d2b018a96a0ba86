"""What tallyfs aims for, and the closing table that holds a run against it."""
from dataclasses import dataclass
from typing import Optional

from .report import print_table, ratio


@dataclass(frozen=True)
class Target:
    what: str
    key: str  # in Trial.figures
    must: Optional[float]
    goal: Optional[float] = None
    at_most: bool = False
    shape: str = "bursty"
    is_share: bool = False

    def show(self, value: Optional[float]) -> str:
        return "" if value is None else f"{value:.1%}" if self.is_share else ratio(value)

    def show_bound(self, bound: Optional[float]) -> str:
        if bound is None:
            return ""
        number = f"{bound:.0%}" if self.is_share else f"{bound:g}x"
        return f"<= {number}" if self.at_most else number

    def reaches(self, value: float, bound: Optional[float]) -> bool:
        return bound is not None and (value <= bound if self.at_most else value >= bound)

    def verdict(self, value: Optional[float]) -> str:
        if value is None:
            return "not measured"
        if self.reaches(value, self.goal):
            return "goal"
        if self.must is None:
            return "" if self.goal is None else "short of goal"
        return "must" if self.reaches(value, self.must) else "NO"


WORK_TARGETS = [
    Target("Ingest, against FTS5", "ingest", 4, 10),
    Target("Store's size, against zstd -3", "size", None, at_most=True),
    Target("Worst search for under 1% of the lines, against ripgrep", "few lines", 2, 10),
    Target("Worst search for a third of the lines, against ripgrep", "many lines", 1.5, 4),
    Target("A regex with no literal, against ripgrep", "no literal", 1, 2),
    Target("Small files, against the same lines in one", "small files", 4, 2, at_most=True),
    Target("The same unchanged, against find", "unchanged", 3, 1.5, at_most=True),
    Target("rsync -a by-job/, against a disk", "rsync", 3, 1.5, at_most=True),
    Target("Worst view, against ripgrep and cat", "worst view", 10, 2, at_most=True),
    Target("Median view, against ripgrep and cat", "median view", 10, 2, at_most=True),
    Target("Ten times the input: worst view's time", "view growth", 12, at_most=True),
    Target("Largest heap for a view, against the limit", "view heap", 1, at_most=True),
]

# For the generated log of storms, or a model of BlueGene/L's
TARGETS = [
    Target("Ingest, against FTS5", "ingest", 15, 25),
    Target("Store's size, against zstd -3", "size", 1, 0.6, at_most=True),
    Target("Mounting, against scan", "mount", 1),
    Target("Rare token, against scan", "rare", 40),
    Target("Rare token, against cat of the answer", "rare floor", None, 1),
    Target("Medium token, against scan", "medium", 15, 40),
    Target("AND, against scan", "AND", 15, 40),
    Target("Common token, against scan", "common", 4, 8),
    Target("Scattered token, against scan", "scattered", 1.5, 3),
    Target("Medium token, lines shuffled, against scan", "medium", 1, 5, shape="shuffled"),
    Target("Worst token query, against FTS5", "FTS5", 1, 5),
    Target("Rare token, cold, against FTS5", "cold", 1, 3),
    Target("The same with the cold mount added", "cold with mount", None),
    Target("Worst substring or regex, against ripgrep", "pattern", 5, 20),
    Target("Worse of sed and awk, against a plain file", "first read", 0.6, 0.9),
    Target("The same on a second read", "second read", 0.6, 0.9),
    Target("Ten times the size: ingest's time", "ingest growth", 11, at_most=True),
    Target("Ten times the size: rare token's time", "rare growth", 2, at_most=True),
    Target("Ten times the size: ingest's heap", "heap growth", 1, at_most=True),
    Target("The same lines ten times over: ingest's heap", "repeated heap", None, at_most=True),
    Target("Ten times the size: daemon's heap", "daemon growth", 1, at_most=True),
    Target("Ten times the size: mounting, against scan", "larger mount", 1),
    Target("64 sealed shards: rare token's time", "shards rare", 2, at_most=True),
    Target("64 sealed shards: mounting's time", "shards mount", None, at_most=True),
    Target("64 sealed shards: daemon's heap", "shards heap", None, at_most=True),
    Target("Serial share of ingest", "serial", 0.1, at_most=True, is_share=True),
]


def report_work(figures: list[tuple[str, dict[str, float]]]) -> None:
    """`figures` has those of each set of logs and of each suite, after its name."""
    rows = [[target.what, name, target.show_bound(target.must), target.show_bound(target.goal),
             target.show(found[target.key]), target.verdict(found[target.key])]
            for target in WORK_TARGETS for name, found in figures if target.key in found]
    if rows:
        print("\n## Targets on real work")
        print_table("A ratio is one of speeds, but with <= one of costs.",
                    [["What", "On", "Must", "Goal", "Measured", "Met"], *rows], text_columns=2)


def report(figures: dict[str, dict[str, float]]) -> None:
    """`figures` is by shape. The shapes that are not judged get a column each."""
    if not any(figures.values()):
        return
    others = [shape for shape in figures if shape != "bursty"]
    rows = [["What", "Must", "Goal", "Measured", "Met", *others]]
    for target in TARGETS:
        value = figures.get(target.shape, {}).get(target.key)
        rows.append([target.what, target.show_bound(target.must), target.show_bound(target.goal),
                     target.show(value), target.verdict(value),
                     *(target.show(figures[shape].get(target.key)) if target.shape == "bursty"
                       else "" for shape in others)])
    print("\n## Targets on the bursty log")
    print_table("On the bursty log, unless the row names another. A ratio is one of speeds, but "
                "with <= one of costs.", rows)
