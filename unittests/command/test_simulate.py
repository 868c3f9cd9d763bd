import hashlib
import shutil
import statistics
import subprocess

from support import BED_CODE, SHARED, CommandTest, random_calls

CALL_OF_CODE = {code: call for call, code in BED_CODE.items()}
SMALL = "--samples 21 --variants 130 --generations 2"
MAP = "chr position cM\n1 1000 0\n1 2000 10\n1 5000 13\nX 5 1\n2 100 5\n2 4100 45\n"


class SimulateTest(CommandTest):
    def simulate(self, flags):
        """Returns what the command said."""
        run = self.bitkin("simulate", "--out", "out", "--seed", "1", *flags.split())
        self.assertEqual((run.returncode, run.stdout), (0, ""), run.stderr)
        return run.stderr

    def assert_simulate_refused(self, flags, *words, status=2):
        self.assert_refused(["simulate", "--out", "out", "--generations", "1", *flags.split()], *words, status=status)

    def table(self, name):
        return [line.split("\t") for line in self.read(name).decode().splitlines()]

    def calls(self):
        """A list for each variant."""
        samples, bed = len(self.table("out.fam")), self.read("out.bed")
        width = (samples + 3) // 4
        self.assertEqual((bed[:3], len(bed)), (b"\x6c\x1b\x01", 3 + width * len(self.table("out.bim"))))
        rows = (int.from_bytes(bed[at : at + width], "little") for at in range(3, len(bed), width))
        return [[CALL_OF_CODE[row >> 2 * s & 3] for s in range(samples)] for row in rows]

    def places(self):
        return [(row[0], float(row[2]), int(row[3])) for row in self.table("out.bim")]


