import pickle

import bitkin
import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import COHORT, POPULATIONS, as_integers, random_calls

LAYOUTS = {
    "rows": lambda a: a,
    "columns": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "spaced": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "swapped bytes": lambda a: a.astype(a.dtype.newbyteorder()),
    "in records": lambda a: np.rec.fromarrays([np.zeros(a.shape, np.int8), a])["f1"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "g"])
def test_any_type_and_strides(dtype, layout):
    kind = np.dtype(dtype).kind
    for seed, shape in enumerate([(2, 1), (3, 1025), (1027, 5), (261, 259)]):
        calls = random_calls(*shape, missing=0 if kind == "u" else 0.05, seed=seed)
        array = calls.astype(dtype) if kind == "f" else as_integers(calls, dtype)
        genotypes = bitkin.Genotypes(LAYOUTS[layout](array))
        assert genotypes.shape == shape and not genotypes.has_dosages
        assert_array_equal(genotypes.to_numpy(), as_integers(calls))
        assert_array_equal(genotypes.to_numpy(float), calls)


def test_fractions_are_dosages():
    dosages = np.array([[0.25, 2, np.nan], [1.0625, -1, 0]])
    genotypes = bitkin.Genotypes(dosages)
    assert genotypes.has_dosages
    assert_array_equal(genotypes.to_numpy(), [[0.25, 2, np.nan], [1.0625, np.nan, 0]])
    assert_array_equal(genotypes.to_numpy(int), [[-1, 2, -1], [1, -1, 0]])


def test_minus_one_without_a_two_needs_a_coding():
    array = [[-1, 0], [1, 1]]
    with pytest.raises(ValueError, match="give the coding"):
        bitkin.grm(array)
    for coding, calls in {"-1/0/1": [[0, 1], [2, 2]], "0/1/2": array, "0/1": [[-1, 0], [2, 2]]}.items():
        assert_array_equal(bitkin.Genotypes(array, coding=coding).to_numpy(), calls)


def test_masked_values_and_frames():
    assert_array_equal(bitkin.Genotypes(np.ma.masked_equal([[9, 2]], 9)).to_numpy(), [[-1, 2]])
    frame = pandas.DataFrame({"rs1": [2, None], "rs2": [0, 1]}, ["ewe", "ram"], dtype="Int8")
    genotypes = bitkin.Genotypes(frame)
    assert_array_equal(genotypes.to_numpy(), [[2, 0], [-1, 1]])
    assert (list(genotypes.samples), list(genotypes.variants)) == (["ewe", "ram"], ["rs1", "rs2"])


@pytest.mark.parametrize(
    ("array", "keywords", "message"),
    [
        ([[0, 3]], {}, "sample 0, variant 1 .* 3"),
        ([[0], [-9]], {}, "sample 1, variant 0 .* -9"),
        ([[np.inf]], {}, "inf"),
        ([[2**32 + 1]], {}, "value"),
        ([[2]], {"coding": "-1/0/1"}, "expected -1 to 1"),
        ([[2]], {"coding": "012"}, "coding is '012'"),
        ([0, 1], {}, "shape"),
        (np.zeros((0, 4)), {}, "0 samples"),
        (np.broadcast_to(np.int8(1), (2**25, 2**20)), {}, "expected 1 to"),
        ([["A"]], {}, "real numbers"),
        ([[1j]], {}, "real numbers"),
        (None, {}, "real numbers"),
        ([[1]], {"samples": ["a", "b"]}, "2 IDs for 1 samples"),
        ([[1]], {"positions": [-5]}, "position -5"),
        ([[1]], {"positions": [0.5]}, "whole numbers"),
        ([[1, 1, 1]], {"chromosomes": ["1", "X", "MT"]}, "not autosomes: X, MT"),
        ("cohort.bed", {}, "bitkin.read"),
        ([[1]], {"threads": 0}, "threads"),
    ],
)
def test_bad_arrays_are_refused(array, keywords, message):
    with pytest.raises(ValueError, match=message):
        bitkin.Genotypes(array, **keywords)


def test_what_cannot_fit_is_a_memory_error():
    with pytest.raises(MemoryError):
        bitkin.Genotypes(np.broadcast_to(np.int8(1), (2**24, 2**26)))
    with pytest.raises(MemoryError, match="relationships of 3000000 samples"):
        bitkin.grm(np.ones((3_000_000, 1), np.int8))


