#include "io/genotypes/sample_table.hpp"

#include <bitkin/io/reml_files.hpp>

#include <cmath>
#include <map>
#include <set>

namespace bitkin::io {
namespace {

using Values = std::vector<double>;

/// One file of phenotypes or covariates.
class Columns : public SampleTable {
 public:
  Columns(std::string const& file, std::vector<SampleId> const& samples, Phenotypes& result)
      : SampleTable(file, samples), num_samples_(static_cast<Index>(samples.size())), result_(result) {
    lacks_value_.resize(num_samples_);
  }

  /// Counts from the IDs, as --mpheno does.
  std::string name_of(Index column) const {
    return heading(column).empty() ? fmt::format("column {} of {}", column + 1, path())
                                   : fmt::format("{} of {}", quoted_text(heading(column)), path());
  }

  Index column_named(std::string const& name) const {
    std::vector<Index> same;
    std::vector<Index> similar;
    for (Index c = 0; c < num_columns(); ++c) {
      if (equal_ignoring_case(heading(c), name)) (heading(c) == name ? same : similar).push_back(c);
    }
    if (same.empty()) same = similar;
    if (same.size() == 1) return same[0];
    throw InputError("{} has {} columns named {}; {}", path(), same.size(), quoted_text(name),
                     heading(0).empty() ? "it has no header" : "its first is " + quoted_text(heading(0)));
  }

  Values numbers(Index column) {
    Values values(num_samples_, std::nan(""));
    bool is_near_missing_code = false;
    for (Index s = 0; s < num_samples_; ++s) {
      if (!has(s) || means_missing(cell(s, column))) continue;
      std::optional<double> const value = number_in_cell(cell(s, column), has_decimal_commas());
      if (!value) {
        throw error_at(path(), line_of(s), "{} in {} is not a number; write NA for a missing value",
                       quoted_text(cell(s, column)), name_of(column));
      }
      values[s] = *value;
      is_near_missing_code = is_near_missing_code || (*value != -9 && std::abs(*value + 9) <= 2);
    }
    for (char const mark : {',', '.'}) check_mark(mark, column, values);
    if (std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); }))
      throw InputError("{} has no value for any sample in column {}", path(), column + 1);
    Index doubtful = 0;
    for (Index s = 0; s < num_samples_; ++s) {
      // pandas writes the code as -9.0, which among similar values is more likely one of them.
      if (values[s] == -9 && (!is_near_missing_code || cell(s, column) == "-9")) {
        values[s] = std::nan("");
        doubtful += is_near_missing_code ? 1 : 0;
      }
      if (std::isnan(values[s])) lacks_value_[s] = true;
    }
    if (doubtful > 0) {
      result_.warnings.push_back(fmt::format(
          "{} values of -9 in {} count as missing, although others are close to it; write -9.0 for the number.",
          doubtful, name_of(column)));
    }
    return values;
  }

  void mark_missing_levels() {
    for (Index c = 0; c < num_columns(); ++c) {
      Index s = 0;
      while (s < num_samples_ && (!has(s) || means_missing(cell(s, c)))) ++s;
      if (s == num_samples_) throw InputError("{} has no value for any sample in column {}", path(), c + 1);
    }
    for (Index s = 0; s < num_samples_; ++s) {
      for (Index c = 0; c < num_columns() && has(s); ++c) {
        if (means_missing(cell(s, c)) || number_in_cell(cell(s, c), has_decimal_commas()) == -9) lacks_value_[s] = true;
      }
      if (!has(s) || lacks_value_[s]) result_.phenotypes[s] = std::nan("");
    }
  }

  /// The levels are those of the phenotyped samples.
  void add_indicators(Index column, std::vector<std::int32_t> const& phenotyped) {
    std::map<std::string_view, Indices> levels;
    // 2 and 2.0 are one level.
    std::map<double, std::string_view> spellings;
    for (std::int32_t const s : phenotyped) {
      std::optional<double> const number = number_in_cell(cell(s, column), has_decimal_commas());
      bool const is_short = number && std::abs(*number) < 1e15;
      levels[is_short ? spellings.emplace(*number, cell(s, column)).first->second : cell(s, column)].push_back(s);
    }
    if (levels.size() == 1) {
      throw InputError("the covariate {} is constant: it is {} in all {} phenotyped samples", name_of(column),
                       quoted_text(levels.begin()->first), phenotyped.size());
    }
    if (2 * levels.size() > phenotyped.size()) {
      throw InputError("{} has {} levels among {} phenotyped samples; give a numeric covariate with --qcovar",
                       name_of(column), levels.size(), phenotyped.size());
    }
    require_room(static_cast<Index>(levels.size()) - 1);
    for (auto level = std::next(levels.begin()); level != levels.end(); ++level) {
      Values indicator(num_samples_);
      for (Index const s : level->second) indicator[s] = 1;
      result_.covariates.push_back(
          {fmt::format("{} (level {})", name_of(column), quoted_text(level->first)), std::move(indicator)});
    }
    result_.notes.push_back(fmt::format("The factor {} has {} levels, of which {} is the baseline.", name_of(column),
                                        levels.size(), quoted_text(levels.begin()->first)));
  }

  void require_room(Index more) const {
    if (static_cast<Index>(result_.covariates.size()) + more > max_covariates)
      throw InputError("{} leads to more than {} fixed effects, which is the limit", path(), max_covariates);
  }

  void report() const {
    Index absent = 0;
    Index missing = 0;
    for (Index s = 0; s < num_samples_; ++s) (has(s) ? missing : absent) += !has(s) || lacks_value_[s] ? 1 : 0;
    result_.notes.push_back(
        fmt::format("{} loses {} of the {} samples: {} are not in it, and {} have a missing value.{}", path(),
                    absent + missing, num_samples_, absent, missing,
                    unmatched() > 0 ? fmt::format(" {} of its rows match no sample.", unmatched()) : ""));
  }

 private:
  /// Either decimal mark may also group thousands.
  void check_mark(char mark, Index column, Values const& values) const {
    Index marked = -1;
    bool has_other_mark = false;
    bool may_be_groups = true;
    double largest_marked = 0;
    double largest_whole = 0;
    for (Index s = 0; s < num_samples_; ++s) {
      if (std::isnan(values[s])) continue;
      std::string_view const text = cell(s, column);
      std::size_t const at = text.find(mark);
      has_other_mark = has_other_mark || text.find(mark == ',' ? '.' : ',') != std::string_view::npos;
      double& largest = at == std::string_view::npos ? largest_whole : largest_marked;
      largest = std::max(largest, std::abs(values[s]));
      if (at == std::string_view::npos) continue;
      marked = s;
      may_be_groups = may_be_groups && at + 4 == text.size() && std::abs(values[s]) >= 1;
    }
    if (marked < 0 || !(has_other_mark || (may_be_groups && largest_whole >= std::max(100.0, 2 * largest_marked))))
      return;
    throw error_at(path(), line_of(marked),
                   "the mark in {} may be decimal or separate thousands; save the numbers without separators of "
                   "thousands, and with one decimal mark",
                   quoted_text(cell(marked, column)));
  }

  Index num_samples_;
  Phenotypes& result_;
  std::vector<bool> lacks_value_;
};

