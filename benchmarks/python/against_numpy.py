"""Times the package's import, its cost for each call, and grm beside NumPy. Each figure has a process of its own."""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import bitkin
import numpy as np
from numpy.typing import NDArray

RUNS = 5


def median_seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_mib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def random_calls(samples: int, variants: int) -> NDArray[np.int8]:
    """Frequencies run from 0.01 to 0.5 with a density proportional to 1/p. Drawing by rows saves memory."""
    random = np.random.default_rng(1)
    frequencies = 0.01 * 50 ** random.random(variants)
    calls = np.empty((samples, variants), np.int8)
    for row in calls:
        row[:] = (random.random((2, variants)) < frequencies).sum(axis=0)
    return calls


def by_numpy(calls: NDArray[np.int8]) -> Any:
    z = calls.astype(np.float64)
    mean = z.mean(axis=0)
    z -= mean
    z /= np.sqrt(mean * (1 - mean / 2) * len(mean))
    # NumPy recognizes this as a symmetric product, and computes half of it.
    return z @ z.T


def by_bitkin(calls: NDArray[np.int8]) -> Any:
    return bitkin.grm(calls, device="cpu")


def main() -> None:
    ways = {"numpy": by_numpy, "bitkin": by_bitkin}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=5000)
    parser.add_argument("--variants", type=int, default=50000)
    parser.add_argument("--only", choices=ways)
    flags = parser.parse_args()
    if flags.only:
        calls = random_calls(flags.samples, flags.variants)
        before = peak_mib()
        seconds = median_seconds(lambda: ways[flags.only](calls))
        print(f"{flags.only}: {seconds:.3g} s; the peak grew by {peak_mib() - before} MiB, from {before}")
        if flags.only == "numpy":
            np.testing.assert_allclose(by_bitkin(calls), by_numpy(calls), rtol=1e-6, atol=1e-6)
        return
    for name in ("sys", "bitkin"):
        words = [sys.executable, "-c", f"import {name}"]
        print(f"Starting Python and importing {name}: {median_seconds(partial(subprocess.check_call, words)):.3f} s")
    tiny = bitkin.Genotypes([[0, 1], [2, 1]])
    print(
        f"A whole call on 2 x 2 genotypes: {1e3 * median_seconds(lambda: bitkin.grm(tiny, device='cpu'), 999):.3f} ms"
    )
    for name in ways:
        subprocess.check_call([sys.executable, "-u", *sys.argv, "--only", name])


if __name__ == "__main__":
    main()
