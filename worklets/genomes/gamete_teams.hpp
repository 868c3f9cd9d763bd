#pragma once

// Meiosis on a GPU.

#include "core/array/buffer.hpp"
#include "worklets/genomes/meiosis.hpp"

namespace bitkin::genome_detail {

/// One warp-sized team makes a gamete. Each thread draws the switches of one piece, but copies one unit of every piece,
/// so that memory accesses coalesce.
struct MakeGameteInTeam : Meiosis {
  static constexpr int threads = piece_units;
  static constexpr int in_flight = 13;
  static constexpr int max_listed = 127;

  struct Scratch {
    std::uint32_t strands[threads];
    /// The switches inside units. If there are more than fit, they are drawn again.
    int count;
    int sites[max_listed];
  };

  /// The gamete of each team; null for their own order.
  int const* order;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const {
    Gamete const gamete(*this, order == nullptr ? team.league_rank() : order[team.league_rank()]);
    auto& shared = *static_cast<Scratch*>(team.team_shmem().get_shmem(sizeof(Scratch)));
    int const lane = team.team_rank();
    std::uint32_t carried = 0;
    for (int first = 0; first < pieces(); first += threads) {
      bool const has_piece = first + lane < pieces();
      if (lane == 0) shared.count = 0;
      team.team_barrier();
      auto const list = [&](int site) {
        if (int const place = Kokkos::atomic_fetch_add(&shared.count, 1); place < max_listed)
          shared.sites[place] = site;
      };
      shared.strands[lane] = has_piece ? gamete.strands_in(first + lane, list) : 0;
      team.team_barrier();
      int const count = shared.count;
      for (int i = lane; i < count && i < max_listed; i += threads)
        prefetch_strands(gamete, shared.sites[i] / unit_sites);
      auto const end = static_cast<int>(min(units(), (first + threads) * piece_units));
      for (int unit = first * piece_units; unit < end; unit += in_flight * piece_units)
        copy_pieces(gamete, shared.strands + unit / piece_units % threads, {unit + lane, end}, lane, carried);
      team.team_barrier();
      if (count > max_listed && has_piece) gamete.correct(first + lane);
      for (int i = lane; count <= max_listed && i < count; i += threads) correct(gamete, shared.sites[i]);
      team.team_barrier();
      if (has_piece) gamete.mutate(first + lane);
    }
  }

  struct Units {
    int first;
    int end;
  };

  KOKKOS_FORCEINLINE_FUNCTION static void copy_pieces(Gamete const& gamete, std::uint32_t const* strands, Units units,
                                                      int lane, std::uint32_t& carried) {
    Unit held[in_flight];
    BITKIN_UNROLL
    for (int k = 0; k < in_flight; ++k) {
      int const unit = units.first + k * piece_units;
      std::uint32_t const word = unit < units.end ? strands[k] : 0;
      if (unit < units.end) held[k] = load(gamete.strand(word >> lane ^ carried) + unit);
      carried ^= word >> 31;
    }
    BITKIN_UNROLL
    for (int k = 0; k < in_flight; ++k) {
      if (units.first + k * piece_units < units.end) gamete.output()[units.first + k * piece_units] = held[k];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static Unit load(Unit const* from) {
#ifdef __CUDA_ARCH__
    uint4 const bits = __ldg(reinterpret_cast<uint4 const*>(from));
    return {{ bits.x, bits.y, bits.z, bits.w }};
#else
    return *from;
#endif
  }

  /// Two switches may share a unit.
  KOKKOS_FORCEINLINE_FUNCTION static void correct(Gamete const& gamete, int site) {
    Unit const bits = gamete.correction(site);
    BITKIN_UNROLL
    for (int word = 0; word < unit_words; word += 2) {
      auto* const to = reinterpret_cast<std::uint64_t*>(gamete.output()[site / unit_sites].words + word);
      std::uint64_t const both = bits.words[word] | std::uint64_t{bits.words[word + 1]} << 32;
#ifdef __CUDA_ARCH__
      // Unlike Kokkos's atomics, this does not wait for the old value.
      if (both != 0) asm volatile("red.global.xor.b64 [%0], %1;" ::"l"(to), "l"(both) : "memory");
#else
      Kokkos::atomic_fetch_xor(to, both);
#endif
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void prefetch_strands([[maybe_unused]] Gamete const& gamete,
                                                           [[maybe_unused]] int unit) {
#ifdef __CUDA_ARCH__
    for (std::uint32_t which = 0; which < 2; ++which)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(gamete.strand(which) + unit));
#endif
  }
};

/// A counting sort of the gametes by parent, so that a parent's haplotypes come from memory once and then from the L2
/// cache. It only enqueues work, which group_by_key would wait for.
class GameteOrder {
 public:
  template <class Space>
  int const* sort(Space const& space, Meiosis const& meiosis) {
    Index const parents = meiosis.parents.individuals;
    Index const offspring = meiosis.offspring.individuals;
    if (memory_.size() < parents + 2 * offspring) memory_ = {space, parents + 2 * offspring};
    int* const next = memory_.data();
    int* const order = next + parents;
    Kokkos::parallel_for("bitkin::genomes::clear_counts", range_policy(space, parents), Clear{next});
    Kokkos::parallel_for("bitkin::genomes::count_gametes", range_policy(space, offspring),
                         Place{meiosis.sampler, next, nullptr});
    Kokkos::parallel_scan("bitkin::genomes::scan_counts", range_policy(space, parents), Scan{next});
    Kokkos::parallel_for("bitkin::genomes::order_gametes", range_policy(space, offspring),
                         Place{meiosis.sampler, next, order});
    return order;
  }

  // nvcc needs the kernels' types to be public.
  struct Clear {
    int* counts;

    KOKKOS_FUNCTION void operator()(Index parent) const { counts[parent] = 0; }
  };

  struct Place {
    ParentSampler sampler;
    int* next;
    int* order;

    KOKKOS_FUNCTION void operator()(Index child) const {
      Parents const parents = sampler.parents_of(child);
      for (int side = 0; side < 2; ++side) {
        int const place = Kokkos::atomic_fetch_add(
            next + (side == 0 || parents.mother == Parents::nobody ? parents.father : parents.mother), 1);
        if (order != nullptr) order[place] = static_cast<int>(2 * child + side);
      }
    }
  };

  struct Scan {
    int* counts;

    KOKKOS_FUNCTION void operator()(Index parent, int& sum, bool is_final) const {
      int const count = counts[parent];
      if (is_final) counts[parent] = sum;
      sum += count;
    }
  };

 private:
  detail::Buffer<int> memory_;
};

}  // namespace bitkin::genome_detail
