#pragma once

// What the numbers of a GenotypeArray mean, for both the host and a GPU.

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_array.hpp>

#include <cmath>
#include <cstring>

namespace bitkin::detail {

BITKIN_INLINE float float_with_bits(std::uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

struct Float16 {
  std::uint16_t bits;

  BITKIN_INLINE explicit operator float() const {
    std::uint32_t const magnitude = bits & 0x7FFFU;
    // The factor corrects the exponent's bias, for subnormal numbers too.
    float const value = magnitude >= 0x7C00U ? float_with_bits(0x7F800000U | magnitude << 13)
                                             : float_with_bits(magnitude << 13) * 0x1p112F;
    return bits >> 15 != 0 ? -value : value;
  }
};

struct Bfloat16 {
  std::uint16_t bits;

  BITKIN_INLINE explicit operator float() const { return float_with_bits(std::uint32_t{bits} << 16); }
};

/// Calls visit(data), with `data` as a pointer to the array's type.
template <class Visit>
void visit_values(GenotypeArray const& array, Visit const& visit) {
  auto const visit_one_of = [&](auto... types) {
    auto const visit_if_it_fits = [&](auto type) {
      if (8 * sizeof type == static_cast<std::size_t>(array.bits))
        visit(static_cast<decltype(type) const*>(array.data));
      return 8 * sizeof type == static_cast<std::size_t>(array.bits);
    };
    if (!(visit_if_it_fits(types) || ...))
      throw InputError("genotypes cannot be read from this type of number, which has {} bits", array.bits);
  };
  switch (array.kind) {
    case NumberKind::signed_integer:
      return visit_one_of(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
    case NumberKind::unsigned_integer:
      return visit_one_of(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
    case NumberKind::floating_point:
      return visit_one_of(Float16{}, float{}, double{});
    case NumberKind::bfloat:
      return visit_one_of(Bfloat16{});
  }
}

/// Bits for the kinds of value that an array has.
enum Finding : std::uint32_t { found_minus_one = 1, found_above_one = 2, found_fraction = 4, found_invalid = 8 };

class Decoder {
 public:
  explicit Decoder(GenotypeCoding coding)
      : scale_(coding == GenotypeCoding::zero_to_one ? 2 : 1),
        shift_(coding == GenotypeCoding::minus_one_to_one ? 1 : 0),
        missing_(coding == GenotypeCoding::minus_one_to_one ? NAN : -1) {}

  BITKIN_INLINE float dosage(float value) const { return value == missing_ ? NAN : value * scale_ + shift_; }

  BITKIN_INLINE std::uint32_t findings(float value) const {
    float const own = dosage(value);
    bool const is_fraction = (own > 0) & (own < 2) & (own != 1);
    bool const is_invalid = (own < 0) | (own > 2);
    return (value == -1 ? found_minus_one : 0U) | (value > 1 ? found_above_one : 0U) |
           (is_fraction ? found_fraction : 0U) | (is_invalid ? found_invalid : 0U);
  }

  /// As in the file readers, a dosage further than 0.1 from a whole number is a missing hard call.
  BITKIN_INLINE std::uint32_t code(float value) const {
    float const own = dosage(value);
    bool const is_one = (own >= 0.9F) & (own <= 1.1F);
    return own <= 0.1F ? code_of_call(0) : own >= 1.9F ? code_of_call(2) : is_one ? code_of_call(1) : missing_code;
  }

 private:
  float scale_;
  float shift_;
  float missing_;
};

/// Packs an array on a GPU into rows there, waits, and returns the findings.
std::uint32_t pack_on_gpu(GenotypeArray const& array, Decoder const& decoder, std::uint8_t* rows);

}  // namespace bitkin::detail
