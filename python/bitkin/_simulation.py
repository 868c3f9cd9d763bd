"""Forward simulation of whole genomes, and of drift at one locus. A seed gives the same result as the command's."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bitkin import _arrays, _core
from bitkin._arrays import Floats, Integers, Texts
from bitkin._calls import Options, choice, run, whole
from bitkin._genotypes import Genotypes, as_genotypes

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack


def _seed(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else whole("seed", seed, 0, 2**64 - 1)


def _require_cpu(options: Options) -> None:
    if options.get("device", "auto") not in ("auto", "cpu"):
        raise RuntimeError("simulations from Python run on the CPU; only the products of gblup use a GPU")


@dataclass(frozen=True, eq=False)
class Simulation:
    """genotypes, phenotypes and genetic_values are those of the last generation.

    causal has the positions of the causal variants, and effects the effect of one copy of each one's counted allele.
    """

    genotypes: Genotypes
    seed: int
    phenotypes: Floats = field(repr=False)
    genetic_values: Floats = field(repr=False)
    causal: Integers = field(repr=False)
    effects: Floats = field(repr=False)
    _history: dict[str, Any] = field(repr=False)
    _sizes: Integers = field(repr=False)

    @property
    def samples(self) -> Texts:
        return self.genotypes.samples

    def to_pandas(self) -> pandas.DataFrame:
        """The rows of pedigree() for the last generation."""
        return self._pedigree(len(self._sizes) - 1)

    def pedigree(self) -> pandas.DataFrame:
        """A row for each individual of all generations."""
        return self._pedigree(0)

    def generations(self) -> pandas.DataFrame:
        """The genetic mean and variance, the inbreeding and the accuracy of selection in each generation."""
        columns = {name: self._history[name] for name in ("mean", "variance", "inbreeding", "accuracy")}
        return _arrays.table(columns, range(len(self._sizes)), "generation")

    def _pedigree(self, first: int) -> pandas.DataFrame:
        sizes = self._sizes[first:]
        rows = {
            name: self._history[name][-sizes.sum() :]
            for name in ("father", "mother", "sex", "phenotype", "genetic", "estimate")
        }
        generations = np.repeat(np.arange(first, len(self._sizes)), sizes)

        def ids(of: Integers, numbers: Integers) -> list[str | None]:
            return [None if i < 0 else f"g{g}_{i + 1}" for g, i in zip(of.tolist(), numbers.tolist(), strict=True)]

        columns = {
            "generation": generations,
            "father": ids(generations - 1, rows["father"]),
            "mother": ids(generations - 1, rows["mother"]),
            "sex": np.array([None, "male", "female"])[rows["sex"]],
            "phenotype": rows["phenotype"],
            "genetic_value": rows["genetic"],
            "ebv": rows["estimate"],
        }
        own = ids(generations, np.concatenate([np.arange(size) for size in sizes]))
        return _arrays.table(columns, own, "sample")


def simulate(
    samples: int | None = None,
    variants: int | None = None,
    generations: int = 0,
    *,
    founders: Genotypes | ArrayLike | None = None,
    first_haplotypes: ArrayLike | None = None,
    chromosomes: int | None = None,
    morgans: float | None = None,
    spectrum: Literal["neutral", "uniform"] = "neutral",
    min_maf: float = 0.01,
    heritability: float = 0.5,
    causal: int = 1000,
    select: float = 1,
    sires: int | None = None,
    dams: int | None = None,
    select_on: Literal["phenotype", "true", "gblup"] = "phenotype",
    cloning: float = 0,
    mutation: float = 0,
    missing: float = 0,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Simulation:
    """Breeds `samples` diploids in each generation, with an additive trait. The keywords are the command's flags.

    Founders are drawn in linkage equilibrium at `variants` evenly spaced variants, unless they are given. Given ones
    have a map of 1 cM a megabase, or else of `morgans` in all. Their phase is random, unless first_haplotypes has each
    one's first allele, 0 or 1, as samples x variants.

    select is the share that becomes parents. sires and dams instead make two sexes, and select so many of each.
    """
    if select_on != "gblup":
        _require_cpu(options)
    own = None if founders is None else as_genotypes(founders, options)
    phases = None if first_haplotypes is None else Genotypes(first_haplotypes, coding="0/1")
    if own is None and (samples is None or variants is None or phases is not None):
        raise ValueError("give the numbers of samples and variants, or the founders, which first_haplotypes needs too")
    if own is not None and (variants is not None or chromosomes is not None):
        raise ValueError("the founders already give the variants and the chromosomes")
    if own is not None and phases is not None and phases.shape != own.shape:
        raise ValueError(f"first_haplotypes has the shape {phases.shape}, but the founders {own.shape}")
    if morgans is not None and not 0 <= morgans <= 10000:
        raise ValueError(f"morgans is {morgans}; expected 0 to 10000")
    if not 0 <= missing <= 1:
        raise ValueError(f"missing is {missing}; expected 0 to 1")

    job = _core.SimulationOptions()
    job.samples = own.shape[0] if own is not None and samples is None else whole("samples", samples, 1, 2**24)
    job.variants = whole("variants", variants, 1, _core.max_variants) if own is None else 0
    job.generations = whole("generations", generations, 0, 2**32 - 1)
    job.chromosomes = min(20, job.variants) if chromosomes is None else whole("chromosomes", chromosomes, 1, 9999)
    job.morgans, job.spectrum, job.min_maf = morgans, choice("spectrum", spectrum, _core.Spectrum), min_maf
    job.heritability, job.causal = heritability, whole("causal", causal, 1)
    job.select, job.select_on = select, choice("select_on", select_on, _core.SelectOn)
    job.sires = 0 if sires is None else whole("sires", sires, 1)
    job.dams = 0 if dams is None else whole("dams", dams, 1)
    job.cloning, job.mutation, job.missing, job.seed = cloning, mutation, missing, _seed(seed)
    sources = [None if given is None else given._packed for given in (own, phases)]
    found = run(lambda call: _core.simulate(call, job, *sources), options)

    genotypes = Genotypes._of(found.pop("genotypes"), own is None or own._names_variants)
    last = slice(-genotypes.shape[0], None)
    sizes = np.full(job.generations + 1, job.samples)
    sizes[0] = job.samples if own is None else own.shape[0]
    return Simulation(
        genotypes,
        job.seed,
        found["phenotype"][last],
        found["genetic"][last],
        found["causal"],
        found["effects"],
        found,
        sizes,
    )


@dataclass(frozen=True, eq=False)
class Drift:
    """counts is replicates x recorded generations x 3, with the numbers of AA, AB and BB."""

    counts: Integers = field(repr=False)
    generations: Integers
    seed: int

    def to_pandas(self) -> pandas.DataFrame:
        """The command's table, with a row for each replicate and recorded generation."""
        replicates, records, _ = self.counts.shape
        places = {
            "replicate": np.repeat(np.arange(replicates), records),
            "generation": np.tile(self.generations, replicates),
        }
        return _arrays.table({**places, **dict(zip(("AA", "AB", "BB"), self.counts.reshape(-1, 3).T, strict=True))})


