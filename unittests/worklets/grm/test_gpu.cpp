// Features that only the tensor-core pipeline has: tile shapes, pinned and device memory, and workspaces.

#include "core/cuda/runtime.hpp"
#include "unittests/support/grm_reference.hpp"

#include <bitkin/worklets/grm.hpp>

#include <algorithm>
#include <tuple>

namespace bitkin::test {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (std::string const why = why_unavailable(GrmKernel::mma); !why.empty()) GTEST_SKIP() << why;
  }
};

void copy(void* to, void const* from, Index bytes) {
  cuda::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying test data");
  cuda::check(cudaDeviceSynchronize(), "copying test data");
}

std::vector<double> square_on_cpu(Cohort const& cohort, GrmMethod method) {
  GrmOptions options(method);
  options.device = GrmDevice::cpu;
  return square_of(cohort.in_memory(), options);
}

TEST_F(Gpu, EveryShapeGivesTheSameBytes) {
  Cohort const cohort(530, 9300, 0.01, 30);
  ASSERT_GE(grm_shapes().size(), 8U);
  for (GrmMethod const method : {GrmMethod::raw, GrmMethod::gcta, GrmMethod::king}) {
    std::vector<double> const expected = square_on_cpu(cohort, method);
    for (GrmKernel const kernel : {GrmKernel::wmma, GrmKernel::mma}) {
      for (std::string const& shape : grm_shapes()) {
        for (bool const naive : {false, true}) {
          SCOPED_TRACE(
              fmt::format("{} {} {}{}", static_cast<int>(method), name_of(kernel), shape, naive ? " naive" : ""));
          GrmOptions options = options_for(method, kernel);
          options.shape = shape;
          options.naive = naive;
          // The first call uses a TeamPolicy if Kokkos has CUDA. The second uses the plain launch.
          GrmSummary summary;
          EXPECT_TRUE(same_bytes(square_of(cohort.in_memory(), options, &summary), expected));
          EXPECT_EQ(summary.plan.team_policy, !host_can_access<Kokkos::DefaultExecutionSpace::memory_space>);
          std::vector<double> square;
          summary = grm(Kokkos::DefaultHostExecutionSpace(), cohort.in_memory(), into_square(square, 530), options);
          EXPECT_TRUE(same_bytes(square, expected));
          EXPECT_FALSE(summary.plan.team_policy);
        }
      }
    }
  }
}

TEST_F(Gpu, AccumulatorsWrapAroundInTheTensorCores) {
  // Between runs the accumulators take any 32-bit value, so about one in ten million wraps around during a run.
  Cohort const cohort(2000, 100000, 0, 34);
  std::vector<double> const expected = square_on_cpu(cohort, GrmMethod::gcta);
  for (GrmKernel const kernel : {GrmKernel::int8, GrmKernel::wmma, GrmKernel::mma, GrmKernel::wgmma}) {
    if (!why_unavailable(kernel).empty()) continue;
    EXPECT_TRUE(same_bytes(square_of(cohort.in_memory(), options_for(GrmMethod::gcta, kernel)), expected))
        << name_of(kernel);
  }
}

/// Checks the values and N, with the genotypes and both results placed in `memory`.
void expect_in_place(Cohort const& cohort, GrmOptions const& options, std::vector<double> const& expected,
                     std::byte* memory, bool on_device) {
  GenotypeSource source = cohort.in_memory();
  copy(memory, source.rows, cohort.bytes());
  source.rows = reinterpret_cast<std::uint8_t const*>(memory);
  source.on_device = on_device;
  std::vector<double> square;
  GrmOutput output = into_square(square, cohort.samples());
  std::vector<std::int32_t> counts(square.size());
  auto const entries = static_cast<Index>(square.size());
  output.data = memory + cohort.bytes();
  output.counts = reinterpret_cast<std::int32_t*>(static_cast<double*>(output.data) + entries);
  output.on_device = on_device;
  copy(output.data, square.data(), 8 * entries);
  copy(output.counts, counts.data(), 4 * entries);
  grm(Kokkos::DefaultExecutionSpace(), source, output, options);
  copy(square.data(), output.data, 8 * entries);
  copy(counts.data(), output.counts, 4 * entries);
  EXPECT_TRUE(same_bytes(square, expected));
  EXPECT_EQ(counts[1], options.method == GrmMethod::king ? cohort.kinship(0, 1).count : counts[cohort.samples()]);
  EXPECT_GT(*std::min_element(counts.begin(), counts.end()), 0);
}

