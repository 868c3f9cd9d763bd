#include "app/cli/flag_group.hpp"
#include "app/simulate/simulate.hpp"
#include "io/files/checksum.hpp"
#include "io/text/lines.hpp"

#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::app {
namespace {

void declare_population(FlagGroup const& group, SimulateFlags& flags) {
  group.add_count("--samples", "N", flags.samples, 1, genomes_max_individuals,
                  "Individuals in a generation [as many as the founders]");
  group.add_count("--generations", "G", flags.generations, 0, drift_max_generations, "Generations after the founders")
      ->required();
  group.add_between("--cloning", "C", flags.reproduction.cloning, 0, 1,
                    "The probability that an offspring is a clone [0]");
  group.add_between("--mutation", "RATE", flags.reproduction.mutation, 0, 1,
                    "Per site and haplotype, in both directions [0]");
  group.add_seed(flags.reproduction.seed);
}

void declare_genome(FlagGroup const& group, SimulateFlags& flags) {
  std::vector<std::string>& paths = flags.founders.paths;
  CLI::Option* const bfile =
      group.add("--bfile", "PREFIX", paths, "Take founders and variants from PLINK files, in random phase")
          ->expected(1)
          ->check(prefix_check({".bed", ".bim", ".fam"}));
  CLI::Option* const pfile = group.add("--pfile", "PREFIX", paths, "The same from PGEN files, with their phase")
                                 ->expected(1)
                                 ->check(prefix_check({".pgen", ".pvar", ".psam"}))
                                 ->excludes(bfile);
  CLI::Option* const vcf =
      group.add("--vcf,--bcf", "FILE", paths, "The same from one or more VCF or BCF files, with their phase")
          ->check(check_file_name)
          ->excludes(bfile, pfile);
  group
      .add("--spectrum", "", flags.spectrum, "Founders' allele frequencies: neutral [default], density 1/p, or uniform")
      ->transform(CLI::IsMember({"neutral", "uniform"}, CLI::ignore_case))
      ->excludes(bfile, pfile, vcf);
  group.add_between("--min-maf", "FREQ", flags.min_maf, 0, 0.5, "The spectrum's lowest minor allele frequency [0.01]")
      ->excludes(bfile, pfile, vcf);
  group
      .add_count("--variants", "M", flags.variants, 1, genomes_max_sites,
                 "Evenly spaced [those of the founders or --map]")
      ->excludes(bfile, pfile, vcf);
  CLI::Option* const map =
      group
          .add("--map", "FILE", flags.map, "A genetic map: a PLINK .map, or a table with the header `chr position cM`")
          ->check(check_file_name);
  group.add_count("--chromosomes", "N", flags.chromosomes, 1, io::max_autosomes, "Chromosomes of a uniform map [20]")
      ->excludes(bfile, pfile, vcf, map);
  group
      .add_between("--morgans", "L", flags.morgans, 0, genomes_max_morgans,
                   "The total length of a uniform map [1 per chromosome]")
      ->excludes(map);
  group.add("--update-sex", "FILE", flags.update_sex, "A table of the founders' IDs and sexes")->check(check_file_name);
  group.add_species(flags.autosomes);
}

void declare_trait(FlagGroup const& group, SimulateFlags& flags) {
  group.add_between("--heritability", "H2", flags.trait.heritability, 0, 1,
                    "The heritability among the founders [0.5]");
  CLI::Option* const causal = group.add_count("--causal", "N", flags.trait.causal_sites, 1, genomes_max_sites,
                                              "Variants with an effect [1000, or all]");
  CLI::Option* const qtl = group
                               .add("--qtl", "FILE", flags.qtl,
                                    "The causal variants and their effects [the founders' .qtl, if there is one]")
                               ->check(check_file_name)
                               ->excludes(causal);
  group.add_flag("--new-trait", flags.new_trait, "Draw a trait although the founders have a .qtl")->excludes(qtl);
}

void declare_selection(FlagGroup const& group, Selection& selection) {
  CLI::Option* const share =
      group.add_between("--select", "SHARE", selection.share, 0, 1, "The best fraction, which become parents [1]");
  group
      .add_count("--sires", "N", selection.sires, 1, genomes_max_individuals,
                 "Have two sexes, and breed from the best N males [all]")
      ->excludes(share);
  group
      .add_count("--dams", "N", selection.dams, 1, genomes_max_individuals,
                 "Have two sexes, and breed from the best N females [all]")
      ->excludes(share);
  auto const read = [&selection](std::string const& text) {
    std::string const name = io::lower_case(text);
    if (!io::is_any_of(name, {"phenotype", "true", "gblup"}))
      throw InputError("expected phenotype, true or gblup, not {}", io::quoted_text(text));
    selection.on = name == "gblup" ? SelectOn::gblup : name == "true" ? SelectOn::genetic_value : SelectOn::phenotype;
  };
  group.add_text("--select-on", "VALUE", read,
                 "phenotype [default], true genetic value, or gblup, which is fitted anew in each generation");
}

void declare_output(FlagGroup const& group, SimulateFlags& flags) {
  group.add_output_prefix(
      flags.out,
      "Write the last generation to PREFIX.bed, .bim, .fam and .phen, the trait to PREFIX.qtl, and PREFIX.log");
  group.add_flag("--with-parents", flags.with_parents, "Write the generation before it too");
  group.add_between("--missing", "RATE", flags.missing, 0, 1, "The probability that a call is written as missing [0]");
  group.add_flag("--pedigree", flags.pedigree,
                 "Write all generations to PREFIX.pedigree, .generations.tsv and .generations.svg; --sires, --dams and "
                 "--select-on imply it");
  auto const read = [&flags](std::vector<std::string> const& words) {
    if (words.front() != "vcf" || (words.size() > 1 && words.back() != "bgz"))
      throw CLI::ValidationError("--export", "expected vcf, or vcf bgz");
    flags.vcf_extension = words.size() > 1 ? ".vcf.gz" : ".vcf";
  };
  group.parser
      .add_option_function<std::vector<std::string>>(
          "--export", read, "Also write phased calls to PREFIX.vcf, or with bgz to PREFIX.vcf.gz")
      ->expected(1, 2)
      ->type_name("vcf [bgz]")
      ->group(group.title);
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
      {"--select", io::exact_text(flags.selection.share)},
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
  Selection const& selection = flags.selection;
  std::string const sexes(origin.is_male.begin(), origin.is_male.end());
  // A checkpoint lists these only if they are used.
  for (io::Setting const& own :
       io::Settings{{"--sires", selection.sires > 0 ? std::to_string(selection.sires) : ""},
                    {"--dams", selection.dams > 0 ? std::to_string(selection.dams) : ""},
                    {"--select-on", selection.on == SelectOn::phenotype ? ""
                                    : selection.on == SelectOn::gblup   ? "gblup"
                                                                        : "true"},
                    {"--pedigree", flags.pedigree ? "given" : ""},
                    {"the founders' sexes", selection.has_sexes() ? checksum_text(io::checksum_of(sexes)) : ""},
                    {"the founders' phases",
                     origin.phases ? checksum_text(io::checksum_of(*origin.phases, reproduction.threads)) : ""}}) {
    if (!own.value.empty()) settings.push_back(own);
  }
  return settings;
}

Subcommand add_simulate(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<SimulateFlags>();
  CLI::App* const parser = app.add_subcommand("simulate", "Breed linked genomes, and write them as PLINK files");
  declare_population({*parser, "Population"}, *flags);
  declare_genome({*parser, "Founders and map"}, *flags);
  declare_trait({*parser, "Trait"}, *flags);
  declare_selection({*parser, "Selection"}, flags->selection);
  declare_output({*parser, "Output"}, *flags);
  FlagGroup{*parser, "Batch jobs"}.add_checkpoints(flags->batch);
  parser->footer(
      "Examples:\n  bitkin simulate --samples 1000 --variants 20000 --generations 10 --out sim\n"
      "  bitkin simulate --bfile cohort --map genetic_map.txt --generations 1 --with-parents --out trios\n"
      "  bitkin simulate --samples 5000 --variants 50000 --chromosomes 29 --morgans 25 --generations 20 \\\n"
      "                  --heritability 0.3 --sires 25 --dams 1000 --select-on gblup --out cattle\n"
      "  bitkin simulate --vcf phased.vcf.gz --samples 1000 --generations 5 --export vcf bgz --out offspring");
  return {parser, Subcommand::Kind::batch_job, [&job, parser, flags](CommonFlags const& common) {
            flags->has_seed = parser->count("--seed") > 0;
            flags->has_heritability = parser->count("--heritability") > 0;
            flags->has_causal = parser->count("--causal") > 0;
            flags->pedigree = flags->pedigree || flags->selection.has_sexes() || parser->count("--select-on") > 0;
            if (parser->count("--pfile") > 0) flags->founders.format = io::InputFormat::pgen;
            if (parser->count("--vcf") > 0) flags->founders.format = io::InputFormat::vcf;
            run_simulate(job, *flags, common);
          }};
}

}  // namespace bitkin::app
