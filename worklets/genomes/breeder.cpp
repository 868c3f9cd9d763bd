#include "core/array/buffer.hpp"
#include "core/exec/checks.hpp"
#include "core/exec/uneven_for.hpp"
#include "worklets/genomes/calls.hpp"
#include "worklets/genomes/founders.hpp"
#include "worklets/genomes/gamete_teams.hpp"
#include "worklets/genotype/chunk_loader.hpp"

#include <bitkin/worklets/genomes/detail/breeder.hpp>

namespace bitkin::genome_detail {

using detail::Buffer;
using detail::buffer_of;
using detail::require_between;
using detail::require_memory;
using detail::require_probability;

template <class Space>
struct Breeder<Space>::State {
  Space space;
  Reproduction reproduction;
  Index sites;
  MapTables<Buffer> map;
  Buffer<std::uint64_t> mutation_table;
  Index generation = 0;
  /// The size of the parents' generation and the candidates in the last call of breed().
  Index num_parents = 0;
  Candidates candidates;
  GameteOrder order;

  template <class Body>
  void launch(char const* label, Index count, Index grain, Body const& body) const {
    detail::uneven_for(label, space, count, grain, reproduction.threads, body);
  }
  Draws draws() const { return {reproduction.seed, generation}; }

  /// The pointers are to the lists of `candidates`, or to their copies in the space's memory.
  ParentSampler sampler(int const* fathers, int const* mothers) const {
    ParentList const first = candidates.fathers.empty()
                                 ? ParentList{nullptr, static_cast<std::uint32_t>(num_parents)}
                                 : ParentList{fathers, static_cast<std::uint32_t>(candidates.fathers.size())};
    return {draws(), to_fixed_point(reproduction.cloning), first,
            candidates.mothers.empty() ? first
                                       : ParentList{mothers, static_cast<std::uint32_t>(candidates.mothers.size())}};
  }
};

template <class Space>
Breeder<Space>::Breeder(Space const& space, GeneticMap const& map, Reproduction const& reproduction) {
  require_probability("the cloning rate", reproduction.cloning);
  require_probability("the mutation rate", reproduction.mutation);
  MapTables<HostTable> const tables = tables_of(map);
  state_ = std::make_unique<State>(
      State{space,
            reproduction,
            map.num_sites(),
            {buffer_of(space, tables.positions), buffer_of(space, tables.guide), tables.guide_shift,
             buffer_of(space, tables.chromosome_starts), buffer_of(space, tables.first_chromosomes)},
            buffer_of(space, RareEvents::table(reproduction.mutation))});
}

template <class Space>
Breeder<Space>::Breeder(Breeder&&) noexcept = default;
template <class Space>
Breeder<Space>& Breeder<Space>::operator=(Breeder&&) noexcept = default;
template <class Space>
Breeder<Space>::~Breeder() = default;

template <class Space>
Index Breeder<Space>::num_sites() const {
  return state_->sites;
}
template <class Space>
Index Breeder<Space>::generation() const {
  return state_->generation;
}
template <class Space>
Reproduction const& Breeder<Space>::reproduction() const {
  return state_->reproduction;
}

template <class Space>
void Breeder<Space>::check_size(Index individuals) const {
  require_between("Population: the number of individuals", individuals, 1, genomes_max_individuals);
  require_memory(state_->space, static_cast<double>(8 * individuals * haplotype_words(num_sites())),
                 fmt::format("Population: {} individuals with {} sites", individuals, num_sites()));
}

template <class Space>
void Breeder<Space>::check_mating(Haplotypes const& parents, Index offspring, Candidates const& candidates) const {
  require_between("Population: the number of offspring", offspring, 1, genomes_max_individuals);
  require_between("Population: the generation", generation() + 1, 1, std::numeric_limits<std::uint32_t>::max());
  for (std::vector<int> const* const list : {&candidates.fathers, &candidates.mothers}) {
    require_between("Population: the number of candidates", static_cast<Index>(list->size()), 0,
                    std::numeric_limits<int>::max());
    for (int const candidate : *list) require_between("Population: a candidate", candidate, 0, parents.individuals - 1);
  }
}

template <class Space>
Range Breeder<Space>::check_choice(GenotypeChoice const& choice, Haplotypes const& parents) const {
  require_probability("the rate of missing calls", choice.missing);
  if (choice.with_parents && parents.individuals == 0)
    throw InputError("Population: there are no parents to go with these individuals");
  Index const end = min(choice.sites.end, num_sites());
  require_between("Population: the first site", choice.sites.begin, 0, end);
  return {choice.sites.begin, end};
}

template <class Space>
void Breeder<Space>::set_founders(Haplotypes const& founders, std::vector<double> const& frequencies) const {
  if (static_cast<Index>(frequencies.size()) != num_sites())
    throw InputError("Population: there are {} frequencies for {} sites", frequencies.size(), num_sites());
  Buffer<Unit> const digits = buffer_of(state_->space, digit_rows(frequencies));
  state_->launch("bitkin::genomes::founders", 2 * founders.individuals * founders.row_units(), 1024,
                 DrawFounders{state_->draws(), digits.data(), founders});
}

struct ClearLastUnit {
  Haplotypes rows;

