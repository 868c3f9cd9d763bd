#pragma once

// Arrays that are copied between host and device on demand. See docs/arrays-and-worklets.md.

#include <bitkin/core/detail/array_state.hpp>
#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/spans.hpp>

#include <memory>

namespace bitkin {

/// Host access to an array's values, valid for the portal's lifetime.
template <class T>
class Portal {
 public:
  explicit Portal(detail::Lease lease)
      : lease_(std::move(lease)), values_(reinterpret_cast<T*>(lease_.open(nullptr)), lease_.size()) {}

  T* data() const { return values_.data(); }
  Index size() const { return values_.size(); }
  T& operator[](Index i) const { return values_[i]; }
  T* begin() const { return values_.begin(); }
  T* end() const { return values_.end(); }

 private:
  detail::Lease lease_;
  Span<T> values_;
};

/// Access to an array's values for kernels on one execution space instance. Enqueue the kernels while the token is
/// alive; they may finish later.
template <class T, class Space>
class Token {
 public:
  using View = Kokkos::View<T*, typename Space::memory_space>;

  Token(detail::Lease lease, AnySpace const& space)
      : lease_(std::move(lease)), view_(reinterpret_cast<T*>(lease_.open(&space)), lease_.size()) {}

  View const& view() const& { return view_; }
  /// Keep the token in a variable: the View alone does not lock the array.
  View view() const&& = delete;

 private:
  detail::Lease lease_;
  View view_;
};

namespace detail {

template <class T>
struct FillKernel {
  T* data;
  T value;
  KOKKOS_FUNCTION void operator()(Index i) const { data[i] = value; }
};

template <class T>
Filler filler_of(T const& value) {
  return [value](AnySpace const& where, std::byte* data, Index count) {
    FillKernel<T> const kernel{reinterpret_cast<T*>(data), value};
    where.visit([&](auto const& space) {
      if constexpr (can_access<std::decay_t<decltype(space)>, Kokkos::HostSpace>) {
        for_each_piece({0, count}, ceil_div(host_piece_bytes, sizeof(T)), 0,
                       [&](Range piece) { std::uninitialized_fill_n(kernel.data + piece.begin, piece.size(), value); });
      } else {
        Kokkos::parallel_for("bitkin::array::fill", range_policy(space, count), kernel);
      }
    });
  };
}

}  // namespace detail

/// An array with a host copy and a device copy. Each is allocated on first use, and values are transferred only when
/// the requested copy is stale. Copies of a handle share the array, and const applies to the handle, as with Views.
///
/// Portals and tokens lock the array: it has any number of readers or one writer. A conflicting call throws AccessError
/// and changes nothing.
template <class T>
class ArrayHandle {
  static_assert(std::is_trivially_copyable_v<T> && std::is_same_v<T, std::decay_t<T>>,
                "an ArrayHandle holds trivially copyable values that are not const");
  static_assert(alignof(T) <= detail::storage_alignment, "an ArrayHandle aligns its values to at most 64 bytes");
  using State = detail::ArrayState;
  using Use = detail::Use;

 public:
  using value_type = T;

  ArrayHandle() = default;
  /// Moving a handle copies it, so that every handle has an array.
  ArrayHandle(ArrayHandle const&) = default;
  ArrayHandle& operator=(ArrayHandle const&) = default;

  /// Holds `size` copies of `value`, written lazily as by fill.
  explicit ArrayHandle(Index size, T const& value = T{}) { state_->fill(size, detail::filler_of(value)); }

  /// Takes over the vector's memory as the host copy.
  explicit ArrayHandle(std::vector<T>&& values) {
    auto const count = static_cast<Index>(values.size());
    state_->take(std::make_unique<detail::StorageOf<std::vector<T>>>(std::move(values)), count,
                 State::Ownership::adopted, nullptr);
  }

  /// Uses the caller's host memory, which must outlive the array, as the host copy. The size is then fixed, and const
  /// memory is read-only. Device writes are copied back only by the next portal or sync_to_host.
  template <class Value>
  static ArrayHandle wrap(Value* data, Index size) {
    return borrow<Value>(std::make_unique<detail::Storage>(const_cast<std::remove_const_t<Value>*>(data)), size,
                         nullptr);
  }

