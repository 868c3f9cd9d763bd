"""bitkin spmv against CUSP's benchmark and a plain product."""

import gzip
import re
import unittest

from support import SHARED, CommandTest

CUSP_KERNELS = [
    name + suffix for name in ("coo_flat", "csr_scalar", "csr_vector", "dia", "ell", "hyb") for suffix in ("", "_tex")
]
KERNELS = [*CUSP_KERNELS, "csr_merge", "sliced_ell", "plan", "kokkos_kernels"]
LINE = re.compile(r"^\t(.{20}): +(\d+\.\d{4}) ms \( +\d+\.\d\d GFLOP/s +\d+\.\d GB/s\) \[L2 error (\S+)\]$", re.M)


def market(rows, columns, entries):
    lines = [f"{i + 1} {j + 1} {value}\n" for i, j, value in entries]
    return f"%%MatrixMarket matrix coordinate real general\n{rows} {columns} {len(lines)}\n" + "".join(lines)


def product(rows, entries):
    """Returns A x for CUSP's x, and each row's sum of magnitudes."""
    y, sizes = [0.0] * rows, [0.0] * rows
    for i, j, value in entries:
        y[i] += value * (j % 21 - 10)
        sizes[i] += abs(value * (j % 21 - 10))
    return y, sizes


class SpmvTest(CommandTest):
    def spmv(self, *flags, repeats=("--repeats", "1")):
        run = self.bitkin("spmv", *map(str, flags), *repeats)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def log(self):
        """Parses the log as CUSP's script does."""
        lines = self.read("benchmark_output.log").decode().splitlines()
        return [dict(tuple(part.split("=")) for part in line.split()) for line in lines]

    def y(self):
        return [float(line) for line in self.read("y.txt").splitlines()]

    def assert_bytes(self, entries, expected):
        """Checks the byte counts through the ratio of the logged GB/s to the logged GFLOP/s."""
        for record in self.log()[1:]:
            if record["kernel"] in expected:
                gflops, ratio = float(record["gflops"]), expected.pop(record["kernel"]) / (2 * entries)
                self.assertAlmostEqual(float(record["gbytes"]), gflops * ratio, delta=1e-6 * (1 + ratio), msg=record)
        self.assertEqual(expected, {})


