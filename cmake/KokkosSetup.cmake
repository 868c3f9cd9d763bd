# separable_compilation: only the targets that we name go through Kokkos's compiler wrapper.
find_package(Kokkos 3.4 REQUIRED COMPONENTS separable_compilation)
find_package(KokkosKernels REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/TrilinosTargets.cmake)

set(BITKIN_COMPILER_IS_WRAPPER OFF)
if(Kokkos_ENABLE_CUDA)
  kokkos_compiler_is_nvcc(BITKIN_COMPILER_IS_WRAPPER ${CMAKE_CXX_COMPILER})
endif()
