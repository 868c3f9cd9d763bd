"""bitkin pca."""

import os
import random
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from batch import MPIEXEC, BatchTest
from support import SHARED, vcf_text


def structured_calls(samples, variants, missing=0.0, seed=1):
    """Sample s is of population s % 3."""
    draw = random.Random(seed).random
    return [
        [None if draw() < missing else (draw() < ps[s % 3]) + (draw() < ps[s % 3]) for s in range(samples)]
        for ps in ([draw(), 0.2 + 0.6 * draw(), 0.3 + 0.2 * draw()] for _ in range(variants))
    ]


class PcaTest(BatchTest):
    def pca(self, flags, out="out", device="cpu"):
        return self.finish(f"pca {flags} --out {out} --device {device}")

    def coordinates(self, prefix="out"):
        header, *rows = (line.split() for line in self.read(prefix + ".eigenvec").decode().splitlines())
        first = header.index("PC1")
        return [[float("nan" if row[c] == "NA" else row[c]) for row in rows] for c in range(first, len(header))]

    def values(self, prefix="out"):
        return [float(line) for line in self.read(prefix + ".eigenval").split()]

    def assert_same_components(self, ours, others, tolerance=2e-6):
        self.assertEqual(len(ours), len(others))
        for own, other in zip(ours, others):
            sign = 1 if sum(a * b for a, b in zip(own, other)) > 0 else -1
            self.assert_close(own, [sign * x for x in other], tolerance)


class Pca(PcaTest):
    def test_a_stored_matrix_gives_the_same_components(self):
        self.write_plink(structured_calls(60, 400))
        self.assertRegex(self.pca("--bfile in --pcs 3 --write-snplist"), r"Share of the variance: PC1 [\d.]+%, PC2")
        self.assertEqual(
            self.names(), [f"out.{x}" for x in ("eigenval", "eigenvec", "loadings", "log", "pca.svg", "snplist")]
        )
        self.assertTrue(self.read("out.eigenvec").startswith(b"#FID\tIID\tPC1\tPC2\tPC3\nf0\ts0\t"))
        self.finish("grm --bfile in --out g --device cpu")
        self.pca("--grm g --pcs 3", out="stored")
        self.assert_same_components(self.coordinates(), self.coordinates("stored"), 1e-5)
        self.assert_close(self.values(), self.values("stored"), 1e-5)
        self.write("some.txt", "s3\n")
        self.pca("--grm g --remove some.txt --pcs 1", out="stored")
        self.assertEqual(len(self.coordinates("stored")[0]), 59)
        self.assert_refused(["pca", "--grm", "g", "--maf", "0.1", "--out", "x"], "--maf", "--grm")
        self.write("g.grm.bin", self.read("g.grm.bin")[:-4])
        self.assert_refused(["pca", "--grm", "g", "--out", "x"], "g.grm.bin", "truncated")

    def test_awkward_data(self):
        calls = [[row[0], row[0], None, *row[3:]] for row in structured_calls(8, 50)] + [[2] * 8]
        self.write_plink(calls)
        self.assertRegex(self.pca("--bfile in --pcs 5"), "no calls.*'f0 s2'")
        self.assertTrue(all(pc[2] == 0 and pc[0] == pc[1] for pc in self.coordinates()))
        for count, *words in ((6, "only 5 principal"), (10, "8 samples", "at most 7")):
            self.assert_refused(f"pca --bfile in --device cpu --pcs {count} --out out".split(), *words)

    def test_the_picture_has_each_group_as_text(self):
        self.write_plink(structured_calls(90, 100))
        names = ["<script>&", "Han Chinese", "Zürich"]
        self.write(
            "groups.csv",
            b"IID,population\r\n" + b"".join(f"s{s},{names[s % 3]}\r\n".encode() for s in range(87)) + b"s87,\xff\r\n",
        )
        self.assertIn("2 of the 90 samples have no group", self.pca("--bfile in --groups groups.csv"))
        texts = [
            node.text
            for node in ElementTree.parse(self.folder / "out.pca.svg").iter("{http://www.w3.org/2000/svg}text")
        ]
        self.assertLessEqual({*(f"{name} (29)" for name in names), "? (1)", "no group (2)", "Component"}, set(texts))

    def test_many_samples_give_a_small_picture_within_the_memory_limit(self):
        self.write_random_plink(60000, 24)
        self.write("groups.txt", "".join(f"s{s} g{s % 50}\n" for s in range(60000)))
        command = "pca --bfile in --pcs 2 --groups groups.txt --device cpu --threads 2 --out out"
        limit = self.min_mib(command)
        run = self.start(f"{command} --memory {limit}")
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
        run.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(run.returncode, 0, output)
        self.assertLessEqual(usage.ru_maxrss / 1024, limit)
        self.assertLess(len(self.read("out.pca.svg")), 300_000)


