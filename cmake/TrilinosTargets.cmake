# Debian's Trilinos package gives Kokkos::kokkos an include directory that does not exist.
if(Kokkos_VERSION VERSION_LESS 4 AND Kokkos_INCLUDE_DIRS)
  get_filename_component(bitkin_kokkos_includes "${Kokkos_INCLUDE_DIRS}" ABSOLUTE)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${bitkin_kokkos_includes}")
endif()

# Its Kokkos Kernels has another name, and asks for BLAS's development files, which the shared library does not need.
if(NOT TARGET Kokkos::kokkoskernels)
  get_target_property(bitkin_kernels_library trilinos_kokkoskernels LOCATION)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_link_libraries(Kokkos::kokkoskernels INTERFACE "${bitkin_kernels_library}" Kokkos::kokkos)
endif()
