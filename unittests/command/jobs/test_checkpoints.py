"""Runs that are stopped and resumed, and checkpoints that must be refused."""

import hashlib
import os
import re
import signal
import time
import unittest

from batch import DRIFT, ENDLESS, FORMATS, GRM, LONG, OFTEN, SIMULATE, BatchTest
from support import SHARED


class Resuming(BatchTest):
    def test_every_format_ends_with_the_bytes_of_an_uninterrupted_run(self):
        self.write_random_plink(*LONG)
        for flags in FORMATS:
            with self.subTest(flags):
                self.clear()
                self.finish(f"{GRM} {flags}")
                expected, summary = self.results(), re.findall("Diagonal.*|Kept.*", self.read("out.log").decode())
                self.clear()
                # The portable kernel is slow enough to be stopped, whatever the method.
                self.assertIn("out.checkpoint", self.stop_midway(f"{GRM} {flags} --kernel portable"))
                self.assertEqual(set(expected) & set(self.names()), set())
                output = self.finish(f"{GRM} {flags} --resume --tile 512")
                self.assertIn("Resuming", output)
                self.assertEqual(re.findall("Diagonal.*|Kept.*", output), summary)
                self.assert_results(expected)

    def test_simulations_resume_with_the_seed_that_was_drawn(self):
        by_counts = "drift --engine counts --organisms 1e9 --generations 1e7 --every 1e5 --replicates 2 --out out"
        for command in (DRIFT, f"{by_counts} --device cpu", SIMULATE, SIMULATE.replace("--select 0.8", "--sires 300")):
            with self.subTest(command):
                self.clear()
                seed = re.search(r"Seed: (\d+)", self.stop_midway(command, how=signal.SIGTERM))[1]
                self.assertIn("Resuming", self.finish(f"{command} --resume"))
                resumed = self.results()
                self.finish(f"{command} --seed {seed}")
                self.assert_results(resumed)

    def test_a_table_resumes_in_the_middle_of_a_replicate(self):
        command = "drift --organisms 2 --generations 1.2e7 --mutation 0.1 --seed 1 --device cpu --no-sync --out out"
        expected = self.run_uninterrupted(command)
        run = self.start(command)
        self.wait_until(run, lambda: any(path.stat().st_size > 1000 for path in self.folder.glob("out.partial-*")))
        run.send_signal(signal.SIGUSR1)
        self.end(run, 75)
        self.assertIn("Resuming", self.finish(f"{command} --resume"))
        self.assert_results(expected)

    def test_a_signal_saves_progress_before_the_first_checkpoint(self):
        endless = "--generations 1e9 --seed 1 --out out"
        for command in (f"drift --every 1e9 {endless}", f"simulate --samples 99 --variants 999 {endless}"):
            for how in (signal.SIGTERM, signal.SIGUSR1):
                self.clear()
                run = self.start(command)
                self.wait_for(run, "out*.partial-*")
                time.sleep(0.5)
                self.assertNotIn("out.checkpoint", self.names())
                run.send_signal(how)
                sent = time.monotonic()
                self.assertIn(f"Stopped by {how.name}", self.end(run, 75))
                self.assertLess(time.monotonic() - sent, 10)
                self.assertIn("out.checkpoint", self.names())

    def test_a_signal_waits_for_the_panel_under_way(self):
        self.write_random_plink(4000, 8000)
        # The interval keeps the first panel well within the 6 s that a stop waits, and ends long after the signal.
        run = self.start(f"{GRM} --method king --cutoff 0.2 --kernel portable --checkpoint-every 2")
        self.wait_for(run, "out*.partial-*")
        time.sleep(0.3)
        run.terminate()
        self.assertIn("goes on from out.checkpoint", self.end(run, 75))
        self.assertRegex(self.finish(f"{GRM} --method king --cutoff 0.2 --resume"), "Resuming, with [1-9]")

    def test_a_run_that_is_stopped_before_it_computes_reports_no_checkpoint(self):
        self.write_random_plink(8, 8)
        os.mkfifo(self.folder / "never")
        for earlier, words in (([], "start afresh"), (["out.checkpoint"], "an earlier run's")):
            for name in earlier:
                self.write(name, "")
            run = self.start(f"{GRM} --keep never --force")
            with open(self.folder / "never", "w"):
                run.terminate()
                self.assertIn(words, self.end(run, 75))
            self.assertEqual(self.names(), earlier)

    def test_a_part_resumes_on_its_own(self):
        command = f"{DRIFT.replace('--replicates 5', '--replicates 11')} --seed 1 --parallel 2 2"
        expected = self.run_uninterrupted(command)
        self.stop_midway(command, checkpoint="out.checkpoint.2")
        self.finish(command.replace("2 2", "1 2"))
        (self.folder / "out.1").unlink()
        self.assertIn("Resuming", self.finish(f"{command} --resume"))
        self.assert_results(expected)

    def test_only_force_discards_a_checkpoint(self):
        command = f"{DRIFT} --seed 1"
        expected = self.run_uninterrupted(f"{command} --resume")
        for flags in ("--force", "--force --resume"):
            self.stop_midway(f"{DRIFT} --seed 2")
            self.assert_refused(command.split(), "out.checkpoint", "--resume", "--force")
            self.assertIn("Warning: starting afresh", self.finish(f"{command} {flags}"))
            self.assert_results(expected)

    def versions(self):
        return {name: (self.folder / name).stat().st_ino for name in self.results()}

    def test_a_requeued_job_leaves_finished_results_alone(self):
        self.write_random_plink(40, 50)
        for command, change in (
            ("drift --generations 9 --organisms 99 --out out", "--every 2"),
            ("simulate --samples 9 --variants 99 --generations 1 --out out", "--missing 0.1"),
            (GRM, "--method vanraden"),
            (f"{GRM} --format npy", "--method raw"),
            (f"{GRM} --format rel square", "--method raw"),
            (f"{GRM} --method king --parallel 2 3", "--cutoff 0"),
        ):
            with self.subTest(command):
                self.clear()
                self.finish(command)
                results, versions = self.results(), self.versions()
                self.finish(f"{command} --resume")
                self.assertIn("Nothing to resume", self.finish(f"{command} --resume --force"))
                self.assertEqual((self.results(), self.versions()), (results, versions))
                self.assertIn("Wrote", self.finish(f"{command} {change} --resume"))
                self.assertNotEqual(self.results(), results)
                first = self.folder / min(results)
                first.unlink()
                self.assertIn("Wrote", self.finish(f"{command} {change} --resume"))
                self.assertTrue(first.exists())

    def test_other_input_is_not_finished(self):
        for seed in (1, 2):
            self.write_random_plink(40, 50, seed)
            self.assertIn("Wrote", self.finish(f"{GRM} --resume"))

    def test_an_interrupt_keeps_only_what_a_checkpoint_needs(self):
        for flags, awaited, count in (("", "out.partial-*", 0), (OFTEN, "out.checkpoint", 2)):
            run = self.start(f"{ENDLESS} {flags}")
            self.wait_for(run, awaited)
            run.send_signal(signal.SIGHUP)
            self.end(run, -signal.SIGHUP)
            self.assertEqual(len(self.names()), count, self.names())


