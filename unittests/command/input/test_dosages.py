"""Dosages in a VCF, several VCFs, and the matrix of dosages in a batch job."""

import gzip
import re

from input.formats import FormatTest, hard_calls, needs_plink2, random_dosages
from support import random_calls, read_array, vcf_text

SPELLINGS = {
    "DS": lambda x: f"{x}",
    "HDS": lambda x: f"{min(x, 1)},{max(x - 1, 0)}",
    "GP": lambda x: f"{max(1 - x, 0) / 2},{(1 - abs(x - 1)) / 2},{max(x - 1, 0) / 2}",
}


def dosage_vcf(rows, key="DS", calls=None):
    """Has GT only if there are calls."""
    lines = vcf_text(calls or hard_calls(rows)).splitlines()
    for v, row in enumerate(rows):
        fields = lines[v + 3].split("\t")
        cells = [key] + ["." if x is None else SPELLINGS[key](x) for x in row]
        lines[v + 3] = "\t".join(
            fields[:8] + [f"{gt}:{cell}" if calls else cell for gt, cell in zip(fields[8:], cells)]
        )
    return "\n".join(lines) + "\n"


class Dosages(FormatTest):
    rows = random_dosages(23, 60)
    calls = random_calls(23, 60)

    def test_a_vcf_with_both_says_which_it_uses(self):
        either = [[c if x is None else x for x, c in zip(*pair)] for pair in zip(self.rows, self.calls)]
        for key in SPELLINGS:
            self.write("in.vcf", dosage_vcf(self.rows, key, self.calls))
            self.assertIn(f"Using the calls in GT, not the dosages in {key}", self.run_on("--vcf", "in.vcf"))
            self.assert_gcta_of(self.calls)
            self.assertIn(f"Using the dosages in {key}", self.run_on("--vcf", "in.vcf", f"dosage={key}"))
            self.assert_gcta_of(either)
            self.run_on("--vcf", "in.vcf", f"dosage={key}", "--hard-calls")
            self.assert_gcta_of(hard_calls(either))
        self.refuse(["--vcf", "in.vcf", "dosage=DS"], "no record with DS", "dosage=GP")
        self.refuse(["--vcf", "in.vcf", "dosage=PL"], "expected dosage=DS")

    def test_a_vcf_with_only_dosages_uses_them(self):
        for key in SPELLINGS:
            for calls in (None, [[None] * 23] * 60):
                self.write("in.vcf", dosage_vcf(self.rows, key, calls))
                self.assertIn(f"Using the dosages in {key}", self.run_on("--vcf", "in.vcf"))
                self.assert_gcta_of(self.rows)

    def test_ds_stands_in_for_a_sample_without_hds(self):
        text = dosage_vcf(self.rows).replace("\tDS\t", "\tDS:HDS\t").replace("\t0.5\t", "\t2:0.25,0.25\t")
        self.write("in.vcf", text)
        self.run_on("--vcf", "in.vcf", "dosage=HDS")
        self.assert_gcta_of(self.rows)

    def test_a_haploid_dosage_is_doubled_and_depth_applies(self):
        text = dosage_vcf(self.rows, calls=[[0] * 23] * 60).replace("GT:DS", "GT:DS:DP")
        self.write("in.vcf", re.sub(r"0/0:0\.25\b", "0:0.125", text).replace("0/0:1.5\t", "0/0:1.5:2\t"))
        self.run_on("--vcf", "in.vcf", "dosage=DS", "--vcf-min-dp", 3)
        self.assert_gcta_of(
            [[None if x == 1.5 and s < 22 else 0 if x is None else x for s, x in enumerate(row)] for row in self.rows]
        )

    def test_a_malformed_dosage_is_refused_unless_it_is_filtered_out(self):
        self.write("remove.txt", "s0\n")
        for key, cell in (("DS", "2.5"), ("DS", "0,5"), ("DS", "x"), ("GP", "0,30,255"), ("HDS", "1.5,0")):
            lines = dosage_vcf(self.rows, key).splitlines(keepends=True)
            lines[8] = re.sub(rf"\t{key}\t[^\t]*", f"\t{key}\t{cell}", lines[8])
            self.write("in.vcf", "".join(lines))
            self.refuse(["--vcf", "in.vcf"], "in.vcf, line 9", "'s0'", key)
            self.run_on("--vcf", "in.vcf", "--remove", "remove.txt")
            self.assert_gcta_of([row[1:] for row in self.rows])
            self.clear()

    def test_threads_memory_and_parts_give_the_same_matrix(self):
        self.write("in.vcf", dosage_vcf(random_dosages(700, 1100)))
        self.run_on("--vcf", "in.vcf")
        whole = {name: read_array(self.folder / name, "f") for name in ("out.grm.bin", "out.grm.N.bin")}
        self.run_on("--vcf", "in.vcf", "--threads", 1, "--tile", 256, "--checkpoint-every", 0.001, "--no-sync")
        for name, values in whole.items():
            self.assert_close(read_array(self.folder / name, "f"), values, 2e-7)
        self.clear()
        for part in (1, 2, 3):
            self.grm("--vcf", "in.vcf", "--parallel", part, 3, "--write-snplist", method="gcta", bfile=None)
        for name, values in whole.items():
            self.assert_close(
                [x for part in (1, 2, 3) for x in read_array(self.folder / f"{name}.{part}", "f")], values, 2e-7
            )
        self.assertEqual(self.read("out.snplist").decode().split(), [f"v{v}" for v in range(1100)])

    def test_resume_notices_other_dosages_with_the_same_hard_calls(self):
        text = dosage_vcf(self.rows)
        self.write("in.vcf", text)
        self.run_on("--vcf", "in.vcf", "--resume")
        self.write("in.vcf", text.replace("\t0.5\t", "\t0.4375\t"))
        self.grm("--vcf", "in.vcf", "--resume", method="gcta", bfile=None)
        self.assert_gcta_of([[0.4375 if x == 0.5 and s < 22 else x for s, x in enumerate(row)] for row in self.rows])


