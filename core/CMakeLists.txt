target_sources(bitkin PRIVATE any_space.cpp array_copy.cpp array_state.cpp finalize.cpp host_tiles.cpp
               invoker/errors.cpp space_memory.cpp timer.cpp)
bitkin_plain_objects(bitkin_core assoc/status.cpp genotype_source.cpp genotype_subsets.cpp grm_summary.cpp limits.cpp)

if(NOT Kokkos_ENABLE_OPENMP AND NOT Kokkos_ENABLE_THREADS)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(bitkin PRIVATE OpenMP::OpenMP_CXX)
endif()

if(BITKIN_HAS_CUDA)
  bitkin_cuda_objects(bitkin_core_cuda cuda/devices.cpp cuda/pinned_ring.cpp cuda/pool.cpp cuda/runtime.cpp
                      cuda/transfer.cpp)
  target_compile_definitions(bitkin PRIVATE BITKIN_HAS_CUDA)
  target_link_libraries(bitkin PRIVATE ${BITKIN_CUDA_RUNTIME})
else()
  target_sources(bitkin_core PRIVATE without_cuda.cpp)
endif()
