#pragma once

// What subsetting and counting share to visit the rows of a source on the host.

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_source.hpp>

#include <vector>

namespace bitkin::detail {

inline constexpr Index word_samples = 32;

inline void require_host(GenotypeSource const& source, char const* function) {
  if (source.on_device) throw InputError("{}: the genotypes are in device memory", function);
}

inline void require_flags(GenotypeSource const& source, std::vector<bool> const& flags, char const* function) {
  require_host(source, function);
  if (static_cast<Index>(flags.size()) != source.num_samples) {
    throw InputError("{}: there are {} flags for {} samples", function, flags.size(), source.num_samples);
  }
}

/// A mask with both bits set for each sample whose flag is true.
inline std::vector<std::uint64_t> mask_of(GenotypeSource const& source, std::vector<bool> const& flags,
                                          char const* function) {
  require_flags(source, flags, function);
  std::vector<std::uint64_t> mask(ceil_div(source.num_samples, word_samples));
  for (Index s = 0; s < source.num_samples; ++s) {
    if (flags[s]) mask[s / word_samples] |= std::uint64_t{3} << 2 * (s % word_samples);
  }
  return mask;
}

/// Calls visit(variant, its row as words) for each of these variants.
template <class Visit>
void for_each_row(GenotypeSource const& source, Range variants, Visit const& visit) {
  Index const height = min(variants_per_tile(source), variants.size());
  Index const words = source.pitch() / Index{sizeof(std::uint64_t)};
  std::vector<std::uint64_t> rows(height * words);
  for (Index first = variants.begin; first < variants.end; first += height) {
    Range const some{first, min(first + height, variants.end)};
    read_rows(source, some, reinterpret_cast<std::uint8_t*>(rows.data()));
    for (Index v = some.begin; v < some.end; ++v) visit(v, rows.data() + (v - first) * words);
  }
}

/// Calls visit(variant, its dosages) for each of these variants.
template <class Visit>
void for_each_dosage_row(GenotypeSource const& source, Range variants, Visit const& visit) {
  Index const height = min(variants_per_dosage_tile(source), variants.size());
  std::vector<float> rows(height * source.num_samples);
  for (Index first = variants.begin; first < variants.end; first += height) {
    Range const some{first, min(first + height, variants.end)};
    read_dosage_rows(source, some, rows.data());
    for (Index v = some.begin; v < some.end; ++v) visit(v, rows.data() + (v - first) * source.num_samples);
  }
}

/// The positions of the flags that are true.
inline std::vector<std::int32_t> indices_of(std::vector<bool> const& flags) {
  std::vector<std::int32_t> indices;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i]) indices.push_back(static_cast<std::int32_t>(i));
  }
  return indices;
}

}  // namespace bitkin::detail
