"""Packed genotypes with their IDs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bitkin import _arrays, _core
from bitkin._arrays import Flags, Integers, Texts
from bitkin._calls import Options, choice, run

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from bitkin._operator import GenotypeOperator

Coding = Literal["0/1/2", "-1/0/1", "0/1"]
CODINGS = {"0/1/2": "zero_to_two", "-1/0/1": "minus_one_to_one", "0/1": "zero_to_one"}


def _names(values: Iterable[object] | None) -> list[str]:
    return [] if values is None else [str(value) for value in values]


def _mask(name: str, wanted: ArrayLike | None, ids: Callable[[], Texts], size: int) -> Flags:
    if wanted is None:
        return np.ones(size, bool)
    chosen = np.asarray(wanted)
    if chosen.dtype.kind in "OU":
        names = set(map(str, chosen.ravel()))
        if absent := names.difference(ids()):
            raise ValueError(f"{len(absent)} of these {name} are not among the genotypes, such as {min(absent)!r}")
        return np.array([own in names for own in ids()])
    mask = np.zeros(size, bool)
    try:
        mask[chosen if chosen.size else []] = True
    except IndexError as error:
        raise ValueError(f"the {name} must be IDs, positions or a mask: {error}") from None
    return mask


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
    samples, variants: The IDs. The default is a DataFrame's labels, or else the numbers from 0.
    chromosomes, positions: The map, for ld, prune and simulate.
    """

    _packed: _core.Genotypes
    # Whether the IDs of the variants are more than their numbers, so that a model can be matched by them.
    _names_variants: bool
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
        is_on_gpu = _arrays.is_on_gpu(given)
        values: Any = given if is_on_gpu else _arrays.host_numbers("the genotypes", given)
        if len(values.shape) != 2:
            raise ValueError(f"the genotypes must be samples x variants, but have the shape {tuple(values.shape)}")
        if _arrays.is_pandas(given):
            samples = given.index if samples is None else samples
            if variants is None and list(given.columns) != list(range(given.shape[1])):
                variants = given.columns
        code = _core.Coding.automatic if coding is None else _core.Coding[choice("coding", coding, CODINGS)]
        places = (
            [] if positions is None else _arrays.host_numbers("positions", positions).astype(np.int64).ravel().tolist()
        )
        labels = _names(samples), _names(variants), _names(chromosomes)
        values = _arrays.export(values) if is_on_gpu else values
        self._packed = run(lambda call: _core.pack(call, values, code, *labels, places), options)
        self._names_variants = variants is not None
        self._import_result = _arrays.importer_of(given) if self._packed.gpu >= 0 else None

    @classmethod
    def _of(cls, packed: _core.Genotypes, names_variants: bool = True) -> Genotypes:
        genotypes = cls.__new__(cls)
        genotypes._packed, genotypes._names_variants, genotypes._import_result = packed, names_variants, None
        return genotypes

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

    def subset(
        self, samples: ArrayLike | None = None, variants: ArrayLike | None = None, **options: Unpack[Options]
    ) -> Genotypes:
        """Some samples and variants, each given by IDs, positions or a mask. They keep their order here."""
        rows = _mask("samples", samples, lambda: self.samples, self.shape[0])
        columns = np.flatnonzero(_mask("variants", variants, lambda: self.variants, self.shape[1])).astype(np.int32)
        packed = run(lambda call: _core.subset(call, self._packed, rows, columns), options)
        return Genotypes._of(packed, self._names_variants)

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
