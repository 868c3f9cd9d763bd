#include "app/simulate/simulate.hpp"
#include "io/genotypes/filters/updates.hpp"
#include "io/genotypes/plink/tables.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <numeric>

namespace bitkin::app {
namespace {

void report_left_out(Reporter& reporter, io::MarkerMap const& markers, std::string const& reasons = "") {
  if (markers.left_out > 0) {
    reporter.note("Left out {} markers of {} that are on X, Y or MT or have no position{}{}.", markers.left_out,
                  markers.path, reasons.empty() ? "" : ": ", reasons);
  } else if (!reasons.empty()) {
    reporter.note("Chromosomes: {}.", reasons);
  }
}

void warn_of_unmapped(Reporter& reporter, io::MarkerMap const& map) {
  std::vector<std::string> const codes = map.unmapped();
  if (codes.empty()) return;
  reporter.warn("nothing recombines on chromosome {}{}, where all centimorgans in {} are the same.", codes.front(),
                codes.size() > 1 ? fmt::format(" and {} more", codes.size() - 1) : "", map.path);
}

void name_new_alleles(Reporter& reporter, SimulateFlags const& flags, io::MarkerMap& markers) {
  // Without mutation, no new allele arises in founders from a file. Those from a spectrum have both alleles anyway.
  if (flags.reproduction.mutation == 0 && flags.has_founders()) return;
  if (Index const named = io::name_unseen_alleles(markers); named > 0)
    reporter.note("{} alleles that {} gives as unknown may arise, and are written as A or C.", named, markers.path);
}

io::MarkerMap read_map(Reporter& reporter, SimulateFlags const& flags) {
  io::MarkerMap map = io::read_marker_map(flags.map, flags.autosomes);
  if (!flags.has_founders()) io::require_decided_chromosomes(map);
  report_left_out(reporter, map);
  if (!map.has_centimorgans() && map.size() > static_cast<Index>(map.chromosomes.size()))
    throw InputError(flags.map + " has no genetic distances: within each chromosome, all centimorgans are the same");
  warn_of_unmapped(reporter, map);
  return map;
}

io::MarkerMap markers_of_founders(Reporter& reporter, SimulateFlags const& flags, io::Dataset const& data) {
  std::string const& path = data.name;
  bool const is_bim = flags.founders.format == io::InputFormat::bed;
  bool const uses_own_map = flags.map.empty() && flags.morgans < 0;
  io::MarkerMap markers =
      is_bim ? io::read_markers_of(data, path, uses_own_map) : io::markers_of(data.variants, data.chromosomes, path);
  if (flags.founders.format == io::InputFormat::pgen && uses_own_map) {
    if (std::vector<double> const own = io::read_centimorgans(path); !own.empty()) io::place_at(markers, own);
  }
  report_left_out(reporter, markers, data.chromosomes.reasons);
  if (!flags.map.empty()) {
    io::MarkerMap const map = read_map(reporter, flags);
    // The .bim that goes with a VCF may have no positions to interpolate in.
    if (!is_bim && io::place_like(map, markers)) return markers;
    if (Index const outside = io::place_on(map, markers); outside > 0)
      reporter.warn("{} variants lie beyond the ends of {}, where nothing recombines.", outside, flags.map);
  } else if (flags.morgans >= 0) {
    io::place_evenly(markers, flags.morgans);
  } else if (markers.has_centimorgans()) {
    reporter.note("The map is the centimorgans of " + path + '.');
    warn_of_unmapped(reporter, markers);
  } else if (markers.has_positions()) {
    io::place_by_position(markers);
    reporter.note(path + " has no centimorgans, so the map is 1 cM a megabase; --map or --morgans gives another.");
  } else if (markers.size() > static_cast<Index>(markers.chromosomes.size())) {
    throw InputError(path + " has neither centimorgans nor positions; give the map's length with --morgans");
  }
  return markers;
}

io::MarkerMap uniform_markers(Reporter& reporter, SimulateFlags const& flags) {
  if (flags.variants == 0) throw InputError("give the number of --variants, or a --map or founders that list them");
  bool const has_species = flags.autosomes != io::unknown_species;
  Index const chromosomes = flags.chromosomes > 0
                                ? flags.chromosomes
                                : std::min({Index{20}, flags.variants, Index{has_species ? flags.autosomes : 20}});
  if (chromosomes > flags.variants)
    throw InputError("--chromosomes {} need as many --variants, not {}", chromosomes, flags.variants);
  if (chromosomes > (has_species ? flags.autosomes : io::human_autosomes))
    reporter.note("plink2 needs --chr-set {} to read these files.", chromosomes);
  double const morgans = flags.morgans >= 0 ? flags.morgans : static_cast<double>(chromosomes);
  return io::markers_at(GeneticMap::uniform(flags.variants, chromosomes, morgans).chromosomes());
}

Index total_of(std::vector<VariantCounts> const& counts, std::int32_t CallCounts::*count) {
  return std::accumulate(counts.begin(), counts.end(), Index{0},
                         [&](Index sum, VariantCounts const& own) { return sum + own.all.*count; });
}

/// Reports the founders' missing and unphased calls, since both are filled in at random.
void report_calls(Reporter& reporter, Origin const& origin, int threads) {
  std::vector<bool> const none(origin.founders.num_samples);
  std::vector<VariantCounts> const counts = count_by_variant(origin.founders, none, threads);
  Index const all = origin.founders.num_samples * origin.founders.num_variants;
  if (Index const missing = all - total_of(counts, &CallCounts::calls); missing > 0) {
    std::string const text =
        fmt::format("{} of their {} calls are missing, and are drawn from their variants' frequencies.", missing, all);
    20 * missing > all ? reporter.warn(text) : reporter.note(text);
  }
  if (!origin.phases) {
    return reporter.note(
        "A .bed has no phase, so it is drawn at random, which weakens their linkage disequilibrium; --vcf and --pfile "
        "keep it.");
  }
  Index const heterozygous = total_of(counts, &CallCounts::heterozygous);
  Index const unphased = heterozygous - total_of(count_by_variant(*origin.phases, none, threads), &CallCounts::calls);
  if (unphased <= 0) return reporter.note("All their {} heterozygous calls keep their phase.", heterozygous);
  reporter.warn(
      "{} of the founders' {} heterozygous calls have no phase, so it is drawn at random, which weakens their linkage "
      "disequilibrium.",
      unphased, heterozygous);
}

void report_sexes(Reporter& reporter, io::Dataset const& data) {
  auto const unknown = std::count_if(data.samples.begin(), data.samples.end(),
                                     [](io::Sample const& own) { return own.sex == io::Sex::unknown; });
  if (unknown > 0)
    reporter.note("{} founders have no sex, and are taken as males and females in turn; --update-sex gives them one.",
                  unknown);
}

}  // namespace

Origin origin_of(Reporter& reporter, SimulateFlags const& flags) {
  if (!flags.has_founders()) {
    if (flags.map.empty()) return {uniform_markers(reporter, flags)};
    io::MarkerMap map = read_map(reporter, flags);
    if (flags.variants > 0) return {io::markers_along(map, flags.variants)};
    name_new_alleles(reporter, flags, map);
    return {std::move(map)};
  }
  io::Input input = flags.founders;
  input.autosomes = flags.autosomes;
  input.hard_calls = input.vcf.keeps_phases = true;
  // A dosage becomes the nearest call, since a missing one would be drawn without regard to its neighbours.
  input.hard_call_threshold = 0.49999;
  io::Dataset data = io::open_genotypes(input, flags.reproduction.threads);
  if (!flags.update_sex.empty())
    reporter.note("--update-sex gives the sex of {} founders.", io::update_sex(data.samples, flags.update_sex));
  for (std::string const& warning : data.warnings) reporter.warn(warning + '.');
  if (data.multiallelic > 0) reporter.note("Left out {} multiallelic records.", data.multiallelic);
  Origin origin{markers_of_founders(reporter, flags, data)};
  io::Indices samples(data.samples.size());
  std::iota(samples.begin(), samples.end(), 0);
  if (std::string const warning = data.check_kept(samples, origin.markers.kept); !warning.empty())
    reporter.warn(warning + '.');
  name_new_alleles(reporter, flags, origin.markers);
  if (data.phases) origin.phases = with_variants(*data.phases, origin.markers.kept);
  origin.founders = with_variants(data.genotypes, std::move(origin.markers.kept));
  origin.is_male = io::males_among(data.samples);
  reporter.note("The founders are the {} samples of {}.", data.samples.size(), input.paths.front());
  report_calls(reporter, origin, flags.reproduction.threads);
  if (flags.selection.has_sexes()) report_sexes(reporter, data);
  return origin;
}

}  // namespace bitkin::app
