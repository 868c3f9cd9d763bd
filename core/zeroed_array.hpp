#pragma once

#include <bitkin/core/bits.hpp>

#include <sys/mman.h>

#include <new>

namespace bitkin {

/// A large, page-aligned host array of zeros. The kernel supplies each page when it is first touched, so the threads
/// that use the array share that cost, and what stays untouched takes no memory.
template <class Value>
class ZeroedArray {
 public:
  explicit ZeroedArray(Index size = 0) { reset(size); }
  ~ZeroedArray() { release(); }
  ZeroedArray(ZeroedArray const&) = delete;
  ZeroedArray& operator=(ZeroedArray const&) = delete;

  Value* data() const { return data_; }

  /// Trades the contents for `size` zeros.
  Value* reset(Index size) {
    release();
    if (size == 0) return nullptr;
    bytes_ = size * sizeof(Value);
    void* const pages = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes_, MADV_HUGEPAGE);  // Only a hint: fewer faults and TLB misses.
    return data_ = static_cast<Value*>(pages);
  }

 private:
  void release() {
    if (data_ != nullptr) munmap(data_, bytes_);
    data_ = nullptr;
  }

  Value* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace bitkin
