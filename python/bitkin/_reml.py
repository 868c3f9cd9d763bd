"""Heritability and breeding values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from bitkin import _arrays, _core
from bitkin._arrays import Floats, Integers, Texts
from bitkin._calls import Options, choice, real, run, whole
from bitkin._genotypes import Genotypes, as_genotypes
from bitkin._records import covariates_of, phenotypes_of

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack


class Estimate(NamedTuple):
    """A value and its standard error."""

    value: float
    error: float


@dataclass(frozen=True, eq=False)
class Reml:
    """A fitted model, which can be pickled.

    breeding_values and reliabilities have a value for each sample; the iterative solver gives no reliabilities. effects
    and frequencies are those of each variant's counted allele. The null model has no genetic variance.
    """

    heritability: Estimate
    genetic_variance: Estimate
    residual_variance: Estimate
    fixed_effects: dict[str, Estimate]
    log_likelihood: float
    null_log_likelihood: float
    solver: str
    breeding_values: Floats = field(repr=False)
    reliabilities: Floats = field(repr=False)
    effects: Floats = field(repr=False)
    frequencies: Floats = field(repr=False)
    samples: Texts = field(repr=False)
    families: Texts = field(repr=False)
    variants: Texts = field(repr=False)
    # The chromosomes, positions and alleles, or None if the variants have only numbers.
    _map: tuple[Texts, Integers, Texts] | None = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each sample."""
        columns = {"breeding_value": self.breeding_values, "reliability": self.reliabilities}
        return _arrays.sample_table(self.samples, self.families, columns)


def reml(
    genotypes: Genotypes | ArrayLike,
    phenotypes: Any,
    covariates: Any = None,
    *,
    h2: float | None = None,
    solver: Literal["auto", "exact", "iterative"] = "auto",
    reml_maxit: int = 100,
    **options: Unpack[Options],
) -> Reml:
    """Fits y = X b + g + e as GCTA's --reml does, and predicts g for every sample.

    phenotypes: An array in the order of the samples, or a Series or dict by their IDs. NaN is missing.
    covariates: An array of numbers or a DataFrame, likewise. A DataFrame's text and categories are factors.
    h2: A heritability to use instead of estimating it.
    solver: "auto" is exact up to 30,000 phenotyped samples.
    """
    settings = (
        choice("solver", solver, _core.Solver),
        None if h2 is None else real("h2", h2),
        whole("reml_maxit", reml_maxit, 1, 10000),
    )
    own = as_genotypes(genotypes, options)
    trait = phenotypes_of(phenotypes, own)
    fixed = covariates_of(covariates, own, trait)
    names, columns = [name for name, _ in fixed], [column for _, column in fixed]
    if len({"intercept", *names}) <= len(names):
        raise ValueError("the covariates need different names, and the model already has an intercept")
    found = run(lambda call: _core.reml(call, own._packed, trait, names, columns, *settings), options)
    heritability, genetic, residual = (Estimate(*pair) for pair in found["estimates"])
    return Reml(
        heritability,
        genetic,
        residual,
        {name: Estimate(*pair) for name, pair in zip(["intercept", *names], found["fixed_effects"], strict=True)},
        found["log_likelihood"],
        found["null_log_likelihood"],
        found["solver"].name,
        found["breeding_values"],
        found["reliabilities"],
        found["effects"],
        found["frequencies"],
        own.samples,
        own.families,
        own.variants,
        (own.chromosomes, own.positions, own.alleles) if own._names_variants else None,
    )


@dataclass(frozen=True, eq=False)
class Prediction:
    """A breeding value for each sample."""

    breeding_values: Floats
    samples: Texts = field(repr=False)
    families: Texts = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        return _arrays.sample_table(self.samples, self.families, {"breeding_value": self.breeding_values})


def predict(genotypes: Genotypes | ArrayLike, model: Reml, **options: Unpack[Options]) -> Prediction:
    """The breeding values of new samples, from the effects of a fitted model.

    Variants are matched by ID and alleles. If either side has no IDs, they must be the same in the same order.
    """
    if not isinstance(model, Reml):
        raise TypeError("the model must be a result of reml(), and comes after the genotypes")
    own = as_genotypes(genotypes, options)
    used: Any = slice(None)
    variants = None
    if model._map is not None and own._names_variants:
        used = (model.frequencies > 0) & (model.frequencies < 1)
        chromosomes, positions, alleles = (column[used] for column in model._map)
        columns = (model.variants[used], chromosomes, positions, *alleles.T)
        variants = run(lambda _: _core.make_variants(len(positions), *(column.tolist() for column in columns)), {})
    elif own._is_subset and not own._names_variants and list(own.variants) != list(model.variants):
        raise ValueError("this subset has other variants than the model; give the variants IDs to have them matched")
    values: Any = run(
        lambda call: _core.predict(call, own._packed, variants, model.frequencies[used], model.effects[used]), options
    )
    return Prediction(values, own.samples, own.families)
