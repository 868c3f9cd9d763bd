#pragma once

#include <bitkin/worklets/genomes/types.hpp>

#include <vector>

namespace bitkin {

struct TraitOptions {
  double heritability = 0.5;
  /// All sites, if there are fewer.
  Index causal_sites = 1000;
  /// Traits of one population are independent if their numbers differ.
  std::uint32_t number = 0;
};

/// Throws the InputError that AdditiveTrait would.
void check_trait_options(TraitOptions const& options);

/// Of each individual.
struct TraitValues {
  std::vector<double> genetic;
  std::vector<double> phenotype;
};

/// Normal effects at random sites, plus normal noise. In the population that it is made from, the genetic values have
/// mean 0 and the heritability as their variance, unless they do not vary; the noise has the rest of a variance of 1.
class AdditiveTrait {
 public:
  template <class Population>
  AdditiveTrait(Population const& population, TraitOptions const& options)
      : seed_(population.reproduction().seed), number_(options.number) {
    choose_effects(population.num_sites(), options);
    calibrate(population.score(model_.sites, weights_), options.heritability);
  }

  /// A trait with given effects, such as the model() of another. What the model leaves open is set in this population.
  template <class Population>
  AdditiveTrait(Population const& population, TraitModel model, std::uint32_t number = 0)
      : seed_(population.reproduction().seed), number_(number), model_(std::move(model)) {
    round_effects();
    complete_model(population.score(model_.sites, weights_));
  }

  /// Waits for the population's space. The noise depends on the generation and the individual alone.
  template <class Population>
  TraitValues measure(Population const& population) const {
    return values_of(population.score(model_.sites, weights_), population.generation());
  }

  /// Rising.
  std::vector<int> const& sites() const { return model_.sites; }
  /// What a copy of the counted allele at sites()[k] adds.
  double effect(Index k) const { return model_.effects[k]; }
  /// With nothing left open.
  TraitModel const& model() const { return model_; }

 private:
  void choose_effects(Index num_sites, TraitOptions const& options);
  void calibrate(std::vector<Index> const& scores, double heritability);
  void round_effects();
  void complete_model(std::vector<Index> const& scores);
  TraitValues values_of(std::vector<Index> const& scores, Index generation) const;

  std::uint64_t seed_;
  std::uint32_t number_;
  TraitModel model_;
  /// Integers, so that their sums are the same on every back end.
  std::vector<int> weights_;
  double mean_score_ = 0;
  double scale_ = 0;
};

/// Truncation selection: the `share` of individuals with the highest values, at least one, by rising index.
std::vector<int> select_best(std::vector<double> const& values, double share);

struct Moments {
  double mean = 0;
  /// Divided by the number of values.
  double variance = 0;
};

Moments moments_of(std::vector<double> const& values);

}  // namespace bitkin
