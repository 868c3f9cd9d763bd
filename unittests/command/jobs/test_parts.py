"""Job arrays: --parallel k K."""

import re
import shutil
import subprocess
import unittest

from batch import ENDLESS, GRM, TRIANGLES, BatchTest
from support import random_calls, read_array, reference


class Parts(BatchTest):
    def run_array(self, command, count, status=0):
        """Runs all parts concurrently."""
        runs = [self.start(f"{command} --parallel {k} {count}") for k in range(1, count + 1)]
        return [self.end(run, status) for run in runs]

    def join_parts(self, command, count):
        self.run_array(command, count)
        for first in self.folder.glob("out*.1"):
            parts = [first.with_suffix(f".{k}") for k in range(1, count + 1)]
            first.with_suffix("").write_bytes(b"".join(part.read_bytes() for part in parts))
            for part in parts:
                part.unlink()

    def test_joined_parts_are_the_unsplit_file(self):
        for samples, count in ((556, 3), (3, 8), (41, 1)):
            self.write_plink(random_calls(samples, 60))
            for flags in TRIANGLES:
                with self.subTest(flags, samples=samples):
                    self.clear()
                    expected = self.run_uninterrupted(f"{GRM} {flags}")
                    self.join_parts(f"{GRM} {flags}", count)
                    self.assert_results(expected)

    def test_joined_replicates_are_the_unsplit_table(self):
        for engine, count in (("individuals", 3), ("counts", 9)):
            command = f"drift --organisms 300 --generations 40 --replicates 7 --seed 5 --engine {engine} --out out"
            expected = self.run_uninterrupted(command)
            self.join_parts(command, count)
            self.assert_results(expected)
            self.clear()

    def test_stale_parts_are_refused_until_force_deletes_them(self):
        self.write_plink(random_calls(41, 60))
        self.write("one", "s0\n")
        drift = "drift --organisms 30 --generations 9 --replicates 7 --out out --seed"
        for earlier, count, later in (
            (GRM, 6, f"{GRM} --method plink"),
            (GRM, 9, GRM),
            (f"{GRM} --method king --format king", 4, f"{GRM} --method king --format king --remove one"),
            (f"{drift} 1", 6, f"{drift} 2"),
        ):
            with self.subTest(later, count=count):
                self.clear()
                expected = self.run_uninterrupted(later)
                self.run_array(earlier, count)
                before = self.snapshot()
                for output in self.run_array(later, 6, status=2):
                    self.assert_one_error(output, "other settings", "--force")
                self.assertEqual(self.snapshot(), before)
                self.join_parts(f"{later} --force", 6)
                self.assert_results(expected)

    def test_force_spares_the_parts_of_the_same_array_and_other_files(self):
        command = "drift --organisms 30 --generations 9 --replicates 7 --seed 1 --out out"
        self.write("out.2024", "a table of another year")
        self.finish(f"{command} --parallel 1 3")
        self.write("out.3", "left by an earlier run")
        self.write("out.4", "left by a longer array")
        self.finish(f"{command} --parallel 2 3 --force")
        self.assertEqual(sorted(self.results()), ["out.1", "out.2", "out.2024"])

    def test_running_and_stopped_parts_count_too(self):
        own = f"{ENDLESS} --seed 1 --parallel 2 3"
        other = "drift --generations 9 --replicates 5 --seed 2 --parallel 3 3 --out out"
        first = self.start(own)
        self.wait_for(first, "out.2.partial-*")
        self.assert_one_error(self.finish(f"{other} --force", status=2), "part 2 is running")
        first.kill()
        first.wait()
        self.stop_midway(own, checkpoint="out.checkpoint.2")
        self.assert_refused(other.split(), "out.checkpoint.2", "--force")
        self.finish(f"{other} --force")
        self.assertEqual(self.names(), ["out.3", "out.log.3"])

    def test_a_part_never_replaces_the_ids_of_the_whole_matrix(self):
        self.write_plink(random_calls(41, 60))
        self.write("one", "s0\n")
        self.finish(GRM)
        for k in (1, 2):
            self.assert_refused(f"{GRM} --remove one --force --parallel {k} 2".split(), "out.grm.id", "out.grm.bin;")
        self.run_array(GRM, 2)
        (self.folder / "out.grm.bin").unlink()
        self.assert_refused(f"{GRM} --remove one".split(), "out.grm.id", "out.grm.bin.1;")

    def test_a_part_names_its_own_samples(self):
        calls = random_calls(40, 50)
        for variant in calls:
            variant[3] = variant[38] = None
        self.write_plink(calls)
        output = self.finish(f"{GRM} --parallel 2 2")
        self.assertIn("rows 30 to 40", output)
        self.assertRegex(output, "1 sample has no calls.*s38'")

    def test_rows_whose_offset_in_the_triangle_is_past_2_to_the_31(self):
        calls = random_calls(65_600, 5)
        self.write_plink(calls)
        output = self.finish(f"{GRM} --method raw --parallel 3000 3000")
        first = int(re.search(r"rows (\d+) to 65600", output)[1]) - 1
        self.assertGreater(first * (first + 1) // 2, 2**31)
        counts = [tuple(c or 0 for c in sample) for sample in zip(*calls)]
        products = {(a, b): reference(list(zip(a, b)), "raw")[1] for a in counts[first:] for b in set(counts)}
        expected = [products[counts[i], b] for i in range(first, 65_600) for b in counts[: i + 1]]
        self.assertTrue(list(read_array(self.folder / "out.grm.bin.3000", "f")) == expected)

    def test_what_cannot_be_split_is_refused(self):
        self.write_plink(random_calls(6, 9))
        for command, word in (
            (f"{GRM} --parallel 0 2", "--parallel: '0' is not from 1 to 2"),
            (f"{GRM} --parallel 3 2", "--parallel: '3' is not from 1 to 2"),
            (f"{GRM} --parallel 1", "--parallel"),
            (f"{GRM} --parallel 1 2 --format npy", "square"),
            ("drift --parallel 1 2 --out out", "--seed"),
        ):
            with self.subTest(command):
                self.assert_refused(command.split(), word)


@unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")
class LikePlink2(BatchTest):
    def test_parts_have_its_names_and_rows(self):
        def shapes(stem):
            files = [path for path in self.folder.glob(stem + ".*") if ".log" not in path.name]
            found = {
                path.name[len(stem) :]: path.stat().st_size if ".bin" in path.name else path.read_text().count("\n")
                for path in files
            }
            for path in files:
                path.unlink()
            return found

        for samples, count in ((103, 3), (64, 7)):
            self.write_plink(random_calls(samples, 30))
            for ours, baseline in (
                ("--method plink", "--make-grm-bin"),
                ("--method plink --format rel", "--make-rel"),
                ("--method plink --format rel triangle bin", "--make-rel triangle bin"),
                ("--method king --format king", "--make-king"),
                ("--method king", "--make-king-table"),
            ):
                for k in (1, 2, count):
                    with self.subTest(ours, samples=samples, part=k):
                        self.finish(f"{GRM} {ours} --parallel {k} {count}")
                        command = f"plink2 --bfile in {baseline} --parallel {k} {count} --out baseline".split()
                        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
                        self.assertEqual(shapes("out"), shapes("baseline"))
