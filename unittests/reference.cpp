#include "reference.hpp"

#include <bitkin/core/host_tiles.hpp>
#include <bitkin/worklets/grm.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace bitkin::test {

Cohort::Cohort(Index samples, Index variants, double missing_rate, unsigned seed)
    : samples_(samples), variants_(variants), calls_(samples * variants), rows_(bytes() / sizeof(Sector)) {
  std::mt19937 random(seed);
  auto const uniform = [&] { return std::ldexp(static_cast<double>(random()), -32); };
  for (Sector& sector : rows_) std::generate_n(sector.bytes, sizeof(Sector), [&] { return random() % 256; });
  for (Index v = 0; v < variants; ++v) {
    double const minor = 0.5 * std::pow(1e-3, uniform() * uniform());
    double const frequency = v % 3 == 2 ? 1 - minor : minor;
    for (Index s = 0; s < samples; ++s) {
      int const copies = (uniform() < frequency ? 1 : 0) + (uniform() < frequency ? 1 : 0);
      set(s, v, uniform() < missing_rate ? missing_call : copies);
    }
  }
}

void Cohort::set(Index sample, Index variant, int call) {
  calls_[sample * variants_ + variant] = static_cast<std::int8_t>(call);
  unsigned const bed_code[] = {1, 3, 2, 0};
  Index const at = variant * row_pitch(samples_) + sample / 4;
  std::uint8_t& byte = rows_[at / sizeof(Sector)].bytes[at % sizeof(Sector)];
  byte = (byte & ~(3U << 2 * (sample % 4))) | bed_code[call + 1] << 2 * (sample % 4);
}

Index Cohort::missing_calls() const { return std::count(calls_.begin(), calls_.end(), missing_call); }

GenotypeSource Cohort::in_memory() const {
  return {samples_, variants_, reinterpret_cast<std::uint8_t const*>(rows_.data()), false, {}};
}

GenotypeSource Cohort::streamed() const {
  return {samples_, variants_, nullptr, false, [all = in_memory()](Range variants, std::uint8_t* rows) {
            std::memcpy(rows, all.rows + variants.begin * all.pitch(), variants.size() * all.pitch());
          }};
}

std::vector<double> Cohort::means() const {
  std::vector<double> means(variants_);
  for (Index v = 0; v < variants_; ++v) {
    double calls = 0;
    for (Index s = 0; s < samples_; ++s) {
      if (call(s, v) == missing_call) continue;
      means[v] += call(s, v);
      ++calls;
    }
    means[v] /= std::max(calls, 1.0);
  }
  return means;
}

double Cohort::variance_sum() const {
  double sum = 0;
  for (double const mean : means()) sum += mean * (1 - mean / 2);
  return sum;
}

std::vector<double> Cohort::reference(GrmMethod method) const {
  std::vector<double> const centre = method == GrmMethod::raw ? std::vector<double>(variants_) : means();
  std::vector<double> z(calls_.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = calls_[i] == missing_call ? 0 : calls_[i] - centre[i % variants_];
  double const divisor = method == GrmMethod::vanraden ? variance_sum() : 1;
  std::vector<double> square(samples_ * samples_);
  for_each_tile(samples_, 0, [&](Index i) {
    double const* const row = z.data() + i * variants_;
    for (Index j = 0; j <= i; ++j) {
      square[i * samples_ + j] = std::inner_product(row, row + variants_, z.data() + j * variants_, 0.0) / divisor;
      square[j * samples_ + i] = square[i * samples_ + j];
    }
  });
  return square;
}

testing::AssertionResult agrees(Cohort const& cohort, GrmMethod method, std::vector<double> const& square) {
  std::vector<double> const expected = cohort.reference(method);
  if (square.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double const unit = method == GrmMethod::centered ? cohort.variance_sum() : 1;
  for (std::size_t i = 0; i < square.size(); ++i) {
    double const tolerance = method == GrmMethod::raw ? 0 : 1e-9 * std::max(unit, std::abs(expected[i]));
    if (std::abs(square[i] - expected[i]) <= tolerance) continue;
    return testing::AssertionFailure() << cohort.samples() << " x " << cohort.variants() << ", method "
                                       << static_cast<int>(method) << ": (" << i / cohort.samples() << ", "
                                       << i % cohort.samples() << ") is " << square[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

GrmOutput into_square(std::vector<double>& square, Index samples) {
  square.assign(samples * samples, std::nan(""));
  return {GrmLayout::square, square.data(), false, samples, false, {}};
}

std::vector<double> square_of(GenotypeSource const& source, GrmOptions const& options, GrmSummary* summary) {
  std::vector<double> square;
  GrmSummary const result =
      grm(Kokkos::DefaultExecutionSpace(), source, into_square(square, source.num_samples), options);
  if (summary != nullptr) *summary = result;
  return square;
}

GrmOptions options_for(GrmMethod method, GrmKernel kernel) {
  GrmOptions options(method);
  options.kernel = kernel;
  return options;
}

}  // namespace bitkin::test
