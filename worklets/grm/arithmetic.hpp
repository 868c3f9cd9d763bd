#pragma once

// The sums that every back end accumulates, and how they become the result.
//
// With x = 0 for a missing call, f = 2p, a variant's weight w (1 except for gcta and plink), and y(i,k) = x(i,k) if
// called, else f(k):
//
//   (Z W Z')(i,j) = C(i,j) - u(i) - u(j) + F + D(i,j) + D(j,i)
//
//   C(i,j) = sum of w(k) x(i,k) x(j,k)                   the product proper
//   u(i)   = sum of w(k) f(k) y(i,k)                     F = sum of w(k) f(k)^2
//   D(i,j) = sum over the k missing in i of w(k) f(k) x(j,k), or of w(k) f(k)^2 / 2 if j is missing too
//
// w, w f and w f^2 / 2 are rounded once to fixed point. Everything else is exact modulo 2^64, so the result does not
// depend on the order or grouping of the work.

#include "worklets/grm/weights.hpp"

#include <limits>

namespace bitkin::grm_detail {

/// The 32-bit counters kept for each pair. raw, centered and vanraden keep C. gcta and plink keep N, without the
/// variants that count for every pair. king keeps all five counts. "Row" is the sample with the higher index.
enum Counter : int {
  dosage_products = 0,
  shared_calls = 0,
  both_heterozygous,
  row_heterozygous,
  column_heterozygous,
  opposite_homozygous
};

BITKIN_INLINE constexpr int num_counters(GrmMethod method) { return method == GrmMethod::king ? 5 : 1; }

/// The calls of a sample that differ from the major homozygote. See simd/rare_kinship.hpp.
struct ListedCalls {
  std::int32_t missing;
  std::int32_t heterozygous;
  std::int32_t homozygous;
};

/// The counters, D and u for the lower triangle in a panel's `rows`. Both dimensions are padded to whole blocks.
struct PanelSums {
  Range rows;
  std::int32_t* counters = nullptr;
  /// D and u. Only the centered methods use them.
  Fixed* missing_terms = nullptr;
  Fixed* sample_terms = nullptr;
  /// For gcta and plink: each sample's part of the bound in diagonal_bound.hpp.
  Fixed* heavy_squares = nullptr;
  /// For king, or null: each sample's calls at the variants whose pairs were counted from lists of those calls.
  ListedCalls* listed_calls = nullptr;
  /// Whether D(j,i) has been added to D(i,j) in the lower triangle.
  bool is_folded = false;
  /// After screening, a bit for each cell that says whether its sums are valid. Otherwise null.
  std::uint32_t const* candidates = nullptr;
  /// For dosages: each cell's whole sum, which replaces C, D and u. Otherwise null.
  double* dosage_sums = nullptr;

  BITKIN_INLINE Index width() const { return round_up(rows.end, block_side); }
  BITKIN_INLINE Index height() const { return round_up(rows.size(), block_side); }
  BITKIN_INLINE Index num_cells() const { return height() * width(); }
  /// D is stored as the panel's own rows, followed by the rows of all earlier samples over the panel's columns.
  BITKIN_INLINE Index num_missing_terms() const { return height() * (width() + rows.begin); }

  BITKIN_INLINE Index cell(Index i, Index j) const { return (i - rows.begin) * width() + j; }
  BITKIN_INLINE bool is_valid(Index i, Index j) const {
    return candidates == nullptr || (candidates[cell(i, j) / 32] >> j % 32 & 1U) != 0;
  }
  BITKIN_INLINE std::int32_t& counter(int which, Index i, Index j) const {
    return counters[which * num_cells() + cell(i, j)];
  }

  BITKIN_INLINE Fixed& missing_term(Index i, Index j) const {
    return missing_terms[i >= rows.begin ? cell(i, j) : num_cells() + i * height() + (j - rows.begin)];
  }
};

/// A weighted C has no array of its own and is accumulated in D. This returns the addend to D(i,j) for a part of C(i,j)
/// equal to `value` x 2^shift: half of it on the diagonal, where D counts twice, and nothing above the diagonal.
BITKIN_INLINE Fixed weighted_addend(std::int32_t value, int shift, Index below_diagonal) {
  static_assert(fine_low_bit > 0, "the half must be whole");
  return below_diagonal < 0 ? 0 : static_cast<Fixed>(Index{value}) << (below_diagonal == 0 ? shift - 1 : shift);
}

/// Any rectangle of the result.
struct Block {
  Range rows;
  Range columns;
};

/// The two parts of D that a band (a range of adjacent rows) of the lower triangle needs.
struct MissingBlocks {
  explicit MissingBlocks(Range band) : parts{{band, {0, band.end}}, {{0, band.begin}, band}} {}
  Block parts[2];  // NOLINT(modernize-use-default-member-init): it depends on the band
};

/// An explicit NaN, because 0 / 0 has a different bit pattern on a GPU than on a CPU.
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Turns sums into results. Samples i and j are in the lower triangle: j <= i.
struct Scaling {
  GrmMethod method = GrmMethod::raw;
  bool has_missing_terms = false;
  int fraction_bits = 0;
  Fixed squares = 0;
  double divisor = 1;
  /// The number of variants that count for every pair.
  std::int32_t complete = 0;

