#pragma once

// A trait's causal variants and their effects. docs/simulation.md has the format.

#include "io/simulation/marker_map.hpp"

#include <bitkin/io/output_files.hpp>
#include <bitkin/worklets/genomes/types.hpp>

namespace bitkin::io {

/// The model's sites rise, and it leaves nothing open.
void write_qtl(OutputFile& file, TraitModel const& model, MarkerMap const& markers);

/// Whether the file exists and says that bitkin wrote it. Other programs use the extension too.
bool is_bitkin_qtl(std::string const& path);

/// Finds the file's variants among the markers by ID, and throws an InputError unless each is there once.
TraitModel read_qtl(std::string const& path, MarkerMap const& markers);

}  // namespace bitkin::io
