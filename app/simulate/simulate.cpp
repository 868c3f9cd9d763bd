#include "app/simulate/simulate.hpp"

#include "app/cli/kokkos_runtime.hpp"
#include "io/simulation/plink_writer.hpp"
#include "io/simulation/qtl_file.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/space_memory.hpp>
#include <bitkin/worklets/genomes.hpp>

namespace bitkin::app {
namespace {

void check_flags(SimulateFlags const& flags) {
  if (flags.samples == 0 && flags.bfile.empty())
    throw InputError("give the number of --samples, or founders with --bfile");
  if (flags.select == 0) throw InputError("--select 0 leaves no parents; give a share above 0");
  if (flags.with_parents && flags.generations == 0)
    throw InputError("--with-parents needs at least 1 of --generations");
}

/// The numbers of individuals in generation 0, in each later generation, and in the output.
struct Sizes {
  Index founders;
  Index offspring;
  Index written;

  Sizes(SimulateFlags const& flags, Index in_bfile)
      : founders(in_bfile > 0 ? in_bfile : flags.samples), offspring(flags.samples > 0 ? flags.samples : in_bfile) {
    written = flags.generations == 0 ? founders : offspring;
    if (flags.with_parents) written += flags.generations == 1 ? founders : offspring;
  }
};

void check_memory(AnySpace const& space, SimulateFlags const& flags, Sizes const& sizes, Index sites) {
  // The first term is for the markers and the tables derived from them, the second for the pedigree and the trait.
  double const on_host =
      (flags.variants > 0 ? 72 : 192) * static_cast<double>(sites) + 64 * static_cast<double>(sizes.written);
  Index const individuals =
      flags.generations == 0 ? sizes.founders : sizes.offspring + max(sizes.founders, sizes.offspring);
  double const genomes = 8 * static_cast<double>(individuals) * static_cast<double>(haplotype_words(sites));
  std::string const what = fmt::format("{} samples with {} variants", sizes.offspring, sites);
  detail::require_memory(Kokkos::DefaultHostExecutionSpace(), on_host + (space.on_host() ? genomes : 0), what);
  detail::require_memory(space, genomes + 16 * static_cast<double>(sites), what);
}

std::string id_of(Index generation, Index individual) {
  return individual == Parents::nobody ? "0" : fmt::format("g{}_{}", generation, individual + 1);
}

void write_pedigree(io::PlinkWriter const& writer, Index generation, std::vector<Parents> const& parents,
                    TraitValues const& values) {
  std::vector<io::PedigreeRow> rows;
  for (Index i = 0; i < static_cast<Index>(parents.size()); ++i) {
    rows.push_back({"sim", id_of(generation, i), id_of(generation - 1, parents[i].father),
                    id_of(generation - 1, parents[i].mother), values.phenotype[i], values.genetic[i]});
    if (rows.size() == 1 << 16) writer.append_samples(std::exchange(rows, {}));
  }
  writer.append_samples(rows);
}

void report_trait(Reporter& reporter, Index generation, TraitValues const& values) {
  Moments const genetic = moments_of(values.genetic);
  Moments const phenotype = moments_of(values.phenotype);
  reporter.note("Generation {}: genetic values have mean {:.3f} and variance {:.3f}, phenotypes {:.3f} and {:.3f}.",
                generation, genetic.mean, genetic.variance, phenotype.mean, phenotype.variance);
}

template <class Space>
class Simulation {
 public:
  Simulation(Space const& space, BatchJob& job, Reporter& reporter, SimulateFlags const& flags, Origin const& origin,
             GeneticMap const& map, io::PlinkWriter const& writer)
      : space_(space),
        job_(job),
        reporter_(reporter),
        flags_(flags),
        writer_(writer),
        population_(make_founders(map, origin.founders)),
        trait_(origin.trait ? AdditiveTrait(population_, *origin.trait) : AdditiveTrait(population_, flags.trait)) {}

  TraitModel const& trait() const { return trait_.model(); }

