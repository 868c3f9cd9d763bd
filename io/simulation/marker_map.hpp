#pragma once

// Markers with their places in centimorgans and base pairs. The functions throw an InputError that names the cause.

#include <bitkin/io/dataset.hpp>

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
  Numbering numbering;
  std::vector<MappedChromosome> chromosomes;
  /// The file's markers, from 0, but for those on X, Y, MT or chromosome 0 or with a negative position.
  std::vector<std::int32_t> kept;
  Index left_out = 0;
  std::vector<std::string> codes_left_out;

  Index size() const;
  /// Whether they differ within some chromosome.
  bool has_centimorgans() const;
  bool has_positions() const;
  /// The chromosomes on which positions differ but centimorgans do not.
  std::vector<std::string> unmapped() const;
  /// Calls visit(marker, its centimorgans) in order. A marker without an ID is v1, v2, ... by its place, and one
  /// without alleles has A, which is counted, and C.
  void for_each(std::function<void(Variant const&, double)> const& visit) const;
  /// As GeneticMap takes them.
  std::vector<std::vector<double>> morgans() const;
};

/// Reads a PLINK .map or .bim, or a table whose header names chromosome, position and cM columns, as HapMap's does.
MarkerMap read_marker_map(std::string const& path, int autosomes = unknown_species);

/// The same for the .bim of `data`. Without `with_centimorgans` those are not looked at, and come out as 0.
MarkerMap read_markers_of(Dataset const& data, std::string const& bim_path, bool with_centimorgans);

/// For a map that has no calls to tell what 23, 24 and 26 are.
void require_decided_chromosomes(MarkerMap const& map);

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
