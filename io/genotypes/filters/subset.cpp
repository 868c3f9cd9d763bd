#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/filters.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin::io {

FilteredData subset_of(FilteredData const& data, std::vector<bool> const& samples, Indices const& variants,
                       int threads) {
  FilteredData subset{
      {}, with_samples(with_variants(data.genotypes, variants), samples), {}, data.variants, data.chromosomes};
  subset.variants.keep(variants);
  std::vector<bool> is_founder;
  for (std::size_t s = 0; s < samples.size(); ++s) {
    if (!samples[s]) continue;
    subset.samples.push_back(data.samples[s]);
    is_founder.push_back(subset.pedigree.emplace_back(data.pedigree[s]).is_founder);
  }
  if (variants.empty() || subset.samples.empty()) throw InputError("the subset has no samples or no variants");
  AlleleFrequencies const* const earlier = data.genotypes.frequencies.get();
  if (earlier == nullptr || earlier->of_founders.empty() || subset.samples.size() == samples.size()) return subset;

  AlleleFrequencies frequencies{subset.genotypes.frequencies->given};
  bool const has_founders = std::count(is_founder.begin(), is_founder.end(), true) > 0;
  for (VariantSums const& sums : sum_dosages_by_variant(subset.genotypes, is_founder, threads)) {
    double const given = frequencies.given.empty() ? std::nan("") : frequencies.given[frequencies.of_founders.size()];
    frequencies.of_founders.push_back(std::isnan(given) ? sums.marked.frequency() : given);
    frequencies.lacks_founders = frequencies.lacks_founders || (std::isnan(given) && !has_founders);
  }
  subset.genotypes.frequencies = std::make_shared<AlleleFrequencies>(std::move(frequencies));
  return subset;
}

}  // namespace bitkin::io
