// The matrix of dosages, on the CPU and on any GPU.

#include "unittests/support/dosages.hpp"
#include "unittests/support/grm_reference.hpp"

#include <bitkin/worklets/sparse_grm.hpp>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

struct Reference {
  std::vector<double> values;
  std::vector<std::int32_t> counts;
};

/// The lower triangle, from the formulas.
Reference reference_of(Dosages const& data, GrmMethod method, std::vector<double> const& given) {
  Reference sums{std::vector<double>(triangle_size(data.samples)),
                 std::vector<std::int32_t>(triangle_size(data.samples))};
  double variances = 0;
  for (Index v = 0; v < data.variants; ++v) {
    double const p = given.empty() || std::isnan(given[v]) ? data.frequency(v) : given[v];
    double const variance = 2 * p * (1 - p);
    variances += variance;
    double const mean = method == GrmMethod::raw ? 0 : 2 * p;
    double const weight = !is_weighted(method) ? 1 : variance > 0 ? 1 / variance : 0;
    for (Index i = 0, at = 0; i < data.samples; ++i) {
      for (Index j = 0; j <= i; ++j, ++at) {
        double const product = (data.at(i, v) - mean) * (data.at(j, v) - mean);
        if (!std::isnan(product)) sums.values[at] += weight * product;
        sums.counts[at] +=
            !is_weighted(method) || (!std::isnan(product) && (variance > 0 || method == GrmMethod::plink)) ? 1 : 0;
      }
    }
  }
  for (std::size_t at = 0; at < sums.values.size(); ++at) {
    if (method == GrmMethod::vanraden) sums.values[at] /= variances;
    if (method == GrmMethod::plink || (method == GrmMethod::gcta && sums.counts[at] > 0))
      sums.values[at] /= sums.counts[at];
  }
  return sums;
}

class OfDosages : public testing::TestWithParam<GrmDevice> {
 protected:
  void SetUp() override {
    if (std::string const why = why_unavailable(GrmKernel::mma); GetParam() == GrmDevice::gpu && !why.empty())
      GTEST_SKIP() << why;
  }

  static GrmOptions options(GrmMethod method) {
    GrmOptions chosen(method);
    chosen.device = GetParam();
    return chosen;
  }

  static GrmSummary expect_right(Dosages const& data, GrmOptions const& chosen) {
    Reference const right = reference_of(data, chosen.method, chosen.frequencies);
    Reference found{std::vector<double>(right.values.size(), 7), std::vector<std::int32_t>(right.counts.size(), 7)};
    GrmOutput output;
    output.data = found.values.data();
    output.counts = found.counts.data();
    GrmSummary summary = grm(Space(), data.source(), output, chosen);
    EXPECT_TRUE(summary.plan.uses_dosages);
    EXPECT_EQ(summary.plan.on_device, GetParam() == GrmDevice::gpu);
    EXPECT_EQ(summary.missing_calls, data.missing());
    EXPECT_TRUE(found.counts == right.counts);
    auto const is_close = [](double a, double b) {
      return std::isnan(b) ? std::isnan(a) : std::abs(a - b) <= 1e-9 * std::fmax(1, std::abs(b));
    };
    EXPECT_TRUE(std::equal(found.values.begin(), found.values.end(), right.values.begin(), is_close));
    return summary;
  }
};

TEST_P(OfDosages, AgreesWithTheFormulasOnAwkwardSizes) {
  for (auto const& [samples, variants] : {std::pair{2, 9}, {31, 64}, {33, 4097}, {257, 65}}) {
    for (double const missing_rate : {0.0, 0.3}) {
      Dosages const data(samples, variants, missing_rate, samples);
      for (GrmMethod const method : all_methods) {
        SCOPED_TRACE(fmt::format("{} x {}, method {}", samples, variants, static_cast<int>(method)));
        if (method != GrmMethod::king) expect_right(data, options(method));
      }
    }
  }
}

TEST_P(OfDosages, TakesSeveralPanelsInLittleMemory) {
  Dosages const data(790, 70, 0.02, 5);
  for (GrmMethod const method : {GrmMethod::gcta, GrmMethod::vanraden}) {
    GrmOptions chosen = options(method);
    chosen.tile = 256;
    (GetParam() == GrmDevice::gpu ? chosen.device_memory : chosen.host_memory) = 4 * mebibyte;
    EXPECT_GT(expect_right(data, chosen).plan.panels, 1);
    chosen.host_memory = chosen.device_memory = mebibyte;
    EXPECT_THROW(square_of(data.source(), chosen), MemoryError);
  }
}

TEST_P(OfDosages, TakesGivenFrequencies) {
  Dosages const data(40, 30, 0.05, 6);
  GrmOptions chosen = options(GrmMethod::gcta);
  chosen.frequencies.assign(30, 0.2);
  chosen.frequencies[4] = std::nan("");
  chosen.frequencies[5] = 0;
  expect_right(data, chosen);
  chosen.method = GrmMethod::plink;
  EXPECT_THROW(square_of(data.source(), chosen), InputError);
}

TEST_P(OfDosages, SelectsThePairsOfTheSquare) {
  Dosages const data(300, 100, 0.02, 7);
  std::vector<double> const square = square_of(data.source(), options(GrmMethod::gcta));
  Index found = 0;
  auto const take = [&](GrmPair const* pairs, Index count) {
    for (GrmPair const* pair = pairs; pair < pairs + count; ++pair) {
      EXPECT_EQ(pair->value, square[pair->column * 300 + pair->row]);
      found += pair->row == pair->column ? 1 : 2;
    }
  };
  grm(Space(), data.source(), grm_pairs(0.1, take), options(GrmMethod::gcta));
  EXPECT_EQ(found, std::count_if(square.begin(), square.end(), [](double value) { return value >= 0.1; }));
  EXPECT_GT(found, 300);
}

TEST_P(OfDosages, KingUsesTheHardCalls) {
  Cohort const cohort(40, 30, 0.05, 8);
  Dosages const data(40, 30, 0, 8);
  GenotypeSource both = cohort.streamed();
  both.read_dosages = data.source().read_dosages;
  EXPECT_TRUE(agrees(cohort, GrmMethod::king, square_of(both, options(GrmMethod::king))));
  EXPECT_THROW(GenotypeMatrix(Space(), both), InputError);
}

INSTANTIATE_TEST_SUITE_P(On, OfDosages, testing::Values(GrmDevice::cpu, GrmDevice::gpu),
                         [](auto const& own) { return own.param == GrmDevice::cpu ? "cpu" : "gpu"; });

}  // namespace
}  // namespace bitkin::test