class Spmv(SpmvTest):
    def test_a_sparse_grm_is_read_as_its_symmetric_matrix(self):
        self.write("g.grm.id", "f a\nf b\nf c\n")
        pairs = b"0\t0\t1\r\n2 0 0.5\r\n\r\n2\t2\t2\r\n"
        for name, data in (("g.grm.sp.gz", gzip.compress(pairs)), ("g.grm.sp", pairs)):
            self.write(name, data)
            run = self.bitkin("spmv", name, "--repeats", "1", "--write-y", "y.txt")
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assertEqual(self.read("y.txt").split(), [b"-14", b"0", b"-21"])
            self.assert_refused(["spmv", name, "--write-y", "g.grm.id"], "would replace")
        for text, word in (("3 0 1\n", "line 1"), ("1 0 1\n0 1 1\n", "twice"), ("0 0 x\n", "not a number")):
            self.write("g.grm.sp", text)
            self.assert_refused(["spmv", "g.grm.sp"], "g.grm.sp", word)
        self.write("g.grm.bin", bytes(24))
        self.assert_refused(["spmv", "g.grm.bin"], "dense", "--format sparse")

    def test_default_matrix_is_poisson_in_float(self):
        run = self.spmv("--write-y", "y.txt")
        self.assertIn("\nComputing SpMV with 'float' values.\n", run.stdout)
        self.assertIn("Generated matrix (poisson5pt) with shape (262144,262144) and 1308672 entries\n", run.stdout)
        lines = [(name.rstrip(), error) for name, _, error in LINE.findall(run.stdout)]
        self.assertEqual(lines, [(name, "0.000000") for name in KERNELS])
        self.assertEqual(self.log()[0], {"file": "", "rows": "262144", "cols": "262144", "nonzeros": "1308672"})
        self.assertEqual([record["kernel"] for record in self.log()[1:]], KERNELS)
        self.assertIn("The plan uses 5 diagonals", run.stderr)

        def x(r, c):
            return (512 * r + c) % 21 - 10 if 0 <= r < 512 and 0 <= c < 512 else 0

        grid = [(r, c) for r in range(512) for c in range(512)]
        expected = [4 * x(r, c) - x(r - 1, c) - x(r + 1, c) - x(r, c - 1) - x(r, c + 1) for r, c in grid]
        self.assertTrue(self.y() == expected)

    def test_bytes_are_counted_as_cusp_does(self):
        # 5,000 rows of 2 entries, except for 100 of 3 and 50 empty ones, so HYB's width is 2.
        entries = [(i, i + k, 1) for i in range(4950) for k in range(3 if i < 100 else 2)]
        self.write("a.mtx", market(5000, 5000, entries))
        run = self.spmv("a.mtx", "--value_type=double")
        n, m = len(entries), 5000
        expected = {"coo_flat": 24 * n + 16 * 4950, "csr_vector": 20 * n + 24 * m, "dia_tex": 16 * n + 16 * m}
        expected |= {"ell": 8 * m * 3 + 12 * n + 16 * m, "hyb": 8 * m * 2 + 12 * (n - 100) + 16 * m + 40 * 100}
        self.assert_bytes(n, expected)
        self.assertIn(f"least possible CSR traffic, {12 * n + 4 * (m + 1) + 16 * m} bytes", run.stdout)

    def test_refusals_are_printed_in_place_and_not_logged(self):
        self.write("a.mtx", market(2000, 2000, [(0, j, 1) for j in range(2000)]))
        text = self.spmv("a.mtx").stdout
        self.assertRegex(
            text, "csr_vector_tex.*\n\tRefusing to convert to DIA format\n\tRefusing to convert to ELL format\n\thyb "
        )
        self.assertEqual([r["kernel"] for r in self.log()[1:]], [k for k in KERNELS if k[:3] not in ("dia", "ell")])

    def test_log_grows_and_keeps_odd_names_to_one_word(self):
        name = "a b=c\n%s.mtx.gz"
        self.write(name, gzip.compress(market(1, 3, [(0, 2, 0.1), (0, 2, 0.2)]).encode()))
        run = self.spmv(name, "--value_type", "double", "--write-y", "y.txt", "--quiet", repeats=())
        self.assertEqual(run.stderr, "")
        self.assertIn("Read matrix (a b=c%0A%s.mtx.gz) with shape (1,3) and 2 entries\n", run.stdout)
        self.assertEqual(self.y(), [-8 * (0.1 + 0.2)])
        self.spmv(name)
        self.assertEqual([r["file"] for r in self.log() if "file" in r], ["a%20b%3Dc%0A%25s.mtx.gz"] * 2)

    def test_empty_matrices(self):
        for rows, columns in ((0, 0), (0, 4), (3, 0), (3, 4)):
            self.write("a.mtx", market(rows, columns, []))
            self.assertEqual(len(LINE.findall(self.spmv("a.mtx", "--write-y", "y.txt").stdout)), len(KERNELS))
            self.assertEqual(self.y(), [0] * rows)

    def test_values_beyond_float(self):
        self.write("a.mtx", market(3, 11, [(0, 0, 1e300), (1, 1, 1e-70), (2, 10, "inf")]))
        self.assertIn("use --value_type=double", self.spmv("a.mtx", "--write-y", "y.txt").stderr)
        self.assertEqual(self.read("y.txt").split(), [b"-inf", b"0", b"nan"])
        self.assertNotIn("Warning", self.spmv("a.mtx", "--write-y", "y.txt", "--value_type=double").stderr)
        self.assertEqual(self.y()[:2], [-10 * 1e300, -9 * 1e-70])

    def test_bad_input_touches_no_file(self):
        self.write("y.txt", "earlier")
        self.write("a.mtx", market(2, 2, [(0, 0, 1)]))
        self.write("bad.mtx", market(2, 2, [(0, 2, 1)]))
        self.write("cut.gz", gzip.compress(market(9999, 1, [(i, 0, i) for i in range(9999)]).encode())[:-4])
        self.write("liar.gz", gzip.compress(b"%%MatrixMarket matrix coordinate real general\n9 9 9000000000000\n"))
        for arguments, words in (
            (["bad.mtx", "--write-y", "y.txt"], "bad.mtx, line 3: the column"),
            (["cut.gz"], "damaged or truncated"),
            (["liar.gz"], "the file ends after 0"),
            (["none.mtx"], "cannot read none.mtx"),
            ([""], "cannot read"),
            (["a.mtx", "--value_type=half"], "--value_type"),
            (["a.mtx", "--repeats", "0"], "--repeats"),
            (["a.mtx", "--write-y", "./a.mtx"], "would replace a.mtx"),
            (["a.mtx", "--write-y", "benchmark_output.log"], "would replace"),
            (["a.mtx", "--write-y", "no/y.txt"], "cannot write no/y.txt"),
        ):
            with self.subTest(arguments):
                self.assert_refused(["spmv", *arguments], words)
        (self.folder / "benchmark_output.log").mkdir()
        self.assert_refused(["spmv", "a.mtx", "--write-y", "y.txt"], "cannot append to benchmark_output.log")

    def test_gpu_is_never_replaced_by_the_cpu(self):
        self.write("a.mtx", market(2, 2, [(0, 0, 1)]))
        self.assertIn("Running on the CPU", self.spmv("a.mtx", "--device=cpu").stdout)
        if "Cuda" in self.bitkin("info").stdout:
            self.assertIn("Running on Device 0", self.spmv("a.mtx", "--device=0").stdout)
        else:
            self.assert_refused(["spmv", "a.mtx", "--device=0"], "build bitkin on a Kokkos that has one", status=1)


