"""Plain NumPy versions of what the package computes, on samples x variants with NaN for a missing call."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
COHORT = ROOT / "examples/data/cohort"
POPULATIONS = ROOT / "examples/data/populations.vcf.gz"


def random_calls(samples, variants, missing=0.02, seed=1):
    random = np.random.default_rng(seed)
    calls = random.binomial(2, random.uniform(0.1, 0.9, variants), (samples, variants)).astype(float)
    calls[random.random(calls.shape) < missing] = np.nan
    calls[:2] = [[0], [2]]
    return calls


def as_integers(calls, dtype=np.int8):
    return np.nan_to_num(calls, nan=-1).astype(dtype)


def centered(calls):
    return np.nan_to_num(calls - np.nanmean(calls, axis=0))


def variances(calls):
    mean = np.nanmean(calls, axis=0)
    return mean * (1 - mean / 2)


def standardized(calls):
    return centered(calls) / np.sqrt(variances(calls))


def grm(calls, method):
    called = (~np.isnan(calls)).astype(float)
    if method == "gcta":
        return standardized(calls) @ standardized(calls).T / (called @ called.T)
    if method == "king":
        zero, one, two = ((calls == copies).astype(float) for copies in range(3))
        own = one @ called.T
        distance = 4 * (zero @ two.T + two @ zero.T) + own + own.T - 2 * one @ one.T
        with np.errstate(all="ignore"):
            return 0.5 - distance / (4 * np.minimum(own, own.T))
    z = np.nan_to_num(calls) if method == "raw" else centered(calls)
    return z @ z.T / (variances(calls).sum() if method == "vanraden" else 1)
