#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/core/invoker.hpp>

#include <type_traits>

namespace bitkin {
namespace detail {

/// A rank-2 View read as (variant, sample), whichever of the two its rows are.
template <class View, bool RowsAreVariants>
struct OrientedBlock {
  View view;

  KOKKOS_FUNCTION decltype(auto) at(Index variant, Index sample) const {
    return RowsAreVariants ? view(variant, sample) : view(sample, variant);
  }
};

/// Codes from a block of allele counts.
template <class View, bool RowsAreVariants>
struct CodesOfCalls : OrientedBlock<View, RowsAreVariants> {
  KOKKOS_FUNCTION std::uint32_t operator()(Index variant, Index sample) const {
    return code_of_call(static_cast<int>(this->at(variant, sample)));
  }
};

/// Codes from a block of .bed bytes.
template <class View, bool RowsAreVariants>
struct CodesOfBytes {
  View view;

  KOKKOS_FUNCTION std::uint32_t operator()(Index variant, Index sample) const {
    Index const row = RowsAreVariants ? variant : sample;
    Index const position = RowsAreVariants ? sample : variant;
    return code_at(static_cast<std::uint8_t>(view(row, position / 4)), position);
  }
};

template <class Value>
KOKKOS_INLINE_FUNCTION bool is_call(Value value) {
  if constexpr (std::is_signed_v<Value>) {
    return value >= missing_call && value <= 2;
  } else {
    return value <= 2;
  }
}

/// Finds the first value of a block, counted by rows of `width`, that is not a call.
template <class Block>
struct FindBadCall {
  static constexpr char const* label = "bitkin::genotypes::check_calls";
  using Signature = void(FieldIn, Reduction);
  Block block;
  Index width;

  KOKKOS_FUNCTION void operator()(Index i, Index& first) const {
    if (!is_call(block.at(i / width, i % width))) first = smaller(first, i);
  }
};

template <class Block>
struct FetchCall {
  static constexpr char const* label = "bitkin::genotypes::fetch_bad_call";
  using Signature = void(FieldIn, FieldOut);
  using Value = decltype(+std::declval<Block const&>().at(0, 0));
  Block block;
  Index width;

  KOKKOS_FUNCTION void operator()(Index i, Value& value) const { value = +block.at(i / width, i % width); }
};

/// Throws unless every value of the block, whose corner is (first_variant, first_sample), is a call.
template <class Space, class Block>
void require_calls(Space const& space, Block const& block, Range variants, Range samples) {
  Invoker const invoke(space);
  Index const width = samples.size();
  Index const count = variants.size() * width;
  Index first_bad = count;
  invoke(FindBadCall<Block>{block, width}, counting_array(count), Kokkos::Min<Index>(first_bad));
  if (first_bad >= count) return;
  ArrayHandle<typename FetchCall<Block>::Value> const value;
  invoke(FetchCall<Block>{block, width}, constant_array(1, first_bad), value);
  throw InputError(concat("GenotypeMatrix: sample ", samples.begin + first_bad % width, ", variant ",
                          variants.begin + first_bad / width, " (counted from 0) has the value ",
                          value.read_portal()[0], "; expected 0, 1, 2 or bitkin::missing_call (-1)"));
}

/// A call owns a byte, so blocks that start or end inside one need no atomics.
template <class Codes>
struct StoreCodes {
  static constexpr char const* label = "bitkin::genotypes::store";
  using Signature = void(FieldIn, WholeArrayInOut);
  Codes codes;
  Range variants;
  Range samples;

  KOKKOS_FUNCTION Index row_bytes() const { return bed_bytes(samples.end) - samples.begin / 4; }

  template <class Packed>
  KOKKOS_FUNCTION void operator()(Index i, Packed const& packed) const {
    Index const variant = i / row_bytes();
    Index const byte = samples.begin / 4 + i % row_bytes();
    std::uint32_t merged = packed(variants.begin + variant, byte);
    for (Index s = larger(4 * byte, samples.begin); s < smaller(4 * byte + 4, samples.end); ++s) {
      Index const shift = 2 * (s % 4);
      merged = (merged & ~(3U << shift)) | (codes(variant, s - samples.begin) << shift);
    }
    packed(variants.begin + variant, byte) = static_cast<std::uint8_t>(merged);
  }
};

template <class Space, class Packed, class Codes>
void store_codes(Space const& space, Packed const& packed, Codes const& codes, Range variants, Range samples) {
  StoreCodes<Codes> const store{codes, variants, samples};
  Invoker{space}(store, counting_array(variants.size() * store.row_bytes()), packed);
}

template <class Block>
struct LoadCalls {
  static constexpr char const* label = "bitkin::genotypes::load";
  using Signature = void(FieldIn, WholeArrayIn);
  using Value = std::decay_t<decltype(std::declval<Block const&>().at(0, 0))>;
  static_assert(std::is_signed_v<Value>, "calls are read into a signed type, since a missing one is -1");
  Block block;
  Range variants;
  Range samples;

  template <class Packed>
  KOKKOS_FUNCTION void operator()(Index i, Packed const& packed) const {
    Index const width = samples.size();
    Index const sample = samples.begin + i % width;
    block.at(i / width, i % width) =
        static_cast<Value>(call_of_code(code_at(packed(variants.begin + i / width, sample / 4), sample)));
  }
};

template <class Space, class Packed, class Block>
void load_calls(Space const& space, Packed const& packed, Block const& block, Range variants, Range samples) {
  Invoker{space}(LoadCalls<Block>{block, variants, samples}, counting_array(variants.size() * samples.size()), packed);
}

}  // namespace detail

/// Genotypes of n samples at m variants, two bits each. Copies share their data, as Views do.
///
/// A block is a rank-2 View that `space` can reach, with a row for each of its variants or samples. Blocks may come in
/// any order and overwrite what was there. Work is enqueued on `space`; only the check of integer calls waits for it.
/// A call that throws changes nothing.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class GenotypeMatrix {
 public:
  using Packed = Kokkos::View<std::uint8_t**, Kokkos::LayoutRight, MemorySpace>;

  GenotypeMatrix() = default;

  /// Every call starts out missing.
  template <class Space>
  GenotypeMatrix(Space const& space, Index num_samples, Index num_variants) : num_samples_(num_samples) {
    constexpr Index most_genotypes = Index{1} << 56;
    if (num_samples < 0 || num_variants < 0 || num_samples > most_genotypes / larger(num_variants, 1)) {
      throw InputError(concat("GenotypeMatrix: cannot hold ", num_samples, " samples x ", num_variants, " variants"));
    }
    packed_ = Packed(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::genotypes"), num_variants,
                     row_pitch(num_samples));
    Kokkos::deep_copy(space, packed_, std::uint8_t{0x55});
  }

  Index num_samples() const { return num_samples_; }
  Index num_variants() const { return static_cast<Index>(packed_.extent(0)); }

  /// A row a variant, coded as in a .bed file and padded to row_pitch(num_samples()) bytes.
  Packed const& packed() const { return packed_; }

  /// Valid while this matrix or a copy of it lives.
  GenotypeSource source() const {
    return {num_samples(), num_variants(), packed_.data(), !host_can_access<MemorySpace>, {}};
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
      throw InputError(
          concat("GenotypeMatrix::", function, ": the block has ", block.extent(1), " columns; expected ", columns));
    }
    if (first < 0 || first > limit - rows) {
      throw InputError(concat("GenotypeMatrix::", function, ": ", rows, " rows from ", first, " on do not fit the ",
                              limit, rows_are_variants ? " variants" : " samples"));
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
};

}  // namespace bitkin
