"""What differs between two runs."""

from __future__ import annotations

from typing import NamedTuple

from . import grm
from .document import Block, Heading, Paragraph, Table, number
from .runs import Case, Part

#: Runs of the same build can differ by this much, even when the times within each run agree closely.
MIN_CHANGE = 0.05


class Key(NamedTuple):
    program: str
    name: str
    grm_size: tuple[int, int] | None
    occurrence: int


def _key(part: Part, case: Case) -> Key:
    names_its_size = case.name.startswith(("command/cpu/", "command/plink2/"))
    return Key(part.program, case.name, None if names_its_size else part.grm_size, 0)


def _cases(run: list[Part]) -> dict[Key, tuple[Part, Case]]:
    """If a run has a case several times at one size, as on a CPU and on a GPU, they are paired in order."""
    found: dict[Key, tuple[Part, Case]] = {}
    for part in run:
        for case in part.timed():
            key = _key(part, case)
            while key in found:
                key = key._replace(occurrence=key.occurrence + 1)
            found[key] = part, case
    return found


def _work(part: Part, case: Case) -> object:
    return part.is_quick, [case.counters.get(key) for key in ("items", "bytes", "entries")]


def _is_beyond_noise(a: Case, b: Case) -> bool:
    slower, faster = (a, b) if a.ms > b.ms else (b, a)
    return min(slower.times_ms) > max(faster.times_ms) and slower.ms > (1 + MIN_CHANGE) * faster.ms


def section(earlier: list[Part], run: list[Part]) -> list[Block]:
    old, new = _cases(earlier), _cases(run)
    shared = [key for key in new if key in old]
    alike = {key: (old[key][1], new[key][1]) for key in shared if _work(*old[key]) == _work(*new[key])}
    changed = [(key, a.ms, b.ms) for key, (a, b) in alike.items() if _is_beyond_noise(a, b)]
    changed.sort(key=lambda change: change[1] / change[2])
    slower = sum(now > then for _, then, now in changed)
    text = (
        f"Of {len(alike)} cases that both runs timed at one size, {slower} became slower and {len(changed) - slower} "
        f"faster. A change counts if the medians are over {MIN_CHANGE:.0%} apart and the times do not overlap."
    )
    if any(len(case.times_ms) < 5 for pair in alike.values() for case in pair):
        text += " Some cases have fewer than five times, so noise may pass for a change."
    has_sizes = len({part.grm_size for part in earlier + run} - {None}) > 1

    def named(key: Key) -> list[str]:
        return [key.program, key.name + (grm.at_size(key.grm_size) if has_sizes else "")]

    rows = [[*named(key), number(then), number(now), f"{now / then - 1:+.0%}"] for key, then, now in changed]
    trouble = {_key(part, case): case.trouble for part in run for case in part.cases}
    missing = [[*named(key), trouble.get(key._replace(occurrence=0)) or "not run"] for key in old if key not in new]
    known = {(key.program, key.name, key.occurrence) for key in old}
    apart = [
        [*named(key), "at another size" if (key.program, key.name, key.occurrence) in known else "new"]
        for key in new
        if key not in alike
    ]
    return [
        Heading("Changes"),
        Table(["Earlier run", "Setup", "Commit"], [[part.program, part.setup, part.commit] for part in earlier]),
        Paragraph(text),
        Table(["Program", "Case", "Earlier, ms", "Now", "Change"], rows, "Changes" if len(rows) > 40 else ""),
        Paragraph(f"Missing from this run: {len(missing)}. New or at another size: {len(apart)}."),
        Table(["Program", "Missing", "Why"], missing, "Missing" if len(missing) > 40 else ""),
        Table(["Program", "Case", "Not compared"], apart, "New or at another size"),
    ]
