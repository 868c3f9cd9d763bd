#include "core/exec/finalize.hpp"

#include <Kokkos_Core.hpp>

namespace bitkin::detail {

void at_kokkos_finalize(void (*hook)()) { Kokkos::push_finalize_hook(hook); }

}  // namespace bitkin::detail
