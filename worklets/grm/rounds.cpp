#include <bitkin/worklets/grm/rounds.hpp>

#include <array>
#include <cstdlib>

namespace bitkin::grm_detail {
namespace {

/// Newton's iteration doubles the right bits, and an odd number is its own inverse modulo 8.
std::uint32_t inverse_of(std::int32_t odd) {
  auto inverse = static_cast<std::uint32_t>(odd);
  for (int step = 0; step < 4; ++step) inverse *= 2 - static_cast<std::uint32_t>(odd) * inverse;
  return inverse;
}

/// The digits of one place. With r = (weight >> place) | 1 and a radix R, r = digit + R ((r / R) | 1) for an odd digit
/// between -R and R; the last digit is r itself, below 2R. Group g holds the digit 2g + 1 - R.
struct Place {
  int position;
  int bits;

  Index radix() const { return Index{1} << bits; }
  Index groups() const { return 3 * radix() / 2; }
  std::int32_t digit(Index group) const { return static_cast<std::int32_t>(2 * group + 1 - radix()); }

  /// -1 if the weight has ended below this place.
  Index group_of(Fixed weight) const {
    auto const rest = static_cast<Index>(weight >> position);
    if (rest < 2) return -1;
    return (rest < 2 * radix() ? rest + radix() : rest & (2 * radix() - 1)) / 2;
  }
};

/// More bits mean fewer places, but more runs to pad and to change between.
int best_digit_bits(VariantFactor const* factors, Index count, RoundShape const& shape) {
  std::array<Index, 64> with_top_bit{};
  for (Index v = 0; v < count; ++v) ++with_top_bit[63 - __builtin_clzll(Fixed{factors[v].weight} | 1)];
  auto const cost = [&](int bits) {
    Index total = 0;
    Index members = 0;
    for (int bit = 63; bit > 0; --bit) {
      members += with_top_bit[bit];
      if ((bit - 1) % bits != 0) continue;
      total += members + smaller(members, Index{1} << bits) * (shape.granule / 2 + shape.change_cost);
    }
    return total;
  };
  int best = 1;
  for (int bits = 2; bits <= most_digit_bits; ++bits) best = cost(bits) < cost(best) ? bits : best;
  return best;
}

class RoundMaker {
 public:
  RoundMaker(RoundShape const& shape, std::function<void(Round const&)> const& multiply)
      : shape_(shape), multiply_(multiply) {}

  /// Sorts the variants by group, and multiplies them in as few rounds as will do. False if no variant has a group.
  template <class GroupOf, class FactorOf>
  bool multiply(Index count, Index groups, GroupOf const& group_of, FactorOf const& factor_of, int shift) {
    // The first entry takes the variants that are left out, so that the loops need no branch.
    std::vector<Index> next(groups + 1);
    for (Index v = 0; v < count; ++v) ++next[group_of(v) + 1];
    Index const left_out = next[0];
    std::vector<Index> begins(groups + 1);
    for (Index g = 0; g < groups; ++g) {
      begins[g + 1] = begins[g] + round_up(next[g + 1], shape_.granule);
      next[g + 1] = begins[g];
    }
    if (left_out == count) return false;
    next[0] = begins[groups];
    variants_.assign(begins[groups] + left_out, no_variant);
    for (Index v = 0; v < count; ++v) variants_[next[group_of(v) + 1]++] = static_cast<std::int32_t>(v);

    start_ = 0;
    for (Index g = 0; g < groups; ++g) add_run(begins[g + 1] - begins[g], factor_of(g), shift);
    flush(shift);
    return true;
  }

 private:
  Index size() const { return runs_.empty() ? 0 : runs_.back().end; }

  void add_run(Index length, std::int32_t factor, int shift) {
    while (length > 0) {
      Index const room = smaller(shape_.capacity - size(), (most_factor_sum - factor_sum_) / std::abs(factor));
      Index const taken = smaller(length, room - room % shape_.granule);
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
  std::function<void(Round const&)> const& multiply_;
  std::vector<std::int32_t> variants_;
  /// Of the round that is being put together.
  Index start_ = 0;
  std::vector<Run> runs_;
  Index factor_sum_ = 0;
};

}  // namespace

void for_each_round(VariantFactor const* factors, Index count, RoundShape const& shape,
                    std::function<void(Round const&)> const& multiply) {
  RoundMaker maker(shape, multiply);
  maker.multiply(
      count, 1, [&](Index v) { return static_cast<Index>(factors[v].incomplete) - 1; }, [](Index) { return 1; }, 0);

  Place place{0, best_digit_bits(factors, count, shape)};
  while (maker.multiply(
      count, place.groups(), [factors, place](Index v) { return place.group_of(factors[v].weight); },
      [&](Index group) { return place.digit(group); },
      place.position + weighted_fraction_bits - weight_fraction_bits)) {
    place.position += place.bits;
  }
}

}  // namespace bitkin::grm_detail
