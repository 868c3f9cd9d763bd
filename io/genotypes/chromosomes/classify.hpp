#pragma once

// Decides which of a file's chromosomes are X, Y, Z, W or MT. docs/input.md has the rules.

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

/// Why 23, 24 and 26 cannot be PLINK's codes for human X, Y and MT in a file with these codes; empty if they can.
std::string why_not_human(std::vector<std::string> const& codes, Numbering numbering);

bool is_human_sex_or_mt_number(std::string_view code);

/// The error for a code whose meaning cannot be inferred from the file.
InputError undecided_chromosome(std::string const& file, std::string_view code);

/// Sets the dataset's `chromosomes` from its codes and a sample of its calls. `declared` are the contigs in its header.
void classify_chromosomes(Dataset& data, std::vector<std::string> declared = {}, int threads = 0);

}  // namespace bitkin::io
