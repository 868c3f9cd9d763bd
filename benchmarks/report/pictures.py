"""Heat maps and curves, as SVG."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .document import Picture, number, one_line

# Keep text as text in the SVG, and make its bytes reproducible.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bitkin", "font.size": 9})

#: A value for each row and column that has one.
Grid = dict[tuple[str, str], float]
Curves = dict[str, list[tuple[float, float]]]


@dataclass
class Axes:
    x: str
    y: str
    x_ticks: dict[float, str]


def _plain(text: str) -> str:
    """Escapes dollar signs, between which matplotlib would read a formula."""
    return one_line(text).replace("$", r"\$")


def _picture(figure: Figure, description: str) -> Picture:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return Picture(description, svg.getvalue())


def heat_map(title: str, grid: Grid, column_name: str, best_of_each_row: bool = False) -> Picture:
    """A grid of times with the minimum framed. With `best_of_each_row`, each row has its own minimum and colours."""
    rows = list(dict.fromkeys(row for row, _ in grid))
    columns = list(dict.fromkeys(column for _, column in grid))
    min_in_row = {row: min(ms for (other, _), ms in grid.items() if other == row) for row in rows}
    overall_min = min(grid.values())
    shade = LogNorm(1, 4, clip=True)
    figure = Figure(figsize=(max(6, 3 + 0.62 * len(columns)), 1.9 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for (row, column), ms in grid.items():
        x, y = columns.index(column), rows.index(row)
        excess = ms / (min_in_row[row] if best_of_each_row else overall_min)
        level = float(shade(excess))
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, color=matplotlib.colormaps["YlGnBu"](level), linewidth=0))
        axes.text(x, y, number(ms), ha="center", va="center", fontsize=8, color="white" if level > 0.55 else "black")
        if excess == 1:
            frame = Rectangle(
                (x - 0.5, y - 0.5), 1, 1, fill=False, color="crimson", linewidth=2, zorder=3, gid=f"best-{y}"
            )
            axes.add_patch(frame).set_clip_on(False)
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if max(map(len, columns)) > 6 else {}
    axes.set_xticks(range(len(columns)), [_plain(column) for column in columns], **slant)
    axes.set_yticks(range(len(rows)), [_plain(row) for row in rows])
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), xlabel=column_name)
    figure.suptitle(_plain(title))
    return _picture(figure, title)


def curves(title: str, panels: dict[str, Curves], labels: Axes) -> Picture:
    """Both axes are logarithmic. A curve has the same colour in every subplot."""
    figure = Figure(figsize=(1.5 + 4.2 * len(panels), 3.4), layout="constrained")
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    for axes, (panel, lines) in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items()):
        for name, points in lines.items():
            index = names.index(name)
            axes.loglog(*zip(*sorted(points)), marker="os^Dv"[index % 5], color=f"C{index % 10}", label=_plain(name))
        axes.set_xticks(list(labels.x_ticks), list(labels.x_ticks.values()))
        axes.set_xticks([], minor=True)
        low, high = axes.get_ylim()
        plain = FuncFormatter(lambda value, _: f"{value:g}")
        axes.yaxis.set_major_formatter(plain)
        axes.yaxis.set_minor_locator(LogLocator(subs="all" if high < 12 * low else (2, 5)))
        axes.yaxis.set_minor_formatter(plain if high < 1000 * low else NullFormatter())
        axes.set(xlabel=labels.x, ylabel=labels.y, title=_plain(panel))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.suptitle(_plain(title))
    return _picture(figure, title)


def comparison(title: str, jobs: dict[str, tuple[str, float | None, float | None]]) -> Picture:
    """Each job has its peer's name, and the times of the peer and of the limit as multiples of bitkin's."""
    figure = Figure(figsize=(10, 1.4 + 0.24 * len(jobs)), layout="constrained")
    axes = figure.subplots()
    for y, (name, peer, limit) in enumerate(jobs.values()):
        axes.plot([limit or 1, 1, peer or 1], [y] * 3, color="#bbb", zorder=1)
        axes.scatter([limit] if limit else [], [y] if limit else [], marker="s", color="#555", label="hardware limit")
        axes.scatter([peer] if peer else [], [y] if peer else [], marker="D", color="#d55e00", label="best peer")
        axes.scatter([1], [y], color="#0072b2", label="bitkin")
        if peer:
            text = _plain(f"{name}, {number(peer, '×')}")
            axes.annotate(text, (max(peer, 1), y), (7, 0), textcoords="offset points", va="center", fontsize=8)
    axes.set_xscale("log")
    axes.set_yticks(range(len(jobs)), [_plain(name) for name in jobs])
    axes.set(ylim=(len(jobs) - 0.5, -0.5), xlabel="Time as a multiple of bitkin's; further left is faster")
    axes.set_xlim(right=8 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="x", alpha=0.3)
    axes.legend(*(items[:3] for items in axes.get_legend_handles_labels()), loc="lower right")
    figure.suptitle(_plain(title))
    return _picture(figure, title)
