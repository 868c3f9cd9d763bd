"""Real MPI ranks. Skipped unless BITKIN_MPIEXEC names the launcher, as it does under ctest in a build with MPI."""

import os
import re
import subprocess
import unittest

from batch import DRIFT, FORMATS, GRM, MPIEXEC, OPEN_MPI_SETTINGS, BatchTest
from support import BITKIN, random_calls


@unittest.skipUnless(MPIEXEC, "this build has no MPI")
class RanksTest(BatchTest):
    def finish_two(self, first, second, status):
        """Runs two ranks with different commands. The second is a shell command."""
        command = [MPIEXEC, "-n", "1", BITKIN, *first.split(), ":", "-n", "1", "sh", "-c", second]
        environment = {**os.environ, **OPEN_MPI_SETTINGS}
        run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=60)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr


class Ranks(RanksTest):
    def test_files_and_report_are_those_of_one_process(self):
        def findings():
            return re.findall(r"Diagonal.*|Kept.*|Warning.*|\d+ missing.*", self.read("out.log").decode())

        calls = random_calls(900, 40)
        for variant in calls:
            variant[100] = variant[800] = None
        self.write_plink(calls)
        for ranks, flags in zip((2, 3, 5, 2, 3, 2, 3), FORMATS):
            with self.subTest(flags):
                self.clear()
                self.finish(f"{GRM} {flags}")
                expected, report = self.results(), findings()
                self.clear()
                # Where there is a GPU, the ranks share it.
                output = self.finish(f"grm --bfile in --out out {flags}", ranks)
                self.assertIn(f"{ranks} ranks share", output)
                self.assertEqual(output.count("Wrote "), 1)
                self.assert_results(expected)
                self.assertEqual(findings(), report)

    def test_ranks_share_a_part(self):
        self.write_random_plink(1200, 50)
        expected = self.run_uninterrupted(f"{GRM} --parallel 2 3")
        self.finish(f"{GRM} --parallel 2 3", ranks=2)
        self.assert_results(expected)

    def test_replicates_are_shared_with_one_seed(self):
        for replicates in (2, 10):
            command = f"drift --organisms 500 --generations 30 --replicates {replicates} --out out"
            shared = self.finish(command, ranks=3)
            expected = self.results()
            seed = re.search(r"Seed: (\d+)", shared)[1]
            alone = self.finish(f"{command} --seed {seed}")
            self.assert_results(expected)
            self.assertEqual(*(re.findall("Mean counts.*|Heterozygosity.*", output) for output in (shared, alone)))

    def test_a_run_resumes_with_other_numbers_of_ranks(self):
        self.write_random_plink(6000, 1500)
        for command, slowly in (
            (GRM, "--kernel portable"),
            (f"{GRM} --method king --cutoff -0.2", "--kernel portable"),
            (f"{DRIFT.replace('2e6', '6e6')} --seed 1", ""),
        ):
            with self.subTest(command):
                self.clear()
                expected = self.run_uninterrupted(command)
                self.stop_midway(f"{command} {slowly}", ranks=3)
                self.assertIn("Resuming", self.stop_midway(f"{command} {slowly} --resume", ranks=2))
                self.assertIn("Resuming", self.finish(f"{command} --resume", ranks=4 if command == GRM else 0))
                self.assert_results(expected)

    def test_an_error_on_any_rank_ends_all_with_one_message(self):
        self.write_random_plink(2300, 8000)
        self.assert_one_error(self.finish(f"{GRM} --no-such-flag", ranks=3, status=2), "--no-such-flag")
        self.assert_one_error(self.finish(f"{GRM} --keep absent", ranks=3, status=2), "absent")
        self.assert_one_error(self.finish("drift", ranks=2, status=2), "--out")
        (self.folder / "elsewhere").mkdir()
        slow = f"{GRM} --kernel portable"
        for second, status, words in (
            (f"{BITKIN} {GRM} --keep absent", 2, ("rank 1: ", "absent")),
            (f"{BITKIN} {GRM} --method plink", 2, ("rank 1: ", "--method")),
            (f"{BITKIN} {GRM} --parallel 1 2", 2, ("rank 1: ", "--no-mpi")),
            (f"cd elsewhere; exec {BITKIN} {GRM.replace(' in ', ' ../in ')}", 2, ("rank 1: ", "same folder")),
            # It fails at its first write, while the first rank is at work.
            (f"ulimit -f 9000; exec {BITKIN} {GRM}", 1, ("rank 1: ", "out.grm.bin")),
        ):
            with self.subTest(second):
                self.assert_one_error(self.finish_two(slow, second, status), *words)
                self.assertEqual(self.names(), [])

    def test_no_mpi_keeps_the_processes_apart(self):
        self.write_random_plink(40, 50)
        expected = self.run_uninterrupted(GRM)["out.grm.bin"]
        self.finish_two(f"{GRM} --no-mpi --parallel 1 2", f"{BITKIN} {GRM} --no-mpi --parallel 2 2", 0)
        self.assertEqual(self.read("out.grm.bin.1") + self.read("out.grm.bin.2"), expected)

    def test_mpi_starts_only_under_a_launcher(self):
        """MPI cannot start with a component that does not exist."""
        self.write_random_plink(40, 50)
        broken = ["env", "OMPI_MCA_pml=absent"]
        self.end(self.start(GRM, before=broken))
        run = self.start(GRM, ranks=2, before=broken)
        run.communicate()
        self.assertNotEqual(run.returncode, 0)

    def test_launchers_that_report_only_the_rank_are_recognized(self):
        """Open MPI's mpirun speaks PMIx, and without its own variable it looks like any other such launcher."""
        self.write_random_plink(600, 50)
        expected = self.run_uninterrupted(GRM)
        for ranks in (1, 2):
            self.clear()
            environment = {**os.environ, **OPEN_MPI_SETTINGS}
            command = [MPIEXEC, "-n", str(ranks), "env", "-u", "OMPI_COMM_WORLD_SIZE", BITKIN, *GRM.split()]
            run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=60)
            self.assertEqual((run.returncode, "2 ranks share" in run.stderr), (0, ranks == 2), run.stderr)
            self.assert_results(expected)
        # PALS has started several processes that this MPI cannot see. They must not each write the whole result.
        for variables in (["PALS_RANKID=1"], ["PALS_RANKID=0", "PALS_LOCAL_SIZE=2"]):
            self.assertIn("finds only this one", self.end(self.start(GRM, before=["env", *variables]), status=1))


class WithGpu(RanksTest):
    def test_a_rank_without_a_gpu_is_reported(self):
        self.write_random_plink(600, 50)
        anywhere = "grm --bfile in --out out"
        if " on CPU" in self.finish(anywhere):
            self.skipTest("there is no GPU")
        self.assertIn("Warning: 1 of the 2 ranks have no GPU", self.finish_two(anywhere, f"{BITKIN} {GRM}", 0))
