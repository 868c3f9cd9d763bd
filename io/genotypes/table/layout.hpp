#pragma once

#include "io/text/records.hpp"
#include "io/text/table_rows.hpp"

#include <bitkin/io/genotypes.hpp>

namespace bitkin::io {

/// Turns the text of a cell into a number.
struct CellParser {
  bool has_decimal_commas = false;
  /// The user's code for a missing call, or empty.
  std::string missing;

  /// Returns NaN for a missing call, and nullopt for text.
  std::optional<double> number(std::string_view cell) const;
  /// A genotype is a call or a missing call.
  bool is_genotype(std::string_view cell) const;
  bool is_call(std::string_view cell) const;
};

/// What the columns of a table hold.
struct TableLayout {
  enum Kind { plain, plink_raw, plink_traw };
  /// Which way the names point, whatever was asked for.
  enum Hint { no_hint, perhaps_samples_in_rows, samples_in_rows, variants_in_rows };

  Kind kind = plain;
  bool has_variants_in_rows = false;
  Hint hint = no_hint;
  /// Empty if there is no header. Otherwise it has a name for each column.
  std::vector<std::string> header;
  std::size_t width = 0;

  int id = no_column;
  /// Of samples.
  int family = no_column;
  int father = no_column;
  int mother = no_column;
  int sex = no_column;
  /// Of variants.
  int chromosome = no_column;
  int position = no_column;
  int counted_allele = no_column;
  int other_allele = no_column;

  std::vector<int> genotypes;
  /// Columns of text that have no use.
  std::vector<int> ignored;
};

/// Skips any title, and infers the layout from the first rows. Throws an InputError if they have no genotypes.
TableLayout layout_of(TableRows& rows, CellParser const& parser, TableOptions::Rows orientation);

}  // namespace bitkin::io
