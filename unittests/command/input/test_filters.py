"""ID lists, frequency files and several file sets, as people save them. test_against_plink2 has the filters' rules."""

import gzip
import resource

from input.test_input import SPELLINGS
from support import CommandTest, random_calls, vcf_text


def select_samples(calls, samples):
    return [[variant[s] for s in samples] for variant in calls]


class IdLists(CommandTest):
    def setUp(self):
        super().setUp()
        self.calls = random_calls(12, 20)
        self.write_plink(self.calls)

    def test_sample_lists(self):
        plain = "f2 s7\nf0 s1\nf1 s4\nf3 s9\n"
        lists = [plain, *(respell("FID IID\n" + plain) for respell in SPELLINGS.values())]
        lists += [respell(plain) for respell in SPELLINGS.values()]
        lists += [
            "s7\ns1\ns4\ns9\n",
            "#IID\ns7\ns1\ns4\ns9\n",
            "#FID\tIID\n" + plain,
            "f2 s7 0 0 1 -9\nf0 s1 0 0 1 -9\nf1\ts4\nf3 s9 extra\n",
            "Samples that passed\n\nSample ID,Weight\ns7,1.5\ns1,\ns4,2\ns9,3\n",
            '"","IID","FID"\n"1","s7","f2"\n"2","s1","f0"\n"3","s4","f1"\n"4","s9","f3"\n',
            "Note\tFamily\tIndividual\n\tf2\ts7\nvery tall\tf0\ts1\nx\tf1\ts4\n\tf3\ts9\n",
        ]
        for text in lists:
            with self.subTest(text):
                self.write("list", text)
                self.assertIn("0 of the 4 IDs in list matched nothing", self.grm("--keep", "list"))
                self.assertEqual(self.read("out.grm.id"), b"f0\ts1\nf1\ts4\nf2\ts7\nf3\ts9\n")
                self.assert_grm_of(select_samples(self.calls, [1, 4, 7, 9]))

    def test_numbers_in_other_columns_are_not_taken_for_ids(self):
        self.write("in.fam", "".join(f"herd {s + 1} 0 0 0 -9\n" for s in range(12)))
        lists = [
            '"IID"\n"1" 7\n"2" 11\n',
            "FID IID\n1 herd 7\n2 herd 11\n",
            '"","x"\n"1",7\n"2",11\n',
            "IID\tSire\tWeight\n7\t1\t3\n\t9\t4\n11\n",
            'Name,IID\n"Smith, 4,x",7\nJones,11\n',
        ]
        for text in lists:
            with self.subTest(text):
                self.write("list", text)
                self.grm("--keep", "list")
                self.assertEqual(self.read("out.grm.id"), b"herd\t7\nherd\t11\n")
        for text in ("Birth year IID Sire\n2020 7 1\n2021 11 2\n", "Name,IID\nJones,11\nSmith,4,7\n", "IID\n1 7\n11\n"):
            self.write("list", text)
            self.assert_refused(self.grm_arguments("--keep", "list"), "list, line", "from the header")

    def use_ids(self, ids, families=None):
        """Without families, the input is a VCF. Returns its flags."""
        if families is None:
            self.write("in.vcf", vcf_text(self.calls, ids))
            return ["--vcf", "in.vcf"]
        self.write("in.fam", "".join(f"{family} {name} 0 0 0 -9\n" for family, name in zip(families, ids)))
        return ["--bfile", "in"]

    def test_other_layouts_remove_the_right_samples(self):
        numbers, names = [str(s + 1) for s in range(12)], [f"s{s + 1}" for s in range(12)]
        spaced, herd = [f"Line {n}" for n in numbers], ["herd"] * 12
        for ids, families, text in (
            (numbers, numbers, "Animal;Weight\n10;1,5\n11;2\n12;3,5\n"),
            (numbers, None, "ID\tWeight\n10\t1,5\n11\t2,5\n12\t3\n"),
            (numbers, None, "10;1,5\n11;2,5\n12;3,5\n"),
            (numbers, herd, "10 1,5\n11 2,5\n12 3,5\n"),
            (numbers, numbers, "0 10\n0 11\n0 12\n"),
            (numbers, None, "herd 10\nherd 11\nherd 12\n"),
            (names, herd, "s10,1\ns11,NA\ns12,3.5\n"),
            (names, herd, "s10 s11 s12\n"),
            (names, None, "s99;s10;s11;s12\n"),
            (names, ["0"] * 12, "s10 s10\ns11 s11\ns12 s12\n"),
            (spaced, None, "Line 10\nLine 11\nLine_12\n"),
            (spaced, None, "Sample\nLine 10\nLine 11\nLine 12\n"),
            (spaced, None, "Weight,Sample\n1,Line 10\n2,Line 11\n3,Line 12\n"),
            ([f"herd_{n}" for n in numbers], None, "herd 10\nherd 11\nherd 12\n"),
            (names, herd, gzip.compress(b"s10\ns11\ns12\n")),
        ):
            with self.subTest(text):
                self.write("list", text)
                self.grm(*self.use_ids(ids, families), "--remove", "list", bfile=None)
                self.assert_grm_of(select_samples(self.calls, range(9)))

    def test_a_list_that_matches_only_under_another_interpretation_is_refused(self):
        numbers, names, herd = [str(s + 1) for s in range(12)], [f"s{s + 1}" for s in range(12)], ["herd"] * 12
        for ids, families, text, word in (
            (numbers, None, "10 1\n11 2\n12 1\n", "ambiguous"),
            (numbers, numbers, "1 1\n2 1\n3 2\n", "ambiguous"),
            (numbers, None, "10,11,12\n", "ambiguous"),
            (numbers, None, "Animal,Weight\n10,1,5\n11,2,5\n", "one more field"),
            (numbers, None, "Table 1\n10\n11\n", "ambiguous"),
            (names, None, "s10,s11\n", "ambiguous"),
            (names, herd, "flock s10\nflock s11\n", "'herd s10'"),
            (names, herd, "s10 s10\n", "'s10'"),
            (names, herd, "s10 herd\n", "'s10'"),
            (names, herd, "herd\n", "family herd"),
            (names, herd, "herd|s10\n", "separators"),
            (names, herd, "herd_s10\n", "'herd s10'"),
            (names, herd, "ID,Name\n501,s10\n", "'herd s10'"),
            (names, herd, "s9\nS10\n", "case"),
            ([f"{s + 1:02}" for s in range(12)], None, "9\n10\n", "'09'"),
            ([f"{s + 1}00000" for s in range(12)], None, "1e+05\n1200000\n", "'100000'"),
        ):
            with self.subTest(text):
                self.write("list", text)
                arguments = self.grm_arguments(*self.use_ids(ids, families), "--remove", "list", bfile=None)
                self.assert_refused(arguments, "list, line", word)

    def test_a_list_may_legitimately_match_nothing(self):
        for flag, text in (("--remove", "f0 t1\nf9 t2\n"), ("--remove", ""), ("--exclude", "SNP,P\nrs1,0.5\n")):
            self.write("list", text)
            self.assertIn("Warning: " + flag, self.grm(flag, "list"))
            self.assert_grm_of(self.calls)

    def test_other_columns_of_a_pedigree_are_not_taken_for_ids(self):
        flags = self.use_ids([str(s + 1) for s in range(12)], ["1"] * 12)
        for text in ("#FID IID\n1 99\n", "FID IID PHENO\n99 99 2\n", "99 99 3 4 1 2\n", "ID,Weight\n99,7\n"):
            self.write("list", text)
            self.grm(*flags, "--remove", "list", bfile=None)
            self.assert_grm_of(self.calls)

    def test_variant_lists_with_another_interpretation(self):
        for text in ("V3\n", "v4\nV3\n", "ID,Name\n7,v3\n", "v3|v4\n", "'v3'\n"):
            self.write("list", text)
            self.assert_refused(self.grm_arguments("--exclude", "list"), "list, line", "'v3'")
        self.write("in.bim", self.read("in.bim").replace(b"v", b""))
        for text in ("3;1,5\n4;2,5\n", "SNP;P\n3;1,5\n4;2\n", "3,4\n"):
            self.write("list", text)
            self.grm("--extract", "list")
            self.assert_grm_of(self.calls[3:5])
        self.write("list", "3 1\n4 2\n")
        self.assert_refused(self.grm_arguments("--extract", "list"), "list, line 1", "ambiguous")

    def test_a_heading_among_ids_is_not_a_header(self):
        self.write("list", "v99 SNP\nv4 SNP\nv5 SNP\n")
        self.grm("--extract", "list")
        self.assert_grm_of(self.calls[4:6])

    def test_a_list_may_be_a_pipe(self):
        run = self.bitkin(*self.grm_arguments("--extract", "/dev/stdin"), input="v4\nv5\n")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assert_grm_of(self.calls[4:6])

    def test_variant_lists(self):
        plain = "v3\nv11\nv5\n"
        lists = [plain, "v3 v11\tv5", "v3,v11,v5,\n", "CHR,SNP,P\n1,v3,0.1\n1,v11,7\n1,v5,v6\n", "rsID\n" + plain]
        for text in lists + [respell(plain) for respell in SPELLINGS.values()]:
            with self.subTest(text):
                self.write("list", text)
                self.assertIn("0 of the 3 IDs", self.grm("--extract", "list"))
                self.assert_grm_of([self.calls[v] for v in (3, 5, 11)])

    def test_unmatched_ids_are_counted_even_when_quiet(self):
        self.write("list", "f0 s1\nf0 s4\nf9 s99\n")
        output = self.grm("--remove", "list", "--quiet")
        self.assertIn("2 of the 3 IDs in list matched nothing, the first 'f0 s4' on line 2", output)
        self.assert_grm_of(select_samples(self.calls, [0, *range(2, 12)]))
        self.assert_refused(self.grm_arguments("--extract", "list"), "--extract leaves no variant", "6 of the 6 IDs")
        self.write("list", "")
        self.assert_refused(self.grm_arguments("--keep", "list"), "--keep leaves no sample", "lists no IDs")

    def test_ids_with_separators_in_them(self):
        self.write("in.bim", self.read("in.bim").replace(b"v2\t", b"v3;v4\t"))
        self.write("list", "v3;v4,v7\n")
        self.grm("--extract", "list")
        self.assert_grm_of([self.calls[2], self.calls[7]])

    def test_an_ambiguous_id_is_refused(self):
        self.write("in.fam", self.read("in.fam").replace(b"f1 s4", b"f1 s1"))
        self.write("list", "s0\ns1\n")
        self.assert_refused(self.grm_arguments("--keep", "list"), "list, line 2", "'f0 s1' or 'f1 s1'")
        self.write("list", "s0\n".encode("utf-16"))
        self.assert_refused(self.grm_arguments("--keep", "list"), "list, line 1", "UTF-16")


