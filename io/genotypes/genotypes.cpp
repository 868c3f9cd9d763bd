#include "io/text/lines.hpp"

#include <bitkin/io/genotypes.hpp>

#include <filesystem>

namespace bitkin::io {

FilteredData read_genotypes(std::string const& path, Filters const& filters, int autosomes) {
  std::filesystem::path name(path);
  if (is_any_of(name.extension().string(), {".gz", ".bgz"})) name.replace_extension();
  if (is_any_of(name.extension().string(), {".vcf", ".bcf"})) return apply_filters(open_vcf(path, autosomes), filters);
  bool const names_the_bed = std::filesystem::path(path).extension() == ".bed";
  return apply_filters(open_plink({names_the_bed ? name.replace_extension().string() : path}, autosomes), filters);
}

}  // namespace bitkin::io
