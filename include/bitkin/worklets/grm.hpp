#pragma once

// Genomic relationship matrices. See docs/library.md.

#include <bitkin/core/genotype_matrix.hpp>
#include <bitkin/worklets/grm/compute.hpp>

namespace bitkin {

/// An output into a View of double or float: the packed lower triangle for rank 1, the full square for rank 2.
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
      throw InputError("grm: the result has {} elements; the triangle of {} samples has {}", rows, num_samples,
                       triangle_size(num_samples));
    }
    if (rows > 1 && result.stride(0) != 1) throw InputError("grm: the result's elements are not adjacent");
  } else {
    if (rows != num_samples || static_cast<Index>(result.extent(1)) != num_samples) {
      throw InputError("grm: the result is {} x {}; expected {} x {}", rows, result.extent(1), num_samples,
                       num_samples);
    }
    // The matrix is symmetric, so either layout can be written as if it were row-major.
    auto const down = static_cast<Index>(result.stride(0));
    auto const across = static_cast<Index>(result.stride(1));
    if (rows > 1 && min(down, across) != 1) throw InputError("grm: the result is contiguous in neither direction");
    output.layout = GrmLayout::square;
    output.stride = max(down, across);
  }
  return output;
}

/// The same, and N goes into a View of int32_t that has the shape and layout of `result`.
template <class View, class Counts>
GrmOutput grm_into(View const& result, Counts const& counts, Index num_samples) {
  static_assert(std::is_same_v<typename Counts::value_type, std::int32_t>, "the counts are of int32_t");
  static_assert(int{Counts::rank} == int{View::rank} &&
                    std::is_same_v<typename Counts::memory_space, typename View::memory_space>,
                "the counts have the rank and the memory space of the result");
  for (int side = 0; side < int{View::rank}; ++side) {
    if (counts.extent(side) != result.extent(side) || (result.size() > 1 && counts.stride(side) != result.stride(side)))
      throw InputError("grm: the counts differ from the result in shape or layout");
  }
  GrmOutput output = grm_into(result, num_samples);
  output.counts = counts.data();
  return output;
}

namespace grm_detail {
inline GenotypeSource const& source_of(GenotypeSource const& genotypes) { return genotypes; }

template <class MemorySpace>
GenotypeSource source_of(GenotypeMatrix<MemorySpace> const& genotypes) {
  return genotypes.source();
}
}  // namespace grm_detail

template <class MemorySpace>
GrmSummary grm(AnySpace const& space, GenotypeMatrix<MemorySpace> const& genotypes, GrmOutput const& output,
               GrmOptions const& options = {}) {
  return grm(space, genotypes.source(), output, options);
}

/// Computes the matrix of a GenotypeMatrix or a GenotypeSource into a View, laid out as grm_into describes.
template <class Genotypes, class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
GrmSummary grm(AnySpace const& space, Genotypes const& genotypes, View const& result, GrmOptions const& options = {}) {
  GenotypeSource const& source = grm_detail::source_of(genotypes);
  return grm(space, source, grm_into(result, source.num_samples), options);
}

/// The square matrix of a GenotypeMatrix or a GenotypeSource, as a new View in the memory of `space`.
template <class Scalar = double, class Space, class Genotypes>
Kokkos::View<Scalar**, Kokkos::LayoutRight, typename Space::memory_space> dense_grm(Space const& space,
                                                                                    Genotypes const& genotypes,
                                                                                    GrmOptions const& options = {},
                                                                                    GrmSummary* summary = nullptr) {
  GenotypeSource const& source = grm_detail::source_of(genotypes);
  Index const n = source.num_samples;
  if (options.rows.begin > 0 || options.rows.end < n)
    throw InputError("dense_grm: it computes all rows; for some of them, pass a View to grm");
  detail::require_memory(space, static_cast<double>(n) * static_cast<double>(n) * sizeof(Scalar),
                         fmt::format("dense_grm: {} samples", n));
  Kokkos::View<Scalar**, Kokkos::LayoutRight, typename Space::memory_space> result(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::grm::result"), n, n);
  GrmSummary found = grm(space, source, result, options);
  if (summary != nullptr) *summary = std::move(found);
  return result;
}

}  // namespace bitkin
