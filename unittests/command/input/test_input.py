"""PLINK files as people save them, and damaged ones."""

import gzip
import resource

from support import CommandTest, pack, random_calls, vcf_text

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

    def test_a_bim_with_a_header_or_more_columns(self):
        calls = random_calls(6, 9)
        self.write_plink(calls, ["1"] * 8 + ["X"])
        rows = [line.split() for line in self.read("in.bim").decode().splitlines()]
        for header, order, more in (
            ("CHR SNP CM BP A1 A2\n", range(6), ""),
            ("V1 V2 V3 V4 V5 V6\n", range(6), ""),
            ("0 1 2 3 4 5\n", range(6), ""),
            ("", range(6), " 0.31 gene"),
            ("#CHROM POS ID REF ALT INFO\n", (0, 3, 1, 5, 4), " ."),
            ("SNP Chr Position Allele1 Allele2\n", (1, 0, 3, 4, 5), ""),
        ):
            with self.subTest(header):
                self.write("in.bim", header + "".join(" ".join(row[k] for k in order) + more + "\n" for row in rows))
                self.write("list", "v0\n")
                self.grm("--exclude", "list")
                self.assert_grm_of(calls[1:8])
                run = self.bitkin("simulate", "--bfile", "in", "--generations", "0", "--out", "sim")
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertRegex(self.read("sim.bim"), rb"^1\tv0\t\S+\t1\tA\tG\n")

    def test_gzipped_tables(self):
        calls = random_calls(6, 9)
        self.write_plink(calls)
        for name in ("in.bim", "in.fam"):
            self.write(name, gzip.compress(self.read(name)))
        self.grm()
        self.assert_grm_of(calls)

    def test_padding_of_another_code_is_ignored_with_a_warning(self):
        calls = random_calls(5, 30)
        self.write_plink(calls)
        self.write("in.bed", b"\x6c\x1b\x01" + b"".join(pack(variant + [None] * 3) for variant in calls))
        self.assertIn("has not lost a line", self.grm())
        self.assert_grm_of(calls)

    def test_the_last_of_some_inbred_lines_may_have_every_a1(self):
        calls = [[0 if c == 1 else c for c in variant] + [2] for variant in random_calls(49, 60)]
        self.write_plink(calls)
        self.assertIn("no header or other extra line", self.grm())
        self.assert_grm_of(calls)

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
        self.assertIn("1 duplicate sample ID: 'f0 s1' as samples 2 and 5", self.grm())
        self.assert_grm_of(calls)


