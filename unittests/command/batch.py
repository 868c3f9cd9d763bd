"""Helpers for tests of runs that are split, shared among ranks, stopped and resumed."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from support import BITKIN, CommandTest

MPIEXEC = os.environ.get("BITKIN_MPIEXEC", "")
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    # Shared memory alone starts fastest.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}

# One case for each way of writing rows to a file.
FORMATS = [
    "--method gcta --format grm-bin",
    "--method vanraden --format sparse --cutoff 0.02",
    "--method king --cutoff -0.4",
    "--method plink --format rel triangle bin4",
    "--method king --format king",
    "--method centered --format npy",
    "--method raw --format rel square",
]
TRIANGLES = FORMATS[:5]

# A first checkpoint and a stop take about 0.13 s together, so a run that a test stops must last many times as long.
# DRIFT and SIMULATE take a second or more on one fast core. So does GRM's portable kernel on write_random_plink(*LONG).
LONG = (1500, 8000)
GRM = "grm --bfile in --device cpu --threads 1 --out out"
DRIFT = (
    "drift --organisms 30 --generations 2e6 --every 1000 --replicates 5 --mutation 0.01 "
    "--device cpu --threads 1 --out out"
)
SIMULATE = (
    "simulate --samples 1500 --variants 3000 --generations 150 --select 0.8 --causal 50 --mutation 1e-4 "
    "--missing 0.01 --with-parents --device cpu --threads 1 --out out"
)
# For runs that a test never lets finish.
ENDLESS = "drift --organisms 1e6 --generations 1e9 --every 1e9 --replicates 2 --device cpu --threads 1 --out out"
OFTEN = "--checkpoint-every 0.02"


class BatchTest(CommandTest):
    """A command is a single string that is split at spaces; it cannot use quotes."""

    def write_random_plink(self, samples, variants, seed=1):
        """`samples` is a multiple of 4. One call in 50 or so is missing."""
        fields = [0] * 15 + [1] + [2] * 16 + [3] * 16
        draw = random.Random(seed)
        table = bytes(sum(draw.choice(fields) << 2 * f for f in range(4)) for _ in range(256))
        self.write("in.fam", "".join(f"f{s // 3} s{s} 0 0 0 -9\n" for s in range(samples)))
        self.write("in.bim", "".join(f"1 v{v} 0 {v + 1} A G\n" for v in range(variants)))
        self.write("in.bed", b"\x6c\x1b\x01" + draw.randbytes(samples // 4 * variants).translate(table))

    def results(self):
        """Every output file except the logs, which contain timings."""
        return {name: self.read(name) for name in self.names() if ".log" not in name}

    def start(self, command, ranks=0, before=()):
        launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
        run = subprocess.Popen(
            [*before, *launcher, BITKIN, *command.split()],
            cwd=self.folder,
            env={**os.environ, **OPEN_MPI_SETTINGS},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(run.stdout.close)
        self.addCleanup(run.wait)
        self.addCleanup(run.terminate)
        return run

    def end(self, run, status=0):
        """Waits for the run, and returns its output."""
        output = run.communicate(timeout=120)[0]
        self.assertEqual(run.returncode, status, output)
        return output

    def finish(self, command, ranks=0, status=0):
        return self.end(self.start(command, ranks), status)

    def run_uninterrupted(self, command):
        """Returns the results of an uninterrupted run, and removes its files."""
        self.finish(command)
        results = self.results()
        self.clear()
        return results

    def wait_until(self, run, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, "the run never got that far")
            if run.poll() is not None:
                self.fail(f"it ended too soon: {run.communicate()[0]}")
            time.sleep(0.002)

    def wait_for(self, run, pattern):
        self.wait_until(run, lambda: list(self.folder.glob(pattern)))

    def processes(self):
        """Yields the IDs of the bitkin processes that run in this test's folder."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "exe").samefile(BITKIN) and (process / "cwd").samefile(self.folder):
                    yield int(process.name)

    def stop_midway(self, command, ranks=0, how=signal.SIGUSR1, checkpoint="out.checkpoint"):
        """Starts a run, and stops it after its first checkpoint."""

        def saved_at():
            return (self.folder / checkpoint).stat().st_mtime_ns if checkpoint in self.names() else 0

        earlier = saved_at()
        # The run goes on while its checkpoint is synced, and could finish before a slow disk does.
        run = self.start(f"{command} {OFTEN} --no-sync", ranks)
        self.wait_until(run, lambda: saved_at() != earlier)
        # Not every launcher passes signals on, and signalling one rank is enough.
        os.kill(max(self.processes()), how)
        return self.end(run, 75)

    def assert_results(self, expected):
        found = self.results()
        self.assertEqual(sorted(found), sorted(expected))
        self.assertEqual([name for name in expected if found[name] != expected[name]], [])
