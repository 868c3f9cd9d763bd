#pragma once

#include <bitkin/core/detail/space_memory.hpp>

namespace bitkin::detail {

/// Uninitialized memory that may be destroyed while work on `space` still uses it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(AnySpace const& space, Index size)
      : storage_(allocate_on(space, size * Index{sizeof(T)}).release(), Release{space}), size_(size) {}

  T* data() const { return storage_ ? reinterpret_cast<T*>(storage_->data()) : nullptr; }
  Index size() const { return size_; }
  Index bytes() const { return size_ * Index{sizeof(T)}; }

 private:
  struct Release {
    AnySpace user;

    void operator()(Storage* storage) const {
      OwnedStorage const owned(storage);
      try {
        owned->release_after(user);
      } catch (std::exception const&) {
        // A failed device has stopped using the memory, and the next call reports it.
      }
    }
  };

  std::unique_ptr<Storage, Release> storage_;
  Index size_ = 0;
};

/// Uploads `values`. The buffer's data() is null if there are none.
template <class T>
Buffer<T> buffer_of(AnySpace const& space, std::vector<T> const& values) {
  if (values.empty()) return {};
  Buffer<T> buffer(space, static_cast<Index>(values.size()));
  upload_values(space, buffer.data(), values.data(), buffer.size());
  return buffer;
}

}  // namespace bitkin::detail
