"""Plots the frequency of A in a table of `bitkin drift`: python3 examples/plot_drift.py drift.tsv drift.png"""

import argparse
import itertools
import sys
from collections.abc import Iterable

from matplotlib.figure import Figure

HEADER = ["replicate", "generation", "AA", "AB", "BB"]


def read_courses(lines: Iterable[str], most: int) -> list[list[tuple[int, float]]]:
    """Returns (generation, frequency) pairs for each of the first replicates, up to any extinction."""
    rows = filter(None, (line.replace('"', "").replace(",", " ").split() for line in lines))
    if next(rows, None) != HEADER:
        raise ValueError("expected the header " + " ".join(HEADER))
    replicates = itertools.groupby((list(map(int, row)) for row in rows), key=lambda row: row[0])
    return [
        [(generation, (aa + ab / 2) / (aa + ab + bb)) for _, generation, aa, ab, bb in course if aa + ab + bb > 0]
        for _, course in itertools.islice(replicates, most)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("picture", help="its extension chooses the format: .png, .svg or .pdf")
    parser.add_argument("--most", type=int, default=100, help="replicates to draw [100]")
    flags = parser.parse_args()
    try:
        with open(flags.table, encoding="utf-8-sig") as lines:
            courses = read_courses(lines, flags.most)
        figure = Figure(figsize=(8, 4.5), layout="constrained")
        axes = figure.subplots()
        for course in courses:
            axes.plot(*zip(*course), linewidth=0.8)
        axes.set(xlabel="Generation", ylabel="Frequency of A", ylim=(-0.02, 1.02), title=f"Replicates: {len(courses)}")
        figure.savefig(flags.picture, dpi=150)
    except (OSError, ValueError) as error:
        print(f"cannot plot {flags.table}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
