#pragma once

// Forward simulation of linked genomes. See docs/simulation.md.

#include <bitkin/core/genotype_matrix.hpp>
#include <bitkin/worklets/genomes/detail/breeder.hpp>
#include <bitkin/worklets/genomes/trait.hpp>

namespace bitkin {

/// A population of diploids, together with their parents' generation. All work runs on the execution
/// space instance given to the constructor. One seed gives the same bits on every back end. A call that throws an
/// InputError changes nothing.
template <class Space = Kokkos::DefaultExecutionSpace>
class Population {
 public:
  using MemorySpace = typename Space::memory_space;
  /// Rows 2i and 2i + 1 are the paternal and maternal haplotypes of individual i. Site s is bit s % 32 of word s / 32,
  /// and is 1 for the counted allele. The bits after the last site are 0.
  using Haplotypes = Kokkos::View<std::uint32_t**, Kokkos::LayoutRight, MemorySpace>;

  /// Draws founders in linkage equilibrium, given the frequency of the counted allele at each site.
  Population(Space const& space, GeneticMap const& map, Index size, std::vector<double> const& frequencies,
             Reproduction const& reproduction)
      : space_(space), breeder_(space, map, reproduction), current_(allocate(size)) {
    breeder_.set_founders(raw(current_), frequencies);
  }

  /// Takes the founders' genotypes. A missing call is drawn from its site's called alleles. Where `phases` has a call
  /// of 0 or 2, that is twice the allele of the first haplotype; other heterozygous calls are phased at random.
  Population(Space const& space, GeneticMap const& map, GenotypeSource const& founders,
             Reproduction const& reproduction, std::optional<GenotypeSource> const& phases = std::nullopt)
      : space_(space), breeder_(space, map, reproduction), current_(allocate(founders.num_samples)) {
    breeder_.set_founders(raw(current_), founders, phases);
  }

  Space const& space() const { return space_; }
  Index size() const { return raw(current_).individuals; }
  Index num_sites() const { return breeder_.num_sites(); }
  /// The founders are generation 0.
  Index generation() const { return breeder_.generation(); }
  Reproduction const& reproduction() const { return breeder_.reproduction(); }

  /// The caller may write to the View, for example to set phased founders. Its memory is reused two generations later.
  Haplotypes const& haplotypes() const { return current_; }

  /// Replaces the population by `offspring` individuals, whose parents are drawn with replacement from `candidates`, or
  /// from everyone if that is empty. From the second call on, it neither allocates nor fences, provided that there are
  /// no candidates and the size is unchanged.
  void advance(Index offspring, std::vector<int> const& candidates = {}) { advance(offspring, candidates, {}); }

  /// The same with two sexes, unless there are no `mothers`.
  void advance(Index offspring, std::vector<int> const& fathers, std::vector<int> const& mothers) {
    Candidates const candidates{fathers, mothers};
    breeder_.check_mating(raw(current_), offspring, candidates);
    if (offspring != raw(previous_).individuals) {
      // Free the old array first, so that at most two populations exist at once.
      previous_ = {};
      previous_ = allocate(offspring);
    }
    breeder_.breed(raw(current_), raw(previous_), candidates);
    std::swap(current_, previous_);
  }

  /// Prepares to resume a saved population: sets the generation and size, after which the caller writes the haplotypes.
  /// It then continues as the saved population would have, but has no parents until it advances.
  void restore(Index generation, Index individuals) {
    breeder_.restore(generation, individuals);
    previous_ = {};
    if (individuals == size()) return;
    current_ = {};
    current_ = allocate(individuals);
  }

  /// Returns each individual's parents, which are Parents::nobody for a founder.
  std::vector<Parents> parents() const { return breeder_.parents_of(size()); }

  /// Enqueues the conversion to genotypes, in the space's memory. No genotype depends on the range of sites chosen.
  GenotypeMatrix<MemorySpace> genotypes(GenotypeChoice const& choice = {}) const {
    Range const sites = breeder_.check_choice(choice, raw(previous_));
    genome_detail::Haplotypes const first = choice.with_parents ? raw(previous_) : genome_detail::Haplotypes{};
    GenotypeMatrix<MemorySpace> matrix(space_, first.individuals + size(), sites.size());
    breeder_.call_genotypes(first, raw(current_), sites, choice, matrix.packed().data());
    return matrix;
  }

  /// Returns each individual's sum of weights[k] times its copies of the counted allele at sites[k]. Fences the space.
  std::vector<Index> score(std::vector<int> const& sites, std::vector<int> const& weights) const {
    return breeder_.score(raw(current_), sites, weights);
  }

  /// The mean number of an individual's heterozygous sites, and the sum of 2p(1 - p) over the sites. Both fence.
  double observed_heterozygosity() const { return breeder_.observed_heterozygosity(raw(current_)); }
  double expected_heterozygosity() const { return breeder_.expected_heterozygosity(raw(current_)); }

 private:
  static genome_detail::Haplotypes raw(Haplotypes const& view) {
    return {view.data(), static_cast<Index>(view.extent(0)) / 2, static_cast<Index>(view.extent(1))};
  }

  Haplotypes allocate(Index individuals) const {
    breeder_.check_size(individuals);
    return Haplotypes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::genomes::haplotypes"), 2 * individuals,
                      haplotype_words(num_sites()));
  }

  Space space_;
  genome_detail::Breeder<Space> breeder_;
  Haplotypes current_;
  Haplotypes previous_;
};

}  // namespace bitkin
