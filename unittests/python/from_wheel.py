"""Checks an installed package that has only NumPy beside it. The arguments are genotypes and their stored GRM."""

import sys

import bitkin
import numpy as np

genotypes = bitkin.read(sys.argv[1])
np.testing.assert_array_equal(bitkin.grm(genotypes, dtype="float32"), bitkin.read_grm(sys.argv[2]).matrix)
# This needs the wheel's own OpenBLAS.
np.testing.assert_allclose(np.linalg.norm(bitkin.pca(genotypes, 2).eigenvectors, axis=0), 1)
with open("/proc/self/maps") as maps:
    outside = {line.split()[-1] for line in maps if "/lib" in line and sys.prefix not in line}
assert not [path for path in outside if any(name in path for name in ("openblas", "kokkos", "hts", "gomp"))], outside
