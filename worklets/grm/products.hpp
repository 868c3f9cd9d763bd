#pragma once

// Each method as products of 1-bit planes. For allele counts,
//
//   x x' = 2 (carrier & carrier' + homozygous & homozygous') - heterozygous & heterozygous'

#include "worklets/grm/arithmetic.hpp"

#include <bitkin/worklets/genotype/device.hpp>

#include <algorithm>
#include <vector>

namespace bitkin::grm_detail {

/// Passed instead of a plane to select the dosages.
inline constexpr int all_dosages = -1;

/// The planes that a kernel needs for the square of `plane`.
inline PlaneSet planes_of(int plane, GrmKernel kernel) {
  if (plane != all_dosages) return {plane, 1};
  return kernel == GrmKernel::int8 ? PlaneSet{even_dosage_plane, 2} : PlaneSet{carrier_plane, 3};
}

/// The planes that are stored for a whole chunk. Each round builds its own planes.
inline PlaneSet planes_of(GrmMethod method, GrmKernel kernel) {
  PlaneSet const dosages = planes_of(all_dosages, kernel);
  if (method == GrmMethod::raw) return dosages;
  if (method == GrmMethod::king) return {homozygous_plane, max_planes};
  if (is_weighted(method)) return {missing_plane, 1};
  return {std::min<int>(dosages.first, missing_plane), dosages.count + 1};
}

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

  bool is_of_dosages() const { return first.row_plane == carrier_plane || first.row_plane == even_dosage_plane; }
};

/// The product of a plane, or of the dosages, with itself.
inline Product square_of(int plane, GrmKernel kernel) {
  if (plane != all_dosages) return {shared_calls, 1, {plane, plane}};
  if (kernel == GrmKernel::int8)
    return {dosage_products, 2, {even_dosage_plane, even_dosage_plane}, {odd_dosage_plane, odd_dosage_plane}};
  return {dosage_products,
          3,
          {carrier_plane, carrier_plane},
          {homozygous_plane, homozygous_plane, -2},
          {heterozygous_plane, heterozygous_plane, -1}};
}

/// The products over all variants of a chunk. gcta and plink have none, because they compute theirs in rounds.
inline std::vector<Product> products_of(GrmMethod method, GrmKernel kernel) {
  if (is_weighted(method)) return {};
  if (method != GrmMethod::king) return {square_of(all_dosages, kernel)};
  return {square_of(called_plane, kernel),
          {both_heterozygous, 1, {heterozygous_plane, heterozygous_plane}},
          {row_heterozygous, 1, {heterozygous_plane, called_plane}},
          {column_heterozygous, 1, {called_plane, heterozygous_plane}},
          {opposite_homozygous, 2, {homozygous_plane, noncarrier_plane}, {noncarrier_plane, homozygous_plane}}};
}

/// The products in the first pass of screening.
inline std::vector<Product> screening_products_of(GrmMethod method, GrmKernel kernel) {
  std::vector<Product> some;
  for (Product const& product : products_of(method, kernel)) {
    if (product.counter == both_heterozygous || product.counter == opposite_homozygous) some.push_back(product);
  }
  return some;
}

/// A run is a range of a round's list whose variants share one odd factor. It begins where the previous run ends.
struct Run {
  std::int32_t end = 0;
  std::int32_t factor = 1;
  /// The inverse of the factor modulo 2^32.
  std::uint32_t inverse = 1;
};

/// One product over a part of the engine's sorted list of the chunk's variants.
struct Round {
  /// The position in that list at which the first run begins.
  Index first = 0;
  Run const* runs = nullptr;
  int num_runs = 0;
  /// The plane that is multiplied by itself, or all_dosages.
  int plane = all_dosages;
  /// 0 for a count of shared calls. Otherwise the round adds 2^shift times its result to D.
  int shift = 0;

  Index size() const { return runs[num_runs - 1].end; }
};

}  // namespace bitkin::grm_detail
