#include <bitkin/core/grm_options.hpp>
#include <bitkin/io/plink_tables.hpp>
#include <bitkin/io/text_records.hpp>

namespace bitkin::io {
namespace {

/// One too many samples may not change the size of the .bed, so a header must never pass for a sample.
bool is_fam_header(std::vector<std::string_view> const& fields) {
  bool const numbered = fields[3] == "3" && fields[4] == "4" && fields[5] == "5";
  return numbered || equal_ignoring_case(fields[1], "iid") || equal_ignoring_case(fields[4], "sex") ||
         equal_ignoring_case(fields[4], "gender") || equal_ignoring_case(fields[4], "v5");
}

}  // namespace

std::vector<Sample> read_fam(std::string const& path, std::vector<std::string>& warnings) {
  TextRecords fam(path, 6, "family, individual, father, mother, sex and phenotype");
  std::vector<Sample> samples;
  std::unordered_map<std::string, Index> line_of;
  Index repeats = 0;
  std::string first_repeat;
  while (fam.next()) {
    std::vector<std::string_view> const& fields = fam.fields();
    if (fam.is_first() && is_fam_header(fields)) continue;
    if (static_cast<Index>(samples.size()) == grm_max_samples)
      throw fam.error("the limit is ", grm_max_samples, " samples");
    if (fields[1] == "0") throw fam.error("the individual ID is 0, which means none; is the family column missing?");
    // A spreadsheet leaves the cell of an unknown parent empty.
    auto const is_nobody = [](std::string_view parent) { return parent == "0" || parent.empty(); };
    bool const is_male =
        fields[4] == "1" || equal_ignoring_case(fields[4], "m") || equal_ignoring_case(fields[4], "male");
    samples.push_back(
        {{std::string(fields[0]), std::string(fields[1])}, is_nobody(fields[2]) && is_nobody(fields[3]), is_male});
    auto const [earlier, is_new] = line_of.emplace(samples.back().id.name(), fam.line_number());
    if (!is_new && repeats++ == 0) {
      first_repeat = concat(quoted_text(earlier->first), " on lines ", earlier->second, " and ", fam.line_number());
    }
  }
  if (samples.empty()) throw InputError(path + " lists no samples");
  if (repeats > 0) {
    warnings.push_back(concat(path, " has ", repeats, " duplicate sample ID", repeats == 1 ? ": " : "s, the first ",
                              first_repeat, "; every line keeps its own row in the matrix"));
  }
  return samples;
}

Index read_bim(std::string const& path, VariantTable& variants) {
  TextRecords bim(path, 5, "chromosome, ID, centimorgans (optional), position and two alleles");
  Index const before = variants.size();
  while (bim.next()) {
    std::vector<std::string_view> const& fields = bim.fields();
    std::size_t const count = fields.size();
    if (count > 6) throw bim.error("found ", count, " fields; a .bim has six, or five");
    std::optional<double> const position = number_in(fields[count - 3]);
    if (!position) {
      throw bim.error("the position ", quoted_text(fields[count - 3]), " is not a number",
                      bim.is_first() ? "; if this is a header, remove it" : "");
    }
    for (std::string_view const allele : {fields[count - 2], fields[count - 1]}) {
      if (has_blank(allele)) throw bim.error("the allele ", quoted_text(allele), " has a space or tab in it");
    }
    std::string const why = variants.add({fields[0], fields[1], fields[count - 2], fields[count - 1], *position < 0});
    if (!why.empty()) throw bim.error(why);
  }
  if (variants.size() == before) throw InputError(path + " lists no variants");
  return variants.size() - before;
}

}  // namespace bitkin::io
