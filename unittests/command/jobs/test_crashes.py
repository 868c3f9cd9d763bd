"""SIGKILL and a full disk: no wrong or partial file ever has a final name."""

import contextlib
import random
import select
import signal
import subprocess
import time
from pathlib import Path

from batch import DRIFT, GRM, OFTEN, SIMULATE, BatchTest


class Kills(BatchTest):
    def start_work(self, command):
        """Waits for the run's first output, since starting CUDA can take longer than the work."""
        run = self.start(command)
        select.select([run.stdout], [], [])
        return run

    def kill_often(self, command):
        command = f"{command} {OFTEN} --resume"
        run = self.start_work(command)
        began = time.monotonic()
        self.end(run)
        seconds = time.monotonic() - began
        expected = self.results()
        self.clear()
        draw = random.Random(8)
        kills = resumptions = 0
        while kills < 50:
            run = self.start(command) if draw.random() < 0.2 else self.start_work(command)
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(draw.uniform(0, seconds))
            run.kill()
            output = run.communicate()[0]
            self.assertIn(run.returncode, (0, -signal.SIGKILL), output)
            kills += run.returncode != 0
            resumptions += "Resuming" in output
            if run.returncode == 0:
                self.assert_results(expected)
                self.clear()
            wrong = [name for name in expected if name in self.names() and self.read(name) != expected[name]]
            self.assertEqual(wrong, [])
        self.finish(command)
        self.assert_results(expected)
        self.assertGreater(resumptions, 2)

    def test_dense_grm(self):
        self.write_random_plink(1300, 16000)
        self.kill_often(GRM)

    def test_table_of_pairs(self):
        self.write_random_plink(1100, 40000)
        self.kill_often(f"{GRM} --method king")

    def test_drift(self):
        self.kill_often(f"{DRIFT.replace('2e6', '6e5')} --seed 1")

    def test_simulate(self):
        self.kill_often(f"{SIMULATE.replace('150 ', '60 ')} --seed 1")


class FullDisk(BatchTest):
    """The output goes to a small file system in a namespace of the test's own."""

    def setUp(self):
        super().setUp()
        script = "mount -t tmpfs -o size=24m none . && echo ready && exec cat"
        holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.addCleanup(holder.communicate)
        if holder.stdout.readline() != b"ready\n":
            self.skipTest("unshare cannot mount a tmpfs here")
        self.folder = Path(f"/proc/{holder.pid}/root{self.folder}")

    def fill_disk(self, spare):
        with contextlib.suppress(OSError), open(self.folder / "ballast", "wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
        with open(self.folder / "ballast", "r+b") as ballast:
            ballast.truncate(max(ballast.seek(0, 2) - spare, 0))

    def test_too_little_space_is_refused_at_the_start(self):
        self.write_random_plink(3000, 100)
        for command, words in (
            (GRM, ("out.grm.bin, out.grm.N.bin", "36")),
            (f"{GRM} --dry-run", ("36",)),
            (f"{GRM} --format rel", ("out.rel",)),
            (f"{GRM} --method king", ("out.kin0", "--cutoff")),
            ("drift --generations 1e7 --out out", ("--every",)),
            ("simulate --samples 1e4 --variants 1e5 --generations 1e6 --out out", ("out.bed",)),
        ):
            with self.subTest(command):
                self.assert_refused(command.split(), *words, status=1)

    def test_the_space_of_a_checkpoint_counts_only_when_it_is_resumed(self):
        self.write_random_plink(1800, 8000)
        self.stop_midway(f"{GRM} --kernel portable")
        self.assert_one_error(self.finish(f"{GRM} --force", status=1), "partial files of out.checkpoint", "--resume")
        self.finish(f"{GRM} --resume --dry-run")
        self.assertIn("Resuming", self.finish(f"{GRM} --resume"))

    def test_a_run_that_fills_the_disk_resumes_once_space_is_freed(self):
        self.write_random_plink(1300, 5000)
        # The spare bytes pass the check at the start, but do not hold the results and a checkpoint.
        for command, spare in (
            (f"{GRM} --format sparse --cutoff 0.01", 1_000_000),
            (f"{DRIFT} --seed 1", 176_000),
            (f"{SIMULATE} --seed 1", 3_000_000),
        ):
            with self.subTest(command):
                self.clear()
                self.finish(command)
                expected = self.results()
                self.fill_disk(spare)
                self.assert_one_error(self.finish(f"{command} {OFTEN}", status=1), "No space left")
                self.assertEqual([name for name in expected if self.read(name) != expected[name]], [])
                (self.folder / "ballast").unlink()
                self.finish(f"{command} --resume")
                self.assert_results(expected)
