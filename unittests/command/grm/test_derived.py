"""--xchr, --method dominance and --loco."""

import unittest

from batch import FORMATS, MPIEXEC, BatchTest
from support import SHARED, gcta_reference, random_calls, read_array


class Derived(BatchTest):
    def setUp(self):
        super().setUp()
        self.calls = random_calls(40, 90)
        # Every second sample is male.
        self.calls[60:] = [[2 if x == 1 and s % 2 == 0 else x for s, x in enumerate(row)] for row in self.calls[60:]]
        self.write_plink(self.calls, ["1"] * 20 + ["chr2"] * 40 + ["X"] * 30)

    def values(self, name):
        return read_array(self.folder / name, "f")

    def test_x(self):
        frequencies = [
            sum((x or 0) * (0.5, 1)[s % 2] for s, x in enumerate(row))
            / sum(1 + s % 2 for s, x in enumerate(row) if x is not None)
            for row in self.calls[60:]
        ]
        plain, counts = gcta_reference(self.calls[60:], frequencies)
        males = [2 - i % 2 - j % 2 for i in range(40) for j in range(i + 1)]
        for flags, factor in (([], 0.5**0.5), (["--dc", 0], 0.5), (["--dc", 1, "--chr", "X"], 1)):
            self.grm("--xchr", *flags, method="gcta")
            self.assert_close(self.values("out.grm.bin"), [x * factor**k for x, k in zip(plain, males)], 2e-6)
        self.assertEqual(list(self.values("out.grm.N.bin")), counts)
        rare = sum(min(p, 1 - p) < 0.2 for p in frequencies)
        self.assertIn(f"--maf left out {rare} ", self.grm("--xchr", "--maf", 0.2, method="gcta", out="common"))

        self.write("in.fam", self.read("in.fam").replace(b" 1 -9", b" 0 -9"))
        self.assert_refused(self.grm_arguments("--xchr", method="gcta"), "20 have none", "'f0 s0'", "--update-sex")
        self.write("sex.csv", "Animal,Age,Sex\r\n" + "".join(f"s{s},3,{'MF'[s % 2]}\r\n" for s in range(40)))
        self.grm("--xchr", "--dc", 1, "--update-sex", "sex.csv", method="gcta", out="again")
        self.assertEqual(self.read("again.grm.bin"), self.read("out.grm.bin"))

    def test_loco_in_every_format(self):
        for flags in [*(flags for flags in FORMATS if "king" not in flags), "--format csv --ridge 1"]:
            self.clear()
            self.finish(f"grm --bfile in {flags} --chr 2 --device cpu --out out.one")
            self.finish(f"grm --bfile in {flags} --loco --device cpu --out out")
            for name in self.names():
                if name.startswith("out.one.") and not name.endswith(".log"):
                    own, expected = self.read(name.replace("one", "loco.1")), self.read(name)
                    if name.endswith(".npy"):
                        own, expected = (memoryview(data[128:]).cast("d") for data in (own, expected))
                        self.assert_close(own, expected, 1e-9)
                    elif name.endswith(".bin"):
                        self.assert_close(*(memoryview(data).cast("f") for data in (own, expected)), 1e-6)
                    else:
                        self.assertEqual(own.count(b"\n"), expected.count(b"\n"), name)
                        self.assertEqual(own[:40], expected[:40], name)
        self.assert_refused(self.grm_arguments("--loco", "--chr", 1), "at least two chromosomes")
        self.assert_refused(self.grm_arguments("--loco", method="king"), "--loco")

    def test_parts_and_ranks_give_the_same_bytes(self):
        self.write_plink(random_calls(600, 30), ["1"] * 10 + ["2"] * 20)
        for flags, name in (("--method dominance", "d.grm.bin"), ("--loco --format sparse", "loco.2.grm.sp")):
            command = f"grm --bfile in {flags} --device cpu --force --out "
            self.finish(command + "whole")
            for part in (1, 2):
                self.finish(command + f"part --parallel {part} 2")
            self.assertEqual(self.read(f"part.{name}.1") + self.read(f"part.{name}.2"), self.read(f"whole.{name}"))
            if MPIEXEC:
                self.finish(command + "ranks", ranks=2)
                self.assertEqual(self.read(f"ranks.{name}"), self.read(f"whole.{name}"))

    @unittest.skipUnless((SHARED / "data" / "genotypes").is_dir(), "there is no ../shared")
    def test_dominance_of_the_mice(self):
        self.grm("--autosome", method="dominance", bfile=SHARED / "data" / "genotypes" / "mice", device="auto")
        self.assert_close(self.values("out.d.grm.bin")[:2], [0.9763026, -0.0409968], 2e-7)
