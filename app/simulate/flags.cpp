#include "app/cli/flag_group.hpp"
#include "app/simulate/simulate.hpp"
#include "io/files/checksum.hpp"
#include "io/text/lines.hpp"

#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::app {
namespace {

void declare_population(FlagGroup const& group, SimulateFlags& flags) {
  group.add_count("--samples", "N", flags.samples, 1, genomes_max_individuals,
                  "Individuals in a generation [those of --bfile]");
  group.add_count("--generations", "G", flags.generations, 0, drift_max_generations, "Generations after the founders")
      ->required();
  group.add_between("--cloning", "C", flags.reproduction.cloning, 0, 1,
                    "The probability that an offspring is a clone [0]");
  group.add_between("--mutation", "RATE", flags.reproduction.mutation, 0, 1,
                    "Per site and haplotype, in both directions [0]");
  group.add_seed(flags.reproduction.seed);
}

void declare_genome(FlagGroup const& group, SimulateFlags& flags) {
  CLI::Option* const bfile =
      group.add_bfile(flags.bfile, "Take founders and variants from PLINK files, in random phase");
  group
      .add("--spectrum", "", flags.spectrum, "Founders' allele frequencies: neutral [default], density 1/p, or uniform")
      ->transform(CLI::IsMember({"neutral", "uniform"}, CLI::ignore_case))
      ->excludes(bfile);
  group.add_between("--min-maf", "FREQ", flags.min_maf, 0, 0.5, "The spectrum's lowest minor allele frequency [0.01]")
      ->excludes(bfile);
  group.add_count("--variants", "M", flags.variants, 1, genomes_max_sites, "Evenly spaced [those of --bfile or --map]")
      ->excludes(bfile);
  CLI::Option* const map =
      group
          .add("--map", "FILE", flags.map, "A genetic map: a PLINK .map, or a table with the header `chr position cM`")
          ->check(check_file_name);
  group.add_count("--chromosomes", "N", flags.chromosomes, 1, io::max_autosomes, "Chromosomes of a uniform map [20]")
      ->excludes(bfile, map);
  group
      .add_between("--morgans", "L", flags.morgans, 0, genomes_max_morgans,
                   "The total length of a uniform map [1 per chromosome]")
      ->excludes(map);
  group.add_species(flags.autosomes);
}

void declare_trait(FlagGroup const& group, SimulateFlags& flags) {
  group.add_between("--heritability", "H2", flags.trait.heritability, 0, 1,
                    "The heritability among the founders [0.5]");
  CLI::Option* const causal = group.add_count("--causal", "N", flags.trait.causal_sites, 1, genomes_max_sites,
                                              "Variants with an effect [1000, or all]");
  CLI::Option* const qtl =
      group
          .add("--qtl", "FILE", flags.qtl, "The causal variants and their effects [the .qtl of --bfile, if it has one]")
          ->check(check_file_name)
          ->excludes(causal);
  group.add_flag("--new-trait", flags.new_trait, "Draw a trait although --bfile has a .qtl")->excludes(qtl);
  group.add_between("--select", "SHARE", flags.select, 0, 1,
                    "The fraction with the highest phenotypes that become parents [1]");
}

void declare_output(FlagGroup const& group, SimulateFlags& flags) {
  group.add_output_prefix(
      flags.out,
      "Write the last generation to PREFIX.bed, .bim, .fam and .phen, the trait to PREFIX.qtl, and PREFIX.log");
  group.add_flag("--with-parents", flags.with_parents, "Write the generation before it too");
  group.add_between("--missing", "RATE", flags.missing, 0, 1, "The probability that a call is written as missing [0]");
}

}  // namespace

io::Settings settings_of(SimulateFlags const& flags, Origin const& origin) {
  io::Packer markers;
  for (io::MappedChromosome const& chromosome : origin.markers.chromosomes)
    markers(chromosome.code, chromosome.centimorgans, chromosome.positions);
  Reproduction const& reproduction = flags.reproduction;
  io::Settings settings{
      {"the subcommand", "simulate"},
      {"--samples", std::to_string(flags.samples > 0 ? flags.samples : origin.founders.num_samples)},
      {"--generations", std::to_string(flags.generations)},
      {"--cloning", io::exact_text(reproduction.cloning)},
      {"--mutation", io::exact_text(reproduction.mutation)},
      {"--seed", std::to_string(reproduction.seed)},
      {"--spectrum", flags.spectrum},
      {"--min-maf", io::exact_text(flags.min_maf)},
      {"--heritability", io::exact_text(flags.trait.heritability)},
      {"--causal", std::to_string(flags.trait.causal_sites)},
      {"--select", io::exact_text(flags.select)},
      {"--missing", io::exact_text(flags.missing)},
      {"--with-parents", flags.with_parents ? "given" : "not given"},
      {"the variants and their map", checksum_text(io::checksum_of(markers.bytes()))},
      {"the number of founders in --bfile", std::to_string(origin.founders.num_samples)},
      {"the founders' genotypes", checksum_text(io::checksum_of(origin.founders, reproduction.threads))}};
  if (std::optional<TraitModel> const& trait = origin.trait) {
    std::string const bytes = io::packed(trait->sites, trait->effects, trait->intercept.value_or(HUGE_VAL),
                                         trait->noise_variance.value_or(HUGE_VAL), trait->heritability);
    settings.push_back({"the trait of the .qtl", checksum_text(io::checksum_of(bytes))});
  }
  return settings;
}

Subcommand add_simulate(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<SimulateFlags>();
  CLI::App* const parser = app.add_subcommand("simulate", "Breed linked genomes, and write them as PLINK files");
  declare_population({*parser, "Population"}, *flags);
  declare_genome({*parser, "Founders and map"}, *flags);
  declare_trait({*parser, "Trait"}, *flags);
  declare_output({*parser, "Output"}, *flags);
  FlagGroup{*parser, "Batch jobs"}.add_checkpoints(flags->batch);
  parser->footer(
      "Examples:\n  bitkin simulate --samples 1000 --variants 20000 --generations 10 --out sim\n"
      "  bitkin simulate --bfile cohort --map genetic_map.txt --generations 1 --with-parents --out trios\n"
      "  bitkin simulate --samples 5000 --variants 50000 --chromosomes 29 --morgans 25 --generations 20 \\\n"
      "                  --heritability 0.3 --select 0.1 --missing 0.01 --seed 1 --out cattle");
  return {parser, Subcommand::Kind::batch_job, [&job, parser, flags](CommonFlags const& common) {
            flags->has_seed = parser->count("--seed") > 0;
            flags->has_heritability = parser->count("--heritability") > 0;
            flags->has_causal = parser->count("--causal") > 0;
            run_simulate(job, *flags, common);
          }};
}

}  // namespace bitkin::app
