#pragma once

// The related pairs as a Kokkos Kernels matrix. See docs/library.md.

#include <bitkin/core/sparse_formats.hpp>
#include <bitkin/worklets/grm.hpp>
#include <bitkin/worklets/group_by_key.hpp>

namespace bitkin {

template <class Space, class Scalar = double, class Offset = int>
using SparseGrm = CsrMatrix<Scalar, Space, Offset>;

template <class Scalar>
struct Relative {
  int sample;
  /// The entry of the relationship matrix.
  Scalar value;
};

namespace grm_detail {

/// Writes each pair as an item of its row and, after all of those, as an item of its column. Grouping is stable, so
/// each row of the matrix comes out sorted.
struct MirrorPairs {
  static constexpr char const* label = "bitkin::sparse_grm::mirror";
  using Signature = void(FieldIn, InputIndex, WholeArrayInOut, WholeArrayInOut, WholeArrayInOut);
  Index first;
  /// A spare key for the second item of a diagonal entry, which is dropped.
  int no_row;

  template <class Samples, class Values>
  KOKKOS_FUNCTION void operator()(GrmPair const& pair, Index i, Samples const& rows, Samples const& columns,
                                  Values const& values) const {
    Index const own = first + i;
    Index const mirror = own + static_cast<Index>(values.size());
    rows[own] = columns[mirror] = pair.row;
    columns[own] = pair.column;
    rows[mirror] = pair.row == pair.column ? no_row : pair.column;
    values[own] = static_cast<typename Values::value_type>(pair.value);
  }
};

struct FillEntries {
  static constexpr char const* label = "bitkin::sparse_grm::entries";
  using Signature = void(FieldIn, WholeArrayIn, WholeArrayIn, FieldOut, FieldOut);

  template <class Samples, class Values, class Scalar>
  KOKKOS_FUNCTION void operator()(Index item, Samples const& columns, Values const& values, int& column,
                                  Scalar& value) const {
    column = columns[item];
    value = values[item % static_cast<Index>(values.size())];
  }
};

/// Counts or lists the entries of each row that lie off the diagonal.
template <class Matrix, class Assoc>
struct VisitRelatives {
  Matrix matrix;
  Assoc relatives;
  bool lists;

  KOKKOS_FUNCTION void operator()(Index sample) const {
    for (auto e = matrix.graph.row_map(sample); e < matrix.graph.row_map(sample + 1); ++e) {
      if (matrix.graph.entries(e) == sample) continue;
      if (lists) {
        relatives.fill(sample, {matrix.graph.entries(e), matrix.values(e)});
      } else {
        relatives.count(sample);
      }
    }
  }
};

}  // namespace grm_detail

/// The entries of the relationship matrix of a GenotypeMatrix or a GenotypeSource that are at least `cutoff`, as a
/// symmetric matrix with sorted rows in the memory of `space`. With a GPU space they are never copied to the host.
/// Returns when the matrix is complete.
template <class Scalar = double, class Offset = int, class Space, class Genotypes>
SparseGrm<Space, Scalar, Offset> sparse_grm(Space const& space, Genotypes const& input, double cutoff,
                                            GrmOptions const& options = {}, GrmSummary* summary = nullptr) {
  GenotypeSource const& genotypes = grm_detail::source_of(input);
  using Matrix = SparseGrm<Space, Scalar, Offset>;
  using Memory = typename Space::memory_space;
  using Batch = Kokkos::View<GrmPair*, Memory>;
  auto const make = [&](auto like, Index size) {
    return detail::uninitialized<decltype(like)>(space, "bitkin::sparse_grm", size);
  };

  std::vector<Batch> batches;
  Index num_pairs = 0;
  auto const allocate = [&](Index count) {
    num_pairs += count;
    if (2 * num_pairs > detail::max_offset<Offset>) {
      throw InputError(
          "sparse_grm: {} pairs or more reach the cutoff, too many for offsets of {} bits; raise the cutoff, or name "
          "std::int64_t as the Offset",
          num_pairs, 8 * sizeof(Offset));
    }
    return batches.emplace_back(make(Batch(), count)).data();
  };
  GrmOutput output = grm_pairs(cutoff, [&](GrmPair const* pairs, Index count) {
    allocate(count);
    Kokkos::deep_copy(space, batches.back(), Kokkos::View<GrmPair const*, Kokkos::HostSpace>(pairs, count));
    fence(space, "bitkin::sparse_grm::upload");
  });
  // Unless a CPU computes for a device space, the pairs are written directly into the memory of `space`.
  if (host_can_access<Memory> || genotypes.on_device || choose_device(space, options).on_device) {
    output.on_device = !host_can_access<Memory>;
    output.pairs = {cutoff, false, {}, allocate};
  }
  GrmSummary result = grm(space, genotypes, output, options);
  if (summary != nullptr) *summary = std::move(result);

  Invoker<Space> const invoke(space);
  auto const n = static_cast<int>(genotypes.num_samples);
  auto const rows = make(Kokkos::View<int*, Memory>(), 2 * num_pairs);
  auto const columns = make(Kokkos::View<int*, Memory>(), 2 * num_pairs);
  auto const values = make(Kokkos::View<Scalar*, Memory>(), num_pairs);
  Index first = 0;
  for (Batch const& batch : batches) {
    invoke(grm_detail::MirrorPairs{first, n}, batch, rows, columns, values);
    first += static_cast<Index>(batch.size());
  }
  fence(space, "bitkin::sparse_grm::mirror");
  batches.clear();

  auto const with_spare = group_by_key<Offset>(space, n + 1, rows, counting_array<Offset>(2 * num_pairs));
  Grouping<Offset, Offset, Memory> const items(Kokkos::subview(with_spare.offsets(), std::pair(0, n + 1)),
                                               with_spare.contents());
  Index const size = total_size(space, items);
  auto const entries = make(typename Matrix::index_type(), size);
  auto const scalars = make(typename Matrix::values_type(), size);
  invoke(grm_detail::FillEntries{}, Kokkos::subview(items.contents(), std::pair(Index{0}, size)), columns, values,
         entries, scalars);
  fence(space, "bitkin::sparse_grm::entries");
  return Matrix("bitkin::sparse_grm", n, n, size, scalars, items.offsets(), entries);
}

/// The relatives of each sample in a sparse GRM: the off-diagonal entries of its row, in order. Returns when the
/// association is complete.
template <class Space, class Matrix>
auto relatives_of(Space const& space, Matrix const& related) {
  static_assert(can_access<Space, typename Matrix::memory_space>,
                "relatives_of: the execution space must be able to reach the matrix");
  using Assoc = OneToManyAssoc<Relative<typename Matrix::non_const_value_type>, typename Matrix::non_const_size_type,
                               typename Space::memory_space>;
  using Visit = grm_detail::VisitRelatives<Matrix, Assoc>;
  Assoc relatives(space, related.numRows(), static_cast<Index>(related.nnz()));
  auto const samples = range_policy(space, related.numRows());
  Kokkos::parallel_for("bitkin::relatives::count", samples, Visit{related, relatives, false});
  relatives.finalize(space);
  Kokkos::parallel_for("bitkin::relatives::list", samples, Visit{related, relatives, true});
  relatives.require_complete(space);
  return relatives;
}

}  // namespace bitkin
