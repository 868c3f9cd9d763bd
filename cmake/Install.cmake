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

install(DIRECTORY core io DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin FILES_MATCHING PATTERN *.hpp PATTERN cuda EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/include/bitkin/version.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin)
install(FILES worklets/drift.hpp worklets/genomes.hpp worklets/grm.hpp worklets/group_by_key.hpp worklets/sparse_grm.hpp
              worklets/spmv.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin/worklets)
install(FILES worklets/drift/types.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin/worklets/drift)
install(FILES worklets/genomes/bit_rows.hpp worklets/genomes/breeder.hpp worklets/genomes/trait.hpp
              worklets/genomes/types.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin/worklets/genomes)
install(FILES worklets/grm/types.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin/worklets/grm)
install(FILES worklets/group/job.hpp worklets/group/workspace.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin/worklets/group)
install(FILES worklets/spmv/conversions.hpp worklets/spmv/library.hpp worklets/spmv/raw.hpp worklets/spmv/types.hpp
              worklets/spmv/views.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bitkin/worklets/spmv)

get_filename_component(htslib_folder ${HTSLIB_LIBRARY} DIRECTORY)
configure_package_config_file(cmake/bitkinConfig.cmake.in bitkinConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(bitkinConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/Htslib.cmake cmake/TrilinosTargets.cmake ${PROJECT_BINARY_DIR}/bitkinConfig.cmake
              ${PROJECT_BINARY_DIR}/bitkinConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/bitkin)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|[.]git)/")
  include(CPack)
endif()
