#pragma once

#include <bitkin/core/kokkos_bridge.hpp>
#include <bitkin/worklets/grm/planes.hpp>

namespace bitkin::grm_detail {

struct PopcountTile {
  static constexpr int side = 64;
  static constexpr int thread_side = 4;
};

/// A team adds one tile of a ProductJob to C. This, the general form, counts bits on any back end.
template <class Space, class Tile = PopcountTile>
struct ProductWorklet {
  using Policy = Kokkos::TeamPolicy<Space>;
  static constexpr int threads_across = Tile::side / Tile::thread_side;

  ProductJob job;

  void launch(Space const& space) const {
    Policy const tiles(space, static_cast<int>(job.num_tiles<Tile::side, Tile::side>()), Kokkos::AUTO);
    Kokkos::parallel_for("bitkin::grm::product", tiles, *this);
  }

  KOKKOS_FUNCTION void operator()(typename Policy::member_type const& team) const {
    WorkUnit const work = job.tile<Tile::side, Tile::side>(team.league_rank());
    if (!job.needs(work, Tile::side)) return;
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, threads_across * threads_across), [&](int thread) {
      add_square(work.row + Index{thread / threads_across} * Tile::thread_side,
                 work.column + Index{thread % threads_across} * Tile::thread_side);
    });
  }

 private:
  /// Half a slice of thread_side adjacent samples.
  struct Operand {
    std::uint64_t carrier[Tile::thread_side];
    std::uint64_t homozygous[Tile::thread_side];
  };

  KOKKOS_FUNCTION Operand load(Index sample, Index slice, int half) const {
    auto const bits = [&](int plane, int s) {
      std::uint32_t const* const words = job.planes.at(plane, sample, slice) + s * slice_words + Index{2} * half;
      return words[0] | std::uint64_t{words[1]} << 32;
    };
    Operand operand{};
    for (int s = 0; s < Tile::thread_side; ++s) {
      operand.carrier[s] = bits(carrier_plane, s);
      operand.homozygous[s] = bits(homozygous_plane, s);
    }
    return operand;
  }

  KOKKOS_FUNCTION void add_square(Index row, Index column) const {
    std::int32_t sums[Tile::thread_side][Tile::thread_side] = {};
    for (Index half = 0; half < 2 * job.planes.slices(); ++half) {
      Operand const a = load(row, half / 2, static_cast<int>(half % 2));
      Operand const b = load(column, half / 2, static_cast<int>(half % 2));
      for (int i = 0; i < Tile::thread_side; ++i) {
        for (int j = 0; j < Tile::thread_side; ++j) {
          sums[i][j] += 2 * (popcount(a.carrier[i] & b.carrier[j]) + popcount(a.homozygous[i] & b.homozygous[j])) -
                        popcount((a.carrier[i] ^ a.homozygous[i]) & (b.carrier[j] ^ b.homozygous[j]));
        }
      }
    }
    for (int i = 0; i < Tile::thread_side; ++i) {
      for (int j = 0; j < Tile::thread_side; ++j) job.sums.product(row + i, column + j) += sums[i][j];
    }
  }
};

}  // namespace bitkin::grm_detail
