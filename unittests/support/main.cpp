#include "unittests/support/labels.hpp"

#include <bitkin/core/array_handle.hpp>
#include <bitkin/core/pools.hpp>

#include <gtest/gtest.h>

#include <iostream>

namespace {

int run_tests(int argc, char** argv) {
  // A common slip, which must stay harmless: an array that outlives Kokkos.
  bitkin::ArrayHandle<int> late;
  bitkin::test::watch_labels();
  Kokkos::ScopeGuard const kokkos(argc, argv);
  int const status = RUN_ALL_TESTS();
  late.prepare_for_output(Kokkos::DefaultExecutionSpace(), 1);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // Kokkos would otherwise advise on it in the output of every test.
  setenv("OMP_PROC_BIND", "false", 0);
  testing::InitGoogleTest(&argc, argv);
  int const status = run_tests(argc, argv);
  for (auto const kind : {bitkin::PoolKind::device, bitkin::PoolKind::pinned}) {
    bitkin::PoolUsage const left = bitkin::pool_usage(kind);
    if (left.idle_bytes == 0 && left.bytes_in_use == 0) continue;
    std::cerr << "FAILED: a pool still holds memory after Kokkos::finalize\n";
    return 1;
  }
  return status;
}
