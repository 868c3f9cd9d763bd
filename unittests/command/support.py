"""Small PLINK file sets, a plain reference, and readers for what the command writes."""

import array
import ast
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BITKIN = os.environ.get("BITKIN", str(ROOT / "build" / "bin" / "bitkin"))
SHARED = Path(os.environ.get("BITKIN_SHARED", ROOT.parent / "shared")).resolve()
BED_CODE = {2: 0, None: 1, 1: 2, 0: 3}


def python_with_matplotlib():
    """Debian's matplotlib belongs to Debian's Python, which need not be the one that runs the tests."""
    tries = (python for python in (sys.executable, "/usr/bin/python3") if os.path.exists(python))
    has = (p for p in tries if subprocess.run([p, "-c", "import matplotlib"], capture_output=True).returncode == 0)
    return next(has, "")


def random_calls(samples, variants, missing=0.03, seed=1):
    """Returns a list of calls for each variant. None is a missing call."""
    draw = random.Random(seed).random
    return [
        [None if draw() < missing else (draw() < p) + (draw() < p) for _ in range(samples)]
        for p in (0.02 + 0.9 * draw() for _ in range(variants))
    ]


def pack(calls):
    return bytes(sum(BED_CODE[c] << 2 * f for f, c in enumerate(calls[i : i + 4])) for i in range(0, len(calls), 4))


def vcf_text(calls, ids=None):
    """Variant v is on line v + 4."""
    names = "\t".join(ids or (f"s{s}" for s in range(len(calls[0]))))
    lines = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + names,
    ]
    spelling = {0: "0/0", 1: "0/1", 2: "1/1", None: "./."}
    for v, variant in enumerate(calls):
        lines.append(f"1\t{v + 1}\tv{v}\tG\tA\t.\t.\t.\tGT\t" + "\t".join(spelling[c] for c in variant))
    return "\n".join(lines) + "\n"


def gcta_reference(calls, frequencies=None):
    """The lower triangles of G and N, by rows."""
    columns = []
    for variant, given in zip(calls, frequencies or [None] * len(calls)):
        called = [c for c in variant if c is not None]
        p = given if given is not None else sum(called) / max(2 * len(called), 1)
        if 0 < p < 1:
            columns.append([None if c is None else (c - 2 * p) / (2 * p * (1 - p)) ** 0.5 for c in variant])
    z = list(zip(*columns))
    pairs = [[a * b for a, b in zip(z[i], z[j]) if None not in (a, b)] for i in range(len(z)) for j in range(i + 1)]
    return [sum(terms) / max(len(terms), 1) for terms in pairs], [len(terms) for terms in pairs]


def reference(calls, method):
    """The lower triangle by rows."""
    columns, variance_sum = [], 0
    for variant in calls:
        called = [c for c in variant if c is not None]
        mean = 0 if method == "raw" or not called else sum(called) / len(called)
        columns.append([0 if c is None else c - mean for c in variant])
        variance_sum += mean * (1 - mean / 2)
    z = list(zip(*columns))
    divisor = variance_sum if method == "vanraden" else 1
    return [sum(a * b for a, b in zip(z[i], z[j])) / divisor for i in range(len(z)) for j in range(i + 1)]


def read_array(path, kind):
    return array.array(kind, Path(path).read_bytes())


def read_npy(path):
    data = Path(path).read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:start].decode())
    assert data[:8] == b"\x93NUMPY\x01\x00" and start % 64 == 0 and data[start - 1 : start] == b"\n"
    side = header["shape"][0]
    assert header == {"descr": "<f8", "fortran_order": False, "shape": (side, side)}
    values = array.array("d", data[start:])
    assert len(values) == side * side
    return [values[i * side : (i + 1) * side] for i in range(side)]


def lower_triangle(square):
    return [value for i, row in enumerate(square) for value in row[: i + 1]]