class Frequencies(CommandTest):
    def setUp(self):
        super().setUp()
        self.calls = random_calls(12, 4, seed=5)
        self.write_plink(self.calls)

    def test_every_layout_and_either_allele(self):
        files = [
            "#CHROM ID REF ALT ALT_FREQS OBS_CT\n1 v0 G A 0.25 8\n1 v2 A G 0.875 8\n1 v3 G T 0.5 8\n1 w G A 0.5 8\n",
            "#CHROM ID REF ALT ALT_CTS OBS_CT\n1 v0 g a 2 8\n1 v2 A G 7 8\n1 v1 G A 0 0\n",
            " CHR SNP A1 A2 MAF NCHROBS\n 1 v0 A G 0.25 8\n 1 v2 A G 0.125 8\n 1 v1 A G NA 0\n",
            "CHR SNP A1 A2 C1 C2 G0\n1 v0 A G 2 6 0\n1 v2 A G 1 7 0\n",
            "#ID REF ALT HOM_REF_CT HET_REF_ALT_CTS TWO_ALT_GENO_CTS\nv0 G A 3 0 1\nv2 G A 3 1 0\n",
        ]
        files += [respell(files[0]) for name, respell in SPELLINGS.items() if name != "semicolons"]
        for text in files:
            with self.subTest(text):
                self.write("freq", text)
                self.assertIn("the frequencies of 2 of the 4 variants", self.grm("--read-freq", "freq", method="gcta"))
                self.assert_gcta_of(self.calls, [0.25, None, 0.125, None])

    def test_bad_files_are_named(self):
        header = "#CHROM ID REF ALT ALT_FREQS\n"
        cases = [
            ("1 v0 G A 0.25\n", "header"),
            (header + "1 v0 G A 25\n", "line 2"),
            (header + "1 v0 G A 0,25\n", "'0,25'"),
            (header + "1 v0 G A 0.25\n1 v0 G A 0.3\n", "twice"),
            (header + "1 w G A 0.25\n", "0 of the 4"),
            (header + "1 v0 G A 0\n", "'v0'"),
        ]
        for text, word in cases:
            with self.subTest(text):
                self.write("freq", text)
                self.assert_refused(self.grm_arguments("--read-freq", "freq", method="plink"), "freq", word)

    def test_gcta_warns_of_variants_that_the_file_makes_monomorphic(self):
        self.write("freq", "#CHROM ID REF ALT ALT_FREQS\n1 v0 G A 0\n")
        self.assertRegex(self.grm("--read-freq", "freq", method="gcta"), "Warning: 1 variants, the first 'v0'")
        self.assert_gcta_of(self.calls[1:])

    def test_plink_needs_founders_with_every_allele(self):
        calls = [[0, 1, 2, 1], [0, 0, 0, 1]]
        self.write_plink(calls)
        self.set_parents([3])
        self.assert_refused(self.grm_arguments(method="plink"), "'v1'", "--nonfounders")
        self.assertIn("only 3 founders", self.grm("--maf", method="plink"))
        self.assert_gcta_of(calls[:1], [0.5])
        self.set_parents(range(4))
        self.assert_refused(self.grm_arguments(method="plink"), "founder", "--nonfounders")
        self.grm("--nonfounders", method="plink")
        self.assert_gcta_of(calls)


