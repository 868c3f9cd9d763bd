#pragma once

#include <bitkin/core/index.hpp>

namespace bitkin {

/// What a variant of new genotypes is among those of a fitted model.
struct VariantMatch {
  Index reference = 0;
  /// Whether the new genotypes count the other allele.
  bool is_flipped = false;
};

}  // namespace bitkin
