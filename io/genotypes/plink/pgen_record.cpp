// The layout is that of the PGEN specification (pgen_spec.pdf in plink2's sources).

#include "io/genotypes/plink/pgen_record.hpp"

#include <algorithm>

namespace bitkin::io {
namespace {

constexpr std::uint64_t low_bits = 0x5555555555555555U;

/// A .pgen's codes are the ALT count, or 3 if missing. This translates a word of them, or one.
constexpr std::uint64_t bed_codes(std::uint64_t codes) { return ~(codes ^ (codes >> 1 & low_bits)); }

std::uint64_t word_at(std::uint8_t const* bytes, Index number) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes + 8 * number, sizeof word);
  return word;
}

/// Sets each 64-bit word of a row to word_of(its number).
template <class WordOf>
void fill_row(std::uint8_t* row, Index num_samples, WordOf const& word_of) {
  for (Index w = 0; w < ceil_div(num_samples, 32); ++w) {
    std::uint64_t const word = word_of(w);
    std::memcpy(row + 8 * w, &word, sizeof word);
  }
}

/// Moves bit i to bit 2i.
std::uint64_t spread(std::uint64_t bits) {
  bits = (bits | bits << 16) & 0x0000FFFF0000FFFFU;
  bits = (bits | bits << 8) & 0x00FF00FF00FF00FFU;
  bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0FU;
  bits = (bits | bits << 2) & 0x3333333333333333U;
  return (bits | bits << 1) & low_bits;
}

/// Counts the set bits among the first `count`.
Index count_bits(std::uint8_t const* bits, Index count) {
  Index set = 0;
  for (Index b = 0; b < count / 8; ++b) set += popcount(std::uint32_t{bits[b]});
  return count % 8 == 0 ? set : set + popcount(bits[count / 8] & ((1U << count % 8) - 1));
}

inline Index take_varint(ByteReader& record) {
  Index value = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    Index const byte = *record.take(1);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  throw Damage("a number has too many bytes");
}

/// Takes a difflist, and calls visit(sample, code) for each entry. Without values, the code means nothing.
template <class Visit>
void take_difflist(ByteReader& from, Index num_samples, bool has_values, Visit const& visit) {
  constexpr Index group = 64;
  // A local copy stays in registers, since the bytes that `visit` writes cannot alias it.
  ByteReader record = from;
  Index const length = take_varint(record);
  if (length > num_samples) throw Damage("it lists {} of {} samples", length, num_samples);
  Index const groups = ceil_div(length, group);
  // The specification says that 256 samples need one byte, but plink2 counts the bytes of the number itself.
  Index const width = ceil_div(bit_width(num_samples), 8);
  std::uint8_t const* const firsts = record.take(groups * width + max(groups - 1, 0));
  std::uint8_t const* const codes = record.take(has_values ? bed_bytes(length) : 0);
  for (Index i = 0, previous = -1; i < length; ++i) {
    Index const sample =
        i % group == 0 ? ByteReader::number_at(firsts + i / group * width, width) : previous + take_varint(record);
    if (sample <= previous || sample >= num_samples) throw Damage("its list of samples is out of order or range");
    visit(previous = sample, has_values ? code_at(codes[i / 4], i) : 0);
  }
  from = record;
}

struct PhaseTrack {
  /// From bit 1 on, whether each heterozygous call is phased. Null if all are.
  std::uint8_t const* marks;
  /// Whether ALT comes first in each phased call. Without marks these begin at bit 1.
  std::uint8_t const* bits;
};

PhaseTrack take_phase(ByteReader& record, Index heterozygous) {
  std::uint8_t const* const first = record.take(ceil_div(1 + heterozygous, 8));
  if ((first[0] & 1) == 0) return {nullptr, first};
  return {first, record.take(ceil_div(count_bits(first, 1 + heterozygous) - 1, 8))};
}

void take_dosages(PgenType type, ByteReader& record, Index num_samples, Dosage* dosages) {
  if ((type.bits & 0x60) == 0x40) {
    std::memcpy(dosages, record.take(2 * num_samples), 2 * num_samples);
    return;
  }
  Index count = 0;
  std::uint8_t const* values = nullptr;
  auto const set = [&](Index sample, std::uint32_t /*code*/ = 0) {
    std::memcpy(dosages + sample, std::exchange(values, values + 2), 2);
  };
  if ((type.bits & 0x60) == 0x20) {
    // The values follow the list, whose end is known only once it has been read.
    ByteReader list = record;
    take_difflist(record, num_samples, false, [&](Index /*sample*/, std::uint32_t /*code*/) { ++count; });
    values = record.take(2 * count);
    take_difflist(list, num_samples, false, set);
    return;
  }
  std::uint8_t const* const present = record.take(ceil_div(num_samples, 8));
  count = count_bits(present, num_samples);
  values = record.take(2 * count);
  for (Index first = 0; first < num_samples; first += 64) {
    std::uint64_t bits = word_at(present, first / 64);
    if (num_samples - first < 64) bits &= (std::uint64_t{1} << (num_samples - first)) - 1;
    for (; bits != 0; bits &= bits - 1) set(first + __builtin_ctzll(bits));
  }
}

