#pragma once

// The input, species and filter flags of every subcommand that analyses genotypes.

#include "app/cli/reporter.hpp"

#include <bitkin/io/genotypes.hpp>

namespace bitkin::app {

struct InputFlags {
  io::Input files;
  io::Filters filters;
  bool writes_snplist = false;
  /// The prefixes of stored matrices, which take the place of the genotypes.
  std::vector<std::string> matrices;

  /// Names the input in messages.
  std::string name() const;
  /// The files that the flags name, which no output may replace.
  std::vector<std::string> paths() const;
  /// Whether opening the input reads and stores all its genotypes.
  bool is_stored() const;
};

/// With `max_matrices`, --grm is an input too.
void add_input_flags(CLI::App& parser, InputFlags& flags, int max_matrices = 0);

/// The samples of a stored matrix that pass --keep and --remove, which are reported.
io::Indices filter_samples(Reporter& reporter, io::Filters const& filters, std::vector<io::SampleId> const& samples);

/// Opens and filters the genotypes, and reports what was read and what was left out.
io::FilteredData read_input(Reporter& reporter, InputFlags const& flags, FrequencyRules const& rules, int threads,
                            io::Scratch const& scratch = {});

/// For comparing the samples of two runs or ranks.
std::uint64_t checksum_of_ids(std::vector<io::SampleId> const& samples);

/// The text of PREFIX.snplist.
std::string snplist_of(io::VariantTable const& variants);

}  // namespace bitkin::app
