"""bitkin simulate with sexes, pedigrees and phases."""

import gzip
import random
import re
import shutil
import statistics
import subprocess
from xml.etree import ElementTree

from support import vcf_text
from test_simulate import SimulateTest

HERD = "--samples 60 --variants 400 --generations 3 --causal 50"


class Programme(SimulateTest):
    def test_the_pedigree_and_the_table_agree_with_the_plink_files(self):
        self.simulate(f"{HERD} --sires 2 --dams 9 --select-on gblup")
        header, *rows = self.table("out.pedigree")
        self.assertEqual(header, ["ID", "FATHER", "MOTHER", "SEX", "GENERATION", "PHENOTYPE", "GENETIC_VALUE", "EBV"])
        self.assertEqual([row[0] for row in rows], [f"g{g}_{i + 1}" for g in range(4) for i in range(60)])
        self.assertEqual([row[1:] for row in self.table("out.fam")], [[*row[:4], row[5]] for row in rows[180:]])
        sex = {row[0]: row[3] for row in rows}
        self.assertEqual({(sex[row[1]], sex[row[2]]) for row in rows[60:]}, {("1", "2")})
        best = sorted((row for row in rows[120:180] if row[3] == "1"), key=lambda row: float(row[7]))[-2:]
        self.assertEqual({row[1] for row in rows[180:]}, {row[0] for row in best})

        header, *summaries = self.table("out.generations.tsv")
        self.assertEqual((header, len(summaries)), (["GENERATION", "MEAN", "VARIANCE", "INBREEDING", "ACCURACY"], 4))
        genetic, ebv = ([float(row[column]) for row in rows[180:]] for column in (6, 7))
        mean, deviation = statistics.fmean(genetic), statistics.pstdev(genetic)
        accuracy = statistics.fmean((g - mean) * e for g, e in zip(genetic, ebv)) / deviation / statistics.pstdev(ebv)
        heterozygous = sum(variant.count(1) for variant in self.calls()) / 60
        self.assertIn("Genetic mean", "".join(ElementTree.fromstring(self.read("out.generations.svg")).itertext()))
        self.simulate(HERD.replace("--generations 3", "--generations 0"))
        expected = sum(sum(variant) / 60 * (1 - sum(variant) / 120) for variant in self.calls())
        self.assert_close(
            [float(cell) for cell in summaries[3]], [3, mean, deviation**2, 1 - heterozygous / expected, accuracy], 1e-7
        )

    def test_a_pedigree_changes_no_other_file(self):
        self.simulate(f"{HERD} --select 0.3")
        before = {name: self.read(name) for name in self.names() if name != "out.log"}
        self.assertNotIn("out.pedigree", before)
        self.simulate(f"{HERD} --select 0.3 --pedigree --export vcf")
        self.assertEqual({name: self.read(name) for name in before}, before)
        self.assertEqual(self.table("out.pedigree")[1][1:5] + self.table("out.pedigree")[1][7:], [*"0000", "NA"])

    def test_founders_keep_their_sex(self):
        self.simulate(f"{HERD} --sires 5")
        fam = [[*row[:4], "1" if number >= 57 else "2", row[5]] for number, row in enumerate(self.table("out.fam"))]
        self.write("out.fam", "".join(" ".join(row) + "\n" for row in fam))
        self.continue_from_output("--generations 1 --sires 4")
        self.assertEqual({row[2] for row in self.table("out.fam")}, {"g0_58", "g0_59", "g0_60"})
        self.write("in.fam", "".join(" ".join([*row[:4], "2", row[5]]) + "\n" for row in fam))
        self.assert_simulate_refused("--bfile in --sires 4", "no males")

    def test_refusals(self):
        for flags, word in (
            ("--sires 6", "5 males"),
            ("--sires 1 --cloning 0.1", "cloning"),
            ("--dams 1 --select 0.5", "--select"),
            ("--select-on blup", "gblup"),
            ("--export bgen", "vcf"),
            ("--vcf a --bfile b", "--bfile"),
        ):
            self.assert_simulate_refused(f"--samples 10 --variants 20 {flags}", word)


class PhasesTest(SimulateTest):
    def write_founders(self, unphased=0):
        """Returns the cells. Some variants repeat the one before, which a .pgen stores as differences."""
        draw = random.Random(1)
        cells = []
        for variant in range(150):
            fresh = [f"{draw.randint(0, 1)}{'/|'[draw.random() >= unphased]}{draw.randint(0, 1)}" for _ in range(70)]
            cells.append([fresh[0], *cells[-1][1:]] if variant % 3 == 2 else fresh)
        header = [line for line in vcf_text([[0] * 70]).splitlines() if line.startswith("#")]
        records = [f"1\t{1000 * v + 1}\tv{v}\tA\tC\t.\t.\t.\tGT\t" + "\t".join(row) for v, row in enumerate(cells)]
        self.write("in.vcf", "\n".join(header + records) + "\n")
        return cells

    def written_cells(self):
        return [row[9:] for row in self.table("out.vcf") if not row[0].startswith("#")]

    def assert_phases_kept(self, cells):
        pairs = [pair for rows in zip(cells, self.written_cells()) for pair in zip(*rows)]
        self.assertEqual(len(pairs), 150 * 70)
        for given, written in pairs:
            self.assertIn(written, [given] if "|" in given else [f"{given[0]}|{given[2]}", f"{given[2]}|{given[0]}"])