void read_trait(PhenotypeFiles const& files, std::vector<SampleId> const& samples, Phenotypes& result) {
  Columns file(files.phenotypes, samples, result);
  Index column = files.trait_name.empty() ? files.trait_number - 1 : file.column_named(files.trait_name);
  if (column == -1) {
    for (column = 0; column + 1 < file.num_columns() && is_heading(file.heading(column), {"sid", "pat", "mat", "sex"});)
      ++column;
  }
  if (column < 0 || column >= file.num_columns())
    throw InputError("{} has {} columns after the IDs, and so no trait {}", file.path(), file.num_columns(),
                     column + 1);
  result.phenotypes = file.numbers(column);
  std::set<double> values;
  for (double const value : result.phenotypes) {
    if (!std::isnan(value) && values.size() < 4) values.insert(value);
  }
  if (values == std::set<double>{0, 1, 2})
    result.warnings.emplace_back(
        "the trait's values are 0, 1 and 2, and 0 counts as a value; write NA if it means missing.");
  result.notes.push_back(fmt::format("The trait is {}.", file.name_of(column)));
  file.report();
}

}  // namespace

Phenotypes read_phenotypes(PhenotypeFiles const& files, std::vector<SampleId> const& samples) {
  Phenotypes result;
  read_trait(files, samples, result);
  if (!files.covariates.empty()) {
    Columns file(files.covariates, samples, result);
    file.require_room(file.num_columns());
    for (Index c = 0; c < file.num_columns(); ++c) result.covariates.push_back({file.name_of(c), file.numbers(c)});
    file.report();
  }
  if (!files.factors.empty()) {
    Columns file(files.factors, samples, result);
    file.mark_missing_levels();
    file.report();
    std::vector<std::int32_t> const phenotyped = result.phenotyped();
    for (Index c = 0; c < file.num_columns() && !phenotyped.empty(); ++c) file.add_indicators(c, phenotyped);
  }
  return result;
}

}  // namespace bitkin::io
