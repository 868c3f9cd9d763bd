"""Small synthetic inputs in cases/, each representing a kind of file that users have.

A folder holds in.vcf or in.bed, perhaps a list for --keep or --remove, and in right.txt the lower triangle of the
expected gcta matrix, computed with NumPy in float64.
"""

from pathlib import Path

from support import CommandTest, read_array

CASES = Path(__file__).parent / "cases"
REFUSED = {
    "ids-beside-numbers": ["remove.txt, line 1", "ambiguous"],
    "king-on-inbred-lines": ["KING", "gcta"],
    "sample-named-twice": ["'blank'", "twice"],
}
MESSAGES = {
    "allele-beyond-alt": "Warning: .* 1 call ",
    "call-at-site-without-alt": "Warning: .* 1 call ",
    "cattle-x-as-30": "Left out 100 variants .* '30', males",
    "half-call": "Warning: .* 1 call ",
    "one-triploid-call": "Warning: .* 1 call ",
    "space-in-sample-name": "'Line 1' is 'Line_1'",
}


class Cases(CommandTest):
    def arguments(self, case):
        flags = ["--vcf", case / "in.vcf"] if (case / "in.vcf").exists() else ["--bfile", case / "in"]
        for name in ("keep", "remove"):
            flags += [f"--{name}", case / f"{name}.txt"] if (case / f"{name}.txt").exists() else []
        return self.grm_arguments(*flags, bfile=None, method="king" if case.name.startswith("king") else None)

    def test_correct_results_without_flags(self):
        cases = [case for case in sorted(CASES.iterdir()) if case.name not in REFUSED]
        self.assertEqual(len(cases), 22)
        for case in cases:
            with self.subTest(case.name):
                self.clear()
                run = self.bitkin(*self.arguments(case))
                self.assertEqual(run.returncode, 0, run.stderr)
                self.assertRegex(run.stderr, MESSAGES.get(case.name, "Wrote"))
                expected = [float(word) for word in (case / "right.txt").read_text().split()]
                self.assert_close(read_array(self.folder / "out.grm.bin", "f"), expected, 1e-6)

    def test_refusals(self):
        for name, words in REFUSED.items():
            with self.subTest(name):
                self.assert_refused(self.arguments(CASES / name), *words)
