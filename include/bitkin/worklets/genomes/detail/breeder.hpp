#pragma once

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genomes/detail/bit_rows.hpp>
#include <bitkin/worklets/genomes/types.hpp>

#include <memory>

namespace bitkin::genome_detail {

/// All of a Population but its Views, which the library compiles for each execution space. Its functions are
/// Population's.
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

  /// Throws unless haplotypes of so many individuals can be allocated.
  void check_size(Index individuals) const;
  void check_mating(Haplotypes const& parents, Index offspring, std::vector<int> const& candidates) const;
  /// The sites that exist among those chosen.
  Range check_choice(GenotypeChoice const& choice, Haplotypes const& parents) const;

  void found(Haplotypes const& founders, std::vector<double> const& frequencies) const;
  void found(Haplotypes const& founders, GenotypeSource const& genotypes) const;
  void breed(Haplotypes const& parents, Haplotypes const& offspring, std::vector<int> const& candidates);
  void restore(Index generation, Index individuals);

  std::vector<Parents> parents_of(Index offspring) const;
  void call(Haplotypes const& first, Haplotypes const& second, Range sites, double missing, std::uint8_t* rows) const;
  std::vector<Index> score(Haplotypes const& population, std::vector<int> const& sites,
                           std::vector<int> const& weights) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bitkin::genome_detail