@unittest.skipUnless((SHARED / "released").is_dir(), "the released version's stopped runs are absent")
class Released(BatchTest):
    def test_its_stopped_runs_finish(self):
        for path in (SHARED / "released").iterdir():
            self.write(path.name, path.read_bytes())
        mice = f"grm --bfile {SHARED}/data/genotypes/mice"
        herd = "simulate --samples 200 --variants 1000 --generations 3000 --mutation 1e-4 --seed 5 --out herd"
        drift = "drift --organisms 30 --generations 4e5 --every 2000 --replicates 5 --mutation 0.01 --seed 5"
        self.assert_refused(f"{herd} --resume".split(), "--cloning 0.5 resumes it")
        for command, name, digest in (
            (f"{mice} --method king --cutoff 0.3 --out king", "king.kin0", "82c93bc009ac3da6"),
            (f"{drift} --out drift", "drift", "aa0d5c0196995355"),
            (f"{herd} --cloning 0.5", "herd.bed", "42d8bb99c277de6c"),
        ):
            self.assertIn("Resuming", self.finish(f"{command} --resume"))
            self.assertEqual(hashlib.sha256(self.read(name)).hexdigest()[:16], digest)
        self.assertIn("Resuming", self.finish(f"{mice} --format sparse --cutoff 0.5 --out gcta --resume"))
        self.assertEqual(self.read("gcta.grm.sp").count(b"\n"), 9853)


