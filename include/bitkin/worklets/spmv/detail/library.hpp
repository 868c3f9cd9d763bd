#pragma once

// The kernels behind the public templates. The library compiles them for float and double on each execution space.
// Unless it returns a count, a function only enqueues its work.

#include <bitkin/core/detail/kokkos_bridge.hpp>
#include <bitkin/worklets/spmv/detail/raw.hpp>
#include <bitkin/worklets/spmv/types.hpp>

#include <functional>
#include <memory>

namespace bitkin::spmv_detail {

template <class Space, class Scalar>
struct Products {
  using Vectors = Operands<Scalar>;

  /// y = beta y
  static void scale(Space const& space, Index num_rows, Vectors const& vectors);
  static void multiply(Space const& space, Coo<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(Space const& space, Csr<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(Space const& space, Dia<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(Space const& space, Ell<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
};

/// What conversions and plans need to know about a pattern.
template <class Space>
struct Patterns {
  /// Throws an InputError that names `function` and the first entry whose `kind` of index is not below `limit`.
  static void check_indices(Space const& space, char const* function, char const* kind, int const* indices, Index count,
                            Index limit);
  /// The same for offsets and columns. Returns the longest row's length.
  static Index check_pattern(Space const& space, char const* function, Pattern const& pattern);

  /// The entries that follow the first `skipped` of their row.
  static Index count_entries_beyond(Space const& space, Pattern const& pattern, Index skipped);
  static Index count_rows_longer(Space const& space, Pattern const& pattern, Index length);

  /// The width of HYB's ELL part, by CUSP's rule.
  static Index hyb_width(Space const& space, Pattern const& pattern, Index longest_row);

  /// Sets a sliced ELL matrix's offsets, and returns its slots.
  static Index lay_out_slices(Space const& space, Pattern const& pattern, Index height, Index* slice_offsets);

  /// Counts the diagonals that rows 0, step, 2 step, ... occupy, and writes their offsets, rising, to room(count)
  /// unless that is null.
  static Index find_diagonals(Space const& space, Pattern const& pattern, Index step,
                              std::function<int*(Index)> const& allocate);
};

template <class Space, class Scalar>
struct Conversions {
  static void copy(Space const& space, Csr<Scalar> const& from, Index skipped, Coo<Scalar> const& to);
  /// `to` has its offsets.
  static void copy(Space const& space, Csr<Scalar> const& from, Dia<Scalar> const& to);
  /// As many of each row's first entries as it has slots.
  static void copy(Space const& space, Csr<Scalar> const& from, Ell<Scalar> const& to);
  /// Checks the indices, and sorts by row and column. Entries at one place keep their order.
  static void copy(Space const& space, Coo<Scalar> const& from, Csr<Scalar> const& to);

  /// Writes the entries, row by row, to the start of room(count).
  using Allocate = std::function<Coo<Scalar>(Index)>;
  static void unpack(Space const& space, Dia<Scalar> const& from, Allocate const& allocate);
  static void unpack(Space const& space, Ell<Scalar> const& from, Allocate const& allocate);
};

/// A matrix in one of a plan's forms. It reads the pattern that it was made from for as long as it lives.
template <class Scalar>
class PlannedMatrix {
 public:
  virtual ~PlannedMatrix() = default;

  virtual void load(Scalar const* values) = 0;
  virtual void multiply(Operands<Scalar> const& vectors) const = 0;

  /// A product obeys its `threads`.
  SpmvPlanSummary summary;
};

template <class Space, class Scalar>
std::unique_ptr<PlannedMatrix<Scalar>> make_plan(Space const& space, Csr<Scalar> const& matrix,
                                                 SpmvPlanOptions options);

}  // namespace bitkin::spmv_detail
