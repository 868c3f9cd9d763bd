#pragma once

// Principal components. See docs/pca.md.

#include <bitkin/worklets/genotype/variant_match.hpp>
#include <bitkin/worklets/genotype/variant_share.hpp>
#include <bitkin/worklets/product/types.hpp>

namespace bitkin {

/// With G u = lambda u + r, the norm of each r is at most this times the largest eigenvalue.
inline constexpr double pca_tolerance = 1e-6;
inline constexpr Index max_components = 1000;

/// `host_memory` limits the whole call. With 0 it is half of the machine's or the job's.
struct PcaOptions : DeviceOptions {
  Index components = 10;
  VariantShare share;
  /// Called on the calling thread with an estimate of the fraction of the work that is done.
  std::function<void(double)> progress;
};

/// What places samples on the components: their coordinates are Z times the loadings.
struct PcaModel {
  Index components = 0;
  /// For each variant.
  std::vector<double> frequencies;
  /// Column-major, variants x components.
  std::vector<double> loadings;

  Index num_variants() const { return static_cast<Index>(frequencies.size()); }
  double loading(Index variant, Index component) const { return loadings[component * num_variants() + variant]; }
};

struct PcaCoordinates {
  Index num_samples = 0;
  /// Column-major, samples x components.
  std::vector<double> coordinates;

  double coordinate(Index sample, Index component) const { return coordinates[component * num_samples + sample]; }
};

/// The coordinates are the eigenvectors. Each has length 1, and its largest entry is positive. With a VariantShare,
/// every process gets those and the eigenvalues, and the model of its own variants.
struct PcaResult : PcaModel, PcaCoordinates {
  /// In falling order. Divided by the trace, they are the shares of the variance.
  std::vector<double> eigenvalues;
  double trace = 0;
  /// The largest residual, as a share of the largest eigenvalue.
  double residual = 0;
  /// The products that the solver took, and whether they were with G itself instead of the genotypes.
  Index iterations = 0;
  bool is_direct = false;
  /// Samples that have no calls or only ones at the mean, and so have coordinates of 0.
  std::vector<Index> samples_at_origin;

  /// Not for a stored matrix.
  ProductPlan plan;
  Index polymorphic_variants = 0;
  Index missing_calls = 0;
};

/// The leading eigenvectors of the G of GenotypeScaling::standardized. The same input and options give the same result.
/// Throws an InputError if G has fewer eigenvalues above the tolerance, and an Error if the solver does not converge.
PcaResult pca(AnySpace const& space, GenotypeSource const& genotypes, PcaOptions const& options = {});

/// The same for a lower triangle in host memory, packed by rows as in a .grm.bin. The result has no model.
PcaResult pca_of_matrix(float const* triangle, Index num_samples, PcaOptions const& options = {});

/// The least `host_memory` that pca_of_matrix needs beside the matrix.
Index pca_memory(Index num_samples, Index components);

struct PcaProjection : PcaCoordinates {
  /// The number of each sample's calls. A sample with too few to be placed has NaN coordinates.
  std::vector<Index> calls;
  ProductPlan plan;
};

/// Places samples on the model's components, by least squares over the variants that each has calls at. `matches` has
/// an entry for each variant of the genotypes; if it is empty, they are those of the model. `options.components` is
/// not used.
PcaProjection project(AnySpace const& space, GenotypeSource const& genotypes, PcaModel const& model,
                      std::vector<VariantMatch> const& matches = {}, PcaOptions const& options = {});

}  // namespace bitkin
