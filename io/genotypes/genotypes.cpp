#include "io/genotypes/plink/file_set.hpp"
#include "io/genotypes/reading.hpp"
#include "io/text/lines.hpp"

namespace bitkin::io {
namespace {

bool names_file_sets(InputFormat format) {
  return format == InputFormat::bed || format == InputFormat::pgen || format == InputFormat::file_sets;
}

void check_input(Input const& input) {
  bool const takes_one =
      input.format == InputFormat::file_sets || input.format == InputFormat::ped || input.format == InputFormat::table;
  if (input.paths.empty() || (takes_one && input.paths.size() > 1))
    throw InputError("the input names {} files; expected {}", input.paths.size(), takes_one ? "one" : "one or more");
  if (double const threshold = input.hard_call_threshold.value_or(0); !(threshold >= 0 && threshold < 0.5))
    throw InputError("--hard-call-threshold is {:g}; expected at least 0 and less than 0.5", threshold);
}

}  // namespace

std::filesystem::path without_compression(std::string const& path) {
  std::filesystem::path name(path);
  return is_any_of(name.extension().string(), {".gz", ".bgz", ".zst"}) ? name.replace_extension() : name;
}

std::vector<std::string> files_of(Input const& input) {
  std::vector<std::string> files;
  if (input.format != InputFormat::bed && input.format != InputFormat::pgen) files = input.paths;
  files.push_back(input.format == InputFormat::ped ? map_path_of(input) : input.companion);
  // A list is not read here, since it may be a pipe.
  if (!names_file_sets(input.format) || input.format == InputFormat::file_sets) return files;
  for (FileSet const& set : file_sets_of(input)) files.insert(files.end(), {set.genotypes, set.variants, set.samples});
  return files;
}

Input input_named(std::string const& path, int autosomes) {
  std::filesystem::path name = without_compression(path);
  std::string const extension = name.extension().string();
  std::string const stem = name.replace_extension().string();
  std::error_code ignored;
  auto const input = [&](InputFormat format, std::string const& own, std::string const& companion = "") {
    return Input{format, {own}, companion, autosomes};
  };
  if (is_any_of(extension, {".vcf", ".bcf"})) return input(InputFormat::vcf, path);
  if (extension == ".bed") return input(InputFormat::bed, stem);
  // A prefix may itself end in something like .raw.
  if (std::filesystem::exists(path + ".bed", ignored)) return input(InputFormat::bed, path);
  if (has_only_pgen(path)) return input(InputFormat::pgen, path);
  if (extension == ".pgen") return input(InputFormat::pgen, stem);
  if (is_any_of(extension, {".bgen"}))
    return input(InputFormat::bgen, path, std::filesystem::exists(stem + ".sample", ignored) ? stem + ".sample" : "");
  if (is_any_of(extension, {".ped"})) return input(InputFormat::ped, path);
  return input(is_any_of(extension, {".raw", ".traw", ".csv", ".tsv", ".txt"}) ? InputFormat::table : InputFormat::bed,
               path);
}

Dataset open_genotypes(Input const& input, int threads, Scratch const& scratch) {
  check_input(input);
  auto* const read = names_file_sets(input.format)       ? read_file_sets
                     : input.format == InputFormat::ped  ? read_ped
                     : input.format == InputFormat::vcf  ? read_vcfs
                     : input.format == InputFormat::bgen ? read_bgens
                                                         : read_table;
  Dataset data = read({input, threads, scratch});
  if (input.hard_calls) data.genotypes.read_dosages = nullptr;
  return data;
}

FilteredData read_genotypes(std::string const& path, Filters const& filters, int autosomes) {
  return apply_filters(open_genotypes(input_named(path, autosomes)), filters);
}

}  // namespace bitkin::io
