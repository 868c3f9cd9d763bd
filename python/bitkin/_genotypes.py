"""Packed genotypes with their IDs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bitkin import _arrays, _core
from bitkin._arrays import Integers, Texts
from bitkin._calls import Options, choice, run
from bitkin._labels import Axis, texts_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from bitkin._operator import GenotypeOperator

Coding = Literal["0/1/2", "-1/0/1", "0/1"]
CODINGS = {"0/1/2": "zero_to_two", "-1/0/1": "minus_one_to_one", "0/1": "zero_to_one"}


def _base_pairs(positions: ArrayLike | None) -> list[int]:
    places = np.zeros(0) if positions is None else _arrays.host_numbers("positions", positions).ravel()
    if not (np.abs(places) < 2.0**62).all() or (places % 1 != 0).any():
        raise ValueError("positions must be whole numbers of base pairs")
    return [int(place) for place in places.tolist()]


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Results share these arrays."""
    array.flags.writeable = False
    return array


class Genotypes:
    """Samples x variants at two bits a call, or with dosages. They never change.

    array: Copies of the counted allele, in any integer or float type and with any strides. -1, NaN and masked values
        are missing calls, and fractions are dosages. An array of CuPy, PyTorch or JAX on a GPU is packed there.
    coding: "-1/0/1" adds 1 to the values, and "0/1" doubles them, as for inbred lines. An array with -1 and no 2 must
        have a coding, which may be "0/1/2".
    samples, variants: The IDs; a sample's may be a pair with the family first. The default is
        a DataFrame's labels, or else the numbers from 0.
    chromosomes, positions: The map, for ld, prune and simulate. X, Y and MT are refused, since all variants are used.
    """

    _packed: _core.Genotypes
    # Whether the IDs of the variants are more than their numbers, so that a model can be matched by them.
    _names_variants: bool
    _names_samples: bool
    _is_subset = False
    _import_result: Callable[[Any], Any] | None

    def __init__(
        self,
        array: ArrayLike,
        *,
        coding: Coding | None = None,
        samples: Iterable[object] | None = None,
        variants: Iterable[object] | None = None,
        chromosomes: Iterable[object] | None = None,
        positions: ArrayLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        given: Any = array
        if isinstance(given, str | os.PathLike):
            raise ValueError("this takes an array; bitkin.read opens a file")
        is_on_gpu = _arrays.is_on_gpu(given)
        values: Any = given if is_on_gpu else _arrays.host_numbers("the genotypes", given)
        if len(values.shape) != 2:
            raise ValueError(f"the genotypes must be samples x variants, but have the shape {tuple(values.shape)}")
        if _arrays.is_pandas(given):
            if samples is None and list(given.index) != list(range(given.shape[0])):
                samples = given.index
            if variants is None and list(given.columns) != list(range(given.shape[1])):
                variants = given.columns
        ids: list[Any] = [] if samples is None else list(samples)
        families, ids = zip(*ids, strict=True) if ids and isinstance(ids[0], tuple) else ([], ids)  # type: ignore[assignment]
        code = _core.Coding.automatic if coding is None else _core.Coding[choice("coding", coding, CODINGS)]
        places = _base_pairs(positions)
        labels = texts_of(families), texts_of(ids), texts_of(variants), texts_of(chromosomes)
        values = _arrays.export(values) if is_on_gpu else values
        self._packed = run(lambda call: _core.pack(call, values, code, *labels, places), options)
        self._names_samples, self._names_variants = samples is not None, variants is not None
        self._import_result = _arrays.importer_of(given) if self._packed.gpu >= 0 else None

    @classmethod
    def _of(cls, packed: _core.Genotypes, names_variants: bool = True) -> Genotypes:
        genotypes = cls.__new__(cls)
        genotypes._packed, genotypes._names_variants, genotypes._import_result = packed, names_variants, None
        genotypes._names_samples = True
        return genotypes

    @property
    def _sample_axis(self) -> Axis:
        return Axis("samples", self.samples, self._names_samples, self.families)

    def _result(self, array: Any) -> Any:
        return array if self._import_result is None else self._import_result(array)

    def __repr__(self) -> str:
        place = f" on GPU {self._packed.gpu}" if self._packed.gpu >= 0 else ""
        kind = " with dosages" if self.has_dosages else ""
        return f"<Genotypes of {self.shape[0]} samples x {self.shape[1]} variants{kind}{place}>"

    def __reduce__(self) -> Any:
        raise TypeError("Genotypes cannot be pickled; pass their path, or the array of to_numpy()")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of samples and of variants."""
        return self._packed.num_samples, self._packed.num_variants

    @property
    def has_dosages(self) -> bool:
        return self._packed.has_dosages

    @cached_property
    def samples(self) -> Texts:
        """The individual IDs."""
        return _frozen(_arrays.texts(self._packed.ids()[0]))

    @cached_property
    def families(self) -> Texts:
        """The family IDs, which are empty if the input has none."""
        return _frozen(_arrays.texts(self._packed.ids()[1]))

    @cached_property
    def variants(self) -> Texts:
        """The IDs of the variants."""
        return _frozen(_arrays.texts(self._packed.variants.ids()))

    @cached_property
    def chromosomes(self) -> Texts:
        return _frozen(_arrays.texts(self._packed.variants.chromosomes()))

    @cached_property
    def positions(self) -> Integers:
        """In base pairs."""
        return _frozen(np.array(self._packed.variants.positions(), np.int64))

    @cached_property
    def alleles(self) -> Texts:
        """Variants x 2: the counted allele, which is A1 or ALT, and the other. An unknown one is "." or "0"."""
        variants = self._packed.variants
        return _frozen(
            np.column_stack([_arrays.texts(variants.counted_alleles()), _arrays.texts(variants.other_alleles())])
        )

    def to_numpy(self, dtype: DTypeLike | None = None, **options: Unpack[Options]) -> NDArray[Any]:
        """The samples x variants array. The default type is int8, or float32 for dosages.

        A float type gives the dosages, and NaN for a missing call. An integer type gives the hard calls, and -1.
        """
        kind = np.dtype((np.float32 if self.has_dosages else np.int8) if dtype is None else dtype)
        if kind.kind not in "if":
            raise ValueError(f"{kind} cannot hold a missing call; choose a signed integer or a float type")
        unpack = _core.unpack_dosages if kind.kind == "f" else _core.unpack_calls
        return np.asarray(run(lambda call: unpack(call, self._packed), options)).T.astype(kind, copy=False)

    def subset(self, samples: Any = None, variants: Any = None, **options: Unpack[Options]) -> Genotypes:
        """Some samples and variants, which keep their order here.

        Each is given by IDs as text, by positions, by a slice, or by a mask, which as a Series is matched by its index.
        """
        rows = self._sample_axis.mask(samples)
        marked = Axis("variants", self.variants, self._names_variants).mask(variants)
        columns = np.flatnonzero(marked).astype(np.int32)
        part = Genotypes._of(
            run(lambda call: _core.subset(call, self._packed, rows, columns), options), self._names_variants
        )
        part._names_samples, part._is_subset = self._names_samples, self._is_subset or variants is not None
        return part

    def operator(
        self, scaling: Literal["standardized", "centered", "raw"] = "standardized", **options: Unpack[Options]
    ) -> GenotypeOperator:
        """The samples x variants matrix Z, as a SciPy LinearOperator that never unpacks it.

        "centered" subtracts twice the allele frequency p, and "standardized" also divides by the root of 2p(1 - p).
        A missing call counts as 2p. The operator's attribute `grm` multiplies by the relationship matrix.
        """
        from bitkin._operator import GenotypeOperator

        chosen = choice("scaling", scaling, _core.Scaling)
        return GenotypeOperator(run(lambda call: _core.make_operator(call, self._packed, chosen), options), self.shape)


def as_genotypes(genotypes: Genotypes | ArrayLike, options: Options) -> Genotypes:
    if isinstance(genotypes, Genotypes):
        return genotypes
    quiet: Options = {**options, "progress": False}
    return Genotypes(genotypes, **quiet)
