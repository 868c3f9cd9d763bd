#include "worklets/genotype/cuda/chunk_stream.hpp"

#include <utility>

namespace bitkin::genotype_detail {

GpuResources& acquire(GrmWorkspace const& workspace, int gpu, Index device_bytes) {
  WorkspaceState& state = workspace.state();
  if (state.gpu != gpu) state = {gpu, 0, std::make_shared<GpuResources>()};
  GpuResources& resources = *state.resources;
  if (state.device_bytes < device_bytes) {
    // Free the old memory first, because the old and the new may not fit together.
    state.device_bytes = 0;
    resources.memory = {};
    resources.memory = cuda::PooledBytes(PoolKind::device, device_bytes, gpu);
    state.device_bytes = device_bytes;
  }
  return resources;
}

ChunkStream::ChunkStream(GenotypeSource const& source, Chunking const& chunking, GpuResources& gpu, cudaStream_t main,
                         std::uint8_t* kept, int threads)
    : source_(source),
      chunking_(chunking),
      gpu_(gpu),
      main_(main),
      kept_(kept),
      threads_(threads),
      uses_ring_(source.rows == nullptr || cuda::device_address(source.rows) == nullptr) {
  if (static_cast<int>(gpu.slots.size()) < chunking.chunks_in_flight) gpu.slots.resize(chunking.chunks_in_flight);
}

ChunkStream::~ChunkStream() {
  for (ChunkSlot const& slot : gpu_.slots) cudaStreamSynchronize(slot.stream.get());
  cudaStreamSynchronize(main_);
  gpu_.ring.abandon();
  gpu_.main_ring.abandon();
}

int ChunkStream::next_slot() {
  previous_slot_ = std::exchange(slot_, following_slot());
  cuda::wait(gpu_.slots[slot_].released);
  return slot_;
}

std::uint8_t const* ChunkStream::upload(Range variants, std::uint8_t* buffer) {
  if (!std::exchange(is_ahead_, false)) start_upload(slot_, previous_slot_, variants, buffer);
  cuda::wait_on(stream(), gpu_.slots[previous_slot_].prepared);
  return source_.on_device ? source_.rows + variants.begin * source_.pitch() : place_of(variants, buffer);
}

void ChunkStream::upload_ahead(Range variants, std::uint8_t* buffer) {
  if (chunking_.chunks_in_flight < 3) return;
  cuda::wait(gpu_.slots[following_slot()].released);
  start_upload(following_slot(), slot_, variants, buffer);
  is_ahead_ = true;
}

std::uint8_t* ChunkStream::place_of(Range variants, std::uint8_t* buffer) const {
  return chunking_.keeps_genotypes ? kept_ + variants.begin * source_.pitch() : buffer;
}

void ChunkStream::start_upload(int slot, int after_slot, Range variants, std::uint8_t* buffer) {
  cudaStream_t own = gpu_.slots[slot].stream.get();
  // Serialize the uploads. Otherwise the first chunk would share PCIe and memory bandwidth with all later ones.
  cuda::wait_on(own, gpu_.slots[after_slot].uploaded);
  if (!source_.on_device && variants.end > variants_kept_) enqueue_upload(variants, place_of(variants, buffer), own);
  if (chunking_.keeps_genotypes) variants_kept_ = max(variants_kept_, variants.end);
  cuda::record(gpu_.slots[slot].uploaded, own);
}

void ChunkStream::join_main_stream() {
  cuda::record(gpu_.slots[slot_].prepared, stream());
  cuda::wait_on(main_, gpu_.slots[slot_].prepared);
}

void ChunkStream::release() { cuda::record(gpu_.slots[slot_].released, main_); }

void ChunkStream::enqueue_upload(Range variants, std::uint8_t* rows, cudaStream_t stream) {
  Index const pitch = source_.pitch();
  if (!uses_ring_)
    return cuda::enqueue_copy(rows, source_.rows + variants.begin * pitch, variants.size() * pitch, stream);
  auto const fill = [&](Range tile, std::byte* pinned) {
    Range const some{variants.begin + tile.begin / pitch, variants.begin + tile.end / pitch};
    read_rows(source_, some, reinterpret_cast<std::uint8_t*>(pinned));
  };
  Index const tile_bytes = min(variants_per_tile(source_), chunking_.chunk_variants) * pitch;
  gpu_.ring.upload(reinterpret_cast<std::byte*>(rows), {variants.size() * pitch, tile_bytes, threads_}, stream, fill);
}

}  // namespace bitkin::genotype_detail