class CommandTest(unittest.TestCase):
    """Works in a fresh folder, with input prefix `in` and output prefix `out`."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write_plink(self, calls, chromosomes=None, positions=None):
        chromosomes = chromosomes or ["1"] * len(calls)
        positions = positions or range(1, len(calls) + 1)
        self.write("in.fam", "".join(f"f{s // 3} s{s} 0 0 {1 + s % 2} -9\n" for s in range(len(calls[0]))))
        self.write(
            "in.bim", "".join(f"{c}\tv{v}\t0.5\t{p}\tA\tG\n" for v, (c, p) in enumerate(zip(chromosomes, positions)))
        )
        self.write("in.bed", b"\x6c\x1b\x01" + b"".join(map(pack, calls)))

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def write_script(self, name, line):
        (self.folder / name).parent.mkdir(exist_ok=True)
        self.write(name, f"#!/bin/sh\n{line}\n")
        (self.folder / name).chmod(0o755)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def names(self):
        return sorted(path.name for path in self.folder.glob("out*"))

    def clear(self):
        for name in self.names():
            (self.folder / name).unlink()

    def snapshot(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def bitkin(self, *arguments, **options):
        return subprocess.run(
            [BITKIN, *arguments], cwd=self.folder, capture_output=True, text=True, check=False, **options
        )

    def grm_arguments(self, *flags, method="vanraden", bfile="in", out="out", device="cpu"):
        """Uses the CPU by default, because starting a GPU takes longer than most of these tests."""
        chosen = {"--bfile": bfile, "--method": method, "--out": out, "--device": device}
        return ["grm", *(str(word) for flag in chosen.items() if flag[1] for word in flag), *map(str, flags)]

    def grm(self, *flags, **choices):
        """Runs bitkin grm, expects success, and returns its stderr."""
        run = self.bitkin(*self.grm_arguments(*flags, **choices))
        self.assertEqual((run.returncode, run.stdout), (0, ""), run.stderr)
        return run.stderr

    def assert_one_error(self, output, *words):
        self.assertEqual(output.count("bitkin: error: "), 1, output)
        for word in words:
            self.assertIn(word, output.partition("bitkin: error: ")[2])

    def assert_refused(self, arguments, *words, status=2, **options):
        """Expects one error message that contains all the words, and no change to any file."""
        before = self.snapshot()
        run = self.bitkin(*arguments, **options)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assert_one_error(run.stderr, *words)
        self.assertEqual(self.snapshot(), before)

    def min_mib(self, command):
        """The least --memory that the command accepts. It depends on the build, since CUDA takes host memory."""
        run = self.bitkin(*command.split(), "--memory", "1")
        self.assertEqual(run.returncode, 2, run.stderr)
        self.assert_one_error(run.stderr, "--memory allows 1")
        return int(re.search(r"at least (\d+) MiB of host memory", run.stderr)[1])

    def assert_close(self, values, expected, tolerance):
        self.assertEqual(len(values), len(expected))

        def is_close(a, b):
            return abs(a - b) <= tolerance * max(1, abs(b)) if math.isfinite(b) else str(a) == str(b)

        wrong = [i for i, (a, b) in enumerate(zip(values, expected)) if not is_close(a, b)]
        self.assertEqual([(i, values[i], expected[i]) for i in wrong[:3]], [])

    def assert_grm_of(self, calls):
        self.assert_close(read_array(self.folder / "out.grm.bin", "f"), reference(calls, "vanraden"), 1e-7)

    def assert_gcta_of(self, calls, frequencies=None):
        values, counts = gcta_reference(calls, frequencies)
        self.assert_close(read_array(self.folder / "out.grm.bin", "f"), values, 1e-6)
        self.assertEqual(list(read_array(self.folder / "out.grm.N.bin", "f")), counts)

    def set_parents(self, nonfounders):
        lines = self.read("in.fam").decode().splitlines()
        self.write(
            "in.fam",
            "".join(f"{x.replace(' 0 0 ', ' 0 dam ') if s in nonfounders else x}\n" for s, x in enumerate(lines)),
        )
