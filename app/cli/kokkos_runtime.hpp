#pragma once

// Wraps everything that the command needs from Kokkos, so that the other files compile without it.

#include "app/cli/command.hpp"

namespace bitkin {
class AnySpace;
}

namespace bitkin::app {

/// Runs `work` between Kokkos's initialization and finalization. `arguments` are the program's name and Kokkos's flags.
/// A node's GPUs are assigned to its ranks round-robin.
void with_kokkos(std::vector<std::string> arguments, CommonFlags const& flags, std::function<void()> const& work);

/// Kokkos's version and execution spaces.
std::string describe_kokkos();

/// Describes the device that --device selects, and its back end. `threads` is the count to report for a CPU.
std::string describe_device(CommonFlags const& flags, int threads);

/// Kokkos's default execution space, and the one that --device names. Both are valid inside with_kokkos.
AnySpace const& default_space();
AnySpace const& named_space(CommonFlags const& flags);
bool runs_on_host(CommonFlags const& flags);

}  // namespace bitkin::app
