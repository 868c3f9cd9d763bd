"""Assembles the sections of the report."""

from __future__ import annotations

from dataclasses import replace

from . import changes, grm, product, summary, toolkit
from .document import Block, Heading, Paragraph, Subheading, Table
from .runs import PROGRAMS, Part

SECTIONS = {
    "grm": ("Relationship matrices", grm.section),
    "product": ("Products and analyses", product.section),
    "transfer": ("Transfers", toolkit.transfers),
    "assoc": ("Associations", toolkit.associations),
    "spmv": ("Sparse products", toolkit.sparse_products),
    "drift": ("Simulation", toolkit.drift),
}


def _overview(run: list[Part]) -> list[Block]:
    text = "Times are medians. A speed-up is the peer's time over bitkin's, and 'reached' the ceiling's over bitkin's."
    if any(part.is_quick for part in run):
        text += " Quick sizes check the answers; their times say little about speed."
    if absent := [name for name in PROGRAMS if all(part.program != name for part in run)]:
        text += f" Not run: {', '.join(absent)}."
    setups = [[part.program, part.setup, part.host, part.commit, part.date] for part in run]
    failures = [[part.program, case.name, case.trouble] for part in run for case in part.cases if case.failed]
    blocks: list[Block] = [
        Heading("Machine and versions"),
        Table(["Program", "Setup", "Host", "Commit", "Date"], setups),
        Paragraph(text),
    ]
    if failures:
        blocks += [Heading("Failures"), Table(["Program", "Case", "What went wrong"], failures)]
    return blocks


def _continues(first: Part, second: Part) -> bool:
    same_kind = first.program != "grm" or grm.title(first) == grm.title(second)
    names = {case.name for case in first.cases}
    same_machine = (first.setup, first.host) == (second.setup, second.host)
    return same_kind and same_machine and names.isdisjoint(case.name for case in second.cases)


def _joined(parts: list[Part]) -> list[Part]:
    """Consecutive executions that divided one program's cases between them share their tables."""
    joined: list[Part] = []
    for part in parts:
        if joined and _continues(joined[-1], part):
            joined[-1] = replace(joined[-1], cases=joined[-1].cases + part.cases)
        else:
            joined.append(part)
    return joined


def report(run: list[Part], earlier: list[Part] | None) -> list[Block]:
    blocks = summary.section(run) + _overview(run) + (changes.section(earlier, run) if earlier is not None else [])
    for program, (title, section) in SECTIONS.items():
        parts = _joined([part for part in run if part.program == program])
        blocks += [Heading(title)] if parts else []
        for part in parts:
            skipped = [[case.name, case.trouble] for case in part.cases if case.trouble and not case.failed]
            blocks += [Subheading(grm.title(part))] if program == "grm" and len(parts) > 1 else []
            blocks += [
                Paragraph(f"Measured with {part.setup}."),
                *section(part, toolkit.copy_bandwidth(run, part.hardware)),
                Table(["Case", "Why"], skipped, f"Skipped: {len(skipped)}"),
            ]
    return blocks
