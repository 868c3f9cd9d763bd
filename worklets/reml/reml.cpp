#include "worklets/genotype/device_choice.hpp"
#include "worklets/genotype/memory_left.hpp"
#include "worklets/reml/exact.hpp"
#include "worklets/reml/iterative.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/product.hpp>

#include <cmath>
#include <numeric>

namespace bitkin {
namespace {

using genotype_detail::block_of;
using genotype_detail::MemoryLeft;
using genotype_detail::sum_over;
using genotype_detail::within;
using namespace reml_detail;

constexpr genotype_detail::ArgumentCheck require{"reml"};

/// Mean imputation multiplies a relationship by both samples' call rates. These limits keep that within about 10%.
constexpr double max_call_rate_deviation = 0.1;
constexpr double min_imputed_call_rate = 0.95;
constexpr double poor_call_rate = 0.5;

void check_arguments(RemlData const& data, Index num_samples, Index matrices, RemlOptions const& options) {
  require(static_cast<Index>(data.phenotypes.size()) == num_samples, "there are {} phenotypes for {} samples",
          data.phenotypes.size(), num_samples);
  require(static_cast<Index>(data.covariates.size()) <= max_covariates, "there are {} covariates; the limit is {}",
          data.covariates.size(), max_covariates);
  require(!options.heritability || (matrices == 1 && *options.heritability > 0 && *options.heritability < 1),
          "a given heritability must be between 0 and 1, and needs a single matrix");
}

void require_even_call_rates(GenotypeSource const& genotypes, RemlOptions const& options, RemlResult const& result) {
  require(!genotypes.on_device, "call rates cannot be checked in device memory; choose the solver");
  std::vector<Index> const counts = count_missing_values(genotypes, options.threads);
  std::vector<double> missing(result.phenotyped.size());
  std::transform(result.phenotyped.begin(), result.phenotyped.end(), missing.begin(),
                 [&](Index s) { return counts[s]; });
  sum_over(options.share, missing.data(), static_cast<Index>(missing.size()));
  auto const variants = static_cast<double>(sum_over(options.share, genotypes.num_variants));
  auto const n = static_cast<double>(missing.size());
  double const mean = std::accumulate(missing.begin(), missing.end(), 0.0) / variants / n;
  double const square = std::inner_product(missing.begin(), missing.end(), missing.begin(), 0.0) / variants / variants;
  double const deviation = std::sqrt(std::max(square / n - mean * mean, 0.0));
  bool const is_uneven = deviation > max_call_rate_deviation;
  // Without any call a sample's entries are 0, which is harmless.
  auto const poor = std::count_if(missing.begin(), missing.end(),
                                  [&](double own) { return own < variants && own > (1 - poor_call_rate) * variants; });
  if (!is_uneven && result.solver == RemlSolver::exact && poor > 0) {
    throw InputError(
        "{} phenotyped samples lack most of their calls, and their noisy relationships would distort all results. "
        "Leave "
        "them out with --mind, or choose --solver iterative, which takes missing calls at the mean",
        poor);
  }
  if (!is_uneven && (result.solver == RemlSolver::exact || 1 - mean >= min_imputed_call_rate)) return;
  throw InputError(
      "the call rates are {} (mean {:.3f}, standard deviation {:.3f}), so the heritability depends on how missing "
      "calls "
      "are treated. Impute the genotypes, or drop variants with --geno; or choose --solver exact, which leaves missing "
      "calls out pair by pair, or --solver iterative, which takes their mean",
      is_uneven ? "very uneven, as with two chips" : "low", 1 - mean, deviation);
}

/// Sets aside the memory of the fixed effects and the result.
MemoryLeft memory_beside(RemlData const& data, Index num_variants, RemlOptions const& options,
                         RemlResult const& result) {
  auto const n = static_cast<Index>(result.phenotyped.size());
  MemoryLeft left(options, fmt::format("reml: the {} solver's {} phenotyped samples",
                                       result.solver == RemlSolver::exact ? "exact" : "iterative", n));
  left.take(-1, 2 * FixedEffects::bytes(n, static_cast<Index>(data.covariates.size())) +
                    Index{sizeof(double)} * (8 * static_cast<Index>(data.phenotypes.size()) + 4 * num_variants));
  return left;
}

/// Sets the effects to Z' weights on the scale of allele counts, and returns them on the standardized scale.
std::vector<double> set_effects(GenotypeOperator const& z, std::vector<double> const& weights, RemlResult& result) {
  std::vector<double> standardized(z.num_variants());
  z.multiply_transposed(1, DenseBlock{weights.data(), false, z.num_samples()}, 0,
                        DenseBlock{standardized.data(), false, z.num_variants()});
  result.frequencies = z.summary().frequencies;
  result.effects.resize(z.num_variants());
  std::transform(standardized.begin(), standardized.end(), result.frequencies.begin(), result.effects.begin(),
                 [](double effect, double p) { return p > 0 && p < 1 ? effect / std::sqrt(2 * p * (1 - p)) : 0; });
  return standardized;
}

InputError no_polymorphic_variant() { return InputError("no usable variant: none is polymorphic"); }

void fit_iteratively(AnySpace const& space, GenotypeSource const& genotypes, RemlData const& data,
                     RemlOptions const& options, RemlResult& result) {
  Index const all = genotypes.num_samples;
  MemoryLeft left = memory_beside(data, genotypes.num_variants, options, result);
  left.take(-1, iterative_bytes(static_cast<Index>(result.phenotyped.size()),
                                static_cast<Index>(data.covariates.size()), all));
  left.check([&] { result.device_name = plan_product(space, genotypes, within<ProductOptions>(left)).device_name; });
  FixedEffects const fixed(data, options.threads);
  if (options.solver == RemlSolver::automatic) require_even_call_rates(genotypes, options, result);

  GenotypeOperator const z(space, genotypes, within<ProductOptions>(left));
  auto const variants = static_cast<double>(sum_over(options.share, z.summary().polymorphic_variants));
  if (variants == 0) throw no_polymorphic_variant();
  auto const own = [&](Matrix const& in, Matrix const& out) {
    z.multiply_grm(z.summary().divisor / variants, block_of(in), 0, block_of(out));
  };
  std::vector<double> weights(all);
  genotype_detail::solve_on_first(options.share, all, own, [&](genotype_detail::Multiply const& multiply) {
    solve_iteratively(space.on_host() ? space : Kokkos::DefaultHostExecutionSpace(), multiply, all, fixed, options,
                      result);
    for (Index i = 0; i < fixed.size(); ++i)
      weights[result.phenotyped[i]] = result.variances[0].value * result.projected_phenotypes[i] / variants;
  });
  sum_over(options.share, weights.data(), all);
  std::vector<double> const standardized = set_effects(z, weights, result);
  result.breeding_values.resize(all);
  z.multiply(1, DenseBlock{standardized.data(), false, z.num_variants()}, 0,
             DenseBlock{result.breeding_values.data(), false, all});
  sum_over(options.share, result.breeding_values.data(), all);
  result.reliabilities.assign(all, std::nan(""));
  std::vector<double>& of_phenotyped = result.genetic_values.emplace_back();
  for (Index const s : result.phenotyped) of_phenotyped.push_back(result.breeding_values[s]);
}

/// These samples, in this order.
GenotypeSource listed(GenotypeSource const& genotypes, std::vector<std::int32_t> const& samples) {
  std::vector<std::int32_t> sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  std::vector<bool> kept(genotypes.num_samples);
  std::vector<std::int32_t> order;
  for (std::int32_t const s : samples) {
    kept[s] = true;
    order.push_back(static_cast<std::int32_t>(std::lower_bound(sorted.begin(), sorted.end(), s) - sorted.begin()));
  }
  GenotypeSource const subset = sorted.size() < kept.size() ? with_samples(genotypes, kept) : genotypes;
  return sorted == samples ? subset : reordered(subset, std::move(order));
}

/// Chooses the device of the dense steps, and sets their memory aside.
int prepare_exact(AnySpace const& space, RemlData const& data, Index matrices, MemoryLeft& left, RemlResult& result) {
  DeviceChoice const device = genotype_detail::choose_blas_device(require, genotype_detail::facts_of(space), left, {});
  result.device_name = device.device_name;
  left.take(device.gpu,
            exact_bytes(static_cast<Index>(result.phenotyped.size()), static_cast<Index>(data.covariates.size()),
                        static_cast<Index>(data.phenotypes.size()), matrices));
  return device.gpu;
}

/// Only an indefinite matrix leads beyond 1.
void limit_reliabilities(RemlResult& result) {
  for (double& own : result.reliabilities) own = own > 1.02 ? std::nan("") : std::clamp(own, 0.0, 1.0);
}

void fit_exactly(AnySpace const& space, GenotypeSource const& genotypes, RemlData const& data,
                 RemlOptions const& options, RemlResult& result) {
  require(!options.share.sum, "the exact solver cannot be shared among processes");
  MemoryLeft left = memory_beside(data, genotypes.num_variants, options, result);
  int const gpu = prepare_exact(space, data, 1, left, result);
  FixedEffects const fixed(data, options.threads);
  auto of_matrix = within<GrmOptions>(left);
  auto const of_product = within<ProductOptions>(left);
  of_matrix.survey = true;
  of_matrix.tile = 1024;
  left.check([&] {
    plan_grm(space, genotypes, grm_tiles(GrmLayout::triangle, [](GrmTile const& /*tile*/) {}), of_matrix);
    plan_product(space, genotypes, of_product);
  });
  if (options.solver == RemlSolver::automatic) require_even_call_rates(genotypes, options, result);
  if (fixed.size() < genotypes.num_samples)
    of_matrix.frequencies = GenotypeOperator(space, genotypes, of_product).summary().frequencies;

  std::vector<std::int32_t> calls(genotypes.num_samples);
  double variants = 0;
  auto const deliver = [&](Index /*matrix*/, std::vector<std::int32_t> const& samples, Index first_row,
                           Relationships::Take const& take) {
    of_matrix.rows.begin = first_row;
    GrmSummary summary = grm(space, listed(genotypes, samples), grm_tiles(GrmLayout::triangle, take), of_matrix);
    if (summary.polymorphic_variants == 0) throw no_polymorphic_variant();
    variants = static_cast<double>(summary.polymorphic_variants);
    for (Index i = 0; i < summary.rows.size(); ++i) calls[samples[first_row + i]] = summary.survey.calls[i];
  };
  solve_exactly({genotypes.num_samples, 1, deliver}, fixed, gpu, options, result);
  for (std::int32_t s = 0; s < genotypes.num_samples; ++s) {
    double const rate = calls[s] / variants;
    if (rate >= poor_call_rate || std::binary_search(result.phenotyped.begin(), result.phenotyped.end(), s)) continue;
    // Dividing by few calls inflates the noise. This undoes that, as if the missing calls were at the mean.
    result.breeding_values[s] *= rate;
    result.reliabilities[s] *= rate * rate;
    result.poorly_called.push_back(s);
  }
  limit_reliabilities(result);

  // A sample with all its calls shares with another that one's calls, by which their entry of G is divided.
  std::vector<double> weights(genotypes.num_samples);
  for (Index i = 0; i < fixed.size(); ++i)
    weights[result.phenotyped[i]] =
        result.variances[0].value * result.projected_phenotypes[i] / std::max(calls[result.phenotyped[i]], 1);
  set_effects(GenotypeOperator(space, genotypes, of_product), weights, result);
}

}  // namespace

RemlSolver solver_for(RemlOptions const& options, Index phenotyped) {
  if (options.solver != RemlSolver::automatic) return options.solver;
  return phenotyped <= max_exact_by_default ? RemlSolver::exact : RemlSolver::iterative;
}

RemlResult reml(AnySpace const& space, GenotypeSource const& genotypes, RemlData const& data,
                RemlOptions const& options) {
  check_arguments(data, genotypes.num_samples, 1, options);
  ScopedRegion const region("bitkin::reml");
  RemlResult result;
  result.phenotyped = data.phenotyped();
  result.solver = solver_for(options, static_cast<Index>(result.phenotyped.size()));
  (result.solver == RemlSolver::exact ? fit_exactly : fit_iteratively)(space, genotypes, data, options, result);
  return result;
}

RemlResult reml_of_matrices(AnySpace const& space, std::vector<float const*> const& triangles, RemlData const& data,
                            RemlOptions const& options) {
  auto const all = static_cast<Index>(data.phenotypes.size());
  auto const matrices = static_cast<Index>(triangles.size());
  check_arguments(data, all, matrices, options);
  require(options.solver != RemlSolver::iterative && !options.share.sum,
          "stored matrices need the exact solver, in one process");
  ScopedRegion const region("bitkin::reml");
  RemlResult result;
  result.phenotyped = data.phenotyped();
  constexpr Index band_values = 1 << 20;
  MemoryLeft left = memory_beside(data, band_values, options, result);
  int const gpu = prepare_exact(space, data, matrices, left, result);
  left.check();
  require(matrices > 0 && std::count(triangles.begin(), triangles.end(), nullptr) == 0, "a matrix is lacking");

  auto const deliver = [&](Index k, std::vector<std::int32_t> const& samples, Index first_row,
                           Relationships::Take const& take) {
    Range const wanted{first_row, static_cast<Index>(samples.size())};
    Index const height = ceil_div(band_values, wanted.end);
    std::vector<double> values(height * wanted.end);
    for (Index band = 0; band < ceil_div(wanted.size(), height); ++band) {
      Range const rows = piece_of(wanted, height, band);
      GrmTile const tile{rows, {0, rows.end}, values.data()};
      for_each_tile(rows.size(), options.threads, [&](Index i) {
        for (Index row = rows.begin + i, column = 0; column <= row; ++column) {
          auto const [earlier, later] = std::minmax(samples[row], samples[column]);
          values[tile.position(row, column)] = triangles[k][triangle_size(later) + earlier];
          if (!std::isfinite(tile(row, column)))
            throw InputError("matrix {} has an entry that is not a finite number; leave its samples out", k + 1);
        }
      });
      take(tile);
    }
  };
  solve_exactly({all, matrices, deliver}, FixedEffects(data, options.threads), gpu, options, result);
  limit_reliabilities(result);
  return result;
}

std::vector<double> predict(AnySpace const& space, GenotypeSource const& genotypes, VariantEffects const& model,
                            std::vector<VariantMatch> const& matches, RemlOptions const& options) {
  constexpr genotype_detail::ArgumentCheck check{"predict"};
  auto const known = static_cast<Index>(model.effects.size());
  Index const matched = matches.empty() && !options.share.sum ? known : static_cast<Index>(matches.size());
  check(model.frequencies.size() == model.effects.size(), "the model has {} frequencies for {} effects",
        model.frequencies.size(), known);
  check(matched == genotypes.num_variants, "the genotypes have {} variants; expected {}", genotypes.num_variants,
        matched);
  auto chosen = within<ProductOptions>(options);
  chosen.scaling = GenotypeScaling::centered;
  std::vector<double> effects(matched);
  for (Index v = 0; v < matched; ++v) {
    VariantMatch const match = matches.empty() ? VariantMatch{v} : matches[v];
    check(match.reference >= 0 && match.reference < known, "variant {} matches none of the model's", v);
    double const p = model.frequencies[match.reference];
    chosen.frequencies.push_back(match.is_flipped ? 1 - p : p);
    effects[v] = (match.is_flipped ? -1 : 1) * model.effects[match.reference];
  }
  std::vector<double> values(genotypes.num_samples);
  GenotypeOperator(space, genotypes, chosen)
      .multiply(1, DenseBlock{effects.data(), false, matched}, 0,
                DenseBlock{values.data(), false, genotypes.num_samples});
  sum_over(options.share, values.data(), genotypes.num_samples);
  return values;
}

}  // namespace bitkin
