#pragma once

#include <bitkin/core/invoker.hpp>
#include <bitkin/worklets/grm/engine.hpp>
#include <bitkin/worklets/grm/kokkos/chunk_worklets.hpp>
#include <bitkin/worklets/grm/kokkos/product_worklet.hpp>

#include <algorithm>

namespace bitkin::grm_detail {

/// Every step as a Kokkos worklet on the caller's execution space.
template <class Space>
class PortableEngine final : public Engine {
 public:
  PortableEngine(Space const& space, Task const& task)
      : invoke_(space),
        task_(task),
        tallies_(scratch<std::int32_t>(task.widest_panel().num_cells() * num_tallies(task.options.method))),
        missing_terms_(scratch<Fixed>(task.centered() ? task.widest_panel().num_missing_terms() : 0)),
        sample_terms_(scratch<Fixed>(task.widest_panel().width())),
        weights_(scratch<VariantWeights>(task.plan.chunk_variants)),
        planes_(scratch<std::uint32_t>(task.plane_words())) {}

  // After an exception, worklets may still be using the caller's memory.
  ~PortableEngine() override { wait(); }

  void start_panel(Range rows) override {
    sums_ = {rows, tallies_.view().data(), missing_terms_.view().data(), sample_terms_.view().data()};
    Kokkos::deep_copy(invoke_.space(), tallies_.view(), 0);
    Kokkos::deep_copy(invoke_.space(), missing_terms_.view(), 0);
    Kokkos::deep_copy(invoke_.space(), sample_terms_.view(), 0);
    totals_.fill({});
  }

  void load(Range variants) override {
    GenotypeSource const& source = task_.source;
    chunk_ = {source.rows != nullptr && source.on_device == task_.plan.on_device
                  ? source.rows + variants.begin * source.pitch()
                  : bring_rows(variants),
              source.pitch(),
              source.num_samples,
              variants.size(),
              weights_.view().data(),
              {planes_.view().data(), sums_.width(), ceil_div(variants.size(), step_variants),
               planes_of(task_.options.method)}};
    invoke(SplitIntoPlanes{chunk_}, totals_);
    if (!task_.centered()) return;
    double const* const given = task_.frequencies(variants);
    Weighing const weighing =
        task_.weighing(given == nullptr ? nullptr : frequencies_.bring(invoke_.space(), given, variants.size()));
    invoke(WeighVariants{chunk_, weighing}, factors_, totals_);
    invoke(AddSampleTerms{chunk_, sums_});
  }

  void multiply(Range rows) override {
    for (Product const& product : products_of(task_.options.method)) {
      ProductJob job{chunk_.planes, sums_, rows, task_.options.tile};
      job.product = product;
      ProductWorklet<Space>{job}.launch(invoke_.space());
    }
    if (!task_.centered()) return;
    for (Block const& block : MissingBlocks(rows).parts) invoke(AddMissingTerms{chunk_, sums_, block}, totals_);
  }

  VariantFactor const* factors() override { return factors_.read_portal().data(); }

  RoundShape round_shape() const override {
    return {PopcountTile::word_variants, PopcountTile::word_variants / 4, task_.round_variants()};
  }

  void multiply_round(Round const& round) override {
    Chunk const listed = chunk_.for_round(round, list_.bring(invoke_.space(), round.variants, round.size()));
    invoke(SplitIntoPlanes{listed}, totals_);
    ProductJob job{listed.planes, sums_, sums_.rows, task_.options.tile};
    job.set_round(round, runs_.bring(invoke_.space(), round.runs, round.num_runs));
    ProductWorklet<Space>{job}.launch(invoke_.space());
  }

  Totals totals() override { return totals_.read_portal()[0]; }

  bool writes_in_place() const override {
    return task_.destination() && task_.output.on_device == task_.plan.on_device;
  }

  void emit(Block const& block, Scaling const& scaling) override {
    if (writes_in_place()) return invoke(WriteResults{sums_, scaling, block, *task_.destination()});
    {
      auto const tile = tile_.prepare_for_output(invoke_.space(), task_.tile_bytes() / Index{sizeof(double)});
      invoke(WriteResults{sums_, scaling, block, Destination::of_tile(tile.view().data(), block, task_.with_counts())});
    }
    task_.deliver(block, tile_.read_portal().data());
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    invoke(SurveySegments{{sums_, scaling, selection, segments}}, found_);
    std::copy_n(found_.read_portal().data(), segments.count(), found);
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool on_device) override {
    SelectPairs worklet{{sums_, scaling, selection, segments}, batch};
    worklet.batch.offsets = offsets_.bring(invoke_.space(), batch.offsets, batch.segments.size() + 1);
    if (on_device == task_.plan.on_device) {
      invoke(worklet);
      return wait();
    }
    {
      auto const pairs = pairs_.prepare_for_output(invoke_.space(), batch.num_pairs());
      worklet.batch.to = pairs.view().data();
      invoke(worklet);
    }
    std::copy_n(pairs_.read_portal().data(), batch.num_pairs(), batch.to);
  }

  void finish() override { wait(); }

 private:
  /// Host data where the worklets can read it, until more is brought.
  template <class Value>
  class Staged {
   public:
    template <class Fill>
    Value const* make(Space const& space, Index size, Fill const& fill) {
      in_use_.reset();
      array_.allocate(size);
      fill(array_.write_portal().data());
      return in_use_.emplace(array_.prepare_for_input(space)).view().data();
    }

    Value const* bring(Space const& space, Value const* values, Index size) {
      return make(space, size, [&](Value* to) { std::copy_n(values, size, to); });
    }

   private:
    ArrayHandle<Value> array_;
    std::optional<Token<Value const, Space>> in_use_;
  };

  /// An array that never leaves the execution space, and lasts as long as its token.
  template <class Value>
  Token<Value, Space> scratch(Index size) const {
    return ArrayHandle<Value>().prepare_for_output(invoke_.space(), size);
  }

  template <class Worklet, class... Arrays>
  void invoke(Worklet const& worklet, Arrays const&... arrays) const {
    invoke_(worklet, counting_array(worklet.calls()), arrays...);
  }

  std::uint8_t const* bring_rows(Range variants) {
    return rows_.make(invoke_.space(), task_.plan.chunk_variants * task_.source.pitch(),
                      [&](std::uint8_t* rows) { fetch_rows(task_.source, variants, rows, task_.options.threads); });
  }

  void wait() const { fence(invoke_.space(), "bitkin::grm::portable"); }

  Invoker<Space> invoke_;
  Task const& task_;
  Token<std::int32_t, Space> tallies_;
  Token<Fixed, Space> missing_terms_;
  Token<Fixed, Space> sample_terms_;
  Token<VariantWeights, Space> weights_;
  Token<std::uint32_t, Space> planes_;
  ArrayHandle<Totals> totals_{1};
  Staged<std::uint8_t> rows_;
  Staged<double> frequencies_;
  Staged<std::int32_t> list_;
  Staged<Run> runs_;
  Staged<std::int32_t> offsets_;
  ArrayHandle<VariantFactor> factors_;
  ArrayHandle<SegmentSurvey> found_;
  ArrayHandle<GrmPair> pairs_;
  ArrayHandle<double> tile_;
  PanelSums sums_;
  Chunk chunk_;
};

}  // namespace bitkin::grm_detail
