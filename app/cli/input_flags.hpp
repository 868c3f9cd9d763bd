#pragma once

// The input, species and filter flags of every subcommand that analyses genotypes.

#include "app/cli/reporter.hpp"

#include <bitkin/io/genotypes.hpp>

namespace bitkin::app {

struct InputFlags {
  std::string bfile;
  std::string mbfile;
  std::string vcf;
  io::VcfOptions vcf_options;
  int autosomes = io::unknown_species;
  io::Filters filters;

  /// Whichever of bfile, mbfile and vcf was given.
  std::string name() const;
  /// The files that the flags name, which no output may replace.
  std::vector<std::string> paths() const;
};

void add_input_flags(CLI::App& parser, InputFlags& flags);

/// Opens and filters the genotypes, and reports what was read and what was left out.
io::FilteredData read_input(Reporter& reporter, InputFlags const& flags, FrequencyRules const& rules, int threads,
                            io::Scratch const& scratch = {});

}  // namespace bitkin::app
