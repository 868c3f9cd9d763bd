#pragma once

// The `individuals` engine. Each choice compares a uniform number with an exact fraction. Two offspring share a Philox
// call, which gives their numbers' first digits; the few that those leave in doubt draw more.

#include "worklets/drift/model.hpp"

namespace bitkin::drift_detail {

/// At most 1.
struct Fraction {
  Wide numerator;
  Wide denominator;
};

/// The first binary digits of a uniform number in [0, 1), and where the rest come from.
struct Lot {
  std::uint32_t digits;
  int count;
  Purpose rest;
};

/// By long division, which ends at the first digit that differs.
BITKIN_INLINE bool is_below(Fraction const& fraction, Lot lot, PhiloxStream more) {
  for (Wide left = fraction.numerator; left != 0;) {
    if (lot.count == 0) lot = {more.next(), 32, lot.rest};
    left *= 2;
    bool const digit = left >= fraction.denominator;
    if (digit) left -= fraction.denominator;
    if (digit != ((lot.digits >> --lot.count & 1) != 0)) return digit;
  }
  return false;
}

template <class Threshold>
struct Thresholds {
  Threshold cloning, a_to_b, b_to_a;
  /// Parents stand in the order AA, AB, BB.
  Threshold is_aa, has_a;
};

/// An offspring's half of two Philox calls.
struct OwnWords {
  std::uint32_t first, second;
  std::uint32_t first_mutation, second_mutation;
};

inline constexpr int long_lot = 24;
inline constexpr int short_lot = 14;

/// AA in the low half and AB in the high, so that one addition counts both.
using Tally = std::uint64_t;

struct Born {
  std::uint32_t aa = 0;
  std::uint32_t ab = 0;

  BITKIN_INLINE Tally tally() const { return Tally{ab} << 32 | aa; }
};

/// Adds one offspring. Truth is in a word's top bit, where a subtraction leaves it, so there is no branch or select.
template <bool mutates, class Threshold, class Below>
BITKIN_INLINE void mate(Thresholds<Threshold> const& at, OwnWords const& words, Below const& below, Born& born) {
  Lot const father{words.first >> 8, long_lot, Purpose::father_digits};
  Lot const mother{words.second >> 8, long_lot, Purpose::mother_digits};
  Lot const cloning{(words.first & 0xFF) << 6 | (words.second & 0xFF) >> 2, short_lot, Purpose::cloning_digits};
  std::uint32_t const is_clone = below(at.cloning, cloning);
  std::uint32_t const father_is_aa = below(at.is_aa, father);
  // True for allele A. A heterozygote passes it on if a bit says so; its clone gets it first, and B second.
  std::uint32_t first = father_is_aa | (below(at.has_a, father) & (is_clone | words.second << 31));
  std::uint32_t const from_mother = below(at.is_aa, mother) | (below(at.has_a, mother) & words.second << 30);
  std::uint32_t second = (is_clone & father_is_aa) | (~is_clone & from_mother);
  if constexpr (mutates) {
    auto const mutated = [&](std::uint32_t allele, Lot const& lot) {
      return (allele & ~below(at.a_to_b, lot)) | (~allele & below(at.b_to_a, lot));
    };
    first = mutated(first, {words.first_mutation >> 8, long_lot, Purpose::first_mutation_digits});
    second = mutated(second, {words.second_mutation >> 8, long_lot, Purpose::second_mutation_digits});
  }
  born.aa += (first & second) >> 31;
  born.ab += (first ^ second) >> 31;
}

/// How little any lot of each length lay at or above the first digits of its threshold.
struct Nearest {
  std::uint32_t long_gap = ~0U;
  std::uint32_t short_gap = ~0U;
};

/// The matings of one brood.
class Matings {
 public:
  BITKIN_INLINE Matings(Model const& model, Brood const& brood) : model_(model), brood_(brood) {
    Weights const weights(model, brood.parents);
    fertile_ = weights.total() > 0;
    double const scale = fertile_ ? (1 << long_lot) / weights.total() : 0;
    digits_ = {digits_of(model.chances.cloning, short_lot), digits_of(model.chances.a_to_b, long_lot),
               digits_of(model.chances.b_to_a, long_lot), rounded_down(weights.aa * scale),
               rounded_down((weights.aa + weights.ab) * scale)};
    short_doubt_ = model.chances.cloning % (certain >> short_lot) == 0 ? 0 : 1;
  }

  /// If not, there are no offspring to ask for.
  BITKIN_INLINE bool fertile() const { return fertile_; }
  BITKIN_INLINE bool mutates() const { return model_.mutates(); }
  BITKIN_INLINE Index pairs() const { return ceil_div(brood_.size, 2); }
  /// The pairs that have a second member.
  BITKIN_INLINE Index whole_pairs() const { return brood_.size / 2; }

  /// Adds a whole pair by first digits alone, which is right unless `nearest` is in doubt afterwards.
  template <bool with_mutation>
  BITKIN_INLINE void guess(Index pair, Born& born, Nearest& nearest) const {
    auto const below = [&](std::uint32_t threshold, Lot const& lot) {
      std::uint32_t const gap = lot.digits - threshold;
      std::uint32_t& least = lot.count == long_lot ? nearest.long_gap : nearest.short_gap;
      least = gap < least ? gap : least;
      return gap;
    };
    PhiloxWords const own = stream(Purpose::mating, pair).next_four();
    PhiloxWords const more = with_mutation ? stream(Purpose::mutation, pair).next_four() : PhiloxWords{};
    mate<with_mutation>(digits_, {own.a, own.b, more.a, more.b}, below, born);
    mate<with_mutation>(digits_, {own.c, own.d, more.c, more.d}, below, born);
  }

