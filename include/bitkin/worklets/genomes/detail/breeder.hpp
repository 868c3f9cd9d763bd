#pragma once

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genomes/detail/bit_rows.hpp>
#include <bitkin/worklets/genomes/types.hpp>

#include <memory>

namespace bitkin::genome_detail {

/// The implementation of Population, on raw pointers instead of Views. The library compiles it for each execution
/// space. Its functions are documented in Population.
template <class Space>
class Breeder {
 public:
  Breeder(Space const& space, GeneticMap const& map, Reproduction const& reproduction);
  Breeder(Breeder&&) noexcept;
  Breeder& operator=(Breeder&&) noexcept;
  ~Breeder();

  Index num_sites() const;
  Index generation() const;
  Reproduction const& reproduction() const;

  /// Throws unless the haplotypes of this many individuals fit in memory.
  void check_size(Index individuals) const;
  void check_mating(Haplotypes const& parents, Index offspring, Candidates const& candidates) const;
  /// Validates the choice, and returns its range of sites clamped to the genome.
  Range check_choice(GenotypeChoice const& choice, Haplotypes const& parents) const;

  void set_founders(Haplotypes const& founders, std::vector<double> const& frequencies) const;
  void set_founders(Haplotypes const& founders, GenotypeSource const& genotypes,
                    std::optional<GenotypeSource> const& phases) const;
  void breed(Haplotypes const& parents, Haplotypes const& offspring, Candidates const& candidates);
  void restore(Index generation, Index individuals);

  std::vector<Parents> parents_of(Index offspring) const;
  void call_genotypes(Haplotypes const& first, Haplotypes const& second, Range sites, GenotypeChoice const& choice,
                      std::uint8_t* rows) const;
  std::vector<Index> score(Haplotypes const& population, std::vector<int> const& sites,
                           std::vector<int> const& weights) const;
  double observed_heterozygosity(Haplotypes const& population) const;
  double expected_heterozygosity(Haplotypes const& population) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bitkin::genome_detail
