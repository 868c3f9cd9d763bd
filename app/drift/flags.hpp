#pragma once

#include "app/batch/batch_flags.hpp"
#include "app/cli/command.hpp"
#include "io/files/checkpoint.hpp"

#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::app {

/// The flags of `bitkin drift`.
struct DriftFlags {
  DriftOptions options;
  std::string engine = "individuals";
  std::string out = "-";
  BatchFlags batch;
};

void declare(CLI::App& parser, DriftFlags& flags);

/// Lists every setting that affects the bytes of the table.
io::Settings settings_of(DriftOptions const& options, bool on_host);

}  // namespace bitkin::app
