#pragma once

// Genetic maps: markers with positions in centimorgans and base pairs. The functions throw an InputError for bad input.

#include <bitkin/io/dataset.hpp>

#include <array>

namespace bitkin::io {

struct MappedChromosome {
  std::string code;
  /// The genetic and physical position of each marker. Both are non-decreasing.
  std::vector<double> centimorgans;
  std::vector<Index> positions;
  /// These are empty if the file has no such columns.
  std::vector<std::string> ids;
  std::vector<std::array<std::string, 2>> alleles;

  Index size() const { return static_cast<Index>(positions.size()); }
};

struct MarkerMap {
  /// The file's path, for use in messages.
  std::string path;
  Numbering numbering;
  std::vector<MappedChromosome> chromosomes;
  /// Zero-based indices of the file's markers, except those on X, Y, MT or chromosome 0 or with a negative position.
  std::vector<std::int32_t> kept;
  Index left_out = 0;
  std::vector<std::string> codes_left_out;

  Index size() const;
  /// Whether the centimorgans, or the positions, vary within at least one chromosome.
  bool has_centimorgans() const;
  bool has_positions() const;
  /// The chromosomes on which positions differ but centimorgans do not.
  std::vector<std::string> unmapped() const;
  /// Calls visit(marker, centimorgans) in order. A marker without an ID is named v1, v2, ... by its index, and one
  /// without alleles gets the counted allele A and the other allele C.
  void for_each(std::function<void(Variant const&, double)> const& visit) const;
  /// The positions in the form that GeneticMap's constructor takes.
  std::vector<std::vector<double>> morgans() const;
};

/// Reads a PLINK .map or .bim, or a table whose header names chromosome, position and cM columns, as HapMap's does.
MarkerMap read_marker_map(std::string const& path, int autosomes = unknown_species);

/// Reads the .bim of `data` as a map. Unless `with_centimorgans` is set, that column is ignored and read as 0.
MarkerMap read_markers_of(Dataset const& data, std::string const& bim_path, bool with_centimorgans);

/// The markers of a VCF or another input without centimorgans, which are all 0.
MarkerMap markers_of(VariantTable const& variants, Chromosomes const& chromosomes, std::string const& path);

/// Throws if chromosomes 23, 24 or 26 could be either autosomes or human X, Y and MT; a map has no calls to decide.
void require_decided_chromosomes(MarkerMap const& map);

/// Makes chromosomes 1, 2, ... with markers at these positions in Morgans, at about 1 Mb per cM.
MarkerMap markers_at(std::vector<std::vector<double>> const& morgans);

/// Makes `count` markers, evenly spaced in base pairs along the chromosomes of `map`, with interpolated centimorgans.
MarkerMap markers_along(MarkerMap const& map, Index count);

/// Interpolates the markers' centimorgans in `map`. Returns how many lie beyond its ends; those are clamped to the end.
Index place_on(MarkerMap const& map, MarkerMap& markers);

/// Takes the centimorgans of a map that lists the very same markers, and returns whether it does.
bool place_like(MarkerMap const& map, MarkerMap& markers);

/// Takes a value for each of the file's markers, the left-out ones too.
void place_at(MarkerMap& markers, std::vector<double> const& centimorgans);

/// Sets the markers' centimorgans at 1 cM per Mb.
void place_by_position(MarkerMap& markers);

/// Replaces PLINK's codes for an unobserved allele, "0" and ".", by letters. Returns how many it replaced.
Index name_unseen_alleles(MarkerMap& markers);

/// Spaces the markers evenly in genetic distance, over a total length of `morgans`.
void place_evenly(MarkerMap& markers, double morgans);

}  // namespace bitkin::io
