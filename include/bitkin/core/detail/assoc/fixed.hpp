#pragma once

#include <bitkin/core/detail/assoc/builder.hpp>
#include <bitkin/core/detail/assoc/grouping.hpp>

namespace bitkin {

/// An association in one trivially copyable object, which can live in scratch memory or on the stack, and is
/// transferred in one copy. It is empty when value-initialized and after `zero`. AssocBuilder describes the steps.
template <class Value, Index keys, Index values, class Offset = int>
class FixedAssoc : public AssocReader<FixedAssoc<Value, keys, values, Offset>, Value> {
  static_assert(keys >= 0 && values >= 0, "a FixedAssoc's sizes cannot be negative");
  static_assert(values <= detail::max_offset<Offset>, "this many values need 64-bit offsets");

 public:
  using value_type = Value;

  /// The team scratch memory that `in_scratch` needs.
  static constexpr Index scratch_bytes() { return sizeof(FixedAssoc) + alignof(FixedAssoc); }

  /// Creates an empty association in the team's scratch memory at `level`, and aborts if the launch did not ask for
  /// scratch_bytes(). Every thread of the team calls it.
  template <class Member>
  KOKKOS_FUNCTION static FixedAssoc& in_scratch(Member const& team, int level = 0) {
    void* const memory = team.team_scratch(level).get_shmem_aligned(sizeof(FixedAssoc), alignof(FixedAssoc));
    if (memory == nullptr) Kokkos::abort("bitkin::FixedAssoc: the team lacks scratch_bytes() of scratch");
    auto& assoc = *static_cast<FixedAssoc*>(memory);
    assoc.zero(team);
    return assoc;
  }

  KOKKOS_FUNCTION static constexpr Index num_keys() { return keys; }
  KOKKOS_FUNCTION static constexpr Index capacity() { return values; }
  KOKKOS_FUNCTION Index offset(Index key) const { return static_cast<Index>(offsets_[key]); }
  KOKKOS_FUNCTION Value const* data() const { return reinterpret_cast<Value const*>(contents_); }

  template <class Member = detail::SingleThread>
  KOKKOS_FUNCTION void zero(Member const& team = {}) {
    builder().zero(as_team(team));
  }
  KOKKOS_FUNCTION void count(Index key, Index amount = 1) { builder().count(key, amount); }
  template <class Member>
  KOKKOS_FUNCTION void add(Member const& team, TeamCounters const& counters) {
    builder().add(team, counters);
  }
  template <class Member = detail::SingleThread>
  KOKKOS_FUNCTION void finalize(Member const& team = {}) {
    builder().finalize(as_team(team));
  }
  KOKKOS_FUNCTION bool fill(Index key, Value const& value) { return builder().fill(key, value); }
  KOKKOS_FUNCTION AssocRow<Value> reserve_row(Index size) { return builder().reserve_row(size); }
  KOKKOS_FUNCTION Index append(Value const* row, Index size) { return builder().append(row, size); }
  KOKKOS_FUNCTION AssocStatus status() const { return const_cast<FixedAssoc*>(this)->builder().status(); }

  /// Only takes addresses, so the host may call it on an object in device memory.
  template <class MemorySpace = Kokkos::AnonymousSpace>
  KOKKOS_FUNCTION AssocBuilder<Value, Offset, MemorySpace> builder() {
    return AssocBuilder<Value, Offset, MemorySpace>(
        {offsets_, counts_, reinterpret_cast<Value*>(contents_), &state_, {keys, values}});
  }

 private:
  template <class Member>
  KOKKOS_FUNCTION static Member const& as_team(Member const& team) {
    static_assert(!detail::is_space<Member>, "bitkin: for steps on an execution space, use builder_of(view)");
    return team;
  }

  detail::AssocState state_;
  Offset offsets_[keys + 1];
  detail::CountFor<Offset> counts_[max(keys, 1)];
  /// Stored as bytes, so that the object stays trivial whatever constructors a Value has.
  detail::BytesOf<Value> contents_[max(values, 1)];
};

/// Builds the FixedAssoc in a View of rank 0, with steps over a whole execution space. The View must outlive it.
template <class View>
auto builder_of(View const& view) {
  static_assert(static_cast<int>(View::rank) == 0, "builder_of takes a View of one FixedAssoc");
  if (view.data() == nullptr) throw InputError("builder_of: the View is not allocated");
  return view.data()->template builder<typename View::memory_space>();
}

}  // namespace bitkin
