#pragma once

#include <bitkin/core/genotype_source.hpp>

#include <istream>
#include <string_view>

namespace bitkin::io {

/// The checksum of bytes that lie at `offset` in a file. Those of the file's pieces add up to that of the whole,
/// however it is cut, so threads and ranks can write in any order. Zeros add nothing: keep the length beside it.
///
/// It is the sum of the file's aligned 32-bit words, each times a number of its place, modulo 2^64. That always shows
/// a change in one word, and misses other accidents about once in 2^32. It is no defence against forgery.
std::uint64_t checksum_at(Index offset, void const* data, Index bytes);

inline std::uint64_t checksum_of(std::string_view bytes) {
  return checksum_at(0, bytes.data(), static_cast<Index>(bytes.size()));
}

/// Of the next bytes of a file that is at its beginning. The stream fails if it has fewer.
std::uint64_t checksum_of(std::istream& file, Index bytes);

/// Of a source on the host, without the rows' padding, on up to `threads` cores (0: all).
std::uint64_t checksum_of(GenotypeSource const& genotypes, int threads);

}  // namespace bitkin::io
