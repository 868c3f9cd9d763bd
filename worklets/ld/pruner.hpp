#pragma once

#include "worklets/ld/correlation.hpp"

#include <bitkin/core/interrupt.hpp>

#include <algorithm>
#include <utility>

namespace bitkin::ld_detail {

/// Calls visit(window, its first variant that no earlier window had) for the windows of one chromosome.
template <class Visit>
void for_each_window(Range chromosome, std::vector<Index> const& positions, Pruning const& pruning,
                     Visit const& visit) {
  for (Range window{chromosome.begin, chromosome.begin}; window.end < chromosome.end;) {
    Index const first_new = window.end;
    if (pruning.is_in_base_pairs) {
      while (positions[first_new] - positions[window.begin] > pruning.window) ++window.begin;
      while (window.end < chromosome.end && positions[window.end] - positions[window.begin] <= pruning.window)
        ++window.end;
    } else {
      window.begin += first_new == chromosome.begin ? 0 : pruning.step;
      window.end = min(window.begin + pruning.window, chromosome.end);
    }
    visit(window, first_new);
  }
}

/// plink's rules, on any source of pairs that has prepare(window, first_new), totals(variant) and signed_r2(i, j).
template <class Pairs>
class Pruner {
 public:
  /// `frequencies` has NaN where the calls give the frequency.
  Pruner(Pairs& pairs, Index num_samples, Pruning const& pruning, double* frequencies, char* is_kept)
      : pairs_(pairs), num_samples_(num_samples), pruning_(pruning), frequencies_(frequencies), is_kept_(is_kept) {}

  void visit(Range window, Index first_new) {
    pairs_.prepare(window, first_new);
    live_.erase(
        std::remove_if(live_.begin(), live_.end(), [&](Index v) { return v < window.begin || is_kept_[v] == 0; }),
        live_.end());
    auto const old = static_cast<Index>(live_.size());
    for (Index v = first_new; v < window.end; ++v) enter(v);
    pruning_.order == 1 ? sweep(old) : scan(old);
  }

 private:
  static constexpr double tolerance = 1 + 0x1p-44;

  void enter(Index v) {
    VariantTotals const& own = pairs_.totals(v);
    Index const calls = num_samples_ - own.missing;
    if (own.heterozygous == calls || own.homozygous == calls || own.heterozygous + own.homozygous == 0) return;
    double& p = frequencies_[v];
    if (std::isnan(p)) p = (own.heterozygous + 2.0 * own.homozygous) / static_cast<double>(2 * calls);
    p = std::max(p, 1 - p);
    is_kept_[v] = 1;
    live_.push_back(v);
  }

  /// For i < j. Returns the variant that it removed, or -1.
  Index resolve(Index i, Index j) {
    if (!(std::abs(pairs_.signed_r2(i, j)) > pruning_.max_r2 * tolerance)) return -1;
    Index const removed = frequencies_[i] > frequencies_[j] * tolerance ? i : j;
    is_kept_[removed] = 0;
    return removed;
  }

  /// Order 1. Each variant resolves its first conflict with a later one, until none is left. The first `old` have none
  /// among themselves.
  void sweep(Index old) {
    auto const size = static_cast<Index>(live_.size());
    next_.resize(size);
    for (Index i = 0; i < size; ++i) next_[i] = max(i + 1, old);
    for (bool has_removed = true; std::exchange(has_removed, false);) {
      for (Index i = 0; i < size; ++i) {
        throw_if_interrupted();
        for (Index& j = next_[i]; j < size && is_kept_[live_[i]] != 0; ++j) {
          if (is_kept_[live_[j]] == 0 || resolve(live_[i], live_[j]) < 0) continue;
          has_removed = true;
          break;
        }
      }
    }
  }

  /// Order 2. Each new variant, even one that was just removed, goes back through the others until it loses.
  void scan(Index old) {
    for (auto j = static_cast<Index>(live_.size()) - 1; j >= old; --j) {
      throw_if_interrupted();
      for (Index i = j - 1; i >= 0; --i) {
        if (is_kept_[live_[i]] != 0 && resolve(live_[i], live_[j]) == live_[j]) break;
      }
    }
  }

  Pairs& pairs_;
  Index num_samples_;
  Pruning pruning_;
  /// That of the major allele, once a variant has entered.
  double* frequencies_;
  char* is_kept_;
  /// The window's variants that were kept when it began.
  std::vector<Index> live_;
  std::vector<Index> next_;
};

}  // namespace bitkin::ld_detail
