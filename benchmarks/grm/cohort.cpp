#include "benchmarks/grm/cohort.hpp"

#include "benchmarks/harness/scramble.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <mutex>

namespace bitkin::bench {
namespace {

/// The signs keep the rounding of many equal weights, which is the same in most entries, from adding up along a row.
double probe(Index sample) {
  std::uint64_t const bits = scramble(sample);
  return static_cast<double>(512 + bits % 512) * ((bits & 512) == 0 ? 1 : -1);
}

/// The sum of four uniform numbers is close enough to normal.
double drifted(double p, Index population, Index populations, std::uint64_t bits) {
  double const fst = 0.005 * std::pow(10, static_cast<double>(population) / static_cast<double>(populations - 1));
  auto const sum =
      static_cast<double>((bits & 0xFFFFU) + (bits >> 16 & 0xFFFFU) + (bits >> 32 & 0xFFFFU) + (bits >> 48));
  return std::clamp(p + (sum / 65536 - 2) * std::sqrt(3 * fst * p * (1 - p)), 0.0, 1.0);
}

void draw_variant(Index variant, Index samples, CohortShape const& shape, std::uint8_t* row) {
  std::uint64_t const key = scramble(~variant);
  double const lowest = shape.spectrum == CohortShape::array ? 0.01 : 0.5 / static_cast<double>(samples);
  double const p = shape.spectrum == CohortShape::singletons
                       ? 0
                       : lowest * std::pow(0.5 / lowest, std::ldexp(static_cast<double>(key), -64));
  double const missing_rate = shape.missing_rate;
  auto const limit = [&](double share) {
    return static_cast<unsigned>(65536 * (missing_rate + (1 - missing_rate) * share));
  };
  unsigned const missing = limit(0);
  for (Index population = 0; population < shape.populations; ++population) {
    double const own =
        shape.populations == 1 ? p : drifted(p, population, shape.populations, scramble(key - 1 - population));
    unsigned const two = limit(own * own);
    unsigned const one = limit(own * (2 - own));
    Index const end = bed_bytes(samples) * (population + 1) / shape.populations;
    for (Index byte = bed_bytes(samples) * population / shape.populations; byte < end; ++byte) {
      std::uint64_t const draws = scramble(key + byte);
      unsigned codes = 0;
      for (int field = 0; field < 4; ++field) {
        unsigned const draw = draws >> 16 * field & 0xFFFFU;
        codes |= (unsigned{draw < missing} + 2 * unsigned{draw >= two} + unsigned{draw >= one}) << 2 * field;
      }
      if (shape.two_chips && variant % 10 != 0) codes = (codes & 0x33U) | 0x44U;
      row[byte] = static_cast<std::uint8_t>(codes);
    }
  }
  if (shape.spectrum != CohortShape::array) {
    auto const carrier = static_cast<Index>(key % samples);
    row[carrier / 4] = (row[carrier / 4] & ~(3U << 2 * (carrier % 4))) | code_of_call(1) << 2 * (carrier % 4);
  }
  if (samples % 4 != 0) row[samples / 4] &= (1U << 2 * (samples % 4)) - 1;
}

}  // namespace

Cohort::Cohort(Index samples, Index variants, CohortShape const& shape)
    : rows_(variants * row_pitch(samples)),
      source_{samples, variants, rows_.data(), false, {}},
      has_missing_calls_(shape.missing_rate > 0 || shape.two_chips) {
  for_each_piece({0, variants}, 1024, 0, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) draw_variant(v, samples, shape, rows_.data() + v * source_.pitch());
  });
}

