#pragma once

// The kernels behind the public templates. The library compiles them for float and double on each execution space. A
// function that neither returns a count nor checks indices only enqueues its work.

#include <bitkin/core/detail/kokkos_bridge.hpp>
#include <bitkin/worklets/spmv/detail/raw.hpp>
#include <bitkin/worklets/spmv/types.hpp>

#include <functional>
#include <memory>

namespace bitkin::spmv_detail {

template <class Space, class Scalar>
struct Products {
  using Vectors = Operands<Scalar>;

  /// Computes y = beta y.
  static void scale(Space const& space, Index num_rows, Vectors const& vectors);
  static void multiply(Space const& space, Coo<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(Space const& space, Csr<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(Space const& space, Dia<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(Space const& space, Ell<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
};

/// The products with several columns in any layout, and the transposed ones.
template <class Space, class Scalar>
struct BlockProducts {
  using Blocks = BlockOperands<Scalar>;

  /// Computes Y = beta Y.
  static void scale(Space const& space, Index num_rows, Blocks const& blocks);
  static void multiply(Space const& space, Coo<Scalar> const& matrix, bool is_transposed, Blocks const& blocks);
  static void multiply(Space const& space, Csr<Scalar> const& matrix, bool is_transposed, Blocks const& blocks);
  static void multiply(Space const& space, Dia<Scalar> const& matrix, bool is_transposed, Blocks const& blocks);
  static void multiply(Space const& space, Ell<Scalar> const& matrix, bool is_transposed, Blocks const& blocks);
};

/// The queries on a sparsity pattern that conversions and plans need.
template <class Space>
struct Patterns {
  /// Throws an InputError naming `function` and the first index outside [0, limit). `kind` is "row" or "column".
  static void check_indices(Space const& space, char const* function, char const* kind, int const* indices, Index count,
                            Index limit);
  /// Checks the row offsets and the columns likewise. Returns the length of the longest row.
  static Index check_pattern(Space const& space, char const* function, Pattern const& pattern);

  /// Counts the entries that remain after skipping the first `skipped` of each row.
  static Index count_entries_beyond(Space const& space, Pattern const& pattern, Index skipped);
  static Index count_rows_longer(Space const& space, Pattern const& pattern, Index length);

  /// The width of HYB's ELL part, by CUSP's rule.
  static Index hyb_width(Space const& space, Pattern const& pattern, Index longest_row);

  /// Writes the slice offsets of a sliced ELL matrix, and returns its number of slots.
  static Index lay_out_slices(Space const& space, Pattern const& pattern, Index height, Index* slice_offsets);

  /// Counts the diagonals that rows 0, step, 2 step, ... occupy. Writes their offsets in increasing order to
  /// allocate(count), unless that returns null.
  static Index find_diagonals(Space const& space, Pattern const& pattern, Index step,
                              std::function<int*(Index)> const& allocate);
};

template <class Space, class Scalar>
struct Conversions {
  static void copy(Space const& space, Csr<Scalar> const& from, Index skipped, Coo<Scalar> const& to);
  /// The diagonal offsets of `to` must already be set.
  static void copy(Space const& space, Csr<Scalar> const& from, Dia<Scalar> const& to);
  /// Copies the first entries of each row, as many as `to` has slots for.
  static void copy(Space const& space, Csr<Scalar> const& from, Ell<Scalar> const& to);
  /// Checks the indices, and sorts by row and column. Duplicate entries keep their order.
  static void copy(Space const& space, Coo<Scalar> const& from, Csr<Scalar> const& to);

  /// unpack() writes the entries, row by row, to the start of allocate(count).
  using Allocate = std::function<Coo<Scalar>(Index)>;
  static void unpack(Space const& space, Dia<Scalar> const& from, Allocate const& allocate);
  static void unpack(Space const& space, Ell<Scalar> const& from, Allocate const& allocate);
};

/// A matrix in one of a plan's forms. The pattern that it was built from must outlive it.
template <class Scalar>
class PlannedMatrix {
 public:
  virtual ~PlannedMatrix() = default;

  virtual void load(Scalar const* values) = 0;
  virtual void multiply(Operands<Scalar> const& vectors) const = 0;

  /// For columns that are not contiguous.
  virtual void multiply_by_rows(BlockOperands<Scalar> const& /*blocks*/) const {
    throw InputError("SpmvPlan: the columns of x and y are not contiguous, which needs the option several_columns");
  }

  /// multiply() uses summary.threads as its team size, so the planner can change it to time alternatives.
  SpmvPlanSummary summary;
};

template <class Space, class Scalar>
std::unique_ptr<PlannedMatrix<Scalar>> make_plan(Space const& space, Csr<Scalar> const& matrix,
                                                 SpmvPlanOptions options);

/// The plan of the transpose, whose load() takes the values in the order of `matrix`. Its indices must be in range.
template <class Space, class Scalar>
std::unique_ptr<PlannedMatrix<Scalar>> make_transposed_plan(Space const& space, Csr<Scalar> const& matrix,
                                                            SpmvPlanOptions options);

}  // namespace bitkin::spmv_detail
