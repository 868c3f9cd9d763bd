// What only the tensor-core pipeline has: tile shapes, pinned and device memory, a workspace.

#include "reference.hpp"

#include <bitkin/core/cuda/runtime.hpp>
#include <bitkin/worklets/grm.hpp>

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

TEST_F(Gpu, EveryShapeGivesTheSameIntegers) {
  Cohort const cohort(530, 9300, 0.01, 30);
  std::vector<double> const expected = cohort.reference(GrmMethod::raw);
  ASSERT_GE(grm_shapes().size(), 8U);
  for (GrmKernel const kernel : {GrmKernel::wmma, GrmKernel::mma}) {
    for (std::string const& shape : grm_shapes()) {
      for (bool const naive : {false, true}) {
        SCOPED_TRACE(concat(name_of(kernel), ' ', shape, naive ? " naive" : ""));
        GrmOptions options = options_for(GrmMethod::raw, kernel);
        options.shape = shape;
        options.naive = naive;
        // Through a TeamPolicy if Kokkos has CUDA, then through the plain launch.
        GrmSummary summary;
        EXPECT_TRUE(square_of(cohort.in_memory(), options, &summary) == expected);
        EXPECT_EQ(summary.plan.team_policy, !host_can_access<Kokkos::DefaultExecutionSpace::memory_space>);
        std::vector<double> square;
        summary = grm(Kokkos::DefaultHostExecutionSpace(), cohort.in_memory(), into_square(square, 530), options);
        EXPECT_TRUE(square == expected);
        EXPECT_FALSE(summary.plan.team_policy);
      }
    }
  }
}

TEST_F(Gpu, ReadsAndWritesPinnedAndDeviceMemoryInPlace) {
  GrmOptions options(GrmMethod::vanraden);
  options.workspace.emplace();
  // Several chunks; then more blocks than the GPU takes at once.
  for (Cohort const& cohort : {Cohort(33, 2200000, 0.01, 31), Cohort(3100, 9000, 0.01, 32)}) {
    GrmOptions on_cpu(GrmMethod::vanraden);
    on_cpu.device = GrmDevice::cpu;
    std::vector<double> const expected = square_of(cohort.in_memory(), on_cpu);
    auto const result_bytes = static_cast<Index>(expected.size() * sizeof(double));
    cuda::DeviceBytes const device = cuda::allocate_device(cohort.bytes() + result_bytes);
    cuda::PinnedBytes const pinned = cuda::allocate_pinned(cohort.bytes() + result_bytes);
    for (std::byte* const memory : {device.get(), pinned.get()}) {
      GenotypeSource source = cohort.in_memory();
      copy(memory, source.rows, cohort.bytes());
      source.rows = reinterpret_cast<std::uint8_t const*>(memory);
      source.on_device = memory == device.get();
      std::vector<double> square;
      GrmOutput output = into_square(square, cohort.samples());
      output.data = memory + cohort.bytes();
      output.on_device = source.on_device;
      copy(output.data, square.data(), result_bytes);
      grm(Kokkos::DefaultExecutionSpace(), source, output, options);
      copy(square.data(), output.data, result_bytes);
      EXPECT_TRUE(square == expected) << cohort.samples() << (source.on_device ? " on the device" : " pinned");
    }
  }
}

TEST_F(Gpu, StreamsGenotypesLargerThanItsMemory) {
  Cohort const cohort(300, 200000, 0.01, 33);
  GrmOptions options(GrmMethod::vanraden);
  options.device = GrmDevice::cpu;
  std::vector<double> const expected = square_of(cohort.in_memory(), options);
  options.device = GrmDevice::gpu;
  options.device_memory = cohort.bytes() / 3;
  GrmSummary summary;
  EXPECT_TRUE(square_of(cohort.streamed(), options, &summary) == expected);
  EXPECT_LE(summary.plan.working_bytes, options.device_memory);
  EXPECT_GT(summary.plan.chunks_in_flight, 1);
}

}  // namespace
}  // namespace bitkin::test
