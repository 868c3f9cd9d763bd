#pragma once

#include "core/dense/matrix.hpp"
#include "worklets/product/engine.hpp"
#include "worklets/product/units.hpp"

#include <bitkin/core/errors.hpp>

#include <cstring>

namespace bitkin::product_detail {

/// Fills or reads the rows `some` of a transfer, which are at `data`. It runs on any host thread.
using RowTransfer = std::function<void(Range some, std::byte* data)>;

/// The whole operator. A back end has these members, whose work takes effect in order:
///
///   allocate(bytes)                      memory where it computes, as a shared_ptr<std::byte>
///   for_each(rows, columns, step)        calls a step
///   reduce(rows, columns, step)          the same, and waits for the sum or maximum of each column
///   upload(to, rows, row_bytes, fill)    and download(from, ...), which waits
///   multiply(IntegerProduct, slices)     and, if it takes dosages, add_product(a, b, c) for c += a b
///   wait()
///
/// A Scope is made from it for the length of each call, and waits for its work at the end.
template <class BackEnd>
class EngineOn final : public Engine {
 public:
  template <class... Arguments>
  explicit EngineOn(Task task, Arguments const&... arguments)
      : task_(std::move(task)),
        samples_(task_.source.num_samples),
        variants_(task_.source.num_variants),
        back_end_(task_, arguments...) {
    typename BackEnd::Scope const scope(back_end_);
    kept_memory_ = back_end_.allocate(bytes_of<KeptArrays>(task_));
    detail::Arena arena(kept_memory_.get());
    kept_.emplace(task_, arena);
    survey();
  }

  void multiply(Product product, double alpha, DenseBlock const& b, double beta, DenseBlock const& c) override {
    typename BackEnd::Scope const scope(back_end_);
    if (product == Product::grm) alpha /= summary.divisor;
    for (Index pass = 0; pass < ceil_div(b.columns, task_.plan.columns); ++pass) {
      Range const columns = piece_of({0, b.columns}, task_.plan.columns, pass);
      auto const arrays = work_arrays<PassArrays>(columns.size());
      Rows<double> const in = product == Product::plain ? arrays.variants : arrays.samples;
      copy_in({b, columns.begin}, in);
      PerColumn<ColumnSize> sizes = normalize(in, b.rows);
      if (product != Product::plain) multiply_transposed(arrays, sizes);
      if (product != Product::transposed) multiply_plain(arrays, sizes, product == Product::grm);
      Store store{
          product == Product::transposed ? arrays.variants : arrays.samples, {}, alpha, beta, {c, columns.begin}};
      for (Index column = 0; column < columns.size(); ++column) {
        ColumnSize const& size = sizes.of[column];
        store.factors.of[column] = size.is_finite ? PowerOfTwo::of(size.exponent) : PowerOfTwo{{std::nan(""), 1}};
      }
      copy_out(store);
    }
    back_end_.wait();
  }

 private:
  /// The memory grows to the widest pass so far.
  template <class Arrays, class... Arguments>
  Arrays work_arrays(Arguments... arguments) {
    if (Index const bytes = bytes_of<Arrays>(task_, arguments...); bytes > work_bytes_) {
      back_end_.wait();
      work_memory_.reset();
      work_bytes_ = 0;
      work_memory_ = back_end_.allocate(bytes);
      work_bytes_ = bytes;
    }
    detail::Arena arena(work_memory_.get());
    return {task_, arguments..., arena};
  }

  /// Calls visit(variants, their rows where the back end computes) for each chunk.
  template <class Visit>
  void for_each_chunk(Visit const& visit) {
    GenotypeSource const& source = task_.source;
    for (Index c = 0; c < ceil_div(variants_, task_.plan.chunk_variants) && samples_ > 0; ++c) {
      Range const chunk = piece_of({0, variants_}, task_.plan.chunk_variants, c);
      if (!is_loaded_ && !task_.reads_in_place()) {
        back_end_.upload(kept_->chunk, chunk.size(), task_.row_bytes(), [&](Range some, std::byte* to) {
          some = {chunk.begin + some.begin, chunk.begin + some.end};
          task_.plan.uses_dosages ? source.read_dosages(some, reinterpret_cast<float*>(to))
                                  : read_rows(source, some, reinterpret_cast<std::uint8_t*>(to));
        });
      }
      visit(chunk, task_.reads_in_place() ? source.rows : reinterpret_cast<std::uint8_t const*>(kept_->chunk));
    }
    is_loaded_ = task_.plan.keeps_genotypes;
  }

  template <class Value>
  std::vector<Value> download(Value const* values, Index count) {
    std::vector<Value> copy(count);
    back_end_.download(values, count, sizeof(Value), [&](Range some, std::byte* from) {
      std::memcpy(&copy[some.begin], from, some.size() * sizeof(Value));
    });
    return copy;
  }

