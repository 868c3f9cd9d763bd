# Most of the command includes no Kokkos header, and so compiles quickly even where Kokkos needs nvcc.
add_library(bitkin_app_objects OBJECT
  batch/analysis.cpp batch/array_parts.cpp batch/batch_job.cpp batch/output_claim.cpp batch/ranks.cpp
  batch/resources.cpp
  batch/run_log.cpp batch/shared_output.cpp batch/signals.cpp batch/work_ranges.cpp batch/supervisor.cpp
  cli/device_flags.cpp cli/flag_group.cpp cli/format_flags.cpp cli/input_flags.cpp
  cli/program.cpp cli/reporter.cpp
  drift/drift.cpp drift/flags.cpp
  grm/checkpoint.cpp grm/flags.cpp grm/grm.cpp grm/input.cpp grm/memory.cpp grm/report.cpp
  info/info.cpp
  ld/ld.cpp
  pca/pca.cpp
  predict/predict.cpp
  reml/reml.cpp
  simulate/flags.cpp simulate/origin.cpp simulate/outputs.cpp simulate/trait.cpp
  spmv/spmv.cpp
  unrelated/unrelated.cpp)
bitkin_target(bitkin_app_objects)
target_link_libraries(bitkin_app_objects PRIVATE CLI11::CLI11)
if(BITKIN_SANITIZE)
  # Little time is spent in these files, and they compile twice as fast.
  target_compile_options(bitkin_app_objects PRIVATE -O0)
endif()

# The command without its main function. Tests and benchmarks use parts of it.
add_library(bitkin_app STATIC $<TARGET_OBJECTS:bitkin_app_objects> cli/kokkos_runtime.cpp simulate/simulate.cpp
            spmv/kernels.cpp spmv/peers/kokkos_kernels_product.cpp spmv/peers/reference_product.cpp)
bitkin_target(bitkin_app KOKKOS)
target_link_libraries(bitkin_app PUBLIC bitkin::io)

add_executable(bitkin_command main.cpp)
bitkin_target(bitkin_command KOKKOS)
set_target_properties(bitkin_command PROPERTIES OUTPUT_NAME bitkin)
target_link_libraries(bitkin_command PRIVATE bitkin_app)

if(MPI_CXX_FOUND)
  set_source_files_properties(batch/ranks.cpp PROPERTIES COMPILE_DEFINITIONS BITKIN_HAS_MPI)
  target_link_libraries(bitkin_app_objects PRIVATE MPI::MPI_CXX)
  target_link_libraries(bitkin_app PRIVATE MPI::MPI_CXX)
endif()
