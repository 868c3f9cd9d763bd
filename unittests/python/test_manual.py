"""The blocks of Python and R in the manual."""

import re
import shutil
import subprocess

import bitkin
import numpy as np
import pytest
from numpy.testing import assert_allclose
from references import COHORT, ROOT


def code_in(language, page="docs/python.md"):
    return "".join(re.findall(f"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S))


def test_the_python_runs_and_separates_the_populations(tmp_path):
    pytest.importorskip("msprime")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    names = {}
    exec(code_in("python"), names)
    assert abs(np.corrcoef(names["components"]["PC1"], names["population"])[0, 1]) > 0.9
    assert (tmp_path / "pca.png").stat().st_size > 1000


def test_the_readme(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(code_in("python", "README.md"), names)
    assert names["square"].shape == (100, 100)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="there is no R")
def test_r_reads_the_files(command):
    command("grm", "--bfile", COHORT, "--out", "cohort")
    command("grm", "--bfile", COHORT, "--format", "sparse", "--out", "cohort")
    command("pca", "--bfile", COHORT, "--out", "cohort")
    check = 'write.table(g, "g.txt"); cat(rownames(g)[100], sum(pairs$value), pcs$PC2[3])'
    name, total, pc = subprocess.check_output(["Rscript", "-"], input=code_in("r") + check, text=True).split()
    stored = bitkin.read_grm("cohort")
    assert_allclose(np.loadtxt("g.txt", skiprows=1, usecols=range(1, 101)), stored.matrix, rtol=1e-6)
    assert name == stored.samples[-1]
    expected = np.loadtxt("cohort.grm.sp")[:, 2].sum(), np.loadtxt("cohort.eigenvec", usecols=3)[2]
    assert_allclose([float(total), float(pc)], expected, rtol=1e-5)
