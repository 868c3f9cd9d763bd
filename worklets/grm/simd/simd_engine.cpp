#include "worklets/grm/simd/simd_engine.hpp"

#include "worklets/genotype/chunks.hpp"
#include "worklets/grm/buffers.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/zeroed_array.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <mutex>
#include <numeric>

namespace bitkin::grm_detail {
namespace {

TermTable term_table(VariantWeights const& weights, int low_bits) {
  TermTable table{};
  for (std::uint32_t code = 0; code < 4; ++code) {
    Fixed const term = weights.missing_term(code);
    table.low[code] = static_cast<std::uint32_t>(term % (Fixed{1} << low_bits));
    table.high[code] = static_cast<std::uint32_t>(term >> low_bits);
  }
  return table;
}

/// Every CPU that can run these kernels has POPCNT.
[[gnu::target("popcnt"), gnu::flatten]] AlleleCounts count_with_popcnt(std::uint8_t const* row, Index num_samples) {
  return count_variant(row, num_samples);
}

class SimdEngine final : public Engine {
 public:
  explicit SimdEngine(Task const& task)
      : task_(task),
        kernel_(task.plan.kernel == GrmKernel::avx512 ? avx512_kernel : avx2_kernel),
        threads_(task.options.threads),
        capacity_(task.plan.chunk_variants),
        memory_(arena_bytes(task)),
        buffers_(buffers_in<SimdBuffers>(memory_.data(), task)),
        sums_(buffers_.sums) {
    if (capacity_ > 65536) throw Error("grm: the SIMD kernels index a chunk's variants with 16 bits");
    std::iota(buffers_.every_variant, buffers_.every_variant + capacity_, 0);
  }

  void start_panel(Range rows) override {
    totals_ = {};
    sums_.rows = rows;
    rezero(sums_.counters, sums_.num_cells() * num_counters(task_.options.method));
    rezero(sums_.sample_terms, sums_.width());
    if (task_.centered()) rezero(sums_.missing_terms, sums_.num_missing_terms());
  }

  void load(Range variants) override {
    chunk_ = task_.chunk(load_on_host(task_.source, variants, buffers_.rows, threads_), variants, nullptr, sums_);
    whole_chunk_ = {static_cast<std::int32_t>(variants.size())};
    if (task_.centered()) weigh(task_.weighting(task_.frequencies(variants)));
    Fixed const missing_before = totals_.missing_calls;
    for_each_piece({0, sums_.rows.end}, strip_samples, threads_, [&](Range strip) { prepare(strip); });
    needs_missing_terms_ = task_.centered() && totals_.missing_calls != missing_before;
  }

  void multiply(Range rows) override {
    for (Product const& product : products_of(task_.options.method)) add_product(product, in_order(), rows);
    if (!needs_missing_terms_) return;
    for (Block const& block : MissingBlocks(rows).parts) add_missing_terms(block);
  }

  VariantFactor const* factors() override { return buffers_.factors; }

  RoundShape round_shape() const override { return {kernel_.granule, kernel_.change_cost, capacity_}; }

  void multiply_round(Round const& round) override {
    OperandOrder const order{round.variants, round.runs, round.num_runs, round.size()};
    int const plane = round.shift == 0 ? int{called_plane} : all_dosages;
    for_each_piece({0, sums_.rows.end}, strip_samples, threads_, [&](Range strip) {
      kernel_.pack(rows_from(strip.begin), order, plane, operand(strip.begin, plane));
    });
    round.shift == 0 ? add_product(round.product(), order, sums_.rows) : add_weighted(order, round.shift);
  }

  Totals totals() override { return totals_; }

  bool writes_in_place() const override { return !task_.output.callback; }

  void emit(Block const& block, Scaling const& scaling) override {
    // Take a few rows and a few columns at a time, so that the sums read down a column are read in whole cache lines.
    constexpr Index patch = 8;
    Destination const to =
        writes_in_place() ? *task_.destination() : Destination::of_tile(buffers_.tile, block, task_.with_counts());
    constexpr Index span = 4096;
    Index const down = ceil_div(block.rows.size(), 4 * patch);
    for_each_tile(down * ceil_div(block.columns.size(), span), threads_, [&](Index tile) {
      Range const rows = piece_of(block.rows, 4 * patch, tile % down);
      Range const columns = piece_of(block.columns, span, tile / down);
      for (Index left = columns.begin; left < columns.end; left += patch) {
        for (Index row = rows.begin; row < rows.end && to.holds(rows.end - 1, left); ++row) {
          for (Index column = left; column < min(left + patch, columns.end); ++column) {
            if (to.holds(row, column)) to.write(sums_, scaling, row, column);
          }
        }
      }
    });
    if (!writes_in_place()) task_.deliver(block, buffers_.tile);
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    SegmentReader const reader{sums_, scaling, selection, segments};
    for_each_piece({0, segments.count()}, rows_together * segments.per_row(), threads_, [&](Range some) {
      for (Index segment = some.begin; segment < some.end; ++segment) found[segment] = reader.survey(segment);
    });
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool /*on_device*/) override {
    SegmentReader const reader{sums_, scaling, selection, segments};
    for_each_piece({0, batch.segments.size()}, rows_together * segments.per_row(), threads_, [&](Range some) {
      for (Index i = some.begin; i < some.end; ++i) {
        if (batch.has_pairs(i)) reader.select(batch.segments.begin + i, batch.to + batch.offsets[i]);
      }
    });
  }

  void finish() override {}

 private:
  /// A thread takes this many adjacent rows, because they share the cache lines of the sums read down a column.
  static constexpr Index rows_together = 16;

