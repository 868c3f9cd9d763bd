#include "io/genotypes/plink/tables.hpp"

#include "io/genotypes/samples.hpp"

#include <cmath>

namespace bitkin::io {
namespace {

struct SampleColumns {
  int family = 0;
  int individual = 1;
  int father = 2;
  int mother = 3;
  int sex = 4;
};

/// Reads the records from the current one on.
std::vector<Sample> read_samples(TextRecords& file, bool has_record, SampleColumns const& columns,
                                 std::vector<std::string>& warnings) {
  std::vector<Sample> samples;
  auto const field = [&](int column) { return column == no_column ? std::string_view() : file.fields()[column]; };
  for (; has_record; has_record = file.next()) {
    if (static_cast<Index>(samples.size()) == max_samples) throw file.error("the limit is {} samples", max_samples);
    if (field(columns.individual) == "0")
      throw file.error("the individual ID is 0, which means none; is the family column missing?");
    samples.push_back(sample_of(field(columns.family), field(columns.individual), field(columns.father),
                                field(columns.mother), field(columns.sex)));
  }
  if (samples.empty()) throw InputError(file.path() + " lists no samples");
  warn_of_duplicates(samples, file.path(), warnings);
  return samples;
}

}  // namespace

// An extra sample may not change the size of the .bed, so a header must never be mistaken for a sample.
bool is_fam_header(std::vector<std::string_view> const& fields) {
  bool const numbered = fields[3] == "3" && fields[4] == "4" && fields[5] == "5";
  return numbered || equal_ignoring_case(fields[1], "iid") || is_any_of(fields[4], {"sex", "gender", "v5"});
}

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
  bool const has_record = fam.next() && (!is_fam_header(fam.fields()) || fam.next());
  return read_samples(fam, has_record, {}, warnings);
}

std::vector<Sample> read_psam(std::string const& path, std::vector<std::string>& warnings) {
  TextRecords psam(path, 1, "an ID");
  if (!psam.next()) throw InputError(path + " lists no samples");
  auto const find = [&](std::initializer_list<std::string_view> names) { return column_named(psam.fields(), names); };
  SampleColumns const columns{find({"#fid", "fid", "x.fid"}), find({"#iid", "iid", "x.iid"}), find({"pat"}),
                              find({"mat"}), find({"sex"})};
  if (columns.individual == no_column && psam.fields().size() >= 6)
    return read_samples(psam, !is_fam_header(psam.fields()) || psam.next(), {}, warnings);
  if (columns.individual == no_column || columns.individual > 1 || columns.family > 1)
    throw psam.error("expected a header that begins with #FID IID or #IID, or the six columns of a .fam");
  psam.allow_spaces();
  return read_samples(psam, psam.next(), columns, warnings);
}

Index position_in(std::string_view field, TextLines const& lines) {
  std::optional<double> const position = number_in(field);
  if (!position || std::abs(*position) > 1e18) throw lines.error("the position {} is not a number", quoted_text(field));
  return *position < 0 ? -1 : static_cast<Index>(*position);
}

std::vector<double> read_centimorgans(std::string const& path) {
  TextRecords pvar(path, 5, "chromosome, position, ID and two alleles");
  pvar.allow_spaces();
  std::vector<double> centimorgans;
  BimColumns columns;
  while (pvar.next()) {
    std::vector<std::string_view> const& fields = pvar.fields();
    if (pvar.is_first()) columns = bim_columns(fields);
    if (columns.centimorgans == no_column) return {};
    if ((pvar.is_first() && is_bim_header(fields)) ||
        fields[columns.counted_allele].find(',') != std::string_view::npos)
      continue;
    std::optional<double> const value = number_in(fields[columns.centimorgans]);
    if (!value || !(std::abs(*value) < 1e9))
      throw pvar.error("{} is not a position in centimorgans", quoted_text(fields[columns.centimorgans]));
    centimorgans.push_back(*value);
  }
  return centimorgans;
}

Index read_bim(std::string const& path, VariantTable& variants, Indices* multiallelic) {
  TextRecords bim(path, 5, "chromosome, ID, centimorgans (optional), position and two alleles");
  if (multiallelic != nullptr) bim.allow_spaces();
  Index records = 0;
  if (variants.size() == 0) variants.reserve(bim.size().value_or(0));
  BimColumns columns;
  while (bim.next()) {
    std::vector<std::string_view> const& fields = bim.fields();
    if (bim.is_first()) {
      variants.read_species(bim.metadata());
      columns = bim_columns(fields);
      if (is_bim_header(fields)) continue;
    }
    Variant const variant{fields[columns.chromosome], fields[columns.id], fields[columns.counted_allele],
                          fields[columns.other_allele], position_in(fields[columns.position], bim)};
    for (std::string_view const text : {variant.id, variant.counted_allele, variant.other_allele}) {
      if (!bim.has_plain_words() && (text.empty() || has_blank(text)))
        throw bim.error("the ID or allele {} is empty or has a space or tab in it", quoted_text(text));
    }
    // With extra columns, row names or a space in an ID would put the position in the first allele's place.
    if (fields.size() > 6 && variant.counted_allele.size() > 1 && is_digits(variant.counted_allele)) {
      throw bim.error("the allele {} is a number; is there a column of row names, or a space in an ID?",
                      quoted_text(variant.counted_allele));
    }
    if (records++ == max_variants) throw bim.error("the limit is {} variants", max_variants);
    if (multiallelic != nullptr && std::count(variant.counted_allele.begin(), variant.counted_allele.end(), ',') > 0) {
      multiallelic->push_back(static_cast<std::int32_t>(records - 1));
    } else if (std::string const why = variants.add(variant); !why.empty()) {
      throw bim.error("{}", why);
    }
  }
  if (records == 0) throw InputError(path + " lists no variants");
  return records;
}

}  // namespace bitkin::io
