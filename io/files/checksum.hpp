#pragma once

#include <bitkin/core/genotype_source.hpp>

#include <istream>
#include <string_view>

namespace bitkin::io {

/// The checksum of the bytes at `offset` in a file. The checksums of any partition of a file add up to that of the
/// whole, so threads and ranks can write in any order. Zero bytes contribute nothing, so store the length as well.
///
/// It is the sum modulo 2^64 of the file's aligned 32-bit words, each times a multiplier that depends on its position.
/// It detects any change to one word, and misses other corruption about once in 2^32. It is not cryptographic.
std::uint64_t checksum_at(Index offset, void const* data, Index bytes);

inline std::uint64_t checksum_of(std::string_view bytes) {
  return checksum_at(0, bytes.data(), static_cast<Index>(bytes.size()));
}

/// Checksums the first `bytes` of a stream that is at its start. The stream fails if it is shorter.
std::uint64_t checksum_of(std::istream& file, Index bytes);

/// Checksums a host source, ignoring row padding, on up to `threads` cores (0 for all).
std::uint64_t checksum_of(GenotypeSource const& genotypes, int threads);
std::uint64_t checksum_of_dosages(GenotypeSource const& genotypes, int threads);

}  // namespace bitkin::io
