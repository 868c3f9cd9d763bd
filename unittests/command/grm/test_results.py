"""The files and messages of successful runs."""

import re

from support import ROOT, CommandTest, gcta_reference, lower_triangle, random_calls, read_array, read_npy, reference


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

    def test_gcta_is_the_default_with_true_counts(self):
        calls = random_calls(23, 70, missing=0.2) + [[2] * 23, [None] * 23]
        self.write_plink(calls)
        output = self.grm(method=None)
        self.assert_gcta_of(calls)
        self.assertIn("monomorphic", output)
        expected = self.read("out.grm.bin")
        self.write("in.fam", self.read("in.fam").replace(b"1 -9", b"1 2").replace(b"2 -9", b"2 NA"))
        self.set_parents(range(23))
        self.grm(method=None)
        self.assertEqual(self.read("out.grm.bin"), expected)

    def test_shapes_and_encodings_hold_one_matrix(self):
        self.write_plink(random_calls(270, 30))
        for method, name in (("gcta", "rel"), ("king", "rel"), ("king", "king")):
            self.grm("--format", "npy", method=method)
            square = read_npy(self.folder / "out.npy")
            triangle = [row[: i + (name == "rel")] for i, row in enumerate(square)]
            for shape, rows in (("square", square), ("triangle", [row for row in triangle if row])):
                with self.subTest((method, name, shape)):
                    values = [value for row in rows for value in row]
                    for encoding, kind, tolerance in (("bin", "d", 0), ("BIN4", "f", 1e-7)):
                        self.grm("--format", name, encoding, shape, "--tile", "256", method=method)
                        self.assert_close(read_array(self.folder / f"out.{name}.bin", kind), values, tolerance)
                    self.grm("--format", f"{name},{shape}", "--tile", "256", method=method)
                    lines = [line.split("\t") for line in self.read("out." + name).decode().splitlines()]
                    self.assertEqual([len(line) for line in lines], [len(row) for row in rows])
                    self.assert_close([float(word) for line in lines for word in line], values, 5.01e-6)
        self.assertEqual([name for name in self.snapshot() if "partial" in name], [])

    def test_sparse_keeps_what_reaches_the_cutoff(self):
        calls = random_calls(40, 60)
        self.write_plink(calls)
        entries = list(zip([(i, j) for i in range(40) for j in range(i + 1)], gcta_reference(calls)[0]))
        for flags, cutoff in (([], 0.05), (["--cutoff", "-0.1"], -0.1), (["--cutoff", "1"], 1), (["--cutoff", "9"], 9)):
            output = self.grm("--format", "sparse", *flags, method="gcta")
            lines = [line.split("\t") for line in self.read("out.grm.sp").decode().splitlines()]
            kept = [(pair, value) for pair, value in entries if value >= cutoff]
            self.assertEqual([(int(i), int(j)) for i, j, _ in lines], [pair for pair, _ in kept])
            self.assert_close([float(line[2]) for line in lines], [value for _, value in kept], 1e-6)
            self.assertIn(f"Kept {sum(i != j for (i, j), _ in kept)} of 780 pairs", output)
        self.assertEqual(
            sorted(name for name in self.snapshot() if "out" in name), ["out.grm.id", "out.grm.sp", "out.log"]
        )

    def test_kin0_worked_out_on_paper(self):
        self.write_plink([[1, 1, 0, None], [0, 2, 2, None], [1, 0, None, None], [2, 2, 2, None]])
        header = "#FID1 IID1 FID2 IID2 NSNP HETHET IBS0 KINSHIP\n"
        rows = ["f0 s1 f0 s0 4 0.25 0.25 -0.75\n", "f0 s2 f0 s0 3 0 0.333333 -inf\n", "f0 s2 f0 s1 3 0 0 -inf\n"]
        undefined = [f"f1 s3 f0 s{s} 0 nan nan nan\n" for s in range(3)]
        for flags, kept in (([], rows), (["--cutoff", "-0.75"], rows[:1]), (["--cutoff", "0"], [])):
            self.grm(*flags, method="king")
            self.assertEqual(self.read("out.kin0").decode(), "".join([header, *kept, *undefined]).replace(" ", "\t"))

    def test_files_do_not_depend_on_kernel_tile_or_threads(self):
        calls = random_calls(530, 12)
        self.write_plink(calls)
        kernels = re.findall(r"^  (\w+) .* available$", self.bitkin("info").stdout, re.MULTILINE)
        self.assertIn("portable", kernels)
        for name, file in (("grm-bin", "out.grm.bin"), ("rel", "out.rel"), ("npy", "out.npy")):
            self.grm("--format", name)
            expected = self.read(file)
            for kernel in kernels if name == "grm-bin" else ["auto"]:
                output = self.grm(
                    "--format", name, "--kernel", kernel, "--tile", "256", "--threads", "3", device="auto"
                )
                self.assertTrue(self.read(file) == expected, (name, kernel))
                self.assertIn("with kernel " + kernel.replace("auto", ""), output)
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
        output = self.grm(bfile=ROOT / "examples" / "data" / "cohort", device="auto")
        kernel = re.search(r"grm would use: (\w+)", self.bitkin("info").stdout)[1]
        self.assertIn(f"with kernel {kernel}", output)
        values = read_array(self.folder / "out.grm.bin", "f")
        # Samples 0 and 1 are the parents of sample 2.
        self.assertAlmostEqual(values[1], 0, delta=0.15)
        self.assertAlmostEqual(values[3], 0.5, delta=0.15)

    def test_the_ranges_come_last(self):
        calls = random_calls(60, 300)
        self.write_plink(calls)
        output = self.grm(method="gcta")
        self.assertNotIn("Warning", output)
        values = gcta_reference(calls)[0]
        on_diagonal = {i * (i + 3) // 2 for i in range(60)}
        diagonal, rest = ([v for at, v in enumerate(values) if (at in on_diagonal) == want] for want in (True, False))
        ranges = [f"{min(part):.4g} to {max(part):.4g}" for part in (diagonal, rest)]
        self.assertEqual(output.splitlines()[-2], f"Diagonal: {ranges[0]}. Off the diagonal: {ranges[1]}.")

    def test_suspicious_samples_are_named(self):
        calls = random_calls(60, 300)
        for v, variant in enumerate(calls):
            variant[3] = None
            variant[10 + v % 2] = None
            variant[20] = 2 * (sum(c or 0 for c in variant) < 60)
        self.write_plink(calls)
        for method in ("gcta", "plink", "king"):
            output = self.grm("--quiet", method=method)
            self.assertRegex(output, "Warning: 1 sample has no calls.*'f1 s3'")
            self.assertRegex(output, "Warning: 1 pair has no call in common.*'f3 s10' with 'f3 s11'")
            self.assertEqual(
                bool(re.search("Warning: 1 sample has a diagonal far from 1.*'f6 s20'", output)), method != "king"
            )
        for method in ("vanraden", "centered", "raw"):
            self.assertRegex(self.grm("--quiet", method=method), "Warning: 1 sample has .*no calls.*'f1 s3'")

    def test_few_samples_are_a_warning(self):
        for samples in (49, 50):
            self.write_plink(random_calls(samples, 200))
            for method in ("gcta", "plink", "vanraden"):
                self.assertEqual("from only 49 samples" in self.grm(method=method), samples == 49)

    def test_the_log_records_command_version_and_timings(self):
        self.write_plink(random_calls(50, 9))
        self.assertEqual(self.grm("--quiet", out="my out"), "")
        log = self.read("my out.log").decode()
        self.assertIn("Version: " + self.bitkin("--version").stdout.split()[1], log)
        self.assertIn("grm --bfile in --method vanraden --out 'my out'", log)
        self.assertIn("Read 50 samples and 9 variants", log)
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
