#include "io/genotypes/concatenation.hpp"
#include "io/genotypes/genotype_store.hpp"
#include "io/genotypes/samples.hpp"
#include "io/genotypes/table/layout.hpp"

#include <cmath>

namespace bitkin::io {
namespace {

/// The sums of a table's rows or columns, which show how much their means differ.
struct Margin {
  struct Line {
    double sum = 0;
    double count = 0;
  };
  std::vector<Line> lines;

  /// The variance of the means, and the part of it that chance gives if the cells have variance 1.
  std::pair<double, double> variance() const {
    double number = 0;
    double sum = 0;
    double squares = 0;
    double chance = 0;
    for (Line const& line : lines) {
      if (line.count == 0) continue;
      ++number;
      sum += line.sum / line.count;
      squares += line.sum * line.sum / (line.count * line.count);
      chance += 1 / line.count;
    }
    return number < 2 ? std::pair(0.0, 0.0) : std::pair((squares - sum * sum / number) / (number - 1), chance / number);
  }

  /// Variants differ in frequency far more than samples differ in their mean count.
  bool looks_like_variants_beside(Margin const& other) const {
    auto const [own, chance] = variance();
    return own > 4 * other.variance().first && own > 2 * chance;
  }
};

class TableReader {
 public:
  explicit TableReader(Reading const& reading)
      : reading_(reading),
        options_(reading.input.table),
        rows_(reading.input.paths.front()),
        parser_{rows_.has_decimal_commas(), options_.missing},
        layout_(layout_of(rows_, parser_, options_.rows)),
        coding_(layout_.kind == TableLayout::plain ? options_.coding : TableOptions::zero_to_two),
        cells_(static_cast<Index>(layout_.genotypes.size()), reading.scratch),
        row_(layout_.genotypes.size()) {
    column_margin_.lines.resize(row_.size());
    if (is_in_doubt() && layout_.hint == TableLayout::variants_in_rows)
      refuse_orientation("its names suggest variants in rows");
  }

  Dataset read() && {
    if (!layout_.header.empty()) rows_.next();
    while (rows_.next()) read_row();
    choose_coding();
    check_orientation();
    layout_.has_variants_in_rows ? name_samples_by_columns() : name_variants_by_columns();
    warn_of_duplicates(contents_.samples, contents_.name, contents_.warnings);
    describe();

    auto const samples = static_cast<Index>(contents_.samples.size());
    GenotypeStore store(samples, reading_);
    auto const append = [&](Index /*variant*/, Dosage* dosages) {
      // The cells are the table's numbers plus 1.
      int const offset = coding_ == TableOptions::minus_one_to_one ? 0 : one_copy;
      int const factor = coding_ == TableOptions::zero_to_one ? 2 : 1;
      for (Index s = 0; s < samples; ++s)
        dosages[s] = dosages[s] == no_dosage ? no_dosage : static_cast<Dosage>((dosages[s] - offset) * factor);
      store.append_dosages(dosages);
    };
    layout_.has_variants_in_rows ? cells_.for_each_row(append) : cells_.for_each_column(append);
    contents_.genotypes = store.source();
    contents_.leave_out(multiallelic_);
    all_.append(std::move(contents_));
    return std::move(all_).finish(reading_.threads);
  }

 private:
  std::string_view cell(int column) const { return column == no_column ? std::string_view() : rows_.cells()[column]; }

  std::string column_name(int column) const {
    return layout_.header.empty() ? std::to_string(column + 1)
                                  : fmt::format("{} ({})", column + 1, quoted_text(layout_.header[column]));
  }

  void read_row() {
    std::size_t size = rows_.cells().size();
    while (size > layout_.width && rows_.cells()[size - 1].empty()) --size;
    if (size != layout_.width) {
      throw rows_.error(
          "found {} cells, but the table has {} columns; is the file truncated, or has a name a separator in it?", size,
          layout_.width);
    }
    if (layout_.has_variants_in_rows && cell(layout_.other_allele).find(',') != std::string_view::npos)
      return void(++contents_.multiallelic);
    if (is_any_of(cell(layout_.id),
                  {"mean", "average", "sum", "total", "maf", "freq", "chr", "chromosome", "pos", "position"}))
      throw rows_.error("the row {} does not seem to hold genotypes; remove it", quoted_text(cell(layout_.id)));
    layout_.has_variants_in_rows ? add_variant_of_row() : add_sample_of_row();
    Margin::Line own;
    for (std::size_t c = 0; c < row_.size(); ++c) {
      double const value = value_in(layout_.genotypes[c]);
      row_[c] = std::isnan(value) ? no_dosage : rounded_dosage(value + 1);
      if (std::isnan(value)) continue;
      is_ever_below_one_ = is_ever_below_one_ || value < 1;
      own = {own.sum + value, own.count + 1};
      column_margin_.lines[c] = {column_margin_.lines[c].sum + value, column_margin_.lines[c].count + 1};
    }
    row_margin_.lines.push_back(own);
    cells_.append(row_.data());
  }

