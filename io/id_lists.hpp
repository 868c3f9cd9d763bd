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
};

/// A line is FID and IID, or an IID alone, unless a header names the columns. Throws an InputError if an IID alone
/// could be one of several families.
ListMatches match_samples(std::string const& path, std::vector<Sample> const& samples);

/// Every word is an ID, unless a header names their column.
ListMatches match_variants(std::string const& path, VariantTable const& variants);

}  // namespace bitkin::io
