#pragma once

#include <bitkin/worklets/genomes/types.hpp>

#include <vector>

namespace bitkin {

struct TraitOptions {
  double heritability = 0.5;
  /// If the genome has fewer sites than this, all are causal.
  Index causal_sites = 1000;
  /// Traits of one population are independent if their numbers differ.
  std::uint32_t number = 0;
};

/// Throws the InputError that AdditiveTrait would throw for these options.
void check_trait_options(TraitOptions const& options);

/// Each vector has one value per individual.
struct TraitValues {
  std::vector<double> genetic;
  std::vector<double> phenotype;
};

/// An additive trait with normal effects at random sites, plus normal noise of variance 1 - h^2. In the population that
/// it is constructed from, the genetic values have mean 0 and variance h^2, unless they do not vary at all.
class AdditiveTrait {
 public:
  template <class Population>
  AdditiveTrait(Population const& population, TraitOptions const& options)
      : seed_(population.reproduction().seed), number_(options.number) {
    choose_effects(population.num_sites(), options);
    calibrate(population.score(model_.sites, weights_), options.heritability);
  }

  /// Uses given effects, such as another trait's model(). An unset intercept or noise is fitted to `population`.
  template <class Population>
  AdditiveTrait(Population const& population, TraitModel model, std::uint32_t number = 0)
      : seed_(population.reproduction().seed), number_(number), model_(std::move(model)) {
    round_effects();
    complete_model(population.score(model_.sites, weights_));
  }

  /// Fences the population's space. The noise depends only on the seed, the trait, the generation and the individual.
  template <class Population>
  TraitValues measure(Population const& population) const {
    return values_of(population.score(model_.sites, weights_), population.generation());
  }

  /// The causal sites, in increasing order.
  std::vector<int> const& sites() const { return model_.sites; }
  /// The effect of one copy of the counted allele at sites()[k].
  double effect(Index k) const { return model_.effects[k]; }
  /// The intercept and the noise variance are always set.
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
  /// The effects scaled to integers, so that their sums are the same on every back end.
  std::vector<int> weights_;
  double mean_score_ = 0;
  double scale_ = 0;
};

/// Truncation selection: returns the sorted indices of the highest `share` of the values, and at least one.
std::vector<int> select_best(std::vector<double> const& values, double share);

struct Moments {
  double mean = 0;
  /// The divisor is n, not n - 1.
  double variance = 0;
};

Moments moments_of(std::vector<double> const& values);

}  // namespace bitkin