class Phases(PhasesTest):
    def test_phases_come_back_and_others_are_drawn(self):
        cells = self.write_founders(unphased=0.2)
        unphased = sum(row.count("0/1") + row.count("1/0") for row in cells)
        self.assertIn(f"{unphased} of the founders'", self.simulate("--vcf in.vcf --generations 0 --export vcf"))
        self.assert_phases_kept(cells)

    def test_without_recombination_children_have_their_parents_haplotypes(self):
        self.write_founders()
        self.simulate("--vcf in.vcf --generations 1 --morgans 0 --with-parents --export vcf")
        haplotypes = {
            row[1]: ["".join(cell[side] for cell in column) for side in (0, 2)]
            for row, column in zip(self.table("out.fam"), zip(*self.written_cells()))
        }
        for _, child, father, mother, *_ in self.table("out.fam")[70:]:
            self.assertIn(haplotypes[child][0], haplotypes[father])
            self.assertIn(haplotypes[child][1], haplotypes[mother])

    def test_the_vcf_has_the_calls_of_the_bed_and_continues_the_trait(self):
        flags = "--samples 333 --variants 2000 --generations 1 --missing 0.05 --export vcf"
        self.simulate(flags)
        calls = [[None if cell == "./." else cell.count("1") for cell in row] for row in self.written_cells()]
        self.assertEqual(calls, self.calls())
        self.simulate(f"{flags} bgz")
        self.assertEqual(gzip.decompress(self.read("out.vcf.gz")), self.read("out.vcf"))
        self.assertIn(
            "causal variants of out.qtl",
            self.bitkin(*["simulate", "--vcf", "out.vcf.gz", "--generations", "1", "--out", "next"]).stderr,
        )
        self.assert_simulate_refused("--vcf out.vcf.gz --export vcf bgz", "out.")

    def test_the_map_and_sexes_of_a_vcf_come_from_other_files(self):
        self.simulate(f"{HERD} --morgans 3 --export vcf")
        bim = [[*row[:3], "0", *row[4:]] for row in self.table("out.bim")]
        self.write("in.bim", "".join("\t".join(row) + "\n" for row in bim))
        self.write("in.vcf", re.sub(r"(?m)^(\d+)\t\d+", r"\1\t0", self.read("out.vcf").decode()))
        self.write("sexes", "IID SEX\n" + "".join(f"g3_{i} {1 if i == 8 else 2}\n" for i in range(1, 61)))
        output = self.simulate("--vcf in.vcf --map in.bim --update-sex sexes --sires 1 --generations 1")
        self.assertEqual(self.table("out.bim"), bim)
        self.assertEqual({row[2] for row in self.table("out.fam")}, {"g0_8"})
        self.assertIn("does not write out.vcf", output)
        self.write("in.fam", "".join(f"sim g3_{i} 2 1 {1 if i == 5 else 2} 1\n" for i in range(1, 61)))
        self.simulate("--vcf in.vcf --map in.bim --update-sex in.fam --sires 1 --generations 1")
        self.assertEqual({row[2] for row in self.table("out.fam")}, {"g0_5"})

    def test_a_malformed_call_is_refused(self):
        self.write_founders()
        self.write("in.vcf", self.read("in.vcf").decode().replace("0|1", "0|x", 1))
        self.assert_simulate_refused("--vcf in.vcf", "malformed GT")


class WithPlink2(PhasesTest):
    def setUp(self):
        super().setUp()
        if shutil.which("plink2") is None:
            self.skipTest("plink2 is not installed")

    def plink2(self, flags):
        subprocess.run(["plink2", *flags.split(), "--out", "in"], cwd=self.folder, check=True, capture_output=True)

    def test_a_pgen_gives_its_centimorgans_and_its_nearest_calls(self):
        self.simulate(f"{HERD} --morgans 3")
        bim = self.table("out.bim")
        self.plink2("--bfile out --make-pgen")
        self.simulate("--pfile in --generations 0")
        self.assert_close([float(row[2]) for row in self.table("out.bim")], [float(row[2]) for row in bim], 1e-5)

        self.write_founders()
        text = self.read("in.vcf").decode().replace("\tGT\t", "\tDS\t").replace("0|0", "0.3").replace("1|1", "1.6")
        text = text.replace("#CHROM", '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">\n#CHROM')
        self.write("in.vcf", re.sub(r"\d\|\d", "0.8", text))
        self.plink2("--vcf in.vcf dosage=DS --make-pgen")
        self.simulate("--pfile in --generations 0")
        self.assertEqual(
            self.calls(), [[round(float(cell)) for cell in row[9:]] for row in self.table("in.vcf")[-150:]]
        )

    def test_phases_of_pgen_and_bcf(self):
        for unphased in (0, 0.3):
            cells = self.write_founders(unphased)
            for made, flags in (("--make-pgen", "--pfile in"), ("--export bcf", "--bcf in.bcf")):
                self.plink2(f"--vcf in.vcf {made}")
                self.simulate(f"{flags} --generations 0 --export vcf")
                self.assert_phases_kept(cells)
