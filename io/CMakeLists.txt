find_package(FastFloat REQUIRED)

add_library(bitkin_io STATIC bed_file.cpp chromosomes.cpp grm_files.cpp output_files.cpp plink.cpp text_records.cpp)
add_library(bitkin::io ALIAS bitkin_io)
bitkin_target(bitkin_io)
# These files do not use Kokkos, so they are spared its compiler flags.
target_link_libraries(bitkin_io PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> INTERFACE bitkin::bitkin)
