#include "io/genotypes/table/layout.hpp"

#include <cmath>
#include <unordered_set>

namespace bitkin::io {
namespace {

using Cells = TableRows::Cells;

bool heads_samples(std::string_view cell) {
  return is_heading(cell, {"iid", "xiid", "sample", "samples", "sampleid", "samplename", "individual", "individualid",
                           "ind", "animal", "animalid", "line", "lineid", "taxa", "accession", "gid", "eid"});
}

bool heads_variants(std::string_view cell) {
  return is_heading(cell, {"snp", "snps", "snpid", "snpname", "marker", "markers", "markerid", "markername", "variant",
                           "variantid", "rs", "rsid", "locus"});
}

bool heads_ids(std::string_view cell) {
  return heads_samples(cell) || heads_variants(cell) || is_heading(cell, {"id", "name"});
}

/// Such as rs123, SNP_7, AX-8, 1:5000, and TASSEL's S1_5000.
bool looks_like_variant(std::string_view name) {
  std::size_t const digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos) return false;
  std::size_t const colon = name.find(':');
  std::size_t const underscore = name.find('_');
  if (name[0] == 'S' && digit == 1 && underscore < 4 && name.size() > underscore + 3 &&
      is_digits(name.substr(underscore + 1)))
    return true;
  return is_heading(name.substr(0, digit), {"rs", "snp", "marker", "mrk", "chr", "ax", "locus", "variant"}) ||
         (colon < 6 && name.size() > colon + 1 && is_digit(name[colon + 1]));
}

template <class Test>
bool holds_for_most(Cells const& cells, Test const& test) {
  return 2 * static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), test)) > cells.size();
}

std::size_t count_distinct(Cells const& cells) { return std::unordered_set(cells.begin(), cells.end()).size(); }

class LayoutFinder {
 public:
  LayoutFinder(TableRows const& rows, CellParser const& parser)
      : path_(rows.path()), parser_(parser), body_(rows.preview()) {}

  TableLayout find(TableOptions::Rows orientation) && {
    take_header();
    recognize_plink();
    if (layout_.kind != TableLayout::plain && orientation != TableOptions::automatic_rows &&
        (orientation == TableOptions::variants) != (layout_.kind == TableLayout::plink_traw)) {
      throw InputError("{} is plink's {}, which has {} in rows; leave out the flag that says otherwise", path_,
                       layout_.kind == TableLayout::plink_raw ? ".raw" : ".traw",
                       layout_.kind == TableLayout::plink_raw ? "samples" : "variants");
    }
    layout_.has_variants_in_rows = orientation == TableOptions::variants || layout_.kind == TableLayout::plink_traw;

    std::vector<int> labels;
    for (int c = 0; c < width(); ++c) {
      // plink's additive and dominant format has a second column for each variant.
      if (take_named(c) || (layout_.kind == TableLayout::plink_raw && heading(c).size() > 4 &&
                            heading(c).substr(heading(c).size() - 4) == "_HET"))
        continue;
      (is_label(c) ? labels : layout_.genotypes).push_back(c);
    }
    choose_ids(labels);
    if (layout_.genotypes.empty())
      throw InputError(path_ + " has no column of genotypes; expected numbers such as 0, 1 and 2, one in each cell");
    if (layout_.header.empty() && labels.size() > 1)
      throw InputError(path_ + " has several columns of names, so it needs a header, with IID above the IDs");
    find_hint();
    return std::move(layout_);
  }

 private:
  int width() const { return static_cast<int>(layout_.width); }
  std::string_view heading(int column) const {
    return layout_.header.empty() ? std::string_view() : layout_.header[column];
  }

  /// The column's cells in the first rows.
  Cells column(int number) const {
    Cells cells;
    for (Cells const& row : body_) cells.push_back(number < static_cast<int>(row.size()) ? row[number] : "");
    return cells;
  }

  /// Names differ from one another and, unlike numbers that were mistyped, are mostly no genotypes.
  bool is_header(Cells const& cells) const {
    if (cells.size() < 2) return false;
    auto const is_name = [&](std::string_view cell) { return !parser_.is_genotype(cell); };
    Cells const rest(cells.begin() + 1, cells.end());
    // pandas numbers the columns from 0, after an empty cell.
    bool const has_numbers =
        cells[0].empty() && std::all_of(rest.begin(), rest.end(), is_digits) && count_distinct(rest) == rest.size();
    return heads_ids(cells[0]) || is_heading(cells[0], {"fid", "chr"}) || has_numbers ||
           (holds_for_most(rest, is_name) && 2 * count_distinct(rest) > rest.size());
  }

  void take_header() {
    if (!body_.empty() && is_header(body_.front())) {
      layout_.header.assign(body_.front().begin(), body_.front().end());
      body_.erase(body_.begin());
    }
    if (body_.empty()) throw InputError(path_ + " has no row of genotypes");
    if (layout_.header.empty()) {
      for (Cells const& row : body_) layout_.width = std::max(layout_.width, row.size());
      return;
    }
    // R's write.table has no heading above the row names.
    auto const longer = std::count_if(body_.begin(), body_.end(),
                                      [&](Cells const& row) { return row.size() == layout_.header.size() + 1; });
    if (2 * static_cast<std::size_t>(longer) > body_.size()) layout_.header.insert(layout_.header.begin(), "");
    layout_.width = layout_.header.size();
  }

