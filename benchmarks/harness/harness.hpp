#pragma once

// The flags, start-up and exit status that all benchmark programs share.

#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/any_space.hpp>

#include <memory>

namespace CLI {
class App;
}

namespace bitkin::bench {

struct CommonFlags {
  /// auto, cpu, gpu or an index.
  std::string device = "auto";
  int threads = 0;
  int runs = 10;
  std::string table;
  bool quick = false;

  /// The index given to --device, or -1.
  int gpu() const { return device[0] >= '0' && device[0] <= '9' ? std::stoi(device) : -1; }
  /// The argument for AnySpace::named.
  std::string space_name() const { return gpu() >= 0 ? "gpu" : device; }
};

/// One benchmark program. Its cases are made, run and destroyed while Kokkos is initialized.
class Program {
 public:
  virtual ~Program() = default;

  virtual void declare(CLI::App& app) = 0;
  /// Adds the cases, and returns the description of the setup that is printed after "bitkin VERSION; ".
  virtual std::string add_cases(CLI::App const& app, CommonFlags const& flags, Cases& cases) = 0;
  virtual void print_conclusions(Cases const& cases) const = 0;
};

int run_program(char const* name, char const* description, std::unique_ptr<Program> (*make)(), int argc, char** argv);

/// The body of main. Returns 0 if every answer was right, 2 for bad usage, and 1 otherwise.
template <class Kind>
int run_program(char const* name, char const* description, int argc, char** argv) {
  return run_program(
      name, description, []() -> std::unique_ptr<Program> { return std::make_unique<Kind>(); }, argc, argv);
}

/// Describes the device, the host threads, and Kokkos's version and execution space.
std::string describe_machine(std::string const& device_name, char const* space_name, int threads);
std::string describe_machine(AnySpace const& space, int threads);

}  // namespace bitkin::bench
