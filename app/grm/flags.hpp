#pragma once

#include "app/batch/batch_flags.hpp"
#include "app/cli/device_flags.hpp"
#include "app/cli/input_flags.hpp"

#include <bitkin/io/grm_files.hpp>

namespace bitkin::app {

/// The flags of `bitkin grm`.
struct GrmFlags {
  InputFlags input;
  DeviceFlags device;

  std::string method_name = "gcta";
  std::string out;
  /// The format's name and its modifiers.
  std::vector<std::string> format_words;
  std::optional<double> cutoff;
  double ridge = 0;
  bool inverts = false;

  BatchFlags batch;
  bool dry_run = false;

  /// The flags that are copied to the options unchanged.
  GrmOptions tuning;

  GrmMethod method() const;
  GrmOptions options(CommonFlags const& common) const;
  /// Throws an InputError for flags that do not go together.
  io::GrmFileFormat format() const;
  /// The format's name with all applicable modifiers, including defaults.
  std::string format_name() const;
};

void declare(CLI::App& parser, GrmFlags& flags);

}  // namespace bitkin::app
