#pragma once

// What the filters ask of a single variant, and the random choice of --thin-count.

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/filters.hpp>

namespace bitkin::io {

/// The p-value of the exact test of Wigginton, Cutler and Abecasis (2005). It is 0 where it would be below 1e-290.
double hardy_weinberg_p_value(CallCounts const& counts, bool midp);
bool passes(HardyWeinbergFilter const& filter, CallCounts const& counts);

bool passes(SnpsOnly filter, Variant const& variant);

/// Chooses `wanted` of `count` items, each subset being equally likely. A seed gives the same choice on any machine.
std::vector<bool> choose_at_random(Index wanted, Index count, std::uint64_t seed);

}  // namespace bitkin::io
