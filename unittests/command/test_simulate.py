import hashlib
import shutil
import statistics
import subprocess

from support import BED_CODE, SHARED, CommandTest, pack, random_calls

CALL_OF_CODE = {code: call for call, code in BED_CODE.items()}
SMALL = "--samples 21 --variants 130 --generations 2"
MAP = "chr position cM\n1 1000 0\n1 2000 10\n1 5000 13\nX 5 1\n2 100 5\n2 4100 45\n"


class SimulateTest(CommandTest):
    def simulate(self, flags):
        """Runs the command, and returns its stderr."""
        run = self.bitkin("simulate", "--out", "out", "--seed", "1", *flags.split())
        self.assertEqual((run.returncode, run.stdout), (0, ""), run.stderr)
        return run.stderr

    def assert_simulate_refused(self, flags, *words, status=2):
        self.assert_refused(["simulate", "--out", "out", "--generations", "1", *flags.split()], *words, status=status)

    def table(self, name):
        return [line.split("\t") for line in self.read(name).decode().splitlines()]

    def calls(self):
        """Returns one list of calls per variant."""
        samples, bed = len(self.table("out.fam")), self.read("out.bed")
        width = (samples + 3) // 4
        self.assertEqual((bed[:3], len(bed)), (b"\x6c\x1b\x01", 3 + width * len(self.table("out.bim"))))
        rows = (int.from_bytes(bed[at : at + width], "little") for at in range(3, len(bed), width))
        return [[CALL_OF_CODE[row >> 2 * s & 3] for s in range(samples)] for row in rows]

    def continue_from_output(self, flags):
        for kind in ("bed", "bim", "fam", "phen", "qtl"):
            (self.folder / f"out.{kind}").rename(self.folder / f"in.{kind}")
        return self.simulate(f"--bfile in {flags}")

    def positions(self):
        return [(row[0], float(row[2]), int(row[3])) for row in self.table("out.bim")]


class Simulate(SimulateTest):
    def test_children_inherit_from_the_parents_in_the_fam(self):
        self.simulate(f"{SMALL} --with-parents --spectrum uniform --cloning 0.5")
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

    def test_nobody_is_a_clone_by_default(self):
        self.simulate(SMALL)
        self.assertNotIn("0", [row[3] for row in self.table("out.fam")])

    def test_only_its_own_files_are_replaced(self):
        again = f"simulate {SMALL} --out out".split()
        for kind in ("bed", "bim", "fam", "phen", "qtl"):
            self.clear()
            self.write(f"out.{kind}", "real data")
            self.assert_refused(again, f"out.{kind}", "--force")
            self.simulate(f"{SMALL} --force")
            self.grm(bfile="out")
            self.simulate(f"{SMALL} --missing 0.1")
            self.write(f"out.{kind}", self.read(f"out.{kind}")[:-1] + b"?")
            self.assert_refused(again, f"out.{kind}", "--force")

    def test_founders_keep_autosomes_beyond_the_human_ones(self):
        self.simulate("--samples 40 --variants 1300 --chromosomes 26 --generations 1")
        self.assertNotIn("Left out", self.continue_from_output("--generations 0"))
        self.assertEqual(self.read("out.bed"), self.read("in.bed"))
        self.write("m", MAP.replace("X", "23"))
        self.assert_simulate_refused("--samples 2 --map m", "'23'", "--human", "--chr-set")
        self.assertIn("Left out 1 ", self.simulate("--samples 2 --generations 1 --map m --human"))

    def test_a_seed_gives_the_same_bytes_everywhere(self):
        flags = "--samples 301 --variants 9001 --generations 4 --mutation 1e-3 --select 0.3 --missing 0.02"
        for where in ("", "--device cpu --threads 1", "--device cpu --threads 3"):
            self.simulate(f"{flags} --cloning 0.5 {where}")
            files = b"".join(self.read("out." + kind) for kind in ("bed", "bim", "fam", "phen"))
            self.assertEqual(hashlib.sha256(files).hexdigest()[:16], "605d0a43114851f5")

    def test_selection_raises_the_phenotype(self):
        self.simulate("--samples 1000 --variants 400 --generations 5 --select 0.1 --heritability 0.4")
        phen = self.table("out.phen")
        self.assertEqual([row[:3] for row in phen], [[row[0], row[1], row[5]] for row in self.table("out.fam")])
        self.assertGreater(statistics.mean(float(row[3]) for row in phen), 2)
        self.assertAlmostEqual(statistics.variance(float(row[2]) - float(row[3]) for row in phen), 0.6, delta=0.13)

    def test_missing_calls_hide_and_change_nothing_else(self):
        self.simulate(SMALL)
        whole = sum(self.calls(), [])
        self.simulate(f"{SMALL} --missing 0.2")
        masked = sum(self.calls(), [])
        self.assertAlmostEqual(masked.count(None) / len(masked), 0.2, delta=0.04)
        self.assertEqual([a if b is None else b for a, b in zip(whole, masked)], whole)

    def test_founders_come_from_plink_files(self):
        calls = random_calls(11, 70, missing=0)
        self.write_plink(calls, chromosomes=["1"] * 40 + ["X"] * 5 + ["2"] * 25)
        output = self.simulate("--bfile in --generations 0")
        self.assertIn("no phase, so it is drawn at random", output)
        self.assertIn("Left out 5", output)
        self.assertEqual(self.calls(), calls[:40] + calls[45:])
        self.assertEqual(self.table("out.bim")[40], ["2", "v45", "4.6e-05", "46", "A", "G"])
        self.simulate("--bfile in --generations 1 --samples 30 --with-parents")
        self.assertEqual([variant[:11] for variant in self.calls()], calls[:40] + calls[45:])

    def test_large_files_round_trip(self):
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
            self.positions(), [("1", 0, 1000), ("1", 10, 2000), ("1", 13, 5000), ("2", 5, 100), ("2", 45, 4100)]
        )
        self.simulate("--samples 2 --generations 1 --map m --variants 6")
        self.assertEqual([marker[1] for marker in self.positions()], [0, 11, 13, 5, 25, 45])
        self.write_plink(random_calls(3, 4), ["chr1", "chr1", "chr1", "chr2"], [1500, 4000, 9000, 200])
        self.assertIn("1 variants lie beyond", self.simulate("--bfile in --generations 1 --map m"))
        self.assertEqual([marker[1] for marker in self.positions()], [5, 12, 13, 6])

    def test_common_map_formats_are_read(self):
        self.write("m", MAP)
        self.simulate("--samples 2 --generations 1 --map m")
        clean = self.positions()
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
            self.assertEqual(self.positions(), clean)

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


