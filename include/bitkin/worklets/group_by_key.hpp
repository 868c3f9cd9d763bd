#pragma once

// Associations in one call, with the input's order kept within each key. See docs/associations.md.

#include <bitkin/core/invoker.hpp>
#include <bitkin/core/one_to_many_assoc.hpp>
#include <bitkin/worklets/group/detail/job.hpp>
#include <bitkin/worklets/group/detail/workspace.hpp>

namespace bitkin {
namespace group_detail {

/// Returns when the job is done. Throws an AssocError, after grouping the other pairs, if a key is out of range.
void run(AnySpace const& space, Job const& job, GroupWorkspace& workspace);

template <class Array>
using Input = detail::Claim<Array, detail::Use::read>;

template <class Array>
using ValueOf = detail::ValueOf<Input<Array>>;

/// Returns the array itself if it is contiguous, or else a copy in the workspace.
template <class Space, class Array>
auto stored(Space const& space, Array const& array, GroupWorkspace& workspace, GroupWorkspace::Part part) {
  if constexpr (Input<Array>::is_contiguous) {
    return array;
  } else {
    using Value = ValueOf<Array>;
    auto const size = static_cast<Index>(array.size());
    Kokkos::View<Value*, typename Space::memory_space> copy(
        reinterpret_cast<Value*>(workspace.reserve(space, part, size * Index{sizeof(Value)})), size);
    Invoker<Space>(space).copy(array, copy);
    // The copy must finish before a later exception can free the workspace.
    fence(space, "bitkin::group_by_key::store");
    return copy;
  }
}

template <class Key, class Value, class Offset, class MemorySpace>
Job job_for(Key const* keys, Value const* values, Index count, Grouping<Value, Offset, MemorySpace> const& result) {
  Job job{count, result.num_keys(), result.num_keys(), std::is_signed_v<Key>};
  if constexpr (sizeof(Key) < 8) job.key_limit = min(job.num_keys, Index{std::numeric_limits<Key>::max()} + 1);
  job.keys = {const_cast<Key*>(keys), sizeof(Key)};
  job.offsets = {result.offsets().data(), sizeof(Offset)};
  // The widest word that divides the values' size and address.
  std::uintptr_t const aligned = reinterpret_cast<std::uintptr_t>(values) | sizeof(Value) | 8U;
  auto const width = static_cast<int>(aligned & -aligned);
  job.values = {{const_cast<Value*>(values), width}, Index{sizeof(Value)} / width};
  job.contents = job.values.at(result.contents().data());
  return job;
}

/// Returns `view` if it `fits`, belongs to one grouping only and overlaps no input; otherwise allocates a new View.
template <class Space, class View, class... Inputs>
View reused(Space const& space, View view, bool fits, char const* label, Index size, Inputs const&... inputs) {
  constexpr int grouping_and_parameter = 2;
  auto const overlaps = [&](auto const& input) {
    auto const is_before = [](void const* a, void const* b) { return std::less<>()(a, b); };
    return is_before(input.data(), view.data() + view.size()) && is_before(view.data(), input.data() + input.size());
  };
  if (fits && view.use_count() == grouping_and_parameter && !(overlaps(inputs) || ...)) return view;
  return detail::uninitialized<View>(space, label, size);
}

/// Finds the key of each position in a run of the contents.
template <class Assoc, class Keys>
struct KeysOfPlaces {
  Assoc grouping;
  Keys keys;
  Index run_length;

  KOKKOS_FUNCTION void operator()(Index run) const {
    Range const places = piece_of({0, static_cast<Index>(keys.extent(0))}, run_length, run);
    Index key = 0;
    for (Index place = places.begin; place < places.end; ++place) {
      if (place >= grouping.offset(key + 1)) key = search(place, key + 1);
      keys(place) = static_cast<typename Keys::value_type>(key);
    }
  }

