target_sources(bitkin PRIVATE array/array_copy.cpp array/array_state.cpp array/space_memory.cpp exec/any_space.cpp
               exec/finalize.cpp exec/host_tiles.cpp exec/timer.cpp exec/worklet_errors.cpp genotype/copy_rows.cpp)
target_link_libraries(bitkin PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
bitkin_plain_objects(bitkin_core array/assoc_status.cpp dense/blas.cpp dense/large.cpp dense/tall.cpp
                     genotype/array.cpp genotype/counts.cpp genotype/source.cpp genotype/subsets.cpp system/limits.cpp)
set_source_files_properties(dense/large.cpp genotype/array.cpp genotype/counts.cpp PROPERTIES COMPILE_OPTIONS
                            "-O3;-fno-trapping-math")

if(BITKIN_HAS_CUDA)
  bitkin_cuda_objects(bitkin_core_cuda cuda/devices.cpp cuda/pinned_ring.cpp cuda/pool.cpp cuda/runtime.cpp
                      cuda/pack_array.cu cuda/tile_pipeline.cpp cuda/transfer.cpp dense/cublas.cpp dense/gpu_large.cpp)
  target_compile_definitions(bitkin_core_cuda PRIVATE BITKIN_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_compile_definitions(bitkin PRIVATE BITKIN_HAS_CUDA)
  target_link_libraries(bitkin PRIVATE ${BITKIN_CUDA_RUNTIME})
else()
  target_sources(bitkin_core PRIVATE cuda/without_cuda.cpp)
endif()
