#pragma once

#include "worklets/grm/product_job.hpp"
#include "worklets/grm/shapes.hpp"

#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin::grm_detail {

struct PopcountTile {
  static constexpr int side = 64;
  static constexpr int thread_side = 4;
  static constexpr int word_variants = portable_granule;
};

/// A team adds one tile of a ProductJob to the sums. This primary template uses popcounts and runs on any back end.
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
  using Square = std::uint32_t[Tile::thread_side][Tile::thread_side];

  /// Loads half a slice (64 variants) for each of thread_side adjacent samples.
  KOKKOS_FUNCTION void load(int plane, Index sample, Index half, std::uint64_t (&bits)[Tile::thread_side]) const {
    std::uint32_t const* words = job.planes.at(plane, sample, half / 2) + half % 2 * 2;
    for (int s = 0; s < Tile::thread_side; ++s, words += slice_words)
      bits[s] = words[0] | std::uint64_t{words[1]} << 32;
  }

  KOKKOS_FUNCTION void add_term(Term const& term, Index row, Index column, Square& sums) const {
    Index half = 0;
    for (int number = 0; number < max(job.num_runs, 1); ++number) {
      Run const run = job.run(number);
      Square counts = {};
      for (; half < run.end / Tile::word_variants; ++half) {
        std::uint64_t a[Tile::thread_side];
        std::uint64_t b[Tile::thread_side];
        load(term.row_plane, row, half, a);
        load(term.column_plane, column, half, b);
        for (int i = 0; i < Tile::thread_side; ++i) {
          for (int j = 0; j < Tile::thread_side; ++j) counts[i][j] += popcount(a[i] & b[j]);
        }
      }
      for (int i = 0; i < Tile::thread_side; ++i) {
        for (int j = 0; j < Tile::thread_side; ++j) sums[i][j] += counts[i][j] * run.factor;
      }
    }
    for (auto& line : sums) {
      for (std::uint32_t& sum : line) sum *= term.then_times;
    }
  }

  KOKKOS_FUNCTION void add_square(Index row, Index column) const {
    if (row >= job.rows.end || column >= row + Tile::thread_side) return;
    Square sums = {};
    for (int term = 0; term < job.product.num_terms; ++term) add_term(job.product.term(term), row, column, sums);
    for (Index i = row; i < row + Tile::thread_side; ++i) {
      for (Index j = column; j < column + Tile::thread_side; ++j) {
        auto const sum = static_cast<std::int32_t>(sums[i - row][j - column]);
        if (job.shift == 0) {
          job.sums.counter(job.product.counter, i, j) += sum;
        } else {
          job.sums.missing_term(i, j) += weighted_addend(sum, job.shift, i - j);
        }
      }
    }
  }
};

}  // namespace bitkin::grm_detail
