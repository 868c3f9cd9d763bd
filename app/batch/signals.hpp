#pragma once

// The signals with which users and schedulers stop a run.

#include <bitkin/io/output_files.hpp>

namespace bitkin::app {

/// From now on they are only noted.
void defer_signals();
/// The last that has come since then, or 0.
int deferred_signal();
/// Such as "SIGTERM".
char const* signal_name(int signal);

// A run without a Supervisor calls these after defer_signals, once each and in this order.

/// From now on those signals, and one that was held back, remove the files' temporary copies and end the process.
void remove_on_signal(io::OutputFiles const& files);

/// Ignores them from now on: the files are about to take their final names.
void finish_despite_signals();

}  // namespace bitkin::app
