#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/grm.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace bitkin::test {
namespace {

template <class Value, class Entry>
std::vector<Value> symmetric(Index side, Entry const& entry) {
  std::vector<Value> square(side * side);
  for_each_tile(side, 0, [&](Index i) {
    for (Index j = 0; j <= i; ++j) square[i * side + j] = square[j * side + i] = entry(i, j);
  });
  return square;
}

}  // namespace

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

std::vector<double> Cohort::means(std::vector<double> const& frequencies) const {
  std::vector<double> means(variants_);
  for (Index v = 0; v < variants_; ++v) {
    double calls = 0;
    for (Index s = 0; s < samples_; ++s) {
      if (call(s, v) == missing_call) continue;
      means[v] += call(s, v);
      ++calls;
    }
    means[v] /= std::max(calls, 1.0);
    if (!frequencies.empty() && !std::isnan(frequencies[v])) means[v] = 2 * frequencies[v];
  }
  return means;
}

double Cohort::variance_sum() const {
  double sum = 0;
  for (double const mean : means()) sum += mean * (1 - mean / 2);
  return sum;
}

std::vector<std::int32_t> Cohort::counts(GrmMethod method, std::vector<double> const& frequencies) const {
  std::vector<double> const centre = means(frequencies);
  std::vector<std::int8_t> counted(calls_.size());
  for (std::size_t i = 0; i < counted.size(); ++i) {
    double const mean = centre[i % variants_];
    bool const dropped = method == GrmMethod::gcta && (mean == 0 || mean == 2);
    counted[i] = !counts_pair_by_pair(method) || (calls_[i] != missing_call && !dropped) ? 1 : 0;
  }
  return symmetric<std::int32_t>(samples_, [&](Index i, Index j) {
    std::int8_t const* const row = counted.data() + i * variants_;
    return std::inner_product(row, row + variants_, counted.data() + j * variants_, 0);
  });
}

GrmPair Cohort::kinship(Index i, Index j) const {
  GrmPair pair{static_cast<std::int32_t>(i), static_cast<std::int32_t>(j), 0.5, 0, 0, 0};
  int only_i = 0;
  int only_j = 0;
  for (Index v = 0; v < variants_; ++v) {
    int const a = call(i, v);
    int const b = call(j, v);
    if (a == missing_call || b == missing_call) continue;
    ++pair.count;
    pair.both_heterozygous += a == 1 && b == 1 ? 1 : 0;
    pair.opposite_homozygous += std::abs(a - b) == 2 ? 1 : 0;
    only_i += a == 1 && b != 1 ? 1 : 0;
    only_j += a != 1 && b == 1 ? 1 : 0;
  }
  if (i != j) {
    pair.value -= (4.0 * pair.opposite_homozygous + only_i + only_j) /
                  (4.0 * (pair.both_heterozygous + std::min(only_i, only_j)));
  }
  return pair;
}

std::vector<double> Cohort::reference(GrmMethod method, std::vector<double> const& frequencies) const {
  if (method == GrmMethod::king)
    return symmetric<double>(samples_, [&](Index i, Index j) { return kinship(i, j).value; });
  bool const standardized = counts_pair_by_pair(method);
  std::vector<double> const centre = method == GrmMethod::raw ? std::vector<double>(variants_) : means(frequencies);
  double variances = 0;
  for (double const mean : centre) variances += mean * (1 - mean / 2);
  std::vector<double> z(calls_.size());
  for (std::size_t i = 0; i < z.size(); ++i) {
    double const mean = centre[i % variants_];
    double const variance = standardized ? mean * (1 - mean / 2) : 1;
    z[i] = calls_[i] == missing_call || variance == 0 ? 0 : (calls_[i] - mean) / std::sqrt(variance);
  }
  std::vector<std::int32_t> const shared = standardized ? counts(method, frequencies) : std::vector<std::int32_t>();
  return symmetric<double>(samples_, [&](Index i, Index j) {
    double const* const row = z.data() + i * variants_;
    double const divisor = standardized ? shared[i * samples_ + j] : method == GrmMethod::vanraden ? variances : 1;
    double const sum = std::inner_product(row, row + variants_, z.data() + j * variants_, 0.0);
    return method == GrmMethod::gcta && divisor == 0 ? 0 : sum / divisor;
  });
}

testing::AssertionResult agrees(Cohort const& cohort, GrmMethod method, std::vector<double> const& square,
                                std::vector<double> const& frequencies) {
  std::vector<double> const expected = cohort.reference(method, frequencies);
  if (square.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double const unit = method == GrmMethod::centered ? cohort.variance_sum() : 1;
  double const share = method == GrmMethod::raw || method == GrmMethod::king ? 0
                       : counts_pair_by_pair(method) || (method == GrmMethod::vanraden && cohort.missing_calls() > 0 &&
                                                         cohort.variants() >= 1024)
                           ? 1e-6
                           : 1e-9;
  for (std::size_t i = 0; i < square.size(); ++i) {
    if (square[i] == expected[i] || (std::isnan(square[i]) && std::isnan(expected[i]))) continue;
    if (std::abs(square[i] - expected[i]) <= share * std::max(unit, std::abs(expected[i]))) continue;
    return testing::AssertionFailure() << cohort.samples() << " x " << cohort.variants() << ", method "
                                       << static_cast<int>(method) << ": (" << i / cohort.samples() << ", "
                                       << i % cohort.samples() << ") is " << square[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

bool same_bytes(std::vector<double> const& a, std::vector<double> const& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

GrmOutput into_square(std::vector<double>& square, Index samples) {
  square.assign(samples * samples, -12345);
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

void Kernel::SetUp() {
  if (std::string const why = why_unavailable(GetParam().kernel); !why.empty()) GTEST_SKIP() << why;
}

void Kernel::expect_method(Cohort const& cohort, GrmMethod method, std::vector<double> const& frequencies) {
  GrmOptions chosen = options(method);
  chosen.frequencies = frequencies;
  std::vector<double> square;
  GrmOutput output = into_square(square, cohort.samples());
  std::vector<std::int32_t> counts(square.size(), -1);
  output.counts = counts.data();
  GrmSummary const summary = grm(Kokkos::DefaultExecutionSpace(), cohort.in_memory(), output, chosen);
  EXPECT_TRUE(agrees(cohort, method, square, frequencies));
  EXPECT_TRUE(counts == cohort.counts(method, frequencies)) << "method " << static_cast<int>(method);
  EXPECT_EQ(summary.plan.kernel, GetParam().kernel);
  EXPECT_EQ(summary.missing_calls, cohort.missing_calls());
  if (!frequencies.empty()) return;
  double const variances = method == GrmMethod::raw || method == GrmMethod::king ? 0 : cohort.variance_sum();
  EXPECT_NEAR(summary.variance_sum, variances,
              counts_pair_by_pair(method) ? 1e-7 * static_cast<double>(cohort.variants()) : 1e-6);
}

void Kernel::expect_every_method(Cohort const& cohort) {
  for (GrmMethod const method : all_methods) {
    bool const divides_by_zero =
        (method == GrmMethod::vanraden || method == GrmMethod::gcta) && cohort.variance_sum() == 0;
    if (!divides_by_zero) expect_method(cohort, method);
  }
}

}  // namespace bitkin::test
