#include "io/genotypes/filters/list_reader.hpp"

#include <cmath>
#include <unordered_set>

namespace bitkin::io {
namespace {

constexpr char const* layout =
    "a line is FID and IID, or IID alone, unless a header such as `FID IID` names the columns";

std::string with_underscores(std::string_view name) {
  std::string text(name);
  std::replace(text.begin(), text.end(), ' ', '_');
  return text;
}

/// Maps the spellings that a spreadsheet or R produces for one ID, such as 0100000, 100000.0 and 1e+05, to one string.
std::string normalized(std::string_view id) {
  std::optional<double> const number = number_in(id);
  if (number && *number == std::floor(*number) && std::abs(*number) < 1e15)
    return std::to_string(std::llround(*number));
  return lower_case(id);
}

class SampleFinder {
 public:
  explicit SampleFinder(std::vector<Sample> const& samples) : samples_(samples) {
    for (std::size_t s = 0; s < samples.size(); ++s) {
      SampleId const& id = samples[s].id;
      by_individual_[id.individual].push_back(static_cast<Index>(s));
      by_name_[id.name()].push_back(static_cast<Index>(s));
      if (id.family.empty() || id.family == "0" || id.family == id.individual) continue;
      families_.insert(id.family);
    }
  }

  bool has_individual(std::string_view id) const { return by_individual_.count(std::string(id)) != 0; }
  bool has_family(std::string_view id) const { return families_.count(std::string(id)) != 0; }
  bool has_name(SampleId const& id) const { return !id.family.empty() && by_name_.count(id.name()) != 0; }
  std::vector<Index> const& with_individual(std::string_view id) const {
    return look_up(by_individual_, std::string(id));
  }

  std::vector<Index> const& find(SampleId const& id, TextLines const& lines) const {
    if (has_name(id)) return by_name_.at(id.name());
    bool const is_from_vcf = !samples_.empty() && samples_.front().id.family.empty();
    // When plink2 writes a VCF, it names the samples FID_IID.
    if (is_from_vcf && has_individual(with_underscores(id.name()))) return with_individual(with_underscores(id.name()));
    // An FID of 0, or one equal to the IID, means that there are no families.
    bool const has_no_family =
        id.family.empty() || (families_.empty() && (id.family == "0" || id.family == id.individual));
    if (!has_no_family && !is_from_vcf) return none_;
    // To plink2, an IID alone means family 0.
    if (std::vector<Index> const& found = look_up(by_name_, "0 " + id.individual); !found.empty()) return found;
    std::vector<Index> const& found = with_individual(id.individual);
    for (Index const s : found) {
      if (samples_[s].id.family == samples_[found.front()].id.family) continue;
      throw lines.error("{} could be {} or {}; put the family ID before it", quoted_text(id.individual),
                        quoted_text(samples_[found.front()].id.name()), quoted_text(samples_[s].id.name()));
    }
    return found;
  }

  /// Returns a sample whose ID differs only in spelling, or null. Without a family, `individual` may also be FID_IID.
  SampleId const* find_similar(std::string_view family, std::string_view individual) {
    for (std::size_t s = 0; s < samples_.size() && !has_normalized_; ++s) {
      SampleId const& id = samples_[s].id;
      by_normalized_.emplace(normalized(id.individual), &id);
      by_normalized_.emplace(normalized(id.family) + '_' + normalized(id.individual), &id);
    }
    has_normalized_ = true;
    auto const found = by_normalized_.find((family.empty() ? "" : normalized(family) + '_') + normalized(individual));
    return found == by_normalized_.end() ? nullptr : found->second;
  }

  bool has_families() const { return !families_.empty(); }

 private:
  using Table = std::unordered_map<std::string, std::vector<Index>>;

  std::vector<Index> const& look_up(Table const& table, std::string const& key) const {
    auto const found = table.find(key);
    return found == table.end() ? none_ : found->second;
  }

  std::vector<Sample> const& samples_;
  std::vector<Index> none_;
  Table by_name_;
  Table by_individual_;
  /// The FIDs, except 0 and those equal to the sample's IID.
  std::unordered_set<std::string> families_;
  bool has_normalized_ = false;
  std::unordered_map<std::string, SampleId const*> by_normalized_;
};

struct Interpretation : ListMatches {
  explicit Interpretation(std::size_t samples) { listed.resize(samples); }

  void record(std::string_view id, Index line, std::vector<Index> const& found) {
    count(id, line, !found.empty());
    if (found.empty() || listed[found.front()]) return;
    for (Index const s : found) listed[s] = true;
    ++distinct;
  }
  Index matched() const { return ids - unmatched; }

