#pragma once

// Chunks of variants rotate through a few slots. Each slot has its own CUDA stream and buffers, in which a chunk is
// uploaded and prepared while the main stream multiplies earlier chunks.

#include "core/cuda/pinned_ring.hpp"
#include "worklets/genotype/chunks.hpp"

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::genotype_detail {

struct ChunkSlot {
  cuda::Stream stream = cuda::make_stream();
  cuda::Event uploaded = cuda::make_event();
  cuda::Event prepared = cuda::make_event();
  cuda::Event released = cuda::make_event();
};

/// What a workspace keeps between calls.
struct GpuResources {
  cuda::Stream main = cuda::make_stream();
  std::vector<ChunkSlot> slots;
  cuda::PooledBytes memory;
  /// Stages genotypes and results.
  cuda::PinnedRing ring;
  /// Stages small uploads on the main stream. These wait for the products, so in `ring` they would delay genotypes.
  cuda::PinnedRing main_ring;
};

/// Returns the workspace's resources, grown to at least this size. `gpu` must be the current device.
GpuResources& acquire(GrmWorkspace const& workspace, int gpu, Index device_bytes);

/// For each chunk, call next_slot, upload, join_main_stream and release, in this order.
class ChunkStream {
 public:
  /// `main` is the stream of the products. `kept` is device memory for all rows, if the chunking keeps them.
  ChunkStream(GenotypeSource const& source, Chunking const& chunking, GpuResources& gpu, cudaStream_t main,
              std::uint8_t* kept, int threads);
  /// Waits for all streams, which after an exception may still be using the caller's memory.
  ~ChunkStream();
  ChunkStream(ChunkStream const&) = delete;
  ChunkStream& operator=(ChunkStream const&) = delete;

  /// Whether uploads go through the pinned ring, which the caller must then reserve with upload_ring_bytes.
  bool uses_ring() const { return uses_ring_; }
  /// The stream of the current slot, for the kernels that prepare its chunk.
  cudaStream_t stream() const { return gpu_.slots[slot_].stream.get(); }

  /// Waits until the next slot is free, makes it the current one, and returns its number.
  int next_slot();
  /// Returns the chunk's rows in device memory: in the source itself, in `kept`, or else in `buffer`. Later work on
  /// stream() runs after this upload and after the preparation of the previous chunk.
  std::uint8_t const* upload(Range variants, std::uint8_t* buffer);
  /// Optional: starts the upload that will follow the next call of next_slot, so that PCIe stays busy while the host
  /// waits for the current chunk. With fewer than three slots this does nothing, as it would wait for the running
  /// products.
  void upload_ahead(Range variants, std::uint8_t* buffer);
  int following_slot() const { return (slot_ + 1) % chunking_.chunks_in_flight; }
  /// Makes later work on the main stream wait for the work that is now on stream().
  void join_main_stream();
  /// The slot may be reused once the work now on the main stream is done. A later call replaces an earlier one.
  void release();

 private:
  void start_upload(int slot, int after_slot, Range variants, std::uint8_t* buffer);
  void enqueue_upload(Range variants, std::uint8_t* rows, cudaStream_t stream);
  std::uint8_t* place_of(Range variants, std::uint8_t* buffer) const;

  GenotypeSource const& source_;
  Chunking chunking_;
  GpuResources& gpu_;
  cudaStream_t main_;
  std::uint8_t* kept_;
  int threads_;
  bool uses_ring_;
  Index variants_kept_ = 0;
  bool is_ahead_ = false;
  int slot_ = 0;
  int previous_slot_ = 0;
};

}  // namespace bitkin::genotype_detail
