#include <bitkin/core/buffer.hpp>
#include <bitkin/core/cores_or_gpu.hpp>
#include <bitkin/core/limits.hpp>
#include <bitkin/worklets/drift/checks.hpp>
#include <bitkin/worklets/genomes/breeder.hpp>
#include <bitkin/worklets/genomes/calls.hpp>
#include <bitkin/worklets/genomes/founders.hpp>
#include <bitkin/worklets/genomes/meiosis.hpp>

namespace bitkin::genome_detail {

using detail::Buffer;
using detail::buffer_of;
using drift_detail::require_between;
using drift_detail::require_probability;

struct Breeder::State {
  detail::CoresOrGpu where;
  Reproduction reproduction;
  Index sites;
  MapTables<Buffer> map;
  Buffer<std::uint64_t> mutation_table;
  Index generation = 0;
  /// Of the last mating.
  Index num_parents = 0;
  std::vector<int> candidates;

  Draws draws() const { return {reproduction.seed, generation}; }

  Matching matching(int const* list) const {
    return {draws(), drift_detail::chance_of(reproduction.cloning), candidates.empty() ? nullptr : list,
            static_cast<std::uint32_t>(candidates.empty() ? num_parents : candidates.size())};
  }
};

void require_memory(AnySpace const& space, double bytes, std::string const& what) {
  // Only CUDA's devices are known; elsewhere Kokkos reports a failed allocation.
  if (!space.on_host() && std::string(space.name()) != "Cuda") return;
  bitkin::require_memory(what, bytes, space.on_host() ? -1 : detail::memory_of(space));
}

Breeder::Breeder(AnySpace const& space, GeneticMap const& map, Reproduction const& reproduction) {
  require_probability("the cloning rate", reproduction.cloning);
  require_probability("the mutation rate", reproduction.mutation);
  MapTables<HostTable> const tables = tables_of(map);
  state_ = std::make_unique<State>(
      State{{space, reproduction.threads},
            reproduction,
            map.num_sites(),
            {buffer_of(space, tables.places), buffer_of(space, tables.guide), tables.guide_shift,
             buffer_of(space, tables.chromosome_starts), buffer_of(space, tables.first_chromosomes)},
            buffer_of(space, RareEvents::table(reproduction.mutation))});
}

Breeder::Breeder(Breeder&&) noexcept = default;
Breeder& Breeder::operator=(Breeder&&) noexcept = default;
Breeder::~Breeder() = default;

Index Breeder::num_sites() const { return state_->sites; }
Index Breeder::generation() const { return state_->generation; }
Reproduction const& Breeder::reproduction() const { return state_->reproduction; }

void Breeder::check_size(Index individuals) const {
  require_between("Population: the number of individuals", individuals, 1, genomes_max_individuals);
  require_memory(state_->where.space, static_cast<double>(8 * individuals * haplotype_words(num_sites())),
                 concat("Population: ", individuals, " individuals with ", num_sites(), " sites"));
}

void Breeder::check_mating(Haplotypes const& parents, Index offspring, std::vector<int> const& candidates) const {
  require_between("Population: the number of offspring", offspring, 1, genomes_max_individuals);
  require_between("Population: the generation", generation() + 1, 1, std::numeric_limits<std::uint32_t>::max());
  require_between("Population: the number of candidates", static_cast<Index>(candidates.size()), 0,
                  std::numeric_limits<int>::max());
  for (int const candidate : candidates)
    require_between("Population: a candidate", candidate, 0, parents.individuals - 1);
}

Range Breeder::check_choice(GenotypeChoice const& choice, Haplotypes const& parents) const {
  require_probability("the rate of missing calls", choice.missing);
  if (choice.with_parents && parents.individuals == 0)
    throw InputError("Population: there are no parents to go with these individuals");
  Index const end = smaller(choice.sites.end, num_sites());
  require_between("Population: the first site", choice.sites.begin, 0, end);
  return {choice.sites.begin, end};
}

void Breeder::found(Haplotypes const& founders, std::vector<double> const& frequencies) const {
  if (static_cast<Index>(frequencies.size()) != num_sites())
    throw InputError(concat("Population: there are ", frequencies.size(), " frequencies for ", num_sites(), " sites"));
  Buffer<Unit> const digits = buffer_of(state_->where.space, digit_rows(frequencies));
  state_->where.for_each("bitkin::genomes::founders", 2 * founders.individuals * founders.row_units(), 1024,
                         DrawFounders{state_->draws(), digits.data(), founders});
}

struct ClearLastUnit {
  Haplotypes rows;

