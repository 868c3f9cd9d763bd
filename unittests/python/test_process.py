"""How the package lives in a process: its import, threads, signals, forks and exit."""

import logging
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import bitkin
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from references import COHORT, random_calls

LONG_CALLS = [
    "bitkin.drift(10**9, 10**6)",
    "bitkin.simulate(500, 200000, 10**4)",
    "bitkin.sparse_grm(np.tile(np.eye(3, dtype='i1') + 1, (60000, 700)), 9.0, device='cpu')",
]


def test_the_import_loads_nothing_optional(script):
    code = """if True:
        import sys, bitkin
        print([name for name in ("scipy", "pandas", "matplotlib") if name in sys.modules])
        print("libcuda" in open("/proc/self/maps").read())"""
    assert script(code) == "[]\nFalse\n"


@pytest.mark.parametrize("call", LONG_CALLS)
def test_ctrl_c_stops_a_call_and_the_next_one_runs(script, call):
    code = f"""if True:
        import os, signal, bitkin, numpy as np
        calls = 0
        def interrupt(share):
            global calls
            calls += 1
            if calls == 5:
                os.kill(os.getpid(), signal.SIGINT)
        try:
            {call[:-1]}, progress=interrupt)
        except KeyboardInterrupt:
            print(bitkin.grm([[0, 2], [2, 2]], "raw").tolist())"""
    assert script(code) == "[[4.0, 4.0], [4.0, 8.0]]\n"


def test_other_threads_run_during_a_call():
    ticks, shares, done = [], [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(time.monotonic())

    thread = threading.Thread(target=tick)
    thread.start()
    start = time.monotonic()
    bitkin.drift(2**22, 200, progress=shares.append)
    end = time.monotonic()
    done.set()
    thread.join()
    assert any(abs(moment - (start + end) / 2) < (end - start) / 4 for moment in ticks)
    assert shares == sorted(shares) and shares[-1] == 1


def test_several_threads_may_call():
    calls = random_calls(50, 300)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: bitkin.pca(calls, 2).eigenvalues, range(8)))
    assert_array_equal(results, [bitkin.pca(calls, 2).eigenvalues] * 8)


def test_a_forked_process_may_call(script):
    code = """if True:
        import multiprocessing, warnings, bitkin
        warnings.simplefilter("ignore", DeprecationWarning)
        def work(_):
            herd = bitkin.simulate(300, 500, 2, seed=1).genotypes
            return bitkin.grm(herd, device="cpu")[0, 0], bitkin.pca(herd, 1, device="cpu").shares[0].round(6)
        own = work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(2)) == [own, own])"""
    assert script(code) == "True\n"


def test_exit_with_objects_alive_and_a_call_running(script):
    code = """if True:
        import threading, time, bitkin, numpy as np
        np.ones((300, 300)) @ np.ones((300, 300))
        herd = bitkin.simulate(100, 100, 1)
        cycle = [herd, herd.genotypes.operator(), bitkin.grm(herd.genotypes), bitkin.pca(herd.genotypes, 1)]
        cycle.append(cycle)
        threading.Thread(target=bitkin.drift, args=(10**9, 10**6), daemon=True).start()
        time.sleep(0.2)
        print("end")"""
    assert script(code) == "end\n"


def test_warnings_and_notes_reach_python(caplog):
    calls = random_calls(40, 300)
    calls[7] = np.nan
    with pytest.warns(bitkin.DataWarning, match="7") as caught:
        bitkin.pca(calls, 2)
    assert caught[0].filename == __file__
    with caplog.at_level(logging.INFO, "bitkin"):
        bitkin.read(COHORT, maf=0.05)
    assert "60 variants" in caplog.text


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="there is a GPU")
def test_the_gpu_is_not_replaced_by_the_cpu():
    with pytest.raises(RuntimeError, match="GPU"):
        bitkin.grm([[0, 2], [2, 0]], device="gpu")


def test_no_argument_crashes_the_interpreter(script):
    code = """if True:
        import inspect, itertools, warnings, bitkin, numpy as np
        warnings.simplefilter("ignore")
        calls = np.random.default_rng(1).integers(0, 3, (60, 40))
        valid = {"genotypes": calls, "phenotypes": calls[:, 0] + np.arange(60.0), "samples": 6, "variants": 30,
                 "organisms": 10, "generations": 2}
        valid["model"] = bitkin.reml(calls, valid["phenotypes"])
        odd = [None, -1, 0, 2**70, 0.5, float("nan"), "x", [], [[1]], [[2, -1]], np.ones((60, 2)), (1, 2, -3)]
        tried = 0
        for name in "grm sparse_grm pca reml predict ld ld_matrix prune unrelated simulate drift".split():
            function = getattr(bitkin, name)
            names = list(inspect.signature(function).parameters)[:-1]
            for changed, value in itertools.product(names, odd):
                tried += 1
                try:
                    function(**{**{key: valid[key] for key in names if key in valid}, changed: value})
                except (ValueError, TypeError, MemoryError, RuntimeError, AttributeError):
                    pass
        print(tried > 700)"""
    assert script(code) == "True\n"
