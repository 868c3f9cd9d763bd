import pickle

import bitkin
import numpy as np
import pandas
import pytest
import references
from numpy.testing import assert_allclose, assert_array_equal
from references import COHORT, POPULATIONS, random_calls

HERD = {"samples": 400, "variants": 1500, "generations": 14, "causal": 100, "seed": 3}


def flags(keywords):
    return [word for name, value in keywords.items() for word in (f"--{name.replace('_', '-')}", value)]


def table(path):
    return pandas.read_csv(path, sep=r"\s+")


def test_pca_is_numpys_and_the_commands(command):
    genotypes = bitkin.read(POPULATIONS, maf=0.05)
    found = bitkin.pca(genotypes, 2)
    z = references.standardized(genotypes.to_numpy(float))
    values, vectors = np.linalg.eigh(z @ z.T / z.shape[1])
    assert_allclose(found.eigenvalues, values[:-3:-1], rtol=1e-5)
    assert_allclose(found.shares, values[:-3:-1] / values.sum(), rtol=1e-5)
    assert_allclose(abs(found.eigenvectors), abs(vectors[:, :-3:-1]), atol=1e-4)
    assert_allclose(z @ found.loadings, found.eigenvectors, atol=1e-4)
    command("pca", "--vcf", POPULATIONS, "--maf", 0.05, "--pcs", 2, "--out", "p")
    written = table("p.eigenvec").set_index("#IID")
    assert list(found.to_pandas().index) == list(written.index)
    assert_allclose(found.to_pandas(), written, atol=1e-5)


def test_reml_and_predict_are_the_commands(command):
    command("simulate", *flags(HERD), "--out", "herd")
    genotypes = bitkin.read("herd")
    records = pandas.read_csv("herd.phen", sep=r"\s+", header=None)[:300]
    records.to_csv("some.phen", sep=" ", header=False, index=False)
    command(*["reml", "--bfile", "herd", "--pheno", "some.phen", "--out", "fit"])
    # A Series is matched by its IDs, in any order.
    fit = pickle.loads(pickle.dumps(bitkin.reml(genotypes, records.set_index(1)[2][::-1])))
    with open("fit.hsq") as lines:
        written = next(line.split()[1:] for line in lines if line.startswith("V(G)/Vp"))
    assert_allclose(fit.heritability, np.array(written, float), atol=2e-6)
    assert_allclose(fit.to_pandas()[["breeding_value", "reliability"]], table("fit.ebv.tsv").iloc[:, 2:4], atol=1e-4)
    young = genotypes.subset(np.arange(300, 400))
    assert_allclose(bitkin.predict(young, fit).breeding_values, fit.breeding_values[300:], atol=1e-4)
    assert_allclose(bitkin.predict(young.to_numpy(), fit).breeding_values, fit.breeding_values[300:], atol=1e-4)


@pytest.mark.parametrize("solver", ["exact", "iterative"])
def test_breeding_values_with_covariates_are_numpys(solver):
    calls = random_calls(150, 600, missing=0)[2:]
    random = np.random.default_rng(4)
    covariates = pandas.DataFrame({"age": random.normal(size=148), "pen": random.choice(list("abc"), 148)})
    y = random.normal(size=148) + covariates["age"].to_numpy()
    fit = bitkin.reml(calls, y, covariates, h2=0.4, solver=solver)
    x = np.c_[np.ones(148), covariates["age"], covariates["pen"] == "b", covariates["pen"] == "c"]
    g = 0.4 * references.grm(calls, "gcta")
    inverse = np.linalg.inv(g + 0.6 * np.eye(148))
    fixed = np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ y)
    assert list(fit.fixed_effects) == ["intercept", "age", "pen=b", "pen=c"]
    assert_allclose([effect.value for effect in fit.fixed_effects.values()], fixed, atol=1e-4)
    assert_allclose(fit.breeding_values, g @ inverse @ (y - x @ fixed), atol=1e-4)


def test_records_that_do_not_fit_are_refused():
    genotypes = bitkin.read(COHORT)
    for records, message in ((np.ones(99), "shape"), ({"nobody": 1}, "none of it"), (np.full(100, np.inf), "infinite")):
        with pytest.raises(ValueError, match=message):
            bitkin.reml(genotypes, records)


