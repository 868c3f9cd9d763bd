#pragma once

// What a chromosome's code says by itself. chromosomes.hpp adds what the calls show.

#include <bitkin/core/index.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bitkin::io {

/// In place of a number of autosomes: the file's header or its calls decide what the codes mean.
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
  /// 23, 24 or 26, where nothing tells whether they are PLINK's codes for human X, Y and MT.
  undecided,
};

inline bool may_be_autosome(ChromosomeKind kind) {
  return kind == ChromosomeKind::autosome || kind == ChromosomeKind::undecided;
}
inline bool is_sex_or_mt(ChromosomeKind kind) { return kind >= ChromosomeKind::x && kind <= ChromosomeKind::mt; }

/// The number that a code such as 7, 07, 7.0 or chr7 spells in digits.
std::optional<Index> arabic_number(std::string_view code);

/// How the codes of one file are read.
struct Numbering {
  /// Unless the species is unknown, X, Y, XY and MT follow the autosomes as in plink2, and in humans PAR1 and PAR2.
  int autosomes = unknown_species;
  /// Whether the file has a chromosome IX, so that X is ten.
  bool has_ix = false;

  /// Takes note of a code that the file has.
  void observe(std::string_view code);

  /// Why the code cannot be used, or nothing if it can.
  std::string fault_of(std::string_view code) const;
  ChromosomeKind kind_of(std::string_view code) const;
  /// Nothing for a contig, or for a name that has no number in this species.
  std::optional<Index> number_of(std::string_view code) const;
  /// The same for all codes of one chromosome, such as 1, 01 and chr1.
  std::string key_of(std::string_view code) const;
};

/// The number of autosomes in a ##chrSet line of plink2's, or unknown_species.
int autosomes_in_header(std::vector<std::string> const& header_lines);

/// One item of plink2's --chr: a code, or a range such as 1-4.
class ChromosomeRange {
 public:
  /// The items stand apart or have commas between them.
  static std::vector<ChromosomeRange> parse(std::vector<std::string> const& words, Numbering numbering);

  std::string const& text() const { return text_; }
  bool has(std::string_view code) const;

 private:
  ChromosomeRange(std::string_view text, Numbering numbering);

  std::string text_;
  Numbering numbering_;
  /// No number lies between them for a contig.
  Index first_ = 1;
  Index last_ = 0;
};

}  // namespace bitkin::io
