#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

#include <type_traits>

namespace bitkin {

/// A non-owning view of contiguous values, with the same type on every back end. Indices are not checked.
template <class T>
class Span {
 public:
  Span() = default;
  KOKKOS_FUNCTION Span(T* data, Index size) : data_(data), size_(size) {}

  template <class Mutable, class = std::enable_if_t<std::is_same_v<Mutable const, T>>>
  KOKKOS_FUNCTION Span(Span<Mutable> const& other) : data_(other.data()), size_(other.size()) {}

  KOKKOS_FUNCTION T* data() const { return data_; }
  KOKKOS_FUNCTION Index size() const { return size_; }
  KOKKOS_FUNCTION bool empty() const { return size_ == 0; }
  KOKKOS_FUNCTION T& operator[](Index i) const { return data_[i]; }
  KOKKOS_FUNCTION T* begin() const { return data_; }
  KOKKOS_FUNCTION T* end() const { return data_ + size_; }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

/// Values that many threads update concurrently. Each operation returns the previous value.
template <class T>
class AtomicSpan {
 public:
  KOKKOS_FUNCTION AtomicSpan(T* data, Index size) : values_(data, size) {}

  KOKKOS_FUNCTION Index size() const { return values_.size(); }
  KOKKOS_FUNCTION T load(Index i) const { return atomic_read(&values_[i]); }
  KOKKOS_FUNCTION T add(Index i, T value) const { return Kokkos::atomic_fetch_add(&values_[i], value); }
  KOKKOS_FUNCTION T min(Index i, T value) const { return Kokkos::atomic_fetch_min(&values_[i], value); }
  KOKKOS_FUNCTION T max(Index i, T value) const { return Kokkos::atomic_fetch_max(&values_[i], value); }
  KOKKOS_FUNCTION T exchange(Index i, T value) const { return Kokkos::atomic_exchange(&values_[i], value); }

  /// Stores `value` only if the current value is `expected`.
  KOKKOS_FUNCTION T compare_exchange(Index i, T expected, T value) const {
    return Kokkos::atomic_compare_exchange(&values_[i], expected, value);
  }

 private:
  Span<T> values_;
};

}  // namespace bitkin
