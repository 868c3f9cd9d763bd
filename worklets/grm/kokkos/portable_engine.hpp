#pragma once

#include "core/array/buffer.hpp"
#include "worklets/genotype/chunk_loader.hpp"
#include "worklets/genotype/split_planes.hpp"
#include "worklets/grm/buffers.hpp"
#include "worklets/grm/kokkos/chunk_worklets.hpp"
#include "worklets/grm/kokkos/product_worklet.hpp"
#include "worklets/grm/kokkos/screening_worklets.hpp"

namespace bitkin::grm_detail {

/// Runs the whole calculation as Kokkos kernels on one execution space instance.
template <class Space>
class PortableEngine final : public Engine, HardCallEngine, ScreeningEngine {
 public:
  PortableEngine(Space const& space, Task const& task)
      : space_(space),
        task_(task),
        memory_(space, arena_bytes(task)),
        buffers_(buffers_in<PlaneBuffers>(memory_.data(), task)),
        sums_(buffers_.sums),
        slot_(buffers_.slots.front()),
        loader_(space, task.source, slot_.rows, task.options.threads) {}

  // After an exception, kernels may still be using the caller's memory.
  ~PortableEngine() override { wait(); }

  void start_panel(Range rows) override {
    sums_.rows = rows;
    sums_.candidates = nullptr;
    start_pass();
    if (task_.may_screen()) zero(buffers_.sample_calls, sums_.width());
    if (task_.weighted()) zero(sums_.heavy_squares, sums_.width());
    zero(sums_.counters, sums_.num_cells() * num_counters(task_.options.method));
    if (task_.centered()) zero(sums_.missing_terms, sums_.num_missing_terms());
  }

  void load(Range variants) override {
    chunk_ = {task_.chunk(loader_.load(variants), variants, slot_.planes, sums_), slot_.weights, slot_.factors};
    launch(SplitIntoPlanes{chunk_, &buffers_.totals->missing_calls});
    if (!task_.centered()) return;
    double const* const given = task_.frequencies(variants);
    Weighting const weighting = task_.weighting(
        given == nullptr ? nullptr : to_space(given, variants.size(), slot_.frequencies),
        task_.given_weights == nullptr ? nullptr
                                       : to_space(task_.weights(variants), variants.size(), slot_.given_weights));
    launch(WeighVariants{chunk_, weighting, task_.weighted() ? slot_.rows : nullptr, buffers_.totals});
    if (task_.weighted()) chunk_.rows = slot_.rows;
    launch(AddSampleTerms{chunk_, sums_});
  }

  void multiply(std::vector<Product> const& products, Range rows) override {
    for (Product const& product : products) {
      ProductJob job{chunk_.planes, sums_, rows, task_.options.tile};
      job.product = product;
      ProductWorklet<Space>{job}.launch(space_);
    }
  }

  HardCallEngine* hard_calls() override { return this; }

  void add_missing_terms(Range rows) override {
    for (Block const& block : MissingBlocks(rows).parts) launch(GatherTerms{chunk_, sums_, block});
  }

  std::vector<Fixed> add_heavy_squares() override {
    launch(AddHeavySquares{chunk_, sums_});
    return download(sums_.heavy_squares, sums_.rows.end);
  }

  std::vector<std::int32_t> count_groups(Grouping const& grouping) override {
    zero(buffers_.group_sizes, grouping.num_groups());
    launch(PlaceEntries{chunk_, grouping, buffers_.group_sizes, nullptr});
    return download(buffers_.group_sizes, grouping.num_groups());
  }

  void sort(Grouping const& grouping, std::vector<std::int32_t> const& begins) override {
    fill(buffers_.list, begins.back(), no_variant);
    detail::upload_values(space_, buffers_.group_ends, begins.data(), grouping.num_groups());
    launch(PlaceEntries{chunk_, grouping, buffers_.group_ends, buffers_.list});
  }

  void multiply_round(Round const& round) override {
    Chunk const listed =
        chunk_.listed(buffers_.list + round.first, round.size(), planes_of(round.plane, GrmKernel::portable));
    launch(SplitIntoPlanes{listed, nullptr});
    ProductJob job{listed.planes, sums_, sums_.rows, task_.options.tile};
    job.set_round(round, GrmKernel::portable, to_space(round.runs, round.num_runs, buffers_.round_runs));
    ProductWorklet<Space>{job}.launch(space_);
  }

