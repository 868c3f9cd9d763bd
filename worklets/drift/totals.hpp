#pragma once

#include <bitkin/worklets/drift/types.hpp>

#include <cmath>

namespace bitkin::drift_detail {

/// Sums up the replicates' last generations, which come in order so that no sum depends on batches or threads.
class Totals {
 public:
  void add(GenotypeCounts const& counts) {
    bool const alive = counts.total() > 0;
    summary_.extinct += alive ? 0 : 1;
    summary_.fixed += alive && counts.aa == counts.total() ? 1 : 0;
    summary_.lost += alive && counts.bb == counts.total() ? 1 : 0;
    summary_.mean_counts[0] += static_cast<double>(counts.aa);
    summary_.mean_counts[1] += static_cast<double>(counts.ab);
    summary_.mean_counts[2] += static_cast<double>(counts.bb);

    auto const size = static_cast<double>(larger(counts.total(), 1));
    double const heterozygosity = static_cast<double>(2 * counts.aa + counts.ab) *
                                  static_cast<double>(2 * counts.bb + counts.ab) / (2 * size * size);
    // Large populations differ only in late digits, which squares of the values themselves would lose.
    if (replicates_++ == 0) first_ = heterozygosity;
    differences_ += heterozygosity - first_;
    squares_ += (heterozygosity - first_) * (heterozygosity - first_);
  }

  DriftSummary summary() const {
    DriftSummary result = summary_;
    auto const n = static_cast<double>(replicates_);
    for (double& count : result.mean_counts) count /= n;
    result.heterozygosity = first_ + differences_ / n;
    if (n > 1)
      result.standard_error = std::sqrt(std::fmax(squares_ - differences_ * differences_ / n, 0) / (n - 1) / n);
    return result;
  }

 private:
  DriftSummary summary_;
  Index replicates_ = 0;
  double first_ = 0;
  double differences_ = 0;
  double squares_ = 0;
};

}  // namespace bitkin::drift_detail
