#pragma once

// Readers of PLINK's .fam and .bim. Both throw an InputError if the file is malformed or has no records.

#include "io/text/records.hpp"

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

std::vector<Sample> read_fam(std::string const& path, std::vector<std::string>& warnings);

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

/// Returns the number of variants added.
Index read_bim(std::string const& path, VariantTable& variants);

}  // namespace bitkin::io