void Cohort::write_plink(std::string const& prefix) const {
  std::ofstream fam(prefix + ".fam");
  std::ofstream bim(prefix + ".bim");
  std::ofstream bed(prefix + ".bed", std::ios::binary);
  for (Index s = 0; s < samples(); ++s) fam << fmt::format("0\ts{}\t0\t0\t0\t-9\n", s);
  bed << "\x6c\x1b\x01";
  for (Index v = 0; v < variants(); ++v) {
    bim << fmt::format("{}\tv{}\t0\t{}\tA\tG\n", 1 + v * 22 / variants(), v, v + 1);
    bed.write(reinterpret_cast<char const*>(source_.rows + v * source_.pitch()), bed_bytes(samples()));
  }
  if (!fam.flush() || !bim.flush() || !bed.flush()) throw Error("cannot write " + prefix + ".bed, .bim and .fam");
}

Cohort::Projection const& Cohort::projection(GrmMethod method) {
  Projection& all = projections_[method == GrmMethod::vanraden ? GrmMethod::centered : method];
  if (!all.values.empty()) return all;
  all.values.resize(samples());
  all.counts.resize(samples());
  bool const centered = method != GrmMethod::raw;
  bool const by_pair = counts_pair_by_pair(method);
  Index const bytes = bed_bytes(samples());
  std::vector<Index> weights(4 * bytes);
  for (Index s = 0; s < samples(); ++s) weights[s] = static_cast<Index>(probe(s)) * (1 << 28) + 1;
  std::mutex mutex;
  for_each_piece({0, variants()}, 2048, 0, [&](Range some) {
    Projection own{std::vector<double>(4 * bytes), std::vector<double>(4 * bytes)};
    for (Index v = some.begin; v < some.end; ++v) {
      std::uint8_t const* const row = source_.rows + v * source_.pitch();
      // For each code, bits 28 and up hold the sum of r, and the lower bits hold the number of samples.
      Index histogram[4][4] = {};
      for (Index byte = 0; byte < bytes; ++byte) {
        for (int f = 0; f < 4; ++f) histogram[f][row[byte] >> 2 * f & 3] += weights[4 * byte + f];
      }
      double count[4];
      double probed[4];
      for (int code = 0; code < 4; ++code) {
        Index const both = histogram[0][code] + histogram[1][code] + histogram[2][code] + histogram[3][code];
        count[code] = static_cast<double>(both & ((1 << 28) - 1));
        probed[code] = static_cast<double>(both >> 28);
      }
      double const mean = centered ? (2 * count[0] + count[2]) / std::fmax(count[0] + count[2] + count[3], 1) : 0;
      double z[4] = {2 - mean, 0, 1 - mean, -mean};
      double const variance = mean * (1 - mean / 2);
      double const weight = !by_pair ? 1 : variance > 0 ? 1 / variance : 0;
      double const along = z[0] * probed[0] + z[2] * probed[2] + z[3] * probed[3];
      for (double& value : z) value *= weight * along;
      auto const add = [&](double const(&by_code)[4], std::vector<double>& sums) {
        for (Index byte = 0; byte < bytes; ++byte) {
          for (int f = 0; f < 4; ++f) sums[4 * byte + f] += by_code[row[byte] >> 2 * f & 3];
        }
      };
      if (method != GrmMethod::king) add(z, own.values);
      double const called = method == GrmMethod::gcta && variance == 0 ? 0 : probed[0] + probed[2] + probed[3];
      if (by_pair) add({called, 0, called, called}, own.counts);
      own.variance_sum += variance;
    }
    std::lock_guard const lock(mutex);
    for (Index s = 0; s < samples(); ++s) {
      all.values[s] += own.values[s];
      all.counts[s] += own.counts[s];
    }
    all.variance_sum += own.variance_sum;
  });
  return all;
}

double Cohort::variance_sum() { return projection(GrmMethod::centered).variance_sum; }

