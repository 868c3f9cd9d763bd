#pragma once

#include <bitkin/worklets/genomes/trait.hpp>

namespace bitkin {

enum class SelectOn { phenotype, genetic_value, gblup };

/// Truncation selection, either of a share of hermaphrodites or of each sex.
struct Selection {
  SelectOn on = SelectOn::phenotype;
  double share = 1;
  /// If either is above 0, there are two sexes, and 0 selects all of that sex.
  Index sires = 0;
  Index dams = 0;

  bool has_sexes() const { return sires > 0 || dams > 0; }
  bool selects() const { return has_sexes() || share < 1; }
};

/// The individuals of one generation.
struct Generation : TraitValues {
  Index number = 0;
  /// What the selection ranks by, if that is GBLUP; otherwise empty.
  std::vector<double> estimates;
  /// Empty without sexes. Offspring alternate, beginning with a male, and so do founders whose sexes are not given.
  std::vector<bool> is_male;

  Index size() const { return static_cast<Index>(genetic.size()); }
  /// As in a .fam: 1 for a male, 2 for a female, and 0 without sexes.
  int sex_of(Index individual) const { return is_male.empty() ? 0 : is_male[individual] ? 1 : 2; }
};

struct GenerationSummary {
  /// Of the genetic values.
  double mean = 0;
  double variance = 0;
  /// 1 - the observed heterozygosity / that expected from the founders' frequencies.
  double inbreeding = 0;
  /// The correlation of the genetic values with what the selection ranks by. NaN if either is constant.
  double accuracy = 0;
};

/// The record of all generations so far.
struct BreedingHistory {
  struct Individual {
    Parents parents;
    std::uint32_t generation;
    std::int32_t sex;
    double phenotype;
    double genetic;
    /// NaN without GBLUP.
    double estimate;
  };

  /// One generation after another.
  std::vector<Individual> individuals;
  std::vector<GenerationSummary> generations;

  void add(Generation const& generation, std::vector<Parents> const& parents, GenerationSummary const& summary);
};

/// Throws the InputError that a BreedingProgramme would throw for generations of this many offspring.
void check_selection(Selection const& selection, Reproduction const& reproduction, Index offspring);

}  // namespace bitkin
