target_sources(bitkin PRIVATE host_tiles.cpp)
bitkin_plain_objects(bitkin_core genotype_source.cpp)

if(NOT Kokkos_ENABLE_OPENMP AND NOT Kokkos_ENABLE_THREADS)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  # By flags, since the imported target is not visible outside this directory.
  separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
  set_source_files_properties(host_tiles.cpp TARGET_DIRECTORY bitkin PROPERTIES COMPILE_OPTIONS "${openmp_flags}")
  target_link_libraries(bitkin PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()

if(BITKIN_HAS_CUDA)
  bitkin_cuda_objects(bitkin_core_cuda cuda/devices.cpp cuda/pinned_ring.cpp cuda/runtime.cpp)
  target_compile_definitions(bitkin PRIVATE BITKIN_HAS_CUDA)
  target_link_libraries(bitkin PRIVATE ${BITKIN_CUDA_RUNTIME})
else()
  target_sources(bitkin_core PRIVATE devices_without_cuda.cpp)
endif()
