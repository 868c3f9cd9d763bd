// Plants relatives in a cohort, and checks lists of pairs.

#include "benchmarks/grm/cohort.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>

#include <cmath>
#include <set>

namespace bitkin::bench {
namespace {

int call_in(std::uint8_t const* row, Index sample) { return call_of_code(code_at(row[sample / 4], sample)); }

double frequency_in(std::uint8_t const* row, Index samples) {
  auto const* const words = reinterpret_cast<std::uint32_t const*>(row);
  Index copies = 0;
  Index called = samples;
  for (Index w = 0; w < ceil_div(samples, samples_per_word); ++w) {
    std::uint32_t const codes = without_padding(words[w], w, samples);
    copies += count_alleles(codes);
    called -= popcount(missing_bits(codes));
  }
  return static_cast<double>(copies) / static_cast<double>(2 * called);
}

/// Sums over the variants that are called in both samples.
struct PairSums {
  double standardized = 0;
  double polymorphic = 0;
  double squared_differences = 0;
  double heterozygous[2] = {};

  void add(int a, int b, double p) {
    if (a == missing_call || b == missing_call) return;
    squared_differences += (a - b) * (a - b);
    heterozygous[0] += a == 1;
    heterozygous[1] += b == 1;
    if (p <= 0 || p >= 1) return;
    standardized += (a - 2 * p) * (b - 2 * p) / (2 * p * (1 - p));
    ++polymorphic;
  }

  double value(GrmMethod method) const {
    if (method == GrmMethod::gcta) return standardized / polymorphic;
    return 0.5 - squared_differences / (4 * std::fmin(heterozygous[0], heterozygous[1]));
  }
};

}  // namespace

std::vector<GrmPair> Cohort::plant_relatives() {
  Index const count = min(samples() / 8, 1000);
  std::vector<GrmPair> pairs;
  // Pairs ascending even samples with permuted odd ones, which spreads the pairs over the triangle.
  for (Index k = 0; k < count; ++k) {
    auto const even = static_cast<std::int32_t>(k * (samples() / 2) / count * 2);
    auto const odd = static_cast<std::int32_t>(samples() / 2 * 2 - 1 - k * 7919 % count * (samples() / 2) / count * 2);
    pairs.push_back({std::max(even, odd), std::min(even, odd)});
  }
  for_each_piece({0, variants()}, 1024, 0, [&](Range some) {
    for (Index v = some.begin; v < some.end; ++v) {
      std::uint8_t* const row = rows_.data() + v * source_.pitch();
      for (Index k = 0; k < count; ++k) {
        if (v % (1 << k % 4) != 0) continue;
        std::uint32_t const change =
            code_at(row[pairs[k].row / 4], pairs[k].row) ^ code_at(row[pairs[k].column / 4], pairs[k].column);
        row[pairs[k].row / 4] ^= change << 2 * (pairs[k].row % 4);
      }
    }
  });
  return pairs;
}

void Cohort::check_pairs(GrmMethod method, std::vector<GrmPair> const& listed, std::vector<GrmPair> const& relatives,
                         double cutoff) const {
  std::set<std::pair<int, int>> wanted;
  for (GrmPair const& pair : relatives) wanted.insert({pair.row, pair.column});
  std::vector<GrmPair> checked;
  for (std::size_t k = 0; k < listed.size(); ++k) {
    if (wanted.erase({listed[k].row, listed[k].column}) > 0 || k % (listed.size() / 1000 + 1) == 0)
      checked.push_back(listed[k]);
  }
  if (!wanted.empty()) throw Error("wrong result: {} planted pairs are not listed", wanted.size());

  std::vector<double> frequencies(variants());
  for_each_tile(method == GrmMethod::gcta ? variants() : 0, 0,
                [&](Index v) { frequencies[v] = frequency_in(source_.rows + v * source_.pitch(), samples()); });
  for_each_piece({0, static_cast<Index>(checked.size())}, 32, 0, [&](Range some) {
    std::vector<PairSums> sums(some.size());
    for (Index v = 0; v < variants(); ++v) {
      std::uint8_t const* const row = source_.rows + v * source_.pitch();
      for (Index k = some.begin; k < some.end; ++k)
        sums[k - some.begin].add(call_in(row, checked[k].row), call_in(row, checked[k].column), frequencies[v]);
    }
    for (Index k = some.begin; k < some.end; ++k) {
      double const value = sums[k - some.begin].value(method);
      if (std::abs(checked[k].value - value) <= 2e-6 && value > cutoff - 2e-6) continue;
      throw Error("wrong result: the entry of {} and {} is {:g}, not {:g}", checked[k].row, checked[k].column,
                  checked[k].value, value);
    }
  });
}

}  // namespace bitkin::bench