class FileSets(CommandTest):
    def setUp(self):
        super().setUp()
        self.calls = random_calls(7, 30)
        for name, part, code in (
            ("a", self.calls[:11], "1"),
            ("x", self.calls[:3], "X"),
            ("b c", self.calls[11:], "2"),
        ):
            self.write_plink(part, [code] * len(part))
            for extension in (".bed", ".bim", ".fam"):
                (self.folder / f"in{extension}").rename(self.folder / (name + extension))

    def test_they_give_the_joined_result(self):
        for text in ("a\nx\nb c\n", '\ufeffa.bed\r\n\r\n# sex\r\nx\r\n"b c"'):
            self.write("sets", text)
            self.grm("--mbfile", "sets", bfile=None, method="gcta")
            self.assert_gcta_of(self.calls)
        self.grm("--mbfile", "sets", "--chr", "2", bfile=None)
        self.assert_grm_of(self.calls[11:])

    def test_a_variant_in_two_sets_is_refused(self):
        self.write("sets", "a\nx\n")
        arguments = self.grm_arguments("--mbfile", "sets", bfile=None)
        others = "1 w 0 0 A G\n1 . 0 0 A G\n"
        for line in ("chr1 v2 0 99 g a", "1 . 0 3 A G"):
            self.write("x.bim", f"{others}{line}\n")
            self.assert_refused(arguments, "'v2'", "a.bim and x.bim")
        for line in ("2 v2 0 3 A G", "1 v2 0 3 A T", "1 . 0 0 A G"):
            self.write("x.bim", f"{others}{line}\n")
            self.grm("--mbfile", "sets", bfile=None)
            self.assert_grm_of(self.calls[:11] + self.calls[:3])

    def test_more_sets_than_open_files(self):
        calls = random_calls(7, 2000)
        for v, variant in enumerate(calls):
            self.write_plink([variant], [f"contig{v}"])
            for extension in (".bed", ".bim", ".fam"):
                (self.folder / f"in{extension}").rename(self.folder / f"{v}{extension}")
        self.write("sets", "".join(f"{v}\n" for v in range(2000)))

        def limit_files():
            resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

        run = self.bitkin(*self.grm_arguments("--mbfile", "sets", bfile=None), preexec_fn=limit_files)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assert_grm_of(calls)

    def test_sets_that_do_not_belong_together_are_refused(self):
        self.write("x.fam", self.read("x.fam").replace(b"s2", b"t2"))
        cases = [
            ("a\nx\n", ["sample 3", "x.fam", "'f0 t2'"]),
            ("a\n./a\n", ["line 2", "twice"]),
            ("a\nz\n", ["line 2", "z.fam"]),
            ("\n", ["no file sets"]),
        ]
        for text, words in cases:
            self.write("sets", text)
            self.assert_refused(self.grm_arguments("--mbfile", "sets", bfile=None), *words)


