#pragma once

// The `individuals` engine. Each random choice compares a uniform number with an exact fraction. A pair of offspring
// shares one Philox call, which gives only the leading bits of their uniform numbers. Those nearly always decide the
// comparison; where they are ambiguous, a slow path draws further bits.

#include "worklets/drift/model.hpp"

namespace bitkin::drift_detail {

/// An exact probability.
struct Fraction {
  Uint128 numerator;
  Uint128 denominator;
};

/// A uniform number in [0, 1), of which only the leading `count` bits have been drawn. `rest` names the stream that
/// supplies the others.
template <class Word>
struct LazyUniformOf {
  Word digits;
  int count;
  Purpose rest;
};

using LazyUniform = LazyUniformOf<std::uint32_t>;

/// Whether uniform < fraction. Expands the fraction by long division, up to the first bit that differs.
BITKIN_INLINE bool is_below(Fraction const& fraction, LazyUniform uniform, PhiloxStream more) {
  for (Uint128 remainder = fraction.numerator; remainder != 0;) {
    if (uniform.count == 0) uniform = {more.next(), 32, uniform.rest};
    remainder *= 2;
    bool const digit = remainder >= fraction.denominator;
    if (digit) remainder -= fraction.denominator;
    if (digit != ((uniform.digits >> --uniform.count & 1) != 0)) return digit;
  }
  return false;
}

template <class Threshold>
struct Thresholds {
  Threshold cloning, a_to_b, b_to_a;
  /// The cumulative probabilities of a parent's genotype, in the order AA, AB, BB.
  Threshold is_aa, has_a;
};

/// One offspring's half of the pair's two Philox calls, for mating and for mutation. A Word may be a SIMD vector.
template <class Word>
struct OffspringWordsOf {
  Word first, second;
  Word first_mutation, second_mutation;
};

using OffspringWords = OffspringWordsOf<std::uint32_t>;

/// The leading bits drawn for the choice of a parent or a mutation (long), and for cloning (short).
inline constexpr int long_prefix = 24;
inline constexpr int short_prefix = 14;

/// The count of AA in the low 32 bits and that of AB in the high 32, so that one addition sums both.
using PackedCounts = std::uint64_t;

struct OffspringCounts {
  std::uint32_t aa = 0;
  std::uint32_t ab = 0;

  BITKIN_INLINE PackedCounts packed() const { return PackedCounts{ab} << 32 | aa; }
};

/// Adds one offspring. Booleans are held in a word's sign bit, where a subtraction leaves them, to avoid branches.
template <bool mutates, class Word, class Threshold, class Below, class Counts>
BITKIN_INLINE void mate(Thresholds<Threshold> const& at, OffspringWordsOf<Word> const& words, Below const& below,
                        Counts& offspring) {
  using Uniform = LazyUniformOf<Word>;
  Uniform const father{words.first >> 8, long_prefix, Purpose::father_digits};
  Uniform const mother{words.second >> 8, long_prefix, Purpose::mother_digits};
  Uniform const cloning{(words.first & 0xFF) << 6 | (words.second & 0xFF) >> 2, short_prefix, Purpose::cloning_digits};
  Word const is_clone = below(at.cloning, cloning);
  Word const father_is_aa = below(at.is_aa, father);
  // True means allele A. A heterozygote transmits A on a random bit; its clone always gets A first and B second.
  Word first = father_is_aa | (below(at.has_a, father) & (is_clone | words.second << 31));
  Word const from_mother = below(at.is_aa, mother) | (below(at.has_a, mother) & words.second << 30);
  Word second = (is_clone & father_is_aa) | (~is_clone & from_mother);
  if constexpr (mutates) {
    auto const mutated = [&](Word allele, Uniform const& uniform) {
      return (allele & ~below(at.a_to_b, uniform)) | (~allele & below(at.b_to_a, uniform));
    };
    first = mutated(first, {words.first_mutation >> 8, long_prefix, Purpose::first_mutation_digits});
    second = mutated(second, {words.second_mutation >> 8, long_prefix, Purpose::second_mutation_digits});
  }
  offspring.aa += (first & second) >> 31;
  offspring.ab += (first ^ second) >> 31;
}

/// The smallest unsigned difference seen between a uniform number's leading bits and those of its threshold, for each
/// prefix length. A small difference means that the leading bits may not decide the comparison.
struct MinGaps {
  std::uint32_t long_gap = ~0U;
  std::uint32_t short_gap = ~0U;
};

/// Draws the offspring of one cohort.
class Matings {
 public:
  BITKIN_INLINE Matings(Model const& model, Cohort const& cohort) : model_(model), cohort_(cohort) {
    Weights const weights(model, cohort.parents);
    fertile_ = weights.total() > 0;
    double const scale = fertile_ ? (1 << long_prefix) / weights.total() : 0;
    digits_ = {digits_of(model.fixed.cloning, short_prefix), digits_of(model.fixed.a_to_b, long_prefix),
               digits_of(model.fixed.b_to_a, long_prefix), rounded_down(weights.aa * scale),
               rounded_down((weights.aa + weights.ab) * scale)};
    min_short_gap_ = model.fixed.cloning % (probability_one >> short_prefix) == 0 ? 0 : 1;
  }

