#pragma once

#include <bitkin/core/index.hpp>

#include <cstddef>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace bitkin {

/// A memcpy with non-temporal stores; `to` must be aligned to 16 bytes. The data goes to main memory, because a GPU
/// reads from a core's cache at only a third of PCIe bandwidth.
inline void copy_nontemporal(std::byte* to, std::byte const* from, Index bytes) {
  Index done = 0;
#ifdef __SSE2__
  for (; done + 16 <= bytes; done += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<__m128i const*>(from + done)));
  }
  _mm_sfence();
#endif
  std::memmove(to + done, from + done, bytes - done);
}

}  // namespace bitkin
