"""Relationship matrices, and sets of unrelated samples."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bitkin import _arrays, _core
from bitkin._arrays import Flags, Floats, Integers, Texts
from bitkin._calls import Options, choice, real, run
from bitkin._genotypes import Genotypes, as_genotypes

if TYPE_CHECKING:
    import pandas
    import scipy.sparse
    from typing_extensions import Unpack


Method = Literal["gcta", "plink", "vanraden", "centered", "raw", "king"]


def grm(
    genotypes: Genotypes | ArrayLike,
    method: Method = "gcta",
    *,
    dtype: DTypeLike = np.float64,
    **options: Unpack[Options],
) -> Any:
    """The samples x samples relationship matrix, as a NumPy array of float64 or float32.

    If the genotypes came from an array on a GPU, the result is an array of the same library there.

    method: "gcta" is GCTA's --make-grm, "plink" plink2's --make-rel, and "king" KING-robust kinship. With Z the
        centered genotypes, "vanraden" is Z Z' over the sum of 2p(1 - p), and "centered" is Z Z'. "raw" is X X'.
    """
    chosen = choice("method", method, _core.Method)
    is_float = choice("dtype", np.dtype(dtype).name, {"float64": False, "float32": True})
    own = as_genotypes(genotypes, options)
    # An unpacked array already takes much memory, so the working memory is then limited to the size of the result.
    # That costs up to a tenth more time. With 0, the library chooses.
    cpu_memory = 0 if own is genotypes else max(256 << 20, 8 * own.shape[0] ** 2)
    return own._result(run(lambda call: _core.grm(call, own._packed, chosen, is_float, cpu_memory), options))


def scipy_matrix(side: int, rows: Integers, columns: Integers, values: Floats) -> scipy.sparse.csr_array:
    import scipy.sparse

    return scipy.sparse.csr_array((values, (rows, columns)), shape=(side, side))


def sparse_grm(
    genotypes: Genotypes | ArrayLike, cutoff: float = 0.05, method: Method = "gcta", **options: Unpack[Options]
) -> scipy.sparse.csr_array:
    """The entries of grm() that are at least `cutoff`, as a symmetric SciPy matrix. The square is never formed."""
    # Without SciPy this fails before the work is done.
    import scipy.sparse  # noqa: F401

    chosen = choice("method", method, _core.Method)
    cutoff = real("cutoff", cutoff)
    own = as_genotypes(genotypes, options)
    rows, columns, values = run(lambda call: _core.sparse_grm(call, own._packed, chosen, cutoff), options)
    off = rows != columns
    return scipy_matrix(own.shape[0], np.r_[rows, columns[off]], np.r_[columns, rows[off]], np.r_[values, values[off]])


@dataclass(frozen=True, eq=False)
class Unrelated:
    """keep marks a set of samples without relatives.

    The other arrays list the pairs of up to the third degree: their positions among the samples, their KING kinship,
    and their relation, which is DUP, PO, FS, 2nd or 3rd.
    """

    keep: Flags
    first: Integers = field(repr=False)
    second: Integers = field(repr=False)
    kinship: Floats = field(repr=False)
    relation: Texts = field(repr=False)
    samples: Texts = field(repr=False)
    families: Texts = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each sample."""
        return _arrays.sample_table(self.samples, self.families, {"keep": self.keep})

    def pairs(self) -> pandas.DataFrame:
        """A row for each pair of relatives."""
        ids = {"first": self.samples[self.first], "second": self.samples[self.second]}
        return _arrays.table({**ids, "kinship": self.kinship, "relation": self.relation})


def unrelated(
    genotypes: Genotypes | ArrayLike,
    king_cutoff: float = 0.0884,
    *,
    grm_cutoff: float | None = None,
    **options: Unpack[Options],
) -> Unrelated:
    """Removes samples, as plink2's --king-cutoff does, until no pair's kinship is above the cutoff.

    grm_cutoff limits the entries of the gcta matrix instead, which suits inbred lines too.
    """
    if not 0 <= king_cutoff <= 0.5:
        raise ValueError(f"king_cutoff is {king_cutoff}; expected 0 to 0.5")
    method, cutoff = (_core.Method.king, king_cutoff) if grm_cutoff is None else (_core.Method.gcta, grm_cutoff)
    own = as_genotypes(genotypes, options)
    found = run(lambda call: _core.unrelated(call, own._packed, method, cutoff), options)
    found["relation"] = _arrays.texts(found["relation"])
    return Unrelated(**found, samples=own.samples, families=own.families)
