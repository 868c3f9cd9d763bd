"""PLINK files as people save them, and damaged ones."""

from support import CommandTest, pack, random_calls

SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bare cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "no final newline": lambda text: text.rstrip(),
    "comment": lambda text: "# made by hand\n" + text,
    "aligned": lambda text: "".join("  " + "   ".join(line.split()) + " \n" for line in text.splitlines()),
    "commas": lambda text: "".join(",".join(line.split()) + ",\n" for line in text.splitlines()) + ",,,,,,\n",
    "comma and space": lambda text: "".join(", ".join(line.split()) + "\n" for line in text.splitlines()),
    "semicolons": lambda text: "".join(";".join(line.split()) + "\n" for line in text.replace(".", ",").splitlines()),
    "quotes": lambda text: "".join(" ".join(f'"{f}"' for f in line.split()) + "\n" for line in text.splitlines()),
}


class Accepted(CommandTest):
    def test_spellings_give_the_clean_result(self):
        calls = random_calls(6, 9)
        self.write_plink(calls, ["1"] * 8 + ["X"])
        self.grm()
        self.assert_grm_of(calls[:8])
        clean = self.snapshot()
        for name, respell in SPELLINGS.items():
            with self.subTest(name):
                for file in ("in.fam", "in.bim"):
                    self.write(file, respell(clean[file].decode()))
                self.grm()
                for file in ("out.grm.bin", "out.grm.id"):
                    self.assertEqual(self.read(file), clean[file])

    def test_a_fam_header_is_not_a_sample(self):
        calls = random_calls(6, 9)
        for header in (
            b"FID IID PAT MAT SEX PHENO\n",
            b"#FID IID PAT MAT SEX PHENO1\n",
            b"V1 V2 V3 V4 V5 V6\n",
            b"0 1 2 3 4 5\n",
            b"Family ID Sire Dam Sex Weight\n",
        ):
            self.write_plink(calls)
            self.write("in.fam", header + self.read("in.fam"))
            self.grm()
            self.assert_grm_of(calls)

    def test_five_column_bim_and_wide_fam(self):
        calls = random_calls(6, 3)
        self.write_plink(calls)
        self.write("in.bim", "1 a;b;c;d;e 1e+05 A G\n1 b -1 A G\n1 c 0 A G\n")
        self.write("in.fam", self.read("in.fam").replace(b"\n", b" 1.5 NA\n"))
        self.grm()
        self.assert_grm_of([calls[0], calls[2]])

    def test_sample_major_bed(self):
        for samples, variants in ((1, 5), (7, 4), (261, 13)):
            calls = random_calls(samples, variants, seed=3)
            self.write_plink(calls, ["X"] + ["2"] * (variants - 1))
            self.grm(method="raw")
            expected = self.read("out.grm.bin")
            self.write("in.bed", b"\x6c\x1b\x00" + b"".join(map(pack, zip(*calls))))
            self.grm(method="raw")
            self.assertEqual(self.read("out.grm.bin"), expected)

    def test_padding_is_ignored_with_a_warning(self):
        calls = random_calls(7, 30)
        self.write_plink(calls)
        self.write("in.fam", b"".join(self.read("in.fam").splitlines(keepends=True)[:5]))
        self.assertIn("has not lost a line", self.grm())
        self.assert_grm_of([variant[:5] for variant in calls])

    def test_an_extra_fam_line_is_a_warning(self):
        self.write_plink(random_calls(50, 30))
        self.assertNotIn("Warning", self.grm())
        self.write("in.fam", b"a b c d e f\n" + self.read("in.fam"))
        self.assertIn("no header or other extra line", self.grm())

    def test_a_first_id_with_a_hash_is_not_a_comment(self):
        calls = random_calls(6, 9)
        self.write_plink(calls)
        self.write("in.fam", b"#" + self.read("in.fam"))
        self.grm()
        self.assert_grm_of(calls)

    def test_ids_may_contain_other_separators(self):
        calls = random_calls(2, 2, seed=2)
        self.write_plink(calls, ["gi|1|gb|CM1.2|", "1"])
        self.write("in.fam", "a,b,c s;1;2;3;4;5 0 0 1 -9\na|b|c|d|e|f s 0 0 1 -9\n")
        self.grm(method="raw")
        self.assertEqual(self.read("out.grm.id"), b"a,b,c\ts;1;2;3;4;5\na|b|c|d|e|f\ts\n")

    def test_duplicate_ids_are_a_warning(self):
        calls = random_calls(6, 9)
        self.write_plink(calls)
        self.write("in.fam", self.read("in.fam").replace(b"f1 s4", b"f0 s1").replace(b"f1 s5", b"f1 s2"))
        self.assertIn("1 duplicate sample ID: 'f0 s1' on lines 2 and 5", self.grm())
        self.assert_grm_of(calls)


