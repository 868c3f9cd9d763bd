// This file is compiled with -ffp-contract=off, so that all machines select the same parents.

#include "core/exec/checks.hpp"

#include <bitkin/worklets/breeding.hpp>
#include <bitkin/worklets/product.hpp>
#include <bitkin/worklets/solve/types.hpp>

#include <cmath>

namespace bitkin {
namespace {

constexpr double gblup_tolerance = 1e-5;
/// Keeps the system well conditioned for a trait without noise.
constexpr double least_noise_ratio = 0.01;

std::vector<double> const& criterion_of(Generation const& generation, SelectOn on) {
  return on == SelectOn::phenotype ? generation.phenotype
         : on == SelectOn::gblup   ? generation.estimates
                                   : generation.genetic;
}

double correlation(std::vector<double> const& x, std::vector<double> const& y) {
  auto const varies = [](std::vector<double> const& values) {
    return std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) != values.end();
  };
  if (!varies(x) || !varies(y)) return std::nan("");
  Moments const of_x = moments_of(x);
  Moments const of_y = moments_of(y);
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += (x[i] - of_x.mean) * (y[i] - of_y.mean);
  return sum / static_cast<double>(x.size()) / std::sqrt(of_x.variance * of_y.variance);
}

std::vector<int> best_of_sex(Generation const& generation, SelectOn on, bool males, Index count) {
  std::vector<int> members;
  std::vector<double> values;
  for (int i = 0; i < generation.size(); ++i) {
    if (generation.is_male[i] != males) continue;
    members.push_back(i);
    values.push_back(criterion_of(generation, on)[i]);
  }
  if (count == 0 || count >= static_cast<Index>(members.size())) return members;
  std::vector<int> best = select_best(values, static_cast<double>(count) / static_cast<double>(members.size()));
  for (int& own : best) own = members[own];
  return best;
}

}  // namespace

void BreedingHistory::add(Generation const& generation, std::vector<Parents> const& parents,
                          GenerationSummary const& summary) {
  for (Index i = 0; i < generation.size(); ++i) {
    individuals.push_back({parents.at(i), static_cast<std::uint32_t>(generation.number), generation.sex_of(i),
                           generation.phenotype[i], generation.genetic[i],
                           generation.estimates.empty() ? std::nan("") : generation.estimates[i]});
  }
  generations.push_back(summary);
}

void check_selection(Selection const& selection, Reproduction const& reproduction, Index offspring) {
  detail::require_between("the number of sires", selection.sires, 0, genomes_max_individuals);
  detail::require_between("the number of dams", selection.dams, 0, genomes_max_individuals);
  if (!(selection.share > 0 && selection.share <= 1))
    throw InputError("the share that is selected is {:g}; expected more than 0, and at most 1", selection.share);
  if (selection.has_sexes() && (selection.share < 1 || reproduction.cloning > 0))
    throw InputError("sires and dams go with neither a selected share nor cloning");
  if (!selection.has_sexes()) return;
  Index const males = ceil_div(offspring, 2);
  Index const females = offspring - males;
  auto const require = [&](Index present, Index needed, char const* parents) {
    if (present < needed) {
      throw InputError(
          "each generation's offspring are {} males and {} females, too few for {} {}; ask for more samples, or select "
          "fewer",
          males, females, needed, parents);
    }
  };
  require(males, selection.sires, "sires");
  require(females, max(selection.dams, 1), "dams");
}

template <class Space>
BreedingProgramme<Space>::BreedingProgramme(Population<Space>& founders, AdditiveTrait const& trait,
                                            Selection const& selection, DeviceOptions options,
                                            std::vector<bool> is_male)
    : population_(founders),
      trait_(trait),
      selection_(selection),
      options_(std::move(options)),
      founder_is_male_(std::move(is_male)),
      founder_heterozygosity_(founders.expected_heterozygosity()),
      founder_variance_(moments_of(trait.measure(founders).genetic).variance) {
  if (!founder_is_male_.empty() && static_cast<Index>(founder_is_male_.size()) != founders.size())
    throw InputError("BreedingProgramme: there are {} sexes for {} founders", founder_is_male_.size(), founders.size());
}