  /// An exponential search from `key`, since the answer is nearly always close.
  KOKKOS_FUNCTION Index search(Index place, Index key) const {
    auto const begins_by = [&](Index other) { return other < grouping.num_keys() && grouping.offset(other) <= place; };
    Index step = 1;
    for (; begins_by(key + step); step *= 2) key += step;
    for (; step > 0; step /= 2) key += begins_by(key + step) ? step : 0;
    return key;
  }
};

}  // namespace group_detail

/// Gives key k, from 0 to num_keys - 1, each values[i] for which keys[i] is k, in the order of i. `keys` and `values`
/// are any arrays that the Invoker takes. Returns when `result` is complete.
///
/// It reuses the result's Views if they fit and nothing else shares them, so with a reused workspace it allocates
/// nothing. If a key is out of range, it groups the other pairs and then throws an AssocError.
template <class Space, class Keys, class Values, class Result>
void group_by_key(Space const& space, Index num_keys, Keys const& keys, Values const& values, Result& result,
                  GroupWorkspace& workspace) {
  using namespace group_detail;
  using Offsets = typename Result::Offsets;
  using Offset = typename Offsets::value_type;
  static_assert(Input<Keys>::is_array && Input<Keys>::is_linear && std::is_integral_v<ValueOf<Keys>>,
                "group_by_key: the keys must be an ArrayHandle, a rank-1 View or an implicit array, of integers");
  static_assert(Input<Values>::is_array && Input<Values>::is_linear,
                "group_by_key: the values must be an ArrayHandle, a rank-1 View or an implicit array");
  static_assert(std::is_same_v<Result, Grouping<ValueOf<Values>, Offset, typename Offsets::memory_space>>,
                "group_by_key: the result must be a Grouping of the values' type");
  static_assert(detail::can_reach<Space, typename Offsets::memory_space>() &&
                    Input<Keys>::template is_reachable<Space> && Input<Values>::template is_reachable<Space>,
                "group_by_key: the execution space must be able to reach the keys, the values and the result");
  auto const count = static_cast<Index>(keys.size());
  if (count != static_cast<Index>(values.size())) {
    throw InputError("group_by_key: there are {} keys but {} values", count, values.size());
  }
  detail::require_assoc_shape("group_by_key", num_keys, count, detail::max_offset<Offset>);

  AnySpace const where(space);
  auto stored_keys = stored(space, keys, workspace, GroupWorkspace::Part::stored_keys);
  auto stored_values = stored(space, values, workspace, GroupWorkspace::Part::stored_values);
  Input<decltype(stored_keys)> const key_claim(stored_keys, std::nullopt);
  Input<decltype(stored_values)> const value_claim(stored_values, std::nullopt);
  auto const key_data = key_claim.open(where);
  auto const value_data = value_claim.open(where);

  Offsets offsets = reused(space, result.offsets(), result.num_keys() == num_keys, "bitkin::assoc::offsets",
                           num_keys + 1, key_data, value_data);
  auto contents = reused(space, result.contents(), result.capacity() >= count, "bitkin::assoc::contents", count,
                         key_data, value_data);
  Result const grouped(std::move(offsets), std::move(contents));
  try {
    run(where, job_for(key_data.data(), value_data.data(), count, grouped), workspace);
  } catch (AssocError const&) {
    result = grouped;
    throw;
  }
  result = grouped;
}

/// These overloads return a new Grouping.
template <class Offset = int, class Space, class Keys, class Values>
auto group_by_key(Space const& space, Index num_keys, Keys const& keys, Values const& values,
                  GroupWorkspace& workspace) {
  static_assert(detail::is_typed_space<Space>());
  Grouping<group_detail::ValueOf<Values>, Offset, typename Space::memory_space> result;
  group_by_key(space, num_keys, keys, values, result, workspace);
  return result;
}

template <class Offset = int, class Space, class Keys, class Values>
auto group_by_key(Space const& space, Index num_keys, Keys const& keys, Values const& values) {
  GroupWorkspace workspace;
  return group_by_key<Offset>(space, num_keys, keys, values, workspace);
}

/// The key of each position in the contents. Waits for `space` to learn the size, but not for its own kernel.
template <class Key = int, class Space, class Value, class Offset, class MemorySpace>
Kokkos::View<Key*, MemorySpace> keys_of(Space const& space, Grouping<Value, Offset, MemorySpace> const& grouping) {
  static_assert(std::is_integral_v<Key>, "keys_of: a key is an integer");
  if (bit_width(max(grouping.num_keys() - 1, 0)) > std::numeric_limits<Key>::digits) {
    throw InputError("keys_of: {} keys need a type of more than {} bits", grouping.num_keys(), 8 * sizeof(Key));
  }
  using Keys = Kokkos::View<Key*, MemorySpace>;
  Index const size = total_size(space, grouping);
  Keys keys = detail::uninitialized<Keys>(space, "bitkin::assoc::keys", size);
  constexpr Index run_length = can_access<Space, Kokkos::HostSpace> ? 4096 : 16;
  Kokkos::parallel_for(
      "bitkin::assoc::keys_of", range_policy(space, ceil_div(size, run_length)),
      group_detail::KeysOfPlaces<Grouping<Value, Offset, MemorySpace>, Keys>{grouping, keys, run_length});
  return keys;
}

/// The inverse map: for each value from 0 to num_values - 1, the keys that hold it, in ascending order.
/// Throws an AssocError if a value is out of that range.
template <class Key = int, class Space, class Value, class Offset, class MemorySpace>
auto invert(Space const& space, Grouping<Value, Offset, MemorySpace> const& grouping, Index num_values) {
  auto const keys = keys_of<Key>(space, grouping);
  auto const values = Kokkos::subview(grouping.contents(), std::pair<Index, Index>(0, keys.extent(0)));
  return group_by_key<Offset>(space, num_values, values, keys);
}

}  // namespace bitkin
