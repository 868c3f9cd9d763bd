"""Puts phenotypes and covariates into the order of the samples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from bitkin import _arrays
from bitkin._arrays import Floats
from bitkin._genotypes import Genotypes


def _columns(name: str, values: Any, genotypes: Genotypes) -> list[Floats]:
    array = _arrays.host_numbers(f"the {name}", values)
    if array.ndim not in (1, 2) or len(array) != genotypes.shape[0]:
        raise ValueError(
            f"the {name} have the shape {array.shape}; expected a row for each of {genotypes.shape[0]} samples"
        )
    if np.isinf(array).any():
        raise ValueError(f"the {name} have an infinite value")
    columns = [np.ascontiguousarray(column, np.float64) for column in np.atleast_2d(array.T)]
    for column in columns:
        others = column[(column != -9) & ~np.isnan(column)]
        if -9 in column and others.size and (others.min() >= 0 or abs(others.mean() + 9) > 5 * others.std()):
            raise ValueError(f"the {name} have -9 far from their other values; if it means missing, replace it by NaN")
    return columns


def phenotypes_of(records: Any, genotypes: Genotypes) -> Floats:
    if isinstance(records, Mapping):
        rows = genotypes._sample_axis.rows_of("phenotypes", list(records))
        records = np.array([*records.values(), np.nan], float)[rows]
    elif _arrays.is_pandas(records):
        records = genotypes._sample_axis.aligned("phenotypes", records)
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

    frame = genotypes._sample_axis.aligned("covariates", pandas.DataFrame(records).infer_objects())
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
                f"the covariate {name!r} has {len(levels)} levels among {len(used)} samples; "
                "make it numeric, or leave it out"
            )
        columns += [(f"{name}={level}", np.where(is_complete, column.isin([level]), np.nan)) for level in levels[1:]]
    return columns
