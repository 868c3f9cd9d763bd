#include "io/genotypes/filters/list_reader.hpp"

namespace bitkin::io {
namespace {

constexpr char const* layout = "every word is an ID, unless a header such as SNP names their column";

class VariantList {
 public:
  VariantList(std::string const& path, VariantTable const& variants)
      : variants_(variants), finder_(variants), list_(path, [this](char c) { return is_in_an_id(c); }) {
    matches_.listed.resize(variants.size());
  }

  ListMatches read() && {
    while (list_.next()) {
      if (read_header() || (list_.is_comment() && !is_known(list_.words().front()))) continue;
      column_ ? read_row() : read_words();
      if (!has_match() && !misread_) look_for_near_match();
    }
    if (!has_match() && misread_) throw InputError(*misread_);
    // Several lines of numbers are a list only if all are IDs. Two columns may be IDs beside other values.
    if (ambiguity_ && lines_ > 1 && (matches_.unmatched > 0 || width_ == 2)) throw InputError(*ambiguity_);
    return std::move(matches_);
  }

 private:
  bool has_match() const { return matches_.ids > matches_.unmatched; }
  bool is_known(std::string_view id) const { return finder_.find(id) >= 0; }

  bool is_in_an_id(char c) const {
    for (Index v = 0; v < variants_.size(); ++v) {
      if (variants_.id_of(v).find(c) != std::string_view::npos) return true;
    }
    return false;
  }

  /// A header may follow title lines, but not an ID that matched.
  bool read_header() {
    static Headings const headings{
        {"snp", "rsid", "id"}, {"snpid", "variantid", "variant", "markerid", "markername", "marker", "snpname", "rs"}};
    Cells const& words = list_.words();
    if (has_match() || !list_.may_be_header() ||
        std::any_of(words.begin(), words.end(), [&](std::string_view word) { return is_known(word); }))
      return false;
    Column const column = list_.find_column(headings);
    if (!column) return false;
    column_ = column;
    matches_.ids = matches_.unmatched = 0;
    misread_.reset();
    return true;
  }

  void read_row() {
    std::string_view const id = list_.row(*column_ == 0)[*column_];
    if (std::string_view const unshifted = list_.has_doubtful_row_names() ? list_.fields()[*column_] : "";
        is_known(unshifted)) {
      throw list_.lines().error(
          "there is one more field than in the header, so the ID could be {} or {}; give every column a heading",
          quoted_text(unshifted), quoted_text(id));
    }
    record(id);
  }

  void read_words() {
    Cells const& words = list_.words();
    ++lines_;
    width_ = std::max(width_, words.size());
    std::optional<std::string_view> earlier;
    for (std::string_view const word : words) {
      if (!record(word)) continue;
      if (earlier && !ambiguity_ && (is_digits(word) || is_digits(*earlier))) {
        ambiguity_ = list_.lines().error(
            "both {} and {} are IDs of variants, so it is ambiguous which column holds the IDs; add a header that "
            "names it SNP, or list one ID a line",
            quoted_text(*earlier), quoted_text(word));
      }
      earlier = word;
    }
  }

  bool record(std::string_view id) {
    Index const first = finder_.find(id);
    if (Index const similar = first < 0 ? finder_.find_ignoring_case(id) : -1; similar >= 0)
      throw misspelled_id(list_.lines(), id, variants_.id_of(similar));
    // Stop early, so that a much-repeated ID such as "." does not take quadratic time.
    for (Index v = first; v >= 0 && !matches_.listed[v]; v = finder_.next(v)) matches_.listed[v] = true;
    matches_.count(id, list_.lines().line_number(), first >= 0);
    return first >= 0;
  }

  void look_for_near_match() {
    for (std::string_view const fragment : list_.fragments()) {
      // Below a header, a number in another column is a position or a statistic.
      if (column_ && number_in(fragment)) continue;
      std::string const text(fragment);
      std::string with_colons = text;
      std::string with_underscores = text;
      std::replace(with_colons.begin(), with_colons.end(), '_', ':');
      std::replace(with_underscores.begin(), with_underscores.end(), ':', '_');
      for (std::string const& id :
           {text, with_colons, with_underscores, "chr" + text, text.substr(starts_with(text, "chr") ? 3 : 0)}) {
        Index const v = is_placeholder(id) ? -1 : finder_.find_ignoring_case(id);
        if (v < 0) continue;
        misread_ = misread_list(list_.lines().path(), list_.lines().line_number(), fragment,
                                std::string(variants_.id_of(v)), layout);
        return;
      }
    }
  }

  VariantTable const& variants_;
  VariantFinder finder_;
  ListReader list_;
  Column column_;
  ListMatches matches_;
  /// The dimensions of a list without a header.
  Index lines_ = 0;
  std::size_t width_ = 0;
  /// Deferred errors, thrown only if the rest of the list confirms them.
  std::optional<InputError> misread_;
  std::optional<InputError> ambiguity_;
};

}  // namespace

ListMatches match_variants(std::string const& path, VariantTable const& variants) {
  return VariantList(path, variants).read();
}

}  // namespace bitkin::io
