#include "app/reml/report.hpp"

#include "app/cli/examples.hpp"
#include "io/text/lines.hpp"

#include <cmath>

namespace bitkin::app {

void report_fit(Reporter& reporter, RemlResult const& result, std::vector<io::SampleId> const& samples) {
  std::size_t const matrices = result.shares.size();
  if (std::isnan(result.heritability.error)) {
    reporter.note("With h2 given as {:g}, the phenotypic variance is {:.6g}; computed on {}.",
                  result.heritability.value, result.total.value, result.device_name);
  } else {
    reporter.note("Converged on {}: h2 = {:.4f} (SE {:.4f}), with a phenotypic variance of {:.6g}.", result.device_name,
                  result.heritability.value, result.heritability.error, result.total.value);
  }
  if (result.monte_carlo_error > 0) {
    reporter.note("With {} probes, the Monte Carlo error is {:.2g} in h2, which the SE includes, and {:.2g} in logL.",
                  result.probes, result.monte_carlo_error, result.log_likelihood_error);
  }
  for (std::size_t k = 0; k <= matrices; ++k) {
    if (!result.is_on_boundary[k]) continue;
    reporter.warn("{} lies on the boundary at 0: the data show no {}. The standard errors do not hold there.",
                  k == matrices   ? "V(e)"
                  : matrices == 1 ? "V(G)"
                                  : fmt::format("V(G{})", k + 1),
                  k == matrices   ? "noise, or records were entered twice"
                  : matrices == 1 ? "heritability"
                                  : "variance for that matrix");
  }
  if (!result.duplicates.empty()) {
    auto const [later, earlier] = result.duplicates.front();
    reporter.warn(
        "{} phenotyped samples have the genotypes of another, such as {} and {}. Twins and clones are fine, but a "
        "record that was entered twice inflates the heritability; --remove leaves it out.",
        result.duplicates.size(), io::quoted_text(samples[earlier].name()), io::quoted_text(samples[later].name()));
  }
  if (!result.poorly_called.empty()) {
    reporter.warn("these samples lack most calls, so their breeding values are close to 0: {}",
                  some_names(samples, result.poorly_called));
  }
  if (result.is_nearly_indefinite) {
    reporter.warn(
        "the matrix has negative eigenvalues, and V would be indefinite with half of this V(e). That bounds the "
        "heritability, and neither its standard error nor the breeding values can be trusted. Impute the genotypes, "
        "leave out poorly called samples with --mind, or use --solver iterative.");
  }
}

}  // namespace bitkin::app
