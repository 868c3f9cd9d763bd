# separable_compilation: only the targets that we name go through Kokkos's compiler wrapper.
find_package(Kokkos 3.4 REQUIRED COMPONENTS separable_compilation)
include(${CMAKE_CURRENT_LIST_DIR}/KokkosIncludes.cmake)

# Before 4.6 the graph type is in Kokkos itself, and only sparse_grm.hpp needs Kokkos Kernels' headers.
set(BITKIN_KOKKOS_TARGETS Kokkos::kokkos)
if(Kokkos_VERSION VERSION_GREATER_EQUAL 4.6)
  find_package(KokkosKernels 4.6 REQUIRED)
  list(APPEND BITKIN_KOKKOS_TARGETS Kokkos::kokkoskernels)
endif()

set(BITKIN_COMPILER_IS_WRAPPER OFF)
if(Kokkos_ENABLE_CUDA)
  kokkos_compiler_is_nvcc(BITKIN_COMPILER_IS_WRAPPER ${CMAKE_CXX_COMPILER})
endif()
