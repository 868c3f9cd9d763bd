#pragma once

// Finds chromosomes of which some samples have one copy or none, from a subset of the calls. See docs/input.md.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

struct PloidyCandidate {
  /// In increasing order.
  std::vector<std::int32_t> variants;
  /// Whether to examine it in full however few variants it has, and however many others there are.
  bool is_suspected = false;
};

struct PloidyEvidence {
  /// What the calls look like: x, y, w or mt, or autosome if they look like none of them.
  ChromosomeKind kind = ChromosomeKind::autosome;
  /// The z-score of the deficit of heterozygous or called genotypes that supports `kind`.
  double z = 0;
  /// The number of samples with that deficit, and a description such as "males are not called".
  Index samples = 0;
  std::string observation;

  /// Whether there is good evidence that the samples are as heterozygous here as in the rest of the genome.
  bool is_normal_in_all = false;
  bool is_normal_in_males = false;
  bool has_calls = true;
};

/// Returns one result per candidate. The results do not depend on `threads`.
std::vector<PloidyEvidence> examine_ploidy(GenotypeSource const& genotypes, std::vector<Sample> const& samples,
                                           std::vector<PloidyCandidate> const& candidates, int threads);

}  // namespace bitkin::io