TEST_F(Gpu, ReadsAndWritesPinnedAndDeviceMemoryInPlace) {
  GrmOptions options;
  options.workspace.emplace();
  // The first cohort has two chunks of the maximum length. The second has more blocks than the GPU runs at once.
  for (Cohort const& cohort : {Cohort(17, 8388000, 0.01, 31), Cohort(3100, 9000, 0.01, 32)}) {
    Index const bytes = cohort.bytes() + 12 * cohort.samples() * cohort.samples();
    cuda::DeviceBytes const device = cuda::allocate_device(bytes);
    cuda::PinnedBytes const pinned = cuda::allocate_pinned(bytes);
    for (GrmMethod const method : {GrmMethod::vanraden, GrmMethod::gcta, GrmMethod::king}) {
      SCOPED_TRACE(fmt::format("{} samples, method {}", cohort.samples(), static_cast<int>(method)));
      options.method = method;
      std::vector<double> const expected = square_on_cpu(cohort, method);
      expect_in_place(cohort, options, expected, device.get(), true);
      expect_in_place(cohort, options, expected, pinned.get(), false);
    }
  }
}

TEST_F(Gpu, StreamsGenotypesLargerThanItsMemory) {
  Cohort const cohort(300, 200000, 0.01, 33);
  for (GrmMethod const method : {GrmMethod::vanraden, GrmMethod::gcta, GrmMethod::king}) {
    GrmOptions options(method);
    options.device = GrmDevice::gpu;
    options.device_memory = cohort.bytes() / 3;
    GrmSummary summary;
    EXPECT_TRUE(same_bytes(square_of(cohort.streamed(), options, &summary), square_on_cpu(cohort, method)));
    EXPECT_LE(summary.plan.working_bytes, options.device_memory);
    EXPECT_GT(summary.plan.chunks_in_flight, 1);
  }
}

TEST_F(Gpu, StagesShorterChunksWhenHostMemoryIsTight) {
  Cohort const cohort(300, 200000, 0.01, 35);
  for (GrmMethod const method : {GrmMethod::vanraden, GrmMethod::gcta, GrmMethod::king}) {
    SCOPED_TRACE(static_cast<int>(method));
    GrmOptions options(method);
    options.device = GrmDevice::gpu;
    options.tile = 256;
    GrmSummary unlimited;
    square_of(cohort.streamed(), options, &unlimited);
    options.host_memory = unlimited.plan.host_bytes / 2;
    GrmSummary tight;
    EXPECT_TRUE(same_bytes(square_of(cohort.streamed(), options, &tight), square_on_cpu(cohort, method)));
    EXPECT_LE(tight.plan.host_bytes, options.host_memory);
    EXPECT_LT(tight.plan.chunk_variants, unlimited.plan.chunk_variants);
  }
}

TEST_F(Gpu, SearchesLargePanelsWithoutZeroingThem) {
  Cohort const cohort(12100, 300, 0.02, 36);
  auto const pairs_of = [&](GrmOptions const& options) {
    std::vector<std::tuple<int, int, double, int>> found;
    auto const take = [&](GrmPair const* pairs, Index count) {
      for (Index p = 0; p < count; ++p)
        found.emplace_back(pairs[p].row, pairs[p].column, pairs[p].value, pairs[p].count);
    };
    grm(Kokkos::DefaultExecutionSpace(), cohort.in_memory(), grm_pairs(0.15, take), options);
    return found;
  };
  GrmOptions options(GrmMethod::king);
  options.device = GrmDevice::cpu;
  auto const expected = pairs_of(options);
  EXPECT_GT(expected.size(), 2U * 12100);
  options.device = GrmDevice::gpu;
  options.workspace.emplace();
  // Each kernel finds the sums of the previous one in the workspace.
  for (GrmKernel const kernel : {GrmKernel::wmma, GrmKernel::int8, GrmKernel::mma, GrmKernel::wgmma}) {
    options.kernel = kernel;
    if (!why_unavailable(kernel).empty()) continue;
    EXPECT_TRUE(pairs_of(options) == expected) << name_of(kernel);
  }
}

TEST_F(Gpu, KeepsTheGenotypesForLaterPanels) {
  Cohort const cohort(2500, 5003, 0.01, 34);
  for (GrmMethod const method : all_methods) {
    GrmOptions options(method);
    options.device = GrmDevice::gpu;
    options.device_memory = Index{method == GrmMethod::raw ? 19 : 45} << 20;
    GrmSummary summary;
    EXPECT_TRUE(same_bytes(square_of(cohort.streamed(), options, &summary), square_on_cpu(cohort, method)));
    EXPECT_TRUE(summary.plan.keeps_genotypes) << static_cast<int>(method);
    EXPECT_GT(summary.plan.panels, 1);
    // Later passes find the alleles flipped, which given frequencies do not show.
    options.frequencies.assign(cohort.variants(), 0.7);
    std::vector<double> const kept = square_of(cohort.streamed(), options);
    options.device = GrmDevice::cpu;
    EXPECT_TRUE(same_bytes(kept, square_of(cohort.streamed(), options)));
  }
}

}  // namespace
}  // namespace bitkin::test
