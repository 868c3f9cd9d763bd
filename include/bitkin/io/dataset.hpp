#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/io/detail/chromosome_codes.hpp>

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace bitkin::io {

struct SampleId {
  /// Empty if the file has no family IDs, as in a VCF.
  std::string family;
  std::string individual;

  /// The name to show in messages.
  std::string name() const { return family.empty() ? individual : family + ' ' + individual; }
};

enum class Sex { unknown, male, female };

struct Sample {
  SampleId id;
  bool is_founder = true;
  Sex sex = Sex::unknown;
  /// The individual IDs of the parents; empty where one is unknown.
  std::string father;
  std::string mother;
};

/// Whether each sample breeds as a male. Those of unknown sex alternate, beginning with a male.
inline std::vector<bool> males_among(std::vector<Sample> const& samples) {
  std::vector<bool> is_male;
  is_male.reserve(samples.size());
  Index unknown = 0;
  for (Sample const& sample : samples)
    is_male.push_back(sample.sex == Sex::unknown ? unknown++ % 2 == 0 : sample.sex == Sex::male);
  return is_male;
}

/// The strings are views, valid until the table that holds them changes.
struct Variant {
  std::string_view chromosome;
  std::string_view id;
  /// A1 or ALT.
  std::string_view counted_allele;
  std::string_view other_allele;
  Index position = 0;
};

/// Whether an ID or allele is a placeholder for a missing value.
inline bool is_placeholder(std::string_view text) { return text == "." || text == "0"; }

/// Sample or variant indices in increasing order.
using Indices = std::vector<std::int32_t>;

/// Stores millions of variants in little more memory than their text takes.
class VariantTable {
 public:
  explicit VariantTable(int autosomes = unknown_species);

  /// Takes the species from the file's ##chrSet line, unless it is already known.
  void read_species(std::vector<std::string> const& header_lines);
  /// Prepares an empty table for a file of this size. Unused capacity is never touched, so it costs no memory.
  void reserve(Index file_bytes);
  /// Returns an error message, or an empty string on success.
  [[nodiscard]] std::string add(Variant const& variant);

  /// Drops all variants but these.
  void keep(Indices const& variants);

  int autosomes() const { return autosomes_; }
  Index size() const { return static_cast<Index>(entries_.size()); }
  Variant operator[](Index variant) const;

  /// The distinct chromosome codes. chromosome_of returns an index into this list.
  std::vector<std::string> const& chromosomes() const { return chromosomes_; }
  int chromosome_of(Index variant) const { return entries_[variant].chromosome; }
  Index position_of(Index variant) const { return entries_[variant].position; }
  std::string_view id_of(Index variant) const {
    return {text_.data() + (variant == 0 ? 0 : entries_[variant - 1].text_end), entries_[variant].id_size};
  }

 private:
  struct Entry {
    Index text_end;
    Index position;
    int chromosome;
    std::uint32_t id_size;
  };

  int autosomes_;
  std::vector<Entry> entries_;
  /// For each variant, the ID followed by the two tab-separated alleles.
  std::vector<char> text_;
  std::vector<std::string> chromosomes_;
  std::unordered_map<std::string, int> chromosome_numbers_;
};

/// Finds variants by ID. The table must not change while the finder is in use.
class VariantFinder {
 public:
  explicit VariantFinder(VariantTable const& variants);

  /// The first variant with this ID, or -1.
  Index find(std::string_view id) const;
  /// The next variant with the same ID, or -1.
  Index next(Index variant) const { return next_[variant]; }
  /// A variant whose ID differs from this at most in case, or -1.
  Index find_ignoring_case(std::string_view id) const;

 private:
  /// Probes linearly for the first slot that is empty or holds an ID that `matches`.
  template <class Matches>
  std::size_t slot_of(std::uint64_t hash, Matches const& matches) const;

  struct Slot {
    std::uint32_t hash;
    std::int32_t variant;
  };

  VariantTable const& variants_;
  /// Open addressing: std::unordered_map would take several times the memory, and far longer to fill.
  std::vector<Slot> slots_;
  std::vector<std::int32_t> next_;
};

struct Chromosomes {
  Numbering numbering;
  /// One entry for each of VariantTable::chromosomes().
  std::vector<ChromosomeKind> kinds;
  /// Explains, for messages, what was inferred from the calls. Empty if names and species decided everything.
  std::string reasons;
};

/// Storage for genotypes that cannot be read from their own file on demand.
struct Scratch {
  /// Once they exceed `memory` bytes, they spill to an unlinked file beside this path.
  std::string beside;
  Index memory = std::numeric_limits<Index>::max();
};

/// The unfiltered contents of the input files.
struct Dataset {
  /// The name of the file that lists the variants, for messages.
  std::string name;
  VariantTable variants;
  std::vector<Sample> samples;
  GenotypeSource genotypes;
  Chromosomes chromosomes;
  /// Records that were skipped, and so are not among the variants.
  Index multiallelic = 0;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  /// An optional check for faults that matter only in the samples and variants that pass the filters. It throws an
  /// InputError, or returns a warning (empty if there is none).
  std::function<std::string(Indices const& samples, Indices const& variants)> check_kept;
  /// For a .pgen, and for a VCF on request: at a phased heterozygous call, twice the allele of the first haplotype. All
  /// other calls are missing.
  std::optional<GenotypeSource> phases;

  ChromosomeKind kind_of(Index variant) const { return chromosomes.kinds[variants.chromosome_of(variant)]; }
};

}  // namespace bitkin::io
