find_package(benchmark REQUIRED)

add_library(bench_support STATIC cases.cpp cohort.cpp cohort_pairs.cpp grm_batch.cpp grm_commands.cpp grm_input.cpp
            processes.cpp)
set_source_files_properties(grm_batch.cpp PROPERTIES COMPILE_DEFINITIONS BITKIN_MPIEXEC="${BITKIN_MPIEXEC}")
bitkin_target(bench_support)
target_link_libraries(bench_support PUBLIC benchmark::benchmark)

add_library(bench_harness STATIC harness.cpp)
bitkin_target(bench_harness KOKKOS)
target_link_libraries(bench_harness PUBLIC bench_support bitkin::bitkin CLI11::CLI11)

function(bitkin_benchmark name)
  add_executable(${name} ${name}.cpp ${ARGN})
  bitkin_target(${name} KOKKOS)
  target_link_libraries(${name} PRIVATE bench_harness)
  add_test(NAME ${name}.quick COMMAND ${name} --quick --benchmark_out=${name}.json)
  set_tests_properties(${name}.quick PROPERTIES FIXTURES_SETUP quick_results)
endfunction()

bitkin_benchmark(bench_grm grm_bench.cpp grm_sweep.cpp)
bitkin_benchmark(bench_transfer transfer_contenders.cpp transfer_launches.cpp)
bitkin_benchmark(bench_assoc assoc_contenders.cpp)
bitkin_benchmark(bench_drift drift_trials.cpp)
bitkin_benchmark(bench_spmv sparse_suite.cpp spmv_contenders.cpp spmv_reading.cpp)
target_link_libraries(bench_spmv PRIVATE bitkin_spmv_peers bitkin::io)

if(BITKIN_HAS_CUDA)
  target_link_libraries(bench_support PUBLIC ${BITKIN_CUDA_RUNTIME})
  target_compile_definitions(bench_grm PRIVATE BITKIN_HAS_CUDA)
  target_sources(bench_support PRIVATE assoc_sort.cu)
  set_target_properties(bench_support PROPERTIES CUDA_STANDARD 17)
endif()
if(BITKIN_HAS_CUDA AND TARGET CUDA::cublas)
  target_sources(bench_support PRIVATE grm_baselines.cu)
  target_link_libraries(bench_support PUBLIC CUDA::cublas)
  target_compile_definitions(bench_grm PRIVATE BITKIN_HAS_CUBLAS)
endif()
if(BITKIN_HAS_CUDA AND TARGET CUDA::curand)
  target_sources(bench_support PRIVATE drift_baselines.cu)
  target_compile_definitions(bench_drift PRIVATE BITKIN_HAS_CURAND)
endif()
# Earlier releases cannot preprocess a matrix, which would flatter bitkin.
if(BITKIN_HAS_CUDA AND TARGET CUDA::cusparse AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.4)
  target_sources(bench_support PRIVATE spmv_cusparse.cpp)
  target_link_libraries(bench_support PUBLIC CUDA::cusparse)
  target_compile_definitions(bench_spmv PRIVATE BITKIN_HAS_CUSPARSE)
endif()

add_dependencies(bench_grm bitkin_command)
add_test(NAME bench_grm.batch COMMAND bench_grm --quick --only batch --runs 1 --table batch.tsv)
set_tests_properties(bench_grm.batch PROPERTIES ENVIRONMENT
                     "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1")
add_test(NAME bench_grm.narrowed_sweep COMMAND bench_grm --quick --only sweep --device cpu --threads 1 --kernel portable
                                               --tile 768 --table narrowed.tsv)
set_tests_properties(bench_grm.narrowed_sweep PROPERTIES
                     PASS_REGULAR_EXPRESSION "Best setting [^\n]*: --kernel portable --tile 768\n")
