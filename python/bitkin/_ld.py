"""Linkage disequilibrium between hard calls. As in plink2, it comes from the founders unless nonfounders is set."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from bitkin import _arrays, _core
from bitkin._arrays import Flags, Floats, Integers, Texts
from bitkin._calls import Options, choice, run, whole
from bitkin._genotypes import Genotypes, as_genotypes

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack


def _base_pairs(window_kb: float) -> int:
    if not 0 <= window_kb <= 1e12:
        raise ValueError(f"window_kb is {window_kb}; expected 0 to 1e12")
    return round(1000 * window_kb)


@dataclass(frozen=True, eq=False)
class LdPairs:
    """first and second are the positions of each pair among the variants. r is signed for the counted alleles."""

    first: Integers
    second: Integers
    r2: Floats
    r: Floats = field(repr=False)
    variants: Texts = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each pair, with the IDs of its variants."""
        ids = {"first": self.variants[self.first], "second": self.variants[self.second]}
        return _arrays.table({**ids, "r": self.r, "r2": self.r2})


def ld(
    genotypes: Genotypes | ArrayLike,
    *,
    window: int | None = None,
    window_kb: float = 1000,
    min_r2: float = 0.2,
    nonfounders: bool = False,
    **options: Unpack[Options],
) -> LdPairs:
    """The pairs with at least min_r2 that are on one chromosome, within window_kb and fewer than `window` apart."""
    if not 0 <= min_r2 <= 1:
        raise ValueError(f"min_r2 is {min_r2}; expected 0 to 1")
    limits = _core.max_variants if window is None else whole("window", window, 2), _base_pairs(window_kb), min_r2
    own = as_genotypes(genotypes, options)
    found = run(lambda call: _core.ld(call, own._packed, *limits, bool(nonfounders)), options)
    return LdPairs(**found, variants=own.variants)


def ld_matrix(
    genotypes: Genotypes | ArrayLike,
    statistic: Literal["r2", "r"] = "r2",
    *,
    nonfounders: bool = False,
    **options: Unpack[Options],
) -> Any:
    """The variants x variants square, which is NaN where a variant is constant. It is where grm()'s would be."""
    chosen = choice("statistic", statistic, _core.Statistic)
    own = as_genotypes(genotypes, options)
    return own._result(run(lambda call: _core.ld_matrix(call, own._packed, chosen, bool(nonfounders)), options))


@dataclass(frozen=True, eq=False)
class Pruned:
    """keep marks the variants that stay, for Genotypes.subset. Those on chromosome 0 never do."""

    keep: Flags
    variants: Texts = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each variant."""
        return _arrays.table({"keep": self.keep}, self.variants, "variant")


def prune(
    genotypes: Genotypes | ArrayLike,
    window: int | None = None,
    step: int = 1,
    r2: float = 0.2,
    *,
    window_kb: float | None = None,
    order: Literal[1, 2] = 2,
    nonfounders: bool = False,
    bad_ld: bool = False,
    **options: Unpack[Options],
) -> Pruned:
    """plink2's --indep-pairwise: leaves out variants until no pair within a window is above r2.

    The window is in variants, 50 by default, or else in kb. Order 1 is that of plink 1.9. bad_ld allows fewer than 50
    founders.
    """
    if window is not None and window_kb is not None:
        raise ValueError("give window or window_kb, not both")
    size = whole("window", 50 if window is None else window, 2) if window_kb is None else _base_pairs(window_kb)
    rule = size, window_kb is not None, whole("step", step, 1), r2, whole("order", order, 1, 2)
    own = as_genotypes(genotypes, options)
    keep: Any = run(lambda call: _core.prune(call, own._packed, *rule, bool(nonfounders), bool(bad_ld)), options)
    return Pruned(keep, own.variants)
