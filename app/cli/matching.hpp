#pragma once

#include "app/cli/reporter.hpp"

#include <bitkin/io/filters.hpp>
#include <bitkin/io/variant_matching.hpp>

namespace bitkin::app {

/// The fewest of a model's variants with which new samples can be scored.
Index fewest_matches(Index model_variants, Index components);

/// Matches the genotypes to the variants of a model that was read from `path`, and reports how many were found. Throws
/// an InputError if those are fewer than `fewest`. `frequencies` are the model's.
io::MatchedVariants match_and_report(Reporter& reporter, io::FilteredData const& data,
                                     io::VariantTable const& reference, std::vector<double> const& frequencies,
                                     std::string const& path, Index fewest, int threads);

/// Lists the first few samples, for a message.
std::string some_names(std::vector<io::SampleId> const& samples, std::vector<Index> const& which);

}  // namespace bitkin::app
