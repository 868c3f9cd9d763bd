#pragma once

// Products of packed genotypes with dense blocks. See docs/products.md.

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/genotype_matrix.hpp>
#include <bitkin/worklets/product/types.hpp>

#include <memory>

namespace bitkin {

namespace product_detail {

class Engine;

inline DenseBlock const& block_of(DenseBlock const& block) { return block; }

template <class View>
DenseBlock block_of(View const& view) {
  using Value = typename View::non_const_value_type;
  constexpr auto rank = static_cast<int>(View::rank);
  static_assert(std::is_same_v<Value, double> || std::is_same_v<Value, float>, "a block is a View of double or float");
  static_assert(rank == 1 || rank == 2, "a block is a View of rank 1 or 2");
  return {view.data(),
          std::is_same_v<Value, float>,
          static_cast<Index>(view.extent(0)),
          rank == 1 ? 1 : static_cast<Index>(view.extent(rank - 1)),
          static_cast<Index>(view.stride(0)),
          static_cast<Index>(view.stride(rank - 1)),
          !host_can_access<typename View::memory_space>};
}

}  // namespace product_detail

/// Returns the plan that an operator would follow, or throws what its constructor would throw before it allocates.
ProductPlan plan_product(AnySpace const& space, GenotypeSource const& genotypes, ProductOptions const& options = {});

/// The samples x variants matrix Z, which multiplies dense blocks without being unpacked.
///
/// An entry's error is at most 1e-10 x the norm of its row of the operator x the norm of its column of B, plus the
/// rounding of the output. From hard calls, every kernel gives the same bytes. A column of B that has a NaN or an
/// infinity gives a column of NaN. Copies of an operator share its memory, and only one call may use it at a time.
class GenotypeOperator {
 public:
  /// Takes one pass over the genotypes, which must stay valid and unchanged for as long as the operator is used. With a
  /// host space the products still run on a GPU if there is one, unless `options.device` says otherwise.
  GenotypeOperator(AnySpace const& space, GenotypeSource const& genotypes, ProductOptions const& options = {});

  /// The operator keeps the matrix alive.
  template <class MemorySpace>
  GenotypeOperator(AnySpace const& space, GenotypeMatrix<MemorySpace> const& genotypes,
                   ProductOptions const& options = {})
      : GenotypeOperator(space, genotypes.source(), options) {
    owner_ = std::make_shared<GenotypeMatrix<MemorySpace>>(genotypes);
  }

  Index num_samples() const { return num_samples_; }
  Index num_variants() const { return static_cast<Index>(summary().frequencies.size()); }
  ProductSummary const& summary() const;

  // B and C are Views of rank 1 or 2 with any strides, or DenseBlocks. They may be in host memory, or on the GPU that
  // computes. Each call waits for the work on the operator's space, and returns when C is complete. With beta = 0, C
  // is not read.

  /// C = alpha Z B + beta C.
  template <class B, class C>
  void multiply(double alpha, B const& b, double beta, C const& c) const {
    apply(product_detail::Product::plain, alpha, b, beta, c);
  }

  /// C = alpha Z' B + beta C.
  template <class B, class C>
  void multiply_transposed(double alpha, B const& b, double beta, C const& c) const {
    apply(product_detail::Product::transposed, alpha, b, beta, c);
  }

  /// C = alpha G B + beta C. B and C may be the same.
  template <class B, class C>
  void multiply_grm(double alpha, B const& b, double beta, C const& c) const {
    apply(product_detail::Product::grm, alpha, b, beta, c);
  }

 private:
  template <class B, class C>
  void apply(product_detail::Product product, double alpha, B const& b, double beta, C const& c) const {
    if constexpr (Kokkos::is_view<C>::value) static_assert(!std::is_const_v<typename C::value_type>, "C is written");
    run(product, alpha, product_detail::block_of(b), beta, product_detail::block_of(c));
  }

  void run(product_detail::Product product, double alpha, DenseBlock const& b, double beta, DenseBlock const& c) const;

  AnySpace space_;
  Index num_samples_;
  std::shared_ptr<void> owner_;
  std::shared_ptr<product_detail::Engine> engine_;
};

}  // namespace bitkin
