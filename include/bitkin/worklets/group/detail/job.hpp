#pragma once

// A type-erased call of group_by_key, so that its kernels are compiled once, in the library.

#include <bitkin/core/index.hpp>

#include <type_traits>

namespace bitkin::group_detail {

/// An array of unsigned integers of `width` bytes: 1, 2, 4 or 8.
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

/// Values of any type, each as `words_per_value` words.
struct Values {
  Words words;
  Index words_per_value = 1;

  Index bytes_per_value() const { return words.width * words_per_value; }
  Values at(void* data) const { return {{data, words.width}, words_per_value}; }

  BITKIN_INLINE void copy(Index from, Values const& target, Index to) const {
    for (Index w = 0; w < words_per_value; ++w)
      target.words.set(to * words_per_value + w, words.get(from * words_per_value + w));
  }
};

/// `keys` and `values` are only read.
struct Job {
  Index count = 0;
  Index num_keys = 0;
  /// The smaller of num_keys and the key type's range. A key is valid if, read as unsigned, it is below this.
  Index key_limit = 0;
  bool keys_are_signed = false;
  Words keys;
  Values values;
  Words offsets;
  Values contents;

  int key_bits() const { return bit_width(max(key_limit - 1, 1)); }
};

}  // namespace bitkin::group_detail
