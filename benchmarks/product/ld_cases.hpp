#pragma once

#include "benchmarks/harness/cases.hpp"

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::bench {

/// LD, pruning, unrelated sets and leaving chromosomes out. `options.gpu` is -1 without a GPU.
void add_ld_cases(Cases& cases, DeviceOptions const& options, bool is_quick);

}  // namespace bitkin::bench
