"""The report's first screen: each job beside its best peer and its hardware limit."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from . import grm, product, toolkit
from .document import Block, Table, number
from .pictures import comparison
from .ratios import billions_per_second, ms_to_move, ratio, share
from .runs import Case, Part

#: The jobs on genotypes, by program and the pattern of their case. The largest case that matches is shown.
ON_GENOTYPES = [
    ("grm", "device/gcta/missing", "GCTA's matrix, on the device"),
    ("grm", "device/king/missing", "KING kinship, on the device"),
    ("grm", "device/raw/wgmma", "X X′, on the device"),
    ("grm", r"command/[cg]pu/gcta(/\d+x\d+)?", "GCTA's matrix, whole command"),
    ("grm", r"command/cpu/king/\d+x\d+", "KING kinship, whole command"),
    ("grm", r"batch/samples/\d+x\d+", "Relatives by KING, whole command"),
    ("grm", r"batch/sparse/\d+x\d+", "GCTA's sparse matrix, whole command"),
    ("product", r"product/gpu/plain/1/\d+x\d+", "Genotypes times a vector"),
    ("product", r"pca/[cg]pu/\d+_populations/\d+x\d+", "PCA, whole command"),
    ("product", r"reml/(gpu/iterative|cpu/exact)/\d+x\d+", "REML, whole command"),
    ("product", r"prune/(gpu/1000/order_2|cpu/1000/order_1)/\d+x\d+", "LD pruning, whole command"),
]


@dataclass
class Job:
    name: str
    ms: float
    peer: str = ""
    peer_ms: float | None = None
    limit: str = ""
    limit_ms: float | None = None


def _size_of(part: Part, case: Case) -> tuple[int, int]:
    size = re.search(r"/(\d{1,15})x(\d{1,15})$", case.name)
    return (int(size[1]), int(size[2])) if size else part.grm_size or (0, 0)


def _largest_upload(part: Part) -> tuple[int, Case] | None:
    uploads = ((int(case.name.split("/")[1]), case) for case in part.timed(r"Upload/[1-9]\d{0,15}/bitkin"))
    return max(uploads, key=lambda upload: upload[0], default=None)


def _link_bandwidth(run: list[Part]) -> float | None:
    uploads = ((part, _largest_upload(part)) for part in run if not part.is_quick)
    rates = (billions_per_second(own[0], part.ms(f"Upload/{own[0]}/pinned")) for part, own in uploads if own)
    return next(filter(None, rates), None)


def _on_genotypes(run: list[Part], bandwidth: float | None) -> Iterator[Job]:
    for program, pattern, title in ON_GENOTYPES:
        found = [(part, case) for part in run if part.program == program for case in part.timed(pattern)]
        if not found:
            continue
        part, case = max(found, key=lambda pair: _size_of(*pair)[0] * _size_of(*pair)[1])
        size = _size_of(part, case)
        peer = grm.peer_of(part, case) if program == "grm" else product.peer_of(part, case)[:2]
        if case.name.startswith(("device/", "batch/")):
            limit = "tensor cores", grm.floor_on_device(part, case.name, size)
        elif case.name.startswith("product/"):
            limit = "memory", ms_to_move(size[0] * size[1] / 4, bandwidth)
        else:
            # A command has to upload the packed genotypes once.
            limit = "PCIe", ms_to_move(size[0] * size[1] / 4, None if part.hardware == "CPU" else _link_bandwidth(run))
        yield Job(title + grm.at_size(size if all(size) else None), case.ms, *peer, *limit)


def _mean(values: list[float | None]) -> float | None:
    return statistics.geometric_mean([value for value in values if value]) if all(values) else None


def _sparse(part: Part, bandwidth: float | None) -> Iterator[Job]:
    for kind, columns in (("double", "a vector"), ("8_columns", "8 columns"), ("32_columns", "32 columns")):
        if plans := part.timed(f"[^/]+/{kind}/plan"):
            peers, floors = zip(*(toolkit.sparse_figures(part, plan, bandwidth) for plan in plans))
            name = f"Sparse matrix times {columns}, mean of {len(plans)}"
            ms = statistics.geometric_mean(plan.ms for plan in plans)
            peer = "Kokkos Kernels" if part.hardware == "CPU" else "cuSPARSE"
            yield Job(name, ms, peer, _mean(list(peers)), "memory", _mean(list(floors)))


def _toolkit(part: Part, bandwidth: float | None) -> Iterator[Job]:
    if part.hardware != "CPU" and (upload := _largest_upload(part)):
        size, case = upload
        kokkos = case.counters.get("rival_ms") or part.ms(f"Upload/{size}/kokkos")
        pinned = part.ms(f"Upload/{size}/pinned")
        yield Job(f"Uploading {size / 2**20:,.0f} MiB", case.ms, "Kokkos", kokkos, "PCIe", pinned)
    for case in part.timed(r"\d{1,15}/64000/group_by_key")[-1:]:
        sort, floor = toolkit.grouping_figures(part, case, bandwidth)
        name = f"Grouping {int(case.name.split('/')[0]):,} values by key"
        yield Job(name, case.ms, "the best sort", sort, "memory", floor)
    yield from _sparse(part, bandwidth)
    for case in part.timed(r"2\^20/individuals"):
        plain = min(filter(None, (part.ms("2^20/curand"), part.ms("2^20/philox"))), default=None)
        name = f"Drift, {case.counters.get('items', 0) / 1e9:.3g} billion matings"
        yield Job(name, case.ms, "plain CUDA", plain)
    for case in part.timed("genomes"):
        yield Job("A generation of genomes", case.ms, "", None, "memory", part.ms("copy"))
    for case in part.timed(r"gblup/\d+x\d+"):
        yield Job("20 generations with GBLUP, whole command" + grm.at_size(_size_of(part, case)), case.ms)


def section(run: list[Part]) -> list[Block]:
    rows: list[list[str]] = []
    marks = {}
    devices = list(dict.fromkeys(part.hardware for part in run))
    for hardware in devices:
        parts = [part for part in run if part.hardware == hardware]
        bandwidth = toolkit.copy_bandwidth(run, hardware)
        for job in [*_on_genotypes(parts, bandwidth), *(job for part in parts for job in _toolkit(part, bandwidth))]:
            name = job.name + ("" if hardware == devices[0] else f" ({hardware})")
            peer = [job.peer if job.peer_ms else "", number(job.peer_ms), ratio(job.peer_ms, job.ms)]
            limit = [job.limit if job.limit_ms else "", number(job.limit_ms), share(job.limit_ms, job.ms)]
            rows.append([name, number(job.ms), *peer, *limit])
            if job.peer_ms or job.limit_ms:
                marks[name] = job.peer, job.peer_ms and job.peer_ms / job.ms, job.limit_ms and job.limit_ms / job.ms
    if not rows:
        return []
    header = [f"Job on {devices[0]}", "ms", "Best peer", "Its ms", "Speed-up", "Limit", "Its ms", "Reached"]
    title = f"Each job beside its best peer and its hardware limit, on {devices[0]}"
    return [Table(header, rows), *([comparison(title, marks)] if marks else [])]
