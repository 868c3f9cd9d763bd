# Debian's Trilinos package gives Kokkos::kokkos an include directory that does not exist.
if(Kokkos_VERSION VERSION_LESS 4 AND Kokkos_INCLUDE_DIRS)
  get_filename_component(bitkin_kokkos_includes "${Kokkos_INCLUDE_DIRS}" ABSOLUTE)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${bitkin_kokkos_includes}")
endif()
