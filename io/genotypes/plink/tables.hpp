#pragma once

// Readers of PLINK's tables of samples and variants. They throw an InputError if the file is malformed or has no
// records.

#include "io/text/records.hpp"

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

std::vector<Sample> read_fam(std::string const& path, std::vector<std::string>& warnings);
/// A header names the columns. Without one, the file is read as a .fam.
std::vector<Sample> read_psam(std::string const& path, std::vector<std::string>& warnings);

/// Whether the six or more fields of a first line are the header of a .fam or .ped.
bool is_fam_header(std::vector<std::string_view> const& fields);

struct BimColumns {
  int chromosome = no_column;
  int id = no_column;
  int centimorgans = no_column;
  int position = no_column;
  int counted_allele = no_column;
  int other_allele = no_column;
};

/// Both take the five or more fields of a .bim's first line. A header that names the columns may put them in any order.
bool is_bim_header(std::vector<std::string_view> const& fields);
BimColumns bim_columns(std::vector<std::string_view> const& first);

/// Reads a .bim or .pvar, and returns the number of records. Unless `multiallelic` is null, the records with several
/// ALT alleles are listed there instead of being added.
Index read_bim(std::string const& path, VariantTable& variants, Indices* multiallelic = nullptr);

/// The centimorgans of the variants that read_bim adds from a .pvar. Empty if it has no such column.
std::vector<double> read_centimorgans(std::string const& path);

/// Parses a position, of which any negative one becomes -1.
Index position_in(std::string_view field, TextLines const& lines);

}  // namespace bitkin::io
