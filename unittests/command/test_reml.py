"""bitkin reml and bitkin predict."""

import math
import random
import unittest

from batch import MPIEXEC, BatchTest
from support import SHARED, random_calls, vcf_text

SAMPLES = 120


class RemlTest(BatchTest):
    def setUp(self):
        super().setUp()
        self.calls = [*random_calls(SAMPLES, 80, 0), [0] * SAMPLES]
        self.calls[0][5] = None
        self.write_plink(self.calls)
        draw = random.Random(1)
        effects = [draw.gauss(0, 0.2) for _ in self.calls]
        self.trait = [
            round(sum(b * (row[s] or 0) for b, row in zip(effects, self.calls)) + draw.gauss(20, 1) + s % 2, 3)
            for s in range(SAMPLES)
        ]
        self.trait[2:4] = ["NA", "NA"]
        self.write_table("in.phen", self.trait)

    def write_table(self, name, *columns):
        self.write(name, "".join(f"f{s // 3} s{s} {' '.join(map(str, row))}\n" for s, row in enumerate(zip(*columns))))

    def reml(self, flags="", out="out", source="--bfile in", pheno="in.phen", ranks=0):
        return self.finish(f"reml {source} --pheno {pheno} {flags} --device cpu --out {out}", ranks=ranks)

    def refuse(self, flags, *words, status=2):
        self.assert_refused(f"reml --bfile in --device cpu --out out {flags}".split(), *words, status=status)

    def rows(self, name):
        return [line.split("\t") for line in self.read(name).decode().splitlines()]

    def hsq(self, prefix="out"):
        return {row[0]: row[1:] for row in self.rows(prefix + ".hsq")}

    def values(self, prefix="out"):
        return [float(row[2]) for row in self.rows(prefix + ".ebv.tsv")[1:]]


