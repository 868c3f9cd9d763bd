#pragma once

#include <bitkin/core/bits.hpp>

#include <cstddef>

namespace bitkin::detail {

/// Hands out the parts of one block of memory, each padded to 256 bytes. Without memory it only adds up their sizes.
class Carver {
 public:
  explicit Carver(std::byte* memory) : memory_(memory) {}

  void* take(Index bytes) {
    void* const part = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += round_up(bytes, 256);
    return part;
  }

  template <class T>
  T* take_values(Index count) {
    return static_cast<T*>(take(count * Index{sizeof(T)}));
  }

  Index used() const { return used_; }

 private:
  std::byte* memory_;
  Index used_ = 0;
};

}  // namespace bitkin::detail
