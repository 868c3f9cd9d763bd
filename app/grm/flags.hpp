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

  BatchFlags batch;
  bool dry_run = false;

  /// The flags that go into the options as they are.
  GrmOptions tuning;

  GrmMethod method() const;
  GrmOptions options(CommonFlags const& common) const;
  /// Throws an InputError for flags that do not go together.
  io::GrmFileFormat format() const;
  /// With the modifiers that apply, given or not.
  std::string format_name() const;
};

void declare(CLI::App& parser, GrmFlags& flags);

}  // namespace bitkin::app
