# A user's project that builds bitkin as a part of itself.
cmake_minimum_required(VERSION 3.22)
project(embedding LANGUAGES CXX)

if(bitkin_url)
  include(FetchContent)
  FetchContent_Declare(bitkin GIT_REPOSITORY ${bitkin_url} GIT_TAG main)
  FetchContent_MakeAvailable(bitkin)
else()
  # The folder that FetchContent builds in, so that the test compiles the library once.
  add_subdirectory(${bitkin_folder} _deps/bitkin-build)
endif()

add_executable(my_program grm_in_memory.cpp)
target_link_libraries(my_program PRIVATE bitkin::bitkin)