class Reml(RemlTest):
    def test_files(self):
        self.assertRegex(self.reml(), r"in.phen loses 2 of the 120 samples(.|\n)*118 phenotyped samples with the exact")
        self.assertEqual(
            self.names(), [f"out.{x}" for x in ("ebv.tsv", "hsq", "indi.blp", "log", "snp.blp", "snp.freq")]
        )
        table = self.rows("out.ebv.tsv")
        self.assertEqual(table[0], ["FID", "IID", "EBV", "RELIABILITY", "PHENOTYPED"])
        self.assertEqual([row[4] for row in table[1:6]], list("11001"))
        self.assertEqual([row[3] for row in self.rows("out.indi.blp")], [row[2] for row in table if row[4] == "1"])
        self.assertEqual(self.rows("out.snp.blp")[-1], ["v80", "A", "0", "0", ""])

    def test_stored_matrices_are_matched_by_id(self):
        self.reml(out="direct")
        self.finish("grm --bfile in --device cpu --out g")
        self.assertIn("direct.snp.blp is from an earlier run", self.reml(source="--grm g", out="direct"))
        self.reml()
        self.assert_close(self.values("direct"), self.values(), 1e-5)
        self.write("some", "s0\n")
        self.finish("grm --bfile in --remove some --thin-count 20 --seed 1 --device cpu --out h")
        self.assertIn("119 samples are in all", self.reml(source="--grm g h"))
        self.assertEqual(
            list(self.hsq())[1:9], ["V(G1)", "V(G2)", "V(e)", "Vp", "V(G1)/Vp", "V(G2)/Vp", "", "Sum of V(G)/Vp"]
        )

    def test_tables_as_people_save_them(self):
        self.reml(out="plain")
        rows = [(f"f{s // 3}", f"s{s}", str(y)) for s, y in enumerate(self.trait)]
        for text, flags in (
            ("Animal;Milk\r\n" + "".join(f"{i};{y.replace('.', ',').replace('NA', '')}\r\n" for _, i, y in rows), ""),
            ("#FID\tIID\tx\ty\n" + "".join(f"{f}\t{i}\tword\t{y}\n" for f, i, y in rows[::-1]), "--pheno-name Y"),
            ("".join(f"{f},{i},0,{y.replace('NA', '-9.0')}\n" for f, i, y in rows), "--mpheno 2"),
            ("#IID\tSEX\ty\n" + "".join(f"{i}\t1\t{y}\n" for _, i, y in rows), ""),
            ("IID FID y\n" + "".join(f"{i} {f} {y.replace('NA', '-9')}\n" for f, i, y in rows), ""),
        ):
            self.write("other", text)
            self.reml(flags, pheno="other")
            self.assertEqual(self.read("out.hsq"), self.read("plain.hsq"), text)

    def test_a_factor_is_its_indicators(self):
        herds = ["NA", *("cab"[s % 3] for s in range(1, SAMPLES))]
        self.write_table("herd", herds)
        self.write_table("numbers", *([h if h == "NA" else int(h == level) for h in herds] for level in "bc"))
        self.assertIn("'a' is the baseline", self.reml("--covar herd --reml-est-fix"))
        self.reml("--qcovar numbers --reml-est-fix", out="numeric")
        self.assertEqual(self.read("out.hsq"), self.read("numeric.hsq"))
        self.assertEqual((self.hsq()["n"], self.rows("out.hsq")[-4]), (["117"], ["Fix_eff", "SE"]))
        self.refuse("--pheno in.phen --covar herd --qcovar numbers", "column 1 of herd (level 'b') repeats")

    def test_prevalence_and_given_heritability(self):
        self.write_table("cases", [1 + (y != "NA" and y > 20.5) for y in self.trait])
        self.reml("--prevalence 0.5 --h2 0.4", pheno="cases")
        share = sum(y != "NA" and y > 20.5 for y in self.trait) / SAMPLES
        self.assertEqual(self.hsq()["V(G)/Vp"], ["0.400000", "NA"])
        self.assertAlmostEqual(float(self.hsq()["V(G)/Vp_L"][0]), 0.4 * math.pi / 8 / (share * (1 - share)), 5)
        self.refuse("--pheno in.phen --prevalence 0.1", "two values")

    def test_a_tiny_unit_keeps_its_digits(self):
        self.reml(out="plain")
        self.write_table("tiny", [y if y == "NA" else y * 1e-6 for y in self.trait])
        self.reml(pheno="tiny")
        self.assertAlmostEqual(float(self.hsq()["V(G)"][0]) * 1e12, float(self.hsq("plain")["V(G)"][0]), 4)

    def test_refusals(self):
        for column, words in (
            ([1] * SAMPLES, ["trait is constant"]),
            ([*self.trait[:6], "n.d.", *self.trait[7:]], ["bad, line 7", "'n.d.'"]),
            (["1,250", 980] * 60, ["thousands"]),
            (["1.250", 980] * 60, ["thousands"]),
        ):
            self.write_table("bad", column)
            self.refuse("--pheno bad", *words)
        self.write_table("bad", range(SAMPLES), [7] * SAMPLES)
        self.refuse("--pheno in.phen --qcovar bad", "column 2 of bad is constant")
        self.refuse("--pheno in.phen --covar bad", "--qcovar")
        self.write("bad", "x y 1\n")
        self.refuse("--pheno bad", "no ID in common")
        self.refuse("--pheno in.phen --mpheno 2", "no trait 2")
        self.refuse("--pheno in.phen --reml-maxit 1", "did not converge", status=1)
        self.refuse("--pheno in.phen --memory 20", "MiB of host memory", "--solver iterative")

    def test_uneven_call_rates_need_a_choice(self):
        self.write_plink(
            [[None if s % 2 and v % 4 else x for s, x in enumerate(row)] for v, row in enumerate(self.calls)]
        )
        self.refuse("--pheno in.phen", "very uneven", "Impute", "--geno")
        self.assertIn("Monte Carlo error", self.reml("--solver iterative"))

    def test_a_sample_with_few_calls_distorts_nothing(self):
        for sample in (1, 2):
            self.write_plink(
                [[None if s == sample and v > 3 else x for s, x in enumerate(row)] for v, row in enumerate(self.calls)]
            )
            if sample == 1:
                self.refuse("--pheno in.phen", "1 phenotyped samples lack most", "--mind")
        self.assertRegex(self.reml(), "lack most calls.*'f0 s2'")
        self.assertLess(float(self.rows("out.ebv.tsv")[3][3]), 0.2)

    def test_the_memory_that_an_error_names_suffices(self):
        self.finish("grm --bfile in --device cpu --out g")
        for source in ("--bfile in", "--grm g", "--bfile in --solver iterative"):
            said = self.finish(f"reml {source} --pheno in.phen --device cpu --memory 20 --out out", status=2)
            self.reml("--memory " + said.split("at least ")[1].split()[0], source=source)

    def test_duplicates_are_named(self):
        self.write_plink([[*row[:-1], row[7]] for row in self.calls])
        self.assertIn("such as 'f2 s7' and 'f39 s119'", self.reml())


