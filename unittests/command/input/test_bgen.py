"""BGEN files of every version."""

import struct
import zlib

from input.formats import FormatTest, hard_calls, needs_plink2, random_dosages
from support import lower_triangle, random_calls, read_npy, reference


def text(word, length="<H"):
    return struct.pack(length, len(word)) + word.encode()


def probabilities(row, bits, phased, ploidies):
    """The block of layout 2, for dosages of the first allele."""
    one, values = 2**bits - 1, []
    for x, ploidy in zip(row, ploidies):
        x = x or 0
        values += ([x / 2] if ploidy == 1 else [x / 2] * ploidy if phased else [max(x - 1, 0), 1 - abs(x - 1)])[:ploidy]
    number = sum(int(p * one) << bits * i for i, p in enumerate(values))
    flags = bytes(ploidy | 128 * (x is None) for x, ploidy in zip(row, ploidies))
    head = struct.pack("<IHBB", len(row), 2, min(ploidies), max(ploidies)) + flags + bytes([phased, bits])
    return head + number.to_bytes(-(-len(values) * bits // 8), "little")


def bgen(rows, names, layout=2, compressed=True, bits=32, phased=False, ploidies=None, chromosome="1", multiallelic=()):
    records = b""
    for v, row in enumerate(rows):
        if layout == 2:
            data = probabilities(row, bits, phased, ploidies or [2] * len(row))
        else:
            triples = ([0] * 3 if x is None else [max(x - 1, 0), 1 - abs(x - 1), max(1 - x, 0)] for x in row)
            data = b"".join(struct.pack("<H", int(32768 * p)) for triple in triples for p in triple)
        if compressed:
            data = struct.pack("<I", len(data)) * (layout == 2) + zlib.compress(data)
        alleles = "AGT" if v in multiallelic else "AG"
        records += (
            struct.pack("<I", len(row)) * (layout == 1)
            + text("")
            + text(f"v{v}")
            + text(chromosome)
            + struct.pack("<I", v + 1)
        )
        records += struct.pack("<H", len(alleles)) * (layout == 2) + b"".join(text(a, "<I") for a in alleles)
        records += struct.pack("<I", len(data)) * (layout == 2 or compressed) + data
    ids = b"".join(map(text, names))
    ids = struct.pack("<II", 8 + len(ids), len(names)) + ids if names else b""
    flags = compressed | layout << 2 | bool(names) << 31
    return (
        struct.pack("<IIII", 23 + len(ids), 23, len(rows), len(rows[0]))
        + b"bgenxyz"
        + struct.pack("<I", flags)
        + ids
        + records
    )


def sample_file(names):
    return "ID_1 ID_2 missing sex\n0 0 0 D\n" + "".join(f"fam {name} 0 NA\n" for name in names)


class Written(FormatTest):
    rows = random_dosages(21, 40)
    samples = tuple(f"s{s}" for s in range(21))

    def test_layouts_ploidies_and_alleles(self):
        mixed = [1 + s % 2 for s in range(21)]
        for options in (
            {},
            {"compressed": False},
            {"layout": 1},
            {"layout": 1, "compressed": False},
            {"phased": True, "bits": 19},
            {"ploidies": mixed, "bits": 23},
            {"ploidies": mixed, "phased": True},
        ):
            with self.subTest(**options):
                self.write("in.bgen", bgen(self.rows, self.samples, **options))
                self.run_on("--bgen", "in.bgen")
                self.assert_gcta_of(self.rows)
        for word, rows in (
            ("ref-last", self.rows),
            ("ref-first", [[x if x is None else 2 - x for x in row] for row in self.rows]),
        ):
            self.run_on("--bgen", "in.bgen", word, "--format", "npy", method="raw")
            self.assertEqual(lower_triangle(read_npy(self.folder / "out.npy")), reference(rows, "raw"))
        self.run_on("--bgen", "in.bgen", "--hard-calls", "--hard-call-threshold", 0.2)
        self.assert_gcta_of(hard_calls(self.rows, 0.2))

    def test_certain_calls_take_the_packed_kernels(self):
        calls = random_calls(21, 40)
        self.write("in.bgen", bgen(calls, self.samples, bits=1))
        self.assertIn("with kernel", self.run_on("--bgen", "in.bgen"))
        self.assert_gcta_of(calls)

    def test_a_file_for_each_chromosome(self):
        more = random_dosages(21, 30, seed=2)
        self.write("1.bgen", bgen(self.rows, self.samples, multiallelic=[3]))
        self.write("2.bgen", bgen([row[::-1] for row in more], self.samples[::-1], chromosome="2"))
        self.write("x.bgen", bgen(more, [], chromosome="0X"))
        self.write("in.sample", sample_file(self.samples))
        messages = self.run_on("--bgen", "1.bgen", "2.bgen", "x.bgen", "ref-first", "--sample", "in.sample")
        self.assert_gcta_of(self.rows[:3] + self.rows[4:] + more)
        self.assertEqual(self.ids(), [["fam", name] for name in self.samples])
        self.assertIn("Left out 1 multiallelic", messages)
        self.assertIn("Left out 30 variants on X", messages)
        self.refuse(["--bgen", "1.bgen", "1.bgen"], "would count twice")

    def test_the_sample_file_must_fit(self):
        self.write("in.bgen", bgen(self.rows, []))
        self.refuse(["--bgen", "in.bgen"], "--sample")
        for names in ([], self.samples):
            self.write("in.bgen", bgen(self.rows, names))
            self.write("in.sample", sample_file(self.samples[1:]))
            self.refuse(["--bgen", "in.bgen", "--sample", "in.sample"], "20 samples", "has 21")
        self.write("in.sample", sample_file(["-1", *self.samples[-2::-1]]))
        self.refuse(["--bgen", "in.bgen", "--sample", "in.sample"], "another order")
        self.write("in.sample", sample_file(self.samples).replace("0 0 0 D\n", ""))
        self.refuse(["--bgen", "in.bgen", "--sample", "in.sample"], "in.sample, line 2", "types")

    def test_damage_is_refused_with_its_record(self):
        whole = bgen(self.rows, self.samples)
        plain = bgen(self.rows, self.samples, compressed=False, bits=8)
        for data, *words in (
            (whole[:-1], "in.bgen, record 40", "past the end"),
            (whole + b"\0", "record 40", "1 more bytes"),
            (whole[:40], "in.bgen, header"),
            (whole[:-3] + b"abc", "record 40", "decompressed"),
            (whole[:8] + b"\xff\xff\xff\x00" + whole[12:], "record 41"),
            (whole[:12] + b"\xff\xff\xff\x00" + whole[16:], "header"),
            (b"Not a BGEN file, but text.", "not a BGEN file"),
            (plain[:-42] + b"\xff" * 42, "record 40", "more than 1"),
            (bgen(self.rows, self.samples, phased=True, bits=8, ploidies=[4] * 21), "record 1:", "ploidy 4"),
        ):
            with self.subTest(words=words):
                self.write("in.bgen", data)
                self.refuse(["--bgen", "in.bgen", "--threads", 1], *words)


@needs_plink2
class FromPlink2(FormatTest):
    def test_versions_and_bit_depths(self):
        for phase in ([], ["phase-freq=1"]):
            self.plink2("--dummy", 130, 200, 0.02, "dosage-freq=0.7", *phase, "--make-pgen", out="x")
            for export in (
                "bgen-1.1",
                "bgen-1.2 bits=5",
                "bgen-1.2 bits=8",
                "bgen-1.3 bits=8 ref-first",
                "bgen-1.3",
                "bgen-1.3 bits=13",
            ):
                with self.subTest(phase=phase, export=export):
                    self.plink2("--pfile", "x", "--export", *export.split(), out="x")
                    flags = [
                        "--bgen",
                        "x.bgen",
                        "ref-first" if "ref-first" in export else "ref-last",
                        "--sample",
                        "x.sample",
                    ]
                    self.assert_like_plink2(*flags, "--maf", 0.05, "--geno", 0.6)
                    self.assertEqual(self.read("out.grm.id"), self.read("baseline.grm.id"))