class Simulate(SimulateTest):
    def test_children_inherit_from_the_parents_in_the_fam(self):
        self.simulate(f"{SMALL} --with-parents --spectrum uniform")
        fam = self.table("out.fam")
        self.assertEqual([row[1] for row in fam], [f"g{g}_{i + 1}" for g in (1, 2) for i in range(21)])
        of = dict(zip((row[1] for row in fam), zip(*self.calls())))
        gametes = {0: [0], 1: [0, 1], 2: [1]}
        self.assertEqual({row[3] == "0" for row in fam[21:]}, {True, False})
        for _, child, father, mother, *_ in fam[21:]:
            if mother == "0":
                self.assertEqual(of[child], of[father])
                continue
            for call, first, second in zip(of[child], of[father], of[mother]):
                self.assertIn(call, [a + b for a in gametes[first] for b in gametes[second]])

    def test_a_seed_gives_the_same_bytes_everywhere(self):
        flags = "--samples 301 --variants 9001 --generations 4 --mutation 1e-3 --select 0.3 --missing 0.02"
        for where in ("", "--device cpu --threads 1", "--device cpu --threads 3"):
            self.simulate(f"{flags} {where}")
            files = b"".join(self.read("out." + kind) for kind in ("bed", "bim", "fam", "phen"))
            self.assertEqual(hashlib.sha256(files).hexdigest()[:16], "605d0a43114851f5")

    def test_selection_raises_the_phenotype(self):
        self.simulate("--samples 1000 --variants 400 --generations 5 --select 0.1 --cloning 0 --heritability 0.4")
        phen = self.table("out.phen")
        self.assertEqual([row[:3] for row in phen], [[row[0], row[1], row[5]] for row in self.table("out.fam")])
        self.assertGreater(statistics.mean(float(row[3]) for row in phen), 2)
        self.assertAlmostEqual(statistics.variance(float(row[2]) - float(row[3]) for row in phen), 0.6, delta=0.13)

    def test_missing_calls_hide_and_change_nothing_else(self):
        self.simulate(SMALL)
        whole = sum(self.calls(), [])
        self.simulate(f"{SMALL} --missing 0.2")
        holed = sum(self.calls(), [])
        self.assertAlmostEqual(holed.count(None) / len(holed), 0.2, delta=0.04)
        self.assertEqual([a if b is None else b for a, b in zip(whole, holed)], whole)

    def test_founders_come_from_plink_files(self):
        calls = random_calls(11, 70, missing=0)
        self.write_plink(calls, chromosomes=["1"] * 40 + ["X"] * 5 + ["2"] * 25)
        said = self.simulate("--bfile in --generations 0")
        self.assertIn("no phase, so it is drawn at random", said)
        self.assertIn("Left out 5", said)
        self.assertEqual(self.calls(), calls[:40] + calls[45:])
        self.assertEqual(self.table("out.bim")[40], ["2", "v45", "4.6e-05", "46", "A", "G"])
        self.simulate("--bfile in --generations 1 --samples 30 --with-parents")
        self.assertEqual([variant[:11] for variant in self.calls()], calls[:40] + calls[45:])

    def test_large_files_come_back_whole(self):
        self.simulate("--samples 70001 --variants 4000 --generations 0 --spectrum uniform")
        bed = self.read("out.bed")
        self.assertEqual(len({bed[at : at + 17501] for at in range(3, len(bed), 17501)}), 4000)
        self.assertEqual([row[1] for row in self.table("out.fam")], [f"g0_{i + 1}" for i in range(70001)])
        for kind in ("bed", "bim", "fam"):
            (self.folder / f"out.{kind}").rename(self.folder / f"in.{kind}")
        self.simulate("--bfile in --generations 0")
        self.assertTrue(self.read("out.bed") == bed)

    def test_inputs_are_not_replaced(self):
        self.write_plink(random_calls(3, 4))
        for flags in ("--bfile in", "--samples 2 --map in.bim"):
            self.assert_refused(f"simulate {flags} --generations 1 --out ./in".split(), "would replace the input")

    def test_gaps_in_a_bim_are_reported(self):
        self.write_plink(random_calls(3, 4))
        self.write("in.bim", "1 a 0 1 0 A\n1 b 1 2 G T\n2 c 0 1 G T\n2 d 0 9 0 G\n")
        self.assertIn("nothing recombines on chromosome 2,", self.simulate("--bfile in --generations 1"))
        self.assertEqual([row[4] for row in self.table("out.bim")], ["0", "G", "G", "0"])
        self.simulate("--bfile in --generations 1 --mutation 0.1")
        self.assertEqual([row[4] for row in self.table("out.bim")], ["C", "G", "G", "A"])

    def test_a_map_places_its_own_markers_or_others(self):
        self.write("m", MAP)
        self.simulate("--samples 2 --generations 1 --map m")
        self.assertEqual(
            self.places(), [("1", 0, 1000), ("1", 10, 2000), ("1", 13, 5000), ("2", 5, 100), ("2", 45, 4100)]
        )
        self.simulate("--samples 2 --generations 1 --map m --variants 6")
        self.assertEqual([place[1] for place in self.places()], [0, 11, 13, 5, 25, 45])
        self.write_plink(random_calls(3, 4), ["chr1", "chr1", "chr1", "chr2"], [1500, 4000, 9000, 200])
        self.assertIn("1 variants lie beyond", self.simulate("--bfile in --generations 1 --map m"))
        self.assertEqual([place[1] for place in self.places()], [5, 12, 13, 6])

    def test_a_map_is_read_as_people_save_it(self):
        self.write("m", MAP)
        self.simulate("--samples 2 --generations 1 --map m")
        clean = self.places()
        rows = [line.split() for line in MAP.splitlines()[1:]]
        for text in (
            "\ufeff" + MAP.upper().replace(" ", ",").replace("\n", "\r\n\r\n"),
            "".join(f"{c}\t.\t{cm}\t{bp}\n" for c, bp, cm in rows),
            MAP.replace("\n1 ", "\n1.0 ").replace("00 ", "00.0 "),
            MAP.replace("chr position cM", "chromosome_number bp cM_combined"),
            "Chromosome Position(bp) Rate(cM/Mb) Map(cM)\n" + "".join(f"{c} {bp} 9 {cm}\n" for c, bp, cm in rows),
        ):
            self.write("m", text)
            self.simulate("--samples 2 --generations 1 --map m")
            self.assertEqual(self.places(), clean)

    def test_a_wrong_map_is_refused_with_its_line(self):
        for text, words in {
            MAP.replace("13", "9"): ("line 4", "fall"),
            MAP.replace("5000", "1500"): ("line 4", "sort"),
            MAP + "1 9000 20\n": ("line 8", "comes again"),
            MAP.replace("45", "NA"): ("line 7", "not a number"),
            MAP.replace("cM", "rate"): ("line 1", "header"),
            MAP.replace("position", "pos(kb)"): ("line 1", "base pairs"),
            "1 a 0 5\n1 b 0 9\n": ("no genetic distances",),
        }.items():
            with self.subTest(text):
                self.write("m", text)
                self.assert_simulate_refused("--samples 2 --map m", *words)

    def test_wrong_flags_are_named(self):
        self.write("out.bed", "earlier")
        for flags, words in {
            "--samples 0 --variants 5": "--samples",
            "--samples 5 --variants -1": "--variants",
            "--variants 5": "--samples",
            "--samples 5": "--variants",
            "--samples 5 --variants 5 --chromosomes 6": "--chromosomes",
            "--samples 5 --variants 5 --select 0": "--select",
            "--samples 5 --variants 5 --heritability 2": "--heritability",
            "--samples 5 --variants 5 --missing -0.1": "--missing",
            "--bfile absent": "absent.fam",
        }.items():
            with self.subTest(flags):
                self.assert_simulate_refused(flags, words)
        self.assert_simulate_refused("--samples 1e8 --variants 1e8", "MiB")


class ReadByPlink2(SimulateTest):
    def test_parent_and_child_have_a_kinship_of_a_quarter(self):
        if shutil.which("plink2") is None:
            self.skipTest("plink2 is not installed")
        self.simulate("--samples 30 --variants 30000 --generations 1 --cloning 0 --with-parents --missing 0.01")
        flags = "--bfile out --pheno out.phen --make-king-table --out king"
        subprocess.run(["plink2", *flags.split()], cwd=self.folder, check=True, capture_output=True)
        kinship = {(row[1], row[3]): float(row[-1]) for row in self.table("king.kin0")[1:]}
        pairs = [(row[1], parent) for row in self.table("out.fam")[30:] if row[2] != row[3] for parent in row[2:4]]
        self.assertGreater(len(pairs), 50)
        self.assert_close([kinship[pair] for pair in pairs], [0.25] * len(pairs), 0.025)


class PublicFounders(SimulateTest):
    def test_mice_and_hapmap(self):
        if not (SHARED / "data/genotypes/mice.bed").exists():
            self.skipTest("the public genotypes are absent")
        for name, words in (("mice --mouse", "centimorgans of"), ("hapmap60", "1 cM a megabase")):
            said = self.simulate(f"--bfile {SHARED}/data/genotypes/{name} --samples 4 --generations 1")
            self.assertIn(words, said)
            self.assertEqual({call for variant in self.calls() for call in variant}, {0, 1, 2})