  BITKIN_INLINE bool in_doubt(Nearest const& nearest) const {
    return nearest.long_gap < 2 || nearest.short_gap < short_doubt_;
  }

  /// The offspring of every `step`-th of these pairs, exactly. The loop that nearly all pass through holds no call,
  /// which would cost it its registers.
  template <bool with_mutation>
  BITKIN_INLINE Tally settle(Range pairs, int step) const {
    constexpr int batch_pairs = 128;
    Tally sum = 0;
    for (Index first = pairs.begin; first < pairs.end; first += Index{batch_pairs} * step) {
      auto const whole = static_cast<int>(min(min(pairs.end, whole_pairs()) - first, Index{batch_pairs} * step));
      Born born;
      int first_doubt = whole;
      int last_doubt = -1;
      BITKIN_DO_NOT_UNROLL
      for (int i = 0; i < whole; i += step) {
        if (add_if_sure<with_mutation>(first + i, born)) continue;
        first_doubt = i < first_doubt ? i : first_doubt;
        last_doubt = i;
      }
      sum += born.tally();
      for (int i = first_doubt; i <= last_doubt; i += step) {
        if (i == first_doubt || !add_if_sure<with_mutation>(first + i, born))
          sum += by_all_digits(model_, brood_, first + i);
      }
    }
    bool const has_single =
        pairs.end > whole_pairs() && pairs.size() > 0 && static_cast<int>(pairs.size() - 1) % step == 0;
    return has_single ? sum + by_all_digits(model_, brood_, whole_pairs()) : sum;
  }

  BITKIN_INLINE GenotypeCounts counts(Index aa, Index ab) const { return {aa, ab, brood_.size - aa - ab}; }

 private:
  BITKIN_INLINE PhiloxStream stream(Purpose purpose, Index item) const {
    return Draws{model_.seed, brood_.generation}.stream(purpose, item, brood_.replicate);
  }

  template <bool with_mutation>
  BITKIN_INLINE bool add_if_sure(Index pair, Born& born) const {
    Born more = born;
    Nearest nearest;
    guess<with_mutation>(pair, more, nearest);
    if (!in_doubt(nearest)) born = more;
    return !in_doubt(nearest);
  }

  static BITKIN_INLINE std::uint32_t digits_of(std::uint64_t chance, int digits) {
    return static_cast<std::uint32_t>(chance >> (chance_digits - digits));
  }

  /// The true value is less than 2 above this. The margin is far more than rounding can be off, so no result depends on
  /// how a back end rounds.
  static BITKIN_INLINE std::uint32_t rounded_down(double scaled) { return static_cast<std::uint32_t>(scaled - 1e-3); }

  /// Out of line and by value: inlined, it takes the registers that the common case needs.
  [[gnu::noinline]] static BITKIN_INLINE Tally by_all_digits(Model model, Brood brood, Index pair) {
    Wide const aa = static_cast<Wide>(brood.parents.aa) * model.chances.aa;
    Wide const has_a = aa + static_cast<Wide>(brood.parents.ab) * model.chances.ab;
    Wide const all = has_a + static_cast<Wide>(brood.parents.bb) * model.chances.bb;
    Thresholds<Fraction> const fractions{{model.chances.cloning, certain},
                                         {model.chances.a_to_b, certain},
                                         {model.chances.b_to_a, certain},
                                         {aa, all},
                                         {has_a, all}};
    Draws const draws{model.seed, brood.generation};
    PhiloxWords const own = draws.stream(Purpose::mating, pair, brood.replicate).next_four();
    PhiloxWords const more = draws.stream(Purpose::mutation, pair, brood.replicate).next_four();
    Born born;
    BITKIN_DO_NOT_UNROLL
    for (Index one = 2 * pair; one < min(2 * pair + 2, brood.size); ++one) {
      auto const below = [&](Fraction const& fraction, Lot const& lot) {
        return static_cast<std::uint32_t>(is_below(fraction, lot, draws.stream(lot.rest, one, brood.replicate))) << 31;
      };
      mate<true>(fractions,
                 one % 2 == 0 ? OwnWords{own.a, own.b, more.a, more.b} : OwnWords{own.c, own.d, more.c, more.d}, below,
                 born);
    }
    return born.tally();
  }

  Model const& model_;
  Brood brood_;
  Thresholds<std::uint32_t> digits_;
  std::uint32_t short_doubt_;
  bool fertile_;
};

/// A Tally holds this many pairs.
inline constexpr Index max_pairs_in_tally = Index{1} << 30;

BITKIN_INLINE Index aa_in(Tally tally) { return static_cast<std::uint32_t>(tally); }
BITKIN_INLINE Index ab_in(Tally tally) { return static_cast<Index>(tally >> 32); }

/// settle(pairs, 1), on one core with its widest vectors.
Tally tally_on_core(Matings const& matings, Range pairs);

}  // namespace bitkin::drift_detail