class Chromosomes(CommandTest):
    def assert_selection(self, used, left_out, *flags):
        codes = sorted(used + left_out, key=lambda code: code[::-1])
        calls = random_calls(9, len(codes))
        self.write_plink(calls, codes)
        said = self.grm(*flags)
        self.assertIn(f"Left out {len(left_out)} variants on X, Y or MT", said)
        self.assertIn("--chr-set", said)
        self.assert_grm_of([variant for variant, code in zip(calls, codes) if code in used])

    def test_human_codes(self):
        used = ["0", "1", "chr22", "CHR02", "25", "XY", "PAR1", "par2", "27", "28", "scaffold_9", "2L", "1e5"]
        self.assert_selection(used, ["23", "24", "26", "X", "chrx", "y", "MT", "chrM", "0X", "23.0"])

    def test_gcta_says_what_gcta_itself_would_leave_out(self):
        self.write_plink(random_calls(9, 4), ["0", "1", "XY", "X"])
        self.assertRegex(self.grm(method="gcta"), "Using 2 variants on chromosome 0.*--autosome")
        self.assertNotIn("Using 2", self.grm("--autosome", method="gcta"))

    def test_cattle_codes(self):
        self.assert_selection(["1", "23", "24", "26", "29", "32"], ["30", "31", "33", "X"], "--chr-set", "029")

    def test_many_gaps_across_chunks(self):
        calls = random_calls(3, 30000)
        self.write_plink(calls, positions=[-1 if v % 7 == 3 else v for v in range(30000)])
        self.assertIn("Left out 4286 variants with a negative position", self.grm())
        self.assert_grm_of([variant for v, variant in enumerate(calls) if v % 7 != 3])

    def test_a_code_beyond_the_set_is_named(self):
        self.write_plink(random_calls(5, 3), ["1", "29", "34"])
        self.assert_refused(self.grm_arguments(), "in.bim, line 2", "'29'", "--chr-set")
        self.assert_refused(self.grm_arguments("--chr-set", "29"), "in.bim, line 3", "'34'")

    def test_no_usable_variant(self):
        self.write_plink(random_calls(5, 2), ["X", "1"], [5, -5])
        self.assert_refused(self.grm_arguments(), "no usable variant")
        self.write_plink([[0, 0, None], [2, 2, 2], [None, None, None]])
        self.assert_refused(self.grm_arguments(), "no usable variant", "polymorphic")


class Refused(CommandTest):
    def test_damaged_files_leave_earlier_results_alone(self):
        self.write_plink(random_calls(6, 9))
        self.grm()
        damages = [
            ("in.bed", lambda data: data[:-1], ["20 bytes", "take 21", "truncated"]),
            ("in.bed", lambda data: data + b"\0", ["too long"]),
            ("in.bed", lambda data: data[:2], ["not a PLINK 1 .bed"]),
            ("in.bed", lambda data: b"\x6c\x1b\x10" + data[3:], ["not a PLINK 1 .bed"]),
            ("in.fam", lambda data: data + data.replace(b"s", b"t"), ["12 samples"]),
            ("in.fam", lambda data: b"\n", ["no samples"]),
            ("in.fam", lambda data: data.replace(b"s2", b"s 2"), ["line 3", "7 fields"]),
            ("in.fam", lambda data: data.replace(b" ", b"\t").replace(b"s", b"s "), ["line 1", "'s 0'", "space"]),
            ("in.fam", lambda data: data.decode().encode("utf-16"), ["line 1", "UTF-16"]),
            ("in.fam", lambda data: data[3:].replace(b"\nf0 ", b"\n"), ["line 1", "5 fields"]),
            ("in.fam", lambda data: b"#IID PAT MAT SEX A B\n" + data[3:].replace(b"-9", b"1 2"), ["line 2", "family"]),
            ("in.fam", lambda data: b"a b\n" + data, ["line 1", "2 fields"]),
            ("in.bim", lambda data: b"", ["no variants"]),
            ("in.bim", lambda data: data[:-3], ["line 9", "5 fields"]),
            ("in.bim", lambda data: data + b"1 v 0 1 A G\n", ["10 variants"]),
            ("in.bim", lambda data: b"CHR SNP CM BP A1 A2\n" + data, ["line 1", "header"]),
            ("in.bim", lambda data: data.replace(b"\t4\t", b"\t4x\t"), ["line 4", "'4x'"]),
            ("in.bim", lambda data: data.replace(b"\t", b",").replace(b"7,A", b"7,A\tC"), ["line 7", "allele"]),
            ("in.bim", lambda data: b"-" + data, ["line 1", "'-1'"]),
        ]
        for file, damage, words in damages:
            with self.subTest(words):
                whole = self.read(file)
                self.write(file, damage(whole))
                try:
                    self.assert_refused(self.grm_arguments(), file, *words)
                finally:
                    self.write(file, whole)

    def test_missing_files(self):
        for file in ("in.bed", "in.bim", "in.fam"):
            self.write_plink(random_calls(6, 9))
            (self.folder / file).unlink()
            self.assert_refused(self.grm_arguments(), file, "No such file")
