# `expected` matches what the example prints.
function(bitkin_example name expected)
  add_executable(${name} ${name}.cpp)
  bitkin_target(${name} KOKKOS)
  target_link_libraries(${name} PRIVATE bitkin::bitkin)
  bitkin_output_test(examples.${name} "${expected}" $<TARGET_FILE:${name}>)
endfunction()

bitkin_example(grm_in_memory "G\\(0, 2\\) = -1\\.42857,")
bitkin_example(ridge_regression "hold within 0\\.0000,")
# 1000 C(6000, 3000) / 4^3000
bitkin_example(heat "step 3000: 10\\.300 in the middle\n[A-Za-z]+: 1 upload, 3 downloads")
# 50 families of 8
bitkin_example(sparse_solve "^3200 entries .* relative residual 0\\.000000000\n")
bitkin_example(pedigree "sire 0: 3 4 6\nsire 1: 5\nsire 2:\n.*a capacity of 4 values is needed, but it has 3")
# One seed gives the same herd everywhere.
bitkin_example(breeding_loop "generation 5: mean genetic value 2\\.30, inbreeding 0\\.08")
# 2 × 2 at one variant in 4
bitkin_example(embedded "G\\(3, 1\\) = 1, [^\n]*\n0 uploads, 0 downloads; bitkin worked in the host code's own View")
