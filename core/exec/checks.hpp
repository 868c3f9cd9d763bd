#pragma once

#include <bitkin/core/errors.hpp>

namespace bitkin::detail {

inline void require_between(char const* what, Index value, Index least, Index most) {
  if (value < least || value > most) throw InputError("{} is {}; expected {} to {}", what, value, least, most);
}

inline void require_probability(char const* what, double value) {
  if (!(value >= 0 && value <= 1)) throw InputError("{} is {:.15g}; expected 0 to 1", what, value);
}

}  // namespace bitkin::detail
