"""The sections on transfers, associations, sparse products and drift. `bandwidth` is the device's, in GB/s."""

from __future__ import annotations

import re
import statistics

from .document import Block, Paragraph, Table, number
from .pictures import Axes, Curves, curves, heat_map
from .ratios import billions_per_second, ms_to_move, ratio, share
from .runs import Case, Part


def _rate(case: Case | None, counter: str) -> float | None:
    return billions_per_second(case.counters.get(counter), case.ms) if case else None


def copy_bandwidth(run: list[Part], hardware: str) -> float | None:
    """The read and write bandwidth of bench_drift's plain copy. Quick sizes are ignored, as they stay in cache."""
    copies = (
        part.case("copy") for part in run if part.program == "drift" and part.hardware == hardware and not part.is_quick
    )
    return next((_rate(case, "bytes") for case in copies if case), None)


def _size(byte_count: int) -> str:
    power = min(max(byte_count.bit_length() - 1, 0) // 10, 3)
    return f"{byte_count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def transfers(part: Part, _bandwidth: float | None) -> list[Block]:
    panels: dict[str, Curves] = {}
    copies: list[list[str]] = []
    with_worklet: list[list[str]] = []
    sizes = set()
    for case in part.timed(r"[^/]+/[1-9]\d{0,15}/bitkin"):
        group, size, _ = case.name.split("/")
        times = {
            "bitkin": case.ms,
            "Kokkos": case.counters.get("rival_ms") or part.ms(f"{group}/{size}/kokkos"),
            "Pinned": part.ms(f"{group}/{size}/pinned"),
        }
        rates = {name: billions_per_second(int(size), ms) for name, ms in times.items()}
        ours, plain, pinned = rates.values()
        is_copy = group in ("Upload", "Download")
        (copies if is_copy else with_worklet).append(
            [
                group,
                _size(int(size)),
                number(ours),
                number(plain),
                ratio(ours, plain),
                number(pinned),
                share(ours, pinned),
            ]
        )
        for name, rate in rates.items():
            if is_copy and rate:
                panels.setdefault(group, {}).setdefault(name, []).append((int(size), rate))
                sizes.add(int(size))
    ticks = {float(size): _size(size) for size in sorted(sizes)[:: 1 + len(sizes) // 7]}
    header = ["Case", "Size", "bitkin, GB/s", "Kokkos", "Speed-up", "Ceiling: pinned", "Reached"]
    launches = [
        [case.name, *(number(1000 * ms / case.counters["items"]) for ms in (case.ms, case.counters["rival_ms"]))]
        for case in part.timed("Launch/.*")
        if case.counters.get("items") and "rival_ms" in case.counters
    ]
    return [
        *([curves("Transfer rate by size", panels, Axes("Size", "GB/s", ticks))] if panels else []),
        Table(header, copies),
        Table(header, with_worklet, "With a worklet"),
        Table(["Case", "µs an invocation", "A bare parallel_for"], launches),
    ]


def grouping_figures(part: Part, case: Case, bandwidth: float | None) -> tuple[float | None, float | None]:
    """The times of the best sort and of the ceiling, for which each key and value is read and each result written."""
    stem = case.name.removesuffix("group_by_key")
    pairs, keys = map(int, stem.split("/")[:2])
    return part.min_ms(stem + "sort_") or part.ms(stem + "stable_sort"), ms_to_move(12 * pairs + 4 * keys, bandwidth)


def associations(part: Part, bandwidth: float | None) -> list[Block]:
    grouping, filling = [], []
    for case in part.timed(r"\d{1,15}/\d{1,15}(/log-uniform)?/group_by_key"):
        stem = case.name.removesuffix("group_by_key")
        pairs, keys = map(int, stem.split("/")[:2])
        sort, floor = grouping_figures(part, case, bandwidth)
        shape = [f"{pairs:,}", f"{keys:,}" + (", log-uniform" if "log-uniform" in stem else "")]
        peers = [number(sort), ratio(sort, case.ms), number(floor), share(floor, case.ms)]
        grouping.append([*shape, number(case.ms), *peers, case.label])
        times = [part.ms(stem + name) for name in ("random_access", "atomics", "team_counters", "atomic_counters")]
        filling += [[*shape, *map(number, times), ratio(times[3], times[2])]] if any(times) else []
    beside = ["Best sort", "Speed-up", "Ceiling: a copy", "Reached", "Remark"]
    counting = ["Counting alone: TeamCounters", "With atomics", "Speed-up"]
    return [
        Table(["Pairs", "Keys", "group_by_key, ms", *beside], grouping),
        Table(["Pairs", "Keys", "OneToManyAssoc, ms", "Plain atomics", *counting], filling),
    ]


def sparse_figures(part: Part, plan: Case, bandwidth: float | None) -> tuple[float | None, float | None]:
    """The times of the best peer and of the ceiling."""
    stem = plan.name.removesuffix("plan")
    peers = (part.min_ms(stem + "cusparse"), plan.counters.get("rival_ms") or part.min_ms(stem + "kokkos_kernels"))
    # A plan for one column may store almost no indices, but it has to read the values.
    values = plan.counters.get("entries", 0) * (4 if "/float/" in stem else 8)
    floor = ms_to_move(plan.counters.get("least_csr_bytes") if "_columns/" in stem else values, bandwidth)
    return min(filter(None, peers), default=None), floor


def _several_columns(part: Part, bandwidth: float | None) -> Block:
    rows = []
    for plan in sorted(part.timed(r"[^/]+/\d+_columns/plan"), key=lambda case: len(case.name.split("/")[1])):
        peer, floor = sparse_figures(part, plan, bandwidth)
        matrix, columns, _ = plan.name.split("/")
        figures = [number(plan.ms), number(peer), ratio(peer, plan.ms), number(floor), share(floor, plan.ms)]
        rows.append([matrix, columns.removesuffix("_columns"), *figures])
    header = ["Matrix in double", "Columns", "Plan, ms", "cuSPARSE's best", "Speed-up", "Ceiling: a copy", "Reached"]
    return Table(header, rows)


def _products(part: Part, precision: str, bandwidth: float | None) -> list[Block]:
    rows = []
    speed_ups: dict[str, list[float]] = {"the best peer": [], "cuSPARSE's CSR": []}
    for plan in part.timed(f"[^/]+/{precision}/plan"):
        stem = plan.name.removesuffix("plan")
        csr, cusparse = part.min_ms(stem + "cusparse_csr"), part.min_ms(stem + "cusparse")
        kernels = plan.counters.get("rival_ms") or part.min_ms(stem + "kokkos_kernels")
        peer, floor = sparse_figures(part, plan, bandwidth)
        for ratios, ms in zip(speed_ups.values(), (peer, csr)):
            ratios += [ms / plan.ms] if ms else []
        times = [number(ms) for ms in (plan.ms, csr, cusparse, kernels)]
        build = part.case(stem + "build")
        costs = [ratio(build.ms, plan.ms), number(build.counters.get("copies"))] if build else ["", ""]
        rows.append([stem.split("/")[0], *times, ratio(peer, plan.ms), number(floor), share(floor, plan.ms), *costs])
    grid = {
        (case.name.split("/")[0], case.name.split("/")[2]): case.ms
        for case in part.timed(f"[^/]+/{precision}/(?!build$|rebuild$)[^/]+")
    }
    header = [f"Matrix in {precision}", "Plan, ms", "cuSPARSE's CSR", "Its best", "Kokkos Kernels", "Speed-up"]
    header += ["Ceiling: its values", "Reached", "Building, in products", "In copies of the matrix"]
    blocks: list[Block] = [Table(header, rows)]
    means = [f"{number(statistics.geometric_mean(some), '×')} over {name}" for name, some in speed_ups.items() if some]
    if means:
        blocks.append(Paragraph(f"In {precision}, the geometric mean of the speed-ups is {' and '.join(means)}."))
    if len({form for _, form in grid}) > 1:
        blocks.append(heat_map(f"A product in {precision}, in ms; each matrix's best is framed", grid, "Format", True))
    return blocks


def sparse_products(part: Part, bandwidth: float | None) -> list[Block]:
    reading = []
    for case in part.timed("read"):
        scipy_ms = case.counters.get("rival_ms")
        reading.append([number(case.ms), number(scipy_ms), ratio(scipy_ms, case.ms), case.label])
    return [
        *_products(part, "float", bandwidth),
        *_products(part, "double", bandwidth),
        _several_columns(part, bandwidth),
        Table(["Reading Matrix Market, ms", "SciPy", "Speed-up", "Remark"], reading),
    ]


def drift(part: Part, _bandwidth: float | None) -> list[Block]:
    lines: Curves = {}
    rows, ticks = [], {}
    for case in part.timed(r"2\^\d\d?/individuals"):
        population = case.name.split("/")[0]
        size = 2.0 ** int(re.sub(r"2\^", "", population))
        ticks[size] = population
        rates = {
            name: _rate(part.case(f"{population}/{name}"), "items") for name in ("individuals", "curand", "philox")
        }
        ours, *peers = rates.values()
        rows.append([population, *map(number, rates.values()), ratio(ours, max(rate or 0 for rate in peers))])
        for name, rate in rates.items():
            if rate:
                lines.setdefault(name, []).append((size, rate))
    others = [
        ["counts, G replicate-generations/s", number(_rate(case, "items")), "", ""] for case in part.timed("counts")
    ]
    for case in part.timed("genomes"):
        copy = part.ms("copy")
        others.append(["A generation of genomes, ms", number(case.ms), number(copy), share(copy, case.ms)])
    others += [[f"{case.name}, ms: {case.label}", number(case.ms), "", ""] for case in part.timed("gblup/.*")]
    labels = Axes("Individuals", "G matings/s", ticks)
    return [
        *([curves("Drift rate by population", {"": lines}, labels)] if lines else []),
        Table(["Individuals", "bitkin, G matings/s", "cuRAND", "Philox", "Speed-up"], rows),
        Table(["Case", "bitkin", "Ceiling: a copy", "Reached"], others),
    ]