  void recognize_plink() {
    auto const has = [&](std::initializer_list<std::string_view> names) {
      auto const end = layout_.header.begin() + min(layout_.header.size(), 7);
      return std::search(layout_.header.begin(), end, names.begin(), names.end(), equal_ignoring_case) != end;
    };
    if (has({"iid", "pat", "mat", "sex", "phenotype"})) layout_.kind = TableLayout::plink_raw;
    if (has({"pos", "counted", "alt"})) layout_.kind = TableLayout::plink_traw;
  }

  /// Returns whether the heading is that of a known column, other than the IDs, that holds no genotypes.
  bool take_named(int c) {
    std::string_view const name = heading(c);
    auto const take = [&](int& role, std::initializer_list<std::string_view> names) {
      if (role != no_column || !is_heading(name, names)) return false;
      role = c;
      return true;
    };
    return take(layout_.family, {"fid", "xfid"}) || take(layout_.father, {"pat", "father", "sire", "sireid"}) ||
           take(layout_.mother, {"mat", "mother", "dam", "damid"}) || take(layout_.sex, {"sex", "gender"}) ||
           take(layout_.chromosome, {"chr", "chrom", "chromosome"}) ||
           take(layout_.position, {"pos", "position", "bp"}) || take(layout_.counted_allele, {"counted"}) ||
           (layout_.counted_allele != no_column && take(layout_.other_allele, {"alt"})) ||
           is_heading(name,
                      {"phenotype", "pheno", "trait", "status", "cm", "xcm", "lg", "maf", "af", "freq", "callrate"});
  }

  bool has_no_heading(int c) const { return !layout_.header.empty() && is_heading(heading(c), {"", "x", "unnamed0"}); }

  /// Whether a column holds names or other text.
  bool is_label(int c) const {
    bool const is_leading = layout_.genotypes.empty();
    if (heads_ids(heading(c)) || (is_leading && has_no_heading(c))) return true;
    Cells const cells = column(c);
    auto const is_text = [&](std::string_view cell) { return !parser_.number(cell); };
    auto const is_call = [&](std::string_view cell) { return parser_.is_call(cell); };
    // Among the genotypes, a column that also has calls has an unknown code for missing ones.
    if (std::any_of(cells.begin(), cells.end(), is_text) && std::none_of(cells.begin(), cells.end(), is_call) &&
        (is_leading || c + 1 == width()))
      return true;
    bool const has_others =
        !std::all_of(cells.begin(), cells.end(), [&](std::string_view cell) { return parser_.is_genotype(cell); });
    return c == 0 && has_others && count_distinct(cells) >= std::min<std::size_t>(cells.size(), 6);
  }

  /// R and pandas number the rows in a column without a heading.
  bool numbers_rows(int c) const {
    Cells const cells = column(c);
    return has_no_heading(c) && std::all_of(cells.begin(), cells.end(),
                                            [](std::string_view cell) { return cell.empty() || is_digits(cell); });
  }

  void choose_ids(std::vector<int> const& labels) {
    auto const merit = [&](int c) {
      return std::tuple(is_heading(heading(c), {"iid", "xiid"}), count_distinct(column(c)) == body_.size(),
                        heads_ids(heading(c)), !numbers_rows(c));
    };
    if (labels.empty()) return;
    layout_.id = *std::max_element(labels.begin(), labels.end(), [&](int a, int b) { return merit(a) < merit(b); });
    std::copy_if(labels.begin(), labels.end(), std::back_inserter(layout_.ignored),
                 [&](int c) { return c != layout_.id && !numbers_rows(c); });
  }

  void find_hint() {
    Cells columns;
    for (int const c : layout_.genotypes) columns.push_back(heading(c));
    std::string_view const corner = layout_.id == no_column ? "" : heading(layout_.id);
    bool const for_variants = heads_variants(corner) || layout_.chromosome != no_column ||
                              (layout_.id != no_column && holds_for_most(column(layout_.id), looks_like_variant));
    if (holds_for_most(columns, looks_like_variant)) {
      layout_.hint = for_variants ? TableLayout::no_hint : TableLayout::samples_in_rows;
    } else if (for_variants || heads_samples(corner)) {
      layout_.hint = for_variants ? TableLayout::variants_in_rows : TableLayout::perhaps_samples_in_rows;
    }
  }

  std::string const& path_;
  CellParser const& parser_;
  /// The first rows after the header.
  std::vector<Cells> body_;
  TableLayout layout_;
};

}  // namespace

std::optional<double> CellParser::number(std::string_view cell) const {
  if (cell == missing || means_missing(cell)) return std::nan("");
  std::optional<double> const value = number_in_cell(cell, has_decimal_commas);
  if (value && !missing.empty() && value == number_in(missing)) return std::nan("");
  // Imputed values may be rounded a little past the limits.
  return value && std::abs(*value - 0.5) < 1.511 ? std::clamp(*value, -1.0, 2.0) : value;
}

bool CellParser::is_call(std::string_view cell) const {
  return is_genotype(cell) && !std::isnan(number(cell).value_or(0));
}

bool CellParser::is_genotype(std::string_view cell) const {
  std::optional<double> const value = number(cell);
  return value && !(*value < -1 || *value > 2);
}

TableLayout layout_of(TableRows& rows, CellParser const& parser, TableOptions::Rows orientation) {
  // A row that ends in many missing calls is short too.
  rows.skip_title([&](Cells const& cells) {
    return cells.size() < 2 ||
           !std::all_of(cells.begin() + 1, cells.end(), [&](auto cell) { return parser.is_genotype(cell); });
  });
  return LayoutFinder(rows, parser).find(orientation);
}

}  // namespace bitkin::io
