"""Tables of allele counts, .ped files, and the CSV output."""

import csv
import gzip
import io
import unittest

from input.formats import FormatTest, needs_plink2, random_dosages
from support import SHARED, lower_triangle, random_calls, read_npy, reference

CALLS = random_calls(14, 45, missing=0.08)
SAMPLES = [f"s{s}" for s in range(14)]
VARIANTS = [f"v{v}" for v in range(45)]


def cells_of(calls=CALLS, missing="NA", shift=0):
    """With samples in rows."""
    return [[missing if x is None else f"{x + shift:g}" for x in row] for row in zip(*calls)]


def labelled(cells, corner="ID", rows=SAMPLES, columns=VARIANTS):
    return [[corner, *columns]] + [[name, *row] for name, row in zip(rows, cells)]


def transposed(cells):
    return [list(row) for row in zip(*cells)]


def text_of(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def quoted(names):
    return [f'"{name}"' for name in names]


class Tables(FormatTest):
    def expect(self, content, *flags, calls=CALLS, samples=SAMPLES, variants=VARIANTS):
        self.write("in.csv", content)
        messages = self.run_on("--table", "in.csv", *flags, "--write-snplist")
        self.assert_gcta_of(calls)
        self.assertEqual([name for _, name in self.ids()], samples)
        self.assertEqual(self.read("out.snplist").decode().split(), variants)
        self.clear()
        return messages

    def expect_refusal(self, content, *words, flags=()):
        self.write("in.csv", content)
        self.refuse(["--table", "in.csv", *flags], *words)

    def test_as_r_pandas_and_spreadsheets_write_them(self):
        table = labelled(cells_of())
        from_r = labelled(cells_of(), '""', quoted(SAMPLES), quoted(VARIANTS))
        padded = [
            [*row, "", ""] for row in [["Herd A; genotypes", *[""] * 45], [""] * 46, *labelled(cells_of(missing=""))]
        ]
        for name, content in {
            "plain": text_of(table),
            "gzip": gzip.compress(text_of(table).encode()),
            "write.csv": text_of(from_r),
            "write.csv2": text_of(from_r, ";"),
            "write.table": text_of([from_r[0][1:], *from_r[1:]], " "),
            "row numbers": text_of([[f'"{r or ""}"', *row] for r, row in enumerate(table)]),
            "pandas": text_of(
                [
                    [cell + ".0" * cell[-1:].isdigit() * (r > 0 and c > 0) for c, cell in enumerate(row)]
                    for r, row in enumerate(labelled(cells_of(missing=""), ""))
                ]
            ),
            "tabs with empty cells": text_of(labelled(cells_of(missing="")), "\t"),
            "spreadsheet": "\ufeff" + text_of(padded, ",", "\r\n"),
            "other columns": text_of(
                [
                    [row[0], "breed" if r == 0 else '"Angus, red"', *row[1:], "Sex" if r == 0 else "2"]
                    for r, row in enumerate(table)
                ]
            ),
            "other IDs": text_of(
                [
                    ["" if r == 0 else str(3 * r), "Line" if r == 0 else "B6", *row, "Note" if r == 0 else "ok"]
                    for r, row in enumerate(table)
                ]
            ),
            "IDs last": text_of([["", *row[1:], row[0]] for row in table]),
            "-1/0/1": text_of(labelled(cells_of(shift=-1))),
            "Unicode minus": text_of(labelled(cells_of(shift=-1))).replace("-", "\u2212"),
        }.items():
            with self.subTest(name):
                self.expect(content)

    def test_names_may_be_numbers_or_absent(self):
        numbers = [str(i + 1) for i in range(45)]
        self.expect(text_of(labelled(cells_of(), "cow", numbers[:14], numbers)), samples=numbers[:14], variants=numbers)
        self.expect(text_of(labelled(cells_of())[1:]), variants=numbers)
        self.expect(text_of([VARIANTS, *cells_of()]), samples=numbers[:14])
        self.expect(text_of(cells_of(), " "), "--table-samples-in-rows", samples=numbers[:14], variants=numbers)

    def test_fractions_are_dosages(self):
        dosages = random_dosages(14, 45)
        self.expect(text_of(labelled(cells_of(dosages))), calls=dosages)
        distinct = [[v / 32, *row[1:]] for v, row in enumerate(dosages)]
        self.expect(text_of(labelled(cells_of(distinct))[1:]), calls=distinct, variants=[str(v + 1) for v in range(45)])
        self.expect(text_of(labelled(cells_of(dosages, shift=-1)), ";").replace(".", ","), calls=dosages)

    def test_an_ambiguous_orientation_names_the_flag(self):
        many = random_calls(60, 45)
        names = [f"s{s}" for s in range(60)]
        rs = [f"rs{v}" for v in range(45)]
        for corner, calls, variants in (("SNP", CALLS, VARIANTS), ("", CALLS, rs), ("Sample", many, VARIANTS)):
            content = text_of(transposed(labelled(cells_of(calls), corner, names[: len(calls[0])], variants)))
            self.expect_refusal(content, "--table-variants-in-rows", "--table-samples-in-rows")
            self.expect(
                content, "--table-variants-in-rows", calls=calls, samples=names[: len(calls[0])], variants=variants
            )
        self.expect_refusal(
            text_of([["0", "1", "2"], ["2", "0", "1"], ["1", "2", "0"]]), "no names", "--table-samples-in-rows"
        )

    def test_an_ambiguous_coding_names_the_flag(self):
        binary = [[x and 1 for x in row] for row in CALLS]
        content = text_of(labelled(cells_of(binary)))
        self.expect_refusal(content, "--table-coding")
        self.expect(content, "--table-coding", "0/1/2", calls=binary)
        self.expect(
            content, "--table-coding", "-1/0/1", calls=[[x if x is None else x + 1 for x in row] for row in binary]
        )
        self.expect(content, "--table-coding", "0/1", calls=[[x and 2 for x in row] for row in binary])
        for code in ("-1", "9", "-9", "?!"):
            content = text_of(labelled(cells_of(missing=code)))
            self.expect_refusal(content, "in.csv, line", "--table-missing")
            self.expect(content, "--table-missing", code)
        self.expect_refusal(text_of(labelled(cells_of())), "'2' in column", flags=["--table-coding", "-1/0/1"])

    def test_damage_is_refused(self):
        content = text_of(labelled(cells_of()))
        self.expect_refusal(content[:-9], "line 15", "truncated")
        self.expect_refusal(content.replace("s7,", "s7,1,"), "line 9", "47 cells")
        self.expect_refusal(content.replace("s7,", ","), "line 9", "no ID")
        self.expect_refusal(content.replace("s13,", "Mean,"), "line 15", "'Mean'")
        self.expect_refusal(text_of(["f", *row] for row in labelled(cells_of())[1:]), "needs a header")
        self.expect_refusal(content.splitlines()[0], "no row of genotypes")
        self.expect_refusal(text_of(labelled([["AG"] * 45] * 14)), "one in each cell")

    def test_a_large_table_is_transposed_through_a_file(self):
        """The cells take 36 MB, which is too much to keep in memory or to transpose in one pass."""
        rows = [",".join(row * 400) for row in cells_of(random_calls(30, 50))]
        self.write("in.csv", "".join(f"s{s},{rows[s % 30]}\n" for s in range(900)))
        self.write("keep.txt", "".join(f"s{s}\n" for s in range(870, 900)))
        flags = ["--table", "in.csv", "--keep", "keep.txt"]
        limit = self.min_mib(" ".join(self.grm_arguments(*flags, bfile=None))) + 40
        self.run_on(*flags, "--memory", limit, method="vanraden")
        self.assert_grm_of(random_calls(30, 50))


class Ped(FormatTest):
    def write_ped(self, separator=" ", change=lambda line: line):
        letters = {0: "GG", 1: "GA", 2: "AA", None: "00"}
        self.write("in.map", "".join(f"1 {name} 0 {v + 1}\n" for v, name in enumerate(VARIANTS)))
        lines = (
            f"f {name} 0 0 1 -9 " + " ".join(separator.join(letters[x]) for x in row)
            for name, row in zip(SAMPLES, zip(*CALLS))
        )
        self.write("in.ped", "".join((change(line) if s == 3 else line) + "\n" for s, line in enumerate(lines)))

    def test_alleles_apart_or_together(self):
        for separator in (" ", ""):
            self.write_ped(separator)
            self.run_on("--ped", "in.ped")
            self.assert_gcta_of(CALLS)
        minor = [
            [x if x is None or sum(y - 1 for y in row if y is not None) < 0 else 2 - x for x in row] for row in CALLS
        ]
        ties = [f"v{v}" for v, row in enumerate(CALLS) if sum(y - 1 for y in row if y is not None) == 0]
        self.write("ties.txt", "\n".join(ties))
        self.run_on("--ped", "in.ped", "--map", "in.map", "--exclude", "ties.txt", "--format", "npy", method="raw")
        self.assertEqual(
            lower_triangle(read_npy(self.folder / "out.npy")),
            reference([row for v, row in enumerate(minor) if f"v{v}" not in ties], "raw"),
        )

    def test_a_third_allele_is_skipped_and_damage_refused(self):
        self.write_ped(change=lambda line: line[:-3] + "C T")
        self.assertIn("Left out 1 multiallelic", self.run_on("--ped", "in.ped"))
        self.assert_gcta_of(CALLS[:-1])
        self.write_ped(change=lambda line: line[:-3] + "A 0")
        self.refuse(["--ped", "in.ped"], "in.ped, line 4", "'v44'", "one allele missing")
        self.write_ped(change=lambda line: line[:-4])
        self.refuse(["--ped", "in.ped"], "in.ped, line 4", "94 fields")
        self.write("in.map", "1 v0 0 1\n")
        self.refuse(["--ped", "in.ped"], "in.ped, line 1", "1 variants of in.map")


class CsvOutput(FormatTest):
    def rows(self):
        return list(csv.reader(io.StringIO(self.read("out.csv").decode())))

    def test_the_square_has_its_ids_as_text(self):
        self.write_plink(CALLS)
        names = ["=1+1", "-5", "@a", "+b", "a,b", 'a"b', *SAMPLES[6:]]
        self.write("in.fam", "".join(f"f {name} 0 0 1 -9\n" for name in names))
        self.grm("--format", "csv")
        rows = self.rows()
        shown = ["'" + name for name in names[:4]] + names[4:]
        self.assertEqual(
            (self.names(), rows[0], [row[0] for row in rows[1:]]), (["out.csv", "out.log"], ["IID", *shown], shown)
        )
        square = [[float(cell) for cell in row[1:]] for row in rows[1:]]
        self.assertEqual(square, transposed(square))
        self.assert_close(lower_triangle(square), reference(CALLS, "vanraden"), 1e-7)

    def test_repeated_iids_get_their_family_and_nan_is_na(self):
        self.write_plink([[None, *row[1:]] for row in CALLS])
        self.write("in.fam", "".join(f"f{s} one 0 0 1 -9\n" for s in range(14)))
        self.grm("--format", "csv", method="plink")
        self.assertEqual(self.rows()[1][:3], ["f0_one", "NA", "NA"])

    def test_no_other_table_is_replaced(self):
        self.write_plink(CALLS)
        self.write("out.csv", "ID,weight\n")
        self.assert_refused(self.grm_arguments("--format", "csv"), "would replace out.csv", "--force")
        self.grm("--format", "csv", "--force")
        self.grm("--format", "csv", method="raw")

    def test_no_input_is_replaced(self):
        self.write("out.csv", text_of(labelled(cells_of())))
        self.refuse(["--table", "out.csv", "--format", "csv", "--force"], "would replace the input out.csv")
        self.write("out.snplist", "v1\nv2\n")
        self.refuse(["--table", "out.csv", "--extract", "out.snplist", "--write-snplist"], "would replace the input")


@needs_plink2
class FromPlink2(FormatTest):
    def compare_every_format(self, *source):
        """plink2 converts the source, and reads its own copy."""
        self.plink2(*source, "--max-alleles", 2, "--autosome", "--make-pgen", out="x")
        self.assert_like_plink2("--pfile", "x", "--nonfounders")
        expected = self.read("out.grm.bin"), self.read("out.snplist")
        names = [name for _, name in self.ids()]
        for export, flags in (
            ("A", ["--table", "x.raw"]),
            ("AD include-alt", ["--table", "x.raw"]),
            ("Av", ["--table", "x.traw"]),
            ("ped", ["--ped", "x.ped"]),
            ("bgen-1.2 bits=8", ["--bgen", "x.bgen", "--sample", "x.sample"]),
        ):
            with self.subTest(export=export):
                self.plink2("--pfile", "x", "--export", *export.split(), out="x")
                self.run_on(*flags, "--nonfounders", "--write-snplist", method="plink")
                self.assertEqual(self.read("out.snplist"), expected[1])
                self.assert_close(
                    *(memoryview(data).cast("f") for data in (self.read("out.grm.bin"), expected[0])), 2e-6
                )
                self.assertTrue(all(own.endswith(name) for (_, own), name in zip(self.ids(), names)))

    def test_generated(self):
        self.write_plink(random_calls(70, 300))
        self.compare_every_format("--bfile", "in")

    @unittest.skipUnless((SHARED / "data" / "genotypes").is_dir(), "there is no ../shared")
    def test_public(self):
        data = SHARED / "data" / "genotypes"
        self.compare_every_format("--bfile", data / "hapmap60")
        self.compare_every_format("--bfile", data / "mice", "--thin-count", 2000)
        self.compare_every_format("--vcf", data / "CEU_Exon.vcf.gz", "--set-all-var-ids", "@:#")
