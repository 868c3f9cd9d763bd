#pragma once

#include <bitkin/core/genotype_array.hpp>
#include <bitkin/io/checks.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>

namespace bitkin::python {

namespace nb = nanobind;

/// The settings of one call, and what it has to report. Python reads `progress` from another thread while it runs.
class Call final : public io::Messages {
 public:
  Call(GrmDevice device, int gpu, int threads);

  using Messages::note;
  using Messages::warn;
  void note(std::string const& text) override { notes.push_back(text); }
  void warn(std::string const& text) override { warnings.push_back(text); }

  int threads() const { return device_.threads; }
  DeviceOptions const& device() const { return device_; }

  /// Options with this call's device and progress.
  template <class Options>
  Options options() {
    Options own;
    static_cast<DeviceOptions&>(own) = device_;
    own.progress = [this](double share) { report(share); };
    return own;
  }

  /// Throws Interrupted after Ctrl-C.
  void report(double share);

  std::atomic<double> progress{0};
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

 private:
  DeviceOptions device_;
};

/// The execution space for the calling thread. The first call initializes Kokkos.
AnySpace space();

/// Returns work(), which runs without the GIL.
template <class Work>
auto without_gil(Work const& work) {
  nb::gil_scoped_release const released;
  return work();
}

struct Genotypes {
  io::FilteredData data;
  /// What the rows point to, unless they are read on demand.
  std::shared_ptr<void const> memory;
  /// The GPU that holds them, or -1.
  int gpu = -1;

  /// For the analyses that the host takes part in.
  OwnedGenotypes on_host() const { return bitkin::on_host({data.genotypes, memory}); }
};

void bind_call(nb::module_& module);
void bind_genotypes(nb::module_& module);
void bind_files(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_analyses(nb::module_& module);
void bind_simulation(nb::module_& module);

}  // namespace bitkin::python
