#pragma once

#include <bitkin/core/detail/assoc/steps.hpp>
#include <bitkin/core/detail/space_memory.hpp>

namespace bitkin {
namespace detail {

template <class Where>
inline constexpr bool is_space = Kokkos::is_execution_space<Where>::value || std::is_same_v<Where, AnySpace>;
template <class Where>
using IfSpace = std::enable_if_t<is_space<Where>, bool>;
template <class Where>
using IfTeam = std::enable_if_t<!is_space<Where>, int>;

}  // namespace detail

/// Builds an association that it does not own: by zero, count, finalize and fill, or by zero, append and finalize. Each
/// step must finish before the next begins; within a step, any number of threads may call concurrently.
///
/// A step that takes `space` is enqueued there. One that takes `team` is called by all of its threads, and has a
/// barrier before and after. With neither, the calling thread does the work. What does not fit is never written, and
/// `status` reports it.
template <class Value, class Offset, class MemorySpace>
class AssocBuilder {
  static_assert(std::is_trivially_copyable_v<Value>, "an association holds trivially copyable values");
  static_assert(detail::is_offset<Offset>, "an association's offsets are integers of 32 or 64 bits");

 public:
  using Steps = detail::AssocSteps<Value, Offset>;

  KOKKOS_FUNCTION explicit AssocBuilder(Steps const& steps) : steps_(steps) {}

  template <class Space, detail::IfSpace<Space> = true>
  void zero(Space const& space) const {
    Kokkos::parallel_for("bitkin::assoc::zero", policy(space, keys() + 1), detail::ZeroKeys<Steps>{steps_});
  }

  template <class Member = detail::SingleThread, detail::IfTeam<Member> = 0>
  KOKKOS_FUNCTION void zero(Member const& team = {}) const {
    require_host_access();
    team.team_barrier();
    detail::for_team(team, keys() + 1, detail::ZeroKeys<Steps>{steps_});
  }

  KOKKOS_FUNCTION void count(Index key, Index amount = 1) const {
    if (steps_.expect(Phase::open)) steps_.counters().add(key, amount);
  }

  /// Adds the team's private counts to the association's.
  template <class Member>
  KOKKOS_FUNCTION void add(Member const& team, TeamCounters const& counters) const {
    detail::Counts<unsigned> const& local = counters.counts();
    team.team_barrier();
    detail::for_team(team, local.num_keys + 1, [&](Index key) {
      if (key == local.num_keys) return steps_.state->counting.add(*local.errors);
      if (local.of_key[key] != 0) count(key, local.of_key[key]);
    });
  }

  /// Turns the counts into offsets, or after appending makes the unused rows empty. A second call does nothing.
  template <class Space, detail::IfSpace<Space> = true>
  void finalize(Space const& space) const {
    Kokkos::parallel_scan("bitkin::assoc::scan", policy(space, keys()), detail::ScanKeys<Steps>{steps_});
    Kokkos::parallel_for("bitkin::assoc::close", policy(space, 1), detail::CloseKeys<Steps>{steps_});
  }

  template <class Member = detail::SingleThread, detail::IfTeam<Member> = 0>
  KOKKOS_FUNCTION void finalize(Member const& team = {}) const {
    require_host_access();
    team.team_barrier();
    if (!steps_.is_open()) return team.team_barrier();
    if (steps_.has_rows()) {
      detail::for_team(team, keys(), [&](Index row) { steps_.empty_if_unused(row); });
    } else {
      scan_in_chunks(team);
    }
    detail::for_team(team, 1, detail::CloseKeys<Steps>{steps_});
  }

  /// Returns false if the value was not stored. The order within a key is the order in which the threads arrive.
  KOKKOS_FUNCTION bool fill(Index key, Value const& value) const { return steps_.fill(key, value); }

  /// Reserves the next row, for `size` values.
  KOKKOS_FUNCTION AssocRow<Value> reserve_row(Index size) const { return steps_.reserve_row(size); }

