"""The packed product as a LinearOperator. Only this module needs SciPy at import."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from bitkin import _arrays, _core
from bitkin._calls import run

Product = _core.Product
_TRANSPOSES = {Product.plain: Product.transposed, Product.transposed: Product.plain, Product.grm: Product.grm}


class GenotypeOperator(LinearOperator):  # type: ignore[misc]
    """Z, its transpose, or the relationship matrix. `@` also takes arrays on a GPU, and then returns one."""

    def __init__(self, packed: _core.Operator, genotypes: tuple[int, int], product: Product = Product.plain) -> None:
        samples, variants = genotypes
        shapes = {Product.plain: genotypes, Product.transposed: (variants, samples), Product.grm: (samples, samples)}
        super().__init__(np.dtype(np.float64), shapes[product])
        self._packed, self._genotypes, self._product = packed, genotypes, product

    @property
    def grm(self) -> GenotypeOperator:
        """Z Z' over the number of polymorphic variants; for "centered" over the sum of 2p(1 - p), and for "raw" 1."""
        return GenotypeOperator(self._packed, self._genotypes, Product.grm)

    def _adjoint(self) -> GenotypeOperator:
        return GenotypeOperator(self._packed, self._genotypes, _TRANSPOSES[self._product])

    _transpose = _adjoint

    def _multiply(self, block: Any) -> Any:
        return run(lambda _: self._packed.multiply(self._product, block), {})

    def _matmat(self, block: Any) -> Any:
        values = _arrays.host_numbers("the block", block)
        return self._multiply(values.astype(np.float64, copy=False))

    def _rmatmat(self, block: Any) -> Any:
        return self._adjoint()._matmat(block)

    def __matmul__(self, other: Any) -> Any:
        return self.dot(other) if _arrays.is_on_gpu(other) else super().__matmul__(other)

    def dot(self, other: Any) -> Any:
        if not _arrays.is_on_gpu(other):
            return super().dot(other)
        if len(other.shape) not in (1, 2) or other.shape[0] != self.shape[1]:
            raise ValueError(f"an operator of the shape {self.shape} cannot multiply one of {tuple(other.shape)}")
        is_vector = len(other.shape) == 1
        result = self._multiply(_arrays.export(other[:, None] if is_vector else other))
        importer = _arrays.importer_of(other)
        return result if importer is None else importer(result)[:, 0] if is_vector else importer(result)
