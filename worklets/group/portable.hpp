#pragma once

// group_by_key on any back end: an LSD radix sort in which one thread histograms and then scatters each chunk of the
// input. With few keys it is a single counting sort.

#include "core/array/arena.hpp"

#include <bitkin/core/detail/assoc/counters.hpp>
#include <bitkin/worklets/group/detail/job.hpp>

#include <vector>

namespace bitkin::group_detail {

struct ChunkPass {
  Index count;
  Index chunks;
  int shift;
  Index digits;
  /// Keys at or above this are dropped.
  std::uint64_t key_limit;
  Words keys;
  Values values;
  /// Null if this is the only pass.
  Words sorted_keys;
  Values sorted_values;
  /// [chunk][digit]: first a count, then where the next pair goes.
  Index* places;

  KOKKOS_FUNCTION Range pairs_of(Index chunk) const { return piece_of({0, count}, ceil_div(count, chunks), chunk); }
  KOKKOS_FUNCTION Index digit_of(std::uint64_t key) const { return static_cast<Index>(key >> shift) & (digits - 1); }
};

struct CountChunk {
  ChunkPass shared_pass;
  bool keys_are_signed;
  detail::CountErrors* refused;

  KOKKOS_FUNCTION void operator()(Index chunk) const {
    // A local copy, so that the compiler knows that the stores below do not alias it.
    ChunkPass const pass = shared_pass;
    Index* const counts = pass.places + chunk * pass.digits;
    for (Index digit = 0; digit < pass.digits; ++digit) counts[digit] = 0;
    detail::CountErrors own{};
    Range const pairs = pass.pairs_of(chunk);
    pass.keys.visit([&](auto const* keys) {
      for (Index i = pairs.begin; i < pairs.end; ++i) {
        std::uint64_t const key = keys[i];
        if (key < pass.key_limit) {
          ++counts[pass.digit_of(key)];
        } else if (keys_are_signed && key >> (8 * sizeof(*keys) - 1) != 0) {
          ++own.negative;
        } else {
          ++own.uncounted;
          own.keys_needed = max(own.keys_needed, key < INT64_MAX ? static_cast<Index>(key) + 1 : INT64_MAX);
        }
      }
    });
    refused->add(own);
  }
};

/// An exclusive scan of the counts, ordered by digit and within a digit by chunk.
struct ScanChunks {
  using value_type = Index;
  ChunkPass pass;
  /// Null unless this is the only pass.
  Words offsets;

  KOKKOS_FUNCTION void operator()(Index i, Index& sum, bool is_final) const {
    Index const digit = i / pass.chunks;
    Index const chunk = i % pass.chunks;
    Index& place = pass.places[chunk * pass.digits + digit];
    Index const before = sum;
    sum += place;
    if (!is_final) return;
    place = before;
    if (chunk == 0 && offsets.data != nullptr && digit < static_cast<Index>(pass.key_limit)) offsets.set(digit, before);
  }
};

struct MoveChunk {
  ChunkPass shared_pass;

  KOKKOS_FUNCTION void operator()(Index chunk) const {
    Values const from = shared_pass.values;
    Values const to = shared_pass.sorted_values;
    if (from.words_per_value != 1) return move(chunk, [&](Index i, Index place) { from.copy(i, to, place); });
    from.words.visit([&](auto* words) {
      auto* const sorted = static_cast<decltype(words)>(to.words.data);
      move(chunk, [&](Index i, Index place) { sorted[place] = words[i]; });
    });
  }

  template <class MoveValue>
  KOKKOS_FUNCTION void move(Index chunk, MoveValue const& move_value) const {
    ChunkPass const pass = shared_pass;
    Index* const places = pass.places + chunk * pass.digits;
    Range const pairs = pass.pairs_of(chunk);
    pass.keys.visit([&](auto const* keys) {
      for (Index i = pairs.begin; i < pairs.end; ++i) {
        std::uint64_t const key = keys[i];
        if (key >= pass.key_limit) continue;
        Index const place = places[pass.digit_of(key)]++;
        move_value(i, place);
        if (pass.sorted_keys.data != nullptr) pass.sorted_keys.set(place, key);
      }
    });
  }
};

/// Finds the offsets of a run of keys from the sorted keys.
struct FindOffsets {
  Words shared_keys;
  Index count;
  Words shared_offsets;
  Index key_limit;
  Index run_length;

  KOKKOS_FUNCTION Index first_from(Index key, Range within) const {
    while (within.size() > 0) {
      Index const middle = within.begin + within.size() / 2;
      within = static_cast<Index>(shared_keys.get(middle)) < key ? Range{middle + 1, within.end}
                                                                 : Range{within.begin, middle};
    }
    return within.begin;
  }

