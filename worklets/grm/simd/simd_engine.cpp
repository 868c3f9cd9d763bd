#include "worklets/grm/simd/simd_engine.hpp"

#include "worklets/genotype/chunks.hpp"
#include "worklets/grm/buffers.hpp"
#include "worklets/grm/diagonal_bound.hpp"
#include "worklets/grm/host_results.hpp"
#include "worklets/grm/simd/gather.hpp"
#include "worklets/grm/simd/rare_kinship.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/zeroed_array.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

namespace bitkin::grm_detail {
namespace {

/// Every CPU that can run these kernels has POPCNT.
[[gnu::target("popcnt"), gnu::flatten]] AlleleCounts count_with_popcnt(std::uint8_t const* row, Index num_samples) {
  return count_variant(row, num_samples);
}

void add_to(Fixed& total, Fixed more) { total += more; }

class SimdEngine final : public Engine, HardCallEngine {
 public:
  explicit SimdEngine(Task const& task)
      : task_(task),
        kernel_(task.plan.kernel == GrmKernel::avx512 ? avx512_kernel : avx2_kernel),
        threads_(task.options.threads),
        capacity_(task.plan.chunk_variants),
        memory_(arena_bytes(task)),
        buffers_(buffers_in<SimdBuffers>(memory_.data(), task)),
        sums_(buffers_.sums),
        gather_(kernel_, buffers_, threads_) {
    if (capacity_ > 65536) throw Error("grm: the SIMD kernels index a chunk's variants with 16 bits");
    std::iota(buffers_.every_variant, buffers_.every_variant + capacity_, 0);
  }

  void start_panel(Range rows) override {
    totals_ = {};
    sums_.rows = rows;
    sums_.is_folded = true;
    folded_ = rows.begin;
    if (task_.weighted()) rezero(sums_.heavy_squares, sums_.width());
    if (sums_.listed_calls != nullptr) rezero(sums_.listed_calls, sums_.width());
    rezero(sums_.counters, sums_.num_cells() * num_counters(task_.options.method));
    rezero(sums_.sample_terms, sums_.width());
    if (task_.centered()) rezero(sums_.missing_terms, sums_.num_missing_terms());
  }

  void load(Range variants) override {
    chunk_ = {task_.chunk(load_on_host(task_.source, variants, buffers_.rows, threads_), variants, nullptr, sums_),
              buffers_.weights, buffers_.factors};
    whole_chunk_ = {static_cast<std::int32_t>(variants.size())};
    order_ = {nullptr, &whole_chunk_, 1, variants.size()};
    is_packed_ = has_missing_masks_ = false;
    if (task_.options.method == GrmMethod::king) return list_rare_variants();
    if (!task_.centered()) return count_variants([](Index, AlleleCounts const&, Totals&) {});
    weigh(task_.weighting(task_.frequencies(variants), task_.weights(variants)));
    gather_.add_sample_terms(chunk_);
  }

  void multiply(std::vector<Product> const& products, Range rows) override {
    if (task_.weighted() || order_.size == 0) return;
    if (!std::exchange(is_packed_, true)) {
      bool const is_king = task_.options.method == GrmMethod::king;
      for (int p = 0; p < (is_king ? max_planes : 1); ++p)
        pack(order_, is_king ? task_.planes().first + p : all_dosages);
    }
    for (Product const& product : products) add_product(product, order_, rows);
  }

  HardCallEngine* hard_calls() override { return this; }

  void add_missing_terms(Range rows) override {
    if (!std::exchange(has_missing_masks_, true)) gather_.prepare(chunk_, {missing_plane});
    gather_.add(rows);
  }

  std::vector<Fixed> add_heavy_squares() override {
    for_each_tile(ceil_div(sums_.rows.end, strip_samples), threads_, [&](Index strip) {
      constexpr Index words = strip_samples / samples_per_word;
      for (Index i = 0; i < chunk_.planes.steps * words; ++i) {
        for_each_heavy_square(chunk_, strip * words + i % words, i / words,
                              [&](Index sample, Fixed square) { sums_.heavy_squares[sample] += square; });
      }
    });
    return {sums_.heavy_squares, sums_.heavy_squares + sums_.rows.end};
  }

