"""Tables in Markdown, aligned so that they also read well on a terminal."""
from typing import Sequence


def figure(value: float) -> str:
    """About three significant digits."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def ratio(value: float) -> str:
    return figure(value) + "x"


def milliseconds(seconds: float) -> str:
    return figure(seconds * 1000)


def mebibytes(size: int) -> str:
    return figure(size / (1 << 20))


def print_table(title: str, rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """The first row is the header. Columns after the first `text_columns` are numbers."""
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rule = ["-" * width if i < text_columns else "-" * (width - 1) + ":"
            for i, width in enumerate(widths)]
    print(f"\n{title}\n")
    for row in (rows[0], rule, *rows[1:]):
        cells = (cell.ljust(width) if i < text_columns else cell.rjust(width)
                 for i, (cell, width) in enumerate(zip(row, widths)))
        print("| " + " | ".join(cells) + " |", flush=True)
