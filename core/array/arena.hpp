#pragma once

#include <bitkin/core/index.hpp>

#include <cstddef>

namespace bitkin::detail {

/// A bump allocator over one block of memory, which pads each part to 256 bytes. An arena without memory only adds up
/// the sizes, so the code that lays out arrays also measures them.
class Arena {
 public:
  explicit Arena(std::byte* memory = nullptr) : memory_(memory) {}

  /// Null if the arena has no memory.
  template <class T = std::byte>
  T* take(Index count) {
    void* const part = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += round_up(count * Index{sizeof(T)}, 256);
    return static_cast<T*>(part);
  }

  Index used() const { return used_; }

 private:
  std::byte* memory_;
  Index used_ = 0;
};

}  // namespace bitkin::detail
