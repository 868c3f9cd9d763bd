#pragma once

#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/any_space.hpp>

namespace bitkin::bench {

enum class Action { none, read, write, update };

/// An array starts on the host or unallocated. A worklet acts on it, and then the host does.
struct Scenario {
  char const* name;
  bool starts_on_host;
  Action on_device;
  Action on_host;
  /// The expected numbers of transfers.
  Index uploads;
  Index downloads;
};

inline constexpr Scenario scenarios[] = {
    {"ContToExecRead", true, Action::read, Action::none, 1, 0},
    {"ContToExecWrite", true, Action::write, Action::none, 0, 0},
    {"ContToExecReadWrite", true, Action::update, Action::none, 1, 0},
    {"RoundTripRead", true, Action::read, Action::read, 1, 0},
    {"RoundTripReadWrite", true, Action::update, Action::update, 1, 1},
    {"ExecToContRead", false, Action::write, Action::read, 0, 1},
    {"ExecToContWrite", false, Action::write, Action::write, 0, 1},
    {"ExecToContReadWrite", false, Action::write, Action::update, 0, 1},
};

/// An ArrayHandle; mirror Views with deep_copy; pinned memory with cudaMemcpyAsync.
enum class Method { bitkin, kokkos, pinned };

struct TransferSetup {
  AnySpace space;
  int threads;
  Method method;
  Index count;
};

Trial scenario_trial(TransferSetup const& setup, Scenario const& scenario);

/// These time a single transfer, from or into host memory that has already been touched.
Trial upload_trial(TransferSetup const& setup);
Trial download_trial(TransferSetup const& setup);

enum class Launcher { bare, invoker, invoker_with_errors };

/// Launches a small kernel `launches` times on three arrays that are already on the device, and then waits.
Trial launch_trial(AnySpace const& where, Launcher launcher, int launches);

}  // namespace bitkin::bench
