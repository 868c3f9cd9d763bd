#pragma once

// The layout that .loadings and .snp.freq share: a format, a count, a header, and a line for each variant.

#include "io/text/records.hpp"

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

inline bool is_polymorphic(double frequency) { return frequency > 0 && frequency < 1; }

/// The first three lines, without the end of the last. `kind` names the file, such as "loadings".
std::string model_header(char const* kind, Index variants);
/// Appends a variant's first six columns.
void append_model_variant(std::string& text, Variant const& variant, double frequency);

class ModelTable : public TextRecords {
 public:
  static constexpr std::size_t first_value = 6;

  /// Reads the header, which must have at least `values` more columns. `writer` is the command that writes such files.
  ModelTable(std::string const& path, char const* kind, char const* writer, std::size_t values);

  /// Adds the next line's variant to the lists. At the end it checks that none is lacking, and returns false.
  bool next(VariantTable& variants, std::vector<double>& frequencies);
  double number(std::size_t column) const;

 private:
  Index declared_ = 0;
};

}  // namespace bitkin::io
