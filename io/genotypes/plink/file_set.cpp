#include "io/genotypes/plink/file_set.hpp"

#include "io/text/lines.hpp"

#include <filesystem>
#include <unordered_set>

namespace bitkin::io {
namespace {

bool exists(std::string const& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

FileSet bed_set(std::string const& prefix) { return {prefix + ".bed", prefix + ".bim", prefix + ".fam"}; }

FileSet pgen_set(std::string const& prefix, bool vzs) {
  bool const is_compressed = vzs || (!exists(prefix + ".pvar") && exists(prefix + ".pvar.zst"));
  FileSet const set{prefix + ".pgen", prefix + (is_compressed ? ".pvar.zst" : ".pvar"), prefix + ".psam", true};
  // plink2's --make-bpgen writes the tables of a .bed.
  bool const has_old_tables = !exists(set.variants) && !exists(set.samples) && exists(prefix + ".fam");
  return has_old_tables ? FileSet{set.genotypes, prefix + ".bim", prefix + ".fam", true} : set;
}

std::vector<FileSet> read_list(std::string const& path) {
  TextLines lines(path);
  std::vector<FileSet> sets;
  std::unordered_set<std::string> seen;
  while (std::optional<std::string_view> const line = lines.next_line()) {
    std::string prefix(unquoted(*line));
    if (starts_with(prefix, "#")) continue;
    bool is_pgen = has_only_pgen(prefix);
    // Accept the output of `ls *.bed` or `ls *.pgen`.
    std::string const extension = std::filesystem::path(prefix).extension().string();
    if (!is_pgen && !exists(prefix + ".fam") && (extension == ".bed" || extension == ".pgen")) {
      prefix.resize(prefix.rfind('.'));
      is_pgen = extension == ".pgen";
    }
    FileSet const& set = sets.emplace_back(is_pgen ? pgen_set(prefix, false) : bed_set(prefix));
    if (!exists(set.samples))
      throw lines.error("there is no {}; a line is one prefix, relative to the current folder",
                        quoted_text(set.samples));
    if (std::error_code ignored;
        !seen.insert(std::filesystem::weakly_canonical(set.genotypes, ignored).string()).second)
      throw lines.error("{} is listed twice", quoted_text(prefix));
  }
  if (sets.empty()) throw InputError(path + " lists no file sets");
  return sets;
}

}  // namespace

bool has_only_pgen(std::string const& prefix) { return !exists(prefix + ".bed") && exists(prefix + ".pgen"); }

std::vector<FileSet> file_sets_of(Input const& input) {
  if (input.format == InputFormat::file_sets) return read_list(input.paths.front());
  std::vector<FileSet> sets;
  sets.reserve(input.paths.size());
  for (std::string const& prefix : input.paths)
    sets.push_back(input.format == InputFormat::pgen ? pgen_set(prefix, input.vzs) : bed_set(prefix));
  return sets;
}

}  // namespace bitkin::io