  double value_in(int column) {
    std::string_view const text = cell(column);
    bool const is_plain = text.size() == 1 && is_digit(text[0]) && text != parser_.missing;
    std::optional<double> const value = is_plain ? text[0] - '0' : parser_.number(text);
    if (value && !(*value < least_ || *value > most_)) return *value;
    bool const allows_negative = coding_ == TableOptions::automatic_coding || coding_ == TableOptions::minus_one_to_one;
    bool const allows_two = coding_ == TableOptions::automatic_coding || coding_ == TableOptions::zero_to_two;
    if (!value || *value < (allows_negative ? -1 : 0) || *value > (allows_two ? 2 : 1)) {
      throw rows_.error(
          "{} in column {} is not a genotype; name a code for missing calls with --table-missing, or remove the row or "
          "column",
          quoted_text(text), column_name(column));
    }
    least_ = std::min(least_, *value);
    most_ = std::max(most_, *value);
    if (least_ < 0 && most_ > 1) {
      throw rows_.error(
          "the table has both {:g} and {:g}, so it is coded neither 0/1/2 nor -1/0/1; if one of them means a missing "
          "call, name it with --table-missing",
          least_, most_);
    }
    return *value;
  }

  void add_sample_of_row() {
    if (cells_.height() == max_samples) throw rows_.error("the limit is {} samples", max_samples);
    if ((layout_.id != no_column && cell(layout_.id).empty()) ||
        (layout_.family != no_column && cell(layout_.family).empty()))
      throw rows_.error("the sample has no ID");
    auto const parent = [&](int column) {
      return cell(column).empty() || cell(column) == "NA" ? "" : one_word(cell(column));
    };
    with_spaces_ += has_blank(cell(layout_.id)) ? 1 : 0;
    contents_.samples.push_back(
        sample_of(layout_.family == no_column ? "" : one_word(cell(layout_.family)),
                  layout_.id == no_column ? std::to_string(cells_.height() + 1) : one_word(cell(layout_.id)),
                  parent(layout_.father), parent(layout_.mother), cell(layout_.sex)));
  }

  void add_variant_of_row() {
    std::optional<double> const position = layout_.position == no_column ? 0 : parser_.number(cell(layout_.position));
    if (!position || std::abs(*position) > 1e18)
      throw rows_.error("the position {} is not a number", quoted_text(cell(layout_.position)));
    std::string_view const chromosome = cell(layout_.chromosome);
    std::string const why =
        all_.variants().add({chromosome.empty() || chromosome == "NA" ? "0" : one_word(chromosome),
                             layout_.id == no_column ? std::to_string(cells_.height() + 1) : one_word(cell(layout_.id)),
                             one_word(cell(layout_.counted_allele)), one_word(cell(layout_.other_allele)),
                             std::isnan(*position) ? 0 : static_cast<Index>(*position)});
    if (!why.empty()) throw rows_.error("{}", why);
  }

  std::vector<std::string> column_names() const {
    std::vector<std::string> names;
    names.reserve(layout_.genotypes.size());
    for (int const c : layout_.genotypes)
      names.push_back(layout_.header.empty() ? std::to_string(names.size() + 1) : layout_.header[c]);
    return names;
  }

  void name_samples_by_columns() {
    contents_.samples = samples_named(column_names(), contents_.name, contents_.notes);
    // A .traw joins FID and IID with an underscore. With more of them, a name can be split only if FID is 0.
    auto const separator_in = [](std::string const& name) {
      return starts_with(name, "0_") || name.find('_') == name.rfind('_') ? name.find('_') : std::string::npos;
    };
    auto const is_joined = [&](Sample const& sample) {
      std::size_t const at = separator_in(sample.id.individual);
      return at > 0 && at < sample.id.individual.size() - 1;
    };
    if (layout_.kind != TableLayout::plink_traw ||
        !std::all_of(contents_.samples.begin(), contents_.samples.end(), is_joined))
      return;
    for (Sample& sample : contents_.samples) {
      std::string const name = sample.id.individual;
      sample.id = {name.substr(0, separator_in(name)), name.substr(separator_in(name) + 1)};
    }
  }

