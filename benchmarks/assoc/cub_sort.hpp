#pragma once

#include <bitkin/core/index.hpp>

#include <functional>

namespace bitkin::bench {

/// In the current GPU's memory.
struct DevicePairs {
  int count;
  int num_keys;
  int const* keys;
  int const* values;
  int* offsets;
  int* contents;
};

/// Allocates, and returns what sorts the pairs with CUB on only the bits that keys have, finds the offsets, and waits.
std::function<void()> cub_grouping(DevicePairs const& pairs, bool by_search);

}  // namespace bitkin::bench
