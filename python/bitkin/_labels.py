"""IDs, and the rows of pandas objects that they stand for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitkin import _arrays
from bitkin._arrays import Flags, Integers, Texts
from bitkin._calls import warn


def text_of(label: object) -> str:
    """HDF5 gives IDs as bytes, and pandas turns a column of whole numbers into floats if one is missing."""
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return str(int(label)) if isinstance(label, float | np.floating) and label.is_integer() else str(label)


def texts_of(labels: Iterable[object] | None) -> list[str]:
    return [] if labels is None else [text_of(label) for label in labels]


@dataclass
class Axis:
    """The samples or the variants of some genotypes."""

    name: str
    ids: Texts
    # False if the IDs are only the numbers of an array's rows or columns.
    has_names: bool
    families: Texts | None = None

    def rows_of(self, what: str, labels: list[Any]) -> Integers:
        """Each ID's row among the labels, or -1. A sample's label may be a pair with the family first."""
        has_families = self.families is not None and bool(labels) and isinstance(labels[0], tuple)
        ids = list(zip(self.families, self.ids, strict=True) if has_families else self.ids)  # type: ignore[arg-type]
        rows = {tuple(texts_of(label)) if has_families else text_of(label): row for row, label in enumerate(labels)}
        if len(rows) < len(labels):
            raise ValueError(f"the {what} list an ID twice")
        if len(set(ids)) < len(ids):
            raise ValueError(f"several {self.name} have the same ID, so give the {what} by (family, ID) or as an array")
        found = np.array([rows.get(own, -1) for own in ids])
        matched = int((found >= 0).sum())
        if matched == 0:
            raise ValueError(f"the {what} are matched by their index, and none of it is an ID such as {ids[0]!r}")
        if matched < min(len(ids), len(rows)):
            warn(f"{len(ids) - matched} {self.name} have no {what}, and {len(rows) - matched} of the {what} match none")
        return found

    def aligned(self, what: str, records: Any) -> Any:
        """The rows of a pandas object in the order of the IDs. pandas' default index means that they already are."""
        labels = list(records.index)
        if records.index.name is None and records.index.dtype.kind in "iu":
            is_default = labels == list(range(len(self.ids)))
            names = texts_of(labels)
            if names == list(self.ids):
                return records
            if (is_default or self.has_names) and not set(names).isdisjoint(self.ids):
                raise ValueError(
                    f"the index of the {what} could be IDs or row numbers; for IDs give it a name, as set_index and "
                    "rename_axis do, and for the order of the genotypes pass to_numpy()"
                )
            if is_default:
                return records
        return records.reset_index(drop=True).reindex(self.rows_of(what, labels))

    def mask(self, wanted: Any) -> Flags:
        """Marks those that are given by IDs, positions, a slice or a mask."""
        mask = np.zeros(len(self.ids), bool)
        if wanted is None or isinstance(wanted, slice):
            mask[wanted] = True
            return mask
        if _arrays.is_pandas(wanted) and wanted.to_numpy().dtype == bool:
            wanted = self.aligned("marks", wanted).eq(True)
        chosen = np.asarray(list(wanted) if isinstance(wanted, set | frozenset) else wanted)
        if chosen.dtype.kind in "OUS":
            names = set(texts_of(chosen.ravel()))
            if absent := names.difference(self.ids):
                raise ValueError(f"{len(absent)} of these {self.name} are absent, such as {min(absent)!r}")
            return np.array([own in names for own in self.ids])
        if chosen.dtype.kind in "iu" and chosen.size:
            names = set(texts_of(chosen.ravel()))
            if len(names) < chosen.size:
                raise ValueError(f"the positions of the {self.name} repeat; a mask needs the type bool")
            at_positions = {self.ids[i] for i in chosen.ravel() if 0 <= i < len(self.ids)}
            if self.has_names and names.issubset(self.ids) and names != at_positions:
                raise ValueError(f"these {self.name} could be IDs or positions; give IDs as text, or else a mask")
        try:
            mask[chosen if chosen.size else []] = True
        except IndexError as error:
            raise ValueError(f"the {self.name} must be IDs, positions or a mask: {error}") from None
        return mask