  BITKIN_INLINE void operator()(Index haplotype) const { rows.units(haplotype)[rows.row_units() - 1] = {}; }
};

template <class Space>
void Breeder<Space>::set_founders(Haplotypes const& founders, GenotypeSource const& genotypes,
                                  std::optional<GenotypeSource> const& phases) const {
  Space const& space = state_->space;
  if (genotypes.num_variants != num_sites())
    throw InputError("Population: the founders have {} variants, but the map {}", genotypes.num_variants, num_sites());
  GenotypeSource const& known = phases ? *phases : genotypes;
  if (known.num_samples != genotypes.num_samples || known.num_variants != num_sites())
    throw InputError("Population: the phases are {} x {}, but the founders {} x {}", known.num_samples,
                     known.num_variants, genotypes.num_samples, num_sites());
  if ((genotypes.on_device || known.on_device) && !is_gpu<Space>)
    throw InputError("Population: a host space cannot read founders on a device");

  bool const in_place = genotype_detail::is_read_in_place(genotypes, is_gpu<Space>) &&
                        genotype_detail::is_read_in_place(known, is_gpu<Space>);
  Index const chunk = in_place ? num_sites() : min(round_up(ceil_div(64 << 20, genotypes.pitch()), 32), num_sites());
  Buffer<std::uint8_t> const rows(space, in_place ? 0 : chunk * genotypes.pitch());
  genotype_detail::ChunkLoader loader(space, genotypes, rows.data(), state_->reproduction.threads);
  Buffer<std::uint8_t> const phase_rows(space, phases ? rows.size() : 0);
  genotype_detail::ChunkLoader phase_loader(space, known, phase_rows.data(), state_->reproduction.threads);
  Buffer<genotype_detail::AlleleCounts> const counts(space, chunk);
  state_->launch("bitkin::genomes::clear", 2 * founders.individuals, 1 << 14, ClearLastUnit{founders});
  for (Index first = 0; first < num_sites(); first += chunk) {
    Range const sites{first, min(first + chunk, num_sites())};
    auto const* const words = reinterpret_cast<std::uint32_t const*>(loader.load(sites));
    CountAlleles const counter{{words, genotypes.num_samples, sites}, counts.data()};
    state_->launch("bitkin::genomes::count", sites.size(), (1 << 18) / genotypes.pitch(), counter);
    auto const* const phase_words = phases ? reinterpret_cast<std::uint32_t const*>(phase_loader.load(sites)) : nullptr;
    state_->launch("bitkin::genomes::phase", counter.calls.threads(), 1024,
                   PhaseGenotypes{counter, {phase_words, genotypes.num_samples, sites}, state_->draws(), founders});
  }
  // The caller may free the genotypes once this returns.
  fence(space, "bitkin::genomes::phase");
}

template <class Space>
void Breeder<Space>::breed(Haplotypes const& parents, Haplotypes const& offspring, Candidates const& candidates) {
  State& state = *state_;
  Buffer<int> const fathers = buffer_of(state.space, candidates.fathers);
  Buffer<int> const mothers = buffer_of(state.space, candidates.mothers);
  state.candidates = candidates;
  state.num_parents = parents.individuals;
  ++state.generation;
  Meiosis const meiosis{{state.map.positions.data(), state.map.guide.data(), state.map.guide_shift,
                         state.map.chromosome_starts.data(), state.map.first_chromosomes.data()},
                        static_cast<int>(state.sites),
                        {state.mutation_table.data()},
                        state.sampler(fathers.data(), mothers.data()),
                        parents,
                        offspring};
  Index const gametes = 2 * offspring.individuals;
  if constexpr (is_gpu<Space>) {
    // Fewer resident teams would not saturate the memory bandwidth, and more would spill registers.
    using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<MakeGameteInTeam::threads, 20>>;
    Policy teams(state.space, static_cast<int>(gametes), int{MakeGameteInTeam::threads});
    teams.set_scratch_size(0, Kokkos::PerTeam(sizeof(MakeGameteInTeam::Scratch)));
    // A short genome would leave most of a warp idle, so it gets one thread per gamete instead.
    if (meiosis.units() > 16) {
      // A smaller set of parents stays in the cache in any order.
      bool const sorts =
          max(meiosis.sampler.fathers.size, meiosis.sampler.mothers.size) * parents.row_words * 8 > 32 << 20;
      int const* const order = sorts ? state.order.sort(state.space, meiosis) : nullptr;
      return Kokkos::parallel_for("bitkin::genomes::gamete_teams", teams, MakeGameteInTeam{meiosis, order});
    }
  }
  state.launch("bitkin::genomes::gametes", gametes, (1 << 14) / (meiosis.units() + 32), MakeGamete{meiosis});
}

template <class Space>
void Breeder<Space>::restore(Index generation, Index individuals) {
  require_between("Population: the generation", generation, 0, std::numeric_limits<std::uint32_t>::max());
  require_between("Population: the number of individuals", individuals, 1, genomes_max_individuals);
  state_->generation = generation;
  state_->num_parents = 0;
}

template <class Space>
std::vector<Parents> Breeder<Space>::parents_of(Index offspring) const {
  std::vector<Parents> parents(offspring);
  ParentSampler const sampler = state_->sampler(state_->candidates.fathers.data(), state_->candidates.mothers.data());
  for (Index i = 0; i < offspring && state_->num_parents > 0; ++i) parents[i] = sampler.parents_of(i);
  return parents;
}

template <class Space>
void Breeder<Space>::call_genotypes(Haplotypes const& first, Haplotypes const& second, Range sites,
                                    GenotypeChoice const& choice, std::uint8_t* rows) const {
  Buffer<std::uint64_t> const table = buffer_of(state_->space, RareEvents::table(choice.missing));
  CallRows<std::uint32_t> const calls{reinterpret_cast<std::uint32_t*>(rows), first.individuals + second.individuals,
                                      sites};
  state_->launch("bitkin::genomes::genotypes", calls.threads(), 1024,
                 CallGenotypes{first, second, state_->draws(), {table.data()}, calls, choice.gives_phases});
}

template <class Space>
std::vector<Index> Breeder<Space>::score(Haplotypes const& population, std::vector<int> const& sites,
                                         std::vector<int> const& weights) const {
  if (sites.size() != weights.size())
    throw InputError("Population::score: there are {} weights for {} sites", weights.size(), sites.size());
  for (int const site : sites) require_between("Population::score: a site", site, 0, num_sites() - 1);
  Space const& space = state_->space;
  Buffer<int> const own_sites = buffer_of(space, sites);
  Buffer<int> const own_weights = buffer_of(space, weights);
  Buffer<Index> const sums(space, population.individuals);
  state_->launch("bitkin::genomes::score", sums.size(), (1 << 16) / (own_sites.size() + 1),
                 ScoreIndividuals{population, own_sites.data(), own_weights.data(), own_sites.size(), sums.data()});
  std::vector<Index> scores(sums.size());
  detail::download_values(space, scores.data(), sums.data(), sums.size());
  return scores;
}

template <class Space>
double Breeder<Space>::observed_heterozygosity(Haplotypes const& population) const {
  Index count = 0;
  Kokkos::parallel_reduce("bitkin::genomes::heterozygous",
                          range_policy(state_->space, population.individuals * population.row_units()),
                          CountHeterozygous{population}, count);
  return static_cast<double>(count) / static_cast<double>(population.individuals);
}

template <class Space>
double Breeder<Space>::expected_heterozygosity(Haplotypes const& population) const {
  Index const n = population.individuals;
  Index const chunk = min(round_up(ceil_div(64 << 20, row_pitch(n)), 32), num_sites());
  Buffer<std::uint8_t> const rows(state_->space, chunk * row_pitch(n));
  Buffer<genotype_detail::AlleleCounts> const counts(state_->space, chunk);
  std::vector<genotype_detail::AlleleCounts> on_host(chunk);
  // Integers make the sum the same on every machine.
  Uint128 sum = 0;
  for (Index piece = 0; piece < ceil_div(num_sites(), chunk); ++piece) {
    Range const sites = piece_of({0, num_sites()}, chunk, piece);
    call_genotypes({}, population, sites, {}, rows.data());
    state_->launch("bitkin::genomes::count", sites.size(), (1 << 18) / row_pitch(n),
                   CountAlleles{{reinterpret_cast<std::uint32_t const*>(rows.data()), n, sites}, counts.data()});
    detail::download_values(state_->space, on_host.data(), counts.data(), sites.size());
    for (Index v = 0; v < sites.size(); ++v)
      sum += static_cast<Uint128>(on_host[v].alleles) * (2 * n - on_host[v].alleles);
  }
  return static_cast<double>(sum) / static_cast<double>(2 * n * n);
}

#define BITKIN_INSTANTIATE(Space) template class Breeder<Space>;
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin::genome_detail
