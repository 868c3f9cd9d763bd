"""VCF and BCF input."""

import gzip
import shutil
import subprocess
import unittest

from support import CommandTest, random_calls, vcf_text


class Vcf(CommandTest):
    def setUp(self):
        super().setUp()
        self.calls = random_calls(7, 40, missing=0.1)
        self.calls[0] = [0, 1, 2, None, 0, 1, 2]
        self.text = vcf_text(self.calls)

    def run_on(self, content, *flags):
        self.write("in.vcf", content)
        return self.grm("--vcf", "in.vcf", *flags, bfile=None, method="gcta")

    def test_spellings_give_the_clean_result(self):
        text = self.text
        spellings = {
            "plain": text,
            "gzip": gzip.compress(text.encode()),
            "crlf": text.replace("\n", "\r\n"),
            "blank lines": text.replace("\n1\t3\t", "\n\n1\t3\t") + "\n\n",
            "trailing blanks": text.replace("\n", " \n"),
            "no final newline": text.rstrip(),
            "phased": text.replace("0/1", "1|0"),
            "haploid": text.replace("1/1", "1").replace("./.", "."),
            "other fields": text.replace("GT\t", "GT:DP\t").replace("0/0", "0/0:12"),
            "faulty other fields": text.replace("GT\t", "GT:DP\t")
            .replace("0/0", "0/0:3.5:NA")
            .replace("\t.\tGT", "\tA=;;\tGT"),
            "odd calls on MT": text + "MT\t1\t.\tG\tA\t.\t.\t.\tGT\t0/.\t0/1/1" + "\t0" * 5 + "\n",
            "failed filter": text.replace("\t.\t.\t.\t", "\t3\tlow\tAC=1\t"),
            "prefixed": text.replace("\n1\t", "\nchr1\t"),
        }
        for name, content in spellings.items():
            with self.subTest(name):
                self.run_on(content)
                self.assert_gcta_of(self.calls)
                self.assertEqual(self.read("out.grm.id").decode(), "".join(f"0\ts{s}\n" for s in range(7)))

    def test_a_pipe(self):
        run = self.bitkin(*self.grm_arguments("--vcf", "/dev/stdin", bfile=None), input=self.text)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assert_grm_of(self.calls)

    def test_alt_is_counted(self):
        self.write("in.vcf", vcf_text([[2, 1, 0]]))
        self.grm("--vcf", "in.vcf", "--format", "rel", bfile=None, method="raw")
        self.assertEqual(self.read("out.rel"), b"4\n2\t1\n0\t0\t0\n")
        self.assertEqual(self.read("out.rel.id"), b"#IID\ns0\ns1\ns2\n")

    def test_multiallelic_records_and_filters(self):
        self.write("list", "s0\n0 s6\n")
        said = self.run_on(
            self.text.replace("v1\tG\tA", "v1\tG\tA,T").replace("1\t3\tv2", "X\t3\tv2"), "--remove", "list"
        )
        self.assertIn("Left out 1 multiallelic", said)
        self.assert_gcta_of([variant[1:6] for variant in self.calls[:1] + self.calls[3:]])

    def test_damaged_files_are_named(self):
        text = self.text
        cases = [
            (text.replace("0/1", "0/.", 1), ["line 4", "'s1'", "half call"]),
            (text.replace("0/1", "0/2", 1), ["line 4", "'s1'", "ALT"]),
            (text.replace("0/1", "0/1/1", 1), ["line 4", "more than two"]),
            (text.replace("0/1", "A/G", 1), ["line 4", "malformed"]),
            (text.replace("0/1\t", "", 1), ["line 4", "15 tab-separated columns"]),
            (text.replace("0/1\t", "0/1\t0/1\t", 1), ["line 4", "17 tab-separated columns"]),
            (text.replace("\n1\t2\t", "\n40\t2\t"), ["line 5", "--chr-set"]),
            (text.replace("s2", "s1"), ["header", "twice"]),
            (text.replace("s2", "s 2"), ["'s 2'", "space"]),
            (text.partition("\n")[2], ["##fileformat"]),
            (text.partition("\n1\t")[0] + "\n", ["no usable variant"]),
            (gzip.compress(text.encode())[:-30], ["damaged"]),
            (b"", ["neither"]),
        ]
        for content, words in cases:
            with self.subTest(words):
                self.write("in.vcf", content)
                self.assert_refused(self.grm_arguments("--vcf", "in.vcf", bfile=None), "in.vcf", *words)


@unittest.skipUnless(shutil.which("plink2"), "plink2 is not on PATH")
class WrittenByPlink2(CommandTest):
    def test_bcf_and_bgzip(self):
        calls = random_calls(7, 40, missing=0.1)
        self.write_plink(calls)
        for kind, file in ((["bcf"], "made.bcf"), (["vcf", "bgz"], "made.vcf.gz")):
            export = ["plink2", "--bfile", "in", "--export", *kind, "--out", "made"]
            subprocess.run(export, cwd=self.folder, check=True, capture_output=True)
            self.grm("--vcf", file, bfile=None, method="gcta")
            self.assert_gcta_of(calls)
            self.write(file, self.read(file)[:-28])
            self.assert_refused(self.grm_arguments("--vcf", file, bfile=None), file, "truncated")
            with subprocess.Popen(["cat", file], cwd=self.folder, stdout=subprocess.PIPE) as pipe:
                self.assert_refused(
                    self.grm_arguments("--vcf", "/dev/stdin", bfile=None), "truncated", stdin=pipe.stdout
                )
