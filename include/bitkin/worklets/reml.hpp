#pragma once

// Variance components and genomic breeding values. See docs/reml.md.

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genotype/device.hpp>
#include <bitkin/worklets/genotype/variant_match.hpp>
#include <bitkin/worklets/genotype/variant_share.hpp>

#include <utility>

namespace bitkin {

inline constexpr Index max_exact_by_default = 30000;
inline constexpr Index max_covariates = 4096;

enum class RemlSolver {
  automatic,  ///< Exact up to max_exact_by_default phenotyped samples. It refuses data on which the two would disagree.
  exact,      ///< Average-information REML on the matrix of GrmMethod::gcta.
  iterative,  ///< Stochastic Lanczos quadrature on the G of GenotypeScaling::standardized, which is never formed.
};

/// A value for each genotyped sample. NaN in any column makes a sample unphenotyped.
struct RemlData {
  struct Covariate {
    /// For messages.
    std::string name;
    std::vector<double> values;
  };

  std::vector<double> phenotypes;
  /// The fixed effects beside the intercept.
  std::vector<Covariate> covariates;

  std::vector<std::int32_t> phenotyped() const;
};

/// `host_memory` limits the whole call. With 0 it is half of the machine's or the job's.
struct RemlOptions : DeviceOptions {
  RemlSolver solver = RemlSolver::automatic;
  /// If set, only the scale of the variances is estimated. It needs a single matrix.
  std::optional<double> heritability;
  int max_iterations = 100;
  /// For the iterative solver.
  VariantShare share;
  /// Called on the calling thread with an estimate of the fraction of the work that is done.
  std::function<void(double)> progress;
};

/// The solver that `reml` uses for this many phenotyped samples.
RemlSolver solver_for(RemlOptions const& options, Index phenotyped);

/// A breeding value is the sum of (allele count - 2 x frequency) x effect over a sample's calls.
struct VariantEffects {
  std::vector<double> frequencies;
  std::vector<double> effects;
};

struct Estimate {
  double value = 0;
  /// The standard error. That of a variance or a share is NaN if the heritability was given.
  double error = 0;
};

struct RemlVariances {
  /// One for each matrix, and then the residual's.
  std::vector<Estimate> variances;
  /// Which of them lie at their lower limit, just above 0.
  std::vector<bool> is_on_boundary;
  Estimate total;
  /// Each matrix's share of the total, and the sum of those.
  std::vector<Estimate> shares;
  Estimate heritability;
  /// Without the constant, as GCTA gives it. The null model lacks the first matrix.
  double log_likelihood = 0;
  double null_log_likelihood = 0;
  int iterations = 0;
};

/// With a VariantShare, each process gets the breeding values and the effects of its own variants, and only the first
/// gets the estimates.
struct RemlResult : RemlVariances, VariantEffects {
  RemlSolver solver = RemlSolver::exact;
  std::string device_name;
  /// The intercept, and then the covariates.
  std::vector<Estimate> fixed_effects;

  /// For every sample. A reliability is NaN from the iterative solver.
  std::vector<double> breeding_values;
  std::vector<double> reliabilities;

  std::vector<std::int32_t> phenotyped;
  /// P y, for the phenotyped samples.
  std::vector<double> projected_phenotypes;
  /// Their genetic values for each matrix.
  std::vector<std::vector<double>> genetic_values;

  /// The number of the iterative solver's random vectors, and the standard errors that they add to the heritability and
  /// to the log-likelihood. The standard errors above include them.
  Index probes = 0;
  double monte_carlo_error = 0;
  double log_likelihood_error = 0;

  /// From the exact solver: pairs of phenotyped samples, the later first, that are nearly identical in the first
  /// matrix.
  std::vector<std::pair<Index, Index>> duplicates;
  /// From the exact solver: unphenotyped samples that lack most calls. Their missing calls were taken at the mean.
  std::vector<Index> poorly_called;
  /// Whether V would be indefinite with half the residual variance.
  bool is_nearly_indefinite = false;
};

/// Estimates the variances of y = X b + g + e, and predicts g. Frequencies come from all samples. Throws an InputError
/// that names the cause if the model cannot be fitted, and an Error if the solver does not converge.
RemlResult reml(AnySpace const& space, GenotypeSource const& genotypes, RemlData const& data,
                RemlOptions const& options = {});

/// The same by the exact solver, with a component for each lower triangle. They are in host memory, packed by rows as
/// in a .grm.bin. The result has no effects of variants.
RemlResult reml_of_matrices(AnySpace const& space, std::vector<float const*> const& triangles, RemlData const& data,
                            RemlOptions const& options = {});

/// The factor that takes the heritability of a trait with two values, of which the larger marks a case, to the scale of
/// liability. Throws an InputError for another trait.
double liability_factor(RemlData const& data, double prevalence);

/// The breeding values of any samples. `matches` has an entry for each variant of the genotypes; if it is empty, they
/// are those of the model. Of the options, only those of the device and `share` are used.
std::vector<double> predict(AnySpace const& space, GenotypeSource const& genotypes, VariantEffects const& model,
                            std::vector<VariantMatch> const& matches = {}, RemlOptions const& options = {});

}  // namespace bitkin
