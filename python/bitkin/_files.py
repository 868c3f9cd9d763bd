"""Reads genotypes and GCTA's matrices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from bitkin import _arrays, _core
from bitkin._arrays import Texts
from bitkin._calls import Options, choice, real, run, whole
from bitkin._genotypes import CODINGS, Coding, Genotypes
from bitkin._labels import texts_of
from bitkin._relationships import scipy_matrix

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Chromosomes = str | int | Iterable[str | int]


def _path(path: Path | None) -> str:
    text = "" if path is None else os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"the path {text!r} has a null character")
    return text


def _paths(paths: Paths) -> list[str]:
    return [_path(paths)] if isinstance(paths, str | bytes | os.PathLike) else [_path(path) for path in paths]


def _codes(chromosomes: Chromosomes) -> list[str]:
    is_one = isinstance(chromosomes, str) or not isinstance(chromosomes, Iterable)
    return texts_of([chromosomes] if is_one else chromosomes)  # type: ignore[arg-type]


def read(
    path: Paths,
    *,
    chr: Chromosomes | None = None,
    not_chr: Chromosomes = (),
    autosome: bool = False,
    snps_only: bool | Literal["just-acgt"] = False,
    from_bp: float | None = None,
    to_bp: float | None = None,
    extract: Paths | None = None,
    exclude: Paths = (),
    thin_count: int = 0,
    seed: int = 0,
    keep: Paths | None = None,
    remove: Paths = (),
    mind: float | None = None,
    geno: float | None = None,
    hwe: float | None = None,
    midp: bool = False,
    keep_fewhet: bool = False,
    read_freq: Path | None = None,
    nonfounders: bool = False,
    maf: float | None = None,
    max_maf: float | None = None,
    mac: float | None = None,
    set_all_var_ids: str = "",
    update_sex: Path | None = None,
    chr_set: int | None = None,
    hard_calls: bool = False,
    hard_call_threshold: float | None = None,
    dosage: Literal["DS", "GP", "HDS"] | None = None,
    vcf_half_call: Literal["missing", "haploid", "reference", "error"] = "missing",
    vcf_min_dp: float | None = None,
    vcf_min_gq: float = 0,
    ref: Literal["first", "last"] | None = None,
    sample: Path | None = None,
    table_rows: Literal["samples", "variants"] | None = None,
    table_coding: Coding | None = None,
    table_missing: str = "",
    **options: Unpack[Options],
) -> Genotypes:
    """Opens a PLINK prefix, or a .bed, .pgen, .vcf, .bcf, .bgen, .ped, .raw, .traw, .csv or .tsv file.

    Several prefixes, VCFs or BGEN files with the same samples are concatenated. Binary files are read on demand, and
    must not change while the genotypes are in use. Variants on X, Y and MT are left out.

    The keywords are the command's flags, most of which are plink2's. extract, exclude, keep and remove name files of
    IDs; Genotypes.subset takes the IDs themselves. chr_set is the species' number of autosomes. dosage is the field of
    a VCF, ref says which allele of a BGEN variant is REF, and sample is a BGEN file's .sample or a .ped's .map.
    """
    paths = [re.sub(r"\.(bim|fam|pvar|psam)$", "", own) if os.path.isfile(own) else own for own in _paths(path)]
    if not paths:
        raise ValueError("the list of paths is empty")
    autosomes = 0 if chr_set is None else whole("chr_set", chr_set, 1, 9999)
    files = _core.input_named(paths[0], autosomes)
    for other in paths[1:]:
        files.append(_core.input_named(other, autosomes))
    files.companion = _path(sample) or files.companion
    files.hard_calls, files.hard_call_threshold = bool(hard_calls), hard_call_threshold
    files.vcf.half_call = choice("vcf_half_call", vcf_half_call, _core.HalfCall)
    files.vcf.min_dp = None if vcf_min_dp is None else whole("vcf_min_dp", vcf_min_dp, 0, 10**9)
    files.vcf.min_gq = whole("vcf_min_gq", vcf_min_gq, 0, 10**9)
    files.table.missing = str(table_missing)
    if dosage is not None:
        files.vcf.dosage = choice("dosage", dosage, _core.DosageField)
    if ref is not None:
        files.bgen_reference = choice("ref", ref, _core.BgenReference)
    if table_rows is not None:
        files.table.rows = choice("table_rows", table_rows, _core.TableRows)
    if table_coding is not None:
        files.table.coding = _core.TableCoding[choice("table_coding", table_coding, CODINGS)]

    filters = _core.Filters()
    filters.not_chr, filters.autosome = _codes(not_chr), bool(autosome)
    filters.exclude, filters.remove = _paths(exclude), _paths(remove)
    for name, given, read_list in (("chr", chr, _codes), ("extract", extract, _paths), ("keep", keep, _paths)):
        listed = [] if given is None else read_list(given)  # type: ignore[arg-type]
        if given is not None and not listed:
            raise ValueError(f"{name} is empty, which would leave nothing")
        setattr(filters, name, listed)
    limits = {
        "from_bp": from_bp,
        "to_bp": to_bp,
        "mind": mind,
        "geno": geno,
        "maf": maf,
        "max_maf": max_maf,
        "mac": mac,
    }
    for name, limit in limits.items():
        setattr(filters, name, None if limit is None else real(name, limit))
    filters.thin_count, filters.seed = whole("thin_count", thin_count), whole("seed", seed, 0, 2**64 - 1)
    filters.read_freq, filters.nonfounders = _path(read_freq), bool(nonfounders)
    filters.id_template, filters.update_sex = set_all_var_ids, _path(update_sex)
    if snps_only:
        kinds = {True: _core.SnpsOnly.single_characters, "just-acgt": _core.SnpsOnly.just_acgt}
        filters.snps_only = choice("snps_only", snps_only, kinds)
    if hwe is not None:
        filters.set_hwe(real("hwe", hwe), bool(midp), bool(keep_fewhet))
    return Genotypes._of(run(lambda call: _core.read(call, files, filters), options))


@dataclass(frozen=True, eq=False)
class StoredGrm:
    """matrix is a float32 square, or for a .grm.sp a symmetric SciPy matrix."""

    matrix: Any
    samples: Texts = field(repr=False)
    families: Texts = field(repr=False)

    def to_pandas(self) -> pandas.DataFrame:
        """The dense square, with the samples as both labels."""
        import pandas

        square = self.matrix.toarray() if hasattr(self.matrix, "toarray") else self.matrix
        return pandas.DataFrame(square, pandas.Index(self.samples, name="sample"), self.samples)


def read_grm(path: Path, *, counts: bool = False, **options: Unpack[Options]) -> StoredGrm:
    """Reads GCTA's PREFIX.grm.bin, or its .grm.sp if the path says so or there is no other.

    With counts, it reads .grm.N.bin instead, which has the number of variants behind each entry.
    """
    prefix, marker, kind = _path(path).rpartition(".grm.")
    if not marker or kind not in ("bin", "N.bin", "id", "sp", "sp.gz"):
        prefix, kind = _path(path), ""
    has_only_pairs = not os.path.exists(f"{prefix}.grm.bin") and os.path.exists(f"{prefix}.grm.sp")
    if not counts and (kind.startswith("sp") or (has_only_pairs and "bin" not in kind)):
        ids, rows, columns, values = run(lambda _: _core.read_sparse_grm(prefix, kind == "sp.gz"), options)
        matrix = scipy_matrix(len(ids[0]), rows, columns, values)
    else:
        ids, matrix = run(lambda call: _core.read_dense_grm(call, prefix, bool(counts) or kind == "N.bin"), options)
    return StoredGrm(matrix, _arrays.texts(ids[0]), _arrays.texts(ids[1]))