  void breed(Index offspring) {
    for (;; fence(space_, "bitkin::simulate::progress")) {
      Index const generation = population_.generation();
      Index const left = flags_.generations - generation;
      reporter_.progress(static_cast<double>(generation) / static_cast<double>(max(flags_.generations, 1)));
      bool const is_written = generation >= first_written();
      job_.supervisor().set_snapshot_timeout(is_written ? 0 : seconds_to_save);
      if (generation > 0 && !is_written && job_.supervisor().wants_snapshot()) save();
      bool const selects = flags_.select < 1;
      TraitValues const values = is_written || selects || generation == 0 ? trait_.measure(population_) : TraitValues{};
      if (generation == 0 || left == 0) report_trait(reporter_, generation, values);
      if (generation == 0 && trait().heritability > 0 && moments_of(values.genetic).variance == 0)
        reporter_.warn("the founders do not differ at the causal variants, so the trait is not heritable.");
      if (is_written) write_pedigree(writer_, generation, population_.parents(), values);
      if (left == 0) return;
      if (generation == 0 && job_.is_resumed()) {
        restore(offspring);
        continue;
      }
      population_.advance(offspring, selects ? select_best(values.phenotype, flags_.select) : std::vector<int>{});
    }
  }

  void write_genotypes(Index samples) const {
    Range const all{0, population_.num_sites()};
    Index const chunk = round_up(ceil_div(32 << 20, row_pitch(samples)), 32);
    std::vector<std::uint8_t> rows(min(chunk, all.size()) * row_pitch(samples));
    for (Index piece = 0; piece < ceil_div(all.size(), chunk); ++piece) {
      Range const sites = piece_of(all, chunk, piece);
      auto const genotypes = population_.genotypes({flags_.missing, flags_.with_parents, sites});
      detail::download_values(space_, rows.data(), genotypes.packed().data(), sites.size() * row_pitch(samples));
      writer_.write_genotypes(sites, rows.data());
      reporter_.progress(static_cast<double>(sites.end) / static_cast<double>(all.size()));
    }
  }

 private:
  static constexpr double seconds_to_save = 8;

  /// No checkpoint is saved from this generation on: the output needs its parents, which a checkpoint does not hold.
  Index first_written() const { return flags_.generations - (flags_.with_parents ? 1 : 0); }

  /// Calls copy(haplotypes, host, count) for each piece of the population's words, with a staging buffer on the host.
  template <class Copy>
  void copy_haplotypes(Copy const& copy) const {
    Range const all{0, static_cast<Index>(population_.haplotypes().size())};
    constexpr Index length = Index{1} << 23;
    std::vector<std::uint32_t> host(min(length, all.size()));
    for (Index piece = 0; piece < ceil_div(all.size(), length); ++piece) {
      Range const words = piece_of(all, length, piece);
      copy(population_.haplotypes().data() + words.begin, host.data(), words.size());
    }
  }

  void save() {
    job_.save_whole(io::packed(population_.generation()), [&](io::CheckpointWriter& checkpoint) {
      copy_haplotypes([&](std::uint32_t const* haplotypes, std::uint32_t* host, Index words) {
        detail::download_values(space_, host, haplotypes, words);
        checkpoint.append(host, words * Index{sizeof *host});
      });
    });
  }

  /// Called after the founders are made, because the trait is calibrated on them.
  void restore(Index individuals) {
    io::CheckpointReader& checkpoint = *job_.checkpoint();
    Index generation = 0;
    io::Unpacker{checkpoint.head().progress}(generation);
    if (generation < 1 || generation >= first_written()) throw job_.refusal("its progress is not that of this run");
    population_.restore(generation, individuals);
    copy_haplotypes([&](std::uint32_t* haplotypes, std::uint32_t* host, Index words) {
      checkpoint.read(host, words * Index{sizeof *host});
      detail::upload_values(space_, haplotypes, host, words);
      fence(space_, "bitkin::simulate::restore");
    });
    reporter_.note("Resuming at generation {}.", generation);
  }

