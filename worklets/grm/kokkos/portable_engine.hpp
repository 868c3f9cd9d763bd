#pragma once

#include <bitkin/core/invoker.hpp>
#include <bitkin/worklets/grm/engine.hpp>
#include <bitkin/worklets/grm/kokkos/chunk_worklets.hpp>
#include <bitkin/worklets/grm/kokkos/product_worklet.hpp>

namespace bitkin::grm_detail {

/// Every step as a Kokkos worklet on the caller's execution space.
template <class Space>
class PortableEngine final : public Engine {
 public:
  PortableEngine(Space const& space, Task const& task)
      : invoke_(space),
        task_(task),
        products_(scratch<std::int32_t>(task.widest_panel().num_products())),
        missing_terms_(scratch<Fixed>(task.centered() ? task.widest_panel().num_missing_terms() : 0)),
        sample_terms_(scratch<Fixed>(task.widest_panel().width())),
        weights_(scratch<VariantWeights>(task.plan.chunk_variants)),
        planes_(scratch<std::uint32_t>(num_planes(task.centered()) * task.widest_panel().width() *
                                       task.plan.chunk_variants / 32)) {}

  // After an exception, worklets may still be using the caller's memory.
  ~PortableEngine() override { wait(); }

  void start_panel(Range rows) override {
    sums_ = {rows, products_.view().data(), missing_terms_.view().data(), sample_terms_.view().data()};
    Kokkos::deep_copy(invoke_.space(), products_.view(), 0);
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
              {planes_.view().data(), sums_.width(), ceil_div(variants.size(), step_variants)}};
    invoke(SplitIntoPlanes{chunk_, num_planes(task_.centered())}, totals_);
    if (!task_.centered()) return;
    invoke(WeighVariants{chunk_, task_.fraction_bits()}, totals_);
    invoke(AddSampleTerms{chunk_, sums_});
  }

  void multiply(Range rows) override {
    ProductWorklet<Space>{{chunk_.planes, sums_, rows, task_.options.tile}}.launch(invoke_.space());
    if (!task_.centered()) return;
    for (Block const& block : MissingBlocks(rows).parts) invoke(AddMissingTerms{chunk_, sums_, block}, totals_);
  }

  Totals totals() override { return totals_.read_portal()[0]; }

  bool writes_in_place() const override {
    return !task_.output.callback && task_.output.on_device == task_.plan.on_device;
  }

  void emit(Block const& block, Scaling const& scaling) override {
    if (writes_in_place()) return invoke(WriteResults{sums_, scaling, block, *task_.destination()});
    {
      auto const tile = tile_.prepare_for_output(invoke_.space(), task_.tile_values());
      invoke(WriteResults{sums_, scaling, block, Destination::of_tile(tile.view().data(), block)});
    }
    task_.deliver(block, tile_.read_portal().data());
  }

  void finish() override { wait(); }

 private:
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
    rows_in_use_.reset();
    rows_.allocate(task_.plan.chunk_variants * task_.source.pitch());
    fetch_rows(task_.source, variants, rows_.write_portal().data(), task_.options.threads);
    return rows_in_use_.emplace(rows_.prepare_for_input(invoke_.space())).view().data();
  }

  void wait() const { fence(invoke_.space(), "bitkin::grm::portable"); }

  Invoker<Space> invoke_;
  Task const& task_;
  Token<std::int32_t, Space> products_;
  Token<Fixed, Space> missing_terms_;
  Token<Fixed, Space> sample_terms_;
  Token<VariantWeights, Space> weights_;
  Token<std::uint32_t, Space> planes_;
  ArrayHandle<Totals> totals_{1};
  ArrayHandle<std::uint8_t> rows_;
  std::optional<Token<std::uint8_t const, Space>> rows_in_use_;
  ArrayHandle<double> tile_;
  PanelSums sums_;
  Chunk chunk_;
};

}  // namespace bitkin::grm_detail
