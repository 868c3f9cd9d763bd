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
  bool is_comment() const { return words_.front().front() == '#'; }

  /// Titles may stand above a header, but no ID that matched.
  Column find_column(Headings const& headings) const {
    if (matches_.ids > matches_.unmatched) return std::nullopt;
    Cells const cells = split(separators_ + '\t');
    Column column = find(cells, headings.technical);
    if (!column) column = find(cells, headings.plain);
    return column || words_.front() == "#" ? column : find(words_, headings.technical);
  }

  /// Forgets what stood above the header.
  void begin_at_header() { matches_.ids = matches_.unmatched = 0; }

  /// Empty if the line has no such column.
  std::string_view cell(std::size_t column) const {
    Cells const cells = split(separators_ + '\t');
    bool const is_whole = column < cells.size() && !cells[column].empty() && !has_blank(cells[column]);
    Cells const& best = is_whole || line_.find_first_of(separators_) != std::string_view::npos ? cells : words_;
    return column < best.size() ? best[column] : "";
  }

  void record(std::string_view id, std::vector<Index> const& found) {
    ++matches_.ids;
    // An ID that many share and many lines repeat, such as ".", is marked once.
    if (found.size() == 1 || (found.size() > 1 && marked_.emplace(id).second)) {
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

  Cells split(std::string const& at) const {
    Cells cells;
    for (std::string_view rest = line_; !rest.empty();) {
      cells.push_back(unquoted(take_until(rest, [&](char c) { return at.find(c) != std::string::npos; })));
    }
    return cells;
  }

  TextLines lines_;
  std::string separators_ = ",;";
  std::string_view line_;
  Cells words_;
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
  Headings const of_individual{{"iid"},
                               {"individual", "individualid", "sampleid", "sample", "animalid", "animal", "id", "eid"}};
  ListReader list(path, samples.size());
  for (Sample const& sample : samples) list.allow_in_ids(sample.id.name());
  SampleFinder const finder(samples);
  Column family;
  Column individual;
  while (list.next()) {
    Cells const& words = list.words();
    SampleId const id =
        individual ? SampleId{std::string(family ? list.cell(*family) : ""), std::string(list.cell(*individual))}
        : words.size() == 1 ? SampleId{"", std::string(words[0])}
                            : SampleId{std::string(words[0]), std::string(words[1])};
    std::vector<Index> const found = finder.find(id, list.lines());
    if (Column const column = found.empty() ? list.find_column(of_individual) : std::nullopt) {
      individual = column;
      family = list.find_column(of_family);
      list.begin_at_header();
    } else if (!found.empty() || !list.is_comment()) {
      list.record(id.name(), found);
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
  while (list.next()) {
    Cells const ids = column ? Cells{list.cell(*column)} : list.words();
    bool const is_known = !finder.find(ids.front()).empty();
    if (Column const heading = is_known ? std::nullopt : list.find_column(of_variant)) {
      column = heading;
      list.begin_at_header();
    } else if (is_known || !list.is_comment()) {
      for (std::string_view const id : ids) list.record(id, finder.find(id));
    }
  }
  return list.matches();
}

}  // namespace bitkin::io
