#include <bitkin/io/id_lists.hpp>
#include <bitkin/io/text_lines.hpp>

#include <cctype>
#include <unordered_set>

namespace bitkin::io {
namespace {

using Cells = std::vector<std::string_view>;
using Column = std::optional<std::size_t>;

/// A column's names, in lower case and without punctuation.
struct Headings {
  /// These count among the words of any line; the rest only as a whole cell, since they may be part of a title.
  Cells technical;
  Cells plain;
};

class ListReader {
 public:
  ListReader(std::string const& path, std::size_t known_ids) : lines_(path) { matches_.listed.resize(known_ids); }

  /// A comma or semicolon separates only if no ID has one in it.
  void allow_in_ids(std::string_view id) {
    auto const is_in_id = [&](char c) { return id.find(c) != std::string_view::npos; };
    separators_.erase(std::remove_if(separators_.begin(), separators_.end(), is_in_id), separators_.end());
  }

  bool next() {
    for (std::optional<std::string_view> line; (line = lines_.next_line());) {
      line_ = *line;
      words_ = split(separators_ + " \t");
      words_.erase(std::remove(words_.begin(), words_.end(), ""), words_.end());
      if (!words_.empty()) return true;
    }
    return false;
  }

  Cells const& words() const { return words_; }
  template <class Test>
  bool has_word(Test const& test) const {
    return std::any_of(words_.begin(), words_.end(), test);
  }
  bool is_comment() const { return words_.front().front() == '#'; }

  /// Titles may stand above a header, but no ID that matched. Nor does a header begin like an ID, with a digit in it.
  bool may_be_header() const {
    return matches_.ids == matches_.unmatched && words_.front() != "#" &&
           words_.front().find_first_of("0123456789") == std::string_view::npos;
  }

  /// For a line that may be the header.
  Column find_column(Headings const& headings) {
    Cells const cells = is_comment() && is_split_by_blanks(true) ? words_ : split(separators_ + '\t');
    Column column = find(cells, headings.technical);
    if (!column) column = find(cells, headings.plain);
    bool const by_words = !column && cells.size() == 1;
    if (by_words) column = find(words_, headings.technical);
    if (column) header_ = {by_words ? words_.size() : cells.size(), is_comment(), std::nullopt};
    return column;
  }

  /// Forgets what stood above the header.
  void begin_at_header() { matches_.ids = matches_.unmatched = 0; }

  /// A line below the header, as wide as that. Throws if the columns may have shifted, unless `only_leading` are read.
  Cells row(bool only_leading) {
    bool const by_words = is_split_by_blanks(header_.is_plink2s);
    Cells cells = by_words ? words_ : split(separators_ + '\t');
    while (cells.size() > header_.width && cells.back().empty()) cells.pop_back();
    // R gives its row names no heading.
    if (!header_.has_row_names) header_.has_row_names = !header_.is_plink2s && cells.size() == header_.width + 1;
    std::size_t const expected = header_.width + (*header_.has_row_names ? 1 : 0);
    bool const fits = cells.size() == expected || (cells.size() < expected && !by_words && !*header_.has_row_names);
    if (!fits && (!only_leading || *header_.has_row_names)) {
      throw lines_.error("found ", cells.size(), " fields, but expected ", expected,
                         " from the header; is a field empty, or has one a separator in it?");
    }
    if (*header_.has_row_names) cells.erase(cells.begin());
    cells.resize(header_.width);
    return cells;
  }

  template <class Found>
  void record(std::string_view id, Found const& found) {
    ++matches_.ids;
    // An ID that many share and many lines repeat, such as ".", is marked once.
    if (found.end() - found.begin() <= 1 || marked_.emplace(id).second) {
      for (Index const number : found) matches_.listed[number] = true;
    }
    if (found.empty() && matches_.unmatched++ == 0) {
      matches_.first_unmatched = concat(quoted_text(id), " on line ", lines_.line_number());
    }
  }

  TextLines const& lines() const { return lines_; }
  ListMatches const& matches() const { return matches_; }

 private:
  static Column find(Cells const& cells, Cells const& names) {
    for (std::string_view const name : names) {
      for (std::size_t column = 0; column < cells.size(); ++column) {
        std::string letters;
        for (unsigned char const c : cells[column]) {
          if (std::isalnum(c) != 0) letters += static_cast<char>(std::tolower(c));
        }
        if (letters == name) return column;
      }
    }
    return std::nullopt;
  }

  /// To plink2, tabs and spaces are alike.
  bool is_split_by_blanks(bool as_plink2) const {
    return line_.find_first_of(separators_ + (as_plink2 ? "" : "\t")) == std::string_view::npos;
  }

