// Finds each sire's offspring from each animal's sire: in one call, then step by step in the program's own kernels.

#include <bitkin/worklets/group_by_key.hpp>

#include <iostream>

namespace {

using Offspring = bitkin::OneToManyAssoc<int>;

struct Enter {
  static constexpr char const* label = "pedigree::enter";
  using Signature = void(bitkin::FieldIn, bitkin::FieldIn);
  Offspring offspring;
  bool fills;

  KOKKOS_FUNCTION void operator()(int sire, int animal) const {
    if (!fills) offspring.count(sire);
    if (fills) offspring.fill(sire, animal);
  }
};

void run() {
  Kokkos::DefaultExecutionSpace const space;
  bitkin::ArrayHandle<int> const animals(std::vector{3, 4, 5, 6});
  bitkin::ArrayHandle<int> const sires(std::vector{0, 0, 1, 0});

  auto const by_sire = bitkin::to_host(space, bitkin::group_by_key(space, 3, sires, animals));
  for (int sire = 0; sire < by_sire.num_keys(); ++sire) {
    std::cout << "sire " << sire << ':';
    for (int const animal : by_sire[sire]) std::cout << ' ' << animal;
    std::cout << '\n';
  }

  // A capacity of three values is one too few, which shows how an overflow is reported.
  Offspring const offspring(space, 3, 3);
  bitkin::Invoker const invoke(space);
  invoke(Enter{offspring, false}, sires, animals);
  offspring.finalize(space);
  invoke(Enter{offspring, true}, sires, animals);
  try {
    offspring.require_complete(space);
  } catch (bitkin::AssocError const& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    run();
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