  void survey() {
    auto const arrays = work_arrays<SurveyArrays>();
    std::vector<double> const& frequencies = task_.frequencies;
    back_end_.upload(
        arrays.given, static_cast<Index>(frequencies.size()), sizeof(double),
        [&](Range some, std::byte* to) { std::memcpy(to, &frequencies[some.begin], some.size() * sizeof(double)); });
    double const resolution = resolution_of_squares(task_.scaling, variants_, frequencies);
    back_end_.for_each(arrays.segments, arrays.sums.columns, Zero<Integer>{arrays.sums});
    for_each_chunk([&](Range chunk, std::uint8_t const* rows) {
      double const* const given = frequencies.empty() ? nullptr : arrays.given + chunk.begin;
      VariantScale* const scales = kept_->scales + chunk.begin;
      if (task_.plan.uses_dosages)
        return back_end_.for_each(
            chunk.size(), 1,
            ScaleDosages{task_.scaling, {reinterpret_cast<float const*>(rows), samples_}, given, scales});
      back_end_.for_each(chunk.size(), 1,
                         ScaleVariants{task_.scaling, samples_, rows, given, scales, arrays.squares, resolution});
      // On a CPU, the rows of a segment have to stay in the cache from one word to the next.
      Index const height = task_.plan.on_device ? ceil_div(chunk.size(), arrays.segments) : 128;
      for (Index first = 0; first < chunk.size(); first += height * arrays.segments) {
        back_end_.for_each(arrays.segments, ceil_div(samples_, samples_per_word),
                           AddSquares{rows + first * task_.source.pitch(), task_.source.pitch(), chunk.size() - first,
                                      height, arrays.squares.from(first), arrays.sums});
      }
    });

    std::vector<VariantScale> const scales =
        samples_ > 0 ? download(kept_->scales, variants_) : std::vector<VariantScale>(variants_);
    summarize(scales);
    std::vector<Integer> squares = download(arrays.sums.data, arrays.segments * arrays.sums.columns);
    for (Index at = arrays.sums.columns; at < static_cast<Index>(squares.size()); ++at)
      squares[at % arrays.sums.columns] += squares[at];
    squares.resize(min(squares.size(), samples_));
    bounds_ = row_bounds(scales, squares, resolution);
  }

  void summarize(std::vector<VariantScale> const& scales) {
    summary.plan = task_.plan;
    double variances = 0;
    for (VariantScale const& variant : scales) {
      if (!(variant.mean >= 0 && variant.mean <= 2))
        throw InputError("GenotypeOperator: variant {} has dosages outside 0 to 2", summary.frequencies.size());
      summary.frequencies.push_back(variant.mean / 2);
      summary.missing_calls += variant.missing;
      summary.sum_of_squares += variant.squares;
      summary.polymorphic_variants += variant.missing < samples_ && variant.mean > 0 && variant.mean < 2 ? 1 : 0;
      variances += variant.mean * (2 - variant.mean) / 2;
    }
    if (summary.polymorphic_variants == 0 || task_.scaling == GenotypeScaling::raw) return;
    summary.divisor =
        task_.scaling == GenotypeScaling::centered ? variances : static_cast<double>(summary.polymorphic_variants);
  }

  void copy_in(BlockColumns const& from, Rows<double> const& to) {
    if (from.block.on_device == task_.plan.on_device)
      return back_end_.for_each(from.block.rows, to.columns, CopyIn{from, to});
    back_end_.upload(to.data, from.block.rows, to.columns * Index{sizeof(double)}, [&](Range some, std::byte* staged) {
      auto* next = reinterpret_cast<double*>(staged);
      for (Index row = some.begin; row < some.end; ++row) {
        for (Index column = 0; column < to.columns; ++column) *next++ = from.get(row, column);
      }
    });
  }

  void copy_out(Store const& store) {
    Index const columns = store.from.columns;
    if (store.to.block.on_device == task_.plan.on_device)
      return back_end_.for_each(store.to.block.rows, columns, store);
    back_end_.download(store.from.data, store.to.block.rows, columns * Index{sizeof(double)},
                       [&](Range some, std::byte* staged) {
                         auto const* next = reinterpret_cast<double const*>(staged);
                         for (Index row = some.begin; row < some.end; ++row) {
                           for (Index column = 0; column < columns; ++column) store.put(row, column, *next++);
                         }
                       });
  }

  PerColumn<ColumnSize> normalize(Rows<double> const& values, Index rows) {
    PerColumn<Integer> const largest = back_end_.reduce(rows, values.columns, LargestValue{values});
    PerColumn<ColumnSize> sizes;
    Normalize step{values};
    for (Index c = 0; c < values.columns; ++c) {
      sizes.of[c] = ColumnSize::of_largest(largest.of[c]);
      step.factors.of[c] = sizes.of[c].is_finite ? PowerOfTwo::of(-sizes.of[c].exponent) : PowerOfTwo{{0, 0}};
    }
    PerColumn<Integer> const squares = back_end_.reduce(rows, values.columns, step);
    for (Index c = 0; c < values.columns; ++c) sizes.of[c].set_norm(squares.of[c], rows);
    return sizes;
  }