  void name_variants_by_columns() {
    if (with_spaces_ > 0)
      contents_.notes.push_back(fmt::format("Spaces became _ in the names of {} samples.", with_spaces_));
    std::vector<std::string> const headings = column_names();
    for (std::size_t c = 0; c < headings.size(); ++c) {
      std::string const name = one_word(headings[c]);
      Variant variant{"0", name, ".", "."};
      // A .raw has ID_COUNTED, or ID_COUNTED(/OTHER).
      std::size_t const other = name.back() == ')' ? name.rfind("(/") : std::string::npos;
      if (std::size_t const end = name.rfind('_', other);
          layout_.kind == TableLayout::plink_raw && end > 0 && end < name.size() - 1) {
        variant.id = variant.id.substr(0, end);
        variant.counted_allele = std::string_view(name).substr(end + 1, other - end - 1);
        if (other != std::string::npos)
          variant.other_allele = std::string_view(name).substr(other + 2, name.size() - other - 3);
      }
      if (variant.other_allele.find(',') != std::string_view::npos) {
        multiallelic_.push_back(static_cast<std::int32_t>(c));
      } else if (std::string const why = all_.variants().add(variant); !why.empty()) {
        throw InputError("{}: {}", contents_.name, why);
      }
    }
  }

  void choose_coding() {
    if (coding_ != TableOptions::automatic_coding) return;
    if (least_ == 0 && most_ <= 1) {
      throw InputError(
          "{} has neither a 2 nor a -1, so its coding is ambiguous; give --table-coding 0/1/2, -1/0/1, or 0/1 if 1 "
          "means two copies",
          contents_.name);
    }
    if (!is_ever_below_one_)
      throw InputError(
          "{} has no 0, as if 1 and 2 were alleles; recode it, or give --table-coding 0/1/2 if they are counts",
          contents_.name);
    coding_ = least_ < 0 ? TableOptions::minus_one_to_one : TableOptions::zero_to_two;
  }

  bool is_in_doubt() const {
    return layout_.kind == TableLayout::plain && options_.rows == TableOptions::automatic_rows;
  }

  void check_orientation() {
    if (!is_in_doubt() || layout_.hint == TableLayout::samples_in_rows) return;
    if (row_margin_.looks_like_variants_beside(column_margin_))
      refuse_orientation("its rows differ in frequency as variants do");
    if (layout_.hint != TableLayout::no_hint || column_margin_.looks_like_variants_beside(row_margin_)) return;
    if (layout_.header.empty() && layout_.id == no_column) refuse_orientation("it has no names");
    contents_.warnings.push_back(contents_.name +
                                 " is read with samples in rows, but nothing in it confirms that; "
                                 "--table-samples-in-rows does, and --table-variants-in-rows transposes it");
  }

  [[noreturn]] void refuse_orientation(char const* why) const {
    throw InputError("{} has an ambiguous orientation: {}; give --table-variants-in-rows or --table-samples-in-rows",
                     contents_.name, why);
  }

  void describe() {
    if (layout_.kind == TableLayout::plain) {
      contents_.notes.push_back(
          fmt::format("The table has {} in rows, and genotypes from column {} to {}, coded {}{}{}.",
                      layout_.has_variants_in_rows ? "variants" : "samples", column_name(layout_.genotypes.front()),
                      column_name(layout_.genotypes.back()),
                      coding_ == TableOptions::zero_to_two   ? "0/1/2"
                      : coding_ == TableOptions::zero_to_one ? "0/1"
                                                             : "-1/0/1",
                      layout_.id == no_column ? "; they have no names, and are numbered" : "",
                      layout_.header.empty() ? "; there is no header" : ""));
    }
    if (!layout_.ignored.empty()) {
      contents_.notes.push_back(fmt::format("Ignored {} of text, first column {}.",
                                            layout_.ignored.size() == 1 ? "a column" : "columns",
                                            column_name(layout_.ignored[0])));
    }
    if (layout_.chromosome == no_column)
      contents_.notes.emplace_back(
          "The table names no chromosomes, so any variants on X, Y or MT are used too; --exclude leaves them out.");
  }

  Reading const& reading_;
  TableOptions const& options_;
  TableRows rows_;
  CellParser parser_;
  TableLayout layout_;
  TableOptions::Coding coding_;
  CellStore cells_;
  std::vector<Dosage> row_;
  FileContents contents_{rows_.path()};
  Concatenation all_{reading_.input.autosomes, false};

  /// The range of the numbers so far, which includes 0.
  double least_ = 0;
  double most_ = 0;
  bool is_ever_below_one_ = false;
  Margin row_margin_;
  Margin column_margin_;
  Index with_spaces_ = 0;
  /// The columns of a .raw that have several other alleles.
  Indices multiallelic_;
};

}  // namespace

Dataset read_table(Reading const& reading) { return TableReader(reading).read(); }

}  // namespace bitkin::io