class Projection(PcaTest):
    def setUp(self):
        super().setUp()
        self.calls = structured_calls(60, 600)
        self.write_plink(self.calls)
        self.pca("--bfile in --pcs 2", out="ref")

    def test_other_alleles_orders_and_formats(self):
        lines = vcf_text(
            [[2 - x for x in row[:9]] if v % 2 else row[:9] for v, row in enumerate(self.calls)]
        ).splitlines(keepends=True)
        records = [line.replace("\tG\tA\t", "\tA\tG\t") if v % 2 else line for v, line in enumerate(lines[3:])]
        self.write("new.vcf", "".join(lines[:3] + records[::-1]))
        expected = [pc[:9] for pc in self.coordinates("ref")]
        self.pca("--vcf new.vcf --project ref")
        self.assertEqual(self.names(), ["out.eigenvec", "out.log"])
        self.assert_close(sum(self.coordinates(), []), sum(expected, []), 2e-6)
        self.write(
            "new.csv",
            "ID,"
            + ",".join(f"v{v}" for v in range(600))
            + "".join(f"\ns{s}," + ",".join(str(row[s]) for row in self.calls) for s in range(9)),
        )
        self.assertIn("have no alleles", self.pca("--table new.csv --table-samples-in-rows --project ref --pcs 1"))
        self.assert_close(self.coordinates()[0], expected[0], 2e-6)

    def test_absent_variants_and_missing_calls_do_not_shrink(self):
        self.write_plink(
            [
                [None if s == 0 or (s + v) % 2 else x for s, x in enumerate(row)]
                for v, row in enumerate(self.calls[:400])
            ]
        )
        self.assertRegex(self.pca("--bfile in --project ref"), "too few calls.*'f0 s0'")
        for own, reference in zip(self.coordinates(), self.coordinates("ref")):
            self.assertEqual(str(own[0]), "nan")
            self.assertAlmostEqual(sum(a * b for a, b in zip(own[1:], reference[1:])), 1, delta=0.08)

    def test_refusals(self):
        project = ["pca", "--bfile", "in", "--project", "ref", "--device", "cpu", "--out"]
        self.assert_refused([*project, "out", "--thin-count", "10"], "only 10 of the", "at least")
        self.assert_refused([*project, "ref"], "would replace the input ref.eigenvec")
        self.assert_refused([*project, "out", "--pcs", "3"], "has 2 components")
        whole = self.read("ref.loadings")
        for content, word in (
            (whole[:-3], "truncated"),
            (whole[: whole.rindex(b"\n1\t") + 1], "truncated"),
            (whole.replace(b"format 1", b"format 2"), "format 1"),
        ):
            self.write("ref.loadings", content)
            self.assert_refused([*project, "out"], "ref.loadings", word)

    def test_format_1_keeps_opening(self):
        rows = "".join(f"1\t{v + 1}\tv{v}\tA\tG\t0.5\t0.25\n" for v in range(2))
        self.write(
            "old.loadings", "##bitkin loadings, format 1\n##variants=2\n#CHROM\tPOS\tID\tA1\tA2\tA1_FREQ\tPC1\n" + rows
        )
        self.pca("--bfile in --project old")
        self.assert_close(self.coordinates()[0], [(a + b - 2) / 8**0.5 for a, b in zip(*self.calls[:2])], 1e-6)


@unittest.skipUnless(MPIEXEC, "this build has no MPI")
class Ranks(PcaTest):
    def test_ranks_share_the_variants(self):
        self.write_plink(structured_calls(400, 200, 0.02))
        for flags in ("--pcs 2", "--project one"):
            self.pca(f"--bfile in {flags}", out="one" if "pcs" in flags else "placed")
            self.finish(f"pca --bfile in {flags} --device cpu --out out", ranks=3)
            self.assert_same_components(self.coordinates(), self.coordinates("one" if "pcs" in flags else "placed"))
        self.pca("--bfile in --project out", out="again")
        self.assert_same_components(self.coordinates("again"), self.coordinates("placed"))
        self.assert_one_error(
            self.finish("pca --bfile in --pcs 3 --thin-count 2 --device cpu --out out", ranks=3, status=2),
            "2 polymorphic",
        )


@unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")
class Plink2(PcaTest):
    def compare(self, flags, components):
        command = f"plink2 {flags} --nonfounders --mac 1 --pca {components} meanimpute --out baseline"
        subprocess.run(command.split(), cwd=self.folder, capture_output=True, check=True)
        self.pca(f"{flags} --pcs {components}", device="auto")
        self.assert_close(self.values(), self.values("baseline"), 1.1e-5)
        self.assert_same_components(self.coordinates(), self.coordinates("baseline"))
        self.assertEqual(
            *(
                [line.split()[:-components] for line in self.read(f"{who}.eigenvec").splitlines()]
                for who in ("out", "baseline")
            )
        )

    def test_generated(self):
        self.write_plink(structured_calls(100, 300, 0.05) + [[0] * 100])
        self.compare("--bfile in", 5)
        shape = ["80", "300", "0.02", "dosage-freq=0.8"]
        subprocess.run(
            ["plink2", "--seed", "1", "--threads", "1", "--dummy", *shape, "--out", "x"],
            cwd=self.folder,
            capture_output=True,
            check=True,
        )
        self.compare("--pfile x", 2)
        # Imputed files have variants with less than one copy of an allele in all.
        text = vcf_text(structured_calls(60, 100)).replace("\tGT\t", "\tDS\t").replace("0/0", "0").replace("0/1", "1")
        rare = "".join(f"1\t{200 + v}\tr{v}\tG\tA\t.\t.\t.\tDS" + "\t0" * 59 + "\t0.5\n" for v in range(30))
        self.write("x.vcf", text.replace("1/1", "2").replace("ID=GT", "ID=DS") + rare)
        self.compare("--vcf x.vcf dosage=DS", 2)

    @unittest.skipUnless((SHARED / "data" / "genotypes").is_dir(), "there is no ../shared")
    def test_mice(self):
        self.compare(f"--bfile {SHARED}/data/genotypes/mice --autosome", 10)
