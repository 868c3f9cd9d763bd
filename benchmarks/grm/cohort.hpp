#pragma once

#include <bitkin/core/detail/zeroed_array.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/grm/output.hpp>

#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace bitkin::bench {

struct CohortShape {
  /// The minor allele frequencies. The first two have a density proportional to 1/p up to 0.5: from 0.01, as on a
  /// genotyping array, and from one copy, as in sequence data.
  enum Spectrum { array, sequence, singletons };

  double missing_rate = 0;
  Spectrum spectrum = array;
  /// Whether every second sample has only every tenth variant, as with two genotyping chips.
  bool two_chips = false;
  /// Equal runs of samples, whose frequencies have drifted from the common one with an Fst of 0.005 to 0.05.
  Index populations = 1;

  bool operator<(CohortShape const& other) const {
    return std::tie(missing_rate, spectrum, two_chips, populations) <
           std::tie(other.missing_rate, other.spectrum, other.two_chips, other.populations);
  }
};

/// Unrelated samples in Hardy-Weinberg proportions, in pageable memory. The same arguments give the same data.
class Cohort {
 public:
  Cohort(Index samples, Index variants, CohortShape const& shape);

  GenotypeSource const& source() const { return source_; }
  Index samples() const { return source_.num_samples; }
  Index variants() const { return source_.num_variants; }
  Index bytes() const { return variants() * source_.pitch(); }

  void write_plink(std::string const& prefix) const;

  using Entries = std::function<double(Index row, Index column)>;

  /// Throws unless G r = Z (Z' r) for a fixed random r, which tests every entry at the cost of two passes over the
  /// genotypes. `raw` must agree exactly, and the others within 1e-10 (with missing calls, 1e-7 / sqrt(variants)) plus
  /// `rounding` times each entry.
  ///
  /// gcta and plink are checked on the elementwise product of G and N, within 5e-6 / sqrt(variants), and N is checked
  /// exactly in the same way. Kinship is not a matrix product, so it is recomputed for all pairs of 256 samples.
  void check(GrmMethod method, Entries const& matrix, double rounding = 0, Entries const& counts = {});

  /// The same check for Z W Z', without the division by N.
  void check_standardized_sums(Entries const& sums);

  /// Makes up to 1000 disjoint pairs related, with kinships near 1/2, 1/4, 1/8 and 1/16. Call it before any check.
  std::vector<GrmPair> plant_relatives();
  /// For king or gcta. Throws unless `listed` contains all `relatives`, and those pairs and about 1000 evenly spaced
  /// others match the formula and reach the cutoff.
  void check_pairs(GrmMethod method, std::vector<GrmPair> const& listed, std::vector<GrmPair> const& relatives,
                   double cutoff) const;

  /// Sum of 2p(1 - p).
  double variance_sum();

 private:
  struct Projection {
    /// X (X' r), Z (Z' r) or Z W (Z' r), and N r.
    std::vector<double> values;
    std::vector<double> counts;
    double variance_sum = 0;
  };

  Projection const& projection(GrmMethod method);
  void check_product(Entries const& matrix, std::vector<double> const& expected, double divisor, double slack,
                     double rounding) const;
  void check_kinship(Entries const& matrix, double rounding);

  ZeroedArray<std::uint8_t> rows_;
  GenotypeSource source_;
  bool has_missing_calls_;
  std::map<GrmMethod, Projection> projections_;
  /// The expected kinships of the checked samples, as a lower triangle.
  std::vector<double> kinships_;
};

}  // namespace bitkin::bench
