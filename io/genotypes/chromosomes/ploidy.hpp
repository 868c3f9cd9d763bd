#pragma once

// Finds the chromosomes on which some samples have one copy or none, from a sample of the calls. docs/input.md has the
// rules.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

struct PloidyCandidate {
  /// Rising.
  std::vector<std::int32_t> variants;
  /// Whether to examine it in full however few variants it has, and however many others there are.
  bool is_suspected = false;
};

struct PloidyEvidence {
  /// What the calls look like: x, y, w or mt, or autosome if they look like none of them.
  ChromosomeKind kind = ChromosomeKind::autosome;
  /// The shortfall of heterozygous or called genotypes that says so, in standard errors.
  double z = 0;
  /// The samples that have that shortfall, and a phrase such as "no male is called".
  Index samples = 0;
  std::string observation;

  /// Whether there is good evidence that they are as heterozygous here as in the rest of the genome.
  bool is_normal_in_all = false;
  bool is_normal_in_males = false;
  bool has_calls = true;
};

/// One result for each candidate. It depends on the data alone, and not on `threads`.
std::vector<PloidyEvidence> examine_ploidy(GenotypeSource const& genotypes, std::vector<Sample> const& samples,
                                           std::vector<PloidyCandidate> const& candidates, int threads);

}  // namespace bitkin::io