  /// Wraps a rank-1 View and keeps it alive. A View in device or managed memory becomes the device copy.
  template <class View>
  static ArrayHandle wrap(View const& view) {
    if constexpr (can_access<typename View::memory_space::execution_space, Kokkos::HostSpace>) {
      return borrow_view(view, nullptr);
    } else {
      return wrap(typename View::memory_space::execution_space(), view);
    }
  }

  /// Makes the View the copy that `space` works in. Later uses are ordered after the work already enqueued there.
  template <class Space, class View, class = std::enable_if_t<Kokkos::is_execution_space<Space>::value>>
  static ArrayHandle wrap(Space const& space, View const& view) {
    static_assert(can_access<Space, typename View::memory_space>, "the execution space must be able to reach the View");
    AnySpace const user(space);
    return borrow_view(view, &user);
  }

  Index size() const { return state_->size(); }
  Location location() const { return state_->location(); }
  /// Whether it holds device memory, current or not.
  bool has_device_copy() const { return state_->has_device_copy(); }
  Traffic traffic() const { return state_->traffic(); }

  /// Sets the size and discards the values. Reading is an error until something is written.
  void allocate(Index size) const { state_->allocate(size); }
  /// Keeps the values that fit, without a transfer, and sets new ones to `value`.
  void resize(Index size, T const& value = T{}) const { state_->resize(size, detail::filler_of(value)); }
  /// Transfers nothing: each copy is filled when it is next used.
  void fill(T const& value) const { state_->fill(std::nullopt, detail::filler_of(value)); }

  /// A new array with the same values, made on the device if they are there.
  ArrayHandle deep_copy() const {
    ArrayHandle copy;
    copy.deep_copy_from(*this);
    return copy;
  }
  void deep_copy_from(ArrayHandle const& source) const { State::deep_copy(state_, source.state_); }

  Portal<T const> read_portal() const { return Portal<T const>(claim(Use::read, "read_portal")); }
  /// Allows reading too. To overwrite all values without a download, call allocate first.
  Portal<T> write_portal() const { return Portal<T>(claim(Use::patch, "write_portal")); }
  void sync_to_host() const { claim(Use::read, "sync_to_host").open(nullptr); }

  template <class Space>
  Token<T const, Space> prepare_for_input(Space const& space) const {
    return {claim(Use::read, "prepare_for_input"), space};
  }

  /// Sets the size, if one is given. Nothing is uploaded, so values that no kernel writes are unspecified.
  template <class Space>
  Token<T, Space> prepare_for_output(Space const& space, std::optional<Index> size = std::nullopt) const {
    return {claim(Use::overwrite, "prepare_for_output", size), space};
  }

  template <class Space>
  Token<T, Space> prepare_in_place(Space const& space) const {
    return {claim(Use::update, "prepare_in_place"), space};
  }

  /// Frees the device copy, after downloading it if the host's is stale. A wrapped View is updated and detached.
  void release_device() const { state_->release_device(); }
  /// Frees both copies, or detaches wrapped memory, and leaves the array empty.
  void release() const { state_->release(); }

  /// Whether both are handles of one array.
  bool operator==(ArrayHandle const& other) const { return state_ == other.state_; }
  bool operator!=(ArrayHandle const& other) const { return state_ != other.state_; }

  /// For bitkin's own use.
  detail::Lease claim(Use use, char const* purpose, std::optional<Index> size = std::nullopt) const {
    return {state_, use, purpose, size};
  }

 private:
  template <class Value>
  static ArrayHandle borrow(detail::OwnedStorage storage, Index size, AnySpace const* space) {
    static_assert(std::is_same_v<Value const, T const>, "wrapped memory must hold the array's type of value");
    ArrayHandle array;
    array.state_->take(std::move(storage), size,
                       std::is_const_v<Value> ? State::Ownership::borrowed_read_only : State::Ownership::borrowed,
                       space);
    return array;
  }

  template <class View>
  static ArrayHandle borrow_view(View const& view, AnySpace const* space) {
    static_assert(static_cast<int>(View::rank) == 1, "only a View of rank 1 can be wrapped");
    if (view.extent(0) > 1 && view.stride(0) != 1) {
      throw InputError("ArrayHandle: cannot wrap a View whose values lie {} apart", view.stride(0));
    }
    return borrow<typename View::value_type>(std::make_unique<detail::StorageOf<View>>(view), view.extent(0), space);
  }

  std::shared_ptr<State> state_ = std::make_shared<State>(sizeof(T));
};

}  // namespace bitkin
