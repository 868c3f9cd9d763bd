#pragma once

// Lists of samples or variants, as plink2 takes them or a spreadsheet saves them.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

struct ListMatches {
  /// For each sample or variant.
  std::vector<bool> listed;
  Index ids = 0;
  Index unmatched = 0;
  /// With its line, for messages.
  std::string first_unmatched;

  void count(std::string_view id, Index line, bool is_matched);
};

// Both throw an InputError if a list can be read in two ways that choose differently, or matches only in another way.

/// A line is FID and IID, or an IID alone, unless a header names the columns.
ListMatches match_samples(std::string const& path, std::vector<Sample> const& samples);

/// Every word is an ID, unless a header names their column.
ListMatches match_variants(std::string const& path, VariantTable const& variants);

}  // namespace bitkin::io
