#pragma once

// The kernels with which a GenotypeMatrix stores and loads blocks of calls.

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/core/invoker.hpp>

namespace bitkin::detail {

/// Copies all rows of a source on the host to memory that `space` can access, and waits for `space`.
void copy_rows(AnySpace const& space, GenotypeSource const& source, std::uint8_t* rows);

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

/// Finds the row-major index of the first value in a block that is not a valid call.
template <class Block>
struct FindBadCall {
  static constexpr char const* label = "bitkin::genotypes::check_calls";
  using Signature = void(FieldIn, Reduction);
  Block block;
  Index width;

  KOKKOS_FUNCTION void operator()(Index i, Index& first) const {
    if (!is_call(block.at(i / width, i % width))) first = min(first, i);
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

/// Throws unless every value of the block, which covers `variants` and `samples`, is a valid call.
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
  throw InputError(
      "GenotypeMatrix: sample {}, variant {} (counted from 0) has the value {}; expected 0, 1, 2 or "
      "bitkin::missing_call (-1)",
      samples.begin + first_bad % width, variants.begin + first_bad / width, value.read_portal()[0]);
}

/// Each invocation writes one whole byte, so blocks that start or end inside a byte need no atomics.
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
    for (Index s = max(4 * byte, samples.begin); s < min(4 * byte + 4, samples.end); ++s) {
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

}  // namespace bitkin::detail
