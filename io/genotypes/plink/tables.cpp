#include "io/genotypes/plink/tables.hpp"

#include <cmath>

namespace bitkin::io {
namespace {

/// An extra sample may not change the size of the .bed, so a header must never be mistaken for a sample.
bool is_fam_header(std::vector<std::string_view> const& fields) {
  bool const numbered = fields[3] == "3" && fields[4] == "4" && fields[5] == "5";
  return numbered || equal_ignoring_case(fields[1], "iid") || is_any_of(fields[4], {"sex", "gender", "v5"});
}

}  // namespace

bool is_bim_header(std::vector<std::string_view> const& fields) {
  // pandas numbers the columns.
  if (fields[0] == "0" && fields[1] == "1" && fields[2] == "2" && fields[3] == "3" && fields[4] == "4") return true;
  return std::none_of(fields.begin(), fields.end(), [](std::string_view field) { return number_in(field); });
}

BimColumns bim_columns(std::vector<std::string_view> const& first) {
  auto const find = [&](std::initializer_list<std::string_view> names) { return column_named(first, names); };
  BimColumns const named{find({"#chrom", "chrom", "#chr", "chr", "chromosome"}),
                         find({"id", "snp", "rsid", "marker", "name", "variant", "snp_id", "snp.name"}),
                         find({"cm", "centimorgans", "genetic.dist"}),
                         find({"pos", "bp", "position"}),
                         find({"a1", "alt", "allele1", "allele_1", "allele.1"}),
                         find({"a2", "ref", "allele2", "allele_2", "allele.2"})};
  if (std::min({named.chromosome, named.id, named.position, named.counted_allele, named.other_allele}) != no_column)
    return named;
  return first.size() == 5 ? BimColumns{0, 1, no_column, 2, 3, 4} : BimColumns{0, 1, 2, 3, 4, 5};
}

std::vector<Sample> read_fam(std::string const& path, std::vector<std::string>& warnings) {
  TextRecords fam(path, 6, "family, individual, father, mother, sex and phenotype");
  std::vector<Sample> samples;
  std::unordered_map<std::string, Index> line_of;
  Index repeats = 0;
  std::string first_repeat;
  while (fam.next()) {
    std::vector<std::string_view> const& fields = fam.fields();
    if (fam.is_first() && is_fam_header(fields)) continue;
    if (static_cast<Index>(samples.size()) == max_samples) throw fam.error("the limit is {} samples", max_samples);
    if (fields[1] == "0") throw fam.error("the individual ID is 0, which means none; is the family column missing?");
    // A spreadsheet leaves the cell of an unknown parent empty.
    auto const parent_in = [](std::string_view field) { return std::string(field == "0" ? "" : field); };
    std::string const father = parent_in(fields[2]);
    std::string const mother = parent_in(fields[3]);
    Sex const sex = is_any_of(fields[4], {"1", "m", "male"})     ? Sex::male
                    : is_any_of(fields[4], {"2", "f", "female"}) ? Sex::female
                                                                 : Sex::unknown;
    samples.push_back(
        {{std::string(fields[0]), std::string(fields[1])}, father.empty() && mother.empty(), sex, father, mother});
    auto const [earlier, is_new] = line_of.emplace(samples.back().id.name(), fam.line_number());
    if (!is_new && repeats++ == 0) {
      first_repeat =
          fmt::format("{} on lines {} and {}", quoted_text(earlier->first), earlier->second, fam.line_number());
    }
  }
  if (samples.empty()) throw InputError(path + " lists no samples");
  if (repeats > 0) {
    warnings.push_back(fmt::format("{} has {} duplicate sample ID{}{}; every line keeps its own row in the matrix",
                                   path, repeats, repeats == 1 ? ": " : "s, the first ", first_repeat));
  }
  return samples;
}

Index read_bim(std::string const& path, VariantTable& variants) {
  TextRecords bim(path, 5, "chromosome, ID, centimorgans (optional), position and two alleles");
  Index const before = variants.size();
  if (before == 0) variants.reserve(bim.size().value_or(0));
  BimColumns columns;
  while (bim.next()) {
    std::vector<std::string_view> const& fields = bim.fields();
    if (bim.is_first()) {
      variants.read_species(bim.metadata());
      columns = bim_columns(fields);
      if (is_bim_header(fields)) continue;
    }
    std::optional<double> const position = number_in(fields[columns.position]);
    if (!position || std::abs(*position) > 1e18)
      throw bim.error("the position {} is not a number", quoted_text(fields[columns.position]));
    Variant const variant{fields[columns.chromosome], fields[columns.id], fields[columns.counted_allele],
                          fields[columns.other_allele], *position < 0 ? -1 : static_cast<Index>(*position)};
    for (std::string_view const text : {variant.id, variant.counted_allele, variant.other_allele}) {
      if (!bim.has_plain_words() && (text.empty() || has_blank(text)))
        throw bim.error("the ID or allele {} is empty or has a space or tab in it", quoted_text(text));
    }
    // With extra columns, row names or a space in an ID would put the position in the first allele's place.
    if (fields.size() > 6 && variant.counted_allele.size() > 1 && is_digits(variant.counted_allele)) {
      throw bim.error("the allele {} is a number; is there a column of row names, or a space in an ID?",
                      quoted_text(variant.counted_allele));
    }
    if (std::string const why = variants.add(variant); !why.empty()) throw bim.error("{}", why);
  }
  if (variants.size() == before) throw InputError(path + " lists no variants");
  return variants.size() - before;
}

}  // namespace bitkin::io
