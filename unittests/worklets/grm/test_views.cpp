// The overloads of grm that take Views, and their argument checks.

#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/grm.hpp>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
constexpr Index samples = 300;

template <class MemorySpace>
GenotypeMatrix<MemorySpace> matrix_of(Cohort const& cohort) {
  GenotypeMatrix<MemorySpace> matrix(typename MemorySpace::execution_space(), cohort.samples(), cohort.variants());
  using Rows = Kokkos::View<std::uint8_t const**, Kokkos::LayoutRight, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
  Kokkos::deep_copy(matrix.packed(), Rows(cohort.in_memory().rows, cohort.variants(), row_pitch(cohort.samples())));
  return matrix;
}

template <class Value, class Layout, class ResultSpace, class Matrix>
void expect_results(Matrix const& matrix, GrmOptions const& options, std::vector<double> const& expected) {
  constexpr Value untouched = 77;
  Kokkos::View<Value*, ResultSpace> const triangle("test::triangle", samples * (samples + 1) / 2);
  Kokkos::View<Value**, Layout, ResultSpace> const frame("test::frame", samples + 3, samples + 3);
  Kokkos::deep_copy(frame, untouched);
  std::pair<Index, Index> const inside{1, samples + 1};
  grm(Space(), matrix, triangle, options);
  grm(Space(), matrix, Kokkos::subview(frame, inside, inside), options);

  auto const packed = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), triangle);
  auto const framed = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), frame);
  Index wrong = 0;
  for (Index i = -1; i < samples + 2; ++i) {
    for (Index j = -1; j < samples + 2; ++j) {
      bool const within = std::min(i, j) >= 0 && std::max(i, j) < samples;
      Value const value = within ? static_cast<Value>(expected[i * samples + j]) : untouched;
      if (framed(i + 1, j + 1) != value || (within && j <= i && packed(i * (i + 1) / 2 + j) != value)) ++wrong;
    }
  }
  EXPECT_EQ(wrong, 0) << name_of(options.kernel) << " into " << ResultSpace::name();
}

TEST(GrmViews, FillsTrianglesAndPaddedSquaresInAnyMemorySpace) {
  Cohort const cohort(samples, 1500, 0.02, 20);
  auto const on_host = matrix_of<Kokkos::HostSpace>(cohort);
  auto const on_space = matrix_of<Space::memory_space>(cohort);
  std::vector<double> const expected = square_of(cohort.in_memory(), GrmOptions(GrmMethod::vanraden));
  ASSERT_TRUE(agrees(cohort, GrmMethod::vanraden, expected));
  for (GrmKernelInfo const& info : grm_kernels()) {
    if (!why_unavailable(info.kernel).empty()) continue;
    GrmOptions options = options_for(GrmMethod::vanraden, info.kernel);
    options.tile = 256;
    expect_results<double, Kokkos::LayoutRight, Kokkos::HostSpace>(on_host, options, expected);
    expect_results<float, Kokkos::LayoutLeft, Kokkos::HostSpace>(on_host, options, expected);
    if (uses_simd(info.kernel) && !host_can_access<Space::memory_space>) {
      EXPECT_TRUE(refuses("device memory", [&] { square_of(on_space.source(), options); }));
      continue;
    }
    expect_results<double, Kokkos::LayoutRight, Kokkos::HostSpace>(on_space, options, expected);
    expect_results<float, Kokkos::LayoutLeft, Space::memory_space>(on_space, options, expected);
    expect_results<double, Kokkos::LayoutRight, Space::memory_space>(on_host, options, expected);
  }
}

TEST(GrmViews, RunsThePortableKernelOnTheHostWhenAsked) {
  Cohort const cohort(130, 1100, 0.05, 21);
  GrmOptions options = options_for(GrmMethod::centered, GrmKernel::portable);
  options.device = GrmDevice::cpu;
  GrmSummary summary;
  EXPECT_TRUE(agrees(cohort, GrmMethod::centered, square_of(cohort.streamed(), options, &summary)));
  EXPECT_FALSE(summary.plan.on_device);
}

TEST(GrmViews, AcceptsZeroSamples) {
  GenotypeMatrix<> const matrix(Space(), 0, 10);
  EXPECT_EQ(
      grm(Space(), matrix, Kokkos::View<double**>("test::none", 0, 0), GrmOptions(GrmMethod::vanraden)).missing_calls,
      0);
}

TEST(GrmViews, RefusesResultsOfTheWrongShape) {
  GenotypeMatrix<> const matrix(Space(), 4, 10);
  GrmOptions const options(GrmMethod::raw);
  Kokkos::View<double**, Kokkos::LayoutRight> const wide("test::wide", 10, 2);
  EXPECT_TRUE(refuses("is 10 x 2; expected 4 x 4", [&] { grm(Space(), matrix, wide, options); }));
  EXPECT_TRUE(
      refuses("has 16 elements", [&] { grm(Space(), matrix, Kokkos::View<double*>("test::long", 16), options); }));
  Kokkos::View<double**> const small("test::small", 3, 3);
  EXPECT_TRUE(refuses("made for 3 samples", [&] { grm(Space(), matrix, grm_into(small, 3), options); }));
  EXPECT_TRUE(refuses("not adjacent", [&] { grm(Space(), matrix, Kokkos::subview(wide, Kokkos::ALL, 0), options); }));
}

template <class Change>
GrmPlan plan_with(Index num_samples, Index num_variants, Change const& change) {
  GrmOptions options(GrmMethod::vanraden);
  change(options);
  GenotypeSource const source{num_samples, num_variants, nullptr, false, [](Range, std::uint8_t*) {}};
  return plan_grm(Space(), source, grm_tiles(GrmLayout::triangle, [](GrmTile const&) {}), options);
}