  void add_carrier_terms(CarrierTerms const& terms, Index count) override {
    WeightedChunk const listed{chunk_.listed(buffers_.list, count, {terms.plane, 1}), chunk_.weights, chunk_.factors};
    launch(SplitIntoPlanes{listed, nullptr});
    for (Block const& block : MissingBlocks(sums_.rows).parts) launch(GatherTerms{listed, sums_, block, terms});
  }

  ScreeningEngine* screening() override { return this; }

  void add_sample_calls() override { launch(AddSampleCalls{chunk_, sums_.rows.end, buffers_.sample_calls}); }

  Index mark_candidates(Scaling const& scaling, double cutoff) override {
    zero(buffers_.num_candidates, 1);
    launch(
        MarkCandidates{{sums_, scaling, buffers_.sample_calls, cutoff}, buffers_.candidates, buffers_.num_candidates});
    sums_.candidates = buffers_.candidates;
    start_pass();
    return static_cast<Index>(download(buffers_.num_candidates, 1).front());
  }

  void add_candidate_sums() override {
    if (task_.weighted()) {
      chunk_.planes.stored = candidate_planes;
      launch(SplitIntoPlanes{chunk_, nullptr});
    }
    launch(AddCandidateSums{chunk_, sums_});
  }

  Totals totals() override { return download(buffers_.totals, 1).front(); }

  bool writes_in_place() const override {
    return task_.destination() && task_.output.on_device == task_.plan.on_device;
  }

  void emit(Block const& block, Scaling const& scaling) override {
    if (writes_in_place()) return launch(WriteResults{sums_, scaling, block, *task_.destination()});
    WriteResults const write{sums_, scaling, block, Destination::of_tile(buffers_.tile, block, task_.with_counts())};
    launch(write);
    task_.deliver(block, to_host(buffers_.tile, write.size() * task_.entry_bytes(), host_tile_));
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    launch(SurveySegments{{sums_, scaling, selection, segments}, buffers_.found});
    detail::download_values(space_, found, buffers_.found, segments.count());
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool on_device) override {
    bool const in_place = on_device == task_.plan.on_device;
    launch(SelectPairs{{sums_, scaling, selection, segments},
                       {batch.segments, to_space(batch.offsets, batch.segments.size() + 1, buffers_.pair_offsets),
                        in_place ? batch.to : buffers_.pairs}});
    in_place ? wait() : detail::download_values(space_, batch.to, buffers_.pairs, batch.num_pairs());
  }

  void finish() override { wait(); }

 private:
  void start_pass() const {
    zero(buffers_.totals, 1);
    zero(sums_.sample_terms, sums_.width());
  }

  template <class Step>
  void launch(Step const& step) const {
    Kokkos::parallel_for(Step::label, range_policy(space_, step.size()), step);
  }

  void fill(void* words, Index count, std::int32_t value) const {
    Kokkos::deep_copy(
        space_, Kokkos::View<std::int32_t*, typename Space::memory_space>(static_cast<std::int32_t*>(words), count),
        value);
  }

  template <class Value>
  void zero(Value* array, Index count) const {
    fill(array, count * Index{sizeof(Value)} / 4, 0);
  }

  template <class Value>
  std::vector<Value> download(Value const* values, Index count) const {
    std::vector<Value> copy(count);
    detail::download_values(space_, copy.data(), values, count);
    return copy;
  }

  /// Makes host values readable by kernels. On a GPU this copies them to `buffer`.
  template <class Value>
  Value const* to_space(Value const* values, Index count, Value* buffer) const {
    if (!is_gpu<Space>) return values;
    detail::upload_values(space_, buffer, values, count);
    return buffer;
  }

  /// Waits for the kernels, and makes their values readable by the host. On a GPU this copies them to `buffer`.
  template <class Value>
  Value const* to_host(Value const* values, Index count, std::vector<Value>& buffer) const {
    wait();
    if (!is_gpu<Space>) return values;
    buffer.resize(count);
    detail::download_values(space_, buffer.data(), values, count);
    return buffer.data();
  }

  void wait() const { fence(space_, "bitkin::grm::portable"); }

  Space space_;
  Task const& task_;
  detail::Buffer<std::byte> memory_;
  PlaneBuffers buffers_;
  PanelSums& sums_;
  PlaneBuffers::Slot slot_;
  ChunkLoader loader_;
  std::vector<std::byte> host_tile_;
  WeightedChunk chunk_;
};

}  // namespace bitkin::grm_detail