  KOKKOS_FUNCTION void operator()(Index run) const {
    Words const keys = shared_keys;
    Words const offsets = shared_offsets;
    Range const own = piece_of({0, key_limit}, run_length, run);
    Range const pairs{first_from(own.begin, {0, count}), first_from(own.end, {0, count})};
    if (pairs.size() > 32 * own.size()) {
      for (Index key = own.begin; key < own.end; ++key) offsets.set(key, first_from(key, pairs));
      return;
    }
    // Three sweeps without a branch that depends on the keys: an empty key begins where the next one does.
    for (Index key = own.begin; key < own.end; ++key) offsets.set(key, pairs.end);
    for (Index i = pairs.end - 1; i >= pairs.begin; --i) offsets.set(static_cast<Index>(keys.get(i)), i);
    Index next = pairs.end;
    for (Index key = own.end - 1; key >= own.begin; --key) {
      next = min(next, static_cast<Index>(offsets.get(key)));
      offsets.set(key, next);
    }
  }
};

struct SetOffsets {
  Words offsets;
  Index first;
  Index value;
  KOKKOS_FUNCTION void operator()(Index i) const { offsets.set(first + i, value); }
};

/// Sets the offsets from number `first` on to `size`.
template <class Space>
void end_offsets(Space const& space, Job const& job, Index first, Index size) {
  if (first > job.num_keys) return;
  Kokkos::parallel_for("bitkin::group::end_offsets", range_policy(space, job.num_keys + 1 - first),
                       SetOffsets{job.offsets, first, size});
}

template <class Space>
std::vector<ChunkPass> plan_passes(Space const& space, Job const& job, detail::Arena& arena) {
  constexpr bool on_host = can_access<Space, Kokkos::HostSpace>;
  // A second core pays for its barriers only with many pairs to move.
  Index const chunks = max(min(space.concurrency(), job.count / (on_host ? 32768 : 2048)), 1);
  // A single pass needs a histogram of at most a byte per pair. With no keys to move, a core's cache copes with 16
  // bits.
  bool const is_single = on_host && job.key_bits() <= 16 && chunks << job.key_bits() <= job.count / 8;
  int const count = is_single ? 1 : static_cast<int>(ceil_div(job.key_bits(), 8));
  int const bits = static_cast<int>(ceil_div(job.key_bits(), count));

  ChunkPass pass{job.count, chunks, 0, Index{1} << bits, static_cast<std::uint64_t>(job.key_limit)};
  pass.places = arena.take<Index>(chunks * pass.digits);
  int const width = width_for(job.key_bits());
  auto const buffer = [&](Index item_bytes) { return count > 1 ? arena.take(job.count * item_bytes) : nullptr; };
  Words const key_buffers[] = {{buffer(width), width}, {buffer(width), width}};
  Values const spare = job.values.at(buffer(job.values.bytes_per_value()));

  std::vector<ChunkPass> passes;
  for (int p = 0; p < count; ++p) {
    pass.shift = p * bits;
    pass.keys = p == 0 ? job.keys : pass.sorted_keys;
    pass.values = p == 0 ? job.values : pass.sorted_values;
    pass.sorted_keys = key_buffers[p % 2];
    pass.sorted_values = (count - p) % 2 == 1 ? job.contents : spare;
    passes.push_back(pass);
  }
  return passes;
}

/// Leaves out the pairs whose key is out of range, and accounts for them in `refused`.
template <class Space>
void portable_sort(Space const& space, Job const& job, std::vector<ChunkPass> passes, detail::CountErrors* refused) {
  bool const is_single = passes.size() == 1;
  Index kept = job.count;
  for (ChunkPass& pass : passes) {
    pass.count = kept;
    auto const chunks = range_policy(space, pass.chunks);
    Kokkos::parallel_for("bitkin::group::count", chunks, CountChunk{pass, job.keys_are_signed, refused});
    Kokkos::parallel_scan("bitkin::group::scan", range_policy(space, pass.chunks * pass.digits),
                          ScanChunks{pass, is_single ? job.offsets : Words{}}, kept);
    Kokkos::parallel_for("bitkin::group::move", chunks, MoveChunk{pass});
  }
  if (!is_single) {
    constexpr Index run_length = can_access<Space, Kokkos::HostSpace> ? 2048 : 16;
    Kokkos::parallel_for("bitkin::group::offsets", range_policy(space, ceil_div(job.key_limit, run_length)),
                         FindOffsets{passes.back().sorted_keys, kept, job.offsets, job.key_limit, run_length});
  }
  end_offsets(space, job, job.key_limit, kept);
}

}  // namespace bitkin::group_detail
