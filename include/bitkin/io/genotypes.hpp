#pragma once

// Reads genotypes from any supported file format in one call. See docs/library.md.

#include <bitkin/io/plink.hpp>
#include <bitkin/io/vcf.hpp>

namespace bitkin::io {

enum class InputFormat {
  bed,        ///< Prefixes of .bed, .bim and .fam.
  pgen,       ///< Prefixes of .pgen, .pvar or .pvar.zst, and .psam.
  file_sets,  ///< A file that lists prefixes of either kind, one per line, as for GCTA's --mbfile.
  ped,
  vcf,  ///< VCF or BCF.
  bgen,
  table,  ///< plink's .raw or .traw, or any table of allele counts.
};

/// Which allele of a BGEN variant is REF. The other one is counted, or the first if this is unknown.
enum class BgenReference { unknown, first, last };

/// What is `automatic` is inferred from the table, and is an error if it is ambiguous.
struct TableOptions {
  enum Rows { automatic_rows, samples, variants };
  /// With zero_to_one, as for inbred lines, 1 is two copies.
  enum Coding { automatic_coding, zero_to_two, minus_one_to_one, zero_to_one };

  Rows rows = automatic_rows;
  Coding coding = automatic_coding;
  /// A code for a missing call, beside NA and an empty cell.
  std::string missing;
};

/// Files of genotypes and how to read them. docs/input.md describes the flags of the same names.
struct Input {
  InputFormat format = InputFormat::bed;
  /// Several VCF or BGEN files have the same samples in any order, and several prefixes in the same order. Their
  /// variants are concatenated. The other formats take one path.
  std::vector<std::string> paths;
  /// The .sample of BGEN files, or the .map of a .ped, which by default has the name of the .ped.
  std::string companion;
  int autosomes = unknown_species;

  /// Whether to drop the dosages, once they have given the hard calls.
  bool hard_calls = false;
  /// The largest distance of a dosage from its hard call. If unset, a .pgen keeps its calls, and other files take 0.1.
  std::optional<double> hard_call_threshold;

  /// Whether to read the .pvar.zst even if there is a .pvar.
  bool vzs = false;
  VcfOptions vcf;
  BgenReference bgen_reference = BgenReference::unknown;
  TableOptions table;
};

/// Takes the format from the extension, which .gz, .bgz or .zst may follow: .vcf, .bcf, .bgen, .ped, .pgen, .bed, or
/// for a table .raw, .traw, .csv, .tsv or .txt. Any other name is the prefix of a file set. A BGEN file gets the
/// .sample of the same name, if there is one.
Input input_named(std::string const& path, int autosomes = unknown_species);

/// Opens the files. Binary files are read on demand; the genotypes of text and BCF files go to memory or `scratch`.
/// Throws an InputError if a file is missing, malformed or empty, or if the files are inconsistent.
Dataset open_genotypes(Input const& input, int threads = 0, Scratch const& scratch = {});

/// Opens input_named(path, autosomes) and applies the filters.
FilteredData read_genotypes(std::string const& path, Filters const& filters = {}, int autosomes = unknown_species);

}  // namespace bitkin::io
