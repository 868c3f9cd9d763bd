#include "app/simulate/simulate.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/plink.hpp>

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
  // Without mutation, no new allele arises in founders from --bfile. Founders from a spectrum have both alleles anyway.
  if (flags.reproduction.mutation == 0 && !flags.bfile.empty()) return;
  if (Index const named = io::name_unseen_alleles(markers); named > 0)
    reporter.note("{} alleles that {} gives as unknown may arise, and are written as A or C.", named, markers.path);
}

io::MarkerMap read_map(Reporter& reporter, SimulateFlags const& flags) {
  io::MarkerMap map = io::read_marker_map(flags.map, flags.autosomes);
  if (flags.bfile.empty()) io::require_decided_chromosomes(map);
  report_left_out(reporter, map);
  if (!map.has_centimorgans() && map.size() > static_cast<Index>(map.chromosomes.size()))
    throw InputError(flags.map + " has no genetic distances: within each chromosome, all centimorgans are the same");
  warn_of_unmapped(reporter, map);
  return map;
}

io::MarkerMap markers_of_bfile(Reporter& reporter, SimulateFlags const& flags, io::Dataset const& data) {
  std::string const path = flags.bfile + ".bim";
  io::MarkerMap markers = io::read_markers_of(data, path, flags.map.empty() && flags.morgans < 0);
  report_left_out(reporter, markers, data.chromosomes.reasons);
  if (!flags.map.empty()) {
    if (Index const outside = io::place_on(read_map(reporter, flags), markers); outside > 0)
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
  if (flags.variants == 0) throw InputError("give the number of --variants, or a --map or --bfile that lists them");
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

}  // namespace

Origin origin_of(Reporter& reporter, SimulateFlags const& flags) {
  if (flags.bfile.empty()) {
    if (flags.map.empty()) return {uniform_markers(reporter, flags)};
    io::MarkerMap map = read_map(reporter, flags);
    if (flags.variants > 0) return {io::markers_along(map, flags.variants)};
    name_new_alleles(reporter, flags, map);
    return {std::move(map)};
  }
  io::Dataset const data = io::open_plink({flags.bfile}, flags.autosomes, {}, flags.reproduction.threads);
  for (std::string const& warning : data.warnings) reporter.warn(warning + '.');
  Origin origin{markers_of_bfile(reporter, flags, data)};
  name_new_alleles(reporter, flags, origin.markers);
  origin.founders = with_variants(data.genotypes, std::move(origin.markers.kept));
  reporter.note(
      "The founders are the {} samples of {}. A .bed has no phase, so it is drawn at random, which weakens their "
      "linkage disequilibrium; a missing call is drawn from its variant's frequency.",
      data.samples.size(), flags.bfile);
  return origin;
}

}  // namespace bitkin::app
