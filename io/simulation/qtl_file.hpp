#pragma once

// A trait's causal variants and their effects. docs/simulation.md has the format.

#include "io/simulation/marker_map.hpp"

#include <bitkin/io/output_files.hpp>
#include <bitkin/worklets/genomes/types.hpp>

namespace bitkin::io {

/// The model's sites must be in increasing order, and its intercept and noise variance must be set.
void write_qtl(OutputFile& file, TraitModel const& model, MarkerMap const& markers);

/// Whether the file exists and says that bitkin wrote it. Other programs use the extension too.
bool is_bitkin_qtl(std::string const& path);

/// Matches the file's variants to the markers by ID. Throws an InputError unless each matches exactly one marker.
TraitModel read_qtl(std::string const& path, MarkerMap const& markers);

}  // namespace bitkin::io
