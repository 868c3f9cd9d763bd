# Configures without an error only where a Kokkos with threads or a GPU back end is installed. scripts/kokkos.sh uses it.
cmake_minimum_required(VERSION 3.22)
project(threaded_kokkos LANGUAGES CXX)

include(../KokkosSetup.cmake)
if(NOT (Kokkos_ENABLE_OPENMP OR Kokkos_ENABLE_THREADS OR Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP))
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} runs on one core.")
endif()
