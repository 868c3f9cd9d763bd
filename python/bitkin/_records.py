"""Puts phenotypes and covariates into the order of the samples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from bitkin import _arrays
from bitkin._arrays import Floats, Integers
from bitkin._calls import warn
from bitkin._genotypes import Genotypes


def _rows_by_id(name: str, labels: list[Any], genotypes: Genotypes) -> Integers:
    """Each sample's row among the labels, or -1. A label is an individual ID, or a pair with the family first."""
    has_families = bool(labels) and isinstance(labels[0], tuple)
    ids = list(zip(genotypes.families, genotypes.samples, strict=True) if has_families else genotypes.samples)
    rows = {tuple(map(str, label)) if has_families else str(label): row for row, label in enumerate(labels)}
    if len(rows) < len(labels):
        raise ValueError(f"the {name} list a sample twice")
    if len(set(ids)) < len(ids):
        raise ValueError(f"several samples have the same ID, so index the {name} by (family, sample), or give an array")
    found = np.array([rows.get(own, -1) for own in ids])
    matched = int((found >= 0).sum())
    if matched == 0:
        raise ValueError(
            f"the {name} are matched by their index, and none of it is the ID of a sample, such as {ids[0]!r}"
        )
    if matched < min(len(ids), len(rows)):
        warn(f"{len(ids) - matched} samples have no {name}, and {len(rows) - matched} of the {name} match no sample")
    return found


def _aligned(name: str, records: Any, genotypes: Genotypes) -> Any:
    """A pandas object with a row for each sample. Only the index that pandas gives by default means that order."""
    if records.index.name is None and list(records.index) == list(range(genotypes.shape[0])):
        return records
    return records.reset_index(drop=True).reindex(_rows_by_id(name, list(records.index), genotypes))


def _columns(name: str, values: Any, genotypes: Genotypes) -> list[Floats]:
    array = _arrays.host_numbers(f"the {name}", values)
    if array.ndim not in (1, 2) or len(array) != genotypes.shape[0]:
        raise ValueError(
            f"the {name} have the shape {array.shape}; expected a row for each of {genotypes.shape[0]} samples"
        )
    if np.isinf(array).any():
        raise ValueError(f"the {name} have an infinite value")
    return [np.ascontiguousarray(column, np.float64) for column in np.atleast_2d(array.T)]


def phenotypes_of(records: Any, genotypes: Genotypes) -> Floats:
    if isinstance(records, Mapping):
        rows = _rows_by_id("phenotypes", list(records), genotypes)
        records = np.array([*records.values(), np.nan], float)[rows]
    elif _arrays.is_pandas(records):
        records = _aligned("phenotypes", records, genotypes)
    columns = _columns("phenotypes", records, genotypes)
    if len(columns) != 1:
        raise ValueError(f"the phenotypes have {len(columns)} columns; choose one trait")
    return columns[0]


def covariates_of(records: Any, genotypes: Genotypes, phenotypes: Floats) -> list[tuple[str, Floats]]:
    """A column of text or categories gives an indicator for each level but the first among the samples that count."""
    if records is None:
        return []
    if not _arrays.is_pandas(records):
        return [(f"covariate {k}", column) for k, column in enumerate(_columns("covariates", records, genotypes))]
    import pandas

    frame = _aligned("covariates", pandas.DataFrame(records).infer_objects(), genotypes)
    is_complete = frame.notna().all(axis=1).to_numpy()
    columns = []
    for name, column in frame.items():
        if pandas.api.types.is_numeric_dtype(column):
            columns.append((str(name), _columns("covariates", column, genotypes)[0]))
            continue
        used = column[is_complete & ~np.isnan(phenotypes)]
        levels = pandas.Categorical(used).remove_unused_categories().categories
        if 2 * len(levels) > len(used) > 0:
            raise ValueError(
                f"the covariate {name!r} has {len(levels)} levels among {len(used)} samples; make it numeric, or leave it out"
            )
        columns += [(f"{name}={level}", np.where(is_complete, column.isin([level]), np.nan)) for level in levels[1:]]
    return columns
