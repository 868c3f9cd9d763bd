#include "io/checks/examples.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/checks.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace bitkin::io {

void report_pca(Messages& messages, PcaResult const& result, std::vector<SampleId> const& samples) {
  if (!result.samples_at_origin.empty()) {
    messages.warn(
        "these samples have no calls at the variants used, and so coordinates of 0: {}; --mind leaves them out",
        some_names(samples, result.samples_at_origin));
  }
  messages.note("After {} iteration{}{}, the largest residual is {:.1e} of the first eigenvalue.", result.iterations,
                result.iterations == 1 ? "" : "s", result.is_direct ? " on the matrix itself" : "", result.residual);
  std::string shares;
  for (Index c = 0; c < result.components; ++c)
    shares += fmt::format("{}PC{} {:.3g}%", c == 0 ? "" : ", ", c + 1, 100 * result.eigenvalues[c] / result.trace);
  messages.note("Share of the variance: {}.", shares);
}

void report_fit(Messages& messages, RemlResult const& result, std::vector<SampleId> const& samples) {
  std::size_t const matrices = result.shares.size();
  if (std::isnan(result.heritability.error)) {
    messages.note("With h2 given as {:g}, the phenotypic variance is {:.6g}; computed on {}.",
                  result.heritability.value, result.total.value, result.device_name);
  } else {
    messages.note("Converged on {}: h2 = {:.4f} (SE {:.4f}), with a phenotypic variance of {:.6g}.", result.device_name,
                  result.heritability.value, result.heritability.error, result.total.value);
  }
  if (result.monte_carlo_error > 0) {
    messages.note("With {} probes, the Monte Carlo error is {:.2g} in h2, which the SE includes, and {:.2g} in logL.",
                  result.probes, result.monte_carlo_error, result.log_likelihood_error);
  }
  for (std::size_t k = 0; k <= matrices; ++k) {
    if (!result.is_on_boundary[k]) continue;
    messages.warn("{} lies on the boundary at 0: the data show no {}. The standard errors do not hold there.",
                  k == matrices   ? "V(e)"
                  : matrices == 1 ? "V(G)"
                                  : fmt::format("V(G{})", k + 1),
                  k == matrices   ? "noise, or records were entered twice"
                  : matrices == 1 ? "heritability"
                                  : "variance for that matrix");
  }
  if (!result.duplicates.empty()) {
    auto const [later, earlier] = result.duplicates.front();
    messages.warn(
        "{} phenotyped samples have the genotypes of another, such as {} and {}. Twins and clones are fine, but a "
        "record that was entered twice inflates the heritability; --remove leaves it out.",
        result.duplicates.size(), quoted_text(samples[earlier].name()), quoted_text(samples[later].name()));
  }
  if (!result.poorly_called.empty()) {
    messages.warn("these samples lack most calls, so their breeding values are close to 0: {}",
                  some_names(samples, result.poorly_called));
  }
  if (result.is_nearly_indefinite) {
    messages.warn(
        "the matrix has negative eigenvalues, and V would be indefinite with half of this V(e). That bounds the "
        "heritability, and neither its standard error nor the breeding values can be trusted. Impute the genotypes, "
        "leave out poorly called samples with --mind, or use --solver iterative.");
  }
}

void report_prediction(Messages& messages, GenotypeSource const& genotypes, std::vector<SampleId> const& samples,
                       int threads) {
  std::vector<Index> const missing = count_missing_values(genotypes, threads);
  std::vector<Index> poor;
  for (Index s = 0; s < genotypes.num_samples; ++s) {
    if (2 * missing[s] > genotypes.num_variants) poor.push_back(s);
  }
  if (poor.empty()) return;
  messages.warn("these samples lack most calls, so their values are too close to 0: {}", some_names(samples, poor));
}

void report_relatives(Messages& messages, UnrelatedOptions const& options, UnrelatedResult const& result,
                      std::vector<SampleId> const& samples) {
  std::array<Index, 5> counts{};
  for (RelatedPair const& pair : result.related) ++counts[static_cast<int>(pair.relation)];
  messages.note(
      "Found {} duplicate, {} parent-offspring, {} sibling, {} second-degree and {} third-degree pairs on {}.",
      counts[0], counts[1], counts[2], counts[3], counts[4], result.plan.device_name);
  messages.note("{} pairs have a {} above {:g}; {} of the {} samples remain.", result.pairs_above_cutoff,
                options.method == GrmMethod::king ? "kinship" : "relationship", options.cutoff,
                std::count(result.is_kept.begin(), result.is_kept.end(), true), result.is_kept.size());
  if (!result.without_calls.empty())
    messages.warn("these samples have no calls, and so no relatives: {}", some_names(samples, result.without_calls));
}

}  // namespace bitkin::io
