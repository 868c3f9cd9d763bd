#pragma once

// Relatives, and a set of samples without them. See docs/ld.md.

#include <bitkin/worklets/grm/output.hpp>

namespace bitkin {

/// The least kinship of third-degree relatives.
inline constexpr double third_degree_kinship = 0.0442;

enum class Relation { duplicate, parent_offspring, full_siblings, second_degree, third_degree };

struct RelatedPair : GrmPair {
  Relation relation = Relation::third_degree;
};

/// `method` says which matrix the cutoff applies to.
struct UnrelatedOptions : GrmOptions {
  UnrelatedOptions() : GrmOptions(GrmMethod::king) {}

  double cutoff = 0.0884;
};

struct UnrelatedResult {
  std::vector<bool> is_kept;
  /// The pairs with at least third_degree_kinship, sorted by row and then by column.
  std::vector<RelatedPair> related;
  std::vector<Index> without_calls;
  Index pairs_above_cutoff = 0;
  GrmPlan plan;
};

/// Removes samples by the rule of plink2's --king-cutoff until no pair is above the cutoff.
UnrelatedResult unrelated(AnySpace const& space, GenotypeSource const& genotypes, UnrelatedOptions const& options = {});

/// That rule, for any pairs of different samples.
std::vector<bool> without_relatives(Index num_samples, std::vector<GrmPair> const& pairs);

}  // namespace bitkin
