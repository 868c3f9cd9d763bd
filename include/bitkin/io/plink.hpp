#pragma once

#include <bitkin/io/filters.hpp>

namespace bitkin::io {

/// Reads each PREFIX.fam and PREFIX.bim, and opens PREFIX.bed, which is read on demand. The file sets must have the
/// same samples in the same order; their variants are concatenated. Throws an InputError if a file is missing,
/// malformed or empty, or if the files are inconsistent. `scratch` is used only for a sample-major .bed.
Dataset open_plink(std::vector<std::string> const& prefixes, int autosomes = unknown_species,
                   Scratch const& scratch = {}, int threads = 0);

using PlinkData = FilteredData;

/// Reads one file set without filters. It attaches no frequencies, so every method estimates them from all calls.
PlinkData read_plink(std::string const& prefix, int autosomes = unknown_species);

}  // namespace bitkin::io