TEST(GrmViews, ChecksTheShapeAndMemoryOfTheCounts) {
  Index const n = 37;
  Cohort const cohort(n, 40, 0.1, 3);
  Kokkos::DefaultExecutionSpace const space;
  Kokkos::View<double**> const square("bitkin::test::square", n, n);
  Kokkos::View<std::int32_t**> const counts("bitkin::test::counts", n, n);
  grm(space, cohort.in_memory(), grm_into(square, counts, n));
  auto const found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), counts);
  EXPECT_EQ(std::vector(found.data(), found.data() + found.size()), cohort.counts(GrmMethod::gcta));

  EXPECT_TRUE(refuses("shape or layout",
                      [&] { grm_into(square, Kokkos::subview(counts, std::pair(0, 36), std::pair(0, 36)), n); }));
  GrmOutput output = grm_into(square, n);
  output.counts = reinterpret_cast<std::int32_t*>(square.data() + n * n - 1);
  EXPECT_TRUE(refuses("overlap", [&] { grm(space, cohort.in_memory(), output); }));
  output = grm_tiles(GrmLayout::square, [](GrmTile const&) {});
  output.counts = counts.data();
  EXPECT_TRUE(refuses("tiles_have_counts", [&] { grm(space, cohort.in_memory(), output); }));
}

TEST(GrmViews, DenseGrmRefusesRowRangesAndOversizedResults) {
  Kokkos::DefaultExecutionSpace const space;
  GrmOptions options;
  options.rows = {0, 3};
  EXPECT_TRUE(refuses("all rows", [&] { dense_grm(space, GenotypeSource{4, 0}, options); }));
  EXPECT_TRUE(refuses<MemoryError>("MiB", [&] { dense_grm(space, GenotypeSource{max_samples, 0}); }));
}

TEST_P(Kernel, RunsAnyRowsWithinTheMemoryOfAnEarlierPlan) {
  Index const n = 1100;
  Cohort const cohort(n, 70, 0.02, 4);
  Kokkos::DefaultExecutionSpace const space;
  GrmOptions some = options(GrmMethod::gcta);
  std::vector<double> const expected = square_of(cohort.in_memory(), some);
  std::vector<double> square;
  GrmOutput const output = into_square(square, n);
  some.tile = 256;
  GrmPlan const unlimited = plan_grm(space, cohort.in_memory(), output, some);
  (unlimited.on_device ? some.device_memory : some.host_memory) = unlimited.working_bytes / 2;
  GrmPlan plan = plan_grm(space, cohort.in_memory(), output, some);
  ASSERT_GT(plan.panels, 1);
  for (Range const rows : {Range{0, 500}, Range{500, n}}) {
    some.rows = rows;
    GrmPlan const used = grm(space, cohort.in_memory(), output, some, plan).plan;
    EXPECT_LE(used.working_bytes, plan.working_bytes);
    EXPECT_TRUE(rows.begin > 0 || used.panels == 1);
  }
  EXPECT_TRUE(same_bytes(square, expected));
  plan.working_bytes /= 8;
  EXPECT_TRUE(refuses<MemoryError>("MiB", [&] { grm(space, cohort.in_memory(), output, some, plan); }));
  EXPECT_TRUE(refuses("not made for", [&] { grm(space, cohort.in_memory(), output, some, GrmPlan()); }));
}

TEST(GrmPlan, RefusesBadOptionsAndSizes) {
  auto const defaults = [](GrmOptions&) {};
  EXPECT_TRUE(refuses("limit", [&] { plan_with(max_samples + 1, 1, defaults); }));
  EXPECT_TRUE(refuses("limit", [&] { plan_with(1, max_variants + 1, defaults); }));
  EXPECT_TRUE(refuses("multiple of 256", [] { plan_with(9, 9, [](auto& o) { o.tile = 1000; }); }));
  EXPECT_TRUE(refuses("streams", [] { plan_with(9, 9, [](auto& o) { o.streams = 0; }); }));
  EXPECT_TRUE(refuses("wmma and mma", [] { plan_with(9, 9, [](auto& o) { o.naive = true; }); }));
  EXPECT_TRUE(refuses("choose from 64x64/32x32", [] {
    plan_with(9, 9, [](auto& o) {
      o.kernel = GrmKernel::mma;
      o.shape = "7x7";
    });
  }));
  EXPECT_TRUE(refuses("need at least",
                      [] { plan_with(100000, 9, [](auto& o) { o.host_memory = o.device_memory = 1 << 20; }); }));
}

TEST(GrmPlan, FitsABiobankIntoItsLimit) {
  constexpr Index limit = Index{8} << 30;
  GrmPlan const plan = plan_with(500000, 100000000, [&](auto& o) { o.host_memory = o.device_memory = limit; });
  EXPECT_LE(plan.working_bytes, limit);
  EXPECT_GE(plan.panel_rows, 512);
}

TEST(GrmPlan, NeverFallsBackFromTheGpu) {
  auto const plan = [] { return plan_with(9, 9, [](auto& o) { o.device = GrmDevice::gpu; }); };
  if (visible_gpus().gpus.empty() && host_can_access<Space::memory_space>) {
    EXPECT_TRUE(refuses<DeviceError>(visible_gpus().why_none, plan));
  } else {
    EXPECT_TRUE(plan().on_device);
  }
}

}  // namespace
}  // namespace bitkin::test
