#pragma once

#include "app/batch/batch_flags.hpp"
#include "app/cli/device_flags.hpp"
#include "app/cli/input_flags.hpp"

#include <bitkin/io/grm_files.hpp>
#include <bitkin/worklets/derived_grm.hpp>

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
  bool leaves_one_out = false;
  /// --dc, or -1.
  Index compensation = -1;

  BatchFlags batch;
  bool dry_run = false;

  /// The flags that are copied to the options unchanged.
  GrmOptions tuning;

  /// gcta for the dominance matrix.
  GrmMethod method() const;
  bool is_dominance() const { return method_name == "dominance"; }
  bool is_derived() const { return is_dominance() || leaves_one_out || input.filters.x_only; }
  GrmOptions options(CommonFlags const& common) const;
  /// Throws an InputError for flags that do not go together.
  io::GrmFileFormat format() const;
  /// The format's name with all applicable modifiers, including defaults.
  std::string format_name() const;
};

void declare(CLI::App& parser, GrmFlags& flags);

}  // namespace bitkin::app
