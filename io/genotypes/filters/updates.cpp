#include "io/genotypes/filters/updates.hpp"

#include "io/genotypes/sample_table.hpp"

#include <array>
#include <filesystem>

namespace bitkin::io {

void set_variant_ids(VariantTable& variants, Numbering const& numbering, std::string const& id_template) {
  if (id_template.find('@') == std::string::npos || id_template.find('#') == std::string::npos ||
      has_blank(id_template))
    throw InputError(
        "--set-all-var-ids needs @ for the chromosome, # for the position and no blank, as in '@:#:$r:$a'");
  VariantTable renamed(variants.autosomes());
  for (Index v = 0; v < variants.size(); ++v) {
    Variant own = variants[v];
    auto const [first, second] = std::minmax(own.other_allele, own.counted_allele);
    std::string id;
    for (std::size_t at = 0; at < id_template.size(); ++at) {
      if (char const c = id_template[at]; c != '$') {
        id += c == '@' ? numbering.key_of(own.chromosome) : c == '#' ? std::to_string(own.position) : std::string(1, c);
        continue;
      }
      std::size_t const which = std::string_view("ra12").find(id_template[++at]);
      if (which == std::string_view::npos) throw InputError("--set-all-var-ids: a $ must be followed by r, a, 1 or 2");
      id += std::array{own.other_allele, own.counted_allele, first, second}[which];
    }
    own.id = id;
    if (std::string const why = renamed.add(own); !why.empty()) throw InputError("--set-all-var-ids: " + why);
  }
  variants = std::move(renamed);
}

Index update_sex(std::vector<Sample>& samples, std::string const& path) {
  std::vector<SampleId> ids(samples.size());
  std::transform(samples.begin(), samples.end(), ids.begin(), [](Sample const& sample) { return sample.id; });
  SampleTable const table(path, ids);
  // After its IDs, a .fam has the father, the mother, the sex and the phenotype.
  bool const is_fam = std::filesystem::path(path).extension() == ".fam" && table.num_columns() == 4;
  Index column = is_fam ? 2 : 0;
  for (Index c = 0; c < table.num_columns(); ++c) column = is_heading(table.heading(c), {"sex", "gender"}) ? c : column;
  if (!is_fam && table.num_columns() > 1 && !is_heading(table.heading(column), {"sex", "gender"}))
    throw InputError("{} has {} columns after the IDs; give the right one the heading SEX", path, table.num_columns());
  Index updated = 0;
  for (Index s = 0; s < static_cast<Index>(samples.size()); ++s) {
    if (!table.has(s)) continue;
    std::string_view const text = table.cell(s, column);
    std::optional<double> const number = number_in_cell(text, table.has_decimal_commas());
    samples[s].sex = number == 1 || is_any_of(text, {"m", "male"})     ? Sex::male
                     : number == 2 || is_any_of(text, {"f", "female"}) ? Sex::female
                                                                       : Sex::unknown;
    if (samples[s].sex != Sex::unknown) {
      ++updated;
    } else if (!means_missing(text) && number != 0 && number != -9 && !is_any_of(text, {"u", "unknown"})) {
      throw error_at(path, table.line_of(s), "{} is not a sex; write 1 or M, 2 or F, or NA", quoted_text(text));
    }
  }
  return updated;
}

}  // namespace bitkin::io
