#include "io/genotypes/sample_table.hpp"

#include <unordered_map>

namespace bitkin::io {
namespace {

bool heads_ids(std::string_view cell) {
  return is_heading(
      cell, {"iid", "xiid", "id", "eid", "sample", "sampleid", "individual", "individualid", "animal", "animalid"});
}

bool heads_families(std::string_view cell) { return is_heading(cell, {"fid", "xfid", "family", "familyid", "famid"}); }

}  // namespace

struct SampleTable::Matches {
  /// For each sample, the first and the last row that names it, or -1.
  std::vector<Index> first;
  std::vector<Index> last;
  Index rows = 0;
  Index samples = 0;
  /// A row whose IID alone belongs to several families, or -1.
  Index ambiguous = -1;
};

SampleTable::SampleTable(std::string const& path, std::vector<SampleId> const& samples) : path_(path) {
  TableRows file(path);
  has_decimal_commas_ = file.has_decimal_commas();
  while (file.next()) {
    auto const begin = static_cast<Index>(ends_.size()) - 1;
    for (std::string_view const cell : file.cells()) ends_.push_back(text_.append(cell).size());
    rows_.push_back({file.line_number(), {begin, static_cast<Index>(ends_.size()) - 1}});
  }
  Matches matches = match_by_header(samples);
  if (header_ < 0) matches = match_without_header(samples);
  if (matches.samples == 0) {
    throw InputError(
        "{} has no ID in common with the genotypes, whose first sample is {}; a row begins with FID and IID, or the "
        "IID alone",
        path, quoted_text(samples.empty() ? "" : samples.front().name()));
  }
  check_rows(matches, samples);
  row_of_ = std::move(matches.first);
  unmatched_ = static_cast<Index>(rows_.size()) - header_ - 1 - matches.rows;
}

std::string_view SampleTable::cell_of_row(Index row, Index column) const {
  Range const cells = rows_[row].cells;
  if (column < 0 || column >= cells.size()) return {};
  return std::string_view(text_).substr(ends_[cells.begin + column],
                                        ends_[cells.begin + column + 1] - ends_[cells.begin + column]);
}

Index SampleTable::filled(Index row) const {
  Index size = rows_[row].cells.size();
  while (size > 0 && cell_of_row(row, size - 1).empty()) --size;
  return size;
}

SampleTable::Matches SampleTable::match(std::vector<SampleId> const& samples, Index family, Index individual) const {
  std::unordered_multimap<std::string_view, Index> by_individual;
  for (std::size_t s = 0; s < samples.size(); ++s) by_individual.emplace(samples[s].individual, s);
  Matches matches{std::vector<Index>(samples.size(), -1), std::vector<Index>(samples.size(), -1)};
  for (Index row = header_ + 1; row < static_cast<Index>(rows_.size()); ++row) {
    std::string const own_family = one_word(cell_of_row(row, family));
    std::string const name = one_word(cell_of_row(row, individual));
    Index found = -1;
    for (auto [entry, end] = by_individual.equal_range(name); entry != end; ++entry) {
      Index const s = entry->second;
      // Data without families has 0 or the IID again in their place, or no FID at all.
      auto const is_none = [&](std::string const& id) { return id == "0" || id == name; };
      if (family >= 0 && !samples[s].family.empty() && samples[s].family != own_family &&
          !(is_none(samples[s].family) && is_none(own_family)))
        continue;
      if (found >= 0 && samples[found].family != samples[s].family) matches.ambiguous = row;
      found = s;
      if (matches.first[s] < 0) ++matches.samples;
      if (matches.first[s] < 0) matches.first[s] = row;
      matches.last[s] = row;
    }
    matches.rows += found >= 0 ? 1 : 0;
  }
  return matches;
}

SampleTable::Matches SampleTable::match_by_header(std::vector<SampleId> const& samples) {
  // A title may come before the header, and R's row numbers before the IDs.
  for (Index row = 0; row < min(rows_.size(), 10); ++row) {
    for (Index column = 0; column < 3; ++column) {
      if (!heads_ids(cell_of_row(row, column)) || is_heading(cell_of_row(row, column + 1), {"iid"})) continue;
      header_ = row;
      Index const family = heads_families(cell_of_row(row, column - 1))   ? column - 1
                           : heads_families(cell_of_row(row, column + 1)) ? column + 1
                                                                          : -1;
      // R's write.table has no heading above the row names.
      bool const is_shifted = row + 1 < static_cast<Index>(rows_.size()) &&
                              rows_[row + 1].cells.size() == rows_[row].cells.size() + 1 &&
                              !cell_of_row(row + 1, rows_[row].cells.size()).empty();
      header_shift_ = is_shifted ? 1 : 0;
      first_value_ = header_shift_ + max(column, family) + 1;
      Matches matches = match(samples, family < 0 ? -1 : family + header_shift_, column + header_shift_);
      if (matches.samples > 0 || is_heading(cell_of_row(row, column), {"iid", "xiid"})) return matches;
      header_ = -1;
    }
  }
  return {};
}

SampleTable::Matches SampleTable::match_without_header(std::vector<SampleId> const& samples) {
  Matches pairs = match(samples, 0, 1);
  Matches singles = match(samples, -1, 0);
  // Where FID and IID are the same, both readings give the same rows. A column of values names few distinct samples.
  bool const has_values_after_pairs = rows_.back().cells.size() > 2;
  bool const are_pairs =
      has_values_after_pairs && pairs.samples > 0 &&
      (singles.samples == 0 ||
       std::equal(singles.first.begin(), singles.first.end(), pairs.first.begin(),
                  [](Index single, Index pair) { return single < 0 || single == pair; }) ||
       (pairs.rows == pairs.samples && (singles.rows > singles.samples || pairs.samples > 2 * singles.samples)));
  bool const are_singles = singles.samples > 0 && (!has_values_after_pairs || singles.samples > 2 * pairs.samples ||
                                                   (singles.rows == singles.samples && pairs.rows > pairs.samples));
  if (!are_pairs && !are_singles && singles.samples > 0) {
    throw InputError(
        "{} is ambiguous: its first column matches {} IIDs, and its first two match {} pairs of FID and IID; add a "
        "header with IID above the IDs",
        path_, singles.samples, pairs.samples);
  }
  Matches matches = std::move(are_pairs || !are_singles ? pairs : singles);
  first_value_ = are_pairs || !are_singles ? 2 : 1;

  // A row just before the first match is a header if it has no numbers after its IDs.
  auto row = static_cast<Index>(rows_.size());
  for (Index const own : matches.first) row = own < 0 ? row : min(row, own);
  if (row == 0 || matches.samples == 0) return matches;
  Index const shift = rows_[row].cells.size() - rows_[row - 1].cells.size();
  auto const is_value = [&](std::string_view cell) {
    return means_missing(cell) || number_in_cell(cell, has_decimal_commas_);
  };
  bool has_names = shift <= 1 && filled(row - 1) > first_value_ - shift;
  for (Index c = first_value_ - shift; has_names && c < filled(row - 1); ++c)
    has_names = !is_value(cell_of_row(row - 1, c));
  if (has_names && shift >= 0) {
    header_ = row - 1;
    header_shift_ = shift;
  }
  return matches;
}

void SampleTable::check_rows(Matches const& matches, std::vector<SampleId> const& samples) {
  if (matches.ambiguous >= 0)
    throw error_at(path_, rows_[matches.ambiguous].line, "this IID belongs to several families; put the FID before it");
  for (Index const row : matches.first) width_ = max(width_, row >= 0 && header_ < 0 ? filled(row) : 0);
  if (header_ >= 0) width_ = filled(header_) + header_shift_;
  if (width_ <= first_value_) throw InputError(path_ + " has no column after the IDs; they must come first");
  for (std::size_t s = 0; s < samples.size(); ++s) {
    Index const row = matches.first[s];
    if (row < 0) continue;
    if (rows_[row].cells.size() < width_ || filled(row) > width_) {
      throw error_at(
          path_, rows_[row].line,
          "found {} cells, but the table has {} columns; write NA for a missing value, and no separator within one",
          rows_[row].cells.size(), width_);
    }
    for (Index c = first_value_; c < width_; ++c) {
      if (cell_of_row(row, c) == cell_of_row(matches.last[s], c)) continue;
      throw error_at(path_, rows_[matches.last[s]].line, "{} has other values on line {}; keep one row for each sample",
                     quoted_text(samples[s].name()), rows_[row].line);
    }
  }
}

}  // namespace bitkin::io
