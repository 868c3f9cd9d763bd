"""VCF and BCF input."""

import gzip
import re
import shutil
import struct
import subprocess
import unittest

from support import CommandTest, gcta_reference, random_calls, read_array, vcf_text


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
            "bare cr": text.replace("\n", "\r"),
            "byte-order mark": "\ufeff" + text,
            "GT second": text.replace("GT\t", "XX:GT\t").replace("\t0/", "\ta:0/").replace("\t1/", "\ta:1/"),
            "placeholder first": text.replace("\tG\tA\t", "\tG\t<*>,A\t").replace("/1", "/2").replace("1/", "2/"),
            "prefixed": text.replace("\n1\t", "\nchr1\t"),
        }
        for name, content in spellings.items():
            with self.subTest(name):
                self.run_on(content)
                self.assert_gcta_of(self.calls)
                self.assertEqual(self.read("out.grm.id").decode(), "".join(f"0\ts{s}\n" for s in range(7)))

    def test_a_pipe(self):
        for name in ("/dev/stdin", "-"):
            run = self.bitkin(*self.grm_arguments("--vcf", name, bfile=None), input=self.text)
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assert_grm_of(self.calls)

    def assert_first_record_reads_as(self, keys, cells, expected, *flags):
        lines = self.text.splitlines()
        lines[3] = "\t".join([*lines[3].split("\t")[:8], keys, *cells.split()])
        output = self.run_on("\n".join(lines) + "\n", *flags)
        self.assert_gcta_of([expected, *self.calls[1:]])
        return output

    def test_odd_calls_are_missing_and_counted(self):
        cells = "0/. .|1 0/1/1 0/2 0/1 1/1 ././."
        output = self.assert_first_record_reads_as("GT", cells, [None] * 4 + [1, 2, None])
        self.assertRegex(output, "Warning: in.vcf has 4 calls .* 's0' on line 4")
        for mode, halves in (("haploid", [0, 2]), ("r", [0, 1]), ("M", [None, None])):
            self.assert_first_record_reads_as("GT", cells, halves + [None, None, 1, 2, None], "--vcf-half-call", mode)
        refusing = self.grm_arguments("--vcf", "in.vcf", "--vcf-half-call", "error", bfile=None)
        self.assert_refused(refusing, "line 4", "'s0'", "half call")
        self.write("list", "v0\n")
        self.assertNotIn("in.vcf has", self.grm(*refusing[-4:], "--exclude", "list", bfile=None))

    def test_depth_and_quality(self):
        cells = "0/0:0:9 0|0:0:9 0/1:0:9 0/0:3:30 1/1:12:19.5 0/0:.:. 0/1"
        for keys, flags, expected in (
            ("GT:DP:GQ", [], [None, 0, 1, 0, 2, 0, 1]),
            ("GT:DP:DS", [], [0, 0, 1, 0, 2, 0, 1]),
            ("GT:DP:GQ", ["--vcf-min-dp", "0"], [0, 0, 1, 0, 2, 0, 1]),
            ("GT:DP:GQ", ["--vcf-min-dp", "12"], [None, None, None, None, 2, 0, 1]),
            ("GT:DP:GQ", ["--vcf-min-gq", "20"], [None, None, None, 0, None, 0, 1]),
        ):
            with self.subTest(keys=keys, flags=flags):
                self.assert_first_record_reads_as(keys, cells, expected, *flags)

    def test_only_kept_samples_are_checked(self):
        self.write("list", "odd\n")
        for cells, words in ((["0/0/1/1"], ["'odd'", "polyploid"]), (["A/G"], ["malformed"]), (["0/1"] * 2, ["twice"])):
            lines = self.text.splitlines()
            lines[2] += "\todd" * len(cells)
            self.run_on("\n".join(lines[:3] + ["\t".join([x, *cells]) for x in lines[3:]]) + "\n", "--remove", "list")
            self.assert_gcta_of(self.calls)
            self.assert_refused(self.grm_arguments("--vcf", "in.vcf", bfile=None), *words)

    def test_a_file_that_ends_inside_its_last_call(self):
        self.calls[-1][-1] = 1
        plain = vcf_text(self.calls).rstrip()
        head, _, body = plain.partition("\n1\t")
        with_depth = head + "\n1\t" + re.sub(r"(./.)", r"\1:7", body).replace("GT", "GT:DP")
        for text, cuts in ((plain, (1, 2, 3)), (with_depth, (1, 2, 3, 4))):
            self.run_on(text)
            self.assert_gcta_of(self.calls)
            for cut in cuts:
                self.write("in.vcf", text[:-cut])
                self.assert_refused(self.grm_arguments("--vcf", "in.vcf", bfile=None), "line 43", "truncated")

    def test_many_blocks_and_contigs_on_any_threads(self):
        calls = self.calls * 1000
        lines = vcf_text(calls).splitlines()
        lines[3:] = [f"contig{v}{line[1:]}" for v, line in enumerate(lines[3:])]
        for threads in (1, 3):
            self.run_on("\r\n".join(lines) + "\r\n", "--threads", threads)
            self.assert_close(read_array(self.folder / "out.grm.bin", "f"), gcta_reference(self.calls)[0], 1e-6)
        for line in (39000, 20000):
            lines[line] += "\t0/0"
        self.write("in.vcf", "\n".join(lines))
        self.assert_refused(self.grm_arguments("--vcf", "in.vcf", "--threads", 3, bfile=None), "line 20001:")

    def test_names_are_local_and_htsget_tickets_are_not_followed(self):
        self.write("real.vcf", self.text)
        self.write("ticket", '{"htsget": {"format": "VCF", "urls": [{"url": "real.vcf"}]}}')
        self.assert_refused(self.grm_arguments("--vcf", "ticket", bfile=None), "neither")
        self.assert_refused(self.grm_arguments("--vcf", f"file://{self.folder}/real.vcf", bfile=None), "No such file")
        self.write("data:,a##idx##b", self.text)
        self.grm("--vcf", "data:,a##idx##b", bfile=None)
        self.assert_grm_of(self.calls)

    def test_alt_is_counted(self):
        self.write("in.vcf", vcf_text([[2, 1, 0]]))
        self.grm("--vcf", "in.vcf", "--format", "rel", bfile=None, method="raw")
        self.assertEqual(self.read("out.rel"), b"4\n2\t1\n0\t0\t0\n")
        self.assertEqual(self.read("out.rel.id"), b"#IID\ns0\ns1\ns2\n")

    def test_multiallelic_records_and_filters(self):
        self.write("list", "s0\n0 s6\n")
        output = self.run_on(
            self.text.replace("v1\tG\tA", "v1\tG\tA,T").replace("1\t3\tv2", "X\t3\tv2"), "--remove", "list"
        )
        self.assertIn("Left out 1 multiallelic", output)
        self.assert_gcta_of([variant[1:6] for variant in self.calls[:1] + self.calls[3:]])

    def test_damaged_files_are_named(self):
        text = self.text
        cases = [
            (text.replace("0/1", "A/G", 1), ["line 4", "malformed"]),
            (text.replace("0/1\t", "", 1), ["line 4", "15 tab-separated columns"]),
            (text.replace("0/1\t", "0/1\t0/1\t", 1), ["line 4", "17 tab-separated columns"]),
            (text.replace("\n1\t2\t", "\n1\tx\t"), ["line 5", "position"]),
            (text.replace("#CHROM\t", "#CHROM "), ["line 3", "tabs"]),
            (text.replace("s2", "s1"), ["header", "twice"]),
            (text.partition("\n")[2], ["##fileformat"]),
            (text.partition("\n1\t")[0] + "\n", ["no usable variant"]),
            (gzip.compress(text.encode())[:-30], ["damaged"]),
            (b"", ["neither"]),
        ]
        for content, words in cases:
            with self.subTest(words):
                self.write("in.vcf", content)
                self.assert_refused(self.grm_arguments("--vcf", "in.vcf", bfile=None), "in.vcf", *words)


