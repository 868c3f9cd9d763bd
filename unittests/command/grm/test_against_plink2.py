"""Compares every output file with plink2's. Needs plink2, and for real data ../shared or $BITKIN_SHARED."""

import random
import shutil
import subprocess
import unittest

from support import SHARED, CommandTest, lower_triangle, random_calls, read_array, read_npy, vcf_text

DATA = SHARED / "data" / "genotypes"
AS_GCTA = ["--nonfounders", "--mac", "1"]


def awkward_calls(samples, variants, missing, seed):
    """With singletons, duplicates, monomorphic and uncalled variants, an inbred line, twins and a disjoint pair."""
    calls = random_calls(samples, variants, missing, seed)
    for v, variant in enumerate(calls):
        if v % 7 == 1:
            variant[:] = [c if c is None else v % 2 * 2 for c in variant]
            variant[20 + v % 30] = 1 if v % 3 else None
        elif v % 7 == 2:
            variant[:] = calls[0]
        variant[2] = 0 if variant[2] == 1 else variant[2]
        variant[5] = variant[4]
        variant[8 + v % 2] = None
    calls[3] = [None] * samples
    return calls


@unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")
class Plink2(CommandTest):
    def plink2(self, *arguments):
        command = ["plink2", *map(str, arguments), "--max-alleles", "2", "--bad-freqs", "--out", "baseline"]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stderr)

    def ours(self, method, *flags, device="cpu"):
        return self.grm(*flags, method=method, bfile=None, device=device)

    def assert_same(self, *files):
        for file in files:
            self.assertTrue(self.read("out." + file) == self.read("baseline." + file), file)

    def assert_same_values(self, file, kind, method):
        """Where plink2 has NaN, gcta has 0."""
        if kind == "text":
            lines = [self.read(f"{who}.{file}").decode().splitlines() for who in ("out", "baseline")]
            self.assertEqual(*([line.count("\t") for line in text] for text in lines))
            ours, baseline = ([float(word) for line in text for word in line.split("\t")] for text in lines)
        else:
            ours, baseline = (read_array(self.folder / f"{who}.{file}", kind) for who in ("out", "baseline"))
        baseline = [0 if method == "gcta" and str(value) == "nan" else value for value in baseline]
        # Six digits may differ by one in the last.
        self.assert_close(ours, baseline, 1.1e-5 if kind == "text" else 1e-6)

    def compare_grm_bin(self, method, *flags):
        self.plink2(*flags, *(AS_GCTA if method == "gcta" and "--nonfounders" not in flags else []), "--make-grm-bin")
        self.ours(method, *flags, device="auto")
        self.assert_same("grm.id", "grm.N.bin")
        self.assert_same_values("grm.bin", "f", method)

    def compare_kin0(self, *flags, cutoff=None):
        self.plink2(*flags, "--make-king-table", *(["--king-table-filter", cutoff] if cutoff else []))
        self.ours("king", *flags, *(["--cutoff", cutoff] if cutoff else []), device="auto")
        ours, baseline = (self.read(f"{who}.kin0").decode().splitlines() for who in ("out", "baseline"))
        self.assertEqual(len(ours), len(baseline))
        different = [(a.split("\t"), b.split("\t")) for a, b in zip(ours, baseline) if a != b]
        if not different:
            return
        # plink2 2.00a3.5 counts a rare variant in NSNP where one sample is homozygous for it and the other missing.
        # Its own .grm.N.bin has the right count.
        self.plink2(*flags, "--make-grm-bin", "cov")
        counts = read_array(self.folder / "baseline.grm.N.bin", "f")
        index = {line.split()[1]: s for s, line in enumerate(self.read("baseline.grm.id").decode().splitlines())}
        for a, b in different:
            self.assertEqual((a[:-4], a[-1]), (b[:-4], b[-1]))
            i, j = index[a[len(a) // 2 - 3]], index[a[-5]]
            self.assertTrue(int(a[-4]) == counts[i * (i + 1) // 2 + j] < int(b[-4]), (a, b))

    def compare_every_file(self, *flags, shapes=None):
        shapes = shapes or [[], ["square"], ["bin"], ["bin4"], ["triangle", "bin"], ["triangle", "bin4"]]
        for method in ("gcta", "plink"):
            self.compare_grm_bin(method, *flags)
        for shape in shapes:
            kind = "d" if "bin" in shape else "f" if "bin4" in shape else "text"
            suffix = "" if kind == "text" else ".bin"
            self.plink2(*flags, "--make-rel", *shape, "--make-king", *shape)
            self.ours("plink", *flags, "--format", "rel", *shape)
            self.assert_same_values("rel" + suffix, kind, "plink")
            self.ours("king", *flags, "--format", "king", *shape)
            self.assert_same_values("king" + suffix, kind, "king")
            self.assert_same("rel.id", "king.id", *(["king"] if kind == "text" else []))
        self.compare_kin0(*flags)
        self.compare_kin0(*flags, cutoff="0.0442")
        self.compare_sparse(*flags)
        self.compare_vanraden(*flags)

    def compare_sparse(self, *flags):
        """This plink2 has no sparse output, so apply the cutoff to its dense matrix."""
        self.plink2(*flags, *AS_GCTA, "--make-rel", "triangle", "bin")
        dense = read_array(self.folder / "baseline.rel.bin", "d")
        self.ours("gcta", *flags, "--format", "sparse", device="auto")
        lines = [line.split("\t") for line in self.read("out.grm.sp").decode().splitlines()]
        positions = [int(i) * (int(i) + 1) // 2 + int(j) for i, j, _ in lines]
        self.assert_close([float(line[2]) for line in lines], [dense[at] for at in positions], 1e-6)
        borderline = {at for at, value in enumerate(dense) if abs(value - 0.05) < 1e-6}
        expected = [at for at, value in enumerate(dense) if value >= 0.05 and at not in borderline]
        self.assertTrue([at for at in positions if at not in borderline] == expected)
        # Otherwise a later comparison would not be allowed to replace the ID file.
        (self.folder / "out.grm.sp").unlink()

    def compare_vanraden(self, *flags):
        """plink2's `cov meanimpute` is Z Z' / m; its frequencies give VanRaden's divisor."""
        self.plink2(*flags, "--nonfounders", "--make-rel", "cov", "meanimpute", "triangle", "bin")
        self.plink2(*flags, "--nonfounders", "--not-chr", "X,Y,MT", "--freq", "counts", "cols=alt1freq,nobs")
        counts = [line.split()[-2:] for line in self.read("baseline.acount").decode().splitlines()[1:]]
        variance_sum = sum(2 * float(a) / int(n) * (1 - float(a) / int(n)) for a, n in counts if int(n) > 0)
        vanraden = [value * len(counts) / variance_sum for value in read_array(self.folder / "baseline.rel.bin", "d")]

        self.ours("centered", *flags, "--format", "npy", device="auto")
        ours = lower_triangle(read_npy(self.folder / "out.npy"))
        self.assert_close([value / variance_sum for value in ours], vanraden, 1e-10)
        self.ours("vanraden", *flags)
        self.assert_close(read_array(self.folder / "out.grm.bin", "f"), vanraden, 1e-7)
        self.plink2(*flags, "--nonfounders", "--make-grm-bin", "cov", "meanimpute")
        self.assert_same("grm.N.bin", "grm.id")

    def test_generated_cattle(self):
        self.write_plink(awkward_calls(61, 330, 0.45, 1), [str(1 + v // 11) for v in range(330)])
        self.set_parents([5, 60])
        self.compare_every_file("--bfile", "in", "--cow")

    def test_generated_vcf(self):
        calls = awkward_calls(65, 100, 0.02, 2)
        for variant in calls:
            variant[13] = None
        self.write("in.vcf", vcf_text(calls).replace("v5\tG\tA", "v5\tG\tA,T"))
        self.compare_every_file("--vcf", "in.vcf")

    def test_filters(self):
        draw = random.Random(3)
        calls = random_calls(100, 400, missing=0.08, seed=4)
        codes = [code for code in ("0", "1", "2", "3", "22", "X", "Y", "XY", "MT", "contig7") for _ in range(40)]
        for variant, code in zip(calls, codes):
            for s in range(20) if code in ("X", "Y") else []:
                variant[s] = None if draw.random() < 0.5 else variant[s]
        self.write_plink(calls, codes)
        self.set_parents(range(0, 100, 3))
        for name in ("keep", "remove", "more"):
            self.write(name, "".join(f"f{s // 3} s{s}\n" for s in draw.sample(range(100), 85 if name == "keep" else 9)))
        for name in ("extract", "exclude"):
            self.write(name, "".join(f"v{v}\n" for v in draw.sample(range(400), 300 if name == "extract" else 60)))
        source = ["--bfile", "in", "--allow-extra-chr"]
        self.plink2(*source, "--nonfounders", "--remove", "more", "--exclude", "exclude", "--freq")
        (self.folder / "baseline.afreq").rename(self.folder / "freq")
        choices = [
            "--keep keep --remove remove more",
            "--extract extract --exclude exclude",
            "--chr 0-2,xy 22 contig7",
            "--autosome --mind 0.08",
            "--mind",
            "--geno",
            "--geno 0.07",
            "--maf",
            "--maf 0.25",
            "--read-freq freq --maf 0.2",
            "--keep keep --remove remove --extract extract --mind 0.09 --geno 0.1 --maf 0.15",
        ]
        for choice in choices:
            with self.subTest(choice):
                flags = [*source, *choice.split()]
                for method in ("gcta", "plink"):
                    self.compare_grm_bin(method, *flags, *([] if "--maf" in choice else ["--maf", "1e-9"]))
                self.compare_kin0(*flags)
        self.compare_grm_bin("plink", *source, "--nonfounders", "--maf", "0.25")

    def test_variant_filters(self):
        draw = random.Random(5)
        calls = random_calls(150, 900, missing=0.04, seed=6)
        for v, variant in enumerate(calls):
            share = draw.random() / 2
            for s in range(150):
                if draw.random() < share and v % 3:
                    variant[s] = 1 if v % 3 == 1 else draw.choice([0, 2])
            if v % 9 == 0:
                variant[:] = [int(draw.random() < 0.02) for _ in variant]
        self.write_plink(calls)
        self.set_parents(range(0, 150, 3))
        alleles = ["A\tG", "c\tT", "AT\tA", "I\tD", "G\tGCC", "*\tC", "A\tC"]
        self.write("in.bim", "".join(f"{1 + v // 200}\tv{v}\t0\t{10 * v + 1}\t{alleles[v % 7]}\n" for v in range(900)))
        choices = [
            "--not-chr 2-3 X",
            "--snps-only",
            "--snps-only just-acgt",
            "--chr 2 --from-bp 2501 --to-bp 3001",
            "--chr 1 --to-bp 500.5",
            "--max-maf 0.25",
            "--mac 3",
            "--mac 60 --nonfounders",
            *(
                f"--hwe {words}"
                for words in ("1e-6", "0.05", "0.5", "0.3 midp", "0.01 keep-fewhet", "1e-3 --nonfounders")
            ),
            "--not-chr 1 --snps-only --geno 0.05 --hwe 1e-3 midp keep-fewhet --max-maf 0.45 --mac 2",
        ]
        for choice in choices:
            with self.subTest(choice):
                self.compare_grm_bin("plink", "--bfile", "in", *choice.split(), "--maf", "1e-9")

    @unittest.skipUnless(DATA.is_dir(), "the public genotypes are absent")
    def test_mice(self):
        self.compare_every_file("--bfile", DATA / "mice", "--mouse", shapes=[[], ["triangle", "bin4"]])

    @unittest.skipUnless(DATA.is_dir(), "the public genotypes are absent")
    def test_hapmap(self):
        self.compare_every_file("--bfile", DATA / "hapmap60")
        self.compare_grm_bin(
            "plink", "--bfile", DATA / "hapmap60", "--mind", "0.005", "--geno", "0.02", "--maf", "0.05"
        )

    @unittest.skipUnless(DATA.is_dir(), "the public genotypes are absent")
    def test_exons(self):
        self.compare_every_file("--vcf", DATA / "CEU_Exon.vcf.gz")
        self.compare_grm_bin("gcta", "--vcf", DATA / "CEU_Exon.vcf.gz", "--mind", "--geno", "--maf")
