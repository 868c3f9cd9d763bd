#pragma once

#include <bitkin/core/errors.hpp>

namespace bitkin::detail {

inline void require_between(char const* what, Index value, Index low, Index high) {
  if (value < low || value > high) throw InputError("{} is {}; expected {} to {}", what, value, low, high);
}

inline void require_probability(char const* what, double value) {
  if (!(value >= 0 && value <= 1)) throw InputError("{} is {:.15g}; expected 0 to 1", what, value);
}

}  // namespace bitkin::detail
