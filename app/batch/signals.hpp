#pragma once

// The signals with which users and schedulers stop a run.

#include <bitkin/io/output_files.hpp>

namespace bitkin::app {

/// From now on these signals are only recorded.
void defer_signals();
/// The most recent signal since defer_signals, or 0.
int deferred_signal();
/// Such as "SIGTERM".
char const* signal_name(int signal);

// A run without a Supervisor calls these after defer_signals, once each and in this order.

/// From now on a signal, including one already deferred, removes the temporary files and ends the process.
void remove_on_signal(io::OutputFiles const& files);

/// Ignores the signals from now on, because the files are about to take their final names.
void finish_despite_signals();

}  // namespace bitkin::app
