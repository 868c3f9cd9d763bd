#pragma once

#include <bitkin/core/index.hpp>

#include <optional>
#include <vector>

namespace bitkin {

inline constexpr Index genomes_max_individuals = Index{1} << 29;
inline constexpr Index genomes_max_sites = Index{1} << 30;
/// The limit on the total map length. Each gamete draws one crossover per Morgan on average.
inline constexpr double genomes_max_morgans = 10000;

/// The number of 32-bit words in a haplotype. It is padded to 16-byte units, which one instruction can copy.
inline Index haplotype_words(Index num_sites) { return 4 * ceil_div(num_sites, 128); }

/// The genetic positions of the sites. Chromosomes assort independently, and crossovers do not interfere.
class GeneticMap {
 public:
  /// Takes each chromosome's site positions in Morgans. Throws an InputError unless they are valid and sorted.
  explicit GeneticMap(std::vector<std::vector<double>> chromosomes);

  /// Makes chromosomes of equal length, `morgans` in total, with evenly spaced sites that include both ends.
  static GeneticMap uniform(Index num_sites, Index num_chromosomes, double morgans);

  std::vector<std::vector<double>> const& chromosomes() const { return chromosomes_; }
  Index num_sites() const { return num_sites_; }
  /// The total length, measuring each chromosome from its first site to its last.
  double morgans() const { return morgans_; }

 private:
  std::vector<std::vector<double>> chromosomes_;
  Index num_sites_ = 0;
  double morgans_ = 0;
};

struct Reproduction {
  /// The probability that an offspring is a copy of one parent.
  double cloning = 0;
  /// The probability per site and haplotype that the transmitted allele flips. It applies to clones too.
  double mutation = 0;
  std::uint64_t seed = 0;
  /// The maximum number of host threads; 0 uses all threads of the execution space.
  int threads = 0;
};

enum class Spectrum {
  neutral,  ///< A density proportional to 1/p.
  uniform,
};

/// Draws each site's frequency between `min_maf` and 1 - `min_maf`. The neutral spectrum starts no lower than 2^-31.
std::vector<double> draw_frequencies(Index num_sites, Spectrum spectrum, double min_maf, std::uint64_t seed);

/// Zero-based indices into the previous generation. They are equal after selfing.
struct Parents {
  static constexpr int nobody = -1;

  int father = nobody;
  /// A clone's mother is `nobody`.
  int mother = nobody;
};

/// Zero-based indices of the individuals that may become parents.
struct Candidates {
  /// If empty, everyone is one.
  std::vector<int> fathers;
  /// If empty, both parents are drawn from `fathers`, and so may be the same.
  std::vector<int> mothers;
};

struct GenotypeChoice {
  /// The probability that a call is missing.
  double missing = 0;
  /// Whether to put the previous generation first, as additional samples.
  bool with_parents = false;
  /// The end is clamped to the number of sites.
  Range sites{0, genomes_max_sites};
  /// Whether to give the phases instead: each call is then twice the allele of the paternal haplotype.
  bool gives_phases = false;
};

/// phenotype = intercept + sum over k of effects[k] * (copies of the counted allele at sites[k]) + normal noise
struct TraitModel {
  std::vector<int> sites;
  std::vector<double> effects;
  /// If absent, it is chosen so that the genetic values have mean 0.
  std::optional<double> intercept;
  /// If absent, it is derived from the heritability.
  std::optional<double> noise_variance;
  /// The heritability in the population to which the noise variance was fitted.
  double heritability = 0.5;
};

}  // namespace bitkin
