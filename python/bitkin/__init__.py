"""Relationship matrices, PCA, REML, LD and simulation on packed genotypes, with SIMD or on a GPU's tensor cores.

Make Genotypes from an array or with read(), and pass them to the functions. Those that compute also take the keywords
of Options. Notes on what was done go to the logger "bitkin". Messages name flags of the command, such as --max-maf,
which here are keywords, such as max_maf.
"""

from bitkin import _core
from bitkin._calls import DataWarning, Options
from bitkin._files import StoredGrm, read, read_grm
from bitkin._genotypes import Genotypes
from bitkin._ld import LdPairs, Pruned, ld, ld_matrix, prune
from bitkin._pca import Pca, pca
from bitkin._relationships import Unrelated, grm, sparse_grm, unrelated
from bitkin._reml import Estimate, Prediction, Reml, predict, reml
from bitkin._simulation import Drift, Simulation, drift, simulate

__version__: str = _core.version
__all__ = [
    "DataWarning",
    "Drift",
    "Estimate",
    "Genotypes",
    "LdPairs",
    "Options",
    "Pca",
    "Prediction",
    "Pruned",
    "Reml",
    "Simulation",
    "StoredGrm",
    "Unrelated",
    "drift",
    "grm",
    "ld",
    "ld_matrix",
    "pca",
    "predict",
    "prune",
    "read",
    "read_grm",
    "reml",
    "simulate",
    "sparse_grm",
    "unrelated",
]
