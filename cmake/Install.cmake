include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bitkin)

set_target_properties(bitkin_io PROPERTIES EXPORT_NAME io)
install(TARGETS bitkin bitkin_io EXPORT bitkinTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT bitkinTargets NAMESPACE bitkin:: DESTINATION ${package_folder})
if(TARGET bitkin_command)
  set_target_properties(bitkin_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS bitkin_command)
endif()

install(DIRECTORY include/bitkin TYPE INCLUDE)

# A Kokkos inside the build folder, as scripts/run makes it, would go with that folder, so it is installed too. In
# folders of these names find_package looks for it, and it replaces no other Kokkos in the prefix.
foreach(package Kokkos KokkosKernels)
  cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${${package}_DIR}" is_in_build_folder)
  if(is_in_build_folder AND EXISTS ${PROJECT_BINARY_DIR}/kokkos/${package})
    install(DIRECTORY ${PROJECT_BINARY_DIR}/kokkos/${package}/ DESTINATION ${package}-for-bitkin USE_SOURCE_PERMISSIONS)
    set(${package}_hint "\${bitkin_prefix}/${package}-for-bitkin/lib/cmake/${package}")
  else()
    set(${package}_hint ${${package}_DIR})
  endif()
endforeach()

set(io_folders ${HTSLIB_LIBRARY} ${ZSTD_LIBRARY} ${LIBDEFLATE_LIBRARY})
list(TRANSFORM io_folders REPLACE "/[^/]*$" "")
configure_package_config_file(cmake/bitkinConfig.cmake.in bitkinConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(bitkinConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/IoLibraries.cmake cmake/TrilinosTargets.cmake ${PROJECT_BINARY_DIR}/bitkinConfig.cmake
              ${PROJECT_BINARY_DIR}/bitkinConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/bitkin)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|[.]git)/")
  include(CPack)
endif()
