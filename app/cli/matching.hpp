#pragma once

#include "app/cli/reporter.hpp"

#include <bitkin/io/filters.hpp>
#include <bitkin/io/variant_matching.hpp>

namespace bitkin::app {

/// How many of a model's variants the genotypes must have.
struct MatchesNeeded {
  Index fewest = 1;
  /// A smaller share of them brings a warning.
  double usual_share = 1;
  /// Ends the error message.
  char const* advice = "";
};

/// Matches the genotypes to the variants of a model that was read from `path`, and reports how many were found. Throws
/// an InputError if those are too few, or if many are on the other strand. `frequencies` are the model's.
io::MatchedVariants match_and_report(Reporter& reporter, io::FilteredData const& data,
                                     io::VariantTable const& reference, std::vector<double> const& frequencies,
                                     std::string const& path, MatchesNeeded const& needed, int threads);

}  // namespace bitkin::app
