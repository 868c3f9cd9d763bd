#pragma once

#include "core/cuda/runtime.hpp"
#include "worklets/product/arithmetic.hpp"

namespace bitkin::product_detail {

/// Enqueues the product. `largest` is the greatest magnitude of its integers, and `slices` has slice_bytes for them.
void launch_tensor_product(IntegerProduct const& product, Integer largest, std::byte* slices, int multiprocessors,
                           cudaStream_t stream);

}  // namespace bitkin::product_detail
