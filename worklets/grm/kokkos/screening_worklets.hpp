#pragma once

// The kernels of ScreeningEngine for any Kokkos back end. Each is launched on the index range [0, size()).

#include "worklets/grm/screen.hpp"

#include <Kokkos_Core.hpp>

namespace bitkin::grm_detail {

struct AddSampleCalls {
  static constexpr char const* label = "bitkin::grm::sample_calls";
  Chunk chunk;
  Index samples;
  SampleCalls* calls;

  Index size() const { return samples * chunk.planes.steps; }
  KOKKOS_FUNCTION void operator()(Index i) const {
    SampleCalls const own = count_sample_calls(chunk, i % samples, i / samples);
    Kokkos::atomic_add(&calls[i % samples].missing, own.missing);
    Kokkos::atomic_add(&calls[i % samples].heterozygous, own.heterozygous);
  }
};

/// A thread fills one word of the bit mask.
struct MarkCandidates {
  static constexpr char const* label = "bitkin::grm::screen";
  Screen screen;
  std::uint32_t* candidates;
  Fixed* count;

  Index size() const { return screen.sums.rows.size() * screen.sums.width() / 32; }
  KOKKOS_FUNCTION void operator()(Index word) const {
    Index const row = screen.sums.rows.begin + 32 * word / screen.sums.width();
    std::uint32_t bits = 0;
    for (int bit = 0; bit < 32; ++bit) bits |= screen.admit(row, 32 * word % screen.sums.width() + bit) ? 1U << bit : 0;
    candidates[word] = bits;
    if (bits != 0) Kokkos::atomic_add(count, static_cast<Fixed>(popcount(bits)));
  }
};

struct AddCandidateSums {
  static constexpr char const* label = "bitkin::grm::candidate_sums";
  WeightedChunk chunk;
  PanelSums sums;

  Index size() const { return sums.rows.size() * sums.width() / 32; }
  KOKKOS_FUNCTION void operator()(Index word) const {
    Index const row = sums.rows.begin + 32 * word / sums.width();
    for (std::uint32_t bits = sums.candidates[word]; bits != 0; bits &= bits - 1) {
      Index const column = 32 * word % sums.width() + lowest_bit(bits);
      CandidateSums own;
      for (Index slice = 0; slice < chunk.planes.slices(); ++slice) own.add_slice(chunk, row, column, slice);
      own.add_to(sums, chunk, row, column);
    }
  }
};

}  // namespace bitkin::grm_detail
