"""Arrays of NumPy, pandas and the GPU libraries, to and from the forms that the bindings take."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]

# DLPack's numbers for a CUDA device and for its legacy default stream.
_CUDA = 2
_DEFAULT_STREAM = 1
_IMPORTERS = {"torch": "torch", "cupy": "cupy", "jax": "jax.numpy", "jaxlib": "jax.numpy"}


def is_on_gpu(array: Any) -> bool:
    return (
        hasattr(array, "__dlpack_device__")
        and not isinstance(array, np.ndarray)
        and array.__dlpack_device__()[0] == _CUDA
    )


def is_pandas(value: object) -> bool:
    """This does not import pandas, which is optional."""
    module = sys.modules.get("pandas")
    return module is not None and isinstance(value, module.DataFrame | module.Series)


def export(array: Any) -> Any:
    """The capsule of an array on a GPU. The producer makes the default stream wait for the caller's current one."""
    return (array.detach() if hasattr(array, "detach") else array).__dlpack__(stream=_DEFAULT_STREAM)


def importer_of(array: Any) -> Callable[[Any], Any] | None:
    """The from_dlpack of the library that made the array, or None for another library."""
    packages = (kind.__module__.partition(".")[0] for kind in type(array).__mro__)
    return next(
        (importlib.import_module(_IMPORTERS[name]).from_dlpack for name in packages if name in _IMPORTERS), None
    )


def host_numbers(name: str, values: Any) -> NDArray[Any]:
    """A NumPy array of real numbers that DLPack can describe, with NaN for masked or missing values."""
    if is_pandas(values):
        plain = values.to_numpy()
        values = values.to_numpy(float, na_value=np.nan) if plain.dtype == object else plain
    elif isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.result_type(values, np.float32)), np.nan)
    elif is_on_gpu(values):
        values = np.from_dlpack(values, device="cpu")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be an array of real numbers, not {type(values).__name__} of {array.dtype}")
    if array.itemsize > 8:
        return array.astype(np.float64)
    is_plain = (
        array.dtype.isnative and array.flags.aligned and all(step % array.itemsize == 0 for step in array.strides)
    )
    return array if is_plain else array.astype(array.dtype.newbyteorder("="))


def texts(values: Iterable[str]) -> Texts:
    return np.array(values, dtype=object)


def table(columns: dict[str, Any], index: Any = None, index_name: str | None = None) -> pandas.DataFrame:
    import pandas

    return pandas.DataFrame(columns, index=None if index is None else pandas.Index(index, name=index_name))


def sample_table(samples: Texts, families: Texts, columns: dict[str, Any]) -> pandas.DataFrame:
    """A row for each sample. The index has the families too if individual IDs repeat."""
    import pandas

    if len(set(samples)) == len(samples) or not any(families):
        return table(columns, samples, "sample")
    return pandas.DataFrame(columns, pandas.MultiIndex.from_arrays([families, samples], names=["family", "sample"]))
