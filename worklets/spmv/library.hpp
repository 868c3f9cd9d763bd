#pragma once

// What the public templates call. Unless it returns a count, a function only enqueues its work.

#include <bitkin/core/any_space.hpp>
#include <bitkin/worklets/spmv/raw.hpp>
#include <bitkin/worklets/spmv/types.hpp>

#include <functional>
#include <memory>

namespace bitkin::spmv_detail {

template <class Scalar>
struct Products {
  using Vectors = Operands<Scalar>;

  /// y = beta y
  static void scale(AnySpace const& space, Index num_rows, Vectors const& vectors);
  static void multiply(AnySpace const& space, Coo<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(AnySpace const& space, Csr<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(AnySpace const& space, Dia<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
  static void multiply(AnySpace const& space, Ell<Scalar> const& matrix, Vectors const& vectors, SpmvOptions options);
};

/// Throws an InputError that names `function` and the first entry whose `kind` of index is not below `limit`.
void check_indices(AnySpace const& space, char const* function, char const* kind, int const* indices, Index count,
                   Index limit);
/// The same for offsets and columns. Returns the longest row's length.
Index check_pattern(AnySpace const& space, char const* function, Pattern const& pattern);

/// The entries that follow the first `skipped` of their row.
Index count_entries_beyond(AnySpace const& space, Pattern const& pattern, Index skipped);
Index count_rows_longer(AnySpace const& space, Pattern const& pattern, Index length);

/// The width of HYB's ELL part, by CUSP's rule.
Index hyb_width(AnySpace const& space, Pattern const& pattern, Index longest_row);

/// Sets a sliced ELL matrix's offsets, and returns its slots.
Index lay_out_slices(AnySpace const& space, Pattern const& pattern, Index height, Index* slice_offsets);

/// Counts the diagonals that rows 0, step, 2 step, ... occupy, and writes their offsets, rising, to room(count) unless
/// that is null.
Index find_diagonals(AnySpace const& space, Pattern const& pattern, Index step, std::function<int*(Index)> const& room);

template <class Scalar>
struct Conversions {
  static void copy(AnySpace const& space, Csr<Scalar> const& from, Index skipped, Coo<Scalar> const& to);
  /// `to` has its offsets.
  static void copy(AnySpace const& space, Csr<Scalar> const& from, Dia<Scalar> const& to);
  /// As many of each row's first entries as it has slots.
  static void copy(AnySpace const& space, Csr<Scalar> const& from, Ell<Scalar> const& to);
  /// Checks the indices, and sorts by row and column. Entries at one place keep their order.
  static void copy(AnySpace const& space, Coo<Scalar> const& from, Csr<Scalar> const& to);

  /// Writes the entries, row by row, to the start of room(count).
  using Room = std::function<Coo<Scalar>(Index)>;
  static void unpack(AnySpace const& space, Dia<Scalar> const& from, Room const& room);
  static void unpack(AnySpace const& space, Ell<Scalar> const& from, Room const& room);
};

/// A matrix in one of a plan's forms. It reads the pattern that it was made from for as long as it lives.
template <class Scalar>
class PlannedMatrix {
 public:
  static std::unique_ptr<PlannedMatrix> make(AnySpace const& space, Csr<Scalar> const& matrix, SpmvPlanOptions options);
  virtual ~PlannedMatrix() = default;

  virtual void load(Scalar const* values) = 0;
  virtual void multiply(Operands<Scalar> const& vectors) const = 0;

  /// A product obeys its `threads`.
  SpmvPlanSummary summary;
};

}  // namespace bitkin::spmv_detail
