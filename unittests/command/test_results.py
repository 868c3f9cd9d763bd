"""What the command writes and says when all is well."""

import re

from support import ROOT, CommandTest, lower_triangle, random_calls, read_array, read_npy, reference


class Formats(CommandTest):
    def test_every_method_in_every_format(self):
        calls = random_calls(23, 70)
        self.write_plink(calls)
        ids = "".join(f"f{s // 3}\ts{s}\n" for s in range(23)).encode()
        for method in ("raw", "centered", "vanraden"):
            with self.subTest(method):
                expected = reference(calls, method)
                for name in ("grm-bin", "rel", "npy"):
                    self.grm("--format", name, method=method)
                exact = method == "raw"
                self.assert_close(read_array(self.folder / "out.grm.bin", "f"), expected, 0 if exact else 1e-7)
                self.assertEqual(list(read_array(self.folder / "out.grm.N.bin", "f")), [70] * len(expected))
                square = read_npy(self.folder / "out.npy")
                self.assert_close(lower_triangle(square), expected, 0 if exact else 1e-9)
                self.assertEqual([tuple(row) for row in square], list(zip(*square)))
                text = "".join("\t".join(f"{v:g}" for v in row[: i + 1]) + "\n" for i, row in enumerate(square))
                self.assertEqual(self.read("out.rel").decode(), text)
                self.assertEqual(self.read("out.grm.id"), ids)
                self.assertEqual(self.read("out.id"), ids)
                self.assertEqual(self.read("out.rel.id"), b"#FID\tIID\n" + ids)
        self.assertEqual(len(self.snapshot()), 3 + 8)

    def test_files_do_not_depend_on_kernel_tile_or_threads(self):
        calls = random_calls(530, 12)
        self.write_plink(calls)
        kernels = re.findall(r"^  (\w+) .* available$", self.bitkin("info").stdout, re.MULTILINE)
        self.assertIn("portable", kernels)
        for name, file in (("grm-bin", "out.grm.bin"), ("rel", "out.rel"), ("npy", "out.npy")):
            self.grm("--format", name)
            expected = self.read(file)
            for kernel in kernels if name == "grm-bin" else ["auto"]:
                said = self.grm("--format", name, "--kernel", kernel, "--tile", "256", "--threads", "3", device="auto")
                self.assertTrue(self.read(file) == expected, (name, kernel))
                self.assertIn("with kernel " + kernel.replace("auto", ""), said)
        self.assert_grm_of(calls)
        self.assertEqual(set(read_array(self.folder / "out.grm.N.bin", "f")), {12})

    def test_large_raw_counts_stay_exact_or_are_flagged(self):
        variants = (1 << 22) + 1
        self.write("in.fam", "f s 0 0 0 -9\n")
        self.write("in.bim", "1 v 1 A G\n" * variants)
        self.write("in.bed", b"\x6c\x1b\x01\x02" + bytes(variants - 1))
        self.assertNotIn("Warning", self.grm("--format", "rel", method="raw"))
        self.assertEqual(self.read("out.rel"), b"16777217\n")
        self.assertIn("rounds the integers", self.grm(method="raw"))


class Messages(CommandTest):
    def test_the_readme_example_runs_on_the_best_device(self):
        said = self.grm(bfile=ROOT / "examples" / "data" / "cohort", device="auto")
        kernel = re.search(r"grm would use: (\w+)", self.bitkin("info").stdout)[1]
        self.assertIn(f"with kernel {kernel}", said)
        values = read_array(self.folder / "out.grm.bin", "f")
        # Samples 0 and 1 are the parents of sample 2.
        self.assertAlmostEqual(values[1], 0, delta=0.15)
        self.assertAlmostEqual(values[3], 0.5, delta=0.15)

    def test_the_log_records_command_version_and_timings(self):
        self.write_plink(random_calls(5, 9))
        self.assertEqual(self.grm("--quiet", out="my out"), "")
        log = self.read("my out.log").decode()
        self.assertIn("Version: " + self.bitkin("--version").stdout.split()[1], log)
        self.assertIn("grm --bfile in --method vanraden --out 'my out'", log)
        self.assertIn("Read 5 samples and 9 variants", log)
        self.assertRegex(log, r"Time .*computing.*: \d+\.\d+ s")

    def test_raw_warns_of_missing_calls_even_when_quiet(self):
        self.write_plink([[0, None, 2], [None, 1, 1]])
        self.assertIn("Warning: 2 missing calls", self.grm("--quiet", method="raw"))
        self.write_plink([[0, 1, 2]])
        self.assertEqual(self.grm("--quiet", method="raw"), "")

    def test_help_has_examples_and_kokkos_flags_pass(self):
        for arguments in ([], ["grm"], ["info"]):
            run = self.bitkin(*arguments, "--help")
            self.assertEqual(run.returncode, 0)
            self.assertIn("Examples:", run.stdout)
        self.assertEqual(self.bitkin("info", "--kokkos-disable-warnings").returncode, 0)