class VariantFilters(CommandTest):
    def setUp(self):
        super().setUp()
        self.calls = random_calls(12, 60)
        self.write_plink(self.calls, ["1"] * 30 + ["2"] * 30)

    def test_thinning_follows_its_seed(self):
        def thinned(*flags):
            self.assertIn("using 20 variants", self.grm("--thin-count", 20, *flags))
            return self.read("out.grm.bin")

        self.assertEqual(thinned(), thinned("--seed", 0))
        self.assertNotEqual(thinned(), thinned("--seed", 1))
        self.grm("--thin-count", 61)
        self.assert_grm_of(self.calls)

    def test_a_range_needs_one_chromosome(self):
        self.grm("--not-chr", 1, "--from-bp", 41, "--to-bp", 50)
        self.assert_grm_of(self.calls[40:50])
        self.assert_refused(self.grm_arguments("--from-bp", 41), "one chromosome", "--chr")

    def test_bad_values_are_refused(self):
        for flags, words in (
            ("--chr 1 --from-bp 9 --to-bp 8", "--to-bp is below"),
            ("--chr 1 --from-bp 99", "--from-bp leaves no variant"),
            ("--hwe 2", "--hwe"),
            ("--hwe midp", "one p-value"),
            ("--hwe 0.1 mid", "mid"),
            ("--snps-only acgt", "just-acgt"),
            ("--max-maf 0.6", "--max-maf"),
            ("--mac -1", "--mac"),
            ("--thin-count 0", "--thin-count"),
            ("--seed 3", "--thin-count"),
        ):
            with self.subTest(flags):
                self.assert_refused(self.grm_arguments(*flags.split()), words)

    def test_filters_that_count_founders_need_some(self):
        self.write("in.fam", "".join(f"f s{s} sire dam 0 -9\n" for s in range(12)))
        self.assert_refused(self.grm_arguments("--hwe", 1e-6), "--hwe counts founders", "--nonfounders")
        self.assert_refused(self.grm_arguments("--mac", 1, method="king"), "--mac counts founders")
        self.grm("--hwe", 1e-6, "--nonfounders")
        self.assert_grm_of(self.calls)
