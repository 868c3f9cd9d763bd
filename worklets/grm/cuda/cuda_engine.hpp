#pragma once

#include "worklets/genotype/cuda/chunk_stream.hpp"
#include "worklets/grm/buffers.hpp"
#include "worklets/grm/cuda/launchers.hpp"

#include <algorithm>
#include <cstring>

namespace bitkin::grm_detail {

/// The memory and the output of the engines on a GPU. A kernel writes the results directly to the caller's device or
/// pinned memory, or else to the pinned ring.
template <class Buffers>
class CudaEngine : public Engine {
 public:
  bool writes_in_place() const override { return in_place_.has_value(); }

  void emit(Block const& block, Scaling const& scaling) override {
    if (in_place_) return launch_results(sums_, scaling, block, *in_place_, main_);
    // A callback needs whole tiles. Pageable memory can be filled in smaller pieces, which needs less pinned memory.
    Index const row_bytes = block.columns.size() * task_.entry_bytes();
    Index const height = task_.output.callback ? block.rows.size() : ring_piece_bytes / row_bytes;
    for (Index p = 0; p < ceil_div(block.rows.size(), height); ++p) {
      Block const part{piece_of(block.rows, height, p), block.columns};
      gpu_.ring.receive(
          part.rows.size() * row_bytes, main_,
          [&](std::byte* piece) {
            launch_results(sums_, scaling, part, Destination::of_tile(piece, part, task_.with_counts()), main_);
          },
          [this, part](std::byte* piece) { task_.deliver(part, piece); });
    }
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    launch_survey({sums_, scaling, selection, segments}, buffers_.found, main_);
    download(found, buffers_.found, segments.count(), main_);
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool on_device) override {
    cuda::enqueue_copy(buffers_.pair_offsets, batch.offsets, (batch.segments.size() + 1) * Index{sizeof(std::int32_t)},
                       main_);
    auto const select_into = [&](void* to) {
      launch_select({sums_, scaling, selection, segments},
                    {batch.segments, buffers_.pair_offsets, static_cast<GrmPair*>(to)}, main_);
    };
    Index const bytes = batch.num_pairs() * Index{sizeof(GrmPair)};
    if (on_device) {
      select_into(batch.to);
    } else {
      gpu_.ring.receive(bytes, main_, select_into,
                        [to = batch.to, bytes](std::byte* piece) { std::memcpy(to, piece, bytes); });
    }
    finish();
  }

  void finish() override {
    gpu_.ring.drain();
    cuda::check(cudaStreamSynchronize(main_), "computing the product");
  }

 protected:
  CudaEngine(Task const& task, std::optional<cudaStream_t> stream)
      : task_(task),
        device_(task.plan.gpu),
        workspace_(task.options.workspace.value_or(GrmWorkspace())),
        pinned_(task),
        gpu_(acquire(workspace_, task.plan.gpu, arena_bytes(task))),
        buffers_(buffers_in<Buffers>(gpu_.memory.get(), task)),
        sums_(buffers_.sums),
        main_(stream.value_or(gpu_.main.get())),
        in_place_(task.destination()) {
    if (!in_place_) return;
    in_place_->data = cuda::device_address(in_place_->data);
    if (task.with_counts()) in_place_->counts = static_cast<std::int32_t*>(cuda::device_address(in_place_->counts));
    if (in_place_->data == nullptr || (task.with_counts() && in_place_->counts == nullptr)) in_place_.reset();
  }

  void reserve_ring(bool for_uploads) {
    gpu_.ring.reserve(std::max({for_uploads ? pinned_.upload : 0, in_place_ ? 0 : pinned_.tiles, pinned_.pairs}));
  }

  template <class Value>
  void zero(Value* array, Index count) {
    cuda::check(cudaMemsetAsync(array, 0, count * sizeof(Value), main_), "zeroing the sums");
  }

  /// Copies, and then synchronizes the stream.
  template <class Value>
  static void download(Value* host, Value const* device, Index count, cudaStream_t stream) {
    cuda::enqueue_copy(host, device, count * Index{sizeof(Value)}, stream);
    cuda::check(cudaStreamSynchronize(stream), "computing the product");
  }

  Task const& task_;
  cuda::ScopedDevice device_;
  GrmWorkspace workspace_;
  PinnedSizes pinned_;
  GpuResources& gpu_;
  Buffers buffers_;
  PanelSums& sums_;
  cudaStream_t main_;

 private:
  std::optional<Destination> in_place_;
};

}  // namespace bitkin::grm_detail
