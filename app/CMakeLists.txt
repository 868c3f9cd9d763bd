add_library(bitkin_app OBJECT array_parts.cpp batch_job.cpp drift.cpp drift_flags.cpp flag_group.cpp grm.cpp grm_flags.cpp
            grm_memory.cpp grm_progress.cpp grm_report.cpp info.cpp main.cpp output_claim.cpp ranks.cpp reporter.cpp
            resources.cpp run_log.cpp shared_output.cpp signals.cpp simulate_flags.cpp simulate_origin.cpp
            simulate_trait.cpp spans.cpp spmv.cpp supervisor.cpp)
bitkin_target(bitkin_app)
target_link_libraries(bitkin_app PRIVATE CLI11::CLI11)
if(BITKIN_SANITIZE)
  # Little time is spent in these files, and they compile twice as fast.
  target_compile_options(bitkin_app PRIVATE -O0)
endif()

add_executable(bitkin_command kokkos_side.cpp simulate.cpp spmv_kernels.cpp $<TARGET_OBJECTS:bitkin_app>)
bitkin_target(bitkin_command KOKKOS)
set_target_properties(bitkin_command PROPERTIES OUTPUT_NAME bitkin)
target_link_libraries(bitkin_command PRIVATE bitkin::io bitkin_spmv_peers)

if(MPI_CXX_FOUND)
  set_source_files_properties(ranks.cpp PROPERTIES COMPILE_DEFINITIONS BITKIN_HAS_MPI)
  target_link_libraries(bitkin_app PRIVATE MPI::MPI_CXX)
  target_link_libraries(bitkin_command PRIVATE MPI::MPI_CXX)
endif()
