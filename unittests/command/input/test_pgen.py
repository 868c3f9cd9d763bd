"""PGEN files of every mode and record type."""

import shutil
import struct
import subprocess
import unittest

from input.formats import FormatTest, hard_calls, needs_plink2, random_dosages
from support import random_calls, vcf_text


def record_of(row, dosage_bytes=0):
    codes = [3 if call is None else call for call in hard_calls([row])[0]]
    calls = bytes(sum(c << 2 * f for f, c in enumerate(codes[i : i + 4])) for i in range(0, len(codes), 4))
    dosages = b"".join(struct.pack("<H", 65535 if x is None else round(x * 16384)) for x in row)
    return calls + (dosages + bytes(len(dosages)))[: dosage_bytes * len(row)]


class Written(FormatTest):
    """The modes that this plink2 cannot write, and damage."""

    def write_pgen(self, rows, mode=0x10, prefix="in", first=0):
        counts = struct.pack("<II", len(rows), len(rows[0]))
        self.write(prefix + ".psam", "#IID\n" + "".join(f"s{s}\n" for s in range(len(rows[0]))))
        lines = (f"1\t{v + 1}\tv{v}\tG\tA\n" for v in range(first, first + len(rows)))
        self.write(prefix + ".pvar", "##source=test\n#CHROM\tPOS\tID\tREF\tALT\n" + "".join(lines))
        if mode <= 4:
            records = b"".join(record_of(row, 2 * (mode - 2)) for row in rows)
            self.write(
                prefix + ".pgen", bytes([0x6C, 0x1B, mode]) + counts + b"\xc0" + bytes(-(-len(rows) // 8)) + records
            )
            return
        records = [record_of(row, 2) for row in rows]
        # Two bytes for each length, and one for each type and number of alleles.
        index = b"\x40" * len(rows) + b"".join(struct.pack("<H", len(r)) for r in records) + b"\x02" * len(rows)
        extension = b"\x00\x00" * (mode % 2)
        header = (
            counts + b"\x15" + struct.pack("<Q", 3 if mode >= 0x20 else 20 + len(index + extension)) + index + extension
        )
        if mode >= 0x20:
            self.write(prefix + ".pgen.pgi", bytes([0x6C, 0x1B, mode + 0x10]) + header)
        self.write(prefix + ".pgen", bytes([0x6C, 0x1B, mode]) + header * (mode < 0x20) + b"".join(records) + extension)

    def test_every_mode_gives_its_dosages_and_hard_calls(self):
        rows = random_dosages(37, 50)
        for mode in (2, 3, 4, 0x10, 0x11, 0x20, 0x21):
            with self.subTest(mode=mode):
                self.write_pgen(rows, mode)
                self.assertEqual("from dosages" in self.run_on("--pfile", "in"), mode != 2)
                self.assert_gcta_of(hard_calls(rows) if mode == 2 else rows)
                self.assertNotIn("from dosages", self.run_on("--pfile", "in", "--hard-calls"))
                self.assert_gcta_of(hard_calls(rows))
        self.run_on("--pfile", "in", "--hard-calls", "--hard-call-threshold", "0.25")
        self.assert_gcta_of(hard_calls(rows, 0.25))
        self.refuse(["--pfile", "in", "--hard-call-threshold", "0.5"], "--hard-call-threshold", "less than 0.5")

    def test_a_pgen_may_be_a_bed_or_have_its_tables(self):
        calls = random_calls(30, 40)
        self.write_plink(calls)
        self.write_pgen(calls, 2, "new")
        for genotypes in ("in.bed", "new.pgen"):
            self.write("in.pgen", self.read(genotypes))
            self.run_on("--pfile", "in")
            self.assert_gcta_of(calls)

    def test_a_list_may_mix_hard_calls_and_dosages(self):
        calls, dosages = random_calls(30, 40), random_dosages(30, 20)
        self.write_plink(calls)
        self.write("in.fam", "".join(f"0 s{s} 0 0 0 -9\n" for s in range(30)))
        self.write_pgen(dosages, 3, "more", first=40)
        for name in ("more", "more.pgen"):
            self.write("list", f"in\n{name}\n")
            self.run_on("--mbfile", "list")
            self.assert_gcta_of(calls + dosages)
        self.write_pgen(dosages, 3, "more", first=39)
        self.refuse(["--mbfile", "list"], "'v39'", "in.bim and more.pvar")

    def test_the_psam_names_its_columns(self):
        rows = random_calls(3, 40, missing=0)
        self.write_pgen(rows, 2)
        for text, first in (
            ("#FID\tIID\tPOP\nf\ta\tHan Chinese\nf\tb\tNA\ng\ta\t2\n", ["f", "a"]),
            ('"#IID","SEX"\r\n"a",1\r\n"b",2\r\n"c",1\r\n', ["0", "a"]),
            ("f a 0 0 1 -9\nf b 0 0 1 -9\nf c 0 0 1 -9\n", ["f", "a"]),
        ):
            self.write("in.psam", text)
            self.run_on("--pfile", "in")
            self.assertEqual(self.ids()[0], first)
        self.write("in.psam", "a\nb\nc\n")
        self.refuse(["--pfile", "in"], "in.psam, line 1", "#IID")

    def test_damage_is_refused_with_its_record(self):
        self.write_pgen(random_dosages(37, 50))
        whole = self.read("in.pgen")

        def changed(place, data):
            return whole[:place] + data + whole[place + len(data) :]

        for data, *words in (
            (whole[:-1], "in.pgen, record 50", "past the end"),
            (whole + b"\0", "in.pgen, record 50", "1 more bytes"),
            (whole[:100], "in.pgen, header"),
            (changed(2, b"\x12"), "not a .pgen"),
            (changed(3, b"\xff\xff\xff\x7f"), "2147483647 variants", "in.pvar lists 50"),
            (changed(7, b"\x24"), "36 samples", "in.psam lists 37"),
            (changed(11, b"\x1d"), "header", "reserved"),
            (changed(12, b"\xff" * 8), "header"),
            (changed(20, b"\x42"), "record 1:", "type 0x42"),
            (changed(23, b"\x45"), "record 4:", "type 0x45"),
            (changed(23, b"\x48"), "record 4:", "several ALT"),
            (changed(23, b"\x00"), "record 4:", "74 bytes too many"),
            (whole[:-2] + b"\x01\x80", "record 50", "above 2"),
        ):
            with self.subTest(words=words):
                self.write("in.pgen", data)
                self.refuse(["--pfile", "in"], *words)
        self.refuse(["--pfile", "in.pgen"], "without its extension")


@needs_plink2
class FromPlink2(FormatTest):
    def record_types(self):
        data = self.read("x.pgen")
        count = struct.unpack_from("<I", data, 3)[0]
        return (
            set(data[20 : 20 + count])
            if data[11] & 4
            else {b >> s & 15 for b in data[20 : 20 + count // 2] for s in (0, 4)}
        )

    def test_every_record_type(self):
        self.write("some.txt", "".join(f"snp{v}\n" for v in range(1, 300, 3)))
        self.write("keep.txt", "".join(f"per{s}\n" for s in range(0, 1000, 7)))
        types = set()
        for dummy in (
            "0.02",
            "0.02 phase-freq=0.5",
            "0.02 dosage-freq=0.01",
            "0.02 dosage-freq=0.5 phase-freq=1",
            "0.02 dosage-freq=0.5",
            "0 dosage-freq=1",
            "0 dosage-freq=1 phase-freq=1",
        ):
            with self.subTest(dummy=dummy):
                self.plink2("--dummy", 1000, 300, *dummy.split(), "--make-pgen", out="x")
                types |= self.record_types()
                self.assert_like_plink2("--pfile", "x", device="auto")
                self.assertEqual(self.read("out.grm.id"), self.read("baseline.grm.id"))
                # Records whose LD base is left out, and filters on dosages and on hard calls.
                filters = ["--extract", "some.txt", "--keep", "keep.txt", "--maf", 0.1, "--mac", 40, "--geno", 0.8]
                # In one step this plink2 miscounts N for a subset of samples with phased dosages.
                self.plink2("--pfile", "x", *filters, "--make-pgen", out="some")
                self.assert_like_plink2("--pfile", "some", ours=["--pfile", "x", *filters])
                self.plink2("--pfile", "x", "--make-pgen", "erase-dosage", out="hard")
                self.assert_like_plink2(
                    "--pfile", "hard", "--keep", "keep.txt", ours=["--pfile", "x", "--keep", "keep.txt", "--hard-calls"]
                )
        self.assertLessEqual({0, 1, 2, 3, 4, 6, 0x10, 0x13, 0x20, 0x27, 0x40, 0x60, 0x62, 0xB7, 0xD0, 0xF0}, types)

    def test_king_takes_hard_calls_at_the_threshold(self):
        self.plink2("--dummy", 60, 500, 0.02, "dosage-freq=0.5", "--make-pgen", out="x")
        for threshold in ([], ["--hard-call-threshold", 0.3]):
            self.plink2("--pfile", "x", *threshold, "--make-pgen", out="y")
            self.plink2("--pfile", "y", "--make-king")
            self.assertIn(
                "KING uses the hard calls", self.run_on("--pfile", "x", *threshold, "--format", "king", method="king")
            )
            self.assertEqual(self.read("out.king"), self.read("baseline.king"))

    def test_index_widths_and_blocks(self):
        self.write("keep.txt", "".join(f"per{s}\n" for s in [*range(40), *range(225, 256), *range(65500, 65536)]))
        for samples, variants in ((255, 300), (256, 300), (65536, 20), (50, 70000)):
            with self.subTest(samples=samples):
                self.plink2("--dummy", samples, variants, 0.02, "--make-pgen", out="x")
                self.assert_like_plink2("--pfile", "x", "--keep", "keep.txt")

    def test_multiallelic_and_mostly_missing_records(self):
        calls = random_calls(300, 60)
        calls[7] = [None] * 295 + [1] * 5
        calls[21] = calls[20]
        lines = vcf_text(calls).splitlines(keepends=True)
        lines[23] = lines[23].replace("\tA\t", "\tA,T\t").replace("0/1", "0/2", 3)
        self.write("in.vcf", "".join(lines))
        self.plink2("--vcf", "in.vcf", "--make-pgen", "vzs", out="x")
        self.assertTrue(7 in self.record_types() and any(t & 8 for t in self.record_types()))
        self.assertIn("Left out 1 multiallelic", self.assert_like_plink2("--pfile", "x", "vzs"))
        self.run_on("--pfile", "x")
        self.assert_gcta_of(calls[:20] + calls[21:])
        self.write("x.pvar.zst", self.read("x.pvar.zst")[:-3])
        self.refuse(["--pfile", "x"], "x.pvar.zst", "truncated")

    @unittest.skipUnless(shutil.which("pgen_compress"), "pgen_compress is not on PATH")
    def test_fixed_width_and_a_separate_index(self):
        self.plink2("--dummy", 100, 300, 0.02, "--make-pgen", "format=2", out="x")
        self.assert_like_plink2("--pfile", "x")
        expected = self.read("out.grm.bin")
        subprocess.run(["pgen_compress", "-i", "x.pgen", "y.pgen"], cwd=self.folder, capture_output=True, check=True)
        for table in ("pvar", "psam"):
            self.write("y." + table, self.read("x." + table))
        self.run_on("--pfile", "y", method="plink")
        self.assertEqual((self.read("y.pgen")[2], self.read("out.grm.bin")), (0x20, expected))
