#pragma once

#include <bitkin/core/index.hpp>

#include <optional>
#include <vector>

namespace bitkin {

inline constexpr Index genomes_max_individuals = Index{1} << 29;
inline constexpr Index genomes_max_sites = Index{1} << 30;
/// Of all chromosomes together. Every gamete draws a crossover a Morgan.
inline constexpr double genomes_max_morgans = 10000;

/// 32-bit words in a haplotype's row: whole 16-byte units, which one instruction copies.
inline Index haplotype_words(Index num_sites) { return 4 * ceil_div(num_sites, 128); }

/// Where the sites lie. Chromosomes assort freely, and crossovers do not interfere.
class GeneticMap {
 public:
  /// Each chromosome's sites in Morgans, which must not fall. Throws an InputError.
  explicit GeneticMap(std::vector<std::vector<double>> chromosomes);

  /// Chromosomes of one length, `morgans` in all, with sites at both ends and evenly between.
  static GeneticMap uniform(Index num_sites, Index num_chromosomes, double morgans);

  std::vector<std::vector<double>> const& chromosomes() const { return chromosomes_; }
  Index num_sites() const { return num_sites_; }
  /// From each chromosome's first site to its last.
  double morgans() const { return morgans_; }

 private:
  std::vector<std::vector<double>> chromosomes_;
  Index num_sites_ = 0;
  double morgans_ = 0;
};

struct Reproduction {
  /// The chance that an offspring is a copy of one parent.
  double cloning = 0;
  /// The chance that a site's allele turns into the other on its way to an offspring, also to a clone.
  double mutation = 0;
  std::uint64_t seed = 0;
  /// Cores of a host space; 0 for all.
  int threads = 0;
};

enum class Spectrum {
  neutral,  ///< A density proportional to 1/p.
  uniform,
};

/// A frequency for each site, from `min_maf` to 1 - `min_maf`. The neutral spectrum starts no lower than 2^-31.
std::vector<double> draw_frequencies(Index num_sites, Spectrum spectrum, double min_maf, std::uint64_t seed);

/// Individuals of the generation before, from 0. Both are the same after selfing.
struct Parents {
  static constexpr int nobody = -1;

  int father = nobody;
  /// Nobody for a clone.
  int mother = nobody;
};

struct GenotypeChoice {
  /// The chance that a call is missing.
  double missing = 0;
  /// The generation before comes first, as further samples.
  bool with_parents = false;
  /// An end past the last site means the last.
  Range sites{0, genomes_max_sites};
};

/// A phenotype is the intercept, plus each effect times the copies of the counted allele at its site, plus normal
/// noise.
struct TraitModel {
  std::vector<int> sites;
  std::vector<double> effects;
  /// Without one, the genetic values have mean 0.
  std::optional<double> intercept;
  /// Without one, it follows from the heritability.
  std::optional<double> noise_variance;
  /// In the population for which the noise was set.
  double heritability = 0.5;
};

}  // namespace bitkin
