// Five generations of selection, with a relationship matrix in each. With a GPU back end, genomes stay on the device.

#include <bitkin/worklets/genomes.hpp>
#include <bitkin/worklets/grm.hpp>

#include <cstdio>
#include <iostream>

namespace {

void breed() {
  constexpr int animals = 500;
  constexpr int sites = 10000;
  Kokkos::DefaultExecutionSpace const space;

  bitkin::Reproduction reproduction;
  reproduction.seed = 1;
  std::vector<double> const frequencies =
      bitkin::draw_frequencies(sites, bitkin::Spectrum::uniform, 0.05, reproduction.seed);
  bitkin::Population herd(space, bitkin::GeneticMap::uniform(sites, 10, 10.0), animals, frequencies, reproduction);
  bitkin::AdditiveTrait const trait(herd, {0.3, 200});

  // With the founders' allele frequencies, the diagonal is 1 plus the inbreeding accumulated since the founders.
  bitkin::GrmOptions options(bitkin::GrmMethod::gcta);
  options.frequencies = frequencies;
  Kokkos::View<double**> const g("g", animals, animals);

  for (;;) {
    bitkin::grm(space, herd.genotypes(), g, options);
    auto const host_g = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), g);
    double inbreeding = 0;
    for (int i = 0; i < animals; ++i) inbreeding += (host_g(i, i) - 1) / animals;

    bitkin::TraitValues const values = trait.measure(herd);
    std::printf("generation %d: mean genetic value %.2f, inbreeding %.2f\n", static_cast<int>(herd.generation()),
                bitkin::moments_of(values.genetic).mean, inbreeding);
    if (herd.generation() == 5) return;
    herd.advance(animals, bitkin::select_best(values.phenotype, 0.1));
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    breed();
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
