#pragma once

// Generations of selection on a Population. See docs/simulation.md.

#include <bitkin/worklets/genomes.hpp>
#include <bitkin/worklets/genomes/selection.hpp>
#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin {

/// Evaluates and selects a population, which must outlive it, as must the trait. It is made while the population is
/// the founders. One seed gives the same bits on every back end.
template <class Space>
class BreedingProgramme {
 public:
  /// `is_male` is for the founders. GBLUP's products run on the `device` of the options.
  BreedingProgramme(Population<Space>& founders, AdditiveTrait const& trait, Selection const& selection,
                    DeviceOptions options = {}, std::vector<bool> is_male = {});

  /// Measures the current generation. GBLUP is fitted to all its phenotypes and genotypes, which stay in the space's
  /// memory, with the trait's noise variance and the founders' genetic variance for each unit of heterozygosity.
  Generation evaluate() const;

  /// Both take the result of evaluate() for the current generation.
  GenerationSummary summarize(Generation const& current) const;
  void advance(Index offspring, Generation const& current);

 private:
  std::vector<double> estimate(std::vector<double> const& phenotypes) const;

  Population<Space>& population_;
  AdditiveTrait const& trait_;
  Selection selection_;
  DeviceOptions options_;
  std::vector<bool> founder_is_male_;
  double founder_heterozygosity_;
  double founder_variance_;
};

}  // namespace bitkin
