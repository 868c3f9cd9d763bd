#pragma once

#include <bitkin/core/bits.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bitkin::io {

inline constexpr int human_autosomes = 22;
inline constexpr int most_autosomes = 95;

enum class Chromosome {
  /// An autosome, 0, a pseudo-autosomal region or a named contig.
  diploid,
  x_y_or_mt,
  /// A number that the chromosome set has no room for.
  beyond_set,
  /// A number that is negative or not whole.
  malformed,
};

/// Reads a code as plink2 does: after the autosomes come X, Y, XY and MT, and in humans PAR1 and PAR2.
Chromosome classify_chromosome(std::string_view code, int autosomes);

/// Nothing for a named contig or a bad code.
std::optional<int> chromosome_number(std::string_view code, int autosomes);
/// The same for all codes of one chromosome, such as 1, 01 and chr1.
std::string chromosome_key(std::string_view code, int autosomes);
bool is_y_chromosome(std::string_view code, int autosomes);

/// The chromosomes of plink2's --chr: codes, names and ranges such as 1-4, apart or with commas between them.
class ChromosomeChoice {
 public:
  ChromosomeChoice(std::vector<std::string> const& words, int autosomes);

  bool has(std::string_view code) const;
  /// The items that match none of these codes.
  std::vector<std::string> absent_from(std::vector<std::string> const& codes) const;

 private:
  struct Item {
    std::string text;
    /// Empty for a contig.
    Range numbers;
  };

  Item read_item(std::string_view word) const;
  bool matches(Item const& item, std::string_view code) const;

  int autosomes_;
  std::vector<Item> items_;
};

}  // namespace bitkin::io