  /// N for this pair.
  BITKIN_INLINE std::int32_t count(PanelSums const& sums, Index i, Index j) const {
    if (!counts_pair_by_pair(method)) return complete;
    std::int32_t const missing = method == GrmMethod::king ? listed(sums, i).missing + listed(sums, j).missing : 0;
    return complete + sums.counter(shared_calls, i, j) - missing;
  }

  /// The entry of Z W Z' in fixed point, without the C of an unweighted method.
  BITKIN_INLINE Fixed centered_sum(PanelSums const& sums, Index i, Index j) const {
    Fixed const total = squares - sums.sample_terms[i] - sums.sample_terms[j];
    if (!has_missing_terms) return total;
    return total + sums.missing_terms[sums.cell(i, j)] + (sums.is_folded ? 0 : sums.missing_term(j, i));
  }

  BITKIN_INLINE double value(PanelSums const& sums, Index i, Index j) const {
    if (method == GrmMethod::king) return kinship(sums, i, j);
    double const total = sums.dosage_sums != nullptr ? sums.dosage_sums[sums.cell(i, j)] : sum_of_calls(sums, i, j);
    if (!is_weighted(method)) return method == GrmMethod::raw ? total : total / divisor;
    std::int32_t const shared = count(sums, i, j);
    if (shared == 0) return method == GrmMethod::plink ? not_a_number : 0;
    return total / (divisor * shared);
  }

  BITKIN_INLINE GrmPair pair(PanelSums const& sums, Index i, Index j, double entry) const {
    bool const king = method == GrmMethod::king;
    return {static_cast<std::int32_t>(i),
            static_cast<std::int32_t>(j),
            entry,
            count(sums, i, j),
            king ? sums.counter(both_heterozygous, i, j) : 0,
            king ? opposite(sums, i, j) : 0};
  }

 private:
  BITKIN_INLINE double sum_of_calls(PanelSums const& sums, Index i, Index j) const {
    if (method == GrmMethod::raw) return sums.counter(dosage_products, i, j);
    Fixed total = centered_sum(sums, i, j);
    if (!is_weighted(method)) total += static_cast<Fixed>(sums.counter(dosage_products, i, j)) << fraction_bits;
    return static_cast<double>(static_cast<long long>(total));
  }

  static BITKIN_INLINE ListedCalls listed(PanelSums const& sums, Index sample) {
    return sums.listed_calls == nullptr ? ListedCalls{} : sums.listed_calls[sample];
  }

  static BITKIN_INLINE std::int32_t opposite(PanelSums const& sums, Index i, Index j) {
    return sums.counter(opposite_homozygous, i, j) + listed(sums, i).homozygous + listed(sums, j).homozygous;
  }

  static BITKIN_INLINE double kinship(PanelSums const& sums, Index i, Index j) {
    if (i == j) return 0.5;
    Index const of_row = sums.counter(row_heterozygous, i, j) + listed(sums, i).heterozygous;
    Index const of_column = sums.counter(column_heterozygous, i, j) + listed(sums, j).heterozygous;
    // The sum of (x - x')^2.
    Index const distance =
        4 * Index{opposite(sums, i, j)} + of_row + of_column - 2 * Index{sums.counter(both_heterozygous, i, j)};
    Index const fewer = min(of_row, of_column);
    if (fewer == 0) return distance == 0 ? not_a_number : -infinity;
    return 0.5 - static_cast<double>(distance) / static_cast<double>(4 * fewer);
  }
};

/// Describes the memory into which results are written.
struct Destination {
  void* data = nullptr;
  bool is_float = false;
  /// 0 for a packed lower triangle, which ignores what lies above the diagonal.
  Index stride = 0;
  Index first_row = 0;
  Index first_column = 0;
  /// N in the same layout, or null.
  std::int32_t* counts = nullptr;

  /// The layout of one tile: its doubles, followed by its counts if it has any.
  static Destination of_tile(void* data, Block const& tile, bool with_counts) {
    double* const end = static_cast<double*>(data) + tile.rows.size() * tile.columns.size();
    return {data,
            false,
            tile.columns.size(),
            tile.rows.begin,
            tile.columns.begin,
            with_counts ? reinterpret_cast<std::int32_t*>(end) : nullptr};
  }

  BITKIN_INLINE bool holds(Index row, Index column) const { return stride != 0 || column <= row; }

  BITKIN_INLINE Index position(Index row, Index column) const {
    return (stride == 0 ? triangle_size(row) : (row - first_row) * stride) + (column - first_column);
  }

  BITKIN_INLINE void write(PanelSums const& sums, Scaling const& scaling, Index row, Index column) const {
    Index const i = max(row, column);
    Index const j = min(row, column);
    double const value = scaling.value(sums, i, j);
    if (is_float) {
      static_cast<float*>(data)[position(row, column)] = static_cast<float>(value);
    } else {
      static_cast<double*>(data)[position(row, column)] = value;
    }
    if (counts != nullptr) counts[position(row, column)] = scaling.count(sums, i, j);
  }
};

}  // namespace bitkin::grm_detail