class Refusals(BatchTest):
    def assert_not_resumed(self, command, *words):
        self.assert_refused(f"{command} --resume".split(), "out.checkpoint", *words)

    def flip(self, name, place):
        data = bytearray(self.read(name))
        data[place] ^= 4
        self.write(name, data)

    def test_other_options_and_inputs_are_named(self):
        self.write_random_plink(*LONG)
        self.stop_midway(f"{GRM} --kernel portable")
        self.write("list", "f0 s0\n")
        for flags, word in (
            ("--method plink", "--method (gcta there, plink here)"),
            ("--format npy", "--format"),
            ("--remove list", "the number of samples"),
        ):
            self.assert_not_resumed(f"{GRM} {flags}", word)
        self.assert_not_resumed(DRIFT, "the subcommand")
        for name, place, word in (("in.bed", -1, "the genotypes"), ("in.fam", 0, "IDs")):
            self.flip(name, place)
            self.assert_not_resumed(GRM, word)
            self.flip(name, place)

    def test_other_models_are_named(self):
        for command, changes in (
            (
                DRIFT,
                ("--seed 9", "--cloning 0.4", "--start 9,9,12", "--fitness 1,1,2", "--schedule 5:9", "--engine counts"),
            ),
            (SIMULATE, ("--seed 9", "--cloning 0.4", "--heritability 0.1", "--spectrum uniform", "--morgans 3")),
        ):
            self.clear()
            self.stop_midway(command)
            for flags in changes:
                self.assert_not_resumed(f"{command} {flags}", "map" if "morgans" in flags else flags.split()[0])

    def test_a_damaged_checkpoint(self):
        for command in (DRIFT, SIMULATE):
            self.clear()
            self.stop_midway(command)
            whole = self.read("out.checkpoint")
            for place in (0, 30, len(whole) // 2, -20, -1):
                self.flip("out.checkpoint", place)
                self.assert_not_resumed(command, "damaged")
                self.write("out.checkpoint", whole)
            for damaged in (b"", whole[:40], whole[:-1], whole + b"\0"):
                self.write("out.checkpoint", damaged)
                self.assert_not_resumed(command, "damaged")
            self.write("out.checkpoint", whole.replace(b"format 1", b"format 2", 1))
            self.assert_not_resumed(command, "format '2'")

    def test_a_damaged_or_missing_partial_file(self):
        self.write_random_plink(*LONG)
        for flags, pattern in (("", "out.grm.N.bin.partial-*"), ("--format sparse", "out.grm.sp.partial-*")):
            self.clear()
            self.stop_midway(f"{GRM} {flags} --kernel portable")
            (partial,) = self.folder.glob(pattern)
            self.flip(partial.name, 100)
            self.assert_not_resumed(f"{GRM} {flags}", partial.name, "damaged")
            os.truncate(partial, 0)
            self.assertIn(partial.name, self.finish(f"{GRM} {flags} --resume", status=2))
            partial.unlink()
            self.assert_not_resumed(f"{GRM} {flags}", partial.name)

    def test_a_second_run_at_the_same_output(self):
        expected = self.run_uninterrupted(f"{DRIFT} --seed 1")
        first = self.start(f"{DRIFT} --seed 1")
        self.wait_for(first, "out.partial-*")
        first.send_signal(signal.SIGSTOP)
        self.addCleanup(first.send_signal, signal.SIGCONT)
        for second in (f"{DRIFT} --seed 2", f"{DRIFT} --seed 1 --resume", f"{DRIFT} --seed 1 --parallel 1 2"):
            self.assert_one_error(self.finish(second, status=2), "another run", "out.lock")
        first.send_signal(signal.SIGCONT)
        self.end(first)
        self.assert_results(expected)

    def test_links_into_one_folder_keep_their_runs_apart(self):
        (self.folder / "other").mkdir()
        (self.folder / "out").symlink_to("table10")
        (self.folder / "other" / "out").symlink_to("../table1")
        self.stop_midway(DRIFT)
        self.finish("drift --generations 1 --out other/out")
        self.assertIn("Resuming", self.finish(f"{DRIFT} --resume"))

    def test_the_lock_file_of_another_program_is_kept(self):
        self.write("out.lock", "versions")
        self.finish("drift --generations 1 --out out")
        self.assertEqual(self.read("out.lock"), b"versions")

    def test_standard_output_cannot_be_resumed(self):
        self.assert_refused(["drift", "--resume"], "--out")
