#include "io/text/lines.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/checks.hpp>

#include <algorithm>
#include <numeric>

namespace bitkin::io {
namespace {

Indices all_of(Index count) {
  Indices all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

void note_hard_calls(Messages& messages, GenotypeSource const& genotypes, char const* analysis) {
  if (genotypes.read_dosages)
    messages.note("{} uses the hard calls, not the dosages; --hard-call-threshold decides which are missing.",
                  analysis);
}

void use_hard_calls(Messages& messages, GenotypeSource& genotypes, char const* analysis) {
  note_hard_calls(messages, genotypes, analysis);
  genotypes.read_dosages = nullptr;
}

void require_defined_kinship(GenotypeSource const& genotypes, int threads, char const* remedy) {
  // If three quarters of the samples have a heterozygous call, over half of the pairs are defined.
  auto const [called, heterozygous] = count_heterozygous_samples(genotypes, genotypes.num_samples * 3 / 4 + 1, threads);
  if (2 * heterozygous * (heterozygous - 1) >= called * (called - 1)) return;
  // With only a few variants, an outbred sample may be homozygous by chance.
  if (heterozygous > 0 && genotypes.num_variants < 20) return;
  throw InputError(
      "{} of the {} samples have no heterozygous call, as in inbred lines, so KING is undefined for most pairs; {}",
      called - heterozygous, called, remedy);
}

Indices variants_for_pca(Messages& messages, GenotypeSource const& genotypes, int threads) {
  // With hard calls and their own frequencies, the operator leaves out the same variants by itself.
  if (!genotypes.read_dosages && (!genotypes.frequencies || genotypes.frequencies->given.empty()))
    return all_of(genotypes.num_variants);
  std::vector<VariantSums> const sums =
      sum_dosages_by_variant(genotypes, std::vector<bool>(genotypes.num_samples, true), threads);
  Indices kept;
  for (std::int32_t v = 0; v < genotypes.num_variants; ++v) {
    if (std::min(sums[v].all.alleles, sums[v].all.other_alleles()) >= 1) kept.push_back(v);
  }
  if (kept.empty()) throw InputError("no usable variant: none is polymorphic");
  if (kept.size() < sums.size())
    messages.note("{} variants have less than one copy of an allele, and were left out.", sums.size() - kept.size());
  return kept;
}

Indices variants_for_ld(Messages& messages, VariantTable const& variants) {
  Indices placed;
  for (std::int32_t v = 0; v < variants.size(); ++v) {
    if (arabic_number(variants.chromosomes()[variants.chromosome_of(v)]) != 0) placed.push_back(v);
  }
  if (placed.empty()) {
    messages.warn("no variant has a chromosome, so their order in the file is taken as the map.");
    return all_of(variants.size());
  }
  if (Index const others = variants.size() - static_cast<Index>(placed.size()); others > 0)
    messages.note("Left out {} variants on chromosome 0, which have no place.", others);
  return placed;
}

VariantPlaces places_for_ld(Messages& messages, VariantTable const& variants, bool uses_kb) {
  VariantPlaces places = places_of(variants);
  if (uses_kb && std::all_of(places.positions.begin(), places.positions.end(), [](Index own) { return own == 0; }))
    messages.warn("all positions are 0, so a window in kb holds a whole chromosome.");
  return places;
}

GenotypeSource samples_for_ld(Messages& messages, GenotypeSource const& genotypes, std::vector<Sample> const& pedigree,
                              bool nonfounders, Index fewest) {
  std::vector<bool> is_used;
  is_used.reserve(pedigree.size());
  for (Sample const& sample : pedigree) is_used.push_back(sample.is_founder || nonfounders);
  Index const count = std::count(is_used.begin(), is_used.end(), true);
  bool const are_all = count == genotypes.num_samples;
  if (count < fewest) {
    throw InputError("only {} {}, too few to estimate LD{}{}", count, are_all ? "samples" : "samples are founders",
                     are_all ? "" : "; --nonfounders uses all samples",
                     count < 2 ? "" : "; --bad-ld goes on with these");
  }
  // The dosages stay, because pruning takes its frequencies from them, as plink2 does.
  note_hard_calls(messages, genotypes, "LD");
  if (are_all) return genotypes;
  messages.note("Using the {} founders; --nonfounders uses all {} samples.", count, is_used.size());
  return with_samples(genotypes, is_used);
}

}  // namespace bitkin::io
