"""The section on bench_product."""

from __future__ import annotations

from .document import Block, Table, number
from .ratios import ratio
from .runs import Case, Part

#: The second word of a case's name, and that of its peer's.
PEERS = {"cublas": ("gpu", "cuBLAS float64"), "plink2": ("cpu", "plink2"), "gemma": ("cpu", "GEMMA")}
#: What a case of this first word takes turns with.
BASELINES = {"unrelated": "the KING table", "loco": "one matrix"}


def peer_of(part: Part, case: Case) -> tuple[str, float | None, str]:
    """Its name, time and remark."""
    if baseline := case.counters.get("rival_ms"):
        return BASELINES.get(case.name.split("/")[0], ""), baseline, ""
    for word, (ours, name) in PEERS.items():
        peer = part.case(case.name.replace(f"/{ours}/", f"/{word}/", 1)) if f"/{ours}/" in case.name else None
        if peer:
            return name, peer.ms, peer.label
    return "", None, ""


def _row(part: Part, case: Case) -> list[str]:
    name, ms, label = peer_of(part, case)
    remark = f"{case.label}; {name}'s {label}" if label else case.label
    return [case.name, number(case.ms), name, number(ms), ratio(ms, case.ms), remark]


def section(part: Part, _bandwidth: float | None) -> list[Block]:
    rows = [_row(part, case) for case in part.timed("[a-z0-9]+/[cg]pu/.*")]
    return [Table(["Case", "ms", "Peer", "Its ms", "Speed-up", "Remark"], rows)]