  static Level level_of(Rounding const& rounding, PerColumn<Integer> const& totals, Rows<double> const& result) {
    Level level{{}, totals, rounding.level == 0, result};
    for (Index c = 0; c < result.columns; ++c) level.units.of[c] = 1 / rounding.units.of[c].inverse_at(rounding.level);
    return level;
  }

  void multiply_integers(PassArrays const& arrays, bool is_transposed) {
    for_each_chunk([&](Range chunk, std::uint8_t const* rows) {
      back_end_.multiply({rows, samples_, chunk.size(), is_transposed, summary.missing_calls > 0, arrays.of_samples,
                          arrays.of_dosages.from(chunk.begin), arrays.of_missing.from(chunk.begin)},
                         arrays.slices);
    });
  }

  void multiply_dosages(PassArrays const& arrays, bool is_transposed) {
    Index const columns = arrays.samples.columns;
    Rows<double> const& result = is_transposed ? arrays.variants : arrays.samples;
    back_end_.for_each(is_transposed ? variants_ : samples_, columns, Zero<double>{result});
    for_each_chunk([&](Range chunk, std::uint8_t const* rows) {
      for (Index piece = 0; piece < ceil_div(chunk.size(), task_.unpacked_variants()); ++piece) {
        Range const some = piece_of(chunk, task_.unpacked_variants(), piece);
        Rows<float const> const dosages{reinterpret_cast<float const*>(rows), samples_};
        back_end_.for_each(
            some.size(), samples_,
            UnpackDosages{dosages.from(some.begin - chunk.begin), kept_->scales + some.begin, {arrays.z, samples_}});
        // To BLAS, our row-major arrays are their transposes.
        dense::Matrix const z{arrays.z, samples_, some.size()};
        dense::Matrix const of_samples{arrays.samples.data, columns, samples_};
        dense::Matrix const of_variants{arrays.variants.from(some.begin).data, columns, some.size()};
        if constexpr (BackEnd::takes_dosages) {
          is_transposed ? back_end_.add_product(of_samples, z, of_variants)
                        : back_end_.add_product(of_variants, dense::transposed(z), of_samples);
        }
      }
    });
  }

  void multiply_transposed(PassArrays const& arrays, PerColumn<ColumnSize> const& sizes) {
    if (task_.plan.uses_dosages) return multiply_dosages(arrays, true);
    Index const columns = arrays.samples.columns;
    if (samples_ == 0) return back_end_.for_each(variants_, columns, Zero<double>{arrays.variants});
    Rounding rounding;
    for (Index c = 0; c < columns; ++c) rounding.units.of[c] = unit_for_transposed(sizes.of[c], samples_);
    PerColumn<Integer> const totals =
        back_end_.reduce(samples_, columns, RoundSamples{arrays.samples, rounding, arrays.of_samples});
    back_end_.for_each(variants_, columns, Zero<Integer>{arrays.of_dosages});
    back_end_.for_each(variants_, columns, Zero<Integer>{arrays.of_missing});
    multiply_integers(arrays, true);
    back_end_.for_each(variants_, columns,
                       FinishVariants{level_of(rounding, totals, arrays.variants), kept_->scales, arrays.of_dosages,
                                      arrays.of_missing});
  }

  /// In G B, `sizes` are those of B, and become those of Z' B.
  void multiply_plain(PassArrays const& arrays, PerColumn<ColumnSize>& sizes, bool is_second_half) {
    if (task_.plan.uses_dosages) return multiply_dosages(arrays, false);
    if (samples_ == 0) return;
    Index const columns = arrays.samples.columns;
    PerColumn<ColumnSize> const own = is_second_half ? normalize(arrays.variants, variants_) : sizes;
    Rounding rounding;
    for (Index c = 0; c < columns; ++c) {
      double least_product = bounds_.least_norm * sizes.of[c].least_norm;
      if (is_second_half) {
        least_product = std::ldexp(least_product * bounds_.least_norm, -own.of[c].exponent);
        sizes.of[c].exponent += own.of[c].exponent;
      }
      rounding.units.of[c] = unit_for_plain(own.of[c], bounds_, variants_, least_product);
    }
    for (int const levels = count_levels(rounding.units); rounding.level < levels; ++rounding.level) {
      PerColumn<Integer> const totals = back_end_.reduce(
          variants_, columns,
          RoundVariants{arrays.variants, kept_->scales, rounding, arrays.of_dosages, arrays.of_missing});
      back_end_.for_each(samples_, columns, Zero<Integer>{arrays.of_samples});
      multiply_integers(arrays, false);
      back_end_.for_each(samples_, columns,
                         FinishSamples{level_of(rounding, totals, arrays.samples), arrays.of_samples});
    }
  }

  Task task_;
  Index samples_;
  Index variants_;
  BackEnd back_end_;
  std::shared_ptr<std::byte> kept_memory_;
  std::optional<KeptArrays> kept_;
  std::shared_ptr<std::byte> work_memory_;
  Index work_bytes_ = 0;
  bool is_loaded_ = false;
  RowBounds bounds_;
};

}  // namespace bitkin::product_detail
