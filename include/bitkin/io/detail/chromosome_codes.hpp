#pragma once

// Interprets chromosome codes. io/genotypes/chromosomes/classify.hpp adds the evidence from the calls.

#include <bitkin/core/index.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bitkin::io {

/// Used in place of a number of autosomes to let the file's header or calls decide what the codes mean.
inline constexpr int unknown_species = 0;
inline constexpr int human_autosomes = 22;
inline constexpr int max_autosomes = 95;

enum class ChromosomeKind {
  /// Numbered, in Arabic or Roman numerals.
  autosome,
  /// Chromosome 0, a pseudo-autosomal region or a named contig.
  other_diploid,
  /// X or Z.
  x,
  y,
  w,
  mt,
  /// 23, 24 or 26, when there is no evidence whether they are PLINK's codes for human X, Y and MT.
  undecided,
};

inline bool may_be_autosome(ChromosomeKind kind) {
  return kind == ChromosomeKind::autosome || kind == ChromosomeKind::undecided;
}
inline bool is_sex_or_mt(ChromosomeKind kind) { return kind >= ChromosomeKind::x && kind <= ChromosomeKind::mt; }

/// The value of a numeric code such as 7, 07, 7.0 or chr7.
std::optional<Index> arabic_number(std::string_view code);

/// How the codes of one file are read.
struct Numbering {
  /// If the species is known, X, Y, XY and MT (and in humans PAR1 and PAR2) are numbered after these, as in plink2.
  int autosomes = unknown_species;
  /// Whether the file has a chromosome IX, in which case X is the Roman numeral.
  bool has_ix = false;

  /// Call this for each code in the file.
  void observe(std::string_view code);

  /// Returns an error message, or an empty string if the code is valid.
  std::string fault_of(std::string_view code) const;
  ChromosomeKind kind_of(std::string_view code) const;
  /// Returns nullopt for a contig, or for a name that has no number in this species.
  std::optional<Index> number_of(std::string_view code) const;
  /// A key that is equal for all spellings of one chromosome, such as 1, 01 and chr1.
  std::string key_of(std::string_view code) const;
};

/// The number of autosomes in a ##chrSet line of plink2's, or unknown_species.
int autosomes_in_header(std::vector<std::string> const& header_lines);

/// One item of plink2's --chr: a code, or a range such as 1-4.
class ChromosomeRange {
 public:
  /// Items are separated by blanks or commas.
  static std::vector<ChromosomeRange> parse(std::vector<std::string> const& words, Numbering numbering);

  std::string const& text() const { return text_; }
  bool has(std::string_view code) const;

 private:
  ChromosomeRange(std::string_view text, Numbering numbering);

  std::string text_;
  Numbering numbering_;
  /// The range is empty for a contig.
  Index first_ = 1;
  Index last_ = 0;
};

}  // namespace bitkin::io
