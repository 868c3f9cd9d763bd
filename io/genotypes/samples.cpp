#include "io/genotypes/samples.hpp"

#include "io/text/lines.hpp"

#include <unordered_map>

namespace bitkin::io {

Sample sample_of(std::string_view family, std::string_view individual, std::string_view father, std::string_view mother,
                 std::string_view sex) {
  auto const parent = [](std::string_view field) { return std::string(field == "0" ? "" : field); };
  return {{std::string(family), std::string(individual)},
          parent(father).empty() && parent(mother).empty(),
          is_any_of(sex, {"1", "m", "male"})     ? Sex::male
          : is_any_of(sex, {"2", "f", "female"}) ? Sex::female
                                                 : Sex::unknown,
          parent(father),
          parent(mother)};
}

std::vector<Sample> samples_named(std::vector<std::string> const& names, std::string const& path,
                                  std::vector<std::string>& notes) {
  if (names.empty()) throw InputError(path + " lists no samples");
  if (static_cast<Index>(names.size()) > max_samples)
    throw InputError("{}: the limit is {} samples", path, max_samples);
  std::vector<Sample> samples;
  Index with_spaces = 0;
  std::string first;
  for (std::string const& name : names) {
    std::string id(trimmed(name));
    if (id.empty() || !is_plain_text(id))
      throw InputError("{}: the name of sample {} is empty or not text", path, samples.size() + 1);
    bool const has_space = has_blank(id);
    std::replace_if(id.begin(), id.end(), is_blank, '_');
    if (has_space && with_spaces++ == 0) first = fmt::format("{} is {}", quoted_text(name), quoted_text(id));
    samples.push_back({{"", std::move(id)}});
  }
  if (with_spaces > 0)
    notes.push_back(fmt::format("Spaces became _ in the names of {} samples: {}.", with_spaces, first));
  return samples;
}

void warn_of_duplicates(std::vector<Sample> const& samples, std::string const& path,
                        std::vector<std::string>& warnings) {
  std::unordered_map<std::string, std::size_t> number_of;
  Index repeats = 0;
  std::string first;
  for (std::size_t s = 0; s < samples.size(); ++s) {
    auto const [earlier, is_new] = number_of.emplace(samples[s].id.name(), s);
    if (!is_new && repeats++ == 0)
      first = fmt::format("{} as samples {} and {}", quoted_text(earlier->first), earlier->second + 1, s + 1);
  }
  if (repeats == 0) return;
  warnings.push_back(fmt::format("{} has {} duplicate sample ID{}{}; each keeps its own row in the matrix", path,
                                 repeats, repeats == 1 ? ": " : "s, the first ", first));
}

}  // namespace bitkin::io
