#pragma once

#include <bitkin/io/dataset.hpp>
#include <bitkin/worklets/genotype/variant_match.hpp>

namespace bitkin::io {

struct MatchedVariants {
  /// The variants of the new genotypes that the reference has too, and what each is there.
  Indices variants;
  std::vector<VariantMatch> matches;
  /// Those that were left out because the reference has their ID with other alleles, or cannot tell which they are.
  Index with_other_alleles = 0;
  Index ambiguous = 0;
  /// Those among the first kind whose alleles are the complements of the reference's.
  Index on_other_strand = 0;
  /// Those that were matched although one side has no alleles, and so are assumed to count the same one.
  Index by_id_alone = 0;
};

/// Matches by ID and alleles, in either order. The position stands in for an ID that either side lacks, and decides
/// among variants with the same ID and alleles. No variant of the reference is matched twice.
MatchedVariants match_to_reference(VariantTable const& variants, VariantTable const& reference);

}  // namespace bitkin::io
