#include "io/checks/examples.hpp"

#include <bitkin/io/checks.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin::io {
namespace {

/// A fully inbred line has 2, and a sample that is heterozygous throughout about 0.5 or less.
constexpr double min_usual_diagonal = 0.5;
constexpr double max_usual_diagonal = 2;

std::string counted(Index count, char const* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? " has" : "s have");
}

void report_variants(Messages& messages, GrmMethod method, GenotypeSource const& genotypes, GrmSummary const& summary) {
  Index const constant = genotypes.num_variants - summary.polymorphic_variants;
  if (constant > 0 && is_weighted(method)) {
    messages.note("{} variants are monomorphic or have no calls; {}", constant,
                  method == GrmMethod::gcta ? "gcta leaves them out." : "plink counts their calls in N.");
  }
  if (summary.missing_calls == 0) return;
  double const calls = static_cast<double>(summary.samples_read) * static_cast<double>(genotypes.num_variants);
  std::string const missing = fmt::format(
      "{} missing calls ({}){}", summary.missing_calls, percent(summary.missing_calls, calls),
      summary.samples_read < genotypes.num_samples ? fmt::format(" of the first {} samples", summary.samples_read)
                                                   : "");
  if (method == GrmMethod::raw) {
    messages.warn(missing + " count as 0 copies under --method raw; centered and vanraden take the variant's mean.");
  } else {
    messages.note(missing + (counts_pair_by_pair(method) ? " were left out pair by pair."
                                                         : " were taken as their variant's mean."));
  }
}

void warn_of_samples(Messages& messages, GrmMethod method, FilteredData const& data, GrmSummary const& summary) {
  std::vector<SampleId> const& samples = data.samples;
  GrmSurvey const& survey = summary.survey;
  // Methods that do not count pair by pair have no per-sample call counts, so use a diagonal of 0 as the sign.
  bool const enough_are_missing = summary.missing_calls >= data.genotypes.num_variants;
  auto const name = [&](Index sample) { return quoted_text(samples[sample].name()); };
  // These indices, like the survey's, are relative to the first row.
  std::vector<Index> uncalled;
  std::vector<Index> unusual;
  for (Index s = 0; s < summary.rows.size(); ++s) {
    double const own = survey.diagonal[s];
    if (counts_pair_by_pair(method) ? survey.calls[s] == 0 : own == 0 && enough_are_missing) {
      uncalled.push_back(s);
    } else if (is_weighted(method) && (own < min_usual_diagonal || own > max_usual_diagonal)) {
      unusual.push_back(s);
    }
  }
  char const* const undefined = method == GrmMethod::plink || method == GrmMethod::king ? "NaN" : "0";
  if (auto const count = static_cast<Index>(uncalled.size()); count > 0) {
    messages.warn("{}{}: {}; --mind leaves such samples out", counted(count, "sample"),
                  counts_pair_by_pair(method)
                      ? fmt::format(" no calls at the variants used, and so entries of {}", undefined)
                      : " only entries of 0, as with no calls",
                  examples(count, [&](Index i) { return name(summary.rows.begin + uncalled[i]); }));
  }
  if (Index const count = survey.pairs_without_shared_calls; count > 0) {
    auto const pair = [&](Index i) {
      GrmPair const& both = survey.examples_without_shared_calls[i];
      return name(both.column) + " with " + name(both.row);
    };
    messages.warn("{} no call in common, and so an entry of {}: {}", counted(count, "pair"), undefined,
                  examples(count, pair, static_cast<Index>(survey.examples_without_shared_calls.size())));
  }
  if (auto const count = static_cast<Index>(unusual.size()); count > 0) {
    auto const distance = [&](Index s) { return std::abs(std::log(survey.diagonal[s])); };
    std::stable_sort(unusual.begin(), unusual.end(), [&](Index a, Index b) { return distance(a) > distance(b); });
    auto const with_value = [&](Index i) {
      return fmt::format("{} ({:.3g})", name(summary.rows.begin + unusual[i]), survey.diagonal[unusual[i]]);
    };
    messages.warn(
        "{} a diagonal far from 1, outside {:g} to {:g}: {}; rare variants (see --maf), other ancestry, inbreeding or "
        "a bad sample can cause that",
        counted(count, "sample"), min_usual_diagonal, max_usual_diagonal, examples(count, with_value));
  }
}

}  // namespace

void report_grm(Messages& messages, GrmMethod method, FilteredData const& data, GrmSummary const& summary) {
  report_variants(messages, method, data.genotypes, summary);
  warn_of_samples(messages, method, data, summary);
  if (method == GrmMethod::king && summary.survey.least < -2) {
    messages.warn("some kinships are far below 0, because KING is not meant for inbred samples; --method gcta is.");
  }
}

}  // namespace bitkin::io
