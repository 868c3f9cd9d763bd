// Solves (G + lambda I) u = y by conjugate gradients, for a sparse GRM that stays in the execution space's memory.

#include <bitkin/worklets/solve.hpp>
#include <bitkin/worklets/sparse_grm.hpp>

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>

#include <cmath>
#include <cstdio>
#include <random>

namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;

constexpr int samples = 400;
constexpr int variants = 10000;
constexpr int siblings = 8;

/// Simulates families of full siblings.
bitkin::GenotypeMatrix<> breed(Space const& space) {
  std::mt19937 random(1);
  Kokkos::View<int**> const calls("calls", variants, samples);
  auto const host_calls = Kokkos::create_mirror_view(calls);
  for (int variant = 0; variant < variants; ++variant) {
    std::uint_fast32_t parents = 0;  // Two alleles each.
    for (int sample = 0; sample < samples; ++sample) {
      if (sample % siblings == 0) parents = random();
      auto const allele_from = [&](int parent) {
        return static_cast<int>(parents >> (2 * parent + static_cast<int>(random() % 2)) & 1);
      };
      host_calls(variant, sample) = allele_from(0);
      host_calls(variant, sample) += allele_from(1);
    }
  }
  Kokkos::deep_copy(calls, host_calls);
  bitkin::GenotypeMatrix<> genotypes(space, samples, variants);
  genotypes.set_variants(space, 0, calls);
  return genotypes;
}

void run() {
  Space const space;
  auto const g = bitkin::sparse_grm(space, breed(space), 0.1, bitkin::GrmOptions(bitkin::GrmMethod::gcta));
  bitkin::SpmvPlan const plan(space, g);

  Vector const y("phenotypes", samples);
  Kokkos::parallel_for(
      "phenotypes", samples, KOKKOS_LAMBDA(int sample) { y(sample) = sample % 21 - 10; });
  Vector const u("solution", samples);
  double const lambda = 0.5;
  bitkin::SolveOptions options;
  options.shift = lambda;
  options.tolerance = 1e-10;
  auto const steps = static_cast<int>(
      bitkin::conjugate_gradients(space, plan, y, u, options, bitkin::Jacobi(space, g, options)).iterations);

  // Check the solution with a different kernel, by computing the residual y - G u - lambda u.
  double const norm = std::sqrt(KokkosBlas::dot(y, y));
  bitkin::spmv(space, -1, g, u, 1, y);
  KokkosBlas::axpy(-lambda, u, y);
  std::printf("%d entries as %s; %d steps; relative residual %.9f\n", g.nnz(), describe(plan.summary()).c_str(), steps,
              std::sqrt(KokkosBlas::dot(y, y)) / norm);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    run();
  } catch (std::exception const& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
