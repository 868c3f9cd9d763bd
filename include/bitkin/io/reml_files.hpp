#pragma once

// The files of `bitkin reml` and `bitkin predict`, whose formats docs/reml.md gives.

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/output_files.hpp>
#include <bitkin/worklets/reml.hpp>

namespace bitkin::io {

struct PhenotypeFiles {
  std::string phenotypes;
  /// The trait is the column with this heading, or else the one with this number, from 1 after the IDs. 0 is the first
  /// that is not a .psam's parent or sex.
  std::string trait_name;
  Index trait_number = 0;
  /// Optional: categorical and numeric covariates.
  std::string factors;
  std::string covariates;
};

struct Phenotypes : RemlData {
  /// Which columns were used, and how many samples each file lost.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// As in GCTA, the numeric covariates come first, and then an indicator for each level of a factor but its first.
Phenotypes read_phenotypes(PhenotypeFiles const& files, std::vector<SampleId> const& samples);

/// The text of GCTA's .hsq. `on_liability_scale` converts the shares of a case/control trait.
std::string hsq_text(RemlResult const& result, bool with_fixed_effects = false,
                     std::optional<double> on_liability_scale = std::nullopt);
/// GCTA's .indi.blp.
void write_individual_blup(OutputFile& file, std::vector<SampleId> const& samples, RemlResult const& result,
                           int threads = 0);
/// The .ebv.tsv. If the result has only breeding values, the other columns are NA.
void write_breeding_values(OutputFile& file, std::vector<SampleId> const& samples, RemlResult const& result,
                           int threads = 0);
/// GCTA's .snp.blp, and the .snp.freq that belongs to it.
void write_effects(OutputFile& effects, OutputFile& frequencies, VariantTable const& variants, RemlResult const& result,
                   int threads = 0);

/// The name of the .snp.freq beside a .snp.blp.
std::string frequency_path_of(std::string const& effects_path);

struct StoredEffects {
  VariantTable variants;
  VariantEffects model;
};

/// Reads both files. Only polymorphic variants are returned.
StoredEffects read_effects(std::string const& path);

}  // namespace bitkin::io
