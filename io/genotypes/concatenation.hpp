#pragma once

#include <bitkin/io/dataset.hpp>

#include <unordered_set>

namespace bitkin::io {

/// What a reader knows of one file, apart from its variants. Members without a comment are those of a Dataset.
struct FileContents {
  std::string name;
  std::vector<Sample> samples;
  GenotypeSource genotypes;
  Index multiallelic = 0;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  decltype(Dataset::check_kept) check_kept;
  /// The file that lists the samples, for messages.
  std::string samples_name = name;
  /// The chromosomes that its header declares.
  std::vector<std::string> contigs;
  std::optional<GenotypeSource> phases;

  /// Removes these multiallelic records from the genotypes, and counts them.
  void leave_out(Indices const& records);
};

/// Joins the variants of one or more files that have the same samples.
class Concatenation {
 public:
  /// Unless `allows_any_order`, all files must list the samples in the order of the first.
  Concatenation(int autosomes, bool allows_any_order)
      : whole_{"", VariantTable(autosomes)}, allows_any_order_(allows_any_order) {}

  /// Readers add each file's variants here, before they append the file.
  VariantTable& variants() { return whole_.variants; }
  /// Those of the first file.
  std::vector<Sample>& samples() { return whole_.samples; }

  void append(FileContents file);

  /// Classifies the chromosomes. Throws an InputError if there is no variant, or if one is in two files.
  Dataset finish(int threads) &&;

 private:
  /// For each sample of the first file, its number among these.
  Indices order_of(std::vector<Sample> const& samples, std::string const& path) const;
  void join_notes();

  Dataset whole_;
  bool allows_any_order_;
  std::string first_samples_path_;
  /// For each file.
  std::vector<std::string> names_;
  std::vector<Index> ends_;
  std::vector<GenotypeSource> parts_;
  std::vector<GenotypeSource> phases_;
  std::vector<std::vector<std::string>> notes_;
  std::vector<decltype(Dataset::check_kept)> checks_;
  /// Each code once, in the order of their first mention.
  std::vector<std::string> contigs_;
  std::unordered_set<std::string> known_contigs_;
};

}  // namespace bitkin::io