void require_end(ByteReader const& record) {
  if (record.left() > 0) throw Damage("it has {} bytes too many", record.left());
}

}  // namespace

void decode_pgen_calls(PgenType type, ByteReader& record, Index num_samples, std::uint8_t const* base,
                       std::uint8_t* row) {
  int const encoding = type.encoding();
  if (encoding == 0) {
    std::uint8_t const* const codes = record.take(bed_bytes(num_samples));
    fill_row(row, num_samples, [codes](Index w) { return bed_codes(word_at(codes, w)); });
  } else if (encoding == 1) {
    auto const pair = static_cast<unsigned>(record.number(1));
    if (pair % 4 == 0 || pair / 4 + pair % 4 > 3) throw Damage("its two common calls are invalid");
    std::uint64_t const clear = bed_codes(pair / 4 * low_bits);
    std::uint64_t const change = clear ^ bed_codes((pair / 4 + pair % 4) * low_bits);
    std::uint8_t const* const bits = record.take(ceil_div(num_samples, 8));
    fill_row(row, num_samples,
             [=](Index w) { return clear ^ (spread(ByteReader::number_at(bits + 4 * w, 4)) * 3 & change); });
  } else if (type.is_ld_compressed()) {
    fill_row(row, num_samples, [base](Index w) { return word_at(base, w); });
  } else {
    fill_row(row, num_samples, [encoding](Index /*w*/) { return bed_codes(encoding % 4 * low_bits); });
  }
  if (encoding != 0) {
    take_difflist(record, num_samples, true, [row](std::size_t sample, std::uint32_t code) {
      unsigned const shift = 2 * (sample % 4);
      row[sample / 4] = (row[sample / 4] & ~(3U << shift)) | (bed_codes(code) & 3U) << shift;
    });
  }
  if (encoding == 3) {
    fill_row(row, num_samples, [row](Index w) {
      std::uint64_t const codes = word_at(row, w);
      return codes ^ (~(codes ^ codes >> 1) & low_bits) * 3;
    });
  }
  if (type.bits < 8) require_end(record);
}

void decode_pgen_dosages(PgenType type, ByteReader record, Index num_samples, std::uint8_t const* row,
                         Dosage* dosages) {
  unpack_hard_calls(row, num_samples, dosages);
  if (type.has_phase()) take_phase(record, std::count(dosages, dosages + num_samples, one_copy));
  if (!type.has_dosages()) return require_end(record);
  take_dosages(type, record, num_samples, dosages);
  if (!type.has_phased_dosages()) require_end(record);
  unsigned is_invalid = 0;
  for (Index s = 0; s < num_samples; ++s) is_invalid |= dosages[s] > two_copies && dosages[s] != no_dosage ? 1 : 0;
  if (is_invalid != 0) throw Damage("a dosage is above 2");
}

void decode_pgen_phases(PgenType type, ByteReader record, Index num_samples, std::uint8_t const* row,
                        std::uint8_t* phases) {
  std::fill_n(phases, row_pitch(num_samples), static_cast<std::uint8_t>(missing_code * low_bits));
  if (!type.has_phase()) return;
  auto const is_heterozygous = [row](Index s) { return code_at(row[s / 4], s) == code_of_call(1); };
  auto const is_set = [](std::uint8_t const* bits, Index i) { return (bits[i / 8] >> i % 8 & 1) != 0; };
  Index heterozygous = 0;
  for (Index s = 0; s < num_samples; ++s) heterozygous += is_heterozygous(s) ? 1 : 0;
  auto const [marks, bits] = take_phase(record, heterozygous);
  for (Index s = 0, mark = 1, bit = marks == nullptr ? 1 : 0; s < num_samples; ++s) {
    if (!is_heterozygous(s) || (marks != nullptr && !is_set(marks, mark++))) continue;
    phases[s / 4] ^= (missing_code ^ code_of_call(is_set(bits, bit++) ? 2 : 0)) << 2 * (s % 4);
  }
}

}  // namespace bitkin::io
