#pragma once

// Chunks of variants take turns in a few slots. A slot has its own CUDA stream and buffers, and there a chunk is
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
  /// For genotypes and results.
  cuda::PinnedRing ring;
  /// For small uploads on the main stream. They wait for the products, so in `ring` they would hold up the genotypes.
  cuda::PinnedRing main_ring;
  /// For what the host reads of each variant.
  cuda::PooledBytes pinned;
  Index pinned_bytes = 0;
};

/// The workspace's resources, with at least this much memory on the GPU, which must be the current one.
GpuResources& acquire(GrmWorkspace const& workspace, int gpu, Index device_bytes, Index pinned_bytes);

/// For each chunk, call next_slot, upload, hand_over and release, in this order.
class ChunkStream {
 public:
  /// `main` is the stream of the products. `kept` is device memory for all rows, if the chunking keeps them.
  ChunkStream(GenotypeSource const& source, Chunking const& chunking, GpuResources& gpu, cudaStream_t main,
              std::uint8_t* kept, int threads);
  /// Waits for all streams, which after an exception may still be using the caller's memory.
  ~ChunkStream();
  ChunkStream(ChunkStream const&) = delete;
  ChunkStream& operator=(ChunkStream const&) = delete;

  /// Whether uploads go through the ring, which must then hold upload_ring_bytes.
  bool uses_ring() const { return uses_ring_; }
  /// The stream of the current slot, for the kernels that prepare its chunk.
  cudaStream_t stream() const { return gpu_.slots[slot_].stream.get(); }

  /// Waits until the next slot is free, makes it the current one, and returns its number.
  int next_slot();
  /// Returns the chunk's rows in device memory: the source's own, the kept ones, or else `buffer`. Later work on
  /// stream() sees them, and follows the preparation of the chunk before.
  std::uint8_t const* upload(Range variants, std::uint8_t* buffer);
  /// Puts later work on the main stream behind the work now on stream().
  void hand_over();
  /// The slot may be reused once the work now on the main stream is done. A later call replaces an earlier one.
  void release();

 private:
  void enqueue_upload(Range variants, std::uint8_t* rows);

  GenotypeSource const& source_;
  Chunking chunking_;
  GpuResources& gpu_;
  cudaStream_t main_;
  std::uint8_t* kept_;
  int threads_;
  bool uses_ring_;
  Index variants_kept_ = 0;
  int slot_ = 0;
  int previous_slot_ = 0;
};

}  // namespace bitkin::genotype_detail
