#pragma once

#include "worklets/genotype/shared_product.hpp"
#include "worklets/reml/maximize.hpp"

namespace bitkin::reml_detail {

/// The host memory that solve_iteratively takes at first.
Index iterative_bytes(Index phenotyped, Index covariates, Index num_samples);

/// Fills in the estimates and P y. `multiply` is the product with G of all `num_samples`.
void solve_iteratively(AnySpace const& host, genotype_detail::Multiply const& multiply, Index num_samples,
                       FixedEffects const& fixed, RemlOptions const& options, RemlResult& result);

}  // namespace bitkin::reml_detail
