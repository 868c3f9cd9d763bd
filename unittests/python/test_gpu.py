"""Arrays of CuPy, PyTorch and JAX. Each test is skipped without a GPU or its library."""

import json
import os

import bitkin
import numpy as np
import pytest
import references
from numpy.testing import assert_allclose, assert_array_equal
from references import as_integers, random_calls

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/nvidiactl"), reason="there is no GPU")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(params=["cupy", "torch", "jax"])
def library(request):
    """Functions that move an array to the GPU and back."""
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        return module.asarray, module.asnumpy
    if request.param == "torch":
        return lambda array: module.as_tensor(array, device="cuda"), lambda tensor: tensor.cpu().numpy()
    module.config.update("jax_enable_x64", True)
    return module.numpy.asarray, np.asarray


@pytest.mark.parametrize("dtype", ["i1", "i8", "f2", "f4", "f8"])
def test_results_stay_with_the_library(library, dtype):
    up, down = library
    for seed, shape in enumerate([(3, 1025), (1027, 5), (261, 259)]):
        calls = as_integers(random_calls(*shape, seed=seed), dtype)
        for array in (up(calls), up(calls.T.copy()).T, up(np.repeat(calls, 2, 1))[:, ::2]):
            genotypes = bitkin.Genotypes(array)
            assert "on GPU" in repr(genotypes)
            assert_array_equal(genotypes.to_numpy(), calls)
            square = bitkin.grm(genotypes)
            assert type(square) is type(array) and square.__dlpack_device__()[0] == 2
            assert_array_equal(down(square), bitkin.grm(calls, device="cpu"))


def test_products_and_analyses(library):
    up, down = library
    calls = random_calls(300, 700)
    genotypes, z = bitkin.Genotypes(up(calls)), references.standardized(calls)
    block = np.random.default_rng(1).normal(size=(700, 3))
    assert_allclose(down(genotypes.operator() @ up(block)), z @ block, atol=1e-9)
    assert_allclose(down(genotypes.operator().T @ up(block[:300, 0])), z.T @ block[:300, 0], atol=1e-9)
    assert_array_equal(down(bitkin.ld_matrix(genotypes)), bitkin.ld_matrix(calls, device="cpu"))
    assert_allclose(bitkin.pca(genotypes, 2).shares, bitkin.pca(calls, 2, device="cpu").shares, rtol=1e-5)
    assert (bitkin.sparse_grm(genotypes) != bitkin.sparse_grm(calls, device="cpu")).nnz == 0
    assert_array_equal(bitkin.prune(genotypes, r2=0.02).keep, bitkin.prune(calls, r2=0.02, device="cpu").keep)
    values = [bitkin.reml(own, block[:300, 0], h2=0.5).breeding_values for own in (genotypes, calls)]
    assert_allclose(*values, atol=1e-6)


def test_dosages_and_bad_values(library):
    up, _ = library
    dosages = np.random.default_rng(1).uniform(0, 2, (33, 200))
    assert_allclose(bitkin.grm(up(dosages)), references.grm(dosages, "gcta"), atol=1e-6)
    with pytest.raises(ValueError, match="sample 1, variant 0"):
        bitkin.Genotypes(up(np.array([[0], [3]])))


def test_work_on_another_stream_comes_first():
    torch = pytest.importorskip("torch")
    calls = as_integers(random_calls(200, 500))
    source = torch.as_tensor(calls, device="cuda")
    expected = bitkin.grm(source, "raw").cpu().numpy()
    array = torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        array.copy_(source)
        doubled = 2 * bitkin.grm(array, "raw")
        assert_array_equal(doubled.cpu().numpy(), 2 * expected)


def test_nothing_large_is_copied_to_the_host():
    torch = pytest.importorskip("torch")
    array = torch.randint(0, 3, (2000, 20000), dtype=torch.int8, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        bitkin.grm(array)
        array[:1000].cpu()
    profile.export_chrome_trace("trace.json")
    with open("trace.json") as file:
        events = json.load(file)["traceEvents"]
    sizes = sorted(event["args"]["bytes"] for event in events if "DtoH" in event.get("name", ""))
    # The largest is this test's own copy, which shows that copies are seen.
    assert sizes[-1] == 1000 * 20000 and sum(sizes[:-1]) < 10**6


def test_beside_torch_and_at_exit(script):
    pytest.importorskip("torch")
    for imports in ("bitkin, torch", "torch, bitkin"):
        code = f"""if True:
            import {imports}
            calls = torch.randint(0, 3, (300, 900))
            calls.double() @ calls.double().T
            bitkin.pca(calls, 2, device="cpu")
            alive = bitkin.Genotypes(calls.cuda())
            alive = alive, alive.operator(), bitkin.grm(alive)
            print(alive[2].device)"""
        assert script(code) == "cuda:0\n"
