# Debian's package of Trilinos 13 gives Kokkos::kokkos an include directory that does not exist.
if(Kokkos_VERSION VERSION_LESS 4 AND Kokkos_INCLUDE_DIRS)
  get_filename_component(bitkin_kokkos_includes "${Kokkos_INCLUDE_DIRS}" ABSOLUTE)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${bitkin_kokkos_includes}")
endif()

# The Kokkos Kernels of Trilinos 13 and 16 have these two names. They ask for the development files of BLAS, which the
# shared library does not need.
foreach(bitkin_kernels_target trilinos_kokkoskernels KokkosKernels::trilinos_kokkoskernels)
  if(TARGET ${bitkin_kernels_target} AND NOT TARGET Kokkos::kokkoskernels)
    get_target_property(bitkin_kernels_library ${bitkin_kernels_target} LOCATION)
    add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
    target_link_libraries(Kokkos::kokkoskernels INTERFACE "${bitkin_kernels_library}" Kokkos::kokkos)
  endif()
endforeach()
