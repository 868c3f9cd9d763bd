#include "worklets/genotype/memory_left.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/group_by_key.hpp>
#include <bitkin/worklets/relatives.hpp>

#include <set>

namespace bitkin {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

/// The share of variants at which two unrelated samples are opposite homozygotes, from an even sample of variants.
double opposite_by_chance(GenotypeSource const& genotypes, int threads) {
  Index const count = min(genotypes.num_variants, 20000);
  std::vector<std::int32_t> some(count);
  for (Index i = 0; i < count; ++i) some[i] = static_cast<std::int32_t>(i * genotypes.num_variants / count);
  double sum = 0;
  double weights = 0;
  for (VariantCounts const& own :
       count_by_variant(with_variants(genotypes, std::move(some)), std::vector<bool>(genotypes.num_samples), threads)) {
    double const p = own.all.frequency();
    double const weight = std::pow(own.all.calls, 2);
    sum += weight * 2 * std::pow(p * (1 - p), 2);
    weights += weight;
  }
  return sum / weights;
}

/// KING's limits (Manichaikul et al. 2010). Siblings share no allele by descent at a quarter of the genome, and a
/// parent and child nowhere.
Relation relation_of(GrmPair const& pair, double by_chance) {
  if (pair.value > 0.354) return Relation::duplicate;
  if (pair.value <= 0.177) return pair.value > 0.0884 ? Relation::second_degree : Relation::third_degree;
  return pair.opposite_homozygous < 0.1 * by_chance * pair.count ? Relation::parent_offspring : Relation::full_siblings;
}

}  // namespace

std::vector<bool> without_relatives(Index num_samples, std::vector<GrmPair> const& pairs) {
  std::vector<std::int32_t> keys;
  std::vector<std::int32_t> values;
  for (GrmPair const& pair : pairs) {
    keys.insert(keys.end(), {pair.row, pair.column});
    values.insert(values.end(), {pair.column, pair.row});
  }
  auto const view_of = [](std::vector<std::int32_t>& all) {
    return Kokkos::View<std::int32_t*, Kokkos::HostSpace>(all.data(), all.size());
  };
  auto const relatives = group_by_key<std::int64_t>(Host(), num_samples, view_of(keys), view_of(values));
  auto const for_each_relative = [&](Index sample, auto const& visit) {
    for (Index at = relatives.offsets()[sample]; at < relatives.offsets()[sample + 1]; ++at)
      visit(relatives.contents()[at]);
  };

  std::vector<Index> degrees(num_samples);
  for (Index const sample : keys) ++degrees[sample];
  // The first is the next to decide: a sample with one relative, or else the one with the most.
  auto const rank = [&](Index s) { return std::pair(degrees[s] == 1 ? -max_samples : -degrees[s], s); };
  std::set<std::pair<Index, Index>> waiting;
  for (Index s = 0; s < num_samples; ++s) {
    if (degrees[s] > 0) waiting.insert(rank(s));
  }
  std::vector<bool> is_kept(num_samples, true);
  while (!waiting.empty()) {
    Index removed = waiting.begin()->second;
    if (degrees[removed] == 1)
      for_each_relative(removed, [&](Index other) { removed = is_kept[other] ? other : removed; });
    waiting.erase(rank(removed));
    is_kept[removed] = false;
    for_each_relative(removed, [&](Index other) {
      if (!is_kept[other]) return;
      waiting.erase(rank(other));
      if (--degrees[other] > 0) waiting.insert(rank(other));
    });
  }
  return is_kept;
}

UnrelatedResult unrelated(AnySpace const& space, GenotypeSource const& genotypes, UnrelatedOptions const& options) {
  if (genotypes.on_device) throw InputError("unrelated: the genotypes must be readable on the host");
  genotype_detail::MemoryLeft left(options, "unrelated: the related pairs");
  Index const for_pairs = left.host_memory / 2;
  left.take(-1, for_pairs);
  GrmOptions search = options;
  search.host_memory = left.host_memory;
  UnrelatedResult result;
  std::vector<GrmPair> above;
  auto const find = [&](GrmMethod method, double least) {
    search.method = method;
    GrmOutput const output = grm_pairs(least, [&](GrmPair const* pairs, Index count) {
      for (GrmPair const* pair = pairs; pair < pairs + count; ++pair) {
        if (pair->row == pair->column && pair->count == 0 && method == GrmMethod::king)
          result.without_calls.push_back(pair->row);
        if (pair->row == pair->column) continue;
        if (method == options.method && pair->value > options.cutoff) above.push_back(*pair);
        if (method == GrmMethod::king && pair->value >= third_degree_kinship) result.related.push_back({*pair});
      }
      // A vector that grows takes three times its size for a moment.
      if (static_cast<Index>(3 * sizeof(RelatedPair) * (above.size() + result.related.size())) <= for_pairs) return;
      throw InputError(
          "over {} pairs are related, which is too many for the memory; raise --memory, or use more variants",
          std::max(above.size(), result.related.size()));
    });
    try {
      return grm(space, genotypes, output, search).plan;
    } catch (MemoryError const& error) {
      if (error.on_device) throw;
      throw MemoryError("unrelated: the search and its pairs", false, 2 * error.needed, 2 * for_pairs);
    }
  };
  bool const is_by_kinship = options.method == GrmMethod::king;
  result.plan =
      find(GrmMethod::king, is_by_kinship ? std::min(options.cutoff, third_degree_kinship) : third_degree_kinship);
  if (!is_by_kinship) find(options.method, options.cutoff);

  double const by_chance = result.related.empty() ? 0 : opposite_by_chance(genotypes, options.threads);
  for (RelatedPair& pair : result.related) pair.relation = relation_of(pair, by_chance);
  result.pairs_above_cutoff = static_cast<Index>(above.size());
  result.is_kept = without_relatives(genotypes.num_samples, above);
  return result;
}

}  // namespace bitkin
