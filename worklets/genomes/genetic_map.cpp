#include "core/exec/checks.hpp"
#include "worklets/genomes/meiosis.hpp"

#include <algorithm>
#include <cmath>

namespace bitkin {
namespace {

void require_length(double morgans) {
  if (!(morgans >= 0 && morgans <= genomes_max_morgans * (1 + 1e-9)))
    throw InputError("the genetic map has {:g} Morgans; expected 0 to {:g}", morgans, genomes_max_morgans);
}

}  // namespace

GeneticMap::GeneticMap(std::vector<std::vector<double>> chromosomes) : chromosomes_(std::move(chromosomes)) {
  for (std::vector<double> const& sites : chromosomes_) {
    auto const fault = [&](std::string const& why) {
      return InputError("GeneticMap: chromosome {} (counted from 0) {}", &sites - chromosomes_.data(), why);
    };
    if (sites.empty()) throw fault("has no sites");
    for (std::size_t site = 0; site < sites.size(); ++site) {
      if (!std::isfinite(sites[site])) throw fault(fmt::format("has site {} at {}", site, sites[site]));
      if (site > 0 && sites[site] < sites[site - 1])
        throw fault(fmt::format("has site {} before site {}", site, site - 1));
    }
    num_sites_ += static_cast<Index>(sites.size());
    morgans_ += sites.back() - sites.front();
  }
  detail::require_between("the number of sites", num_sites_, 1, genomes_max_sites);
  require_length(morgans_);
}

GeneticMap GeneticMap::uniform(Index num_sites, Index num_chromosomes, double morgans) {
  detail::require_between("the number of sites", num_sites, 1, genomes_max_sites);
  detail::require_between("the number of chromosomes", num_chromosomes, 1, num_sites);
  require_length(morgans);
  double const length = morgans / static_cast<double>(num_chromosomes);
  std::vector<std::vector<double>> chromosomes(num_chromosomes);
  for (Index c = 0; c < num_chromosomes; ++c) {
    Index const sites = num_sites / num_chromosomes + (c < num_sites % num_chromosomes ? 1 : 0);
    chromosomes[c].reserve(sites);
    for (Index site = 0; site < sites; ++site)
      chromosomes[c].push_back(static_cast<double>(site) / static_cast<double>(max(sites - 1, 1)) * length);
  }
  return GeneticMap(std::move(chromosomes));
}

genome_detail::MapTables<genome_detail::HostTable> genome_detail::tables_of(GeneticMap const& map) {
  MapTables<HostTable> tables;
  std::vector<Index>& positions = tables.positions;
  positions.reserve(map.num_sites());
  for (std::vector<double> const& sites : map.chromosomes()) {
    Index const start = positions.empty() ? 0 : positions.back();
    tables.chromosome_starts.push_back(static_cast<int>(positions.size()));
    for (double const site : sites) positions.push_back(start + std::llround((site - sites.front()) * one_morgan));
  }
  std::vector<int>& starts = tables.chromosome_starts;
  starts.push_back(static_cast<int>(map.num_sites()));
  for (Index first = 0; first < map.num_sites(); first += piece_sites)
    tables.first_chromosomes.push_back(
        static_cast<int>(std::lower_bound(starts.begin(), starts.end(), first) - starts.begin()));

  tables.guide_shift = bit_width(positions.back() / ceil_div(map.num_sites(), 2));
  int site = 0;
  for (Index step = 0; step < (positions.back() >> tables.guide_shift) + 2; ++step) {
    while (site + 1 < map.num_sites() && positions[site] <= step << tables.guide_shift) ++site;
    tables.guide.push_back(site);
  }
  return tables;
}

}  // namespace bitkin
