#include "worklets/grm/derived/tiles.hpp"

#include "worklets/genotype/device_choice.hpp"

#include <algorithm>
#include <mutex>

namespace bitkin::grm_detail {

GrmOutput HostPanel::adding(double factor, int threads) const {
  GrmOutput output = grm_tiles(GrmLayout::triangle, [this, factor, threads](GrmTile const& tile) {
    for_each_rows(tile, threads, [&](Range rows) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        Index const start = triangle_size(row) - first_;
        for (Index column = tile.columns.begin; column < min(tile.columns.end, row + 1); ++column) {
          Entry const entry = entry_of(tile, row, column);
          entries_.values()[start + column] += factor * entry.value;
          entries_.counts()[start + column] = entry.count;
        }
      }
    });
  });
  output.tiles_have_counts = true;
  return output;
}

GrmOutput Forwarder::start(GrmOutput const& output, Range rows) {
  constexpr genotype_detail::ArgumentCheck require{"grm"};
  require(!output.on_device, "this matrix is derived on the host, and its output must be there");
  require(output.pairs ? bool(output.pairs->take) : output.callback || output.data != nullptr, "the output is empty");
  require(output.num_samples < 0 || output.num_samples == num_samples_, "the output is for {} samples, not {}",
          output.num_samples, num_samples_);
  output_ = output;
  rows_ = rows;
  survey_ = {std::vector<double>(rows.size()), std::vector<std::int32_t>(rows.size())};
  GrmOutput inner = grm_tiles(output_.pairs ? GrmLayout::triangle : output_.layout, {});
  inner.whole_rows = output_.whole_rows || output_.pairs;
  inner.tiles_have_counts = true;
  return inner;
}

void Forwarder::pass_on(GrmTile const& tile) {
  if (surveys_ && tile.rows.begin >= rows_.begin) add_to_survey(tile);
  if (output_.pairs) return select_pairs(tile);
  if (output_.callback)
    return output_.callback({tile.rows, tile.columns, tile.values, output_.tiles_have_counts ? tile.counts : nullptr});
  bool const is_square = output_.layout == GrmLayout::square;
  for_each_tile(tile.rows.size(), threads_, [&](Index i) {
    Index const row = tile.rows.begin + i;
    Index const length = is_square ? tile.columns.size() : tile.length_in_triangle(row);
    Index const from = tile.position(row, tile.columns.begin);
    Index const to = (is_square ? row * output_.stride : triangle_size(row)) + tile.columns.begin;
    if (output_.is_float) {
      std::copy_n(tile.values + from, length, static_cast<float*>(output_.data) + to);
    } else {
      std::copy_n(tile.values + from, length, static_cast<double*>(output_.data) + to);
    }
    if (output_.counts != nullptr) std::copy_n(tile.counts + from, length, output_.counts + to);
  });
}

void Forwarder::add_to_survey(GrmTile const& tile) {
  std::mutex mutex;
  for_each_rows(tile, threads_, [&](Range rows) {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index column = tile.columns.begin; column < min(tile.columns.end, row); ++column) {
        least = std::min(least, tile(row, column));
        most = std::max(most, tile(row, column));
      }
      if (row < tile.columns.begin || row >= tile.columns.end) continue;
      survey_.diagonal[row - rows_.begin] = tile(row, row);
      survey_.calls[row - rows_.begin] = tile.counts[tile.position(row, row)];
    }
    std::lock_guard const lock(mutex);
    survey_.least = std::min(survey_.least, least);
    survey_.most = std::max(survey_.most, most);
  });
}

void Forwarder::select_pairs(GrmTile const& tile) {
  GrmPairOutput const& wanted = output_.pairs.value();  // NOLINT(bugprone-unchecked-optional-access)
  std::vector<GrmPair> pairs;
  for (Index row = tile.rows.begin; row < tile.rows.end; ++row) {
    for (Index column = 0; column <= row; ++column) {
      Entry const entry = entry_of(tile, row, column);
      if (!(entry.value >= wanted.cutoff || (wanted.keeps_nan && std::isnan(entry.value)))) continue;
      pairs.push_back(
          {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), entry.value, entry.count, 0, 0});
      survey_.pairs_kept += column < row ? 1 : 0;
    }
  }
  if (!pairs.empty()) wanted.take(pairs.data(), static_cast<Index>(pairs.size()));
}

}  // namespace bitkin::grm_detail
