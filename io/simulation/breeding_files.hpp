#pragma once

// The pedigree and the summary of a breeding programme. docs/simulation.md describes the formats.

#include <bitkin/io/output_files.hpp>
#include <bitkin/worklets/genomes/selection.hpp>

namespace bitkin::io {

/// The log records it, so that the tables begin with their headers.
inline constexpr int breeding_tables_format = 1;

/// "0" for Parents::nobody.
std::string simulated_id(Index generation, Index individual);

void write_pedigree(OutputFile& file, BreedingHistory const& history);
void write_generations(OutputFile& file, std::vector<GenerationSummary> const& generations);
/// An SVG with a plot for each column of that table.
std::string generations_picture(std::vector<GenerationSummary> const& generations);

}  // namespace bitkin::io
