#pragma once

// One-to-many maps in CSR form that kernels build in parallel. See docs/associations.md.

#include <bitkin/core/detail/assoc/fixed.hpp>

namespace bitkin {

/// An association whose sizes are set at run time. It is read as a Grouping and built as an AssocBuilder. Like a View,
/// it is captured by value, and copies share their memory.
template <class Value, class Offset = int, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class OneToManyAssoc : public Grouping<Value, Offset, MemorySpace>, public AssocBuilder<Value, Offset, MemorySpace> {
  using Reader = Grouping<Value, Offset, MemorySpace>;
  using Builder = AssocBuilder<Value, Offset, MemorySpace>;
  using Counts = Kokkos::View<detail::CountFor<Offset>*, MemorySpace>;
  using State = Kokkos::View<detail::AssocState*, MemorySpace>;

 public:
  /// Has no storage; assign to it before use.
  OneToManyAssoc() : Builder({}) {}

  /// Holds keys, or rows, from 0 to num_keys - 1 and up to `capacity` values in total. It is zeroed on `space`.
  template <class Space>
  OneToManyAssoc(Space const& space, Index num_keys, Index capacity) : Builder({}) {
    static_assert(detail::is_typed_space<Space>());
    detail::require_assoc_shape("OneToManyAssoc", num_keys, capacity, detail::max_offset<Offset>);
    using detail::uninitialized;
    auto const offsets = uninitialized<typename Reader::Offsets>(space, "bitkin::assoc::offsets", num_keys + 1);
    auto const contents = uninitialized<typename Reader::Contents>(space, "bitkin::assoc::contents", capacity);
    counts_ = uninitialized<Counts>(space, "bitkin::assoc::counts", num_keys);
    state_ = uninitialized<State>(space, "bitkin::assoc::state", 1);
    auto* const values = reinterpret_cast<Value*>(contents.data());
    Reader::operator=(built_ = {offsets, contents});
    Builder::operator=(Builder({offsets.data(), counts_.data(), values, state_.data(), {num_keys, capacity}}));
    this->zero(space);
  }

 private:
  /// Keeps the builder's memory alive even if the Grouping base is assigned to through a reference.
  Reader built_;
  Counts counts_;
  State state_;
};

}  // namespace bitkin
