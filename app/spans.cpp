#include "spans.hpp"

#include <bitkin/io/checkpoint.hpp>

#include <algorithm>

namespace bitkin::app {
namespace {

/// Where a share of this cost from the gap's start ends.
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

std::string packed_spans(std::vector<Span> const& spans) {
  io::Packer pack;
  for (Span const& span : spans) pack(span.done, span.written, span.summary, span.under_way, span.end, span.rank);
  return pack.bytes();
}

std::vector<Span> unpacked_spans(std::string_view bytes) {
  std::vector<Span> spans;
  for (io::Unpacker unpack(bytes); !unpack.is_done();) {
    Span& span = spans.emplace_back();
    unpack(span.done, span.written, span.summary, span.under_way, span.end, span.rank);
  }
  std::sort(spans.begin(), spans.end(), [](Span const& a, Span const& b) { return a.done.begin < b.done.begin; });
  return spans;
}

std::vector<Span> share_out(Workload const& work, std::vector<Span> earlier, int ranks) {
  auto const is_untouched = [](Span const& span) { return span.done.size() == 0 && span.under_way.empty(); };
  earlier.erase(std::remove_if(earlier.begin() + 1, earlier.end(), is_untouched), earlier.end());
  double whole = 0;
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    earlier[i].end = i + 1 < earlier.size() ? earlier[i + 1].done.begin : work.items.end;
    whole += work.cost(earlier[i].left());
  }

  std::vector<Span> spans;
  double given = 0;
  int rank = 0;
  for (Span const& before : earlier) {
    Range gap = before.left();
    do {
      Index const end = rank + 1 == ranks ? gap.end : end_of_share(work, gap, whole * (rank + 1) / ranks - given);
      if (end > gap.begin || gap.size() == 0) {
        Span span = gap.begin == before.done.end
                        ? before
                        : Span{{gap.begin, gap.begin}, std::vector<io::Written>(before.written.size())};
        span.end = end;
        span.rank = rank;
        if (!before.under_way.empty()) span.under_way = work.within(before.under_way, span.left());
        given += work.cost(span.left());
        spans.push_back(std::move(span));
      }
      gap.begin = end;
      rank += gap.size() > 0 ? 1 : 0;
    } while (gap.size() > 0);
  }
  return spans;
}

}  // namespace bitkin::app
