#pragma once

#include "benchmarks/harness/cases.hpp"

namespace bitkin::bench {

/// Borrowing a block of device memory from an empty pool, and from one that has it. There are none without a GPU.
void add_pool_cases(Cases& cases, bool quick);

}  // namespace bitkin::bench
