# Gives a target our headers, standard and warnings. KOKKOS: it includes Kokkos, and so needs Kokkos's compiler.
function(bitkin_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg KOKKOS "" "")
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC fmt::fmt)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
  if(BITKIN_WERROR)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
  endif()
  if(arg_KOKKOS AND Kokkos_ENABLE_CUDA AND NOT BITKIN_COMPILER_IS_WRAPPER)
    kokkos_compilation(TARGET ${target})
  elseif(NOT arg_KOKKOS AND BITKIN_COMPILER_IS_WRAPPER)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:--host-only>")
  endif()
endfunction()

# A part of the library that never sees Kokkos or its compiler flags.
function(bitkin_plain_objects target)
  add_library(${target} OBJECT ${ARGN})
  bitkin_target(${target})
  target_sources(bitkin PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# The same for files that use CUDA.
function(bitkin_cuda_objects target)
  bitkin_plain_objects(${target} ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 CUDA_ARCHITECTURES "${BITKIN_CUDA_ARCHITECTURES}")
endfunction()

# A test whose command must succeed and print something that matches `expected`. With a regular expression alone, CTest
# would ignore the exit status.
function(bitkin_output_test name expected)
  add_test(NAME ${name} COMMAND sh -c [["$@" || echo "FAILED with status $?"]] sh ${ARGN})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}"
                       FAIL_REGULAR_EXPRESSION "FAILED with status" ENVIRONMENT OMP_PROC_BIND=false)
endfunction()
