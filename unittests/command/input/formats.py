"""What the tests of the input formats share."""

import random
import shutil
import subprocess
import unittest

from support import CommandTest, read_array

needs_plink2 = unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")


def random_dosages(samples, variants, missing=0.03, seed=1):
    """Returns a list for each variant, in sixteenths, which every format holds exactly. None is missing."""
    draw = random.Random(seed)
    return [
        [None if draw.random() < missing else draw.choice([0, 16, 32, draw.randrange(33)]) / 16 for _ in range(samples)]
        for _ in range(variants)
    ]


def hard_calls(dosages, threshold=0.1):
    return [[None if x is None or abs(x - round(x)) > threshold else round(x) for x in row] for row in dosages]


class FormatTest(CommandTest):
    def run_on(self, *flags, method="gcta", device="cpu"):
        self.clear()
        return self.grm(*flags, method=method, bfile=None, device=device)

    def refuse(self, flags, *words):
        self.assert_refused(self.grm_arguments(*flags, bfile=None), *words)

    def ids(self):
        return [line.split("\t") for line in self.read("out.grm.id").decode().splitlines()]

    def plink2(self, *arguments, out="baseline"):
        command = ["plink2", *map(str, arguments), "--seed", "1", "--threads", "1", "--out", out]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def assert_like_plink2(self, *flags, ours=None, device="cpu"):
        """Compares the matrix, N, the samples and the variants. `ours` replaces the flags for bitkin."""
        self.plink2(*flags, "--max-alleles", "2", "--bad-freqs", "--make-grm-bin", "--write-snplist")
        messages = self.run_on(*(ours or flags), "--write-snplist", method="plink", device=device)
        for name in ("snplist", "grm.N.bin"):
            self.assertTrue(self.read("out." + name) == self.read("baseline." + name), name)
        self.assert_close(*(read_array(self.folder / f"{who}.grm.bin", "f") for who in ("out", "baseline")), 1e-6)
        return messages
