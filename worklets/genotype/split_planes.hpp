#pragma once

#include "worklets/genotype/planes.hpp"

#include <Kokkos_Core.hpp>

namespace bitkin::genotype_detail {

/// Fills the chunk's planes. A thread transposes 32 variants of 16 samples.
struct SplitIntoPlanes {
  static constexpr char const* label = "bitkin::genotypes::split";
  Chunk chunk;
  /// The number of missing calls is added to this counter, unless it is null.
  unsigned long long* missing_calls;

  KOKKOS_FUNCTION Index words() const { return chunk.planes.samples / samples_per_word; }
  Index size() const { return words() * chunk.planes.slices() * slice_words; }

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index const word = i % words();
    Index const variant_word = i / words();
    std::uint32_t bits[32];
    unsigned long long missing = 0;
    std::uint32_t present = 0;
    std::uint32_t imputed = 0;
    for (int v = 0; v < 32; ++v) {
      Index const entry = chunk.entry_at(32 * variant_word + v);
      if (entry != no_variant) present |= 1U << v;
      if (is_imputed(entry)) imputed |= 1U << v;
      bits[v] = chunk.codes(variant_of(entry), word);
      missing += popcount(missing_bits(bits[v]));
    }
    if (missing != 0 && missing_calls != nullptr) Kokkos::atomic_add(missing_calls, missing);
    transpose_bits(bits);
    PlaneSet const stored = chunk.planes.stored;
    for (int plane = stored.first; plane < stored.first + stored.count; ++plane) {
      for (Index s = 0; s < samples_per_word; ++s) {
        chunk.planes.at(plane, word * samples_per_word + s, variant_word / slice_words)[variant_word % slice_words] =
            plane_bits(plane, bits[2 * s], bits[2 * s + 1], present, imputed);
      }
    }
  }
};

}  // namespace bitkin::genotype_detail