  BITKIN_INLINE void operator()(Index haplotype) const { rows.units(haplotype)[rows.row_units() - 1] = {}; }
};

void Breeder::found(Haplotypes const& founders, GenotypeSource const& genotypes) const {
  detail::CoresOrGpu const& where = state_->where;
  bool const on_host = where.space.on_host();
  if (genotypes.num_variants != num_sites())
    throw InputError(
        concat("Population: the founders have ", genotypes.num_variants, " variants, but the map ", num_sites()));
  if (genotypes.on_device && on_host) throw InputError("Population: a host space cannot read founders on a device");

  bool const in_place = genotypes.rows != nullptr && genotypes.on_device != on_host;
  Index const chunk =
      in_place ? num_sites() : smaller(round_up(ceil_div(64 << 20, genotypes.pitch()), 32), num_sites());
  Buffer<std::uint8_t> const staged(where.space, in_place ? 0 : chunk * genotypes.pitch());
  std::vector<std::uint8_t> fetched(on_host ? 0 : staged.size());
  Buffer<AlleleCount> const counts(where.space, chunk);
  where.for_each("bitkin::genomes::clear", 2 * founders.individuals, 1 << 14, ClearLastUnit{founders});
  for (Index first = 0; first < num_sites(); first += chunk) {
    Range const sites{first, smaller(first + chunk, num_sites())};
    if (!in_place) fetch_rows(genotypes, sites, on_host ? staged.data() : fetched.data(), where.threads);
    if (!fetched.empty())
      detail::upload_values(where.space, staged.data(), fetched.data(), sites.size() * genotypes.pitch());
    auto const* const words = reinterpret_cast<std::uint32_t const*>(in_place ? genotypes.rows : staged.data());
    CountAlleles const counter{{words, genotypes.num_samples, sites}, counts.data()};
    where.for_each("bitkin::genomes::count", sites.size(), (1 << 18) / genotypes.pitch(), counter);
    where.for_each("bitkin::genomes::phase", counter.calls.threads(), 1024,
                   PhaseGenotypes{counter, state_->draws(), founders});
  }
  // The caller's rows may go once this returns.
  where.space.fence("bitkin::genomes::phase");
}

void Breeder::breed(Haplotypes const& parents, Haplotypes const& offspring, std::vector<int> const& candidates) {
  State& state = *state_;
  Buffer<int> const list = buffer_of(state.where.space, candidates);
  state.candidates = candidates;
  state.num_parents = parents.individuals;
  ++state.generation;
  Meiosis const meiosis{{state.map.places.data(), state.map.guide.data(), state.map.guide_shift,
                         state.map.chromosome_starts.data(), state.map.first_chromosomes.data()},
                        static_cast<int>(state.sites),
                        {state.mutation_table.data()},
                        state.matching(list.data()),
                        parents,
                        offspring};
  Index const gametes = 2 * offspring.individuals;
  // A warp would be mostly idle on a short genome.
  if (state.where.space.on_host() || meiosis.units() <= 16)
    return state.where.for_each("bitkin::genomes::gametes", gametes, (1 << 14) / (meiosis.units() + 32),
                                MakeGamete{meiosis});
  state.where.if_gpu([&](auto const& gpu) {
    // Fewer teams at once would not fill the memory's queues, and more would spill registers.
    using Policy = Kokkos::TeamPolicy<std::decay_t<decltype(gpu)>, Kokkos::LaunchBounds<MakeGameteInTeam::threads, 24>>;
    Policy teams(gpu, static_cast<int>(gametes), int{MakeGameteInTeam::threads});
    teams.set_scratch_size(0, Kokkos::PerTeam(int{MakeGameteInTeam::scratch_bytes}));
    Kokkos::parallel_for("bitkin::genomes::gamete_teams", teams, MakeGameteInTeam{meiosis});
  });
}

void Breeder::restore(Index generation, Index individuals) {
  require_between("Population: the generation", generation, 0, std::numeric_limits<std::uint32_t>::max());
  require_between("Population: the number of individuals", individuals, 1, genomes_max_individuals);
  state_->generation = generation;
  state_->num_parents = 0;
}

std::vector<Parents> Breeder::parents_of(Index offspring) const {
  std::vector<Parents> parents(offspring);
  Matching const matching = state_->matching(state_->candidates.data());
  for (Index one = 0; one < offspring && state_->num_parents > 0; ++one) parents[one] = matching.parents_of(one);
  return parents;
}

void Breeder::call(Haplotypes const& first, Haplotypes const& second, Range sites, double missing,
                   std::uint8_t* rows) const {
  Buffer<std::uint64_t> const table = buffer_of(state_->where.space, RareEvents::table(missing));
  CallRows<std::uint32_t> const calls{reinterpret_cast<std::uint32_t*>(rows), first.individuals + second.individuals,
                                      sites};
  state_->where.for_each("bitkin::genomes::genotypes", calls.threads(), 1024,
                         CallGenotypes{first, second, state_->draws(), {table.data()}, calls});
}

std::vector<Index> Breeder::score(Haplotypes const& population, std::vector<int> const& sites,
                                  std::vector<int> const& weights) const {
  if (sites.size() != weights.size())
    throw InputError(concat("Population::score: there are ", weights.size(), " weights for ", sites.size(), " sites"));
  for (int const site : sites) require_between("Population::score: a site", site, 0, num_sites() - 1);
  AnySpace const& space = state_->where.space;
  Buffer<int> const own_sites = buffer_of(space, sites);
  Buffer<int> const own_weights = buffer_of(space, weights);
  Buffer<Index> const sums(space, population.individuals);
  state_->where.for_each(
      "bitkin::genomes::score", sums.size(), (1 << 16) / (own_sites.size() + 1),
      ScoreIndividuals{population, own_sites.data(), own_weights.data(), own_sites.size(), sums.data()});
  std::vector<Index> scores(sums.size());
  detail::download_values(space, scores.data(), sums.data(), sums.size());
  return scores;
}

}  // namespace bitkin::genome_detail
