#pragma once

#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/sparse_entries.hpp>

#include <memory>

namespace bitkin::bench {

/// The names of the products available on `space`, plus "build" and "rebuild", which time the construction of a plan.
std::vector<std::string> spmv_methods(AnySpace const& space);

/// The same for a product with several columns.
std::vector<std::string> spmm_methods(AnySpace const& space);

/// A matrix with its vectors and their reference product, on one space and in one precision.
class SpmvProblem {
 public:
  static std::unique_ptr<SpmvProblem> make(AnySpace const& space, SparseEntries const& matrix, bool is_double);
  virtual ~SpmvProblem() = default;

  /// The trial refers to this object, which must outlive it. Throws Skipped if the method's format refuses the matrix.
  virtual Trial trial(std::string const& method) const = 0;
  virtual Trial block_trial(std::string const& method, Index columns) const = 0;
};

/// Times reading the matrix from a Matrix Market file. If `python` is given, the runs alternate with SciPy's mmread,
/// whose time is the counter "rival_ms".
Trial reading_trial(SparseEntries matrix, int threads, std::string const& python);

}  // namespace bitkin::bench
