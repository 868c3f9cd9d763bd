#pragma once

// How rows or replicates are divided among ranks, also when part of the work is done.

#include <bitkin/io/output_files.hpp>

#include <functional>
#include <vector>

namespace bitkin::app {

/// Neighbouring items that are worked on in order. Text goes to a piece of each file that is the span's own.
struct WorkRange {
  Range done;
  /// Of each file.
  std::vector<io::Written> written;
  /// In the subcommand's own terms: what is known of the items that are done, and of the next ones.
  std::string summary;
  std::string under_way;

  /// For this run: where it is to end, and on which rank.
  Index end = 0;
  int rank = 0;

  Range left() const { return {done.end, end}; }
};

/// The texts of several lists can be joined.
std::string packed_work_ranges(std::vector<WorkRange> const& ranges);
/// In the order of their items.
std::vector<WorkRange> unpacked_work_ranges(std::string_view bytes);

struct Workload {
  Range items;
  /// Of all items before this one.
  std::function<double(Index)> cost_before;
  /// Ranks' shares end at its multiples.
  Index grain = 1;
  /// The part of a span's `under_way` that concerns these items; empty if there is none.
  std::function<std::string(std::string const&, Range)> within;

  double cost(Range some) const { return cost_before(some.end) - cost_before(some.begin); }
};

/// Gives each rank an equal share of what the earlier spans leave to do. They go on where they are, and new ones begin
/// where the shares do. The first must begin with the first item.
std::vector<WorkRange> share_out(Workload const& work, std::vector<WorkRange> earlier, int ranks);

}  // namespace bitkin::app
