#pragma once

// A run that is told to stop removes its partial files first. These are called once each, in this order.

#include <bitkin/io/output_files.hpp>

namespace bitkin::app {

/// Holds back the signals with which users and schedulers stop a run, while the files are being created.
void defer_signals();

/// From now on those signals, and one that was held back, remove the files' temporary copies and end the process.
void remove_on_signal(io::OutputFiles const& files);

/// Ignores them from now on: the files are about to take their final names.
void finish_despite_signals();

}  // namespace bitkin::app
