"""--ridge, --inverse and --format triplets."""

from batch import BatchTest
from support import lower_triangle, random_calls, read_array, read_npy


class Inverse(BatchTest):
    def setUp(self):
        super().setUp()
        self.write_plink(random_calls(300, 200, 0))

    def triplets(self, name):
        rows = [line.split(" ") for line in self.read(name).decode().splitlines()]
        self.assertEqual([row[:2] for row in rows], [[str(i), str(j)] for i in range(1, 301) for j in range(1, i + 1)])
        return [float(row[2]) for row in rows]

    def test_a_ridge_is_on_the_diagonal_of_every_format(self):
        self.grm("--format", "npy")
        plain = read_npy(self.folder / "out.npy")
        expected = lower_triangle([[x + 0.5 * (i == j) for j, x in enumerate(row)] for i, row in enumerate(plain)])
        for words in (["npy"], ["triplets"], ["grm-bin"], ["sparse", "--cutoff", "-9"]):
            self.grm("--ridge", 0.5, "--tile", 256, "--format", *words)
        self.assertEqual(lower_triangle(read_npy(self.folder / "out.npy")), expected)
        self.assert_close(self.triplets("out.triplets"), expected, 1e-9)
        self.assert_close(read_array(self.folder / "out.grm.bin", "f"), expected, 1e-7)
        self.assert_close([float(x) for x in self.read("out.grm.sp").split()[2::3]], expected, 1e-7)

    def test_the_inverse_times_the_matrix_is_the_identity(self):
        self.grm("--ridge", 0.01, "--format", "npy", method="gcta")
        for name in ("npy", "triplets", "grm-bin", "csv"):
            said = self.grm("--ridge", 0.01, "--inverse", "--tile", 256, "--format", name, method="gcta", device="auto")
            self.assertIn("smallest eigenvalue is about 0.01.", said)
        self.assertEqual(self.read("out.inv.id"), self.read("out.id"))
        matrix, inverse = (read_npy(self.folder / name) for name in ("out.npy", "out.inv.npy"))
        for i in (0, 255, 299):
            product = [sum(a * b for a, b in zip(inverse[i], column)) for column in matrix]
            self.assert_close(product, [int(j == i) for j in range(300)], 1e-9)
        self.assert_close(self.triplets("out.inv.triplets"), lower_triangle(inverse), 1e-9)
        self.assert_close(read_array(self.folder / "out.inv.grm.bin", "f"), lower_triangle(inverse), 1e-6)

    def test_refusals(self):
        self.assert_refused(self.grm_arguments("--inverse"), "singular", "--ridge 0.01")
        self.assert_refused(self.grm_arguments("--inverse", "--format", "sparse"), "whole matrix")
        self.assert_refused(self.grm_arguments("--inverse", "--parallel", 1, 2), "whole matrix")
        self.assert_refused(self.grm_arguments("--ridge", 1, method="king"), "KING")
        # Centring alone makes the matrix singular, and rounding may leave that eigenvalue above 0.
        for seed in range(4):
            self.write_plink(random_calls(20, 200, 0, seed))
            self.assert_refused(self.grm_arguments("--inverse"), "singular")
