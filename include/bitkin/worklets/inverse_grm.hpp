#pragma once

// The inverse of a relationship matrix, as mixed-model equations need it.

#include <bitkin/worklets/grm/output.hpp>

namespace bitkin {

struct InverseSummary : GrmSummary {
  /// Of the matrix that was inverted. It is an estimate from above.
  double smallest_eigenvalue = 0;
};

/// Delivers the inverse of G + ridge x I to the callback of `output`, in tiles of whole rows. Its last bits depend on
/// the device. The summary is that of G. Throws an InputError if the matrix is singular or indefinite.
InverseSummary inverse_grm(AnySpace const& space, GenotypeSource const& genotypes, double ridge,
                           GrmOutput const& output, GrmOptions const& options = {});

/// The memory that the inverse takes on the device that computes, beside that of grm.
Index inverse_grm_bytes(Index num_samples);

}  // namespace bitkin
