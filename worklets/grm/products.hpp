#pragma once

// Each method as products of 1-bit planes. For allele counts,
//
//   x x' = 2 (carrier & carrier' + homozygous & homozygous') - heterozygous & heterozygous'

#include "worklets/grm/arithmetic.hpp"

#include <vector>

namespace bitkin::grm_detail {

/// The planes that are stored for a whole chunk. Each round builds its own planes.
inline PlaneSet planes_of(GrmMethod method) {
  if (method == GrmMethod::raw) return dosage_planes;
  if (is_weighted(method)) return {missing_plane, 1};
  return {method == GrmMethod::king ? homozygous_plane : missing_plane, max_planes};
}

/// Adds the popcount of the AND of a row's plane and a column's plane, then multiplies the sum so far by `then_times`.
struct Term {
  int row_plane = 0;
  int column_plane = 0;
  int then_times = 1;
};

/// A sum over variants for each pair of samples, and the Counter that it is added to.
struct Product {
  int counter = 0;
  int num_terms = 1;
  // Not an array, because indexing one at run time would move the kernel's arguments to local memory.
  Term first;
  Term second;
  Term third;

  BITKIN_INLINE Term term(int number) const {
    auto const pick = [number](int a, int b, int c) { return number == 0 ? a : number == 1 ? b : c; };
    return {pick(first.row_plane, second.row_plane, third.row_plane),
            pick(first.column_plane, second.column_plane, third.column_plane),
            pick(first.then_times, second.then_times, third.then_times)};
  }

  bool is_of_dosages() const { return first.row_plane == carrier_plane; }
};

inline constexpr Product dosage_product{dosage_products,
                                        3,
                                        {carrier_plane, carrier_plane},
                                        {homozygous_plane, homozygous_plane, -2},
                                        {heterozygous_plane, heterozygous_plane, -1}};
inline constexpr Product called_product{shared_calls, 1, {called_plane, called_plane}};

/// The products over all variants of a chunk. gcta and plink have none, because they compute theirs in rounds.
inline std::vector<Product> products_of(GrmMethod method) {
  if (is_weighted(method)) return {};
  if (method != GrmMethod::king) return {dosage_product};
  return {called_product,
          {both_heterozygous, 1, {heterozygous_plane, heterozygous_plane}},
          {row_heterozygous, 1, {heterozygous_plane, called_plane}},
          {column_heterozygous, 1, {called_plane, heterozygous_plane}},
          {opposite_homozygous, 2, {homozygous_plane, noncarrier_plane}, {noncarrier_plane, homozygous_plane}}};
}

/// A run is a range of a round's list whose variants share one odd factor. It begins where the previous run ends.
struct Run {
  std::int32_t end = 0;
  std::int32_t factor = 1;
  /// The inverse of the factor modulo 2^32.
  std::uint32_t inverse = 1;
};

/// One product over a list of the chunk's variants.
struct Round {
  std::int32_t const* variants = nullptr;
  Run const* runs = nullptr;
  int num_runs = 0;
  /// 0 for a count of shared calls. Otherwise the round multiplies dosages, and adds 2^shift times its result to C.
  int shift = 0;

  Index size() const { return runs[num_runs - 1].end; }
  Product product() const { return shift == 0 ? called_product : dosage_product; }
  PlaneSet planes() const { return shift == 0 ? PlaneSet{called_plane, 1} : dosage_planes; }
};

}  // namespace bitkin::grm_detail