class Traits(SimulateTest):
    def column(self, name, number):
        return [float(row[number]) for row in self.table(name)]

    def scores(self, effects):
        """Returns each sample's sum of effects, which are keyed by the IDs v1, v2, ..."""
        return [sum(effect * own[int(name[1:]) - 1] for name, effect in effects.items()) for own in zip(*self.calls())]

    def test_the_qtl_gives_the_genetic_values(self):
        self.simulate("--samples 50 --variants 300 --generations 3 --causal 20 --select 0.3")
        rows = self.table("out.qtl")
        self.assertEqual(
            (rows[0], rows[4], len(rows)), (["##bitkin_qtl_format=1"], ["ID", "CHROM", "POS", "A1", "EFFECT"], 25)
        )
        intercept = float(rows[1][0].removeprefix("##intercept="))
        scores = self.scores({row[0]: float(row[4]) for row in rows[5:]})
        self.assert_close([intercept + score for score in scores], self.column("out.phen", 3), 1e-8)

    def test_continuing_keeps_the_trait(self):
        trait = "--causal 20 --heritability 0.3"
        self.simulate(f"--samples 50 --variants 300 --generations 3 --select 0.3 {trait}")
        for flags in ("", trait):
            self.assertIn("20 causal variants of in.qtl", self.continue_from_output(f"--generations 0 {flags}"))
            self.assertEqual(self.read("out.qtl"), self.read("in.qtl"))
            self.assert_close(self.column("out.phen", 3), self.column("in.phen", 3), 1e-7)
        # Swap the alleles, as plink 1.9 may do.
        calls = [[2 - call for call in variant] for variant in self.calls()]
        self.write("in.bed", b"\x6c\x1b\x01" + b"".join(map(pack, calls)))
        self.write("in.bim", self.read("in.bim").replace(b"A\tC", b"C\tA"))
        self.simulate("--bfile in --generations 0")
        self.assert_close(self.column("out.phen", 3), self.column("in.phen", 3), 1e-7)
        for flags, count in (("--causal 7", 7), ("--new-trait", 300)):
            self.simulate(f"--bfile in --generations 0 {flags}")
            self.assertEqual(len(self.table("out.qtl")), 5 + count)

    def test_a_heritability_replaces_a_trait_without_effects(self):
        self.simulate(f"{SMALL} --heritability 0")
        self.continue_from_output("--generations 0 --heritability 0.5")
        self.assertAlmostEqual(statistics.pvariance(self.column("out.phen", 3)), 0.5)

    def test_user_supplied_effects(self):
        for text in ("v9 -0.5\nv2 2\n", "v9 C 0.5\nv2 a 2\n", "\ufeffBETA;SNP\r\n-0,5;v9\r\n2;v2\r\n"):
            with self.subTest(text):
                self.write("mine", text)
                self.simulate(
                    "--samples 2000 --variants 10 --min-maf 0.2 --generations 0 --qtl mine --heritability 0.25"
                )
                scores, genetic = self.scores({"v9": -0.5, "v2": 2}), self.column("out.phen", 3)
                mean = statistics.mean(scores)
                self.assert_close(genetic, [score - mean for score in scores], 1e-7)
                share = statistics.variance(genetic) / statistics.variance(self.column("out.phen", 2))
                self.assertAlmostEqual(share, 0.25, delta=0.03)

    def test_a_wrong_qtl_is_named(self):
        for text, words in {
            "v1 1\nv99 1\n": ("line 2", "'v99'"),
            "v1 T 1\n": ("line 1", "allele"),
            "v1 1\nv1 2\n": ("line 2", "twice"),
            "v1 1\nv2 big\n": ("line 2", "'big'"),
            "ID SIZE\nv1 1\n": ("EFFECT",),
            "ID EFFECT\n": ("no causal",),
            "##bitkin_qtl_format=2\nv1 1\n": ("format '2'",),
            "##noise_variance=-1\nv1 1\n": ("noise_variance",),
        }.items():
            with self.subTest(text):
                self.write("mine", text)
                self.assert_simulate_refused("--samples 9 --variants 10 --qtl mine", "mine", *words)


class ReadByPlink2(SimulateTest):
    def test_parent_and_child_have_a_kinship_of_a_quarter(self):
        if shutil.which("plink2") is None:
            self.skipTest("plink2 is not installed")
        self.simulate("--samples 30 --variants 30000 --generations 1 --with-parents --missing 0.01")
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
            output = self.simulate(f"--bfile {SHARED}/data/genotypes/{name} --samples 4 --generations 1")
            self.assertIn(words, output)
            self.assertEqual({call for variant in self.calls() for call in variant}, {0, 1, 2})