def test_genotypes_do_not_follow_their_array():
    array = np.array([[0.5, 2]])
    genotypes = bitkin.Genotypes(array)
    array[:] = 0
    assert_array_equal(genotypes.to_numpy(), [[0.5, 2]])
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(genotypes)


def test_subsets_by_id_position_and_mask():
    calls = as_integers(random_calls(70, 9))
    genotypes = bitkin.Genotypes(calls, samples=[f"s{i}" for i in range(70)])
    part = genotypes.subset(["s69", "s3"], np.arange(9) % 2 == 0).subset(variants=[-1, 0])
    assert (list(part.samples), list(part.variants)) == (["s3", "s69"], ["0", "8"])
    assert_array_equal(part.to_numpy(), calls[np.ix_([3, 69], [0, 8])])
    for wanted in (["s70"], [70], [True], []):
        with pytest.raises(ValueError):
            genotypes.subset(wanted)


def test_a_bed_is_read_as_its_bytes_say():
    genotypes = bitkin.read(COHORT)
    codes = np.fromfile(f"{COHORT}.bed", np.uint8, offset=3)[:, None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3
    assert_array_equal(genotypes.to_numpy(), np.array([2, -1, 1, 0])[codes.reshape(2000, 100).T])
    fam, bim = (np.loadtxt(f"{COHORT}.{kind}", str) for kind in ("fam", "bim"))
    assert_array_equal(np.c_[genotypes.families, genotypes.samples], fam[:, :2])
    assert_array_equal(np.c_[genotypes.chromosomes, genotypes.variants, genotypes.alleles], bim[:, [0, 1, 4, 5]])
    assert_array_equal(genotypes.positions, bim[:, 3].astype(int))


@pytest.mark.parametrize(("flag", "path"), [("--bfile", COHORT), ("--vcf", POPULATIONS)])
def test_filters_are_the_commands(command, flag, path):
    command("grm", flag, path, *["--maf", "0.2", "--geno", "0.02", "--not-chr", "2", "--write-snplist", "--out", "g"])
    genotypes = bitkin.read(path, maf=0.2, geno=0.02, not_chr=2)
    assert_array_equal(genotypes.variants, np.loadtxt("g.snplist", str))
    assert_allclose(bitkin.grm(genotypes), bitkin.read_grm("g").matrix, atol=1e-6)


def test_bad_files_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        bitkin.read("absent.vcf")
    (tmp_path / "broken.vcf").write_bytes(b"\xff\xfe not a VCF")
    with pytest.raises(ValueError, match="broken.vcf"):
        bitkin.read("broken.vcf")
    with pytest.raises(ValueError, match="maf"):
        bitkin.read(COHORT, maf=7)
    with pytest.raises(TypeError, match="mfa"):
        bitkin.read(COHORT, mfa=0.1)


def test_labels_as_other_tools_give_them():
    index = pandas.MultiIndex.from_tuples([("f", b"a"), ("g", b"a")])
    genotypes = bitkin.Genotypes(pandas.DataFrame([[0, 1], [2, 1]], index), chromosomes=[1.0, 2.0])
    assert (list(genotypes.families), list(genotypes.samples)) == (["f", "g"], ["a", "a"])
    assert list(genotypes.chromosomes) == ["1", "2"]
    assert list(bitkin.pca(genotypes, 1).to_pandas().index) == [("f", "a"), ("g", "a")]


def test_subsets_of_numeric_ids_are_never_guessed():
    genotypes = bitkin.Genotypes(np.ones((5, 2)), samples=range(1, 6))
    marks = pandas.Series([True, False, True], pandas.Index([5, 1, 2], name="id"))
    for wanted in (marks, {"2", "5"}, slice(1, None, 3)):
        assert list(genotypes.subset(wanted).samples) == ["2", "5"]
    for wanted, message in (([1, 2], "IDs or positions"), ([0, 1, 1, 0, 0], "repeat")):
        with pytest.raises(ValueError, match=message):
            genotypes.subset(wanted)


@pytest.mark.parametrize("name", ["chr", "keep", "extract"])
def test_an_empty_list_does_not_mean_all(name):
    with pytest.raises(ValueError, match=f"{name} is empty"):
        bitkin.read(COHORT, **{name: []})
