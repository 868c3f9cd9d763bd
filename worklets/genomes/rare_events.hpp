#pragma once

#include "worklets/random/draws.hpp"

#include <vector>

namespace bitkin::genome_detail {

using namespace random_detail;

/// Independent Bernoulli trials at one rate, sampled by drawing the geometric gaps between events.
struct RareEvents {
  static constexpr int max_trials = 4096;

  /// survival[k] is the probability of no event in k <= max_trials trials. It is null for a rate of 0.
  std::uint64_t const* survival = nullptr;

  static std::vector<std::uint64_t> table(double rate) {
    std::uint64_t const no_event = probability_one - to_fixed_point(rate);
    if (no_event == probability_one) return {};
    std::vector<std::uint64_t> powers{probability_one};
    while (powers.size() <= max_trials)
      powers.push_back(static_cast<std::uint64_t>(Uint128{powers.back()} * no_event / probability_one));
    return powers;
  }

  /// Calls hit(trial) for each event.
  template <class Hit>
  BITKIN_INLINE void draw(int trials, PhiloxStream stream, Hit const& hit) const {
    if (survival == nullptr) return;
    for (int done = 0; done < trials;) {
      std::uint64_t const uniform = stream.next_64() >> (64 - probability_bits);
      int failed = trials - done;
      if (uniform < survival[failed]) return;
      for (int survived = 0; failed - survived > 1;) {
        int const middle = (survived + failed) / 2;
        (uniform < survival[middle] ? survived : failed) = middle;
      }
      done += failed;
      hit(done - 1);
    }
  }
};

}  // namespace bitkin::genome_detail
