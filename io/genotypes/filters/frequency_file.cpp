#include "io/genotypes/filters/frequency_file.hpp"

#include "io/text/records.hpp"

#include <cmath>

namespace bitkin::io {
namespace {

/// The frequency is the weighted sum of the `copies` columns, divided by that of the `total` columns if there are any.
struct Layout {
  struct Part {
    char const* column;
    double weight;
  };

  char const* id;
  char const* allele;
  char const* other_allele;
  std::vector<Part> copies;
  std::vector<Part> total;
};

std::vector<Layout> const& layouts() {
  static std::vector<Layout> const all{
      {"id", "alt", "ref", {{"alt_freqs", 1}}, {}},
      {"id", "alt", "ref", {{"alt_cts", 1}}, {{"obs_ct", 1}}},
      {"id", "alt", "ref", {{"alt1_freq", 1}}, {}},
      {"id", "alt", "ref", {{"alt1_ct", 1}}, {{"obs_ct", 1}}},
      {"id", "ref", "alt", {{"ref_freq", 1}}, {}},
      {"id",
       "alt",
       "ref",
       {{"het_ref_alt_cts", 1}, {"two_alt_geno_cts", 2}},
       {{"hom_ref_ct", 2}, {"het_ref_alt_cts", 2}, {"two_alt_geno_cts", 2}}},
      {"snp", "a1", "a2", {{"maf", 1}}, {}},
      {"snp", "a1", "a2", {{"c1", 1}}, {{"c1", 1}, {"c2", 1}}},
  };
  return all;
}

class FrequencyTable {
 public:
  explicit FrequencyTable(std::string const& path)
      : records_(path, 4, "at least ID, both alleles and frequency, as plink2 --freq writes") {
    if (!records_.next()) throw InputError(path + " is empty");
    for (std::string_view const heading : records_.fields())
      header_.emplace_back(heading.substr(starts_with(heading, "#") ? 1 : 0));
    auto const has = [&](char const* name) { return column_of(name) < header_.size(); };
    auto const has_all = [&](std::vector<Layout::Part> const& parts) {
      return std::all_of(parts.begin(), parts.end(), [&](Layout::Part const& part) { return has(part.column); });
    };
    auto const found = std::find_if(layouts().begin(), layouts().end(), [&](Layout const& l) {
      return has(l.id) && has(l.allele) && has(l.other_allele) && has_all(l.copies) && has_all(l.total);
    });
    if (found == layouts().end()) {
      throw records_.error(
          "expected the header of plink2 --freq, with ID, REF, ALT and ALT_FREQS, or of another file that the manual "
          "lists");
    }
    layout_ = &*found;
  }

  TextRecords& records() { return records_; }
  std::string_view id() const { return field(layout_->id); }
  std::string_view allele() const { return field(layout_->allele); }
  std::string_view other_allele() const { return field(layout_->other_allele); }

  /// The frequency of allele(), or NaN if nothing was observed.
  double frequency() const {
    double const copies = sum(layout_->copies);
    double const frequency = layout_->total.empty() ? copies : copies / sum(layout_->total);
    if (frequency < 0 || frequency > 1) throw records_.error("the frequency is {:g}; expected 0 to 1", frequency);
    return frequency;
  }

 private:
  std::size_t column_of(char const* name) const {
    auto const is_it = [&](std::string const& heading) { return equal_ignoring_case(heading, name); };
    return std::find_if(header_.begin(), header_.end(), is_it) - header_.begin();
  }

  std::string_view field(char const* name) const { return records_.fields()[column_of(name)]; }

  double sum(std::vector<Layout::Part> const& parts) const {
    double total = 0;
    for (Layout::Part const& part : parts) {
      std::string_view const text = field(part.column);
      if (equal_ignoring_case(text, "na") || equal_ignoring_case(text, "nan") || text == ".") return std::nan("");
      std::optional<double> const number = number_in(text);
      if (!number) throw records_.error("{} is not a number with a decimal point", quoted_text(text));
      total += part.weight * *number;
    }
    return total;
  }

  TextRecords records_;
  std::vector<std::string> header_;
  Layout const* layout_ = nullptr;
};

/// A placeholder matches any allele, since a file has one where it saw no second allele.
bool same_alleles(std::string_view first, std::string_view second, Variant const& variant) {
  auto const same = [&](std::string_view a, std::string_view b) {
    return !is_placeholder(a) && equal_ignoring_case(a, b);
  };
  auto const fits = [&](std::string_view a, std::string_view b) {
    return same(a, b) || is_placeholder(a) || is_placeholder(b);
  };
  return (same(first, variant.counted_allele) && fits(second, variant.other_allele)) ||
         (same(second, variant.other_allele) && fits(first, variant.counted_allele));
}

}  // namespace

FrequencyFile read_frequencies(std::string const& path, VariantTable const& variants) {
  FrequencyTable table(path);
  VariantFinder const finder(variants);
  FrequencyFile file{std::vector<double>(variants.size(), std::nan(""))};
  std::vector<bool> seen(variants.size());
  while (table.records().next()) {
    ++file.lines;
    Index const first = table.id() == "." ? -1 : finder.find(table.id());
    Index matches = 0;
    for (Index v = first; v >= 0; v = finder.next(v)) {
      bool const in_order = same_alleles(table.allele(), table.other_allele(), variants[v]);
      if (!in_order && !same_alleles(table.other_allele(), table.allele(), variants[v])) continue;
      if (++matches > 1 || seen[v]) {
        throw table.records().error("{} occurs twice with these alleles, {}; give each variant its own ID",
                                    quoted_text(table.id()), matches > 1 ? "among the genotypes" : "in this file");
      }
      seen[v] = true;
      if (table.allele().find(',') != std::string_view::npos) continue;
      file.frequencies[v] = in_order ? table.frequency() : 1 - table.frequency();
    }
    if (matches == 0) ++(first < 0 ? file.unknown_ids : file.other_alleles);
  }
  return file;
}

}  // namespace bitkin::io
