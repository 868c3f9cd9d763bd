# Sources say <bitkin/core/...>, so the build tree has a bitkin/ of links to the source folders.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/bitkin)
foreach(folder core worklets io)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/include/bitkin/${folder} SYMBOLIC)
endforeach()
configure_file(core/version.hpp.in include/bitkin/version.hpp)

# Gives a target our headers, standard and warnings. KOKKOS: it includes Kokkos, and so needs Kokkos's compiler.
function(bitkin_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg KOKKOS "" "")
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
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
