#pragma once

#include <bitkin/core/index.hpp>

#include <string>

namespace bitkin::io {

/// Job `number` of an array of `count`, from 1. With a count of 0 the job is not split.
struct Part {
  Index number = 0;
  Index count = 0;

  bool is_first() const { return number <= 1; }
  /// Of its files' names.
  std::string suffix() const { return count == 0 ? "" : '.' + std::to_string(number); }
};

/// floor(whole * number / count), for counts below 2^31.
inline Index share_of(Index whole, Index number, Index count) {
  return whole / count * number + whole % count * number / count;
}

}  // namespace bitkin::io