def drift(
    organisms: int | None = None,
    generations: int = 10000,
    replicates: int = 1,
    *,
    cloning: float = 0.5,
    start: tuple[int, int, int] | None = None,
    fitness: tuple[float, float, float] = (1, 1, 1),
    mutation: float | tuple[float, float] = 0,
    schedule: Mapping[int, int] | None = None,
    every: int = 1,
    engine: Literal["individuals", "counts"] = "individuals",
    seed: int | None = None,
    **options: Unpack[Options],
) -> Drift:
    """Simulates one locus. As in the command, half of the offspring are clones by default; cloning=0 is Wright-Fisher.

    organisms defaults to 2^20, or to the sum of `start`. start and fitness are for AA, AB and BB. mutation is one rate,
    or those from A to B and back. schedule maps a generation to the size from then on. Generation 0, each every-th and
    the last are recorded. The engine "counts" takes the same time for any size.
    """
    _require_cpu(options)
    if len(fitness) != 3 or (start is not None and len(start) != 3):
        raise ValueError("start and fitness need three values, for AA, AB and BB")
    job = _core.DriftOptions()
    if start is not None:
        counts = [whole("start", count, 0, 2**40) for count in start]
        job.set_start(*counts)
        job.organisms = sum(counts)
    if organisms is not None:
        job.organisms = whole("organisms", organisms, 1)
    job.generations, job.replicates = whole("generations", generations), whole("replicates", replicates, 1)
    job.every, job.engine = whole("every", every, 1, 2**32), choice("engine", engine, _core.DriftEngine)
    job.cloning, job.seed = cloning, _seed(seed)
    job.a_to_b, job.b_to_a = np.broadcast_to(mutation, 2).tolist()
    job.set_fitness(*fitness)
    for generation, size in sorted((schedule or {}).items()):
        job.add_change(whole("schedule", generation, 1), whole("schedule", size, 1))
    found: Any = run(lambda call: _core.drift(call, job), options)
    return Drift(found, np.minimum(np.arange(found.shape[1]) * job.every, job.generations), job.seed)
