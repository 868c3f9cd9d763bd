// The relationship matrix of genotypes that a program holds in Kokkos Views.

#include <bitkin/worklets/grm.hpp>

#include <iostream>

namespace {

void compute() {
  using Space = Kokkos::DefaultExecutionSpace;
  Space const space;

  // Three samples at two variants.
  Kokkos::View<int**> const calls("calls", 3, 2);
  auto const host_calls = Kokkos::create_mirror_view(calls);
  int const copies[3][2] = {{2, 0}, {1, bitkin::missing_call}, {0, 1}};
  for (int i = 0; i < 6; ++i) host_calls(i / 2, i % 2) = copies[i / 2][i % 2];
  Kokkos::deep_copy(space, calls, host_calls);

  bitkin::GenotypeMatrix<> const genotypes(space, 3, 2);
  genotypes.set_samples(space, 0, calls);

  Kokkos::View<double**, Kokkos::HostSpace> const g("g", 3, 3);
  bitkin::GrmSummary const summary = bitkin::grm(space, genotypes, g, bitkin::GrmOptions(bitkin::GrmMethod::vanraden));
  std::cout << "G(0, 2) = " << g(0, 2) << ", computed on " << summary.plan.device_name << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    compute();
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
