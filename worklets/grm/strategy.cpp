#include "worklets/grm/strategy.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace bitkin::grm_detail {
namespace {

struct PricedSteps {
  ChunkSteps steps;
  double cost = 0;
};

/// For each position of the highest bit, the number of weights.
using Magnitudes = std::array<double, 64>;

class Planner {
 public:
  Planner(RoundEngine& engine, RoundLimits const& limits, ChunkFacts const& facts)
      : engine_(engine), limits_(limits), costs_(limits.costs), facts_(facts) {}

  double gather_cost(Fixed calls) const {
    return costs_.gather * static_cast<double>(calls) / static_cast<double>(facts_.num_samples);
  }

  PricedSteps plan(Strategy const& strategy) {
    bool const multiplies = strategy.multiplies_missing;
    Expansion const expansion{multiplies, facts_.is_upper_bound};
    PricedSteps plan{{expansion}, multiplies ? 0 : gather_cost(facts_.totals.missing_calls)};
    if (!multiplies && !facts_.is_weighted) {
      plan.cost += costs_.dosages * static_cast<double>(facts_.num_variants);
      return plan;
    }
    if (facts_.is_weighted && facts_.totals.incomplete > 0 && !facts_.is_upper_bound)
      plan.steps.products.push_back({{expansion, 1U << called_square}, called_plane});
    auto const of_x_and_y = [](Squares rarities) { return rarities << dosage_square | rarities << imputed_square; };
    Squares const dosages = of_x_and_y(squares_between(common, strategy.dosages_through));
    Squares const gathered = strategy.gathers_carriers ? 1U << few_carriers : 0;
    Squares const heterozygotes = of_x_and_y(squares_between(common, few_carriers)) & ~dosages & ~gathered;
    for (int const low_bit : low_bits(multiplies)) {
      add_digits({expansion, dosages, Grouping::digit, low_bit}, all_dosages, plan);
      add_digits({expansion, heterozygotes, Grouping::digit, low_bit}, heterozygous_plane, plan);
      add_digits({expansion, 1U << missing_square, Grouping::digit, low_bit}, missing_plane, plan);
    }
    if (strategy.dosages_through == common)
      add_gather(few_homozygotes, homozygous_plane, facts_.totals.rare_homozygotes, plan);
    if (strategy.gathers_carriers) add_gather(few_carriers, carrier_plane, facts_.totals.rare_carriers, plan);
    return plan;
  }

 private:
  /// The low bits that Weighting gives to weights.
  std::vector<int> low_bits(bool multiplies_missing) const {
    if (facts_.is_upper_bound) return {bound_low_bit};
    if (!multiplies_missing) return {weight_low_bit};
    if (facts_.is_weighted) return {fine_low_bit, weight_low_bit};
    return {fine_low_bit, facts_.fraction_bits - coarse_bits, facts_.fraction_bits, facts_.fraction_bits + 1};
  }

  Magnitudes magnitudes(Grouping const& of) {
    std::vector<std::int32_t>& counts = counts_[{of.expansion.multiplies_missing, of.low_bit}];
    if (counts.empty()) {
      counts = engine_.count_groups(
          {of.expansion, squares_between(common, missing_square), Grouping::magnitude, of.low_bit});
    }
    Magnitudes sum{};
    for (std::size_t group = 0; group < counts.size(); ++group)
      sum[group % 64] += (of.squares >> group / 64 & 1U) * static_cast<double>(counts[group]);
    return sum;
  }

  /// Wider digits mean fewer rounds but more runs, each of which costs padding and a change of factor. The best widths
  /// follow by dynamic programming, from the highest bit down.
  void add_digits(Grouping digit, int plane, PricedSteps& plan) {
    Magnitudes const with_top = magnitudes(digit);
    double const each = plane == all_dosages ? costs_.dosages : 1;
    double const run = each * static_cast<double>(costs_.granule) / 2 +
                       (plane == all_dosages ? costs_.dosage_change : costs_.plane_change);
    // For each bit position: the number of weights with a higher bit set, and the cost of the digits from there on with
    // the best width for the first of them.
    std::array<double, 64 + max_digit_bits> above{};
    std::array<double, 64 + max_digit_bits> cost{};
    std::array<int, 64 + max_digit_bits> width{};
    for (int position = 62; position >= 0; --position) {
      above[position] = above[position + 1] + with_top[position + 1];
      double const members = above[position] + (position == 0 ? with_top[0] : 0);
      if (members == 0) continue;
      for (int bits = 1; bits <= max_digit_bits; ++bits) {
        int const groups = facts_.is_upper_bound ? std::min(2 << bits, max_bound_groups) : 2 << bits;
        if (bits > 1 && !limits_.has_room_for(groups)) break;
        // A last digit lies in the octave of its highest bit, and any other digit anywhere between -R and R.
        double runs = std::min<double>(above[position + bits], 1 << bits);
        for (int top = runs > 0 ? bits : 1; top <= bits && position + top < 64; ++top)
          runs += std::min<double>(with_top[position + top], 1 << (top - 1));
        if (facts_.is_upper_bound) runs = std::min<double>(runs, max_bound_groups / 2.0);
        double const total = each * members + runs * run + costs_.round + cost[position + bits];
        if (bits > 1 && total >= cost[position]) continue;
        cost[position] = total;
        width[position] = bits;
      }
    }
    plan.cost += cost[0];
    for (; width[digit.position] > 0; digit.position += digit.bits) {
      digit.bits = width[digit.position];
      plan.steps.products.push_back({digit, plane});
    }
  }

  void add_gather(Rarity rarity, int plane, Fixed calls, PricedSteps& plan) const {
    if (calls == 0) return;
    plan.steps.gathers.push_back({{plan.steps.expansion, 1U << rarity}, plane});
    // A gather adds to both triangles of D.
    plan.cost += gather_cost(calls) + 2 * costs_.round;
  }

  RoundEngine& engine_;
  RoundLimits const& limits_;
  KernelCosts const& costs_;
  ChunkFacts const& facts_;
  std::map<std::pair<bool, int>, std::vector<std::int32_t>> counts_;
};

}  // namespace

ChunkSteps choose_steps(RoundEngine& engine, RoundLimits const& limits, ChunkFacts const& facts,
                        std::optional<Strategy> const& forced) {
  Planner planner(engine, limits, facts);
  if (forced) return planner.plan(*forced).steps;
  // Multiplying the missing calls adds at least two rounds of y and two of m for each variant that has any. If
  // gathering costs less than those rounds would for a twentieth of the variants, skip the histograms needed to price
  // them.
  bool const may_multiply = planner.gather_cost(facts.totals.missing_calls) >
                            0.1 * (limits.costs.dosages + 1) * static_cast<double>(facts.num_variants);
  PricedSteps best = planner.plan({});
  for (bool const multiplies_missing : {false, true}) {
    if (multiplies_missing && !may_multiply) break;
    for (Rarity const dosages_through : {few_carriers, no_homozygotes, few_homozygotes, common}) {
      for (bool const gathers_carriers : {false, true}) {
        if (gathers_carriers && dosages_through == few_carriers) continue;
        PricedSteps other = planner.plan({multiplies_missing, dosages_through, gathers_carriers});
        if (other.cost < best.cost) best = std::move(other);
      }
    }
  }
  return best.steps;
}

}  // namespace bitkin::grm_detail
