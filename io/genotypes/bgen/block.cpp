// The layouts are those of the BGEN specification, versions 1.1 to 1.3.

#include "io/genotypes/bgen/block.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <cmath>

namespace bitkin::io {
namespace {

constexpr std::uint8_t missing_flag = 0x80;
constexpr std::uint8_t ploidy_bits = 0x3F;

Damage excess_probability() { return Damage("a sample's probabilities add up to more than 1"); }

/// The dosage of `copies` / `one`, where `one` is 2^bits - 1. As in plink2, the fraction just below a half rounds up.
template <class Unsigned>
Dosage ratio(Unsigned copies, Unsigned one) {
  return static_cast<Dosage>((copies * one_copy + (one == 1 ? 0 : one / 2 + 1)) / one);
}

void decode_layout_1(ByteReader data, Index num_samples, Dosage* dosages) {
  for (Index s = 0; s < num_samples; ++s) {
    auto const both = static_cast<double>(data.number(2));
    auto const one = static_cast<double>(data.number(2));
    double const total = both + one + static_cast<double>(data.number(2));
    // As in plink2, a tie rounds to even.
    dosages[s] = total == 0 ? no_dosage : static_cast<Dosage>(std::nearbyint((2 * both + one) * one_copy / total));
  }
}

/// The usual case, in a loop that vectorizes: diploids with probabilities of whole bytes.
template <class Probability>
void decode_diploids(std::uint8_t const* __restrict flags, std::uint8_t const* __restrict values, bool is_phased,
                     Index num_samples, Dosage* __restrict dosages) {
  constexpr std::uint32_t one = std::numeric_limits<Probability>::max();
  std::uint32_t const first_weight = is_phased ? 0 : ~0U;
  std::uint32_t is_excessive = 0;
  for (Index s = 0; s < num_samples; ++s) {
    Probability first = 0;
    Probability second = 0;
    std::memcpy(&first, values + 2 * s * sizeof first, sizeof first);
    std::memcpy(&second, values + (2 * s + 1) * sizeof first, sizeof first);
    bool const is_missing = (flags[s] & missing_flag) != 0;
    std::uint32_t const sum = first + second;
    is_excessive |= is_missing ? 0 : sum & first_weight & ~one;
    dosages[s] = is_missing ? no_dosage : ratio(sum + (first & first_weight), one);
  }
  if (is_excessive != 0) throw excess_probability();
}

/// With two alleles, a sample has as many probabilities as copies of the chromosome, whether it is phased or not.
void decode_any(std::uint8_t const* flags, std::uint8_t const* values, bool is_phased, Index bits, Index num_samples,
                Dosage* dosages) {
  std::uint64_t const one = (std::uint64_t{1} << bits) - 1;
  Index position = 0;
  auto const next = [&] {
    std::uint64_t word = 0;
    std::memcpy(&word, values + position / 8, sizeof word);
    return word >> std::exchange(position, position + bits) % 8 & one;
  };
  for (Index s = 0; s < num_samples; ++s) {
    int const ploidy = flags[s] & ploidy_bits;
    std::uint64_t const first = ploidy > 0 ? next() : 0;
    std::uint64_t const second = ploidy > 1 ? next() : 0;
    bool const is_missing = ploidy == 0 || (flags[s] & missing_flag) != 0;
    if (!is_missing && !is_phased && first + second > one) throw excess_probability();
    std::uint64_t const copies = (is_phased && ploidy == 2 ? first : 2 * first) + second;
    dosages[s] = is_missing ? no_dosage : ratio(copies, one);
  }
}

void decode_layout_2(ByteReader data, Index num_samples, Dosage* dosages) {
  if (data.number(4) != num_samples || data.number(2) != 2) throw Damage("its numbers of samples or alleles disagree");
  data.take(2);
  std::uint8_t const* const flags = data.take(num_samples);
  Index const phased = data.number(1);
  Index const bits = data.number(1);
  if (phased > 1 || bits < 1 || bits > 32) throw Damage("its phase flag or number of bits is invalid");
  std::int32_t count = 0;
  std::uint8_t max_ploidy = 0;
  for (Index s = 0; s < num_samples; ++s) {
    count += flags[s] & ploidy_bits;
    max_ploidy = std::max<std::uint8_t>(max_ploidy, flags[s] & ploidy_bits);
  }
  if (data.left() != ceil_div(count * bits, 8)) throw Damage("its length does not fit its samples");
  if (max_ploidy > 2) throw Damage("a sample has ploidy {}, and bitkin takes only diploids and haploids", max_ploidy);
  std::uint8_t const* const values = data.take(data.left());
  if (count == 2 * num_samples && bits == 8)
    return decode_diploids<std::uint8_t>(flags, values, phased == 1, num_samples, dosages);
  if (count == 2 * num_samples && bits == 16)
    return decode_diploids<std::uint16_t>(flags, values, phased == 1, num_samples, dosages);
  decode_any(flags, values, phased == 1, bits, num_samples, dosages);
}

}  // namespace

BgenDecoder::BgenDecoder(BgenLayout const& layout, bool counts_first)
    : layout_(layout),
      counts_first_(counts_first),
      zlib_(layout.compression == BgenLayout::zlib ? libdeflate_alloc_decompressor() : nullptr,
            libdeflate_free_decompressor),
      zstd_(layout.compression == BgenLayout::zstd ? ZSTD_createDCtx() : nullptr, ZSTD_freeDCtx),
      dosages_(layout.num_samples) {
  if (layout.compression != BgenLayout::none && !zlib_ && !zstd_) throw std::bad_alloc();
}

ByteReader BgenDecoder::unpack(ByteReader bytes) {
  Index const length = layout_.has_lengths() ? bytes.number(4) : 6 * layout_.num_samples;
  ByteReader block(bytes.take(length), length);
  if (layout_.compression == BgenLayout::none) return block;

  Index const size = layout_.number == 1 ? 6 * layout_.num_samples : block.number(4);
  if (size > 10 + 9 * layout_.num_samples)
    throw Damage("it has more data than {} diploid samples can have", layout_.num_samples);
  unpacked_.resize(size + ByteReader::padding);
  Index const packed = block.left();
  std::uint8_t const* const from = block.take(packed);
  bool const is_whole =
      zlib_
          ? libdeflate_zlib_decompress(zlib_.get(), from, packed, unpacked_.data(), size, nullptr) == LIBDEFLATE_SUCCESS
          : ZSTD_decompressDCtx(zstd_.get(), unpacked_.data(), size, from, packed) == static_cast<std::size_t>(size);
  if (!is_whole) throw Damage("it cannot be decompressed");
  return {unpacked_.data(), size};
}

Dosage const* BgenDecoder::decode(ByteReader bytes) {
  (layout_.number == 1 ? decode_layout_1 : decode_layout_2)(unpack(bytes), layout_.num_samples, dosages_.data());
  if (counts_first_) return dosages_.data();
  for (Dosage& dosage : dosages_) dosage = dosage == no_dosage ? no_dosage : two_copies - dosage;
  return dosages_.data();
}

}  // namespace bitkin::io
