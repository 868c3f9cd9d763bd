// This file is compiled with -ffp-contract=off, so that every machine computes the same map positions.

#include "io/simulation/marker_map.hpp"

#include "io/text/lines.hpp"

#include <cmath>
#include <unordered_map>

namespace bitkin::io {
namespace {

void require_positions(MarkerMap const& markers, char const* purpose) {
  if (!markers.has_positions())
    throw InputError("{} has no base-pair positions, which are needed to {}", markers.path, purpose);
}

double centimorgans_at(MappedChromosome const& map, Index position) {
  Index const after = std::lower_bound(map.positions.begin(), map.positions.end(), position) - map.positions.begin();
  if (after == map.size()) return map.centimorgans.back();
  if (after == 0) return map.centimorgans.front();
  double const fraction = static_cast<double>(position - map.positions[after - 1]) /
                          static_cast<double>(map.positions[after] - map.positions[after - 1]);
  double const low = map.centimorgans[after - 1];
  return std::min(low + fraction * (map.centimorgans[after] - low), map.centimorgans[after]);
}

}  // namespace

Index MarkerMap::size() const {
  Index markers = 0;
  for (MappedChromosome const& chromosome : chromosomes) markers += chromosome.size();
  return markers;
}

bool MarkerMap::has_centimorgans() const {
  return std::any_of(chromosomes.begin(), chromosomes.end(),
                     [](MappedChromosome const& one) { return one.centimorgans.front() != one.centimorgans.back(); });
}

bool MarkerMap::has_positions() const {
  return std::any_of(chromosomes.begin(), chromosomes.end(),
                     [](MappedChromosome const& one) { return one.positions.front() != one.positions.back(); });
}

std::vector<std::string> MarkerMap::unmapped() const {
  std::vector<std::string> codes;
  for (MappedChromosome const& one : chromosomes) {
    if (one.positions.front() != one.positions.back() && one.centimorgans.front() == one.centimorgans.back())
      codes.push_back(one.code);
  }
  return codes;
}

void MarkerMap::for_each(std::function<void(Variant const&, double)> const& visit) const {
  Index number = 0;
  std::array<std::string, 2> const usual_alleles{"A", "C"};
  for (MappedChromosome const& chromosome : chromosomes) {
    for (Index k = 0; k < chromosome.size(); ++k) {
      ++number;
      bool const has_id = !chromosome.ids.empty() && chromosome.ids[k] != ".";
      auto const& [counted, other] = chromosome.alleles.empty() ? usual_alleles : chromosome.alleles[k];
      std::string const id = has_id ? chromosome.ids[k] : 'v' + std::to_string(number);
      visit({chromosome.code, id, counted, other, chromosome.positions[k]}, chromosome.centimorgans[k]);
    }
  }
}

std::vector<std::vector<double>> MarkerMap::morgans() const {
  std::vector<std::vector<double>> result;
  for (MappedChromosome const& chromosome : chromosomes) {
    for (double& distance : result.emplace_back(chromosome.centimorgans)) distance /= 100;
  }
  return result;
}

MarkerMap markers_at(std::vector<std::vector<double>> const& morgans) {
  MarkerMap markers;
  for (std::vector<double> const& sites : morgans) {
    MappedChromosome& chromosome = markers.chromosomes.emplace_back();
    chromosome.code = std::to_string(markers.chromosomes.size());
    for (double const distance : sites) {
      // PLINK's positions must stay below 2^31, so a long chromosome is compressed.
      double const bases = std::min(1e8, 1e9 / (sites.back() - sites.front())) * (distance - sites.front());
      chromosome.positions.push_back(
          max(1 + std::llround(bases), chromosome.size() == 0 ? 0 : chromosome.positions.back() + 1));
      chromosome.centimorgans.push_back(100 * distance);
    }
  }
  return markers;
}

MarkerMap markers_along(MarkerMap const& map, Index count) {
  require_positions(map, "space new markers along it");
  Index const spare = count - static_cast<Index>(map.chromosomes.size());
  if (spare < 0)
    throw InputError("{} has {} chromosomes, too many for {} markers", map.path, map.chromosomes.size(), count);
  auto const span = [](MappedChromosome const& one) {
    return static_cast<double>(one.positions.back() - one.positions.front());
  };
  double all = 0;
  for (MappedChromosome const& chromosome : map.chromosomes) all += span(chromosome);

  MarkerMap markers{map.path, map.numbering};
  double covered = 0;
  Index given = 0;
  for (MappedChromosome const& from : map.chromosomes) {
    covered += span(from);
    Index const gaps = std::llround(covered / all * static_cast<double>(spare)) - given;
    given += gaps;
    MappedChromosome& chromosome = markers.chromosomes.emplace_back();
    chromosome.code = from.code;
    for (Index k = 0; k <= gaps; ++k) {
      double const fraction = static_cast<double>(k) / static_cast<double>(max(gaps, 1));
      chromosome.positions.push_back(from.positions.front() + std::llround(fraction * span(from)));
      chromosome.centimorgans.push_back(centimorgans_at(from, chromosome.positions.back()));
    }
  }
  return markers;
}

bool place_like(MarkerMap const& map, MarkerMap& markers) {
  auto const is_same = [](MappedChromosome const& a, MappedChromosome const& b) {
    return a.ids == b.ids && a.positions == b.positions && a.code == b.code;
  };
  if (!std::equal(map.chromosomes.begin(), map.chromosomes.end(), markers.chromosomes.begin(),
                  markers.chromosomes.end(), is_same))
    return false;
  for (std::size_t c = 0; c < map.chromosomes.size(); ++c)
    markers.chromosomes[c].centimorgans = map.chromosomes[c].centimorgans;
  return true;
}

void place_at(MarkerMap& markers, std::vector<double> const& centimorgans) {
  auto kept = markers.kept.begin();
  for (MappedChromosome& chromosome : markers.chromosomes) {
    for (double& own : chromosome.centimorgans) own = centimorgans.at(*kept++);
    if (std::is_sorted(chromosome.centimorgans.begin(), chromosome.centimorgans.end())) continue;
    throw InputError("{}: the centimorgans fall on chromosome {}; give a --map or --morgans instead", markers.path,
                     quoted_text(chromosome.code));
  }
}

Index place_on(MarkerMap const& map, MarkerMap& markers) {
  require_positions(map, "place other markers on it");
  require_positions(markers, "place its markers on a map");
  std::unordered_map<std::string, MappedChromosome const*> mapped;
  for (MappedChromosome const& chromosome : map.chromosomes)
    mapped[map.numbering.key_of(chromosome.code)] = &chromosome;
  Index outside = 0;
  for (MappedChromosome& chromosome : markers.chromosomes) {
    MappedChromosome const* const from = mapped[markers.numbering.key_of(chromosome.code)];
    if (from == nullptr)
      throw InputError("{} lacks chromosome {}, which {} has", map.path, quoted_text(chromosome.code), markers.path);
    for (Index k = 0; k < chromosome.size(); ++k) {
      Index const position = chromosome.positions[k];
      chromosome.centimorgans[k] = centimorgans_at(*from, position);
      outside += position < from->positions.front() || position > from->positions.back() ? 1 : 0;
    }
  }
  return outside;
}

void place_by_position(MarkerMap& markers) {
  for (MappedChromosome& chromosome : markers.chromosomes) {
    for (Index k = 0; k < chromosome.size(); ++k)
      chromosome.centimorgans[k] = static_cast<double>(chromosome.positions[k]) / 1e6;
  }
}

Index name_unseen_alleles(MarkerMap& markers) {
  Index named = 0;
  for (MappedChromosome& chromosome : markers.chromosomes) {
    for (std::array<std::string, 2>& alleles : chromosome.alleles) {
      for (int k = 0; k < 2; ++k) {
        if (!is_placeholder(alleles[k])) continue;
        alleles[k] = alleles[1 - k] == "A" ? "C" : "A";
        ++named;
      }
    }
  }
  return named;
}

void place_evenly(MarkerMap& markers, double morgans) {
  auto const gaps = static_cast<double>(max(markers.size() - static_cast<Index>(markers.chromosomes.size()), 1));
  for (MappedChromosome& chromosome : markers.chromosomes) {
    for (Index k = 0; k < chromosome.size(); ++k)
      chromosome.centimorgans[k] = 100 * morgans * static_cast<double>(k) / gaps;
  }
}

}  // namespace bitkin::io