void Cohort::check(GrmMethod method, Entries const& matrix, double rounding, Entries const& counts) {
  if (counts) check_product(counts, projection(method).counts, 1, 0, 0);
  if (method == GrmMethod::king) return check_kinship(matrix, rounding);
  Projection const& expected = projection(method);
  if (counts_pair_by_pair(method)) {
    return check_product([&](Index i, Index j) { return matrix(i, j) * counts(i, j); }, expected.values, 1,
                         5e-6 * std::sqrt(static_cast<double>(variants())), rounding);
  }
  double const divisor = method == GrmMethod::vanraden ? expected.variance_sum : 1;
  double const share = has_missing_calls_ ? 1e-7 / std::sqrt(static_cast<double>(variants())) : 1e-10;
  check_product(matrix, expected.values, divisor,
                method == GrmMethod::raw ? 0 : share * expected.variance_sum / divisor, rounding);
}

void Cohort::check_standardized_sums(Entries const& sums) {
  check_product(sums, projection(GrmMethod::gcta).values, 1, 1e-10 * static_cast<double>(variants()), 0);
}

void Cohort::check_kinship(Entries const& matrix, double rounding) {
  Index const checked = min(samples(), 256);
  auto const sample = [&](Index i) { return i * (samples() - 1) / (checked - 1); };
  if (kinships_.empty()) {
    // [sample][64 variants][code]
    Index const words = ceil_div(variants(), 64);
    std::vector<std::array<std::uint64_t, 4>> bits(checked * words);
    for_each_piece({0, variants()}, 1024, 0, [&](Range some) {
      for (Index i = 0; i < checked; ++i) {
        for (Index v = some.begin, s = sample(i); v < some.end; ++v) {
          bits[i * words + v / 64][code_at(source_.rows[v * source_.pitch() + s / 4], s)] |= std::uint64_t{1} << v % 64;
        }
      }
    });
    kinships_.assign(triangle_size(checked), 0.5);
    for_each_tile(checked, 0, [&](Index i) {
      for (Index j = 0; j < i; ++j) {
        double both = 0;
        double opposite = 0;
        double only[2] = {};
        for (Index w = 0; w < words; ++w) {
          auto const& a = bits[i * words + w];
          auto const& b = bits[j * words + w];
          both += popcount(a[2] & b[2]);
          opposite += popcount((a[0] & b[3]) | (a[3] & b[0]));
          only[0] += popcount(a[2] & (b[0] | b[3]));
          only[1] += popcount(b[2] & (a[0] | a[3]));
        }
        kinships_[triangle_size(i) + j] -=
            (4 * opposite + only[0] + only[1]) / (4 * (both + std::fmin(only[0], only[1])));
      }
    });
  }
  for (Index i = 0; i < checked; ++i) {
    for (Index j = 0; j < i; ++j) {
      double const wanted = kinships_[triangle_size(i) + j];
      double const value = matrix(sample(i), sample(j));
      if (value == wanted || (std::isnan(value) && std::isnan(wanted)) ||
          std::abs(value - wanted) <= rounding * std::fmax(1, std::abs(wanted)))
        continue;
      throw Error("wrong result: the kinship of {} and {} is {:g}, not {:g}", sample(i), sample(j), value, wanted);
    }
  }
}

void Cohort::check_product(Entries const& matrix, std::vector<double> const& expected, double divisor, double slack,
                           double rounding) const {
  constexpr Index band = 16;
  for_each_piece({0, samples()}, band, 0, [&](Range rows) {
    double sum[band] = {};
    double tolerance[band] = {};
    for (Index j = 0; j < samples(); ++j) {
      double const r = probe(j);
      for (Index i = 0; i < rows.size(); ++i) {
        double const value = matrix(rows.begin + i, j);
        sum[i] += value * r;
        tolerance[i] += (slack + rounding * std::abs(value)) * std::abs(r);
      }
    }
    for (Index i = 0; i < rows.size(); ++i) {
      double const wanted = expected[rows.begin + i] / divisor;
      if (std::isfinite(sum[i]) && std::abs(sum[i] - wanted) <= tolerance[i]) continue;
      throw Error("wrong result: row {} of G r is off by {:g}", rows.begin + i, sum[i] - wanted);
    }
  });
}

}  // namespace bitkin::bench
