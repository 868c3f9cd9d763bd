find_path(HTSLIB_INCLUDE_DIR htslib/vcf.h)
bitkin_require(HTSLIB_INCLUDE_DIR htslib libhts-dev)
find_path(ZSTD_INCLUDE_DIR zstd.h)
bitkin_require(ZSTD_INCLUDE_DIR zstd libzstd-dev)
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
bitkin_require(LIBDEFLATE_INCLUDE_DIR libdeflate libdeflate-dev)
set(bitkin_io_required REQUIRED)
include(../cmake/IoLibraries.cmake)

add_library(bitkin_io STATIC
  checks/analyses.cpp checks/grm.cpp checks/inputs.cpp checks/matching.cpp
  files/binary_file.cpp files/checkpoint.cpp files/checksum.cpp files/disk_space.cpp files/input_file.cpp
  files/output_files.cpp files/write_queue.cpp
  genotypes/concatenation.cpp genotypes/dataset.cpp genotypes/dosages.cpp genotypes/genotype_store.cpp
  genotypes/genotypes.cpp genotypes/row_store.cpp genotypes/sample_table.cpp genotypes/samples.cpp
  genotypes/phenotypes.cpp genotypes/variant_matching.cpp
  genotypes/bgen/bgen.cpp genotypes/bgen/block.cpp genotypes/bgen/sample_file.cpp
  genotypes/chromosomes/classify.cpp genotypes/chromosomes/codes.cpp genotypes/chromosomes/ploidy.cpp
  genotypes/filters/filters.cpp genotypes/filters/updates.cpp genotypes/filters/variant_rules.cpp
  genotypes/filters/frequency_file.cpp genotypes/filters/list_reader.cpp
  genotypes/filters/sample_lists.cpp genotypes/filters/subset.cpp genotypes/filters/variant_lists.cpp
  genotypes/plink/bed_file.cpp genotypes/plink/file_set.cpp genotypes/plink/ped.cpp genotypes/plink/pgen_file.cpp
  genotypes/plink/pgen_record.cpp genotypes/plink/plink.cpp genotypes/plink/tables.cpp
  genotypes/table/layout.cpp genotypes/table/table.cpp
  genotypes/vcf/bcf.cpp genotypes/vcf/text.cpp genotypes/vcf/vcf.cpp
  matrix_market/header.cpp matrix_market/reader.cpp matrix_market/writer.cpp
  results/csv_writer.cpp results/dense_writers.cpp results/grm_files.cpp results/pair_writers.cpp
  results/ld_files.cpp
  results/model_table.cpp results/pca_files.cpp results/pca_picture.cpp results/reml_files.cpp
  results/stored_grm.cpp results/svg.cpp
  simulation/drift_table.cpp simulation/marker_map.cpp simulation/marker_map_reader.cpp simulation/plink_writer.cpp
  simulation/breeding_files.cpp simulation/qtl_file.cpp simulation/vcf_writer.cpp
  text/blocks.cpp text/lines.cpp text/records.cpp text/table_rows.cpp)
set_source_files_properties(files/checksum.cpp genotypes/dosages.cpp genotypes/bgen/block.cpp
  genotypes/plink/pgen_record.cpp genotypes/vcf/text.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(simulation/marker_map.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
add_library(bitkin::io ALIAS bitkin_io)
bitkin_target(bitkin_io)
target_include_directories(bitkin_io SYSTEM PRIVATE ${HTSLIB_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR} ${LIBDEFLATE_INCLUDE_DIR})
# These files do not use Kokkos, so they are spared its compiler flags.
target_link_libraries(bitkin_io PRIVATE bitkin::htslib bitkin::zstd bitkin::libdeflate -pthread
                      INTERFACE bitkin::bitkin)
