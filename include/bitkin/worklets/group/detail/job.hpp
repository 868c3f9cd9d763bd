#pragma once

// A call of group_by_key without its types, so that its kernels are compiled once, in the library.

#include <bitkin/core/index.hpp>

#include <type_traits>

namespace bitkin::group_detail {

/// Unsigned integers of 1, 2, 4 or 8 bytes each.
struct Words {
  void* data = nullptr;
  int width = 0;

  /// Calls `visitor` with a pointer of the right type.
  template <class Visitor>
  BITKIN_INLINE void visit(Visitor const& visitor) const {
    if (width == 4) return visitor(static_cast<std::uint32_t*>(data));
    if (width == 2) return visitor(static_cast<std::uint16_t*>(data));
    if (width == 1) return visitor(static_cast<std::uint8_t*>(data));
    visitor(static_cast<std::uint64_t*>(data));
  }

  BITKIN_INLINE std::uint64_t get(Index i) const {
    std::uint64_t word = 0;
    visit([&](auto const* words) { word = words[i]; });
    return word;
  }

  /// Keeps the low bytes of `word`.
  BITKIN_INLINE void set(Index i, std::uint64_t word) const {
    visit([&](auto* words) { words[i] = static_cast<std::remove_pointer_t<decltype(words)>>(word); });
  }
};

/// The width of the narrowest Words that hold `bits`.
constexpr int width_for(int bits) { return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8; }

/// Values of any type, each as `words_each` words.
struct Values {
  Words words;
  Index words_each = 1;

  Index bytes_each() const { return words.width * words_each; }
  Values at(void* data) const { return {{data, words.width}, words_each}; }

  BITKIN_INLINE void copy(Index from, Values const& target, Index to) const {
    for (Index w = 0; w < words_each; ++w) target.words.set(to * words_each + w, words.get(from * words_each + w));
  }
};

/// `keys` and `values` are only read.
struct Job {
  Index count = 0;
  Index num_keys = 0;
  /// num_keys, or fewer if the keys' type ends before. A key is in range if its word is below this.
  Index live_keys = 0;
  bool keys_are_signed = false;
  Words keys;
  Values values;
  Words offsets;
  Values contents;

  int key_bits() const { return bit_width(max(live_keys - 1, 1)); }
};

}  // namespace bitkin::group_detail
