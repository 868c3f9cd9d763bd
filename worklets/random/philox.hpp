#pragma once

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

#include <bitkin/core/index.hpp>

namespace bitkin {

struct PhiloxWords {
  std::uint32_t a, b, c, d;
};

namespace detail {

inline constexpr int philox_rounds = 10;
inline constexpr std::uint32_t philox_first = 0xD2511F53;
inline constexpr std::uint32_t philox_second = 0xCD9E8D57;
inline constexpr std::uint32_t philox_low_step = 0x9E3779B9;
inline constexpr std::uint32_t philox_high_step = 0xBB67AE85;

BITKIN_INLINE std::uint32_t high_product(std::uint32_t a, std::uint32_t b) {
#ifdef BITKIN_ON_DEVICE
  // nvcc would emit an extra addition for a shifted 64-bit product.
  return __umulhi(a, b);
#else
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
#endif
}

}  // namespace detail

/// 128 random bits that depend only on the counter and the key.
BITKIN_INLINE PhiloxWords philox(PhiloxWords counter, std::uint64_t key) {
  constexpr std::uint32_t first = detail::philox_first;
  constexpr std::uint32_t second = detail::philox_second;
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32);
  BITKIN_UNROLL
  for (int round = 0; round < detail::philox_rounds; ++round) {
    counter = {detail::high_product(second, counter.c) ^ counter.b ^ low_key, second * counter.c,
               detail::high_product(first, counter.a) ^ counter.d ^ high_key, first * counter.a};
    low_key += detail::philox_low_step;
    high_key += detail::philox_high_step;
  }
  return counter;
}

/// The random words of successive counters, obtained by incrementing the word `b`.
class PhiloxStream {
 public:
  BITKIN_INLINE PhiloxStream(PhiloxWords counter, std::uint64_t key) : counter_(counter), key_(key) {}

  BITKIN_INLINE PhiloxWords counter() const { return counter_; }
  BITKIN_INLINE std::uint64_t key() const { return key_; }

  /// Returns all four words of a new counter. Any words that next() has buffered stay available to it.
  BITKIN_INLINE PhiloxWords next_four() {
    PhiloxWords const words = philox(counter_, key_);
    ++counter_.b;
    return words;
  }

  BITKIN_INLINE std::uint32_t next() {
    if (left_ == 0) {
      words_ = next_four();
      left_ = 4;
    }
    // The words are shifted, because dynamic indexing would move them to a GPU's local memory.
    std::uint32_t const word = words_.a;
    words_ = {words_.b, words_.c, words_.d, 0};
    --left_;
    return word;
  }

  BITKIN_INLINE std::uint64_t next_64() {
    std::uint64_t const high = next();
    return high << 32 | next();
  }

  /// Returns an exactly uniform integer in [0, bound), by Lemire's method.
  BITKIN_INLINE std::uint32_t below(std::uint32_t bound) {
    for (;;) {
      std::uint64_t const product = std::uint64_t{next()} * bound;
      auto const low = static_cast<std::uint32_t>(product);
      if (low >= bound || low >= (0U - bound) % bound) return static_cast<std::uint32_t>(product >> 32);
    }
  }

 private:
  PhiloxWords counter_;
  std::uint64_t key_;
  PhiloxWords words_{};
  int left_ = 0;
};

}  // namespace bitkin
