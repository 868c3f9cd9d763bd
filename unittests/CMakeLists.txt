find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_executable(unit_tests main.cpp arrays.cpp drift_reference.cpp host_allocations.cpp labels.cpp reference.cpp
               sparse_samples.cpp test_array_handle.cpp test_array_model.cpp test_assoc.cpp test_assoc_teams.cpp
               test_batch_parts.cpp test_chromosomes.cpp test_draws.cpp test_drift.cpp test_genomes.cpp test_genotype_matrix.cpp
               test_genotype_subsets.cpp
               test_grm_kernels.cpp test_grm_pairs.cpp test_grm_rows.cpp test_grm_views.cpp test_grm_weights.cpp
               test_group_by_key.cpp test_invoker.cpp test_invoker_mistakes.cpp test_matrix_market.cpp
               test_reference_product.cpp test_spaces.cpp test_sparse_conversions.cpp test_spmv.cpp
               test_work_division.cpp ../app/spans.cpp)
bitkin_target(unit_tests KOKKOS)
target_link_libraries(unit_tests PRIVATE bitkin::io bitkin_spmv_peers GTest::gtest)
if(BITKIN_HAS_CUDA)
  target_sources(unit_tests PRIVATE test_grm_gpu.cpp test_pools.cpp)
  target_link_libraries(unit_tests PRIVATE ${BITKIN_CUDA_RUNTIME})
endif()
if(Kokkos_ENABLE_CUDA)
  target_sources(unit_tests PRIVATE test_array_streams.cu.cpp)
endif()
if(BITKIN_SANITIZE)
  # They compile twice as fast, and all but two spend their time in the library and the references.
  get_target_property(cases unit_tests SOURCES)
  list(FILTER cases INCLUDE REGEX "^test_")
  list(FILTER cases EXCLUDE REGEX "assoc.cpp|group_by_key")
  set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS -O0)
endif()

include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)

# The compiler must give `message` and no other error.
function(bitkin_mistake_test argument message)
  add_library(mistake_${argument} OBJECT EXCLUDE_FROM_ALL test_invoker_mistakes.cpp)
  bitkin_target(mistake_${argument} KOKKOS)
  target_link_libraries(mistake_${argument} PRIVATE bitkin::bitkin GTest::gtest)
  target_compile_definitions(mistake_${argument} PRIVATE MISTAKE=${argument})
  set_target_properties(mistake_${argument} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME mistakes.${argument} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target mistake_${argument})
  set_tests_properties(mistakes.${argument} PROPERTIES RUN_SERIAL ON PASS_REGULAR_EXPRESSION "${message}"
                       FAIL_REGULAR_EXPRESSION "error:.*error:")
endfunction()

bitkin_mistake_test(vector "error: static assert[^\n]*bitkin: this argument must be an ArrayHandle")
bitkin_mistake_test(constant "error: static assert[^\n]*bitkin: this argument is written")

add_executable(fuzz_replay fuzz/replay.cpp fuzz/text_readers.cpp)
bitkin_target(fuzz_replay KOKKOS)
target_link_libraries(fuzz_replay PRIVATE bitkin::io)
add_test(NAME fuzz.corpus COMMAND fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus)

function(bitkin_command_test name)
  add_test(NAME command.${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(command.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=" ENVIRONMENT
                       "BITKIN=$<TARGET_FILE:bitkin_command>;BITKIN_MPIEXEC=${BITKIN_MPIEXEC}")
endfunction()

foreach(name test_cases test_results test_input test_filters test_vcf.Vcf test_vcf.Bcf test_vcf.WrittenByPlink2 test_failures test_spmv.Spmv
             test_spmv.PublicMatrices test_drift.Drift test_drift.Plot test_simulate.Simulate test_simulate.Traits
             test_simulate.ReadByPlink2
             test_simulate.PublicFounders test_parts.Parts test_parts.LikePlink2 test_memory
             test_ranks.Ranks test_ranks.WithGpu test_manual.Quotes test_manual.Commands test_report.MadeUp
             test_report.Measured
             test_checkpoints.Resuming test_checkpoints.Refusals test_checkpoints.Released
             test_crashes.Kills test_crashes.FullDisk)
  bitkin_command_test(${name})
endforeach()
# One by one, so that each skip shows.
foreach(name test_generated_cattle test_generated_vcf test_filters test_mice test_hapmap test_exons)
  bitkin_command_test(test_against_plink2.Plink2.${name})
endforeach()

set_tests_properties(command.test_report.Measured PROPERTIES FIXTURES_REQUIRED quick_results)

foreach(name Installed Embedded)
  add_test(NAME package.${name} COMMAND Python3::Interpreter -B -m unittest -v test_package.${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/package)
  set_tests_properties(package.${name} PROPERTIES ENVIRONMENT BITKIN_BUILD=${CMAKE_BINARY_DIR})
endforeach()