def test_an_index_of_numbers_is_never_guessed():
    herd = bitkin.simulate(**HERD)
    genotypes = bitkin.Genotypes(herd.genotypes.to_numpy(), samples=range(1, 401))
    by_id = pandas.Series(herd.phenotypes, range(1, 401))[::-1]
    for records in (pandas.Series(herd.phenotypes), pandas.Series(herd.phenotypes)[5:], by_id):
        with pytest.raises(ValueError, match="IDs or row numbers"):
            bitkin.reml(genotypes, records)
    pcs = bitkin.pca(genotypes, 2)
    expected = bitkin.reml(genotypes, herd.phenotypes, pcs.eigenvectors).heritability
    assert bitkin.reml(genotypes, by_id.rename_axis("id"), pcs.to_pandas()).heritability == expected
    with pytest.raises(ValueError, match="-9"):
        bitkin.reml(genotypes, np.r_[-9, herd.phenotypes[1:]])


def test_a_shifted_subset_is_not_matched_by_position():
    genotypes = bitkin.Genotypes(random_calls(50, 201))
    fit = bitkin.reml(genotypes.subset(variants=range(200)), np.arange(50.0), h2=0.5)
    with pytest.raises(ValueError, match="other variants"):
        bitkin.predict(genotypes.subset(variants=range(1, 201)), fit)


def test_ld_is_numpys():
    calls = bitkin.simulate(**HERD).genotypes.to_numpy(float)[:, :200]
    calls = calls[:, calls.std(axis=0) > 0]
    r = np.corrcoef(calls.T)
    assert_allclose(bitkin.ld_matrix(calls, "r"), r, atol=1e-12)
    pairs = bitkin.ld(calls, window=10, min_r2=0.05)
    first, second = np.nonzero(np.tril(np.triu(r**2 >= 0.05, 1), 9))
    assert len(first) > 10
    assert_array_equal([pairs.first, pairs.second], [first, second])
    assert_allclose(pairs.to_pandas()["r"], r[first, second])


def test_prune_and_unrelated_are_the_commands(command):
    command("simulate", *flags(HERD), "--out", "herd")
    command(*["ld", "--bfile", "herd", "--nonfounders", "--indep-pairwise", "50", "5", "0.05", "--out", "herd"])
    pruned = bitkin.prune(bitkin.read("herd"), 50, 5, 0.05, nonfounders=True)
    assert_array_equal(pruned.to_pandas().query("keep").index, np.loadtxt("herd.prune.in", str))

    command("unrelated", "--bfile", COHORT, "--out", "u")
    found = bitkin.unrelated(bitkin.read(COHORT))
    assert_array_equal(found.samples[found.keep], table("u.king.cutoff.in.id")["IID"])
    assert found.pairs()["relation"].value_counts()[["PO", "FS"]].sum() >= 170


@pytest.mark.parametrize("more", [{"select": 0.2}, {"sires": 5, "dams": 50, "select_on": "gblup"}])
def test_simulate_is_the_commands(command, more):
    keywords = {**HERD, "missing": 0.01, **more}
    command("simulate", *flags(keywords), "--pedigree", "--out", "herd")
    herd, written = bitkin.simulate(**keywords), bitkin.read("herd")
    assert_array_equal(herd.genotypes.to_numpy(), written.to_numpy())
    assert_array_equal(herd.samples, written.samples)
    assert_allclose(np.c_[herd.phenotypes, herd.genetic_values], np.loadtxt("herd.phen", usecols=(2, 3)), atol=1e-5)
    pedigree = pandas.read_csv("herd.pedigree", sep="\t")
    assert_array_equal(herd.pedigree().reset_index().fillna("0")[["sample", "father", "mother"]], pedigree.iloc[:, :3])
    summary = pandas.read_csv("herd.generations.tsv", sep="\t", index_col=0)
    assert_allclose(herd.generations(), summary, atol=1e-5)


def test_founders_keep_their_phase():
    first, second = np.zeros((20, 50), int), np.ones((20, 50), int)
    herd = bitkin.simulate(200, founders=first + second, first_haplotypes=first, generations=1, morgans=0, seed=1)
    calls = herd.genotypes.to_numpy()
    assert (calls == calls[:, :1]).all() and set(calls[:, 0]) == {0, 1, 2}


@pytest.mark.parametrize("engine", ["individuals", "counts"])
def test_drift_is_the_commands(command, engine):
    keywords = {"organisms": 501, "generations": 25, "replicates": 3, "every": 10, "engine": engine, "seed": 7}
    command("drift", *flags(keywords), "--out", "drift.tsv")
    assert_array_equal(bitkin.drift(**keywords).to_pandas(), table("drift.tsv"))
