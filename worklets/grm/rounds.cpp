#include "worklets/grm/rounds.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <utility>

namespace bitkin::grm_detail {
namespace {

/// Each Newton step doubles the number of correct bits, and an odd number is its own inverse modulo 8.
std::uint32_t inverse_of(std::int32_t odd) {
  auto inverse = static_cast<std::uint32_t>(odd);
  for (int step = 0; step < 4; ++step) inverse *= 2 - static_cast<std::uint32_t>(odd) * inverse;
  return inverse;
}

/// One digit position of the weights. With r = (weight >> position) | 1 and a radix R, r = digit + R ((r / R) | 1) for
/// an odd digit between -R and R. The last digit is r itself, below 2R. Group g holds the digit 2g + 1 - R.
struct DigitPosition {
  int position;
  int bits;

  Index radix() const { return Index{1} << bits; }
  Index groups() const { return 3 * radix() / 2; }
  std::int32_t digit(Index group) const { return static_cast<std::int32_t>(2 * group + 1 - radix()); }

  /// Returns -1 if the weight has no digit at this position.
  Index group_of(Fixed weight) const {
    auto const rest = static_cast<Index>(weight >> position);
    if (rest < 2) return -1;
    return (rest < 2 * radix() ? rest + radix() : rest & (2 * radix() - 1)) / 2;
  }
};

/// Wider digits mean fewer digit positions, but more runs, each of which costs padding and a change of factor.
int best_digit_bits(VariantFactor const* factors, Index count, RoundShape const& shape) {
  std::array<Index, 64> with_top_bit{};
  Index const stride = ceil_div(count, 4096);
  // Sample the variants at random, since a fixed stride could coincide with a period in the data.
  std::minstd_rand random;
  for (Index first = 0; first < count; first += stride) {
    Index const v = first + static_cast<Index>(random()) % min(stride, count - first);
    with_top_bit[63 - __builtin_clzll(Fixed{factors[v].weight} | 1)] += stride;
  }
  auto const cost = [&](int bits) {
    Index total = 0;
    Index members = 0;
    for (int bit = 63; bit > 0; --bit) {
      members += with_top_bit[bit];
      if ((bit - 1) % bits != 0) continue;
      total += members + min(members, Index{1} << bits) * (shape.granule / 2 + shape.change_cost);
    }
    return total;
  };
  // The widest digit wins a tie, which happens when the sample misses the few variants that have a weight.
  int best = max_digit_bits;
  for (int bits = best - 1; bits > 0; --bits) best = cost(bits) < cost(best) ? bits : best;
  return best;
}

class RoundMaker {
 public:
  RoundMaker(RoundShape const& shape, int threads, std::function<void(Round const&)> const& multiply)
      : shape_(shape), threads_(threads), multiply_(multiply) {}

  /// Sorts the variants by group, and multiplies them in as few rounds as possible. False if no variant has a group.
  template <class GroupOf, class FactorOf>
  bool multiply(Index count, Index groups, GroupOf const& group_of, FactorOf const& factor_of, int shift) {
    std::vector<Index> const begins = sort(count, groups, group_of);
    if (begins.back() == 0) return false;
    start_ = 0;
    for (Index g = 0; g < groups; ++g) add_run(begins[g + 1] - begins[g], factor_of(g), shift);
    flush(shift);
    return true;
  }

 private:
  /// A counting sort that pads each group to whole granules. Returns the offsets of the groups, and the total size.
  template <class GroupOf>
  std::vector<Index> sort(Index count, Index groups, GroupOf const& group_of) {
    constexpr Index piece_variants = 16384;
    Index const pieces = ceil_div(count, piece_variants);
    // Each piece's histogram, and later its write positions. The first entry counts the variants without a group.
    Index const pitch = round_up(groups + 1, 32);
    std::vector<std::int32_t> next(pieces * pitch);
    auto const for_each_variant = [&](auto const& visit) {
      for_each_tile(pieces, threads_, [&](Index piece) {
        std::int32_t* const own = &next[piece * pitch + 1];
        Range const some = piece_of({0, count}, piece_variants, piece);
        for (Index v = some.begin; v < some.end; ++v) visit(own, group_of(v), static_cast<std::int32_t>(v));
      });
    };
    for_each_variant([](std::int32_t* own, Index group, std::int32_t) { ++own[group]; });

    std::vector<Index> begins(groups + 1);
    variants_.resize(max(static_cast<Index>(variants_.size()), count + min(count, groups) * shape_.granule));
    for (Index g = 0; g < groups; ++g) {
      auto end = static_cast<std::int32_t>(begins[g]);
      for (Index piece = 0; piece < pieces; ++piece) {
        std::int32_t const members = std::exchange(next[piece * pitch + 1 + g], end);
        end += members;
      }
      begins[g + 1] = round_up(end, shape_.granule);
      std::fill(variants_.data() + end, variants_.data() + begins[g + 1], no_variant);
    }
    if (begins.back() == 0) return begins;
    for_each_variant([to = variants_.data()](std::int32_t* own, Index group, std::int32_t v) {
      if (group >= 0) to[own[group]++] = v;
    });
    return begins;
  }

  Index size() const { return runs_.empty() ? 0 : runs_.back().end; }

  void add_run(Index length, std::int32_t factor, int shift) {
    while (length > 0) {
      Index const available = min(shape_.capacity - size(), (max_factor_sum - factor_sum_) / std::abs(factor));
      Index const taken = min(length, available - available % shape_.granule);
      if (taken == 0) {
        flush(shift);
        continue;
      }
      runs_.push_back({static_cast<std::int32_t>(size() + taken), factor, inverse_of(factor)});
      factor_sum_ += taken * std::abs(factor);
      length -= taken;
    }
  }

  void flush(int shift) {
    multiply_({variants_.data() + start_, runs_.data(), static_cast<int>(runs_.size()), shift});
    start_ += size();
    runs_.clear();
    factor_sum_ = 0;
  }

  RoundShape shape_;
  int threads_;
  std::function<void(Round const&)> const& multiply_;
  std::vector<std::int32_t> variants_;
  /// These three describe the round that is being assembled.
  Index start_ = 0;
  std::vector<Run> runs_;
  Index factor_sum_ = 0;
};

}  // namespace

void for_each_round(VariantFactor const* factors, Index count, RoundShape const& shape, int threads,
                    std::function<void(Round const&)> const& multiply) {
  RoundMaker maker(shape, threads, multiply);
  maker.multiply(
      count, 1, [&](Index v) { return static_cast<Index>(factors[v].incomplete) - 1; }, [](Index) { return 1; }, 0);

  DigitPosition digits{0, best_digit_bits(factors, count, shape)};
  while (maker.multiply(
      count, digits.groups(), [factors, digits](Index v) { return digits.group_of(factors[v].weight); },
      [&](Index group) { return digits.digit(group); },
      digits.position + weighted_fraction_bits - weight_fraction_bits)) {
    digits.position += digits.bits;
  }
}

}  // namespace bitkin::grm_detail
