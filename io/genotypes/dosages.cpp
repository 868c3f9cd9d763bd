#include "io/genotypes/dosages.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace bitkin::io {

bool has_fraction(Dosage const* dosages, Index count) {
  unsigned fractions = 0;
  for (Index s = 0; s < count; ++s) fractions |= dosages[s] == no_dosage ? 0 : dosages[s] % one_copy;
  return fractions != 0;
}

void pack_hard_calls(Dosage const* dosages, Index count, double threshold, std::uint8_t* row) {
  auto const reach = static_cast<Dosage>(threshold * one_copy);
  auto const code_of = [reach](Dosage dosage) -> unsigned {
    auto const is_near = [=](Dosage whole) { return static_cast<Dosage>(dosage + reach - whole) <= 2 * reach; };
    return dosage <= reach       ? code_of_call(0)
           : is_near(one_copy)   ? code_of_call(1)
           : is_near(two_copies) ? code_of_call(2)
                                 : missing_code;
  };
  for (Index b = 0; b < count / 4; ++b) {
    Dosage const* const four = dosages + 4 * b;
    row[b] = code_of(four[0]) | code_of(four[1]) << 2 | code_of(four[2]) << 4 | code_of(four[3]) << 6;
  }
  if (count % 4 != 0) row[count / 4] = 0;
  for (Index s = count - count % 4; s < count; ++s) row[s / 4] |= code_of(dosages[s]) << 2 * (s % 4);
}

void unpack_hard_calls(std::uint8_t const* row, Index count, Dosage* dosages) {
  static auto const table = [] {
    std::array<std::array<Dosage, 4>, 256> of_byte{};
    for (unsigned i = 0; i < 4 * 256; ++i) of_byte[i / 4][i % 4] = dosage_of_call(code_at(std::uint8_t(i / 4), i));
    return of_byte;
  }();
  for (Index b = 0; b < count / 4; ++b) std::copy_n(table[row[b]].data(), 4, dosages + 4 * b);
  for (Index s = count - count % 4; s < count; ++s) dosages[s] = table[row[s / 4]][s % 4];
}

void convert_to_floats(Dosage const* dosages, Index count, float* to) {
  for (Index s = 0; s < count; ++s)
    to[s] =
        dosages[s] == no_dosage ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(dosages[s]) / one_copy;
}

GenotypeSource source_of_dosages(Index num_samples, Index num_variants, DosageRows const& rows, double threshold) {
  GenotypeSource source{num_samples, num_variants};
  source.read = [=](Range variants, std::uint8_t* to) {
    rows(variants, [&](Index v, Dosage const* dosages) {
      pack_hard_calls(dosages, num_samples, threshold, to + (v - variants.begin) * row_pitch(num_samples));
    });
  };
  source.read_dosages = [=](Range variants, float* to) {
    rows(variants, [&](Index v, Dosage const* dosages) {
      convert_to_floats(dosages, num_samples, to + (v - variants.begin) * num_samples);
    });
  };
  return source;
}

}  // namespace bitkin::io
