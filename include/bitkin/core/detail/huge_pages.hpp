#pragma once

#include <bitkin/core/index.hpp>

#include <sys/mman.h>

namespace bitkin {

/// Asks for transparent huge pages. It is only a hint, for memory that has not been touched yet.
inline void prefer_huge_pages(void* data, Index bytes) {
  constexpr Index huge_page = Index{2} << 20;
  Index const lead = -reinterpret_cast<std::intptr_t>(data) & (huge_page - 1);
  if (bytes - lead >= huge_page)
    madvise(static_cast<char*>(data) + lead, (bytes - lead) / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace bitkin
