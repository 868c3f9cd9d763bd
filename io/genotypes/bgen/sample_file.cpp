#include "io/genotypes/bgen/sample_file.hpp"

#include "io/genotypes/samples.hpp"
#include "io/text/records.hpp"

#include <unordered_set>

namespace bitkin::io {

std::vector<Sample> read_sample_file(std::string const& path, std::vector<std::string>& warnings) {
  TextRecords file(path, 1, "an ID");
  if (!file.next()) throw InputError(path + " lists no samples");
  auto const find = [&](std::initializer_list<std::string_view> names) { return column_named(file.fields(), names); };
  bool const has_families = find({"id_2", "iid"}) == 1;
  int const father = find({"father"});
  int const mother = find({"mother"});
  int const sex = find({"sex"});
  if (!file.next() || file.fields()[0] != "0" || (has_families && file.fields()[1] != "0"))
    throw file.error(
        "expected the types of the columns, such as 0 0 0 D, after a header such as ID_1 ID_2 missing sex");

  std::vector<Sample> samples;
  auto const field = [&](int column) {
    return column == no_column || file.fields()[column] == "NA" ? std::string_view() : file.fields()[column];
  };
  while (file.next()) {
    if (static_cast<Index>(samples.size()) == max_samples) throw file.error("the limit is {} samples", max_samples);
    samples.push_back(sample_of(has_families ? file.fields()[0] : "", file.fields()[has_families ? 1 : 0],
                                field(father), field(mother), field(sex)));
  }
  if (samples.empty()) throw InputError(path + " lists no samples");
  warn_of_duplicates(samples, path, warnings);
  return samples;
}

void require_same_samples(std::vector<Sample> const& listed, std::string const& sample_path,
                          std::vector<Sample> const& named, std::string const& bgen_path) {
  if (listed.size() != named.size())
    throw InputError("{} lists {} samples, but {} has {}", sample_path, listed.size(), bgen_path, named.size());
  // The names in a BGEN file may be anonymous. But if most are those of the list, their order must be its order too.
  std::unordered_set<std::string_view> names;
  for (Sample const& sample : named) names.insert(sample.id.individual);
  for (bool const with_family : {false, true}) {
    std::size_t shared = 0;
    std::size_t first = listed.size();
    for (std::size_t s = 0; s < listed.size(); ++s) {
      std::string const name = (with_family ? listed[s].id.family + '_' : "") + listed[s].id.individual;
      shared += names.count(name);
      if (names.count(name) > 0 && name != named[s].id.individual) first = std::min(first, s);
    }
    if (first == listed.size() || 2 * shared <= listed.size()) continue;
    throw InputError(
        "{} lists the samples of {} in another order: number {} is {} and not {}; leave out --sample, or sort it",
        sample_path, bgen_path, first + 1, quoted_text(listed[first].id.name()),
        quoted_text(named[first].id.individual));
  }
}

}  // namespace bitkin::io
