#pragma once

#include <bitkin/core/detail/assoc/counters.hpp>
#include <bitkin/core/detail/space_memory.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/spans.hpp>

namespace bitkin {
namespace detail {

template <class Value>
struct BytesOf {
  alignas(Value) unsigned char bytes[sizeof(Value)];
};

/// Kokkos cannot allocate a View of a type that lacks a default constructor.
template <class Value>
using Slot = std::conditional_t<std::is_default_constructible_v<Value>, Value, BytesOf<Value>>;

}  // namespace detail

/// The read interface of a finalized association, usable wherever its memory is accessible. A key out of range is
/// empty.
template <class Assoc, class Value>
class AssocReader {
 public:
  /// The number of values of all keys together.
  KOKKOS_FUNCTION Index size() const { return self().num_keys() == 0 ? 0 : self().offset(self().num_keys()); }
  KOKKOS_FUNCTION Index size(Index key) const { return range(key).size(); }

  /// Where the key's values lie in the contents.
  KOKKOS_FUNCTION Range range(Index key) const {
    if (key < 0 || key >= self().num_keys()) return {};
    // Until finalize, an unused row still ends at zero.
    return {self().offset(key), max(self().offset(key), self().offset(key + 1))};
  }

  KOKKOS_FUNCTION Span<Value const> operator[](Index key) const {
    Range const places = range(key);
    return {self().data() + places.begin, places.size()};
  }

 private:
  KOKKOS_FUNCTION Assoc const& self() const { return static_cast<Assoc const&>(*this); }
};

/// An association in CSR form: key k has the contents at [offsets(k), offsets(k + 1)). Copies share the Views.
template <class Value, class Offset = int, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class Grouping : public AssocReader<Grouping<Value, Offset, MemorySpace>, Value> {
  static_assert(std::is_trivially_copyable_v<Value>, "an association holds trivially copyable values");
  static_assert(detail::is_offset<Offset>, "an association's offsets are integers of 32 or 64 bits");

 public:
  using value_type = Value;
  using Offsets = Kokkos::View<Offset*, MemorySpace>;
  using Contents = Kokkos::View<detail::Slot<Value>*, MemorySpace>;

  Grouping() = default;
  /// The offsets must start at 0, never decrease, and end within the contents. That is not checked.
  Grouping(Offsets offsets, Contents contents) : offsets_(std::move(offsets)), contents_(std::move(contents)) {}

  KOKKOS_FUNCTION Index num_keys() const { return max(static_cast<Index>(offsets_.extent(0)) - 1, 0); }
  KOKKOS_FUNCTION Index capacity() const { return static_cast<Index>(contents_.extent(0)); }
  KOKKOS_FUNCTION Index offset(Index key) const { return static_cast<Index>(offsets_(key)); }
  KOKKOS_FUNCTION Value const* data() const { return reinterpret_cast<Value const*>(contents_.data()); }

  KOKKOS_FUNCTION Offsets offsets() const { return offsets_; }
  KOKKOS_FUNCTION Contents contents() const { return contents_; }

 private:
  Offsets offsets_;
  Contents contents_;
};

namespace detail {

template <class View, class Space>
View uninitialized(Space const& space, std::string const& label, Index size) {
  if constexpr (std::is_same_v<typename Space::memory_space, typename View::memory_space>) {
    return View(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, label), size);
  } else {
    return View(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), size);
  }
}

}  // namespace detail

/// Returns grouping.size() on the host. Waits for `space`.
template <class Space, class Value, class Offset, class MemorySpace>
Index total_size(Space const& space, Grouping<Value, Offset, MemorySpace> const& grouping) {
  static_assert(detail::can_reach<Space, MemorySpace>(), "the execution space must be able to reach the association");
  Offset size = 0;
  if (grouping.num_keys() > 0)
    detail::download_values(space, &size, grouping.offsets().data() + grouping.num_keys(), 1);
  return static_cast<Index>(size);
}

/// Waits for `space`, and returns the grouping itself if it is in HostSpace, or else a copy there.
template <class Space, class Value, class Offset, class MemorySpace>
Grouping<Value, Offset, Kokkos::HostSpace> to_host(Space const& space,
                                                   Grouping<Value, Offset, MemorySpace> const& grouping) {
  using OnHost = Grouping<Value, Offset, Kokkos::HostSpace>;
  if constexpr (std::is_same_v<MemorySpace, Kokkos::HostSpace>) {
    fence(space, "bitkin::assoc::to_host");
    return grouping;
  } else {
    Index const size = total_size(space, grouping);
    Index const ends = grouping.offsets().extent(0);
    OnHost const copy(
        detail::uninitialized<typename OnHost::Offsets>(space, "bitkin::assoc::offsets", ends),
        detail::uninitialized<typename OnHost::Contents>(space, "bitkin::assoc::contents", grouping.capacity()));
    detail::download_values(space, copy.offsets().data(), grouping.offsets().data(), ends);
    detail::download_values(space, copy.contents().data(), grouping.contents().data(), size);
    return copy;
  }
}

/// The graph of a Kokkos Kernels CrsMatrix<Scalar, Value, Device<Space, MemorySpace>, void, Offset>.
template <class Value, class Offset, class Space, class MemorySpace = typename Space::memory_space>
using GraphOf = StaticCrsGraph<Value, Kokkos::LayoutLeft, Kokkos::Device<Space, MemorySpace>, void, Offset>;

/// A graph with a row for each key, which shares the grouping's Views. Waits for `space`, to learn its size.
template <class Space, class Value, class Offset, class MemorySpace>
GraphOf<Value, Offset, Space, MemorySpace> as_graph(Space const& space,
                                                    Grouping<Value, Offset, MemorySpace> const& grouping) {
  static_assert(std::is_integral_v<Value>, "a graph's entries are integers");
  return {Kokkos::subview(grouping.contents(), std::pair(Index{0}, total_size(space, grouping))), grouping.offsets()};
}

}  // namespace bitkin
