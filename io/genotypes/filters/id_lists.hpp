#pragma once

// Lists of samples or variants, as plink2 takes them or a spreadsheet saves them.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

struct ListMatches {
  /// One flag per sample or variant.
  std::vector<bool> listed;
  Index ids = 0;
  Index unmatched = 0;
  /// Includes the line number, for messages.
  std::string first_unmatched;

  void count(std::string_view id, Index line, bool is_matched);
};

// Both functions throw an InputError if a list has two interpretations that select different entries, or matches only
// under a non-standard interpretation.

/// A line is FID and IID, or an IID alone, unless a header names the columns.
ListMatches match_samples(std::string const& path, std::vector<Sample> const& samples);

/// Every word is an ID, unless a header names their column.
ListMatches match_variants(std::string const& path, VariantTable const& variants);

}  // namespace bitkin::io
