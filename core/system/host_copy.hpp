#pragma once

#include <bitkin/core/index.hpp>

#include <cstddef>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace bitkin {

/// memcpy to a 16-byte boundary that leaves the result in main memory rather than in this core's cache, from which a
/// GPU would fetch it at a third of the link's speed.
inline void copy_past_cache(std::byte* to, std::byte const* from, Index bytes) {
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
