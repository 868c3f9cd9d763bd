#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/core/zeroed_array.hpp>
#include <bitkin/worklets/grm/types.hpp>

#include <map>
#include <string>
#include <vector>

namespace bitkin::bench {

/// Unrelated samples in Hardy-Weinberg proportions, in pageable memory. Minor allele frequencies have a density
/// proportional to 1/p between 0.01 and 0.5, as on a genotyping array. The sizes alone fix the contents.
class Cohort {
 public:
  Cohort(Index samples, Index variants, double missing_rate);

  GenotypeSource const& source() const { return source_; }
  Index samples() const { return source_.num_samples; }
  Index variants() const { return source_.num_variants; }
  Index bytes() const { return variants() * source_.pitch(); }

  void write_plink(std::string const& prefix) const;

  /// Throws unless G r = Z (Z' r) for a fixed random r, which tests every entry for the price of two passes over the
  /// genotypes. `raw` must agree exactly; the others within 1e-10 plus `rounding` times each entry.
  void check(GrmMethod method, std::function<double(Index row, Index column)> const& matrix, double rounding = 0);

  /// Sum of 2p(1 - p).
  double variance_sum();

 private:
  struct Projection {
    std::vector<double> values;
    double variance_sum = 0;
  };

  /// X (X' r) or Z (Z' r).
  Projection const& projection(bool centered);

  ZeroedArray<std::uint8_t> rows_;
  GenotypeSource source_;
  std::map<bool, Projection> projections_;
};

}  // namespace bitkin::bench
