add_executable(grm_in_memory grm_in_memory.cpp)
bitkin_target(grm_in_memory KOKKOS)
target_link_libraries(grm_in_memory PRIVATE bitkin::bitkin)

add_test(NAME examples.grm_in_memory COMMAND grm_in_memory)
set_tests_properties(examples.grm_in_memory PROPERTIES PASS_REGULAR_EXPRESSION "G\\(0, 2\\) = -1\\.42857,")
