#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genotype/device.hpp>

#include <vector>

namespace bitkin {

/// With x the allele count or dosage and p the variant's frequency. A missing call has x = 2p.
enum class GenotypeScaling {
  raw,           ///< Z = x, and G = Z Z'.
  centered,      ///< Z = x - 2p, and G = Z Z' / sum of 2p(1 - p), which is VanRaden's matrix.
  standardized,  ///< Z = (x - 2p) / sqrt(2p(1 - p)), or 0 if p is 0 or 1. G = Z Z' / the number of the other variants.
};

/// This product has one tensor-core kernel, which any of their names selects. `streams` and `workspace` are not used.
struct ProductOptions : DeviceOptions {
  ProductOptions() = default;
  explicit ProductOptions(GenotypeScaling chosen) : scaling(chosen) {}

  GenotypeScaling scaling = GenotypeScaling::standardized;
  /// The frequency of the counted allele at each variant. NaN selects the frequency among all calls. If the vector is
  /// empty, the genotype source's given frequencies are used.
  std::vector<double> frequencies;
};

/// A matrix of double or float that the caller owns. Strides count values.
struct DenseBlock {
  void const* data = nullptr;
  bool is_float = false;
  Index rows = 0;
  Index columns = 1;
  Index row_stride = 1;
  Index column_stride = rows;
  /// Whether `data` is device memory, which the host cannot access.
  bool on_device = false;
};

struct ProductPlan : DeviceChoice {
  /// Whether the products use dosages. OpenBLAS or cuBLAS then takes the place of `kernel`.
  bool uses_dosages = false;
  /// Whether all genotypes stay where they are multiplied. If not, each product reads them again, in chunks.
  bool keeps_genotypes = false;
  Index chunk_variants = 0;
  /// The most columns that one pass over the genotypes multiplies.
  Index columns = 0;
  /// The most memory that it takes on the device that computes, and on the host.
  Index working_bytes = 0;
  Index host_bytes = 0;
};

/// What an operator learns in its first pass over the genotypes.
struct ProductSummary {
  ProductPlan plan;
  /// The p of each variant: 0 if it has no calls and none was given.
  std::vector<double> frequencies;
  Index missing_calls = 0;
  /// The variants that have calls and a p other than 0 and 1.
  Index polymorphic_variants = 0;
  /// G = Z Z' / divisor. It is 1 if no variant is polymorphic.
  double divisor = 1;
  /// The trace of Z Z'.
  double sum_of_squares = 0;
};

namespace product_detail {
enum class Product { plain, transposed, grm };
}  // namespace product_detail

}  // namespace bitkin
