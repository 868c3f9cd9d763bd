#pragma once

#include <bitkin/core/detail/genotype_blocks.hpp>

#include <type_traits>

namespace bitkin {

/// Genotypes of n samples at m variants, two bits each. Copies share their data, as Views do.
///
/// A block is a rank-2 View that `space` can access, with a row for each of its variants or samples. Blocks may be set
/// in any order and overwrite earlier values. Work is enqueued on `space`; set_variants and set_samples first wait for
/// their validation of the calls. A function that throws changes nothing.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class GenotypeMatrix {
 public:
  using Packed = Kokkos::View<std::uint8_t**, Kokkos::LayoutRight, MemorySpace>;

  GenotypeMatrix() = default;

  /// Every call starts out missing.
  template <class Space>
  GenotypeMatrix(Space const& space, Index num_samples, Index num_variants) : num_samples_(num_samples) {
    constexpr Index max_genotypes = Index{1} << 56;
    if (num_samples < 0 || num_variants < 0 || num_samples > max_genotypes / max(num_variants, 1)) {
      throw InputError("GenotypeMatrix: cannot hold {} samples x {} variants", num_samples, num_variants);
    }
    packed_ = Packed(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::genotypes"), num_variants,
                     row_pitch(num_samples));
    Kokkos::deep_copy(space, packed_, std::uint8_t{0x55});
  }

  /// Copies the genotypes and allele frequencies of a source on the host, such as a file. Returns when the source has
  /// been read.
  template <class Space>
  GenotypeMatrix(Space const& space, GenotypeSource const& source)
      : GenotypeMatrix(space, source.num_samples, source.num_variants) {
    static_assert(can_access<Space, MemorySpace>, "the execution space must be able to reach the matrix");
    detail::copy_rows(space, source, packed_.data());
    frequencies_ = source.frequencies;
  }

  Index num_samples() const { return num_samples_; }
  Index num_variants() const { return static_cast<Index>(packed_.extent(0)); }

  /// One row per variant, coded as in a .bed file and padded to row_pitch(num_samples()) bytes.
  Packed const& packed() const { return packed_; }

  /// Valid while this matrix or a copy of it lives.
  GenotypeSource source() const {
    return {num_samples(), num_variants(), packed_.data(), !host_can_access<MemorySpace>, {}, frequencies_};
  }

  /// calls(v, s) is 0, 1, 2 or missing_call, for variant first + v.
  template <class Space, class Calls>
  void set_variants(Space const& space, Index first, Calls const& calls) const {
    set_calls<true>(space, calls, place<Space>("set_variants", true, first, calls, num_samples()));
  }

  /// calls(s, v) is 0, 1, 2 or missing_call, for sample first + s.
  template <class Space, class Calls>
  void set_samples(Space const& space, Index first, Calls const& calls) const {
    set_calls<false>(space, calls, place<Space>("set_samples", false, first, calls, num_variants()));
  }

  /// Row v of `bytes` is variant first + v as a variant-major .bed file holds it.
  template <class Space, class Bytes>
  void set_packed_variants(Space const& space, Index first, Bytes const& bytes) const {
    set_bytes<true>(space, bytes, place<Space>("set_packed_variants", true, first, bytes, bed_bytes(num_samples())));
  }

  /// Row s of `bytes` is sample first + s as a sample-major .bed file holds it.
  template <class Space, class Bytes>
  void set_packed_samples(Space const& space, Index first, Bytes const& bytes) const {
    set_bytes<false>(space, bytes, place<Space>("set_packed_samples", false, first, bytes, bed_bytes(num_variants())));
  }

  /// The reverse of set_variants.
  template <class Space, class Calls>
  void get_variants(Space const& space, Index first, Calls const& calls) const {
    Place const at = place<Space>("get_variants", true, first, calls, num_samples());
    detail::load_calls(space, packed_, detail::OrientedBlock<Calls, true>{calls}, at.variants, at.samples);
  }

  /// The reverse of set_samples.
  template <class Space, class Calls>
  void get_samples(Space const& space, Index first, Calls const& calls) const {
    Place const at = place<Space>("get_samples", false, first, calls, num_variants());
    detail::load_calls(space, packed_, detail::OrientedBlock<Calls, false>{calls}, at.variants, at.samples);
  }

 private:
  struct Place {
    Range variants;
    Range samples;
  };

  template <class Space, class Block>
  Place place(char const* function, bool rows_are_variants, Index first, Block const& block, Index columns) const {
    static_assert(static_cast<int>(Block::rank) == 2 && std::is_integral_v<typename Block::value_type>,
                  "a block is a rank-2 View of integers");
    static_assert(can_access<Space, MemorySpace> && can_access<Space, typename Block::memory_space>,
                  "the execution space must be able to reach both the matrix and the block");
    auto const rows = static_cast<Index>(block.extent(0));
    Index const limit = rows_are_variants ? num_variants() : num_samples();
    if (static_cast<Index>(block.extent(1)) != columns) {
      throw InputError("GenotypeMatrix::{}: the block has {} columns; expected {}", function, block.extent(1), columns);
    }
    if (first < 0 || first > limit - rows) {
      throw InputError("GenotypeMatrix::{}: {} rows from {} on do not fit the {}{}", function, rows, first, limit,
                       rows_are_variants ? " variants" : " samples");
    }
    Range const covered{first, first + rows};
    return rows_are_variants ? Place{covered, {0, num_samples()}} : Place{{0, num_variants()}, covered};
  }

  template <bool RowsAreVariants, class Space, class Calls>
  void set_calls(Space const& space, Calls const& calls, Place const& at) const {
    detail::CodesOfCalls<Calls, RowsAreVariants> const codes{{calls}};
    detail::require_calls(space, codes, at.variants, at.samples);
    detail::store_codes(space, packed_, codes, at.variants, at.samples);
  }

  template <bool RowsAreVariants, class Space, class Bytes>
  void set_bytes(Space const& space, Bytes const& bytes, Place const& at) const {
    static_assert(sizeof(typename Bytes::value_type) == 1, "packed genotypes come as a View of bytes");
    detail::store_codes(space, packed_, detail::CodesOfBytes<Bytes, RowsAreVariants>{bytes}, at.variants, at.samples);
  }

  Packed packed_;
  Index num_samples_ = 0;
  std::shared_ptr<AlleleFrequencies const> frequencies_;
};

template <class Space>
GenotypeMatrix(Space const&, GenotypeSource const&) -> GenotypeMatrix<typename Space::memory_space>;

}  // namespace bitkin
