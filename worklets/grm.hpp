#pragma once

// Genomic relationship matrices. See docs/relationship-matrices.md.

#include <bitkin/core/genotype_matrix.hpp>
#include <bitkin/core/limits.hpp>
#include <bitkin/worklets/grm/types.hpp>

namespace bitkin {

/// Computes the relationship matrix of `genotypes` into `output` and returns when it is complete.
///
/// Work already enqueued on `space` is waited for. With a host space the product still runs on a GPU if
/// there is one; `options.device` decides. Throws InputError or DeviceError; the output is then unspecified.
/// Compiled for every execution space that Kokkos has enabled.
template <class Space>
GrmSummary grm(Space const& space, GenotypeSource const& genotypes, GrmOutput const& output, GrmOptions const& options);

/// What grm would do with these arguments. Throws what it would throw before it starts.
template <class Space>
GrmPlan plan_grm(Space const& space, GenotypeSource const& genotypes, GrmOutput const& output,
                 GrmOptions const& options);

/// The result into a View of double or float: of rank 1 for the lower triangle by rows, of rank 2 for the square.
template <class View>
GrmOutput grm_into(View const& result, Index num_samples) {
  using Value = typename View::value_type;
  constexpr auto rank = static_cast<int>(View::rank);
  static_assert(std::is_same_v<Value, double> || std::is_same_v<Value, float>, "the result is of double or float");
  static_assert(rank == 1 || rank == 2, "the result has rank 1 (a lower triangle) or rank 2 (a square)");

  GrmOutput output;
  output.num_samples = num_samples;
  output.data = result.data();
  output.is_float = std::is_same_v<Value, float>;
  output.on_device = !host_can_access<typename View::memory_space>;
  auto const rows = static_cast<Index>(result.extent(0));
  if constexpr (rank == 1) {
    if (rows != triangle_size(num_samples)) {
      throw InputError(concat("grm: the result has ", rows, " elements; the triangle of ", num_samples, " samples has ",
                              triangle_size(num_samples)));
    }
    if (rows > 1 && result.stride(0) != 1) throw InputError("grm: the result's elements are not adjacent");
  } else {
    if (rows != num_samples || static_cast<Index>(result.extent(1)) != num_samples) {
      throw InputError(
          concat("grm: the result is ", rows, " x ", result.extent(1), "; expected ", num_samples, " x ", num_samples));
    }
    // The matrix is symmetric, so rows and columns may trade places.
    auto const down = static_cast<Index>(result.stride(0));
    auto const across = static_cast<Index>(result.stride(1));
    if (rows > 1 && smaller(down, across) != 1) throw InputError("grm: the result is contiguous in neither direction");
    output.layout = GrmLayout::square;
    output.stride = larger(down, across);
  }
  return output;
}

/// grm of a GenotypeMatrix into a View (see grm_into), or to the callback of grm_tiles.
template <class Space, class MemorySpace, class Result>
GrmSummary grm(Space const& space, GenotypeMatrix<MemorySpace> const& genotypes, Result const& result,
               GrmOptions const& options) {
  if constexpr (std::is_same_v<Result, GrmOutput>) {
    return grm(space, genotypes.source(), result, options);
  } else {
    return grm(space, genotypes.source(), grm_into(result, genotypes.num_samples()), options);
  }
}

}  // namespace bitkin
