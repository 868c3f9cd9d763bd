#include "unittests/support/labels.hpp"

#include <gtest/gtest-spi.h>

#include <string_view>

/// Outside bitkin's namespace, since Kokkos 4.6 labels a kernel that has no label with its functor's full name.
struct Idle {
  KOKKOS_FUNCTION void operator()(int /*index*/) const {}
};

namespace bitkin::test {
namespace {

void check(char const* what, std::string_view label) {
  for (std::string_view const start : {"bitkin::", "test::", "Kokkos::", "KokkosSparse::", "KokkosBlas::"}) {
    if (label.substr(0, start.size()) == start) return;
  }
  ADD_FAILURE() << "the " << what << " '" << label << "' needs a label that starts with bitkin:: or test::";
}

TEST(Labels, AreWatched) {
  EXPECT_NONFATAL_FAILURE(Kokkos::parallel_for(1, Idle()), "the kernel '");
  EXPECT_NONFATAL_FAILURE(Kokkos::View<int*>("plain", 1), "the View 'plain'");
}

}  // namespace

void watch_labels() {
  auto events = Kokkos::Tools::Experimental::get_callbacks();
  events.begin_parallel_for = events.begin_parallel_reduce = events.begin_parallel_scan =
      [](char const* label, std::uint32_t /*device*/, std::uint64_t* /*kernel*/) { check("kernel", label); };
  events.allocate_data = [](auto /*space*/, char const* label, void const* /*data*/, std::uint64_t bytes) {
    // Kokkos 4.6 reports an allocation of no bytes at each launch of teams on CUDA, and Kokkos 3.4 the scratch memory
    // of its OpenMP threads without a label.
    if (bytes > 0 && std::string_view(label) != "[unlabeled]") check("View", label);
  };
  events.push_region = [](char const* label) { check("region", label); };
  // Kokkos would otherwise fence around each kernel, and hide the races that tests look for.
  events.request_tool_settings = [](std::uint32_t /*count*/, Kokkos_Tools_ToolSettings* settings) {
    settings->requires_global_fencing = false;
  };
  Kokkos::Tools::Experimental::set_callbacks(events);
}

}  // namespace bitkin::test
