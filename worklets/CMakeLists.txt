target_sources(bitkin PRIVATE drift/drift.cpp genomes/breeder.cpp genotype/space_facts.cpp grm/grm.cpp
               grm/derived/derived.cpp ld/ld.cpp relatives/unrelated.cpp
               group/group_by_key.cpp pca/pca.cpp pca/projection.cpp product/product.cpp reml/reml.cpp
               genomes/breeding.cpp solve/conjugate_gradients.cpp spmv/block_products.cpp spmv/conversions.cpp
               spmv/pattern.cpp spmv/plan.cpp spmv/products.cpp spmv/transposed.cpp)
bitkin_plain_objects(bitkin_genotype genotype/device_choice.cpp genotype/kernels.cpp genotype/memory_budget.cpp)
bitkin_plain_objects(bitkin_grm grm/buffers.cpp grm/engine.cpp grm/memory_plan.cpp grm/options.cpp
                     grm/panel_scanner.cpp grm/plan.cpp grm/rounds.cpp grm/strategy.cpp grm/summary.cpp
                     grm/host_results.cpp grm/derived/tiles.cpp grm/inverse.cpp
                     grm/dosages/host_engine.cpp grm/dosages/reader.cpp)
set_source_files_properties(grm/dosages/host_engine.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
bitkin_plain_objects(bitkin_product product/host_engine.cpp product/plan.cpp product/units.cpp pca/lanczos.cpp)
set_source_files_properties(product/host_engine.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
bitkin_plain_objects(bitkin_ld ld/host_bands.cpp ld/host_pairs.cpp)
bitkin_plain_objects(bitkin_reml reml/data.cpp reml/exact.cpp reml/fixed_effects.cpp
                     reml/iterative.cpp reml/maximize.cpp)
bitkin_plain_objects(bitkin_simulation drift/host_matings.cpp drift/model.cpp drift/state.cpp genomes/founders.cpp
                     genomes/genetic_map.cpp genomes/trait.cpp)

# One seed must give the same bits with and without fused multiply-add, which GCC uses by default on aarch64.
target_compile_options(bitkin_simulation PRIVATE -ffp-contract=off)
set_source_files_properties(drift/drift.cpp genomes/breeding.cpp solve/conjugate_gradients.cpp TARGET_DIRECTORY bitkin
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(drift/host_matings.cpp PROPERTIES COMPILE_OPTIONS -O3)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  bitkin_plain_objects(bitkin_grm_simd grm/simd/simd_engine.cpp grm/simd/gather.cpp grm/simd/rare_kinship.cpp
                       grm/simd/avx2.cpp grm/simd/avx512.cpp
                       product/simd/avx2.cpp product/simd/avx512.cpp product/simd/tiles.cpp
                       ld/simd/avx512.cpp ld/simd/popcnt.cpp drift/simd/avx2.cpp drift/simd/avx512.cpp)
  # -O3 in every build type: the micro-kernels' arrays reach registers only when their loops are unrolled.
  set_source_files_properties(grm/simd/avx2.cpp product/simd/avx2.cpp ld/simd/popcnt.cpp drift/simd/avx2.cpp
                              PROPERTIES COMPILE_OPTIONS "-O3;-mavx2;-mpopcnt")
  set_source_files_properties(grm/simd/avx512.cpp product/simd/avx512.cpp ld/simd/avx512.cpp PROPERTIES COMPILE_OPTIONS
                              "-O3;-mavx512f;-mavx512bw;-mavx512vpopcntdq;-mpopcnt")
  set_source_files_properties(drift/simd/avx512.cpp PROPERTIES COMPILE_OPTIONS "-O3;-mavx512f")
  target_compile_definitions(bitkin PRIVATE BITKIN_HAS_SIMD)
  target_compile_definitions(bitkin_simulation PRIVATE BITKIN_HAS_SIMD)
  target_compile_definitions(bitkin_genotype PRIVATE BITKIN_HAS_SIMD)
  target_compile_definitions(bitkin_ld PRIVATE BITKIN_HAS_SIMD)
  target_compile_definitions(bitkin_product PRIVATE BITKIN_HAS_SIMD)
endif()

if(BITKIN_HAS_CUDA)
  bitkin_cuda_objects(bitkin_genotype_cuda genotype/cuda/chunk_stream.cpp genotype/cuda/split_planes.cu)
  bitkin_cuda_objects(bitkin_grm_cuda grm/cuda/gpu_engine.cpp grm/cuda/gathered_terms.cu grm/cuda/grouping.cu
                      grm/cuda/int8_product.cu grm/cuda/weights.cu grm/cuda/results.cu grm/cuda/screening.cu
                      grm/cuda/plane_products.cpp grm/dosages/gpu_engine.cpp grm/dosages/kernels.cu)
  # From compute capability 10 on, 1-bit instructions are emulated. These kernels then run only on request, from PTX.
  bitkin_cuda_objects(bitkin_grm_warp grm/cuda/warp_product.cu)
  set(one_bit_architectures ${BITKIN_CUDA_ARCHITECTURES})
  list(FILTER one_bit_architectures EXCLUDE REGEX "^[0-9][0-9][0-9]")
  if(one_bit_architectures)
    set_target_properties(bitkin_grm_warp PROPERTIES CUDA_ARCHITECTURES "${one_bit_architectures}")
  endif()
  bitkin_cuda_objects(bitkin_grm_wgmma grm/cuda/wgmma_product.cu)
  set_target_properties(bitkin_grm_wgmma PROPERTIES CUDA_ARCHITECTURES 90a-real)
  bitkin_cuda_objects(bitkin_product_cuda product/cuda/cuda_engine.cu product/cuda/tensor_product.cu)
  bitkin_cuda_objects(bitkin_ld_cuda ld/cuda/gpu_bands.cu)
  bitkin_cuda_objects(bitkin_group_cuda group/cuda/one_kernel.cu group/cuda/radix.cpp
                      group/cuda/radix_counts.cu group/cuda/radix_scatter.cu)
endif()

if(Kokkos_ENABLE_CUDA)
  target_sources(bitkin PRIVATE grm/kokkos/tensor_worklet.cu.cpp)
endif()
