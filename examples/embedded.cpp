// bitkin inside a host code that owns Kokkos, its Views and, on an NVIDIA GPU, its stream. Genotypes and results stay
// where the host code put them.

#include <bitkin/core/invoker.hpp>
#include <bitkin/worklets/grm.hpp>

#include <cstdio>

using bitkin::Index;
using Space = Kokkos::DefaultExecutionSpace;

constexpr Index samples = 500;
constexpr Index variants = 4000;

/// The host code's own kernel. Sample s is homozygous for the counted allele at one variant in s % 4 + 1.
struct MakeGenotypes {
  Kokkos::View<std::uint8_t**, Kokkos::LayoutRight> rows;

  KOKKOS_FUNCTION void operator()(Index variant) const {
    std::uint32_t byte = 0;
    for (int s = 0; s < 4; ++s) byte |= bitkin::code_of_call(variant % (s + 1) == 0 ? 2 : 0) << (2 * s);
    for (Index i = 0; i < bitkin::bed_bytes(samples); ++i) rows(variant, i) = static_cast<std::uint8_t>(byte);
  }
};

struct PerVariant {
  static constexpr char const* label = "host_code::per_variant";
  using Signature = void(bitkin::FieldInOut);

  KOKKOS_FUNCTION void operator()(double& entry) const { entry /= variants; }
};

static void step(Space const& space) {
  Kokkos::View<std::uint8_t**, Kokkos::LayoutRight> const rows("genotypes", variants, bitkin::row_pitch(samples));
  Kokkos::View<double*> const triangle("relationships", bitkin::triangle_size(samples));
  Kokkos::parallel_for("host_code::genotypes", Kokkos::RangePolicy<Space>(space, 0, variants), MakeGenotypes{rows});

  // No fence is needed: bitkin's work is ordered after earlier work on the same instance.
  bitkin::GenotypeSource const source{samples, variants, rows.data(), bitkin::is_gpu<Space>};
  bitkin::GrmOptions options(bitkin::GrmMethod::raw);
  // By default, bitkin would use a GPU even for genotypes in host memory.
  if (!bitkin::is_gpu<Space>) options.device = bitkin::GrmDevice::cpu;
  bitkin::GrmSummary const summary = bitkin::grm(space, source, bitkin::grm_into(triangle, samples), options);

  auto const array = bitkin::ArrayHandle<double>::wrap(space, triangle);
  bitkin::Invoker const invoke(space);
  invoke(PerVariant(), array);

  double entry = 0;
  Kokkos::deep_copy(space, entry, Kokkos::subview(triangle, bitkin::triangle_size(3) + 1));
  space.fence();
  std::printf("G(3, 1) = %g, computed on %s\n", entry, summary.plan.device_name.c_str());

  auto const token = array.prepare_for_input(space);
  bitkin::Traffic const moved = bitkin::total_traffic();
  std::printf("%ld uploads, %ld downloads; bitkin worked in %s\n", moved.uploads, moved.downloads,
              token.view().data() == triangle.data() ? "the host code's own View" : "a copy");
}

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
#ifdef KOKKOS_ENABLE_CUDA
    cudaStream_t stream = nullptr;
    if (cudaStreamCreate(&stream) != cudaSuccess) throw std::runtime_error("cannot create a stream");
    step(Space(stream));
    cudaStreamDestroy(stream);
#else
    step(Space());
#endif
  } catch (std::exception const& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