  /// Appends a row and returns its index. If the row does not fit, stores nothing and returns -1.
  KOKKOS_FUNCTION Index append(Value const* values, Index size) const {
    AssocRow<Value> const row = reserve_row(size);
    if (row.index < 0) return -1;
    for (Index i = 0; i < size; ++i) new (&row.values[i]) Value(values[i]);
    return row.index;
  }

  /// Waits for `space`. Both overloads scan every key.
  template <class Space>
  AssocStatus status(Space const& space) const {
    Index left_over = 0;
    Kokkos::parallel_reduce("bitkin::assoc::status", policy(space, keys()), detail::SumLeftOver<Steps>{steps_},
                            Kokkos::Sum<Index>(left_over));
    detail::AssocState state{};
    detail::download_values(space, &state, steps_.state, 1);
    return detail::status_from(state, steps_.limit, left_over);
  }

  KOKKOS_FUNCTION AssocStatus status() const {
    require_host_access();
    Index left_over = 0;
    for (Index key = 0; key < keys(); ++key) left_over += steps_.left_over(key);
    return detail::status_from(*steps_.state, steps_.limit, left_over);
  }

  /// Throws an AssocError, which names the capacity that was needed, unless the status is complete.
  template <class Space>
  void require_complete(Space const& space) const {
    AssocStatus const found = status(space);
    if (!found.complete()) throw AssocError("OneToManyAssoc", found);
  }

 private:
  using Phase = detail::AssocState::Phase;

  KOKKOS_FUNCTION Index keys() const { return steps_.limit.rows; }

  /// Catches a forgotten `space` argument, which would go unnoticed in a CPU build.
  KOKKOS_FUNCTION static void require_host_access() {
#ifndef BITKIN_ON_DEVICE
    if (!host_can_access<MemorySpace>)
      Kokkos::abort("bitkin: this association is on a device; pass its execution space");
#endif
  }

  template <class Space>
  auto policy(Space const& space, Index count) const {
    static_assert(detail::can_reach<Space, MemorySpace>(), "the execution space must be able to reach the association");
    if (steps_.state == nullptr) throw InputError("OneToManyAssoc: it was made without an execution space and sizes");
    return range_policy(space, count);
  }

  /// Kokkos's team scan is not used, because on a GPU it needs a team size that is a power of two. Each chunk's last
  /// offset first holds the chunk's sum, and then the inclusive prefix sum of the chunks.
  template <class Member>
  KOKKOS_FUNCTION void scan_in_chunks(Member const& team) const {
    constexpr Index max_chunks = 128;
    Index const length = max(ceil_div(keys(), min(team.team_size(), max_chunks)), 1);
    Index const chunks = ceil_div(keys(), length);
    auto const keys_of = [&](Index chunk) { return piece_of({0, keys()}, length, chunk); };
    detail::for_team(team, chunks, [&](Index chunk) {
      Range const own = keys_of(chunk);
      Index sum = 0;
      for (Index key = own.begin; key < own.end; ++key) sum += static_cast<Index>(steps_.counts[key]);
      steps_.end_key(own.end - 1, sum);
      Kokkos::atomic_add(&steps_.state->counted, sum);
    });
    detail::for_team(team, 1, [&](Index) {
      Index sum = 0;
      for (Index chunk = 0; chunk < chunks; ++chunk) {
        sum += static_cast<Index>(steps_.offsets[keys_of(chunk).end]);
        steps_.end_key(keys_of(chunk).end - 1, sum);
      }
    });
    detail::for_team(team, chunks, [&](Index chunk) {
      Range const own = keys_of(chunk);
      auto sum = static_cast<Index>(steps_.offsets[own.begin]);
      for (Index key = own.begin; key < own.end - 1; ++key) {
        sum += static_cast<Index>(steps_.counts[key]);
        steps_.end_key(key, sum);
      }
    });
  }

  Steps steps_;
};

}  // namespace bitkin
