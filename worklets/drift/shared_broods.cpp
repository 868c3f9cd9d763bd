#include <bitkin/core/host_tiles.hpp>
#include <bitkin/worklets/drift/leg.hpp>
#include <bitkin/worklets/drift/matings.hpp>

namespace bitkin::drift_detail {

void share_among_cores(Leg const& leg, int threads, std::function<void(double)> const& on_progress) {
  constexpr Index least_pairs = 4096;
  constexpr Index most_pairs = 1 << 20;
  Index const pairs = ceil_div(leg.epoch.organisms, 2);
  Index const length = smaller(larger(pairs / (Index{16} * host_threads(threads)), least_pairs), most_pairs);
  Index const pieces = ceil_div(pairs, length);
  Index const tiles = leg.replicates.size() * pieces;
  Index const tiles_at_once = host_threads(threads) * (64 * most_pairs / length);
  auto const matings_before = [&](Index generation, Index tile) {
    Index const broods = (generation - leg.epoch.generations.begin) * leg.replicates.size() + tile / pieces;
    return static_cast<double>(broods * leg.epoch.organisms + tile % pieces * 2 * length);
  };
  std::vector<Tally> tallies(tiles);
  for (Index generation = leg.epoch.generations.begin; generation < leg.epoch.generations.end; ++generation) {
    auto const matings_of = [&](Index slot) {
      return Matings(leg.model, leg.brood(slot, generation, leg.latest[slot]));
    };
    for (Index first = 0; first < tiles; first += tiles_at_once) {
      if (first > 0) on_progress(matings_before(generation, first));
      for_each_tile(smaller(tiles_at_once, tiles - first), threads, [&](Index offset) {
        Index const tile = first + offset;
        Matings const matings = matings_of(tile / pieces);
        if (matings.fertile()) tallies[tile] = tally_on_core(matings, piece_of({0, pairs}, length, tile % pieces));
      });
    }
    for (Index slot = 0; slot < leg.replicates.size(); ++slot) {
      Index aa = 0;
      Index ab = 0;
      for (Index tile = slot * pieces; tile < (slot + 1) * pieces; ++tile) {
        aa += aa_in(tallies[tile]);
        ab += ab_in(tallies[tile]);
      }
      Matings const matings = matings_of(slot);
      leg.latest[slot] = matings.fertile() ? matings.counts(aa, ab) : GenotypeCounts{};
      leg.record(slot, generation, leg.latest[slot]);
    }
  }
}

}  // namespace bitkin::drift_detail
