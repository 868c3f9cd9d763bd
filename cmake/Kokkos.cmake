# separable_compilation: only the targets that we name go through Kokkos's compiler wrapper.
find_package(Kokkos 3.4 REQUIRED COMPONENTS separable_compilation)

# Debian's Trilinos package gives the target an include directory that does not exist.
if(Kokkos_VERSION VERSION_LESS 4 AND Kokkos_INCLUDE_DIRS)
  get_filename_component(kokkos_includes "${Kokkos_INCLUDE_DIRS}" ABSOLUTE)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${kokkos_includes}")
endif()

set(BITKIN_COMPILER_IS_WRAPPER OFF)
if(Kokkos_ENABLE_CUDA)
  kokkos_compiler_is_nvcc(BITKIN_COMPILER_IS_WRAPPER ${CMAKE_CXX_COMPILER})
endif()
