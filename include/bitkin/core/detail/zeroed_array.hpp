#pragma once

#include <bitkin/core/index.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

namespace bitkin {

/// A large, page-aligned host array of zeros. The operating system supplies each page on first touch, so the threads
/// that use the array share that cost, and untouched pages take no memory.
template <class Value>
class ZeroedArray {
 public:
  explicit ZeroedArray(Index size) : bytes_(size * sizeof(Value)) {
    if (size == 0) return;
    void* const pages = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes_, MADV_HUGEPAGE);  // Only a hint: fewer faults and TLB misses.
    data_ = static_cast<Value*>(pages);
  }
  ~ZeroedArray() {
    if (data_ != nullptr) munmap(data_, bytes_);
  }
  ZeroedArray(ZeroedArray const&) = delete;
  ZeroedArray& operator=(ZeroedArray const&) = delete;

  Value* data() const { return data_; }

 private:
  Value* data_ = nullptr;
  std::size_t bytes_;
};

/// Zeroes part of a ZeroedArray again. Whole pages are freed, and so take no memory until they are next touched.
template <class Value>
void rezero(Value* values, Index count) {
  auto* const begin = reinterpret_cast<char*>(values);
  Index const bytes = count * Index{sizeof(Value)};
  Index const page = sysconf(_SC_PAGESIZE);
  Index const head = min(-reinterpret_cast<std::intptr_t>(begin) & (page - 1), bytes);
  Index const whole_pages = (bytes - head) / page * page;
  std::memset(begin, 0, head);
  // The call fails on locked memory.
  Index const done = head + (madvise(begin + head, whole_pages, MADV_DONTNEED) == 0 ? whole_pages : 0);
  std::memset(begin + done, 0, bytes - done);
}

}  // namespace bitkin
