#pragma once

namespace bitkin::detail {

/// Kokkos::push_finalize_hook, for files that include no Kokkos header.
void at_kokkos_finalize(void (*hook)());

}  // namespace bitkin::detail
