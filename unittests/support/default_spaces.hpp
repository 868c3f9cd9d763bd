#pragma once

#include "unittests/support/arrays.hpp"

namespace bitkin::test {

/// Runs a test on Kokkos's default space and on its default for the host.
class OnDefaultSpaces : public testing::TestWithParam<std::string> {
 public:
  static std::vector<std::string> names() {
    std::vector<std::string> both{Kokkos::DefaultExecutionSpace::name(), Kokkos::DefaultHostExecutionSpace::name()};
    both.resize(both[0] == both[1] ? 1 : 2);
    return both;
  }

 protected:
  template <class Body>
  static void on_space(Body const& body) {
    if (GetParam() == Kokkos::DefaultExecutionSpace::name()) return body(Kokkos::DefaultExecutionSpace());
    body(Kokkos::DefaultHostExecutionSpace());
  }
};

}  // namespace bitkin::test