template <class Space>
Generation BreedingProgramme<Space>::evaluate() const {
  Generation current{trait_.measure(population_), population_.generation()};
  if (selection_.on == SelectOn::gblup) current.estimates = estimate(current.phenotype);
  bool const is_given = current.number == 0 && !founder_is_male_.empty();
  for (Index i = 0; i < current.size() && selection_.has_sexes(); ++i)
    current.is_male.push_back(is_given ? bool(founder_is_male_[i]) : i % 2 == 0);
  return current;
}

template <class Space>
std::vector<double> BreedingProgramme<Space>::estimate(std::vector<double> const& phenotypes) const {
  Index const n = population_.size();
  // G's rows add up to 0, so this is also the generalized least-squares estimate of the mean.
  double const mean = moments_of(phenotypes).mean;
  std::vector<double> estimates(n, mean);
  if (!(founder_variance_ > 0 && founder_heterozygosity_ > 0)) return estimates;
  ProductOptions options(GenotypeScaling::centered);
  static_cast<DeviceOptions&>(options) = options_;
  GenotypeOperator const z(population_.space(), population_.genotypes(), options);
  // The variance of a variant's effect stays that of the founders, so G's scale falls with the heterozygosity.
  SolveOptions const system{std::max(*trait_.model().noise_variance, least_noise_ratio * founder_variance_),
                            founder_variance_ * z.summary().divisor / founder_heterozygosity_, gblup_tolerance};
  std::vector<double> deviations = phenotypes;
  for (double& own : deviations) own -= mean;
  std::vector<double> solution(n);
  auto const multiply = [&](double const* in, double* out) {
    z.multiply_grm(1, DenseBlock{in, false, n}, 0, DenseBlock{out, false, n});
  };
  // The vectors are on the host, whose sums have a fixed order.
  AnySpace const host = is_gpu<Space> ? AnySpace(Kokkos::DefaultHostExecutionSpace()) : AnySpace(population_.space());
  solve_detail::conjugate_gradients<double>(host, {n, 1, deviations.data(), solution.data(), multiply}, system);
  z.multiply_grm(system.scale, DenseBlock{solution.data(), false, n}, 1, DenseBlock{estimates.data(), false, n});
  return estimates;
}

template <class Space>
GenerationSummary BreedingProgramme<Space>::summarize(Generation const& current) const {
  Moments const genetic = moments_of(current.genetic);
  double const inbreeding =
      founder_heterozygosity_ > 0 ? 1 - population_.observed_heterozygosity() / founder_heterozygosity_ : std::nan("");
  return {genetic.mean, genetic.variance, inbreeding,
          correlation(current.genetic, criterion_of(current, selection_.on))};
}

template <class Space>
void BreedingProgramme<Space>::advance(Index offspring, Generation const& current) {
  check_selection(selection_, population_.reproduction(), offspring);
  std::vector<double> const& criterion = criterion_of(current, selection_.on);
  if (current.number != population_.generation() || static_cast<Index>(criterion.size()) != population_.size() ||
      (selection_.has_sexes() && current.is_male.size() != criterion.size()))
    throw InputError("BreedingProgramme: the evaluation is not that of the current generation");
  if (!selection_.has_sexes())
    return population_.advance(offspring,
                               selection_.selects() ? select_best(criterion, selection_.share) : std::vector<int>());
  Index const males = std::count(current.is_male.begin(), current.is_male.end(), true);
  // One of each sex is enough: where there are fewer than are to be selected, best_of_sex takes them all.
  if (males == 0 || males == current.size())
    throw InputError("generation {} has no {}, so it cannot breed", current.number, males == 0 ? "males" : "females");
  population_.advance(offspring, best_of_sex(current, selection_.on, true, selection_.sires),
                      best_of_sex(current, selection_.on, false, selection_.dams));
}

#define BITKIN_INSTANTIATE(Space) template class BreedingProgramme<Space>;
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin
