#pragma once

#include <bitkin/worklets/grm/engine.hpp>
#include <bitkin/worklets/grm/kokkos/chunk_worklets.hpp>
#include <bitkin/worklets/grm/kokkos/product_worklet.hpp>

namespace bitkin::grm_detail {

/// Every step as a Kokkos worklet on the caller's execution space.
template <class Space>
class PortableEngine final : public Engine {
 public:
  PortableEngine(Space space, Task const& task) : space_(std::move(space)), task_(task) {
    PanelSums const widest = task.widest_panel();
    Index const width = widest.width();
    Index const variants = task.plan.chunk_variants;
    allocate(products_, "products", widest.num_products());
    allocate(missing_terms_, "missing_terms", task.centered() ? widest.num_missing_terms() : 0);
    allocate(sample_terms_, "sample_terms", width);
    allocate(totals_, "totals", 1);
    allocate(weights_, "weights", variants);
    allocate(planes_, "planes", num_planes(task.centered()) * width * variants / 32);
    allocate(rows_, "rows", rows_in_place() ? 0 : variants * task.source.pitch());
    allocate(tile_, "tile", writes_in_place() ? 0 : task.tile_values());
    host_rows_ = Kokkos::create_mirror_view(rows_);
    host_tile_ = Kokkos::create_mirror_view(tile_);
  }

  // After an exception, worklets may still be using the caller's memory.
  ~PortableEngine() override { wait(); }

  void start_panel(Range rows) override {
    sums_ = {rows, products_.data(), missing_terms_.data(), sample_terms_.data()};
    Kokkos::deep_copy(space_, products_, 0);
    Kokkos::deep_copy(space_, missing_terms_, 0);
    Kokkos::deep_copy(space_, sample_terms_, 0);
    Kokkos::deep_copy(space_, totals_, Totals{});
  }

  void load(Range variants) override {
    GenotypeSource const& source = task_.source;
    if (!rows_in_place()) {
      wait();
      fetch_rows(source, variants, host_rows_.data(), task_.options.threads);
      Kokkos::deep_copy(space_, rows_, host_rows_);
    }
    chunk_ = {rows_in_place() ? source.rows + variants.begin * source.pitch() : rows_.data(),
              source.pitch(),
              source.num_samples,
              variants.size(),
              weights_.data(),
              {planes_.data(), sums_.width(), ceil_div(variants.size(), step_variants)}};
    split_into_planes(space_, chunk_, num_planes(task_.centered()), totals_.data());
    if (!task_.centered()) return;
    weigh_variants(space_, chunk_, task_.fraction_bits(), totals_.data());
    add_sample_terms(space_, chunk_, sums_);
  }

  void multiply(Range rows) override {
    ProductWorklet<Space>{{chunk_.planes, sums_, rows, task_.options.tile}}.launch(space_);
    if (!task_.centered()) return;
    for (Block const& block : MissingBlocks(rows).parts)
      add_missing_terms(space_, chunk_, sums_, block, totals_.data());
  }

  Totals totals() override {
    auto const host = Kokkos::create_mirror_view(totals_);
    Kokkos::deep_copy(space_, host, totals_);
    wait();
    return host(0);
  }

  bool writes_in_place() const override {
    return !task_.output.callback && task_.output.on_device == task_.plan.on_device;
  }

  void emit(Block const& block, Scaling const& scaling) override {
    if (writes_in_place()) return write_results(space_, sums_, scaling, block, *task_.destination());
    write_results(space_, sums_, scaling, block, Destination::of_tile(tile_.data(), block));
    Kokkos::deep_copy(space_, host_tile_, tile_);
    wait();
    task_.deliver(block, host_tile_.data());
  }

  void finish() override { wait(); }

 private:
  template <class Value>
  using Array = Kokkos::View<Value*, typename Space::memory_space>;
  template <class Value>
  using Mirror = decltype(Kokkos::create_mirror_view(std::declval<Array<Value> const&>()));

  template <class Value>
  static void allocate(Array<Value>& array, char const* name, Index size) {
    array = Array<Value>(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("bitkin::grm::") + name), size);
  }

  bool rows_in_place() const { return task_.source.rows != nullptr && task_.source.on_device == task_.plan.on_device; }
  void wait() const { fence(space_, "bitkin::grm::portable"); }

  Space space_;
  Task const& task_;
  Array<std::int32_t> products_;
  Array<Fixed> missing_terms_;
  Array<Fixed> sample_terms_;
  Array<Totals> totals_;
  Array<VariantWeights> weights_;
  Array<std::uint32_t> planes_;
  Array<std::uint8_t> rows_;
  Array<double> tile_;
  Mirror<std::uint8_t> host_rows_;
  Mirror<double> host_tile_;
  PanelSums sums_;
  Chunk chunk_;
};

}  // namespace bitkin::grm_detail
