#pragma once

#include "app/cli/reporter.hpp"
#include "app/grm/flags.hpp"

namespace bitkin::app {

/// The filtered data without its tables of variants and parents, whose memory would count against --memory.
struct GrmInput : io::FilteredData {
  /// Empty unless this run writes it.
  std::string snplist;
  /// One for each matrix.
  std::vector<std::string> prefixes;
  /// For --loco, each variant's index among the prefixes.
  std::vector<int> chromosome_of;
  /// For --xchr.
  std::vector<bool> is_male;
};

GrmInput read_grm_input(Reporter& reporter, GrmFlags const& flags, int threads, Index memory);

}  // namespace bitkin::app
