#pragma once

// Small kernels on arrays of int, and a fixture for each execution space that keeps two copies even on the host.

#include "unittests/support/refusals.hpp"

#include <bitkin/core/array_handle.hpp>

namespace bitkin::test {

using Ints = ArrayHandle<int>;
using Values = std::vector<int>;

template <class T>
std::vector<T> values_of(ArrayHandle<T> const& array) {
  auto const portal = array.read_portal();
  return {portal.begin(), portal.end()};
}

/// As "uploads/downloads".
template <class T>
std::string copies_of(ArrayHandle<T> const& array) {
  return fmt::format("{}/{}", array.traffic().uploads, array.traffic().downloads);
}

/// What a kernel reads, fetched by Kokkos and not by the array.
Values seen_on(AnySpace const& where, Ints const& array);
/// To first, first + 1, ...
void set_on(AnySpace const& where, Ints const& array, Index size, int first);
void add_on(AnySpace const& where, Ints const& array, int amount);

class SeparateCopies {
 public:
  explicit SeparateCopies(bool on = true) : before_(set_separate_copies(on)) {}
  ~SeparateCopies() { set_separate_copies(before_); }

 private:
  bool before_;
};

class OnEachSpace : public testing::TestWithParam<std::string> {
 protected:
  AnySpace const& space() const { return space_; }
  Values seen_on_device(Ints const& array) const { return seen_on(space_, array); }
  void set_on_device(Ints const& array, Index size, int first) const { set_on(space_, array, size, first); }
  void add_on_device(Ints const& array, int amount) const { add_on(space_, array, amount); }

 private:
  AnySpace space_ = AnySpace::named(GetParam());
  SeparateCopies separate_;
};

inline std::string name_of_space(testing::TestParamInfo<std::string> const& info) { return info.param; }

}  // namespace bitkin::test