class SeveralVcfs(FormatTest):
    def test_samples_may_come_in_any_order(self):
        calls, dosages = random_calls(37, 90), random_dosages(37, 20)
        names = [f"s{s}" for s in range(37)]
        order = [s * 5 % 37 for s in range(37)]
        self.write("a.vcf", vcf_text(calls[:50]))
        second = vcf_text([[row[s] for s in order] for row in calls[50:]], [names[s] for s in order]).replace(
            "\n1\t", "\n2\t"
        )
        self.write("b.vcf.gz", gzip.compress(second.encode()))
        self.write("empty.vcf", "".join(vcf_text(calls).splitlines(keepends=True)[:3]))
        self.write("d.vcf", dosage_vcf(dosages).replace("\n1\t", "\n3\t"))
        self.assertIn("from a.vcf and 2 more files", self.run_on("--vcf", "a.vcf", "empty.vcf", "b.vcf.gz"))
        self.assert_gcta_of(calls)
        self.run_on("--vcf", "b.vcf.gz", "d.vcf", "a.vcf")
        self.assert_gcta_of([[row[s] for s in order] for row in calls + dosages])
        self.assertEqual([name for _, name in self.ids()], [names[s] for s in order])

        self.write("b.vcf", re.sub(r"GT\t([^\t]*)\t[^\t]*", r"GT\t\1\tbad", second, count=1))
        self.refuse(["--vcf", "a.vcf", "b.vcf"], "b.vcf, line 4", "'s5'")
        self.write("remove.txt", "s5\n")
        self.run_on("--vcf", "a.vcf", "b.vcf", "--remove", "remove.txt")
        self.assert_gcta_of([row[:5] + row[6:] for row in calls])

    def test_other_samples_and_overlaps_are_refused(self):
        text = vcf_text(random_calls(5, 30))
        self.write("a.vcf", text)
        for other, *words in (
            (text, "'v0'", "a.vcf and b.vcf", "twice"),
            (text.replace("s3", "t3"), "a.vcf lacks the sample 't3'"),
            (vcf_text(random_calls(4, 30)), "b.vcf lacks the sample 's4'"),
            (text.replace("s3", "s2"), "b.vcf names the sample 's2' twice"),
        ):
            self.write("b.vcf", other)
            self.refuse(["--vcf", "a.vcf", "b.vcf"], *words)
        self.refuse(["--vcf", "a.vcf", "--bgen", "b.vcf"], "only one of")


@needs_plink2
class FromPlink2(FormatTest):
    def test_every_field(self):
        self.plink2("--dummy", 130, 200, 0.02, "dosage-freq=0.7", "phase-freq=1", "--make-pgen", out="x")
        for kind, export, key in (
            ("vcf", "DS", "DS"),
            ("vcf", "DS-only", "DS"),
            ("vcf", "GP", "GP"),
            ("vcf", "HDS", "HDS"),
            ("bcf", "DS", "DS"),
            ("bcf", "GP", "GP"),
            ("bcf", "HDS", "HDS"),
        ):
            with self.subTest(kind=kind, export=export):
                self.plink2("--pfile", "x", "--export", kind, f"vcf-dosage={export}", out="x")
                self.assert_like_plink2(f"--{kind}", f"x.{kind}", f"dosage={key}", "--maf", 0.05)