@unittest.skipUnless((SHARED / "data" / "matrices").is_dir(), "the public matrices are absent")
class PublicMatrices(SpmvTest):
    def test_real_matrices(self):
        for name, count, refused in (
            ("cryg2500.mtx", 12349, []),
            ("cavity14.mtx", 76367, []),
            ("bcsstk13.mtx", 83883, ["DIA"]),
            ("bayer10.mtx", 94926, ["DIA"]),
            ("ca-CondMat.mtx", 186936, ["DIA", "ELL"]),
            ("p2p-Gnutella31.mtx", 147892, ["DIA", "ELL"]),
            ("rajat01.mtx", 43250, ["DIA", "ELL"]),
            ("Groebner_id2003_aug.mtx", 173670, ["DIA", "ELL"]),
            ("nos5.mtx.gz", 5172, []),
        ):
            path = SHARED / "data" / "matrices" / name
            text = (gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()).decode()
            size, *lines = [line.split() for line in text.splitlines() if line.strip() and line[0] != "%"]
            entries = [(int(i) - 1, int(j) - 1, float(value[0]) if value else 1) for i, j, *value in lines]
            if "symmetric" in text.partition("\n")[0]:
                entries += [(j, i, value) for i, j, value in entries if i != j]
            expected, sizes = product(int(size[0]), entries)
            for precision, tolerance in (("float", 1e-5), ("double", 1e-13)):
                with self.subTest(name, precision=precision):
                    output = self.spmv(path, f"--value_type={precision}", "--write-y", "y.txt").stdout
                    self.assertIn(f" and {count} entries", output)
                    self.assertEqual(re.findall("Refusing to convert to (.*) format", output), refused)
                    errors = [abs(a - b) / (s + 1e-30) for a, b, s in zip(self.y(), expected, sizes)]
                    self.assertEqual(len(errors), len(expected))
                    self.assertTrue(all(error < tolerance for error in errors), max(errors))

    def test_complex_matrix(self):
        self.assert_refused(["spmv", str(SHARED / "data" / "matrices" / "young1c.mtx")], "line 1", "complex")
