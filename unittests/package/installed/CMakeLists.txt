# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.22)
project(installed LANGUAGES CXX)

add_executable(my_program manual.cpp)
find_package(bitkin REQUIRED)
target_link_libraries(my_program PRIVATE bitkin::bitkin)  # bitkin::io adds files
target_link_libraries(my_program PRIVATE bitkin::io)

# The test writes a file for each header there.
file(GLOB inclusions alone/*.cpp)
add_library(headers_alone OBJECT ${inclusions})
target_link_libraries(headers_alone PRIVATE bitkin::bitkin)
target_compile_options(headers_alone PRIVATE -Wall -Wextra -Werror)
# The compiler gives no warnings in system headers, which by default are those of every imported target.
set_target_properties(headers_alone PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
target_include_directories(headers_alone SYSTEM PRIVATE
                           $<TARGET_PROPERTY:Kokkos::kokkoskernels,INTERFACE_INCLUDE_DIRECTORIES>)
