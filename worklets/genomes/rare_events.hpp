#pragma once

#include "worklets/random/draws.hpp"

#include <vector>

namespace bitkin::genome_detail {

using namespace random_detail;

/// Independent events at one rate, drawn as the gaps between them.
struct RareEvents {
  static constexpr int max_trials = 4096;

  /// The chances of no event in 0, 1, ... max_trials trials. Null for a rate of 0.
  std::uint64_t const* survival = nullptr;

  static std::vector<std::uint64_t> table(double rate) {
    std::uint64_t const spared = certain - chance_of(rate);
    if (spared == certain) return {};
    std::vector<std::uint64_t> chances{certain};
    while (chances.size() <= max_trials)
      chances.push_back(static_cast<std::uint64_t>(Wide{chances.back()} * spared / certain));
    return chances;
  }

  /// Calls hit(trial) for each event.
  template <class Hit>
  BITKIN_INLINE void draw(int trials, PhiloxStream stream, Hit const& hit) const {
    if (survival == nullptr) return;
    for (int done = 0; done < trials;) {
      std::uint64_t const lot = stream.next_64() >> (64 - chance_digits);
      int failed = trials - done;
      if (lot < survival[failed]) return;
      for (int survived = 0; failed - survived > 1;) {
        int const middle = (survived + failed) / 2;
        (lot < survival[middle] ? survived : failed) = middle;
      }
      done += failed;
      hit(done - 1);
    }
  }
};

}  // namespace bitkin::genome_detail
