find_package(FastFloat REQUIRED)
find_path(HTSLIB_INCLUDE_DIR htslib/vcf.h REQUIRED)
find_library(HTSLIB_LIBRARY hts REQUIRED)
include(../cmake/Htslib.cmake)

add_library(bitkin_io STATIC bcf.cpp bed_file.cpp checkpoint.cpp checksum.cpp chromosome_codes.cpp chromosomes.cpp
            dataset.cpp dense_writers.cpp
            disk_space.cpp drift_table.cpp filters.cpp frequency_file.cpp grm_files.cpp input_file.cpp list_reader.cpp
            marker_map.cpp
            marker_map_reader.cpp matrix_market_header.cpp matrix_market_reader.cpp matrix_market_writer.cpp
            output_files.cpp pair_writers.cpp plink.cpp plink_tables.cpp plink_writer.cpp ploidy.cpp qtl_file.cpp
            row_store.cpp sample_lists.cpp text_blocks.cpp
            text_lines.cpp text_records.cpp variant_lists.cpp vcf.cpp vcf_text.cpp write_queue.cpp)
set_source_files_properties(checksum.cpp vcf_text.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(marker_map.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
add_library(bitkin::io ALIAS bitkin_io)
bitkin_target(bitkin_io)
target_include_directories(bitkin_io SYSTEM PRIVATE ${HTSLIB_INCLUDE_DIR})
# These files do not use Kokkos, so they are spared its compiler flags.
target_link_libraries(bitkin_io PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> bitkin::htslib -pthread
                      INTERFACE bitkin::bitkin)
