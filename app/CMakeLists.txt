add_library(bitkin_app OBJECT drift.cpp flag_group.cpp grm.cpp grm_flags.cpp grm_report.cpp info.cpp main.cpp
            reporter.cpp signals.cpp simulate_flags.cpp simulate_origin.cpp spmv.cpp)
bitkin_target(bitkin_app)
target_link_libraries(bitkin_app PRIVATE CLI11::CLI11)

add_executable(bitkin_command kokkos_side.cpp simulate.cpp spmv_kernels.cpp $<TARGET_OBJECTS:bitkin_app>)
bitkin_target(bitkin_command KOKKOS)
set_target_properties(bitkin_command PROPERTIES OUTPUT_NAME bitkin)
target_link_libraries(bitkin_command PRIVATE bitkin::io bitkin_spmv_peers)