  /// A cell that begins with a double quote does not end before the next.
  Cells split(std::string const& at) const {
    Cells cells;
    for (std::string_view rest = line_; !rest.empty();) {
      std::size_t const closing = rest.front() == '"' ? rest.find('"', 1) : std::string_view::npos;
      std::size_t const end =
          std::min(rest.find_first_of(at, closing == std::string_view::npos ? 0 : closing), rest.size());
      cells.push_back(unquoted(rest.substr(0, end)));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return cells;
  }

  struct Header {
    std::size_t width = 0;
    bool is_plink2s = false;
    /// Known from the first line below it.
    std::optional<bool> has_row_names;
  };

  TextLines lines_;
  std::string separators_ = ",;";
  std::string_view line_;
  Cells words_;
  Header header_;
  ListMatches matches_;
  std::unordered_set<std::string> marked_;
};

class SampleFinder {
 public:
  explicit SampleFinder(std::vector<Sample> const& samples) : samples_(samples) {
    for (std::size_t s = 0; s < samples.size(); ++s) {
      by_name_[samples[s].id.name()].push_back(static_cast<Index>(s));
      by_individual_[samples[s].id.individual].push_back(static_cast<Index>(s));
    }
  }

  bool has_individual(std::string_view id) const { return by_individual_.count(std::string(id)) != 0; }

  std::vector<Index> find(SampleId const& id, TextLines const& lines) const {
    bool const has_families = !samples_.empty() && !samples_.front().id.family.empty();
    if (has_families && !id.family.empty()) return look_up(by_name_, id.name());
    // To plink2, an IID alone means family 0.
    if (std::vector<Index> found = look_up(by_name_, "0 " + id.individual); !found.empty()) return found;
    std::vector<Index> found = look_up(by_individual_, id.individual);
    for (Index const s : found) {
      if (samples_[s].id.family == samples_[found.front()].id.family) continue;
      throw lines.error(quoted_text(id.individual), " could be ", quoted_text(samples_[found.front()].id.name()),
                        " or ", quoted_text(samples_[s].id.name()), "; put the family ID before it");
    }
    return found;
  }

 private:
  using Table = std::unordered_map<std::string, std::vector<Index>>;

  static std::vector<Index> look_up(Table const& table, std::string const& key) {
    auto const found = table.find(key);
    return found == table.end() ? std::vector<Index>() : found->second;
  }

  std::vector<Sample> const& samples_;
  Table by_name_;
  Table by_individual_;
};

}  // namespace

ListMatches match_samples(std::string const& path, std::vector<Sample> const& samples) {
  Headings const of_family{{"fid"}, {"family", "familyid", "famid"}};
  Headings const of_individual{
      {"iid"}, {"individual", "individualid", "sampleid", "sample", "animalid", "animal", "id", "eid", "x"}};
  ListReader list(path, samples.size());
  for (Sample const& sample : samples) list.allow_in_ids(sample.id.name());
  SampleFinder const finder(samples);
  Column family;
  Column individual;
  auto const id_on_line = [&]() -> SampleId {
    Cells const& words = list.words();
    if (!individual)
      return {std::string(words.size() == 1 ? "" : words[0]), std::string(words[words.size() == 1 ? 0 : 1])};
    Cells const row = list.row(family ? *family + *individual == 1 : *individual == 0);
    return {std::string(family ? row[*family] : ""), std::string(row[*individual])};
  };
  auto const is_known = [&](std::string_view word) { return finder.has_individual(word); };
  while (list.next()) {
    if (Column const column =
            list.may_be_header() && !list.has_word(is_known) ? list.find_column(of_individual) : std::nullopt) {
      individual = column;
      family = list.find_column(of_family);
      list.begin_at_header();
    } else if (!list.is_comment() || list.has_word(is_known)) {
      SampleId const id = id_on_line();
      std::vector<Index> const found = finder.find(id, list.lines());
      if (!found.empty() || !list.is_comment()) list.record(id.name(), found);
    }
  }
  return list.matches();
}

ListMatches match_variants(std::string const& path, VariantTable const& variants) {
  Headings const of_variant{{"snp", "rsid", "id"},
                            {"snpid", "variantid", "variant", "markerid", "markername", "marker", "snpname", "rs"}};
  ListReader list(path, variants.size());
  for (Index v = 0; v < variants.size(); ++v) list.allow_in_ids(variants[v].id);
  VariantFinder const finder(variants);
  Column column;
  auto const is_known = [&](std::string_view word) { return !finder.find(word).empty(); };
  while (list.next()) {
    if (Column const heading =
            list.may_be_header() && !list.has_word(is_known) ? list.find_column(of_variant) : std::nullopt) {
      column = heading;
      list.begin_at_header();
    } else if (!list.is_comment() || is_known(list.words().front())) {
      for (std::string_view const id : column ? Cells{list.row(*column == 0)[*column]} : list.words()) {
        list.record(id, finder.find(id));
      }
    }
  }
  return list.matches();
}

}  // namespace bitkin::io
