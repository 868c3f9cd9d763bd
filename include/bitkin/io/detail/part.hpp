#pragma once

#include <bitkin/core/index.hpp>

#include <string>

namespace bitkin::io {

/// Part `number`, counted from 1, of a job array of `count` parts. A count of 0 means that the job is not split.
struct Part {
  Index number = 0;
  Index count = 0;

  bool is_first() const { return number <= 1; }
  /// The suffix of this part's file names.
  std::string suffix() const { return count == 0 ? "" : '.' + std::to_string(number); }
};

/// floor(whole * number / count), for counts below 2^31.
inline Index share_of(Index whole, Index number, Index count) {
  return whole / count * number + whole % count * number / count;
}

}  // namespace bitkin::io
