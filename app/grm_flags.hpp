#pragma once

#include "batch_flags.hpp"
#include "command.hpp"

#include <bitkin/io/grm_files.hpp>
#include <bitkin/io/vcf.hpp>

namespace bitkin::app {

/// The flags of `bitkin grm`.
struct GrmFlags {
  std::string bfile;
  std::string mbfile;
  std::string vcf;
  io::VcfOptions vcf_options;
  int autosomes = io::unknown_species;
  io::Filters filters;

  std::string method_name = "gcta";
  std::string out;
  /// The format's name and its modifiers.
  std::vector<std::string> format_words;
  std::optional<double> cutoff;

  BatchFlags batch;
  /// 0 for the defaults.
  Index memory_mib = 0;
  Index device_mib = 0;
  bool dry_run = false;

  std::string kernel_name = "auto";
  /// The flags that go into the options as they are.
  GrmOptions tuning;

  /// The one that was given of bfile, mbfile and vcf.
  std::string input() const { return bfile + mbfile + vcf; }
  GrmMethod method() const;
  /// Both throw an InputError for flags that do not go together.
  io::GrmFileFormat format() const;
  GrmOptions options(CommonFlags const& common) const;
  /// With the modifiers that apply, given or not.
  std::string format_name() const;
};

void declare(CLI::App& parser, GrmFlags& flags);

}  // namespace bitkin::app