class Chromosomes(CommandTest):
    def assert_selection(self, used, left_out, *flags):
        codes = sorted(used + left_out, key=lambda code: code[::-1])
        calls = random_calls(9, len(codes))
        self.write_plink(calls, codes)
        output = self.grm(*flags)
        self.assertIn(f"Left out {len(left_out)} variants on X, Y or MT", output)
        self.assert_grm_of([variant for variant, code in zip(calls, codes) if code in used])

    def test_human_codes(self):
        used = ["0", "1", "chr22", "CHR02", "25", "XY", "PAR1", "par2", "27", "28", "scaffold_9", "2L", "1e5"]
        self.assert_selection(
            used, ["23", "24", "26", "X", "chrx", "y", "MT", "chrM", "0X", "23.0", "Z", "chrW"], "--human"
        )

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
        self.assert_refused(self.grm_arguments("--human"), "in.bim, line 2", "'29'", "--chr-set")
        self.assert_refused(self.grm_arguments("--chr-set", "29"), "in.bim, line 3", "'34'")

    def write_people(self, codes, males):
        """Even samples are recorded as male. The `males` have one copy of chromosome 23."""
        calls = random_calls(30, 60 * len(codes))
        codes = [code for code in codes for _ in range(60)]
        for v, (variant, code) in enumerate(zip(calls, codes)):
            for s in males if code == "23" else []:
                variant[s] = (v + s) % 2 * 2 if variant[s] == 1 else variant[s]
        self.write_plink(calls, codes)
        return calls

    def test_the_calls_decide_before_any_sample_filter(self):
        calls = self.write_people(["1", "22", "25", "23"], range(0, 30, 2))
        self.write("women", "".join(f"s{s}\n" for s in range(1, 30, 2)))
        self.assertRegex(self.grm("--keep", "women"), "Left out 60 .* human codes .* males are almost never")
        self.assert_grm_of([variant[1::2] for variant in calls[:180]])
        self.grm("--autosome")
        self.assert_grm_of(calls[:120])
        self.grm("--chr", "XY")
        self.assert_grm_of(calls[120:180])
        for choice in ("X", "23", "1-23", "1,chrY", "MT"):
            self.assert_refused(self.grm_arguments("--chr", choice), "--chr names", "sex chromosome or MT")
        self.write("in.fam", self.read("in.fam").replace(b" 2 -9", b" 1 -9"))
        self.assertIn("50% of the samples", self.grm())
        self.assert_grm_of(calls[:180])
        self.grm("--sheep")
        self.assert_grm_of(calls)

    def test_undecided_codes_need_a_flag_or_a_filter(self):
        calls = self.write_people(["1", "22", "23"], [])
        self.grm()
        self.assert_grm_of(calls)
        self.write("in.fam", self.read("in.fam").replace(b" 1 -9", b" 2 -9"))
        for flags in ([], ["--autosome"], ["--maf"]):
            self.assert_refused(self.grm_arguments(*flags), "'23'", "--human", "--chr-set")
        self.assert_refused(["simulate", "--bfile", "in", "--generations", "1", "--out", "sim"], "--human", "--chr-set")
        self.write("list", "".join(f"v{v}\n" for v in range(120, 180)))
        for flags in (["--human"], ["--chr", "1-22"], ["--exclude", "list"]):
            self.grm(*flags)
            self.assert_grm_of(calls[:120])
        self.write("in.bim", b"##chrSet=<ID=1,autosomePairCt=23,X>\n" + self.read("in.bim"))
        self.grm()
        self.assert_grm_of(calls)

    def test_autosome_keeps_numbers_and_numerals(self):
        calls = random_calls(9, 6)
        for codes in (["1", "25", "26", "38", "0", "un"], ["chrI", "chrIX", "chrX", "chrXVI", "chrM", "2micron"]):
            self.write_plink(calls, codes)
            self.grm("--autosome")
            self.assert_grm_of(calls[:4])
        self.grm("--chr", "IX-X")
        self.assert_grm_of(calls[1:3])

    def test_missing_calls_on_w_count_only_for_females(self):
        calls = random_calls(8, 20, missing=0)
        for variant in calls[10:]:
            variant[::2] = [None] * 4
            variant[1] = None
        self.write_plink(calls, ["1"] * 10 + ["W"] * 10)
        self.assertIn("--mind left out 1 sample.", self.grm("--mind"))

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
            (
                "in.bim",
                lambda data: data.replace(b"\t0.5\t", b" a 0 1").replace(b"\t", b" "),
                ["line 1", "space in an ID"],
            ),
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

    def test_a_fam_that_does_not_fit_the_bed(self):
        self.write_plink(random_calls(50, 30))
        self.assertNotIn("Warning", self.grm())
        whole = self.read("in.fam")
        self.write("in.fam", whole.partition(b"\n")[2])
        self.assert_refused(self.grm_arguments(), "in.fam", "lost a line")
        for lines in (1, 2):
            self.write("in.fam", b"a b c d e f\n" * lines + whole)
            self.assert_refused(self.grm_arguments(), "in.fam", "extra line")

    def test_an_endless_line_is_refused_quickly(self):
        self.write_plink(random_calls(6, 9))
        endless = gzip.compress(b"a" * (1 << 24)) * 200
        self.write("long", endless)
        self.write("long.vcf", gzip.compress(vcf_text([[0, 1]]).encode()) + endless)

        def limit_time():
            resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

        for flags, bfile in ((["--keep", "long"], "in"), (["--extract", "long"], "in"), (["--vcf", "long.vcf"], None)):
            self.assert_refused(self.grm_arguments(*flags, bfile=bfile), "long", "64 MiB", preexec_fn=limit_time)

    def test_king_names_another_method_for_inbred_lines(self):
        calls = random_calls(12, 50)
        for inbred, status in ((3, 0), (4, 2)):
            self.write_plink([[0 if c == 1 and s < inbred else c for s, c in enumerate(v)] for v in calls])
            run = self.bitkin(*self.grm_arguments(method="king"))
            self.assertEqual((run.returncode, "use --method gcta" in run.stderr), (status, status == 2), run.stderr)
        self.write_plink([[1] * 12] + [[0 if c == 1 else c for c in variant] for variant in calls])
        self.assertIn("not meant for inbred samples", self.grm(method="king"))

    def test_missing_files(self):
        for file in ("in.bed", "in.bim", "in.fam"):
            self.write_plink(random_calls(6, 9))
            (self.folder / file).unlink()
            self.assert_refused(self.grm_arguments(), file, "No such file")