  Index distinct = 0;
};

class SampleList {
 public:
  SampleList(std::string const& path, std::vector<Sample> const& samples)
      : samples_(samples),
        finder_(samples),
        list_(path, [this](char c) { return is_in_an_id(c); }),
        standard_(samples.size()),
        first_column_(samples.size()) {}

  ListMatches read() && {
    while (list_.next()) {
      bool const has_known = std::any_of(list_.words().begin(), list_.words().end(),
                                         [&](std::string_view word) { return finder_.has_individual(word); });
      if (!has_known && (read_header() || list_.is_comment())) continue;
      individual_ ? read_row() : read_words();
      if (standard_.matched() == 0 && !misread_) look_for_near_match();
    }
    if (every_word_) return std::move(*every_word_);
    if (standard_.matched() == 0 && first_column_.matched() > 0 && second_is_value_ && second_cannot_be_id_)
      return std::move(first_column_);
    bool const first_fits_too = ignored_families_ > 0 && 2 * first_column_.matched() >= standard_.matched();
    if (ambiguity_ && (first_fits_too || first_column_.distinct > standard_.distinct)) throw InputError(*ambiguity_);
    if (among_single_words_ && has_single_word_) throw InputError(*among_single_words_);
    if (standard_.matched() == 0 && misread_) throw InputError(*misread_);
    return std::move(standard_);
  }

 private:
  Index line() const { return list_.lines().line_number(); }

  bool is_in_an_id(char c) const {
    return std::any_of(samples_.begin(), samples_.end(),
                       [&](Sample const& sample) { return sample.id.name().find(c) != std::string::npos; });
  }

  /// A header may follow title lines, but not an ID that matched.
  bool read_header() {
    static Headings const family_headings{{"fid"}, {"family", "familyid", "famid"}};
    static Headings const individual_headings{
        {"iid"}, {"individual", "individualid", "sampleid", "sample", "animalid", "animal", "id", "eid", "x"}};
    if (standard_.matched() + first_column_.matched() > 0 || !list_.may_be_header() || name_with_spaces()) return false;
    Column const column = list_.find_column(individual_headings);
    if (!column) return false;
    individual_ = column;
    family_ = list_.find_column(family_headings);
    standard_.ids = standard_.unmatched = 0;
    misread_.reset();
    return true;
  }

  /// A VCF's sample "Line 1" is Line_1.
  std::optional<std::string> name_with_spaces() const {
    std::string_view const cell = list_.cells().front();
    if (!has_blank(cell) || !finder_.has_individual(with_underscores(cell))) return std::nullopt;
    return with_underscores(cell);
  }

  void read_row() {
    if (std::optional<std::string> const name = !family_ && *individual_ == 0 ? name_with_spaces() : std::nullopt)
      return void(record({"", *name}));
    auto const id_in = [&](Cells const& row) -> SampleId {
      return {std::string(family_ ? row[*family_] : ""), with_underscores(row[*individual_])};
    };
    SampleId const id = id_in(list_.row(family_ ? *family_ + *individual_ == 1 : *individual_ == 0));
    if (list_.has_doubtful_row_names() && !finder_.find(id_in(list_.fields()), list_.lines()).empty()) {
      throw list_.lines().error(
          "there is one more field than in the header, so the ID could be {} or {}; give every column a heading, and "
          "write numbers with a decimal point",
          quoted_text(id_in(list_.fields()).name()), quoted_text(id.name()));
    }
    record(id);
    last_id_ = id.individual;
  }

  void read_words() {
    Cells const& words = list_.words();
    every_word_.reset();
    if (words.size() == 1) {
      has_single_word_ = record({"", with_underscores(words[0])}) || has_single_word_;
      return;
    }
    SampleId const id{std::string(words[0]), std::string(words[1])};
    if (std::optional<std::string> const name = finder_.has_name(id) ? std::nullopt : name_with_spaces())
      return void(record({"", *name}));
    if (standard_.matched() + first_column_.matched() == 0 && !finder_.has_name(id)) read_every_word();
    bool const is_matched = record(id);
    if (is_matched && (finder_.has_name(id) || id.family == "0" || id.family == id.individual ||
                       finder_.has_individual(with_underscores(id.name()))))
      return;
    if (is_matched && ignored_families_++ == 0) {
      among_single_words_ =
          list_.lines().error("other lines have an IID alone, so it is ambiguous whether {} names a sample: {}",
                              quoted_text(list_.line()), layout);
    }
    read_first_column(id);
  }

