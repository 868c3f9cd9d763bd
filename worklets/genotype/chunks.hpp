#pragma once

// How chunks of variants reach the memory in which kernels read them. This file covers the host, chunk_loader.hpp
// covers Kokkos execution spaces, and cuda/chunk_stream.hpp covers the plain CUDA kernels.

#include <bitkin/core/genotype_source.hpp>

namespace bitkin::genotype_detail {

/// Whether kernels on the host or on a device can read the source's own rows, and so need no buffer.
inline bool is_read_in_place(GenotypeSource const& source, bool on_device) {
  return source.rows != nullptr && source.on_device == on_device;
}

/// The packed rows of these variants for a source on the host: the source's own memory, or else a copy in `buffer`.
inline std::uint8_t const* load_on_host(GenotypeSource const& source, Range variants, std::uint8_t* buffer,
                                        int threads) {
  if (source.rows != nullptr) return source.rows + variants.begin * source.pitch();
  fetch_rows(source, variants, buffer, threads);
  return buffer;
}

/// The maximum size of one transfer through a pinned ring buffer, and the number of such pieces in a ring.
inline constexpr Index ring_piece_bytes = 8 * mebibyte;
inline constexpr Index ring_pieces = 4;
static_assert(row_pitch(max_samples) <= ring_piece_bytes, "a piece holds at least one variant");

/// The size of the pinned ring through which a ChunkStream uploads pageable rows.
inline Index upload_ring_bytes(GenotypeSource const& source, Index chunk_variants) {
  return ring_pieces * round_up(min(chunk_variants * source.pitch(), ring_piece_bytes), 256);
}

/// The same for rows of dosages.
inline Index dosage_ring_bytes(GenotypeSource const& source) {
  return ring_pieces * max(round_up(source.num_samples * Index{sizeof(float)}, 256), ring_piece_bytes);
}

}  // namespace bitkin::genotype_detail
