#pragma once

#include "worklets/reml/maximize.hpp"

#include <bitkin/worklets/grm/output.hpp>

namespace bitkin::reml_detail {

/// The relationship matrices of all samples, from which the solver takes the parts that it needs.
struct Relationships {
  using Take = std::function<void(GrmTile const&)>;

  Index num_samples = 0;
  Index matrices = 1;
  /// Delivers the lower triangle of one matrix for these samples in this order, from `first_row` on.
  std::function<void(Index matrix, std::vector<std::int32_t> const& samples, Index first_row, Take const& take)>
      deliver;
};

/// The memory that solve_exactly takes on the device that computes.
Index exact_bytes(Index phenotyped, Index covariates, Index num_samples, Index matrices);

/// Fills in all of the result but the effects of variants. `gpu` is -1 for the host.
void solve_exactly(Relationships const& relationships, FixedEffects const& fixed, int gpu, RemlOptions const& options,
                   RemlResult& result);

}  // namespace bitkin::reml_detail
