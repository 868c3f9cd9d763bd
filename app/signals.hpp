#pragma once

#include <bitkin/io/output_files.hpp>

namespace bitkin::app {

/// From now on SIGINT, SIGTERM and SIGHUP remove the files' temporary copies before they end the process. Call it once.
void remove_on_signal(io::OutputFiles const& files);

/// Ignores those signals from now on: the files are about to take their final names.
void finish_despite_signals();

}  // namespace bitkin::app
