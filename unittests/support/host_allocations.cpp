#include "unittests/support/host_allocations.hpp"

#include <atomic>
#include <new>

namespace {

std::atomic<bitkin::Index> count{0};

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment, std::nothrow_t const& /*tag*/) noexcept {
  ++count;
  try {
    return operator new(bytes, alignment);
  } catch (std::bad_alloc const&) {
    return nullptr;
  }
}

bitkin::Index bitkin::test::aligned_host_allocations() { return count; }
