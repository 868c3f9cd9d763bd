"""bitkin ld and bitkin unrelated."""

import random
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from batch import BatchTest
from support import ROOT, SHARED, random_calls, read_npy, vcf_text

COHORT = ROOT / "examples" / "data" / "cohort"


def linked_calls(samples, variants):
    draw = random.Random(1)
    calls = random_calls(samples, variants)
    for v in range(3, variants):
        calls[v] = [a if draw.random() < 0.75 else b for a, b in zip(calls[v - draw.randint(1, 3)], calls[v])]
    for v in range(0, variants, 23):
        calls[v] = [v % 3] * samples
    return calls


class Ld(BatchTest):
    def ld(self, flags, source="--bfile in"):
        return self.finish(f"ld {source} {flags} --device cpu --out out")

    def refuse(self, flags, *words):
        self.assert_refused(f"ld --bfile in {flags} --device cpu --out out".split(), *words)

    def test_the_table_the_square_and_the_picture(self):
        self.write_plink([[0, 1, 2, None], [2, 1, 0, 0], [0, 0, 1, 1], [1] * 4], positions=[5, 9, 2000, 2001])
        self.write("in.bim", self.read("in.bim").replace(b"v0", b"<v&0>"))
        self.ld("--r2 --ld-window-kb 1")
        self.assertEqual(
            self.read("out.vcor"),
            b"#CHROM_A\tPOS_A\tID_A\tCHROM_B\tPOS_B\tID_B\tUNPHASED_R2\n1\t5\t<v&0>\t1\t9\tv1\t1\n",
        )
        self.ld("--r --ld-window 2")
        self.assertEqual([line.split()[-1] for line in self.read("out.vcor").splitlines()[1:]], [b"-1", b"-0.904534"])
        self.assertIn("7 entries are NaN", self.ld("--r --format npy --plot"))
        self.assert_close(read_npy(self.folder / "out.npy")[0], [1, -1, 0.75**0.5, float("nan")], 1e-15)
        self.assertEqual(self.read("out.npy.vars").splitlines()[2], b"1\t9\tv1\tA\tG")
        self.assertIn("<v&0>", "".join(ElementTree.fromstring(self.read("out.ld.svg")).itertext()))

    def test_founders_and_single_variants(self):
        self.write_plink(linked_calls(60, 2), chromosomes=["1", "2"])
        self.ld("--indep-pairwise 50 5 0.2")
        self.assertEqual((self.read("out.prune.in"), self.read("out.prune.out")), (b"v0\nv1\n", b""))
        self.set_parents(range(20))
        self.refuse("--indep-pairwise 50 5 0.2", "only 40 samples are founders", "--nonfounders")
        self.assertIn("Using the 40 founders", self.ld("--indep-pairwise 50 5 0.2 --bad-ld"))
        self.assertNotIn("founders", self.ld("--indep-pairwise 50 5 0.2 --nonfounders"))

    def test_ids_and_order(self):
        calls = linked_calls(60, 3)
        self.write("in.vcf", vcf_text(calls).replace("\tv1\t", "\t.\t").replace("\tv2\t", "\t.\t"))
        self.assert_refused(["ld", "--vcf", "in.vcf", "--r2", "--out", "out"], "--set-all-var-ids")
        self.ld("--indep-pairwise 5 kb 0.99 --set-all-var-ids @:#:$r:$a_$1", "--vcf in.vcf")
        self.assertEqual(self.read("out.prune.in"), b"1:2:G:A_A\n1:3:G:A_A\n")
        for place in ({"positions": [1, 9, 3]}, {"chromosomes": ["1", "2", "chr1"]}):
            self.write_plink(calls, **place)
            self.refuse("--r2", "not sorted", "'v2'")
        for flags in ("50", "50 51 0.2", "5kb 2 0.2", "50 5 1"):
            self.refuse(f"--indep-pairwise {flags}", "--indep-pairwise")
        self.refuse("", "give --r2")


class Unrelated(BatchTest):
    def test_the_example_s_families(self):
        self.assertIn("40 of the 100 samples remain", self.finish(f"unrelated --bfile {COHORT} --device cpu --out out"))
        self.finish(f"grm --bfile {COHORT} --method king --cutoff 0.0442 --device cpu --out out")
        rows = [line.split("\t") for line in self.read("out.related.tsv").decode().splitlines()]
        self.assertEqual(
            [row[:-1] for row in rows], [x.split("\t") for x in self.read("out.kin0").decode().splitlines()]
        )
        for row in rows[1:]:
            children = row[1].startswith("child") + row[3].startswith("child")
            self.assertEqual(row[-1], "3rd" if row[0] != row[2] else ["3rd", "PO", "FS"][children], row)
        self.finish(f"unrelated --bfile {COHORT} --grm-cutoff 0.25 --device cpu --out other")
        self.assertEqual(self.read("other.king.cutoff.in.id"), self.read("out.king.cutoff.in.id"))


@unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")
class Plink2(BatchTest):
    def compare(self, command, flags, suffixes, own=""):
        subprocess.run(f"plink2 {flags} --out baseline".split(), cwd=self.folder, capture_output=True, check=True)
        self.finish(f"{command} {flags} {own} --out out")
        for suffix in suffixes:
            self.assertEqual(self.read("out" + suffix), self.read("baseline" + suffix), flags)

    def compare_pruning(self, flags):
        has_orders = b"--indep-order" in subprocess.run(["plink2", "--help"], capture_output=True, check=False).stdout
        self.compare("ld", flags, (".prune.in", ".prune.out"), "" if has_orders else "--indep-order 1")

    def test_generated(self):
        places = sorted(random.Random(1).sample(range(1, 300000), 400))
        self.write_plink(linked_calls(90, 400), ["0"] * 5 + ["1"] * 202 + ["2"] + ["3"] * 192, places)
        self.set_parents(range(0, 90, 4))
        for window in ("50 5 0.2", "7 7 0.1", "2 1 0.3", "1kb 0.2", "20kb 1 0.15", "1000 50 0.2 --maf 0.2"):
            self.compare_pruning(f"--bfile in --indep-pairwise {window}")
        self.compare_pruning("--bfile in --set-all-var-ids @:#:$1:$2 --indep-pairwise 9 0.2")
        self.compare("unrelated", f"--bfile {COHORT} --king-cutoff 0.04", (".king.cutoff.in.id", ".king.cutoff.out.id"))

    @unittest.skipUnless((SHARED / "data" / "genotypes").is_dir(), "there is no ../shared")
    def test_mice(self):
        mice = f"--bfile {SHARED}/data/genotypes/mice --autosome"
        self.compare_pruning(mice + " --indep-pairwise 50 5 0.2")
        self.assertIn("Kept 731 of", self.finish(f"ld {mice} --indep-pairwise 50 5 0.2 --out out"))
        self.assertIn("21890 pairs", self.finish(f"ld {mice} --r2 --ld-window 10 --out out"))
        self.compare("unrelated", mice + " --king-cutoff 0.177", (".king.cutoff.in.id", ".king.cutoff.out.id"))
