#pragma once

// The numbers of text matrices and tables. With std::to_chars alone, formatting them takes longer than computing them.

#include <bitkin/core/index.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace bitkin::io {

inline constexpr int plink2_digits = 6;
inline constexpr int gcta_digits = 8;
inline constexpr int max_digits = 10;
/// write_number may use this many bytes, also beyond the end that it returns.
inline constexpr Index number_room = 32;

/// The three characters of each number below 1000, little-endian, and how many of them come before its trailing zeros.
struct DigitTriple {
  std::uint32_t digits : 24;
  std::uint32_t significant : 8;
};
inline constexpr auto digit_triples = [] {
  std::array<DigitTriple, 1000> table{};
  for (std::uint32_t n = 0; n < 1000; ++n) {
    table[n] = {0x303030U + (n / 100 | n / 10 % 10 << 8 | n % 10 << 16), n == 0         ? 0U
                                                                         : n % 100 == 0 ? 1U
                                                                         : n % 10 == 0  ? 2U
                                                                                        : 3U};
  }
  return table;
}();

/// Like printf's %g with `Digits` digits. With plink2_digits, a decimal tie rounds to even as in plink2, even though
/// the nearest double is slightly to one side of it. Ratios of counts are often such ties.
template <int Digits>
char* write_number(char* to, double value) {
  static constexpr double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  static_assert(Digits >= 3 && Digits <= max_digits);
  auto const by_library = [=] {
    return std::to_chars(to, to + number_room, value, std::chars_format::general, Digits).ptr;
  };
  double const size = std::abs(value);
  if (value == 0 && !std::signbit(value)) return std::copy_n("0", 1, to);
  if (!(size > 1e-12 && size < powers[Digits - 1])) return by_library();

  // 1233 / 4096 is log10(2), so this decimal exponent is right or one too low.
  std::int64_t bits = 0;
  std::memcpy(&bits, &size, sizeof bits);
  auto exponent = static_cast<int>(((bits >> 52) - 1023) * 1233 >> 12);
  exponent += size * powers[Digits - 1 - exponent] >= powers[Digits] ? 1 : 0;
  double const scaled = size * powers[Digits - 1 - exponent];
  auto whole = static_cast<Index>(scaled);
  double const above_half = scaled - static_cast<double>(whole) - 0.5;
  bool const is_tie = std::abs(above_half) < 5e-15 * powers[Digits];
  if (is_tie && Digits != plink2_digits) return by_library();
  whole += is_tie ? whole % 2 : Index{above_half > 0};
  if (whole == static_cast<Index>(powers[Digits])) {
    whole /= 10;
    ++exponent;
  }

  constexpr int triples = (Digits + 2) / 3;
  // The characters stay in registers, first digit lowest. Reading them back from an array would stall the core.
  std::conditional_t<triples <= 2, std::uint64_t, __uint128_t> digits = 0;
  int length = 0;
  auto rest = static_cast<std::uint64_t>(whole * static_cast<Index>(powers[3 * triples - Digits]));
  for (int t = triples - 1; t >= 0; --t, rest /= 1000) {
    DigitTriple const& triple = digit_triples[rest % 1000];
    digits = digits << 24 | triple.digits;
    length = length == 0 && triple.significant > 0 ? 3 * t + triple.significant : length;
  }

  *to = '-';
  to += value < 0 ? 1 : 0;
  if (exponent < 0 && exponent >= -4) {
    std::copy_n("0.000", 5, to);
    std::memcpy(to + 1 - exponent, &digits, Digits);
    return to + 1 - exponent + length;
  }
  int const before_point = exponent < 0 ? 1 : exponent + 1;
  std::memcpy(to, &digits, Digits);
  to[before_point] = '.';
  digits >>= 8 * before_point;
  std::memcpy(to + before_point + 1, &digits, Digits);
  to += length > before_point ? length + 1 : before_point;
  if (exponent >= 0) return to;
  std::uint32_t const exponent_digits = digit_triples[-exponent].digits >> 8;
  std::memcpy(std::copy_n("e-", 2, to), &exponent_digits, 2);
  return to + 4;
}

/// The precisions of our formats: plink2's, GCTA's for a sparse matrix, and enough for any 32-bit integer.
inline char* write_number(char* to, double value, int digits) {
  return digits == plink2_digits ? write_number<plink2_digits>(to, value)
         : digits == max_digits  ? write_number<max_digits>(to, value)
                                 : write_number<gcta_digits>(to, value);
}

}  // namespace bitkin::io
