#pragma once

// The counting half of an association, which a team can also keep in its scratch memory.

#include <bitkin/core/detail/kokkos_bridge.hpp>

#include <cstdint>
#include <type_traits>

namespace bitkin {
namespace detail {

/// What the per-key counts could not record. Like them, it starts as zero bytes.
struct CountErrors {
  /// Values that overflowed a count, or whose key is too high.
  Index uncounted;
  Index keys_needed;
  Index negative;

  KOKKOS_FUNCTION void add(CountErrors const& other) {
    if (other.uncounted != 0) Kokkos::atomic_add(&uncounted, other.uncounted);
    if (other.keys_needed != 0) Kokkos::atomic_fetch_max(&keys_needed, other.keys_needed);
    if (other.negative != 0) Kokkos::atomic_add(&negative, other.negative);
  }
};

template <class Space>
constexpr bool is_typed_space() {
  static_assert(Kokkos::is_execution_space<Space>::value,
                "bitkin: an association needs a Kokkos execution space here; AnySpace::visit gives one");
  return true;
}

template <class Space, class MemorySpace>
constexpr bool can_reach() {
  static_assert(is_typed_space<Space>());
  return can_access<Space, MemorySpace>;
}

template <class Offset>
inline constexpr bool is_offset = std::is_integral_v<Offset> && (sizeof(Offset) == 4 || sizeof(Offset) == 8);

template <class Offset>
inline constexpr Index max_offset = sizeof(Offset) == 8        ? INT64_MAX
                                    : std::is_signed_v<Offset> ? INT32_MAX
                                                               : UINT32_MAX;

template <class Offset>
using CountFor = std::conditional_t<sizeof(Offset) == 4, unsigned, unsigned long long>;

/// Per-key counts that it does not own.
template <class Count>
struct Counts {
  Count* of_key;
  Index num_keys;
  CountErrors* errors;

  /// Returns whether `key` is in range, and records it in `errors` if not.
  KOKKOS_FUNCTION bool admit(Index key) const {
    if (static_cast<std::uint64_t>(key) < static_cast<std::uint64_t>(num_keys)) return true;
    if (key < 0) {
      Kokkos::atomic_add(&errors->negative, Index{1});
    } else {
      Kokkos::atomic_fetch_max(&errors->keys_needed, min(key, INT64_MAX - 1) + 1);
    }
    return false;
  }

  KOKKOS_FUNCTION void add(Index key, Index amount) const {
    if (amount < 0) return Kokkos::atomic_add(&errors->negative, Index{1});
    Index uncounted = key < 0 ? 0 : amount;
    if (admit(key)) {
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): admit refuses a negative key
      Count const before = Kokkos::atomic_fetch_add(&of_key[key], static_cast<Count>(amount));
      uncounted = static_cast<Index>(std::uint64_t{before} + amount - static_cast<Count>(before + amount));
    }
    if (uncounted != 0) Kokkos::atomic_add(&errors->uncounted, uncounted);
  }
};

/// Calls body(i) once for each i below `count`, over a team's threads and lanes, and waits for them all.
template <class Member, class Body>
KOKKOS_FUNCTION void for_team(Member const& team, Index count, Body const& body) {
  Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count), body);
  team.team_barrier();
}

/// Stands for a team where one thread does the work.
struct SingleThread {
  KOKKOS_FUNCTION int team_size() const { return 1; }
  KOKKOS_FUNCTION void team_barrier() const {}
};

template <class Body>
KOKKOS_FUNCTION void for_team(SingleThread /*team*/, Index count, Body const& body) {
  for (Index i = 0; i < count; ++i) body(i);
}

}  // namespace detail

/// A team's private histogram of keys, which an association merges with `add`. Where many items share a key, this
/// avoids most atomics on global memory.
class TeamCounters {
 public:
  static constexpr Index scratch_bytes(Index num_keys) {
    return Index{sizeof(detail::CountErrors)} + round_up(num_keys * Index{sizeof(unsigned)}, 8) + 8;
  }

  /// Takes scratch_bytes(num_keys) of the team's scratch memory at `level`, and aborts if the launch did not ask for
  /// them. Every thread of the team calls it.
  template <class Member>
  KOKKOS_FUNCTION TeamCounters(Member const& team, Index num_keys, int level = 0) {
    auto* const errors = static_cast<detail::CountErrors*>(
        team.team_scratch(level).get_shmem_aligned(sizeof(detail::CountErrors) + num_keys * sizeof(unsigned), 8));
    if (errors == nullptr) Kokkos::abort("bitkin::TeamCounters: the team lacks scratch_bytes(num_keys) of scratch");
    counts_ = {reinterpret_cast<unsigned*>(errors + 1), num_keys, errors};
    is_one_thread_ = !is_gpu<typename Member::execution_space> && team.team_size() == 1;
    detail::for_team(team, num_keys + 1, [&](Index key) {
      if (key == num_keys) *errors = {};
      if (key < num_keys) counts_.of_key[key] = 0;
    });
  }

  KOKKOS_FUNCTION void count(Index key, Index amount = 1) const {
    // A team on a CPU is usually one thread, for which an atomic would cost several times as much as the addition.
    bool const is_known_key = static_cast<std::uint64_t>(key) < static_cast<std::uint64_t>(counts_.num_keys);
    if (is_one_thread_ && is_known_key && static_cast<std::uint64_t>(amount) <= UINT32_MAX - counts_.of_key[key]) {
      counts_.of_key[key] += static_cast<unsigned>(amount);
    } else {
      counts_.add(key, amount);
    }
  }

  /// For bitkin's own use.
  KOKKOS_FUNCTION detail::Counts<unsigned> const& counts() const { return counts_; }

 private:
  detail::Counts<unsigned> counts_{};
  bool is_one_thread_ = false;
};

}  // namespace bitkin
