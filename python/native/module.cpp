#include "python/native/call.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter
NB_MODULE(_core, module) {
  using namespace bitkin::python;
  // Arrays and genotypes may well be alive when the interpreter exits.
  nb::set_leak_warnings(false);
  for (auto* const bind : {bind_call, bind_genotypes, bind_files, bind_matrices, bind_analyses, bind_simulation})
    bind(module);
}