  /// False if no parent has positive fitness. The offspring must not be counted then.
  BITKIN_INLINE bool fertile() const { return fertile_; }
  BITKIN_INLINE bool mutates() const { return model_.mutates(); }
  BITKIN_INLINE Index pairs() const { return ceil_div(cohort_.size, 2); }
  /// Excludes the last pair if the cohort's size is odd.
  BITKIN_INLINE Index whole_pairs() const { return cohort_.size / 2; }

  /// Adds a pair of offspring using the leading bits only. The result is exact unless is_ambiguous(gaps) afterwards.
  template <bool with_mutation>
  BITKIN_INLINE void add_pair_fast(Index pair, OffspringCounts& offspring, MinGaps& gaps) const {
    auto const below = [&](std::uint32_t threshold, LazyUniform const& uniform) {
      std::uint32_t const gap = uniform.digits - threshold;
      std::uint32_t& min_gap = uniform.count == long_prefix ? gaps.long_gap : gaps.short_gap;
      min_gap = gap < min_gap ? gap : min_gap;
      return gap;
    };
    PhiloxWords const own = stream(Purpose::mating, pair).next_four();
    PhiloxWords const more = with_mutation ? stream(Purpose::mutation, pair).next_four() : PhiloxWords{};
    mate<with_mutation>(digits_, OffspringWords{own.a, own.b, more.a, more.b}, below, offspring);
    mate<with_mutation>(digits_, OffspringWords{own.c, own.d, more.c, more.d}, below, offspring);
  }

  BITKIN_INLINE bool is_ambiguous(MinGaps const& gaps) const {
    return gaps.long_gap < 2 || gaps.short_gap < min_short_gap_;
  }

  /// Counts the offspring of every `step`-th pair in `pairs` exactly. Ambiguous pairs are deferred to a second loop,
  /// because a call in the hot loop would spill its registers.
  template <bool with_mutation>
  BITKIN_INLINE PackedCounts count_offspring(Range pairs, int step) const {
    constexpr int batch_pairs = 128;
    PackedCounts sum = 0;
    for (Index first = pairs.begin; first < pairs.end; first += Index{batch_pairs} * step) {
      auto const length = static_cast<int>(min(min(pairs.end, whole_pairs()) - first, Index{batch_pairs} * step));
      OffspringCounts offspring;
      int first_deferred = length;
      int last_deferred = -1;
      BITKIN_DO_NOT_UNROLL
      for (int i = 0; i < length; i += step) {
        if (try_add_pair<with_mutation>(first + i, offspring)) continue;
        first_deferred = i < first_deferred ? i : first_deferred;
        last_deferred = i;
      }
      sum += offspring.packed();
      for (int i = first_deferred; i <= last_deferred; i += step) {
        if (i == first_deferred || !try_add_pair<with_mutation>(first + i, offspring))
          sum += count_pair_slow(model_, cohort_, first + i);
      }
    }
    bool const has_single =
        pairs.end > whole_pairs() && pairs.size() > 0 && static_cast<int>(pairs.size() - 1) % step == 0;
    return has_single ? sum + count_pair_slow(model_, cohort_, whole_pairs()) : sum;
  }

