#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/io/chromosomes.hpp>

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace bitkin::io {

struct SampleId {
  /// Empty for a sample from a VCF.
  std::string family;
  std::string individual;

  /// For messages.
  std::string name() const { return family.empty() ? individual : family + ' ' + individual; }
};

struct Sample {
  SampleId id;
  bool is_founder = true;
  bool is_male = false;
};

/// The texts are valid until the table that holds them changes.
struct Variant {
  std::string_view chromosome;
  std::string_view id;
  /// A1 or ALT.
  std::string_view counted_allele;
  std::string_view other_allele;
  bool has_negative_position = false;
};

/// Millions of variants in little more memory than their text.
class VariantTable {
 public:
  explicit VariantTable(int autosomes);

  /// Returns why it cannot be added, or nothing if it was.
  [[nodiscard]] std::string add(Variant const& variant);

  int autosomes() const { return autosomes_; }
  Index size() const { return static_cast<Index>(entries_.size()); }
  Variant operator[](Index variant) const;

  /// The codes that occur, and where a variant's is among them.
  std::vector<std::string> const& chromosomes() const { return chromosomes_; }
  int chromosome_of(Index variant) const { return entries_[variant].chromosome; }
  bool has_negative_position(Index variant) const { return entries_[variant].has_negative_position; }

 private:
  struct Entry {
    Index text_end;
    int chromosome;
    bool has_negative_position;
  };

  int autosomes_;
  std::vector<Entry> entries_;
  /// Each variant's ID and alleles, with tabs between them.
  std::string text_;
  std::vector<std::string> chromosomes_;
  std::unordered_map<std::string, int> chromosome_numbers_;
};

/// Finds variants by ID. The table must not change meanwhile.
class VariantFinder {
 public:
  explicit VariantFinder(VariantTable const& variants);

  /// In the table's order, since an ID may be that of several.
  struct Found {
    std::int32_t const* first;
    std::int32_t const* last;

    std::int32_t const* begin() const { return first; }
    std::int32_t const* end() const { return last; }
    bool empty() const { return first == last; }
  };

  Found find(std::string_view id) const;

 private:
  VariantTable const& variants_;
  /// Sorted by hash and then ID. A hash table would take ten times the memory, and longer to fill.
  std::vector<std::size_t> hashes_;
  std::vector<std::int32_t> order_;
};

/// All that the input files hold.
struct Dataset {
  /// Of the file that lists the variants, for messages.
  std::string name;
  VariantTable variants;
  std::vector<Sample> samples;
  GenotypeSource genotypes;
  /// VCF records that were skipped, and so are not among the variants.
  Index multiallelic = 0;
  std::vector<std::string> warnings;
};

}  // namespace bitkin::io
