#pragma once

// Linked genomes through generations. See docs/simulation.md.

#include <bitkin/core/genotype_matrix.hpp>
#include <bitkin/worklets/genomes/detail/breeder.hpp>
#include <bitkin/worklets/genomes/trait.hpp>

namespace bitkin {

/// Diploid hermaphrodites, and the generation before them. All work goes to the execution space instance that it was
/// made on. One seed gives the same bits on every back end. A call that throws
/// an InputError changes nothing.
template <class Space = Kokkos::DefaultExecutionSpace>
class Population {
 public:
  using MemorySpace = typename Space::memory_space;
  /// Rows 2i and 2i + 1 are what individual i has from its father and its mother. Site s is bit s % 32 of word s / 32,
  /// and is 1 for the counted allele. The bits after the last site are 0.
  using Haplotypes = Kokkos::View<std::uint32_t**, Kokkos::LayoutRight, MemorySpace>;

  /// Founders in linkage equilibrium, from each site's frequency of the counted allele.
  Population(Space const& space, GeneticMap const& map, Index size, std::vector<double> const& frequencies,
             Reproduction const& reproduction)
      : space_(space), breeder_(space, map, reproduction), current_(allocate(size)) {
    breeder_.found(raw(current_), frequencies);
  }

  /// Founders with these genotypes, in random phase. A missing call is drawn from its site's called alleles.
  Population(Space const& space, GeneticMap const& map, GenotypeSource const& founders,
             Reproduction const& reproduction)
      : space_(space), breeder_(space, map, reproduction), current_(allocate(founders.num_samples)) {
    breeder_.found(raw(current_), founders);
  }

  Index size() const { return raw(current_).individuals; }
  Index num_sites() const { return breeder_.num_sites(); }
  /// 0 for the founders.
  Index generation() const { return breeder_.generation(); }
  Reproduction const& reproduction() const { return breeder_.reproduction(); }

  /// May be written, as to set phased founders. The memory is used again two generations later.
  Haplotypes const& haplotypes() const { return current_; }

  /// Replaces the population by `offspring` individuals, whose parents are drawn with replacement from `candidates`, or
  /// from all if that is empty. Without candidates or a change of size, it is enqueued without allocating or fencing
  /// from the second call on.
  void advance(Index offspring, std::vector<int> const& candidates = {}) {
    breeder_.check_mating(raw(current_), offspring, candidates);
    if (offspring != raw(previous_).individuals) {
      // First, or there would be three populations.
      previous_ = {};
      previous_ = allocate(offspring);
    }
    breeder_.breed(raw(current_), raw(previous_), candidates);
    std::swap(current_, previous_);
  }

  /// Makes this a later generation of `individuals`, whose haplotypes the caller then writes. It goes on as the
  /// population did that they were saved from, but has no parents until it advances.
  void restore(Index generation, Index individuals) {
    breeder_.restore(generation, individuals);
    previous_ = {};
    if (individuals == size()) return;
    current_ = {};
    current_ = allocate(individuals);
  }

  /// Of each individual; nobody for a founder.
  std::vector<Parents> parents() const { return breeder_.parents_of(size()); }

  /// Enqueued, in the space's own memory. A call is the same whichever sites are asked for with it.
  GenotypeMatrix<MemorySpace> genotypes(GenotypeChoice const& choice = {}) const {
    Range const sites = breeder_.check_choice(choice, raw(previous_));
    genome_detail::Haplotypes const first = choice.with_parents ? raw(previous_) : genome_detail::Haplotypes{};
    GenotypeMatrix<MemorySpace> matrix(space_, first.individuals + size(), sites.size());
    breeder_.call(first, raw(current_), sites, choice.missing, matrix.packed().data());
    return matrix;
  }

  /// For each individual, the sum of weights[k] times its copies of the counted allele at sites[k]. Waits for the
  /// space.
  std::vector<Index> score(std::vector<int> const& sites, std::vector<int> const& weights) const {
    return breeder_.score(raw(current_), sites, weights);
  }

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
