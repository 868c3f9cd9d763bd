#pragma once

// Divides rows or replicates among ranks, including when part of the work is already done.

#include <bitkin/io/output_files.hpp>

#include <functional>
#include <vector>

namespace bitkin::app {

/// Consecutive items that are processed in order. Each work range writes its text to its own piece of each file.
struct WorkRange {
  Range done;
  /// One entry per output file.
  std::vector<io::Written> written;
  /// The summary of the finished items and the state of those in progress, in formats that the subcommand defines.
  std::string summary;
  std::string under_way;

  /// Where the range ends in this run, and the rank that it is assigned to.
  Index end = 0;
  int rank = 0;

  Range left() const { return {done.end, end}; }
};

/// Packed lists may be concatenated.
std::string packed_work_ranges(std::vector<WorkRange> const& ranges);
/// Returns the ranges sorted by their first item.
std::vector<WorkRange> unpacked_work_ranges(std::string_view bytes);

struct Workload {
  Range items;
  /// The total cost of all items before this one.
  std::function<double(Index)> cost_before;
  /// The ranks' shares end at multiples of this.
  Index grain = 1;
  /// Extracts the part of a work range's `under_way` that concerns these items; empty if there is none.
  std::function<std::string(std::string const&, Range)> within;

  double cost(Range some) const { return cost_before(some.end) - cost_before(some.begin); }
};

/// Gives each rank an equal share of the remaining work. The `earlier` ranges continue where they stopped, and new
/// ranges begin at the shares' boundaries. The first earlier range must begin at the first item.
std::vector<WorkRange> partition_work(Workload const& work, std::vector<WorkRange> earlier, int ranks);

}  // namespace bitkin::app