  BITKIN_INLINE GenotypeCounts counts(Index aa, Index ab) const { return {aa, ab, cohort_.size - aa - ab}; }

  /// The leading bits of the thresholds.
  BITKIN_INLINE Thresholds<std::uint32_t> const& digits() const { return digits_; }

  BITKIN_INLINE PhiloxStream stream(Purpose purpose, Index item) const {
    return Draws{model_.seed, cohort_.generation}.stream(purpose, item, cohort_.replicate);
  }

 private:
  template <bool with_mutation>
  BITKIN_INLINE bool try_add_pair(Index pair, OffspringCounts& offspring) const {
    OffspringCounts more = offspring;
    MinGaps gaps;
    add_pair_fast<with_mutation>(pair, more, gaps);
    if (!is_ambiguous(gaps)) offspring = more;
    return !is_ambiguous(gaps);
  }

  static BITKIN_INLINE std::uint32_t digits_of(std::uint64_t probability, int digits) {
    return static_cast<std::uint32_t>(probability >> (probability_bits - digits));
  }

  /// Returns a lower bound that is less than 2 below the true value. The margin far exceeds any rounding error, so no
  /// result depends on how a back end rounds.
  static BITKIN_INLINE std::uint32_t rounded_down(double scaled) { return static_cast<std::uint32_t>(scaled - 1e-3); }

  /// The slow path. It is not inlined and takes copies, so that the fast path keeps its registers.
  [[gnu::noinline]] static BITKIN_INLINE PackedCounts count_pair_slow(Model model, Cohort cohort, Index pair) {
    Uint128 const aa = static_cast<Uint128>(cohort.parents.aa) * model.fixed.aa;
    Uint128 const has_a = aa + static_cast<Uint128>(cohort.parents.ab) * model.fixed.ab;
    Uint128 const all = has_a + static_cast<Uint128>(cohort.parents.bb) * model.fixed.bb;
    Thresholds<Fraction> const fractions{{model.fixed.cloning, probability_one},
                                         {model.fixed.a_to_b, probability_one},
                                         {model.fixed.b_to_a, probability_one},
                                         {aa, all},
                                         {has_a, all}};
    Draws const draws{model.seed, cohort.generation};
    PhiloxWords const own = draws.stream(Purpose::mating, pair, cohort.replicate).next_four();
    PhiloxWords const more = draws.stream(Purpose::mutation, pair, cohort.replicate).next_four();
    OffspringCounts offspring;
    BITKIN_DO_NOT_UNROLL
    for (Index child = 2 * pair; child < min(2 * pair + 2, cohort.size); ++child) {
      auto const below = [&](Fraction const& fraction, LazyUniform const& uniform) {
        return static_cast<std::uint32_t>(
                   is_below(fraction, uniform, draws.stream(uniform.rest, child, cohort.replicate)))
               << 31;
      };
      mate<true>(
          fractions,
          child % 2 == 0 ? OffspringWords{own.a, own.b, more.a, more.b} : OffspringWords{own.c, own.d, more.c, more.d},
          below, offspring);
    }
    return offspring.packed();
  }

  Model const& model_;
  Cohort cohort_;
  Thresholds<std::uint32_t> digits_;
  std::uint32_t min_short_gap_;
  bool fertile_;
};

/// The number of pairs that PackedCounts can hold without overflow.
inline constexpr Index max_packed_pairs = Index{1} << 30;

BITKIN_INLINE Index aa_in(PackedCounts packed) { return static_cast<std::uint32_t>(packed); }
BITKIN_INLINE Index ab_in(PackedCounts packed) { return static_cast<Index>(packed >> 32); }

/// Equals matings.count_offspring(pairs, 1), on one core with the widest SIMD instructions that it has.
PackedCounts count_on_host(Matings const& matings, Range pairs);

}  // namespace bitkin::drift_detail
