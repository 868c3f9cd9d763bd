import hashlib
import re
import subprocess

from support import BITKIN, ROOT, CommandTest, python_with_matplotlib

ALL_FORCES = "--fitness 1,1.3,0.7 --mutation 0.03,0.11 --cloning 0.3 --schedule 3:50,5:2e4"


class Drift(CommandTest):
    def drift(self, flags):
        run = self.bitkin("drift", *flags.split())
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def test_table_has_the_first_each_kth_and_the_last_generation(self):
        output = self.drift("--organisms 100 --generations 10 --every 4 --replicates 2 --seed 1 --out t.tsv").stderr
        header, *rows = [line.split("\t") for line in self.read("t.tsv").decode().splitlines()]
        self.assertEqual(header, ["replicate", "generation", "AA", "AB", "BB"])
        rows = [list(map(int, row)) for row in rows]
        self.assertEqual([row[:2] for row in rows], [[r, g] for r in (0, 1) for g in (0, 4, 8, 10)])
        self.assertEqual(rows[4][2:], [25, 50, 25])
        self.assertEqual({sum(row[2:]) for row in rows}, {100})
        self.assertIn(f"AA {(rows[3][2] + rows[7][2]) / 2:.2f},", output)
        self.assertIn("matings a second", output)
        self.assertEqual(sorted(self.snapshot()), ["t.tsv", "t.tsv.log"])

    def test_defaults(self):
        self.assertEqual(self.drift("--generations 0").stdout.splitlines()[1:], ["0\t0\t262144\t524288\t262144"])
        self.assertRegex(self.drift("--organisms 1").stdout, r"\n0\t10000\t(1\t0\t0|0\t0\t1)\n$")

    def test_summary_compares_heterozygosity_with_its_expectation(self):
        for engine in ("individuals", "COUNTS"):
            output = self.drift(
                f"--start 4,8,4 --generations 32 --every 32 --replicates 2e4 --seed 2 --engine {engine}"
            )
            found = re.search(r"\(2pq\): (\S+) with a standard error of (\S+); expected 0.186754\.", output.stderr)
            self.assertAlmostEqual(float(found[1]), 0.186754, delta=5 * float(found[2]))
            fixed, lost = output.stdout.count("\t16\t0\t0\n"), output.stdout.count("\t0\t0\t16\n")
            self.assertRegex(output.stderr, rf"fixed in {fixed} \(.*lost in {lost} \(")

    def test_a_seed_gives_the_same_bytes_everywhere(self):
        for where in ("", "--device cpu --threads 1", "--device cpu --threads 3"):
            table = self.drift(f"--organisms 30001 --generations 9 --replicates 3 --seed 7 {ALL_FORCES} {where}").stdout
            self.assertEqual(hashlib.sha256(table.encode()).hexdigest()[:16], "5825cad5dc697c30")

    def test_a_drawn_seed_is_logged(self):
        flags = "--engine counts --organisms 1e12 --generations 3 --quiet"
        self.assertEqual(self.drift(f"{flags} --out t").stderr, "")
        seed = re.search(r"Seed: (\d+)", self.read("t.log").decode())[1]
        self.assertEqual(self.drift(f"{flags} --seed {seed}").stdout.encode(), self.read("t"))
        other = self.drift(flags)
        self.assertNotEqual(other.stdout.encode(), self.read("t"))
        self.assertRegex(other.stderr, r"the seed drawn is \d+")

    def test_wrong_flags_are_named(self):
        self.write("t", "earlier")
        for flags, words in {
            "--organisms 0": "--organisms",
            "--organisms -5": "--organisms",
            "--organisms 2.5": "whole number",
            "--organisms 1e13": "1099511627776",
            "--replicates 0": "--replicates",
            "--generations -1": "--generations",
            "--every 0": "--every",
            "--organisms 9 --start 1,2,5": "add up to 8, but there are 9",
            "--start 1,2": "three counts",
            "--cloning 1.1": "--cloning",
            "--mutation 0,-1": "--mutation",
            "--fitness 1,nan,1": "--fitness",
            "--schedule 5:10,4:10": "rising order",
            "--seed -1": "--seed",
        }.items():
            with self.subTest(flags):
                self.assert_refused(["drift", "--out", "t", *flags.split()], words)
        self.assert_refused(["drift", "--out", "t", "--replicates", "4e9"], "--every", status=1)

    def test_a_long_run_shows_progress_and_can_be_stopped(self):
        self.write("t", "earlier")
        flags = ["drift", "--out", "t", "--organisms", "1e12", "--generations", "100"]
        with subprocess.Popen([BITKIN, *flags], cwd=self.folder, stderr=subprocess.PIPE, text=True) as run:
            on_gpu = "on the CPU" not in run.stderr.readline()
            progress = next((line for line in run.stderr if "done" in line), "")
            run.terminate()
            run.wait()
        self.assertRegex(progress, r"^\d+% done, \d.* left")
        self.assertEqual(run.returncode, 75)
        self.assertEqual(self.read("t"), b"earlier")
        # Only a GPU finishes a generation of this size in time for a checkpoint.
        left = sorted(name.partition("-")[0] for name in self.snapshot())
        self.assertIn(left, [["t"], ["t", "t.checkpoint", "t.partial"]] if on_gpu else [["t"]])


class Plot(CommandTest):
    def test_draws_one_line_per_replicate(self):
        python = python_with_matplotlib() or self.skipTest("matplotlib is not installed")
        self.bitkin("drift", "--organisms", "50", "--generations", "30", "--replicates", "7", "--out", "t")
        subprocess.run([python, ROOT / "examples/plot_drift.py", "t", "t.svg"], cwd=self.folder, check=True)
        self.assertEqual(self.read("t.svg").count(b"clip-path="), 7)