  PackedRows rows_from(Index sample) const { return {chunk_.rows + sample / 4, chunk_.pitch}; }

  /// Only king stores several planes at once.
  std::uint8_t* operand(Index sample, int plane) const {
    Index const number = task_.options.method == GrmMethod::king ? plane - planes_of(GrmMethod::king).first : 0;
    return buffers_.operands + sample / strip_samples * buffers_.strip_bytes + number * capacity_ * plane_operand_bytes;
  }

  OperandOrder in_order() const { return {nullptr, &whole_chunk_, 1, chunk_.num_variants}; }

  /// The bit mask of the sample's missing calls in the chunk.
  std::uint32_t* missing_in(Index sample) const { return buffers_.missing + sample * capacity_ / 32; }

  void weigh(Weighting const& weighting) {
    Fixed widest = 1;
    for_each_piece({0, chunk_.num_variants}, 256, threads_, [&](Range some) {
      auto const add_to = [](Fixed& total, Fixed more) { total += more; };
      Totals own;
      Fixed own_widest = 0;
      for (Index v = some.begin; v < some.end; ++v) {
        AlleleCounts const counts = count_with_popcnt(chunk_.rows + v * chunk_.pitch, chunk_.num_samples);
        VariantStatistics const statistics = weighting.of(v, counts);
        buffers_.weights[v] = statistics.weights;
        buffers_.factors[v] = statistics.factor;
        own.add(statistics.totals, add_to);
        own_widest |= 2 * (statistics.weights.mean | statistics.weights.half_square);
      }
      std::lock_guard const lock(totals_mutex_);
      totals_.add(own, add_to);
      widest |= own_widest;
    });
    low_bits_ = (bit_width(static_cast<Index>(widest)) + 1) / 2;
    for_each_piece({0, chunk_.num_variants}, 1024, threads_, [&](Range some) {
      for (Index v = some.begin; v < some.end; ++v) {
        buffers_.missing_tables[v] = term_table(buffers_.weights[v], low_bits_);
        buffers_.sample_tables[v] = term_table(buffers_.weights[v].for_sample_terms(), low_bits_);
      }
    });
  }

  void prepare(Range strip) {
    auto const pack = [&](int plane) {
      kernel_.pack(rows_from(strip.begin), in_order(), plane, operand(strip.begin, plane));
    };
    if (task_.options.method == GrmMethod::king) {
      for (int p = 0; p < max_planes; ++p) pack(planes_of(GrmMethod::king).first + p);
    } else if (!task_.weighted()) {
      pack(all_dosages);
    }
    if (task_.centered()) {
      kernel_.add_terms(rows_from(strip.begin), strip.size(), buffers_.every_variant, chunk_.num_variants,
                        {buffers_.sample_tables, low_bits_}, sums_.sample_terms + strip.begin);
      std::fill(missing_in(strip.begin), missing_in(strip.end), 0);
    }
    Fixed missing_calls = 0;
    for (Index v = 0; v < chunk_.num_variants; ++v) {
      for (Index first = strip.begin; first < strip.end; first += samples_per_word) {
        for (std::uint32_t bits = missing_bits(chunk_.codes(v, first / samples_per_word)); bits != 0;
             bits &= bits - 1) {
          ++missing_calls;
          if (task_.centered()) missing_in(first + lowest_bit(bits) / 2)[v / 32] |= 1U << v % 32;
        }
      }
    }
    std::lock_guard const lock(totals_mutex_);
    totals_.missing_calls += missing_calls;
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

  void add_weighted(OperandOrder const& order, int shift) const {
    for_each_product_tile(sums_.rows, [&](Index top, Range own, Index left) {
      std::int32_t part[strip_samples][strip_samples] = {};
      kernel_.multiply(operand(top, all_dosages), own, operand(left, all_dosages), order, true, part[0], strip_samples);
      for (Index r = own.begin; r < own.end; ++r) {
        Fixed* const to = &sums_.missing_term(top + r, left);
        Index const below = min(top + r - left, strip_samples);
        for (Index c = 0; c < below; ++c) to[c] += weighted_addend(part[r][c], shift, 1);
        if (below < strip_samples) to[below] += weighted_addend(part[r][below], shift, 0);
      }
    });
  }

  /// All rows process one span of columns before the next span begins, so that the span stays in cache.
  void add_missing_terms(Block const& block) const {
    constexpr Index tile_rows = 16;
    constexpr Index span = 4096;
    Index const down = ceil_div(block.rows.size(), tile_rows);
    for_each_tile(down * ceil_div(block.columns.size(), span), threads_, [&](Index tile) {
      Range const rows = piece_of(block.rows, tile_rows, tile % down);
      Range const columns = piece_of(block.columns, span, tile / down);
      std::vector<std::uint16_t> list;
      for (Index row = rows.begin; row < rows.end; ++row) {
        list.clear();
        for (Index first = 0; first < chunk_.num_variants; first += 32) {
          for (std::uint32_t bits = missing_in(row)[first / 32]; bits != 0; bits &= bits - 1) {
            list.push_back(static_cast<std::uint16_t>(first + lowest_bit(bits)));
          }
        }
        kernel_.add_terms(rows_from(columns.begin), columns.size(), list.data(), static_cast<Index>(list.size()),
                          {buffers_.missing_tables, low_bits_}, &sums_.missing_term(row, columns.begin));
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
  int low_bits_ = 0;
  std::mutex totals_mutex_;
  Totals totals_;
  Chunk chunk_;
  Run whole_chunk_;
  bool needs_missing_terms_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_simd_engine(Task const& task) { return std::make_unique<SimdEngine>(task); }

}  // namespace bitkin::grm_detail