  std::vector<std::int32_t> count_groups(Grouping const& grouping) override {
    std::vector<std::int32_t> sizes(grouping.num_groups());
    for (Index v = 0; v < chunk_.num_variants; ++v)
      grouping.visit(chunk_, v, [&](int group, std::int32_t /*entry*/) { ++sizes[group]; });
    return sizes;
  }

  void sort(Grouping const& grouping, std::vector<std::int32_t> const& begins) override {
    std::fill_n(buffers_.list, begins.back(), no_variant);
    std::vector<std::int32_t> ends = begins;
    for (Index v = 0; v < chunk_.num_variants; ++v)
      grouping.visit(chunk_, v, [&](int group, std::int32_t entry) { buffers_.list[ends[group]++] = entry; });
  }

  void multiply_round(Round const& round) override {
    OperandOrder const order{buffers_.list + round.first, round.runs, round.num_runs, round.size()};
    pack(order, round.plane);
    round.shift == 0 ? add_product(square_of(round.plane, task_.plan.kernel), order, sums_.rows)
                     : add_weighted(order, round);
  }

  void add_carrier_terms(CarrierTerms const& terms, Index count) override {
    gather_.prepare({chunk_.listed(buffers_.list, count, {}), chunk_.weights, chunk_.factors}, terms);
    gather_.add(sums_.rows);
  }

  Totals totals() override { return totals_; }

  bool writes_in_place() const override { return !task_.output.callback; }

  void emit(Block const& block, Scaling const& scaling) override {
    fold_through(max(block.rows.end, block.columns.end), scaling);
    emit_on_host(task_, sums_, scaling, block, buffers_.tile);
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    fold_through(segments.rows.end, scaling);
    survey_segments({sums_, scaling, selection, segments}, found, threads_);
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool /*on_device*/) override {
    select_pairs({sums_, scaling, selection, segments}, batch, threads_);
  }

  void finish() override {}

 private:
  /// Only king stores several planes at once.
  std::uint8_t* operand(Index sample, int plane) const {
    Index const number = task_.options.method == GrmMethod::king ? plane - task_.planes().first : 0;
    return buffers_.operands + sample / strip_samples * buffers_.strip_bytes + number * capacity_ * plane_operand_bytes;
  }

  void pack(OperandOrder const& order, int plane) const {
    for_each_piece({0, sums_.rows.end}, strip_samples, threads_, [&](Range strip) {
      kernel_.pack({chunk_.rows + strip.begin / 4, chunk_.pitch}, order, plane, operand(strip.begin, plane));
    });
  }

  /// Counts the chunk's missing calls, and calls use(variant, counts up to the panel's last row, totals) on all
  /// threads.
  template <class Use>
  void count_variants(Use const& use) {
    std::mutex mutex;
    for_each_piece({0, chunk_.num_variants}, 256, threads_, [&](Range some) {
      Totals own;
      for (Index v = some.begin; v < some.end; ++v) {
        AlleleCounts const counts = count_with_popcnt(chunk_.rows + v * chunk_.pitch, sums_.rows.end);
        own.missing_calls += counts.missing;
        use(v, counts, own);
      }
      std::lock_guard const lock(mutex);
      totals_.add(own, add_to);
    });
  }

  void weigh(Weighting const& weighting) {
    count_variants([&](Index v, AlleleCounts const& counts, Totals& totals) {
      std::uint8_t const* const row = chunk_.rows + v * chunk_.pitch;
      VariantStatistics const statistics =
          weighting.of(v, sums_.rows.end == chunk_.num_samples ? counts : count_with_popcnt(row, chunk_.num_samples));
      chunk_.weights[v] = statistics.weights;
      chunk_.factors[v] = statistics.factor;
      totals.add(statistics.totals, add_to);
      if (task_.weighted()) copy_row(row, buffers_.rows + v * chunk_.pitch, chunk_.pitch, statistics.is_flipped);
    });
    if (task_.weighted()) chunk_.rows = buffers_.rows;
  }

