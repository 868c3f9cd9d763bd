#pragma once

#include <bitkin/core/genotype_source.hpp>

#include <algorithm>
#include <cmath>
#include <random>

namespace bitkin::test {

/// Random dosages. Variant 1 is monomorphic, and if there are missing calls, variant 2 has only those.
struct Dosages {
  Index samples;
  Index variants;
  std::vector<float> values;

  Dosages(Index num_samples, Index num_variants, double missing_rate, unsigned seed)
      : samples(num_samples), variants(num_variants) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> uniform;
    for (Index v = 0; v < variants; ++v) {
      float const scale = v == 1 ? 0 : 2 * uniform(random);
      for (Index s = 0; s < samples; ++s) {
        bool const is_missing = uniform(random) < missing_rate || (v == 2 && missing_rate > 0);
        values.push_back(is_missing ? std::nanf("") : scale * uniform(random));
      }
    }
  }

  double at(Index sample, Index variant) const { return values[variant * samples + sample]; }
  Index missing() const {
    return std::count_if(values.begin(), values.end(), [](float x) { return std::isnan(x); });
  }

  /// 0 without calls.
  double frequency(Index variant) const {
    double sum = 0;
    double calls = 0;
    for (Index s = 0; s < samples; ++s) {
      sum += std::isnan(at(s, variant)) ? 0 : at(s, variant);
      calls += std::isnan(at(s, variant)) ? 0 : 1;
    }
    return sum / std::fmax(2 * calls, 1);
  }

  /// Its hard calls are all missing. Valid while this object lives.
  GenotypeSource source() const {
    GenotypeSource own{samples, variants};
    own.read = [this](Range some, std::uint8_t* rows) { std::fill_n(rows, some.size() * row_pitch(samples), 0x55); };
    own.read_dosages = [this](Range some, float* rows) {
      std::copy_n(&values[some.begin * samples], some.size() * samples, rows);
    };
    return own;
  }
};

}  // namespace bitkin::test
