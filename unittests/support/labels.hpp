#pragma once

#include <Kokkos_Core.hpp>

namespace bitkin::test {

/// From now on a test fails if it meets a kernel, View or region whose label is not bitkin's, a test's or Kokkos's own.
/// Call it before Kokkos is initialized.
void watch_labels();

/// For a test that sets callbacks of Kokkos Tools: puts the earlier ones back.
class OwnCallbacks {
 public:
  OwnCallbacks() = default;
  ~OwnCallbacks() { Kokkos::Tools::Experimental::set_callbacks(earlier_); }
  OwnCallbacks(OwnCallbacks const&) = delete;
  OwnCallbacks& operator=(OwnCallbacks const&) = delete;

 private:
  Kokkos::Tools::Experimental::EventSet earlier_ = Kokkos::Tools::Experimental::get_callbacks();
};

}  // namespace bitkin::test
