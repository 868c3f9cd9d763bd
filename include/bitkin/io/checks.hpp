#pragma once

// What the commands check before and after an analysis, for programs that want the same errors and warnings.

#include <bitkin/io/filters.hpp>
#include <bitkin/io/ld_files.hpp>
#include <bitkin/io/variant_matching.hpp>
#include <bitkin/worklets/grm/summary.hpp>
#include <bitkin/worklets/pca.hpp>
#include <bitkin/worklets/relatives.hpp>
#include <bitkin/worklets/reml.hpp>

namespace bitkin::io {

/// Receives the messages for the user.
class Messages {
 public:
  virtual ~Messages() = default;

  virtual void note(std::string const& text) = 0;
  virtual void warn(std::string const& text) = 0;

  /// Overloads that format their text with fmt::format.
  template <class First, class... Rest>
  void note(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
    note(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
  template <class First, class... Rest>
  void warn(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
    warn(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
};

// Before an analysis. Each throws an InputError if the genotypes do not suit it.

/// Notes that `analysis` uses the hard calls, if there are dosages.
void note_hard_calls(Messages& messages, GenotypeSource const& genotypes, char const* analysis);
/// The same, and drops the dosages.
void use_hard_calls(Messages& messages, GenotypeSource& genotypes, char const* analysis);

/// KING divides by the smaller count of heterozygous calls in a pair, so it is undefined for inbred lines.
void require_defined_kinship(GenotypeSource const& genotypes, int threads, char const* remedy);

/// The variants that a PCA uses, which have at least one copy of each allele.
Indices variants_for_pca(Messages& messages, GenotypeSource const& genotypes, int threads);

/// The variants that windows of LD use, which are those on a known chromosome. Data without any counts as one.
Indices variants_for_ld(Messages& messages, VariantTable const& variants);

/// places_of, with a warning if the windows are in kb and there are no positions.
VariantPlaces places_for_ld(Messages& messages, VariantTable const& variants, bool uses_kb);

/// plink2's limit.
inline constexpr Index enough_founders_to_prune = 50;
/// The founders' genotypes, or with `nonfounders` everyone's.
GenotypeSource samples_for_ld(Messages& messages, GenotypeSource const& genotypes, std::vector<Sample> const& pedigree,
                              bool nonfounders, Index fewest);

/// How many of a model's variants the genotypes must have.
struct MatchesNeeded {
  Index fewest = 1;
  /// A smaller share of them brings a warning.
  double usual_share = 1;
  /// Ends the error message.
  char const* advice = "";

  static MatchesNeeded to_predict(Index variants) { return {ceil_div(variants, 2), 0.9}; }
};

/// Matches the genotypes to the variants of a model that was read from `path`, and reports how many were found. Throws
/// an InputError if those are too few, or if many are on the other strand. `frequencies` are the model's.
MatchedVariants match_and_report(Messages& messages, FilteredData const& data, VariantTable const& reference,
                                 std::vector<double> const& frequencies, std::string const& path,
                                 MatchesNeeded const& needed, int threads);

// After an analysis.

/// The summary must have a survey.
void report_grm(Messages& messages, GrmMethod method, FilteredData const& data, GrmSummary const& summary);
void report_pca(Messages& messages, PcaResult const& result, std::vector<SampleId> const& samples);
void report_fit(Messages& messages, RemlResult const& result, std::vector<SampleId> const& samples);
/// `genotypes` are those at the model's variants.
void report_prediction(Messages& messages, GenotypeSource const& genotypes, std::vector<SampleId> const& samples,
                       int threads);
void report_relatives(Messages& messages, UnrelatedOptions const& options, UnrelatedResult const& result,
                      std::vector<SampleId> const& samples);

}  // namespace bitkin::io
