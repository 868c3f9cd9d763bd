#include "core/dense/blas.hpp"
#include "worklets/grm/buffers.hpp"
#include "worklets/grm/dosages/engines.hpp"
#include "worklets/grm/host_results.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/zeroed_array.hpp>

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

/// For each of `count` samples, adds the `incomplete` variants that neither it nor the sample of the mask `own` lacks.
#ifdef __x86_64__
__attribute__((target_clones("popcnt", "default")))
#endif
void add_shared_calls(std::uint64_t const* own, std::uint64_t const* others, Index words, Index count, int incomplete,
                      std::int32_t* counters) {
  for (Index s = 0; s < count; ++s, others += words) {
    int lacking = 0;
#pragma GCC unroll 4
    for (Index w = 0; w < words; ++w) lacking += __builtin_popcountll(own[w] | others[w]);
    counters[s] += incomplete - lacking;
  }
}

class HostDosageEngine final : public Engine {
 public:
  explicit HostDosageEngine(Task const& task)
      : task_(task),
        threads_(task.options.threads),
        memory_(arena_bytes(task)),
        buffers_(buffers_in<DosageBuffers>(memory_.data(), task)),
        sums_(buffers_.sums),
        chunk_(buffers_.chunk),
        reader_(task) {}

  void start_panel(Range rows) override {
    sums_.rows = rows;
    reader_.start_panel(rows);
    rezero(sums_.dosage_sums, sums_.num_cells());
    if (task_.weighted()) rezero(sums_.counters, sums_.num_cells());
  }

  void load(Range variants) override {
    if (incomplete_ > 0) std::fill_n(chunk_.missing, chunk_.num_samples * chunk_.mask_words(), 0);
    chunk_.num_variants = variants.size();
    Fixed const earlier = totals().incomplete;
    for_each_piece({0, variants.size()}, variants_per_dosage_tile(task_.source), threads_, [&](Range some) {
      reader_.read({variants.begin + some.begin, variants.begin + some.end},
                   chunk_.dosages + some.begin * chunk_.num_samples, chunk_.weights + some.begin);
      for (Index v = some.begin; v < some.end; ++v) standardize(v);
    });
    incomplete_ = static_cast<int>(totals().incomplete - earlier);
  }

  void multiply(std::vector<Product> const& /*products*/, Range rows) override {
    std::vector<Block> const blocks = blocks_of(rows);
    for_each_tile(static_cast<Index>(blocks.size()), threads_, [&](Index b) {
      add_dosage_products(blas_, chunk_, sums_, blocks[b]);
      if (incomplete_ > 0) count_shared_calls(blocks[b]);
    });
  }

  Totals totals() override { return reader_.totals(); }

  bool writes_in_place() const override { return !task_.output.callback; }

  void emit(Block const& block, Scaling const& scaling) override {
    emit_on_host(task_, sums_, scaling, block, buffers_.tile);
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    survey_segments({sums_, scaling, selection, segments}, found, threads_);
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool /*on_device*/) override {
    select_pairs({sums_, scaling, selection, segments}, batch, threads_);
  }

  void finish() override {}

 private:
  void standardize(Index variant) const {
    float const* const row = chunk_.dosages + variant * chunk_.num_samples;
    double* const z = chunk_.z + variant * padded_samples(chunk_.num_samples);
    DosageWeights const weights = chunk_.weights[variant];
    Index const samples = sums_.rows.end;
    for (Index s = 0; s < samples; ++s) z[s] = weights.standardized(row[s]);
    if (!weights.is_incomplete) return;
    for (Index s = 0; s < samples; ++s) {
      if (DosageWeights::is_missing(row[s]))
        __atomic_fetch_or(&chunk_.missing[s * chunk_.mask_words() + variant / 64], std::uint64_t{1} << variant % 64,
                          __ATOMIC_RELAXED);
    }
  }

  /// Covers the lower triangle in these rows. BLAS is faster on large blocks, but each thread needs a few.
  std::vector<Block> blocks_of(Range rows) const {
    Index side = 4 * block_side;
    Index const pairs = triangle_size(rows.end) - triangle_size(rows.begin);
    while (side > block_side && pairs < 3 * side * side * host_threads(threads_)) side -= block_side;
    std::vector<Block> blocks;
    for (Index b = 0; b < ceil_div(rows.size(), side); ++b) {
      Range const band = piece_of(rows, side, b);
      for (Index c = 0; c < ceil_div(band.begin, side); ++c)
        blocks.push_back({band, piece_of({0, band.begin}, side, c)});
    }
    // The blocks on the diagonal take half as long, so they go last to even out the threads.
    for (Index b = 0; b < ceil_div(rows.size(), side); ++b)
      blocks.push_back({piece_of(rows, side, b), piece_of(rows, side, b)});
    return blocks;
  }

  void count_shared_calls(Block const& block) const {
    Index const words = chunk_.mask_words();
    Index const left = block.columns.begin;
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      add_shared_calls(chunk_.missing + i * words, chunk_.missing + left * words, words,
                       min(block.columns.end, i + 1) - left, incomplete_, &sums_.counter(shared_calls, i, left));
    }
  }

  Task const& task_;
  int threads_;
  dense::Blas blas_;
  ZeroedArray<std::byte> memory_;
  DosageBuffers buffers_;
  PanelSums& sums_;
  DosageChunk& chunk_;
  DosageReader reader_;
  /// The number of incomplete variants in the current chunk.
  int incomplete_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_host_dosage_engine(Task const& task) { return std::make_unique<HostDosageEngine>(task); }

}  // namespace bitkin::grm_detail
