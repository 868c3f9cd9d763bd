import gzip

import bitkin
import numpy as np
import pytest
import references
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal
from references import COHORT, as_integers, random_calls


@pytest.mark.parametrize("method", ["gcta", "vanraden", "centered", "raw", "king"])
def test_grm_is_numpys(method):
    calls = random_calls(131, 777)
    # The first two samples have no heterozygous call, and so no kinship.
    calls = calls[2:] if method == "king" else calls
    square = bitkin.grm(as_integers(calls), method)
    assert square.dtype == np.float64 and square.flags.writeable
    assert_allclose(square, references.grm(calls, method), rtol=1e-6, atol=1e-6)
    assert_array_equal(bitkin.grm(calls, method, dtype="float32", threads=1), square.astype(np.float32))


def test_grm_of_dosages():
    dosages = np.random.default_rng(1).uniform(0, 2, (33, 200)).astype(np.float32)
    assert_allclose(bitkin.grm(dosages), references.grm(dosages.astype(float), "gcta"), atol=1e-6)


@pytest.mark.parametrize("method", ["gcta", "plink", "king"])
def test_grm_has_the_commands_bytes(command, method):
    command("grm", "--bfile", COHORT, "--method", method, "--format", "npy", "--out", "g")
    assert_array_equal(bitkin.grm(bitkin.read(COHORT), method), np.load("g.npy"))


def test_sparse_and_stored_matrices(command, tmp_path):
    genotypes = bitkin.read(COHORT)
    square = bitkin.grm(genotypes)
    sparse = bitkin.sparse_grm(genotypes, 0.1)
    assert_array_equal(sparse.toarray(), np.where(square >= 0.1, square, 0))

    command("grm", "--bfile", COHORT, "--out", "dense")
    command("grm", "--bfile", COHORT, "--format", "sparse", "--cutoff", 0.1, "--out", "pairs")
    stored = bitkin.read_grm("dense.grm.bin")
    assert_array_equal(stored.matrix, square.astype(np.float32))
    assert list(stored.to_pandas().index) == list(genotypes.samples)
    calls = genotypes.to_numpy(float)
    called = (calls >= 0).astype(int)[:, references.variances(calls) > 0]
    assert_array_equal(bitkin.read_grm("dense", counts=True).matrix, called @ called.T)
    assert_allclose(bitkin.read_grm("pairs").matrix.toarray(), sparse.toarray(), atol=1e-7)
    (tmp_path / "dense.grm.sp.gz").write_bytes(gzip.compress((tmp_path / "pairs.grm.sp").read_bytes()))
    assert_allclose(bitkin.read_grm("dense.grm.sp.gz").matrix.toarray(), sparse.toarray(), atol=1e-7)


def test_damaged_stored_matrices_are_refused(command, tmp_path):
    command("grm", "--bfile", COHORT, "--out", "g")
    (tmp_path / "g.grm.bin").write_bytes(bytes(12))
    (tmp_path / "g.grm.sp").write_text("0 0 1\n100 0 0.5\n")
    for path in ("g.grm.bin", "g.grm.sp"):
        with pytest.raises(ValueError, match=path):
            bitkin.read_grm(path)
    with pytest.raises(FileNotFoundError):
        bitkin.read_grm("absent")


@pytest.mark.parametrize("scaling", ["standardized", "centered"])
def test_the_operator_multiplies_as_numpy_does(scaling):
    calls = random_calls(67, 301)
    z, operator = getattr(references, scaling)(calls), bitkin.Genotypes(calls).operator(scaling)
    assert isinstance(operator, scipy.sparse.linalg.LinearOperator)
    block = np.random.default_rng(2).normal(size=(301, 5))
    assert_allclose(operator @ block[:, 0], z @ block[:, 0], atol=1e-9)
    assert_allclose(operator @ block[::-1, ::2], z @ block[::-1, ::2], atol=1e-9)
    assert_allclose(operator.T @ block[:67], z.T @ block[:67], atol=1e-9)
    assert_allclose(operator.rmatvec(np.arange(67)), z.T @ np.arange(67), atol=1e-9)
    with pytest.raises(ValueError):
        operator @ block[:67]


def test_scipys_solvers_run_on_the_operator():
    calls = random_calls(67, 301)
    z, operator = references.standardized(calls), bitkin.Genotypes(calls).operator()
    singular = scipy.sparse.linalg.svds(operator, 3, return_singular_vectors=False, random_state=1)
    assert_allclose(np.sort(singular), np.linalg.svd(z, compute_uv=False)[2::-1])
    y = np.arange(67.0)
    solution, status = scipy.sparse.linalg.cg(operator.grm + scipy.sparse.linalg.aslinearoperator(np.eye(67)), y)
    assert status == 0
    assert_allclose(solution, np.linalg.solve(z @ z.T / 301 + np.eye(67), y), atol=1e-2)
