#pragma once

#include "worklets/genotype/chunks.hpp"

#include <bitkin/core/detail/space_memory.hpp>

namespace bitkin::genotype_detail {

/// Loads one chunk of variants at a time into the memory of a Kokkos execution space.
class ChunkLoader {
 public:
  /// `buffer` is in the space's memory and holds the longest chunk, unless the source is read in place.
  ChunkLoader(AnySpace const& space, GenotypeSource const& source, std::uint8_t* buffer, int threads)
      : space_(space), source_(source), buffer_(buffer), threads_(threads) {}

  /// Returns the packed rows, which stay valid for the kernels that are enqueued on the space before the next call.
  std::uint8_t const* load(Range variants) {
    if (source_.on_device) return source_.rows + variants.begin * source_.pitch();
    if (space_.on_host()) return load_on_host(source_, variants, buffer_, threads_);
    Index const bytes = variants.size() * source_.pitch();
    if (source_.rows == nullptr) staged_.resize(bytes);
    detail::upload_values(space_, buffer_, load_on_host(source_, variants, staged_.data(), threads_), bytes);
    return buffer_;
  }

 private:
  AnySpace space_;
  GenotypeSource const& source_;
  std::uint8_t* buffer_;
  int threads_;
  std::vector<std::uint8_t> staged_;
};

}  // namespace bitkin::genotype_detail
