#include "app/simulate/simulate.hpp"

#include "app/cli/device_flags.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "app/simulate/outputs.hpp"
#include "io/genotypes/reading.hpp"
#include "io/simulation/breeding_files.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/space_memory.hpp>
#include <bitkin/worklets/breeding.hpp>

namespace bitkin::app {
namespace {

void check_flags(SimulateFlags const& flags) {
  if (flags.samples == 0 && !flags.has_founders())
    throw InputError("give the number of --samples, or founders with --bfile, --pfile or --vcf");
  if (flags.selection.share == 0) throw InputError("--select 0 leaves no parents; give a share above 0");
  if (flags.selection.has_sexes() && flags.reproduction.cloning > 0)
    throw InputError("--cloning does not go with --sires and --dams");
  if (!flags.update_sex.empty() && !(flags.has_founders() && flags.selection.has_sexes()))
    throw InputError("--update-sex needs founders from a file, and --sires or --dams");
  if (flags.with_parents && flags.generations == 0)
    throw InputError("--with-parents needs at least 1 of --generations");
}

/// The numbers of individuals in generation 0, in each later generation, and in the output.
struct Sizes {
  Index founders;
  Index offspring;
  Index written;
  /// All generations together.
  double recorded;

  Sizes(SimulateFlags const& flags, Index in_file)
      : founders(in_file > 0 ? in_file : flags.samples), offspring(flags.samples > 0 ? flags.samples : in_file) {
    recorded = static_cast<double>(founders) + static_cast<double>(offspring) * static_cast<double>(flags.generations);
    written = flags.generations == 0 ? founders : offspring;
    if (flags.with_parents) written += flags.generations == 1 ? founders : offspring;
  }
};

void check_memory(AnySpace const& space, SimulateFlags const& flags, Sizes const& sizes, Index sites) {
  // The first term is for the markers and the tables derived from them, the second for the .fam and the trait.
  double const on_host =
      ((flags.variants > 0 ? 72 : 192) + (flags.vcf_extension.empty() ? 0 : 96)) * static_cast<double>(sites) +
      64 * static_cast<double>(sizes.written) +
      (flags.pedigree ? sizeof(BreedingHistory::Individual) * sizes.recorded : 0);
  Index const individuals =
      flags.generations == 0 ? sizes.founders : sizes.offspring + max(sizes.founders, sizes.offspring);
  // GBLUP has the candidates' genotypes too.
  double const genomes = (flags.selection.on == SelectOn::gblup ? 12 : 8) * static_cast<double>(individuals) *
                         static_cast<double>(haplotype_words(sites));
  std::string const what = fmt::format("{} samples with {} variants{}", sizes.offspring, sites,
                                       flags.pedigree ? ", and their pedigree," : "");
  detail::require_memory(Kokkos::DefaultHostExecutionSpace(), on_host + (space.on_host() ? genomes : 0), what);
  detail::require_memory(space, genomes + 16 * static_cast<double>(sites), what);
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
             GeneticMap const& map, SimulateOutputs& outputs)
      : space_(space),
        job_(job),
        reporter_(reporter),
        flags_(flags),
        outputs_(outputs),
        population_(make_founders(map, origin)),
        trait_(origin.trait ? AdditiveTrait(population_, *origin.trait) : AdditiveTrait(population_, flags.trait)) {}

  TraitModel const& trait() const { return trait_.model(); }

