include(${CMAKE_CURRENT_LIST_DIR}/Require.cmake)
# separable_compilation: only the targets that we name go through Kokkos's compiler wrapper.
find_package(Kokkos 3.4 COMPONENTS separable_compilation)
bitkin_require(Kokkos_FOUND "Kokkos 3.4 or later" libtrilinos-kokkos-dev)
find_package(KokkosKernels)
bitkin_require(KokkosKernels_FOUND "Kokkos Kernels" libtrilinos-kokkos-kernels-dev)
include(${CMAKE_CURRENT_LIST_DIR}/TrilinosTargets.cmake)

set(BITKIN_COMPILER_IS_WRAPPER OFF)
if(Kokkos_ENABLE_CUDA)
  kokkos_compiler_is_nvcc(BITKIN_COMPILER_IS_WRAPPER ${CMAKE_CXX_COMPILER})
endif()