  /// Interprets the first column as an IID and the second as something else.
  void read_first_column(SampleId const& id) {
    std::vector<Index> const& found = finder_.with_individual(id.family);
    first_column_.record(id.family, line(), found);
    if (found.empty()) return;
    if (!ambiguity_) {
      ambiguity_ =
          list_.lines().error("it is ambiguous which column holds the IDs: the first has {}, which is a sample, but {}",
                              quoted_text(id.family), layout);
    }
    std::string value = id.individual;
    std::replace(value.begin(), value.end(), ',', '.');
    second_is_value_ =
        second_is_value_ && found.size() == 1 && !finder_.has_family(id.family) && (number_in(value) || value == "NA");
    second_cannot_be_id_ = second_cannot_be_id_ || !is_digits(id.family) || !is_digits(value);
  }

  /// Interprets every word as an IID, for a list that is all on one line.
  void read_every_word() {
    Cells const& words = list_.words();
    Interpretation all(samples_.size());
    for (std::string_view const word : words) {
      bool const is_unique = finder_.with_individual(word).size() == 1;
      all.record(word, line(), is_unique ? finder_.with_individual(word) : std::vector<Index>());
    }
    // A few numbers may as well be one row of a table, and two words may be FID and IID.
    std::size_t const enough = std::all_of(words.begin(), words.end(), is_digits) ? 7 : finder_.has_families() ? 2 : 3;
    if (2 * all.distinct <= all.ids || all.distinct < all.matched()) return;
    if (words.size() >= enough) {
      every_word_ = std::move(all);
    } else if (!ambiguity_) {
      ambiguity_ = list_.lines().error("it is ambiguous whether {} names one sample or several: {}",
                                       quoted_text(list_.line()), layout);
    }
  }

  bool record(SampleId const& id) {
    std::vector<Index> const& found = finder_.find(id, list_.lines());
    if (found.empty() && list_.is_comment()) return false;
    // Beside an IID, a number such as 2.0 is a value.
    bool const may_be_value =
        !individual_ && finder_.has_individual(id.family) && !finder_.has_families() && number_in(id.individual);
    if (found.empty() && !may_be_value && (finder_.has_families() || !finder_.has_individual(id.individual))) {
      if (SampleId const* const similar = finder_.find_similar(finder_.has_families() ? id.family : "", id.individual))
        throw misspelled_id(list_.lines(), id.name(), similar->name());
    }
    standard_.record(id.name(), line(), found);
    return !found.empty();
  }

  void look_for_near_match() {
    Cells fragments = list_.fragments();
    for (std::string_view rest = list_.line(); !rest.empty();)
      fragments.push_back(take_until(rest, [](char c) { return c == ':' || c == '/'; }));
    Cells const& words = list_.words();
    for (std::string_view const fragment : fragments) {
      // Sex, phenotypes and parents are often IDs too.
      bool const is_other_column =
          individual_ ? fragment != last_id_ : words.size() > 2 && fragment.data() >= words[2].data();
      bool const is_pedigree = family_ || words.size() >= 6;
      if (is_other_column && (is_pedigree || number_in(fragment))) continue;
      if (finder_.with_individual(fragment).size() > 1) continue;
      SampleId const* const similar = finder_.find_similar("", fragment);
      bool const is_family = list_.words().size() == 1 && finder_.has_family(fragment);
      if (similar == nullptr && !is_family) continue;
      misread_ = misread_list(list_.lines().path(), line(), fragment,
                              similar != nullptr ? similar->name() : fmt::format("family {}", fragment), layout);
      return;
    }
  }

  std::vector<Sample> const& samples_;
  SampleFinder finder_;
  ListReader list_;
  /// The columns that the header names.
  Column family_;
  Column individual_;
  std::string last_id_;

  /// The interpretation of plink2 or of the header, and two alternatives for a list without a header.
  Interpretation standard_;
  Interpretation first_column_;
  std::optional<Interpretation> every_word_;
  /// Lines that matched only because a VCF has no FIDs.
  Index ignored_families_ = 0;
  bool has_single_word_ = false;
  /// For lines that begin with an IID: whether the second word is always a number, and whether it is ever unlike an ID.
  bool second_is_value_ = true;
  bool second_cannot_be_id_ = false;
  /// Deferred errors, thrown only if the rest of the list confirms them.
  std::optional<InputError> ambiguity_;
  std::optional<InputError> among_single_words_;
  std::optional<InputError> misread_;
};

}  // namespace

ListMatches match_samples(std::string const& path, std::vector<Sample> const& samples) {
  return SampleList(path, samples).read();
}

}  // namespace bitkin::io