  void breed(Sizes const& sizes, DeviceOptions const& device, std::vector<bool> const& is_male) {
    BreedingProgramme programme(population_, trait_, flags_.selection, device, is_male);
    if (flags_.pedigree) history_.individuals.reserve(static_cast<std::size_t>(sizes.recorded));
    for (;; fence(space_, "bitkin::simulate::progress")) {
      Index const generation = population_.generation();
      Index const left = flags_.generations - generation;
      reporter_.progress(static_cast<double>(generation) / static_cast<double>(max(flags_.generations, 1)));
      bool const is_written = generation >= first_written();
      job_.supervisor().set_snapshot_timeout(is_written ? 0 : seconds_to_save);
      // A restored population does not know its parents, so the checkpoint has them.
      if ((is_written || flags_.pedigree) && parents_.empty()) parents_ = population_.parents();
      if (generation > 0 && !is_written && job_.supervisor().wants_snapshot()) save();
      bool const is_measured = is_written || generation == 0 || flags_.pedigree || flags_.selection.selects();
      Generation const current = is_measured ? programme.evaluate() : Generation{};
      if (generation == 0 || left == 0) report_trait(reporter_, generation, current);
      if (generation == 0 && trait().heritability > 0 && moments_of(current.genetic).variance == 0)
        reporter_.warn("the founders do not differ at the causal variants, so the trait is not heritable.");
      if (is_written) outputs_.append_samples(current, parents_);
      if (flags_.pedigree) history_.add(current, parents_, programme.summarize(current));
      parents_.clear();
      if (left == 0) return outputs_.write_history(history_);
      if (generation == 0 && job_.is_resumed()) {
        restore(sizes);
      } else {
        is_measured ? programme.advance(sizes.offspring, current) : population_.advance(sizes.offspring);
      }
    }
  }

