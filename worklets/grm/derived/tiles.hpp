#pragma once

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/zeroed_array.hpp>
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

/// Calls body(rows) on threads. A tile of whole rows has few of them, so the pieces are sized by their entries.
template <class Body>
void for_each_rows(GrmTile const& tile, int threads, Body const& body) {
  for_each_piece(tile.rows, ceil_div(16384, tile.columns.size()), threads, body);
}

/// Values and counts that begin as zeros.
class Entries {
 public:
  explicit Entries(Index count) : size(count), values_(count), counts_(count) {}

  Index const size;
  double* values() const { return values_.data(); }
  std::int32_t* counts() const { return counts_.data(); }

 private:
  ZeroedArray<double> values_;
  ZeroedArray<std::int32_t> counts_;
};

/// The lower triangle of some rows, in host memory.
class HostPanel {
 public:
  static constexpr Index entry_bytes = sizeof(double) + sizeof(std::int32_t);

  explicit HostPanel(Range rows) : first_(triangle_size(rows.begin)), entries_(triangle_size(rows.end) - first_) {}

  /// An output that adds its values times `factor` to the panel, and sets the counts.
  GrmOutput adding(double factor, int threads) const;

  Entry operator()(Index row, Index column) const {
    Index const at = triangle_size(max(row, column)) + min(row, column) - first_;
    return {entries_.values()[at], entries_.counts()[at]};
  }

 private:
  Index first_;
  Entries entries_;
};

/// Changes the tiles of a call of grm on their way to an output of any kind, and surveys them.
class Forwarder {
 public:
  /// The memory that it takes for tiles of this side.
  static Index bytes(Index tile, Index num_samples) { return 48 * max(tile * tile, num_samples); }

  Forwarder(Index num_samples, int threads, bool surveys)
      : num_samples_(num_samples), threads_(threads), surveys_(surveys) {}

  /// The output for that call. change(row, column, entry) gives the entry that is passed on.
  template <class Change>
  GrmOutput changing(GrmOutput const& output, Range rows, Change change) {
    GrmOutput inner = start(output, rows);
    inner.callback = [this, change](GrmTile const& tile) {
      if (Index const size = tile.rows.size() * tile.columns.size(); size > changed_->size)
        changed_ = std::make_unique<Entries>(size + size / 4);
      for_each_rows(tile, threads_, [&](Range some) {
        for (Index row = some.begin; row < some.end; ++row) {
          Index const start = tile.position(row, tile.columns.begin);
          double* const values = changed_->values() + start;
          std::int32_t* const counts = changed_->counts() + start;
          // With local copies the compiler need not fear that the stores change them.
          GrmTile const own = tile;
          Change const local = change;
          for (Index c = 0; c < own.columns.size(); ++c) {
            Entry const entry = local(row, own.columns.begin + c, {own.values[start + c], own.counts[start + c]});
            values[c] = entry.value;
            counts[c] = entry.count;
          }
        }
      });
      pass_on({tile.rows, tile.columns, changed_->values(), changed_->counts()});
    };
    return inner;
  }

  /// Of the rows of the last call.
  GrmSurvey const& survey() const { return survey_; }

 private:
  GrmOutput start(GrmOutput const& output, Range rows);
  void pass_on(GrmTile const& tile);
  void add_to_survey(GrmTile const& tile);
  void select_pairs(GrmTile const& tile);

  Index num_samples_;
  int threads_;
  bool surveys_;
  GrmOutput output_;
  Range rows_;
  GrmSurvey survey_;
  std::unique_ptr<Entries> changed_ = std::make_unique<Entries>(0);
};

}  // namespace bitkin::grm_detail
