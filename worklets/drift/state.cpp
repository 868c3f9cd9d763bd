// The snapshot of the replicates in progress, and the totals of the finished ones.

#include <bitkin/worklets/drift/types.hpp>

#include <cmath>

namespace bitkin {

DriftState DriftState::within(Range others) const {
  Range const both{max(replicates.begin, others.begin), min(replicates.end, others.end)};
  if (both.size() <= 0) return {};
  auto const part_of = [&](std::vector<GenotypeCounts> const& all, Index each) {
    auto const first = all.begin() + (both.begin - replicates.begin) * each;
    return std::vector(first, first + both.size() * each);
  };
  return {both, generation, part_of(latest, 1), records, part_of(rows, records.size())};
}

void DriftTotals::add(GenotypeCounts const& last) {
  bool const alive = last.total() > 0;
  extinct_ += alive ? 0 : 1;
  fixed_ += alive && last.aa == last.total() ? 1 : 0;
  lost_ += alive && last.bb == last.total() ? 1 : 0;
  counts_[0] += static_cast<double>(last.aa);
  counts_[1] += static_cast<double>(last.ab);
  counts_[2] += static_cast<double>(last.bb);

  auto const size = static_cast<double>(max(last.total(), 1));
  double const heterozygosity =
      static_cast<double>(2 * last.aa + last.ab) * static_cast<double>(2 * last.bb + last.ab) / (2 * size * size);
  // Shifting by the first value avoids cancellation: in large populations, 2pq differs only in its last digits.
  if (replicates_++ == 0) first_ = heterozygosity;
  differences_ += heterozygosity - first_;
  squares_ += (heterozygosity - first_) * (heterozygosity - first_);
}

void DriftTotals::add(DriftRows const& rows) {
  if (!rows.reach_the_end()) return;
  for (Index row = rows.records.size() - 1; row < rows.size(); row += rows.records.size()) add(rows.counts[row]);
}

void DriftTotals::add(DriftTotals const& later) {
  if (replicates_ == 0) first_ = later.first_;
  double const shift = later.first_ - first_;
  auto const count = static_cast<double>(later.replicates_);
  squares_ += later.squares_ + shift * (2 * later.differences_ + count * shift);
  differences_ += later.differences_ + count * shift;
  for (std::size_t k = 0; k < counts_.size(); ++k) counts_[k] += later.counts_[k];
  replicates_ += later.replicates_;
  fixed_ += later.fixed_;
  lost_ += later.lost_;
  extinct_ += later.extinct_;
}

DriftSummary DriftTotals::summary() const {
  auto const n = static_cast<double>(replicates_);
  double const spread = std::fmax(squares_ - differences_ * differences_ / n, 0);
  return {{counts_[0] / n, counts_[1] / n, counts_[2] / n},
          first_ + differences_ / n,
          n > 1 ? std::sqrt(spread / (n - 1) / n) : 0,
          fixed_,
          lost_,
          extinct_};
}

}  // namespace bitkin