  /// Adds the rare variants to the whole panel, and leaves only the others to the products.
  void list_rare_variants() {
    RareKinship rare(chunk_, sums_, buffers_.operands);
    count_variants([&](Index v, AlleleCounts const& counts, Totals& /*totals*/) { rare.consider(v, counts); });
    rare.add(threads_);
    whole_chunk_.end = 0;
    for (std::int32_t v = 0; v < chunk_.num_variants; ++v) {
      if (!rare.is_listed(v)) buffers_.list[whole_chunk_.end++] = v;
    }
    order_ = {buffers_.list, &whole_chunk_, 1, whole_chunk_.end};
    totals_.complete += chunk_.num_variants - order_.size;
  }

  void fold_through(Index end, Scaling const& scaling) {
    if (!scaling.has_missing_terms || end <= folded_) return;
    fold_rows(sums_, {std::exchange(folded_, end), end}, threads_);
  }

  /// Calls body(top, own, left) for tiles that cover the lower triangle in `rows`. A tile has the rows `own`, relative
  /// to sample `top`, and the strip of columns that begins at `left`.
  template <class Body>
  void for_each_product_tile(Range rows, Body const& body) const {
    constexpr Index tile_rows = strip_samples / 2;
    Index const down = ceil_div(rows.size(), tile_rows);
    for_each_tile(down * ceil_div(rows.end, strip_samples), threads_, [&](Index tile) {
      Range const own = piece_of(rows, tile_rows, tile % down);
      Index const top = own.begin - own.begin % strip_samples;
      Index const left = tile / down * strip_samples;
      if (left <= top) body(top, Range{own.begin - top, own.end - top}, left);
    });
  }

  void add_product(Product const& product, OperandOrder const& order, Range rows) const {
    bool const of_dosages = product.is_of_dosages();
    for_each_product_tile(rows, [&](Index top, Range own, Index left) {
      for (int number = 0; number < (of_dosages ? 1 : product.num_terms); ++number) {
        Term const term = product.term(number);
        kernel_.multiply(operand(top, term.row_plane), own, operand(left, term.column_plane), order, of_dosages,
                         &sums_.counter(product.counter, top, left), sums_.width());
      }
    });
  }

  void add_weighted(OperandOrder const& order, Round const& round) const {
    int const shift = round.shift;
    for_each_product_tile(sums_.rows, [&](Index top, Range own, Index left) {
      std::int32_t part[strip_samples][strip_samples] = {};
      kernel_.multiply(operand(top, round.plane), own, operand(left, round.plane), order, round.plane == all_dosages,
                       part[0], strip_samples);
      for (Index r = own.begin; r < own.end; ++r) {
        Fixed* const to = &sums_.missing_term(top + r, left);
        Index const below = min(top + r - left, strip_samples);
        for (Index c = 0; c < below; ++c) to[c] += weighted_addend(part[r][c], shift, 1);
        if (below < strip_samples) to[below] += weighted_addend(part[r][below], shift, 0);
      }
    });
  }

  Task const& task_;
  SimdKernel const& kernel_;
  int threads_;
  Index capacity_;
  ZeroedArray<std::byte> memory_;
  SimdBuffers buffers_;
  PanelSums& sums_;
  SimdGather gather_;
  Totals totals_;
  /// The end of the panel's rows that fold_rows has been given.
  Index folded_ = 0;

  WeightedChunk chunk_;
  /// The variants of multiply, which form one run.
  Run whole_chunk_;
  OperandOrder order_{};
  /// These are prepared only when they are first needed, since rounds may take their place.
  bool is_packed_ = false;
  bool has_missing_masks_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_simd_engine(Task const& task) { return std::make_unique<SimdEngine>(task); }

}  // namespace bitkin::grm_detail
