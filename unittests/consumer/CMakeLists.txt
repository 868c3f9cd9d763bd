# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(bitkin REQUIRED)
add_executable(grm_in_memory ../../examples/grm_in_memory.cpp)
target_link_libraries(grm_in_memory PRIVATE bitkin::bitkin bitkin::io)
add_executable(heat ../../examples/heat.cpp)
target_link_libraries(heat PRIVATE bitkin::bitkin)
add_executable(pedigree ../../examples/pedigree.cpp)
target_link_libraries(pedigree PRIVATE bitkin::bitkin)
add_executable(sparse_solve ../../examples/sparse_solve.cpp)
target_link_libraries(sparse_solve PRIVATE bitkin::bitkin)
