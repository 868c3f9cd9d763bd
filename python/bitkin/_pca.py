"""Principal components."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bitkin import _arrays, _core
from bitkin._arrays import Floats, Texts
from bitkin._calls import Options, run, whole
from bitkin._genotypes import Genotypes, as_genotypes

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Pca:
    """The leading eigenvectors of the relationship matrix of the standardized genotypes.

    shares are the eigenvalues as shares of the variance. eigenvectors is samples x components, and each column has
    length 1. loadings is variants x components; the standardized genotypes times it give the eigenvectors.
    """

    eigenvalues: Floats
    shares: Floats
    eigenvectors: Floats = field(repr=False)
    loadings: Floats = field(repr=False)
    samples: Texts = field(repr=False)
    families: Texts = field(repr=False)
    variants: Texts = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each sample, with the columns PC1, PC2 and so on."""
        columns = {f"PC{number}": column for number, column in enumerate(self.eigenvectors.T, 1)}
        return _arrays.sample_table(self.samples, self.families, columns)


def pca(genotypes: Genotypes | ArrayLike, pcs: int = 10, **options: Unpack[Options]) -> Pca:
    """The first `pcs` principal components. A missing call counts as its variant's mean."""
    count = whole("pcs", pcs, 1)
    own = as_genotypes(genotypes, options)
    found = run(lambda call: _core.pca(call, own._packed, count), options)
    loadings = np.zeros((own.shape[1], count))
    loadings[found["used"]] = found["loadings"].reshape(count, -1).T
    values, vectors = found["eigenvalues"], found["eigenvectors"].reshape(count, -1).T
    return Pca(values, values / found["trace"], vectors, loadings, own.samples, own.families, own.variants)
