"""The section on bench_grm."""

from __future__ import annotations

import re

from .document import Block, Paragraph, Table, number
from .pictures import Grid, heat_map
from .ratios import ratio, share
from .runs import Case, Part

#: 1-bit AND operations per second, measured on an H200. An H100 has the same tensor cores.
HOPPER_RATES = {"wgmma": 15_500e12, "mma": 10_300e12, "wmma": 3_850e12}
#: The same for 8-bit operations through mma.sync.
HOPPER_INT8_RATE = 1_280e12
KINDS = {
    "library calls": "(device|pinned|pageable)/.*",
    "commands": "command/.*",
    "input": "input/.*",
    "sweep": "sweep/.*",
    "batch jobs": "batch/.*",
}


def floor_on_device(part: Part, name: str, size: tuple[int, int] | None) -> float | None:
    if size is None or not re.search(r"\bH[12]00\b", part.device):
        return None
    samples, variants = size
    words = name.split("/")
    rate = next((HOPPER_RATES[word] for word in words if word in HOPPER_RATES), HOPPER_RATES["wgmma"])
    products = 6 if "king" in words else 3
    if "int8" in words:
        rate, products = HOPPER_INT8_RATE, 1
    return 1000 * products * samples * (samples + 1) * variants / rate


def _same_size(part: Part, case: Case, stem: str) -> float | None:
    return part.ms(f"{stem}/{case.name.rpartition('/')[2]}")


def peer_of(part: Part, case: Case) -> tuple[str, float | None]:
    if re.match("input/.*/pgen/", case.name):
        return "from a .bed", case.counters.get("rival_ms")
    if case.name.startswith(("command/cpu/", "input/cpu/")):
        return "plink2", part.ms(case.name.replace("/cpu/", "/plink2/", 1))
    if case.name.startswith("device/raw/"):
        return "cuBLAS int8", part.min_ms("baseline/cublas_int8/")
    if case.name == "device/gcta/missing":
        syrk = part.case("baseline/cublas_float64_syrk")
        return "cuBLAS SYRK", syrk.counters.get("syrk_ms") if syrk else None
    if case.name.startswith("batch/ranks/2/"):
        return "one rank", _same_size(part, case, "batch/ranks/1")
    return "", None


def floor_of(part: Part, case: Case) -> tuple[str, float | None]:
    if case.name.startswith("device/"):
        return "tensor cores", floor_on_device(part, case.name, part.grm_size)
    if case.name.startswith(("pinned/", "pageable/")):
        return "PCIe", part.ms("baseline/link_alone/float" + ("32" if "float32" in case.name else "64"))
    if case.name.startswith("batch/dense/both/"):
        writing = part.ms(case.name.replace("/both/", "/writing_alone/", 1))
        computing = _same_size(part, case, "batch/dense/computing_alone")
        return "the slower half", max(writing, computing) if writing and computing else None
    return "", None


def _row(part: Part, case: Case) -> list[str]:
    peer, peer_ms = peer_of(part, case)
    floor, floor_ms = floor_of(part, case)
    return [
        case.name,
        number(case.ms),
        peer if peer_ms else "",
        number(peer_ms),
        ratio(peer_ms, case.ms),
        floor if floor_ms else "",
        number(floor_ms),
        share(floor_ms, case.ms),
        case.label,
    ]


def _sweep(part: Part) -> list[Block]:
    pattern = r"sweep/(.+)/tile:(\d{1,9})(?:/streams:(\d{1,9}))?"
    settings = [(match, case) for case in part.timed() if (match := re.fullmatch(pattern, case.name))]
    if not settings:
        return []
    winner, best = min(settings, key=lambda setting: setting[1].ms)
    by_kernel: Grid = {}
    by_streams: Grid = {}
    for match, case in sorted(settings, key=lambda setting: (int(setting[0][2]), int(setting[0][3] or 0))):
        kernel, tile, streams = match.groups()
        by_kernel[kernel, tile] = min(case.ms, by_kernel.get((kernel, tile), case.ms))
        if streams and kernel == winner[1]:
            by_streams[f"{streams} streams", tile] = case.ms
    blocks: list[Block] = [
        Paragraph(f"The best of {len(settings)} settings, which is framed, takes {number(best.ms)} ms: {best.label}")
    ]
    if not by_streams or any(kernel != winner[1] for kernel, _ in by_kernel):
        remark = ", each with its best number of streams" if by_streams else ""
        blocks.append(heat_map("The sweep in ms" + remark, by_kernel, "Tile"))
    return [*blocks, heat_map(f"{winner[1]} in ms", by_streams, "Tile")] if by_streams else blocks


def at_size(size: tuple[int, int] | None) -> str:
    return f" at {size[0]:,} × {size[1]:,}" if size else ""


def title(part: Part) -> str:
    """A subheading that distinguishes several executions of bench_grm."""
    kinds = ", ".join(kind for kind, pattern in KINDS.items() if part.timed(pattern)) or "other cases"
    return kinds.capitalize() + at_size(part.grm_size)


def section(part: Part, _bandwidth: float | None) -> list[Block]:
    header = ["Case", "ms", "Peer", "Its ms", "Speed-up", "Ceiling", "Its ms", "Reached", "Remark"]
    rows = [_row(part, case) for case in part.timed("(?!sweep/|baseline/|[a-z]+/plink2/).*")]
    blocks: list[Block] = [Table(header, rows)]
    if any(row[5] == "tensor cores" for row in rows):
        note = "The tensor cores' ceiling is three 1-bit products over the triangle (six for king) at their peak rate."
        blocks.append(Paragraph(note))
    return blocks + _sweep(part)
