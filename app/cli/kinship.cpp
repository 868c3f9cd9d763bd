#include "app/cli/kinship.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_subsets.hpp>

namespace bitkin::app {

void note_hard_calls(Reporter& reporter, GenotypeSource const& genotypes, char const* analysis) {
  if (genotypes.read_dosages)
    reporter.note("{} uses the hard calls, not the dosages; --hard-call-threshold decides which are missing.",
                  analysis);
}

void use_hard_calls(Reporter& reporter, GenotypeSource& genotypes, char const* analysis) {
  note_hard_calls(reporter, genotypes, analysis);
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

}  // namespace bitkin::app
