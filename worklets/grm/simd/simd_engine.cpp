#include <bitkin/core/errors.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/core/zeroed_array.hpp>
#include <bitkin/worklets/grm/simd/simd_engine.hpp>
#include <bitkin/worklets/grm/simd/simd_kernel.hpp>

#include <algorithm>
#include <mutex>
#include <numeric>

namespace bitkin::grm_detail {
namespace {

TermTable term_table(VariantWeights const& weights) {
  TermTable table{};
  for (std::uint32_t code = 0; code < 4; ++code) {
    Fixed const term = weights.missing_term(code);
    table.low[code] = static_cast<std::uint32_t>(term % (Fixed{1} << low_term_bits));
    table.high[code] = static_cast<std::uint32_t>(term >> low_term_bits);
  }
  return table;
}

class SimdEngine final : public Engine {
 public:
  explicit SimdEngine(Task const& task)
      : task_(task),
        kernel_(task.plan.kernel == GrmKernel::avx512 ? avx512_kernel : avx2_kernel),
        threads_(task.options.threads),
        capacity_(task.plan.chunk_variants),
        rows_(task.source.rows != nullptr ? 0 : capacity_ * task.source.pitch()),
        operands_(ceil_div(task.source.num_samples, strip_samples) * capacity_ * operand_bytes_per_variant),
        missing_(task.centered() ? task.source.num_samples * capacity_ / 32 : 0),
        tile_(task.output.callback ? task.tile_values() : 0),
        missing_tables_(capacity_),
        sample_tables_(capacity_),
        every_variant_(capacity_) {
    if (capacity_ > 65536) throw Error("grm: the SIMD kernels number a chunk's variants in 16 bits");
    std::iota(every_variant_.begin(), every_variant_.end(), 0);
  }

  void start_panel(Range rows) override {
    totals_ = {};
    sums_ = {rows};
    sums_.products = products_.reset(sums_.num_products());
    sums_.sample_terms = sample_terms_.reset(sums_.width());
    missing_terms_.reset(0);
  }

  void load(Range variants) override {
    GenotypeSource const& source = task_.source;
    if (source.rows == nullptr) fetch_rows(source, variants, rows_.data(), threads_);
    chunk_ = {source.rows != nullptr ? source.rows + variants.begin * source.pitch() : rows_.data(),
              source.pitch(),
              source.num_samples,
              variants.size(),
              nullptr,
              {}};
    if (task_.centered()) for_each_piece({0, variants.size()}, 256, threads_, [&](Range some) { weigh(some); });
    Fixed const missing_before = totals_.missing_calls;
    for_each_piece({0, sums_.rows.end}, strip_samples, threads_, [&](Range strip) { prepare(strip); });
    needs_missing_terms_ = task_.centered() && totals_.missing_calls != missing_before;
    if (needs_missing_terms_ && sums_.missing_terms == nullptr) {
      sums_.missing_terms = missing_terms_.reset(sums_.num_missing_terms());
    }
  }

  void multiply(Range rows) override {
    constexpr Index tile_rows = strip_samples / 2;
    Index const down = ceil_div(rows.size(), tile_rows);
    for_each_tile(down * ceil_div(rows.end, strip_samples), threads_, [&](Index tile) {
      Range const own = piece_of(rows, tile_rows, tile % down);
      Index const top = own.begin - own.begin % strip_samples;
      Index const left = tile / down * strip_samples;
      if (left > top) return;
      kernel_.multiply(operand(top), {own.begin - top, own.end - top}, operand(left), chunk_.num_variants,
                       &sums_.product(top, left), sums_.width());
    });
    if (!needs_missing_terms_) return;
    for (Block const& block : MissingBlocks(rows).parts) add_missing_terms(block);
  }

  Totals totals() override { return totals_; }

  bool writes_in_place() const override { return !task_.output.callback; }

  void emit(Block const& block, Scaling const& scaling) override {
    // Few rows, walked column by column, so that the sums read down a column are read in whole cache lines.
    constexpr Index patch = 8;
    Destination const to = task_.destination().value_or(Destination::of_tile(tile_.data(), block));
    for_each_piece(block.rows, 4 * patch, threads_, [&](Range rows) {
      for (Index left = block.columns.begin; left < block.columns.end; left += patch) {
        for (Index row = rows.begin; row < rows.end && to.holds(rows.end - 1, left); ++row) {
          for (Index column = left; column < smaller(left + patch, block.columns.end); ++column) {
            if (to.holds(row, column)) to.set(row, column, scaling.value(sums_, row, column));
          }
        }
      }
    });
    if (!writes_in_place()) task_.deliver(block, tile_.data());
  }

  void finish() override {}

 private:
  PackedRows rows_from(Index sample) const { return {chunk_.rows + sample / 4, chunk_.pitch}; }

  std::uint8_t* operand(Index sample) const {
    return operands_.data() + sample / strip_samples * capacity_ * operand_bytes_per_variant;
  }

  /// A bit for each variant of the chunk.
  std::uint32_t* missing_in(Index sample) const { return missing_.data() + sample * capacity_ / 32; }

  void weigh(Range variants) {
    Totals own;
    for (Index v = variants.begin; v < variants.end; ++v) {
      AlleleCounts const counts = kernel_.count(chunk_.rows + v * chunk_.pitch, chunk_.num_samples);
      VariantStatistics const statistics =
          variant_statistics(counts.alleles, chunk_.num_samples - counts.missing, task_.fraction_bits());
      missing_tables_[v] = term_table(statistics.weights);
      sample_tables_[v] = term_table(statistics.weights.for_sample_terms());
      own.squares += 2 * statistics.weights.half_square;
      own.variances += statistics.variance;
      own.polymorphic += Fixed{statistics.polymorphic};
    }
    std::lock_guard const lock(totals_mutex_);
    totals_.squares += own.squares;
    totals_.variances += own.variances;
    totals_.polymorphic += own.polymorphic;
  }

  void prepare(Range strip) {
    kernel_.pack(rows_from(strip.begin), chunk_.num_variants, operand(strip.begin));
    if (task_.centered()) {
      kernel_.add_terms(rows_from(strip.begin), strip.size(), every_variant_.data(), chunk_.num_variants,
                        sample_tables_.data(), sums_.sample_terms + strip.begin);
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

  /// All rows pass one span of columns before the next is begun, so that the span stays in cache.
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
                          missing_tables_.data(), &sums_.missing_term(row, columns.begin));
      }
    });
  }

  Task const& task_;
  SimdKernel const& kernel_;
  int threads_;
  Index capacity_;
  ZeroedArray<std::uint8_t> rows_;
  ZeroedArray<std::uint8_t> operands_;
  ZeroedArray<std::uint32_t> missing_;
  ZeroedArray<double> tile_;
  ZeroedArray<std::int32_t> products_;
  ZeroedArray<Fixed> missing_terms_;
  ZeroedArray<Fixed> sample_terms_;
  std::vector<TermTable> missing_tables_;
  std::vector<TermTable> sample_tables_;
  std::vector<std::uint16_t> every_variant_;
  std::mutex totals_mutex_;
  Totals totals_;
  PanelSums sums_;
  Chunk chunk_;
  bool needs_missing_terms_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_simd_engine(Task const& task) { return std::make_unique<SimdEngine>(task); }

}  // namespace bitkin::grm_detail