  void write_genotypes(Index samples) const {
    Range const all{0, population_.num_sites()};
    Index const chunk = round_up(ceil_div(32 << 20, row_pitch(samples)), 32);
    std::vector<std::uint8_t> rows(min(chunk, all.size()) * row_pitch(samples));
    std::vector<std::uint8_t> phases(outputs_.needs_phases() ? rows.size() : 0);
    for (Index piece = 0; piece < ceil_div(all.size(), chunk); ++piece) {
      Range const sites = piece_of(all, chunk, piece);
      auto const fetch = [&](std::vector<std::uint8_t>& to, double missing, bool gives_phases) {
        auto const genotypes = population_.genotypes({missing, flags_.with_parents, sites, gives_phases});
        detail::download_values(space_, to.data(), genotypes.packed().data(), sites.size() * row_pitch(samples));
      };
      fetch(rows, flags_.missing, false);
      if (outputs_.needs_phases()) fetch(phases, 0, true);
      outputs_.append_genotypes(sites, rows.data(), phases.data());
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

  /// Calls copy(data, bytes) for each list that --pedigree adds to a checkpoint.
  template <class Copy>
  void copy_history(Copy const& copy) {
    auto const copy_list = [&](auto& list) { copy(list.data(), static_cast<Index>(list.size() * sizeof list[0])); };
    if (!flags_.pedigree) return;
    copy_list(parents_);
    copy_list(history_.individuals);
    copy_list(history_.generations);
  }

  void save() {
    job_.save_whole(io::packed(population_.generation()), [&](io::CheckpointWriter& checkpoint) {
      copy_haplotypes([&](std::uint32_t const* haplotypes, std::uint32_t* host, Index words) {
        detail::download_values(space_, host, haplotypes, words);
        checkpoint.append(host, words * Index{sizeof *host});
      });
      copy_history([&](void const* data, Index bytes) { checkpoint.append(data, bytes); });
    });
  }

  /// Called after the founders are made, because the trait is calibrated on them.
  void restore(Sizes const& sizes) {
    io::CheckpointReader& checkpoint = *job_.checkpoint();
    Index generation = 0;
    io::Unpacker{checkpoint.head().progress}(generation);
    if (generation < 1 || generation >= first_written()) throw job_.refusal("its progress is not that of this run");
    population_.restore(generation, sizes.offspring);
    copy_haplotypes([&](std::uint32_t* haplotypes, std::uint32_t* host, Index words) {
      checkpoint.read(host, words * Index{sizeof *host});
      detail::upload_values(space_, haplotypes, host, words);
      fence(space_, "bitkin::simulate::restore");
    });
    if (flags_.pedigree) {
      parents_.resize(sizes.offspring);
      history_.individuals.resize(sizes.founders + (generation - 1) * sizes.offspring);
      history_.generations.resize(generation);
    }
    copy_history([&](void* data, Index bytes) { checkpoint.read(data, bytes); });
    reporter_.note("Resuming at generation {}.", generation);
  }

  Population<Space> make_founders(GeneticMap const& map, Origin const& origin) const {
    if (flags_.has_founders()) return {space_, map, origin.founders, flags_.reproduction, origin.phases};
    Spectrum const spectrum = flags_.spectrum == "neutral" ? Spectrum::neutral : Spectrum::uniform;
    return {space_, map, flags_.samples,
            draw_frequencies(map.num_sites(), spectrum, flags_.min_maf, flags_.reproduction.seed), flags_.reproduction};
  }

  Space space_;
  BatchJob& job_;
  Reporter& reporter_;
  SimulateFlags const& flags_;
  SimulateOutputs& outputs_;
  Population<Space> population_;
  AdditiveTrait trait_;
  /// Of the current generation, if they are needed.
  std::vector<Parents> parents_;
  BreedingHistory history_;
};

}  // namespace

void run_simulate(BatchJob& job, SimulateFlags const& given, CommonFlags const& common) {
  Reporter reporter(common);
  SimulateFlags flags = given;
  flags.reproduction.threads = common.threads;
  check_flags(flags);
  Results results;
  results.are_primary_data = true;
  results.paths = SimulateOutputs::paths_of(flags);
  std::vector<std::string> inputs{flags.map, flags.qtl, flags.update_sex};
  if (flags.has_founders()) {
    for (std::string const& path : io::files_of(flags.founders)) inputs.push_back(path);
    if (flags.founders.format == io::InputFormat::bed) inputs.push_back(founders_stem(flags) + ".phen");
    inputs.push_back(founders_stem(flags) + ".qtl");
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
  check_selection(flags.selection, flags.reproduction, sizes.offspring);
  if (!job.begin(reporter, results, [&] { return settings_of(flags, origin); })) return;
  job.describe();
  reporter.note(
      "Breeding {} samples with cloning {:g}, at {} variants on {} chromosomes of {:g} Morgans in all, on {}.",
      sizes.offspring, flags.reproduction.cloning, map.num_sites(), map.chromosomes().size(), map.morgans(),
      describe_device(common, host_threads(common.threads)));
  reporter.note("Seed: {}", flags.reproduction.seed);

  if (flags.pedigree)
    reporter.note("Format of the pedigree and the table of generations: {}", io::breeding_tables_format);

  if (flags.selection.on != SelectOn::phenotype && !flags.selection.selects())
    reporter.warn("everyone breeds, whatever --select-on says; add --sires, --dams or --select.");
  for (std::string const& path : SimulateOutputs::left_over(flags))
    reporter.warn("this run does not write {}, which will not belong with its files.", path);

  std::optional<SimulateOutputs> outputs;
  job.make_files(results.paths, [&](io::PartialFileOptions const& partial_options) {
    outputs.emplace(partial_options, flags, origin.markers, sizes.written);
  });
  reporter.end_stage("making the map");

  auto const run = [&](auto const& space) {
    Simulation simulation(space, job, reporter, flags, origin, map, *outputs);
    outputs->write_variants(simulation.trait());
    reporter.end_stage("making the founders");
    simulation.breed(sizes, DeviceFlags().options(common), origin.is_male);
    reporter.end_stage("breeding");
    simulation.write_genotypes(sizes.written);
    reporter.end_stage("writing genotypes");
  };
  if (where.on_host()) run(Kokkos::DefaultHostExecutionSpace());
  if (!where.on_host()) run(Kokkos::DefaultExecutionSpace());
  job.commit(reporter, outputs->files());
}

}  // namespace bitkin::app
