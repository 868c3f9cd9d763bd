"""Real genotypes beside plink2. Skipped without plink2, or without the data in ../shared or $BITKIN_SHARED."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from support import ROOT, CommandTest, lower_triangle, random_calls, read_array, read_npy

DATA = Path(os.environ.get("BITKIN_SHARED", ROOT.parent / "shared")) / "data" / "genotypes"


@unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")
class Plink2(CommandTest):
    def compare(self, bfile, *flags):
        """plink2's `cov meanimpute` is Z Z' / m; its frequencies give VanRaden's divisor."""

        def plink2(*arguments):
            command = ["plink2", "--bfile", bfile, *flags, "--nonfounders", "--out", "peer", *arguments]
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

        plink2("--make-rel", "cov", "meanimpute", "triangle", "bin")
        plink2("--not-chr", "X,Y,MT", "--freq", "counts", "cols=alt1freq,nobs")
        counts = [line.split()[-2:] for line in self.read("peer.acount").decode().splitlines()[1:]]
        variance_sum = sum(2 * float(a) / int(n) * (1 - float(a) / int(n)) for a, n in counts if int(n) > 0)
        centered = [value * len(counts) for value in read_array(self.folder / "peer.rel.bin", "d")]

        self.grm(*flags, "--format", "npy", method="centered", bfile=bfile, device="auto")
        ours = lower_triangle(read_npy(self.folder / "out.npy"))
        vanraden = [value / variance_sum for value in centered]
        self.assert_close([value / variance_sum for value in ours], vanraden, 1e-10)
        self.grm(*flags, bfile=bfile, device="auto")
        self.assert_close(read_array(self.folder / "out.grm.bin", "f"), vanraden, 1e-7)

        plink2("--make-grm-bin", "cov", "meanimpute")
        self.grm(*flags, "--format", "rel", bfile=bfile)
        for file in ("grm.N.bin", "grm.id", "rel.id"):
            self.assertTrue(self.read("out." + file) == self.read("peer." + file), file)

    def test_generated_cattle(self):
        self.write_plink(random_calls(61, 330, missing=0.2), [str(1 + v // 10) for v in range(330)])
        self.compare("in", "--chr-set", "29")

    @unittest.skipUnless(DATA.is_dir(), "the public genotypes are absent")
    def test_mice(self):
        self.compare(DATA / "mice")

    @unittest.skipUnless(DATA.is_dir(), "the public genotypes are absent")
    def test_hapmap(self):
        self.compare(DATA / "hapmap60")
