#pragma once

#include "benchmarks/harness/cases.hpp"

namespace bitkin::bench {

/// Adds cases that allocate device memory from an empty pool and from a warm one. Adds none without a GPU.
void add_pool_cases(Cases& cases, bool quick);

}  // namespace bitkin::bench
