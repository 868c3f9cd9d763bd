#pragma once

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/grm/output.hpp>

#include <cmath>

namespace bitkin::grm_detail {

struct Entry {
  double value = 0;
  std::int32_t count = 0;
};

inline Entry entry_of(GrmTile const& tile, Index row, Index column) {
  return {tile(row, column), tile.counts == nullptr ? 0 : tile.counts[tile.position(row, column)]};
}

/// The lower triangle of some rows, in host memory.
class HostPanel {
 public:
  static constexpr Index entry_bytes = sizeof(double) + sizeof(std::int32_t);

  void start(Range rows) {
    first_ = triangle_size(rows.begin);
    values_.assign(triangle_size(rows.end) - first_, 0);
    counts_.resize(values_.size());
  }

  /// An output that adds its values times `factor` to the panel, and sets the counts.
  GrmOutput adding(double factor, int threads);

  Entry operator()(Index row, Index column) const {
    Index const at = triangle_size(max(row, column)) + min(row, column) - first_;
    return {values_[at], counts_[at]};
  }

 private:
  Index first_ = 0;
  std::vector<double> values_;
  std::vector<std::int32_t> counts_;
};

/// Changes the tiles of a call of grm on their way to an output of any kind, and surveys them.
class Forwarder {
 public:
  /// The memory that it takes for tiles of this side.
  static Index bytes(Index tile, Index num_samples) { return 48 * max(tile * tile, num_samples); }

  Forwarder(GrmOutput const& output, Index num_samples, int threads);

  /// The output for that call. change(row, column, entry) gives the entry that is passed on.
  template <class Change>
  GrmOutput changing(Range rows, Change change) {
    GrmOutput inner = start(rows);
    inner.callback = [this, change](GrmTile const& tile) {
      values_.resize(tile.rows.size() * tile.columns.size());
      counts_.resize(values_.size());
      for_each_piece(tile.rows, 16, threads_, [&](Range some) {
        for (Index row = some.begin; row < some.end; ++row) {
          for (Index column = tile.columns.begin; column < tile.columns.end; ++column) {
            Entry const entry = change(row, column, entry_of(tile, row, column));
            values_[tile.position(row, column)] = entry.value;
            counts_[tile.position(row, column)] = entry.count;
          }
        }
      });
      pass_on({tile.rows, tile.columns, values_.data(), counts_.data()});
    };
    return inner;
  }

  /// Of the rows of the last call.
  GrmSurvey const& survey() const { return survey_; }

 private:
  GrmOutput start(Range rows);
  void pass_on(GrmTile const& tile);
  void add_to_survey(GrmTile const& tile);
  void select_pairs(GrmTile const& tile);

  GrmOutput const& output_;
  int threads_;
  Range rows_;
  GrmSurvey survey_;
  std::vector<double> values_;
  std::vector<std::int32_t> counts_;
};

}  // namespace bitkin::grm_detail
