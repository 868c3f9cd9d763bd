#pragma once

// Markers with their places in centimorgans and base pairs. The functions throw an InputError that names the cause.

#include <bitkin/io/chromosomes.hpp>

#include <array>

namespace bitkin::io {

struct MappedChromosome {
  std::string code;
  /// Of each marker; neither falls.
  std::vector<double> centimorgans;
  std::vector<Index> positions;
  /// Empty if the markers have none.
  std::vector<std::string> ids;
  std::vector<std::array<std::string, 2>> alleles;

  Index size() const { return static_cast<Index>(positions.size()); }
};

struct MarkerMap {
  /// For messages.
  std::string path;
  int autosomes = human_autosomes;
  std::vector<MappedChromosome> chromosomes;
  /// The file's markers, from 0, but for those on X, Y, MT or chromosome 0 or with a negative position.
  std::vector<std::int32_t> kept;
  Index left_out = 0;

  Index size() const;
  /// Whether they differ within some chromosome.
  bool has_centimorgans() const;
  bool has_positions() const;
  /// The chromosomes on which positions differ but centimorgans do not.
  std::vector<std::string> unmapped() const;
  /// As GeneticMap takes them.
  std::vector<std::vector<double>> morgans() const;
};

/// Reads a PLINK .map or .bim, or a table whose header names chromosome, position and cM columns, as HapMap's does.
/// Without `with_centimorgans` those are not looked at, and come out as 0.
MarkerMap read_marker_map(std::string const& path, int autosomes = human_autosomes, bool with_centimorgans = true);

/// Chromosomes 1, 2, ... with markers at these Morgans, and at about a megabase a centimorgan.
MarkerMap markers_at(std::vector<std::vector<double>> const& morgans);

/// `count` markers, evenly spaced in base pairs over the chromosomes of `map`, with its centimorgans.
MarkerMap markers_along(MarkerMap const& map, Index count);

/// Interpolates the markers' centimorgans in `map`. Returns how many lie beyond its ends, and so get those of the end.
Index place_on(MarkerMap const& map, MarkerMap& markers);

/// Gives the markers a centimorgan a megabase.
void place_by_position(MarkerMap& markers);

/// Gives each allele 0 or ., which PLINK has for one that was never seen, a letter. Returns how many there were.
Index name_unseen_alleles(MarkerMap& markers);

/// Puts the same distance between all neighbours, `morgans` in all.
void place_evenly(MarkerMap& markers, double morgans);

}  // namespace bitkin::io