  Population<Space> make_founders(GeneticMap const& map, GenotypeSource const& founders) const {
    if (!flags_.bfile.empty()) return {space_, map, founders, flags_.reproduction};
    Spectrum const spectrum = flags_.spectrum == "neutral" ? Spectrum::neutral : Spectrum::uniform;
    return {space_, map, flags_.samples,
            draw_frequencies(map.num_sites(), spectrum, flags_.min_maf, flags_.reproduction.seed), flags_.reproduction};
  }

  Space space_;
  BatchJob& job_;
  Reporter& reporter_;
  SimulateFlags const& flags_;
  io::PlinkWriter const& writer_;
  Population<Space> population_;
  AdditiveTrait trait_;
};

}  // namespace

void run_simulate(BatchJob& job, SimulateFlags const& given, CommonFlags const& common) {
  Reporter reporter(common);
  SimulateFlags flags = given;
  flags.reproduction.threads = common.threads;
  check_flags(flags);
  Results results;
  results.are_primary_data = true;
  std::vector<std::string> inputs{flags.map, flags.qtl};
  for (char const* const extension : {".bed", ".bim", ".fam", ".phen", ".qtl"}) {
    results.paths.push_back(flags.out + extension);
    if (!flags.bfile.empty()) inputs.push_back(flags.bfile + extension);
  }
  for (std::string const& path : results.paths) protect_inputs(inputs, path);
  for (std::string const& path : {log_path_of(flags.out, {}), checkpoint_path_of(flags.out, {})})
    protect_inputs(inputs, path);
  AnySpace const where = AnySpace::named(common.space_name());
  if (flags.variants > 0) check_memory(where, flags, {flags, 0}, flags.variants);
  job.open(reporter, flags.out, flags.batch, common);
  if (!flags.has_seed) flags.reproduction.seed = job.common_seed(flags.reproduction.seed);
  Origin origin = origin_of(reporter, flags);
  origin.trait = given_trait(reporter, flags, origin.markers);
  GeneticMap const map(origin.markers.morgans());
  Sizes const sizes(flags, origin.founders.num_samples);
  check_memory(where, flags, sizes, map.num_sites());
  if (flags.generations == 0 && sizes.offspring != sizes.founders)
    throw InputError("with --generations 0 the samples are the {} founders; leave out --samples", sizes.founders);
  if (!job.begin(reporter, results, [&] { return settings_of(flags, origin); })) return;
  job.describe();
  reporter.note(
      "Breeding {} samples with cloning {:g}, at {} variants on {} chromosomes of {:g} Morgans in all, on {}.",
      sizes.offspring, flags.reproduction.cloning, map.num_sites(), map.chromosomes().size(), map.morgans(),
      describe_device(common, host_threads(common.threads)));
  reporter.note("Seed: {}", flags.reproduction.seed);

  std::optional<io::OutputFiles> files;
  std::optional<io::PlinkWriter> writer;
  io::OutputFile* qtl = nullptr;
  job.make_files(results.paths, [&](io::PartialFileOptions const& partial_options) {
    writer.emplace(files.emplace(partial_options), flags.out, sizes.written, map.num_sites());
    qtl = &files->add(flags.out + ".qtl");
  });
  writer->write_markers(origin.markers);
  reporter.end_stage("making the map");

  auto const run = [&](auto const& space) {
    Simulation simulation(space, job, reporter, flags, origin, map, *writer);
    io::write_qtl(*qtl, simulation.trait(), origin.markers);
    reporter.end_stage("making the founders");
    simulation.breed(sizes.offspring);
    reporter.end_stage("breeding");
    simulation.write_genotypes(sizes.written);
    reporter.end_stage("writing genotypes");
  };
  if (where.on_host()) run(Kokkos::DefaultHostExecutionSpace());
  if (!where.on_host()) run(Kokkos::DefaultExecutionSpace());
  job.commit(reporter, *files);
}

}  // namespace bitkin::app
