#pragma once

#include <bitkin/core/errors.hpp>

#include <iomanip>

namespace bitkin::drift_detail {

inline void require_between(char const* what, Index value, Index least, Index most) {
  if (value < least || value > most) throw InputError(concat(what, " is ", value, "; expected ", least, " to ", most));
}

inline void require_probability(char const* what, double value) {
  if (!(value >= 0 && value <= 1))
    throw InputError(concat(what, " is ", std::setprecision(15), value, "; expected 0 to 1"));
}

}  // namespace bitkin::drift_detail
