#pragma once

#include <bitkin/core/index.hpp>

#include <functional>

namespace bitkin::bench {

/// The pointers are to the current GPU's memory.
struct DevicePairs {
  int count;
  int num_keys;
  int const* keys;
  int const* values;
  int* offsets;
  int* contents;
};

/// Allocates, and returns a function that sorts the pairs by the keys' significant bits, finds the offsets, and waits.
std::function<void()> cub_grouping(DevicePairs const& pairs, bool by_search);

}  // namespace bitkin::bench
