#include "worklets/grm/rounds.hpp"

#include <cstdlib>

namespace bitkin::grm_detail {
namespace {

/// Each Newton step doubles the number of correct bits, and an odd number is its own inverse modulo 8.
std::uint32_t inverse_of(std::int32_t odd) {
  auto inverse = static_cast<std::uint32_t>(odd);
  for (int step = 0; step < 4; ++step) inverse *= 2 - static_cast<std::uint32_t>(odd) * inverse;
  return inverse;
}

/// Sorts the variants by group, and multiplies them in as few rounds as possible.
void multiply_groups(RoundEngine& engine, RoundLimits const& limits, ChunkSteps::Step const& step,
                     std::vector<std::int32_t> const& sizes) {
  Grouping const& grouping = step.grouping;
  Index const granule = limits.costs.granule;
  std::vector<std::int32_t> begins{0};
  for (std::int32_t const size : sizes)
    begins.push_back(begins.back() + static_cast<std::int32_t>(round_up(size, granule)));
  if (begins.back() == 0) return;
  engine.sort(grouping, begins);

  std::vector<Run> runs;
  Index first = 0;
  Index size = 0;
  Index factor_sum = 0;
  auto const flush = [&] {
    engine.multiply_round(
        {first, runs.data(), static_cast<int>(runs.size()), step.plane, grouping.low_bit + grouping.position});
    first += size;
    size = factor_sum = 0;
    runs.clear();
  };
  for (int group = 0; group < grouping.num_groups(); ++group) {
    std::int32_t const factor = grouping.factor_of(group);
    for (Index length = begins[group + 1] - begins[group]; length > 0;) {
      Index const available = min(limits.round_variants - size, (max_factor_sum - factor_sum) / std::abs(factor));
      Index const taken = min(length, available - available % granule);
      if (taken == 0) {
        flush();
        continue;
      }
      size += taken;
      runs.push_back({static_cast<std::int32_t>(size), factor, inverse_of(factor)});
      factor_sum += taken * std::abs(factor);
      length -= taken;
    }
  }
  flush();
}

}  // namespace

GroupSizes count_groups(RoundEngine& engine, ChunkSteps const& steps) {
  GroupSizes sizes;
  for (ChunkSteps::Step const& step : steps.products) sizes.push_back(engine.count_groups(step.grouping));
  for (ChunkSteps::Step const& step : steps.gathers) sizes.push_back(engine.count_groups(step.grouping));
  return sizes;
}

void run_steps(RoundEngine& engine, RoundLimits const& limits, ChunkSteps const& steps, GroupSizes const& sizes) {
  auto own = sizes.begin();
  for (ChunkSteps::Step const& step : steps.products) multiply_groups(engine, limits, step, *own++);
  for (ChunkSteps::Step const& step : steps.gathers) {
    std::int32_t const count = own++->front();
    if (count == 0) continue;
    engine.sort(step.grouping, {0, count});
    engine.add_carrier_terms({step.plane, steps.expansion}, count);
  }
}

}  // namespace bitkin::grm_detail