class Bcf(CommandTest):
    """The test files are uncompressed, with GT and DP in 8 bits."""

    def write_bcf(self, samples, records):
        header = (
            '##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
            '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT'
        )
        header = (header + "".join(f"\ts{s}" for s in range(samples)) + "\n\0").encode()
        data = b"BCF\2\2" + struct.pack("<I", len(header)) + header
        for position, cells in enumerate(records):
            fixed = struct.pack("<iiifHHI", 0, position, 1, 0, 0, 3, len(cells) | 2 << 24)
            shared = fixed + b"\x07" + b"\x17G" + b"\x17A" + b"\x37<*>" + b"\x00"
            alleles = [[0 if a == "." else 2 * int(a) + 2 for a in gt.split("/")] for gt, _ in cells]
            own = b"\x11\x01\x31" + b"".join(bytes(a).ljust(3, b"\x81") for a in alleles)
            own += b"\x11\x02\x11" + bytes(depth for _, depth in cells)
            data += struct.pack("<II", len(shared), len(own)) + shared + own
        self.write("in.bcf", data)

    def test_calls_follow_the_rules_of_text(self):
        calls = random_calls(7, 20, missing=0)
        records = [[(["0/0", "0/1", "1/1"][c], 9) for c in variant] for variant in calls]
        odd = [("0/.", 9), ("0/1/1", 9), ("0/2", 9), ("0/0", 0), ("1", 9), ("0/1", 0), ("0/0", 0x80)]
        self.write_bcf(7, [*records, odd])
        self.assertIn("has 3 calls", self.grm("--vcf", "in.bcf", bfile=None, method="gcta"))
        self.assert_gcta_of([*calls, [None] * 4 + [2, 1, 0]])
        for wrong in (odd[1:], odd + odd):
            self.write_bcf(7, [*records, wrong])
            self.assert_refused(self.grm_arguments("--vcf", "in.bcf", bfile=None), "record 21", "samples")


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
