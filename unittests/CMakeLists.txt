find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_executable(unit_tests
  support/arrays.cpp support/grm_reference.cpp support/host_allocations.cpp support/labels.cpp support/main.cpp
  support/sparse_samples.cpp
  core/array/test_array_handle.cpp core/array/test_array_model.cpp core/array/test_assoc.cpp
  core/array/test_assoc_teams.cpp core/exec/test_host_tiles.cpp core/exec/test_invoker.cpp
  core/exec/test_invoker_mistakes.cpp core/exec/test_spaces.cpp core/exec/test_uneven_for.cpp
  core/genotype/test_genotype_matrix.cpp core/genotype/test_genotype_array.cpp
  core/genotype/test_genotype_subsets.cpp core/system/test_limits.cpp
  worklets/drift/reference.cpp worklets/drift/test_drift.cpp worklets/genomes/test_genomes.cpp
  worklets/grm/test_kernels.cpp worklets/grm/test_pairs.cpp worklets/grm/test_rows.cpp worklets/grm/test_views.cpp
  worklets/grm/test_dosages.cpp worklets/grm/test_rounds.cpp worklets/grm/test_screening.cpp
  worklets/grm/test_weights.cpp worklets/grm/test_work_division.cpp worklets/group/test_group_by_key.cpp
  worklets/genotype/test_genotype_layer.cpp worklets/pca/test_pca.cpp worklets/product/test_product.cpp
  core/dense/test_large.cpp worklets/grm/test_derived.cpp worklets/ld/test_ld.cpp worklets/reml/test_reml.cpp
  worklets/random/test_draws.cpp worklets/spmv/test_conversions.cpp worklets/spmv/test_spmv.cpp
  worklets/spmv/test_blocks.cpp worklets/solve/test_solve.cpp worklets/genomes/test_breeding.cpp
  io/test_chromosomes.cpp io/test_matching.cpp io/test_variant_rules.cpp io/test_write_number.cpp
  io/test_files.cpp io/test_genotypes.cpp io/test_grm_files.cpp io/test_matrix_market.cpp
  app/test_reference_product.cpp app/test_work_ranges.cpp)
bitkin_target(unit_tests KOKKOS)
target_link_libraries(unit_tests PRIVATE bitkin_app GTest::gtest)
if(BITKIN_HAS_CUDA)
  target_sources(unit_tests PRIVATE worklets/grm/test_gpu.cpp core/cuda/test_pools.cpp
                 core/cuda/test_runtime.cpp core/cuda/test_tile_pipeline.cpp)
  target_link_libraries(unit_tests PRIVATE ${BITKIN_CUDA_RUNTIME})
endif()
if(TARGET bitkin_grm_simd)
  target_sources(unit_tests PRIVATE worklets/drift/test_simd.cpp)
endif()
if(Kokkos_ENABLE_CUDA)
  target_sources(unit_tests PRIVATE core/array/test_array_streams.cu.cpp)
endif()
if(BITKIN_SANITIZE)
  # They compile twice as fast, and all but two spend their time in the library and the references.
  get_target_property(cases unit_tests SOURCES)
  list(FILTER cases INCLUDE REGEX "/test_")
  list(FILTER cases EXCLUDE REGEX "assoc.cpp|group_by_key")
  set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS -O0)
endif()

include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)

# The compiler must give `message` and no other error.
function(bitkin_mistake_test argument message)
  add_library(mistake_${argument} OBJECT EXCLUDE_FROM_ALL core/exec/test_invoker_mistakes.cpp)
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

add_executable(fuzz_replay fuzz/replay.cpp fuzz/readers.cpp)
bitkin_target(fuzz_replay KOKKOS)
target_link_libraries(fuzz_replay PRIVATE bitkin::io)
add_test(NAME fuzz.corpus COMMAND fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus)

add_test(NAME layers COMMAND Python3::Interpreter -B -m unittest -v test_layers
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# The subcommand that CONTRIBUTING.md shows.
if(NOT BITKIN_SANITIZE)
  add_executable(new_subcommand app/new_subcommand.cpp)
  bitkin_target(new_subcommand KOKKOS)
  target_link_libraries(new_subcommand PRIVATE bitkin_app CLI11::CLI11)
  bitkin_output_test(app.new_subcommand "^father1\t[0-9]+\n" $<TARGET_FILE:new_subcommand> missing --quiet --maf 0.1
                     --bfile ${PROJECT_SOURCE_DIR}/examples/data/cohort)
endif()

function(bitkin_command_test name)
  add_test(NAME command.${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(command.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=" ENVIRONMENT
                       "BITKIN=$<TARGET_FILE:bitkin_command>;BITKIN_MPIEXEC=${BITKIN_MPIEXEC}")
endfunction()

foreach(name input.test_cases input.test_input input.test_filters input.test_vcf.Vcf input.test_vcf.Bcf
             input.test_vcf.WrittenByPlink2 input.test_pgen.Written input.test_pgen.FromPlink2 input.test_bgen.Written
             input.test_bgen.FromPlink2 input.test_dosages.Dosages input.test_dosages.SeveralVcfs
             input.test_dosages.FromPlink2 input.test_tables.Tables input.test_tables.Ped input.test_tables.CsvOutput
             input.test_tables.FromPlink2.test_generated input.test_tables.FromPlink2.test_public
             grm.test_results grm.test_failures grm.test_memory
             jobs.test_parts.Parts jobs.test_parts.LikePlink2 jobs.test_ranks.Ranks jobs.test_ranks.WithGpu
             jobs.test_checkpoints.Resuming jobs.test_checkpoints.Refusals jobs.test_checkpoints.Released
             jobs.test_crashes.Kills jobs.test_crashes.FullDisk
             test_pca.Pca test_pca.Projection test_pca.Ranks test_pca.Plink2.test_generated test_pca.Plink2.test_mice
             test_reml.Reml test_reml.Predict test_reml.Ranks test_reml.Mice grm.test_inverse
             test_ld.Ld test_ld.Unrelated test_ld.Plink2.test_generated test_ld.Plink2.test_mice grm.test_derived
             test_spmv.Spmv test_spmv.PublicMatrices test_drift.Drift test_drift.Plot test_simulate.Simulate
             test_simulate.Traits test_simulate.ReadByPlink2 test_simulate.PublicFounders test_breeding.Programme
             test_breeding.Phases test_breeding.WithPlink2
             test_manual.Quotes test_manual.Commands test_report.MadeUp test_report.Measured)
  bitkin_command_test(${name})
endforeach()
# One by one, so that each skip shows.
foreach(name test_generated_cattle test_generated_vcf test_filters test_variant_filters test_mice test_hapmap test_exons)
  bitkin_command_test(grm.test_against_plink2.Plink2.${name})
endforeach()

set_tests_properties(command.test_report.Measured PROPERTIES FIXTURES_REQUIRED quick_results)

if(BITKIN_PYTHON)
  foreach(name analyses genotypes gpu manual matrices process)
    add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest unittests/python/test_${name}.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(python.${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                         SKIP_REGULAR_EXPRESSION "= [0-9]+ skipped in")
  endforeach()
endif()

foreach(name Installed Embedded)
  add_test(NAME package.${name} COMMAND Python3::Interpreter -B -m unittest -v test_package.${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/package)
  set_tests_properties(package.${name} PROPERTIES ENVIRONMENT BITKIN_BUILD=${CMAKE_BINARY_DIR})
endforeach()