class Predict(RemlTest):
    def predict(self, source="--bfile in", effects="model"):
        return self.finish(f"predict {source} --effects {effects}.snp.blp --device cpu --out out")

    def test_complete_samples_get_their_values_again(self):
        swapped = vcf_text([[x if x is None else 2 - x for x in row[6:20]] for row in self.calls])
        self.write("new.vcf", swapped.replace("\tG\tA\t", "\tA\tG\t"))
        for solver in ("exact", "iterative"):
            self.reml(f"--solver {solver}", out="model")
            self.predict("--vcf new.vcf")
            self.assert_close(self.values(), self.values("model")[6:20], 1e-6)

    def test_variants_without_ids_match_by_position(self):
        self.write("new.vcf", vcf_text(self.calls))
        self.write("in.bim", "".join(f"1 . 0 {v + 1} A G\n" for v in range(len(self.calls))))
        self.reml(out="model")
        self.predict("--vcf new.vcf")
        self.assert_close(self.values()[6:], self.values("model")[6:], 1e-6)

    def test_refusals(self):
        self.reml(out="model")
        predict = ["predict", "--bfile", "in", "--effects", "model.snp.blp", "--device", "cpu", "--out"]
        self.assert_refused([*predict, "model"], "model.ebv.tsv")
        self.assert_refused([*predict, "out", "--thin-count", "30"], "It takes at least")
        variants = self.read("in.bim")
        self.write("in.bim", variants.replace(b"A\tG", b"T\tC", 10))
        self.assert_refused([*predict, "out"], "other strand")
        self.write("model.snp.blp", b"".join(self.read("model.snp.blp").splitlines(True)[:50]))
        self.assert_refused([*predict, "out"], "truncated")
        (self.folder / "model.snp.freq").unlink()
        self.assert_refused([*predict, "out"], "model.snp.freq")

    def test_format_1_keeps_opening(self):
        self.write("old.snp.blp", "v1\tA\t0.25\t1\t\n")
        self.write(
            "old.snp.freq",
            "##bitkin training frequencies, format 1\n##variants=1\n"
            "#CHROM\tPOS\tID\tA1\tA2\tA1_FREQ\n1\t2\tv1\tA\tG\t0.5\n",
        )
        self.predict(effects="old")
        self.assert_close(self.values(), [(x - 1) / 4 for x in self.calls[1]], 1e-7)


@unittest.skipUnless(MPIEXEC, "this build has no MPI")
class Ranks(RemlTest):
    def test_ranks_give_the_result_of_one(self):
        for solver in ("exact", "iterative"):
            self.reml(f"--solver {solver}", out="one")
            self.reml(f"--solver {solver}", out="three", ranks=3)
            self.assert_close(self.values("three"), self.values("one"), 1e-5)
            self.finish("predict --bfile in --effects three.snp.blp --device cpu --out out", ranks=2)
            self.assert_close(self.values()[6:], self.values("one")[6:], 1e-5)
        failed = "reml --bfile in --pheno in.phen --solver iterative --reml-maxit 1 --device cpu --out out"
        self.assert_one_error(self.finish(failed, ranks=2, status=1), "did not converge")


@unittest.skipUnless((SHARED / "data" / "gcta-mice").is_dir(), "there is no ../shared")
class Mice(RemlTest):
    def test_gcta_s_results(self):
        mice = SHARED / "data" / "genotypes" / "mice"
        self.finish(f"reml --bfile {mice} --pheno {mice}.phen --out out")
        gcta = str(SHARED / "data" / "gcta-mice" / "reml_weight")
        ours, theirs = self.hsq(), self.hsq(gcta)
        self.assertEqual(list(ours), list(theirs))
        for name in ("V(G)", "V(e)", "Vp", "V(G)/Vp"):
            self.assert_close([float(a) / float(b) for a, b in zip(ours[name], theirs[name])], [1, 1], 1e-4)
        for name in ("logL", "logL0", "LRT", "n"):
            self.assertAlmostEqual(float(ours[name][0]), float(theirs[name][0]), delta=0.01)
        self.assert_close(
            *([float(x) for row in self.rows(f"{who}.indi.blp") for x in row[2:6]] for who in ("out", gcta)), 1e-4
        )
