// Ridge regression on packed genotypes, with a solver of the program's own: conjugate gradients on
// (G + lambda I) x = y.

#include <bitkin/worklets/product.hpp>

#include <cmath>
#include <iostream>

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;
using Policy = Kokkos::RangePolicy<Space>;

constexpr int samples = 300;
constexpr int variants = 1000;

double dot(Space const& space, Vector const& a, Vector const& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      Policy(space, 0, samples), KOKKOS_LAMBDA(int i, double& own) { own += a(i) * b(i); }, sum);
  return sum;
}

/// y = a x + b y.
void combine(Space const& space, double a, Vector const& x, double b, Vector const& y) {
  Kokkos::parallel_for(
      Policy(space, 0, samples), KOKKOS_LAMBDA(int i) { y(i) = a * x(i) + b * y(i); });
}

Vector solve(Space const& space, bitkin::GenotypeOperator const& z, double lambda, Vector const& y) {
  Vector x("x", samples);
  Vector const residual("residual", samples);
  Vector const direction("direction", samples);
  Vector const image("image", samples);
  Kokkos::deep_copy(space, residual, y);
  Kokkos::deep_copy(space, direction, y);
  double const goal = 1e-16 * dot(space, y, y);
  for (double square = dot(space, y, y); square > goal;) {
    Kokkos::deep_copy(space, image, direction);
    z.multiply_grm(1, direction, lambda, image);
    double const step = square / dot(space, direction, image);
    combine(space, step, direction, 1, x);
    combine(space, -step, image, 1, residual);
    double const next = dot(space, residual, residual);
    combine(space, 1, residual, next / square, direction);
    square = next;
  }
  return x;
}

void compute() {
  Space const space;
  Kokkos::View<int**> const calls("calls", variants, samples);
  Vector const effects("effects", variants);
  Kokkos::parallel_for(
      Policy(space, 0, variants), KOKKOS_LAMBDA(int v) {
        effects(v) = v % 2 == 0 ? 1 : -1;
        for (unsigned s = 0, state = v; s < samples; ++s)
          calls(v, s) = static_cast<int>((state = state * 1664525U + 1013904223U) >> 16) % 3;
      });
  bitkin::GenotypeMatrix<> const genotypes(space, samples, variants);
  genotypes.set_variants(space, 0, calls);

  bitkin::GenotypeOperator const z(space, genotypes);
  Vector const y("y", samples);
  z.multiply(1, effects, 0, y);
  double const lambda = 0.5;
  Vector const x = solve(space, z, lambda, y);

  // The fitted values are Z times the estimated effects, and must equal y - lambda x.
  z.multiply_transposed(1 / z.summary().divisor, x, 0, effects);
  z.multiply(-1, effects, 1, y);
  combine(space, -lambda, x, 1, y);
  std::cout << fmt::format("The equations hold within {:.4f}, on {}\n", std::sqrt(dot(space, y, y)),
                           z.summary().plan.device_name);
}

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    compute();
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
