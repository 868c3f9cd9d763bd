#include "app/batch/work_ranges.hpp"

#include "io/files/checkpoint.hpp"

#include <algorithm>

namespace bitkin::app {
namespace {

/// The end of the prefix of `gap` that has about this cost, rounded to the grain.
Index end_of_share(Workload const& work, Range gap, double cost) {
  if (work.cost(gap) <= cost) return gap.end;
  Range around = gap;
  while (around.size() > 1) {
    Index const middle = around.begin + around.size() / 2;
    (work.cost({gap.begin, middle}) < cost ? around.begin : around.end) = middle;
  }
  Index const nearest = ((cost > 0 ? around.end : around.begin) + work.grain / 2) / work.grain * work.grain;
  return std::clamp(nearest, gap.begin, gap.end);
}

}  // namespace

std::string packed_work_ranges(std::vector<WorkRange> const& ranges) {
  io::Packer pack;
  for (WorkRange const& range : ranges)
    pack(range.done, range.written, range.summary, range.under_way, range.end, range.rank);
  return pack.bytes();
}

std::vector<WorkRange> unpacked_work_ranges(std::string_view bytes) {
  std::vector<WorkRange> ranges;
  for (io::Unpacker unpack(bytes); !unpack.is_done();) {
    WorkRange& range = ranges.emplace_back();
    unpack(range.done, range.written, range.summary, range.under_way, range.end, range.rank);
  }
  std::sort(ranges.begin(), ranges.end(),
            [](WorkRange const& a, WorkRange const& b) { return a.done.begin < b.done.begin; });
  return ranges;
}

std::vector<WorkRange> partition_work(Workload const& work, std::vector<WorkRange> earlier, int ranks) {
  auto const is_untouched = [](WorkRange const& range) { return range.done.size() == 0 && range.under_way.empty(); };
  earlier.erase(std::remove_if(earlier.begin() + 1, earlier.end(), is_untouched), earlier.end());
  double whole = 0;
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    earlier[i].end = i + 1 < earlier.size() ? earlier[i + 1].done.begin : work.items.end;
    whole += work.cost(earlier[i].left());
  }

  std::vector<WorkRange> ranges;
  double given = 0;
  int rank = 0;
  for (WorkRange const& before : earlier) {
    Range gap = before.left();
    do {
      Index const end = rank + 1 == ranks ? gap.end : end_of_share(work, gap, whole * (rank + 1) / ranks - given);
      if (end > gap.begin || gap.size() == 0) {
        WorkRange range = gap.begin == before.done.end
                              ? before
                              : WorkRange{{gap.begin, gap.begin}, std::vector<io::Written>(before.written.size())};
        range.end = end;
        range.rank = rank;
        if (!before.under_way.empty()) range.under_way = work.within(before.under_way, range.left());
        given += work.cost(range.left());
        ranges.push_back(std::move(range));
      }
      gap.begin = end;
      rank += gap.size() > 0 ? 1 : 0;
    } while (gap.size() > 0);
  }
  return ranges;
}

}  // namespace bitkin::app
