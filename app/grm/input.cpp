#include "app/grm/input.hpp"

#include "app/grm/report.hpp"

#include <map>

namespace bitkin::app {
namespace {

/// Each chromosome of --loco keeps up to two files open.
constexpr std::size_t max_chromosomes = 256;

void list_chromosomes(std::string const& prefix, GrmInput& data) {
  std::map<std::string, int> numbers;
  std::vector<int> of_code(data.variants.chromosomes().size(), -1);
  for (Index v = 0; v < data.variants.size(); ++v) {
    int& number = of_code[data.variants.chromosome_of(v)];
    if (number < 0) {
      std::string name = data.chromosomes.numbering.key_of(data.variants[v].chromosome);
      std::replace(name.begin(), name.end(), '/', '_');
      auto const [entry, is_new] = numbers.emplace(name, numbers.size());
      if (is_new) data.prefixes.push_back(fmt::format("{}.loco.{}", prefix, name));
      number = entry->second;
    }
    data.chromosome_of.push_back(number);
  }
  if (numbers.size() < 2) throw InputError("--loco needs at least two chromosomes, and all variants are on one");
  if (numbers.size() > max_chromosomes)
    throw InputError("--loco takes up to {} chromosomes, not {}; choose them with --chr or --autosome", max_chromosomes,
                     numbers.size());
}

}  // namespace

GrmInput read_grm_input(Reporter& reporter, GrmFlags const& flags, int threads, Index memory) {
  GrmInput data{read_input(reporter, flags.input, frequency_rules(flags.method()), threads, {flags.out, memory / 4})};
  if (flags.input.filters.x_only) {
    for (io::Sample const& sample : data.pedigree) data.is_male.push_back(sample.sex == io::Sex::male);
  } else if (flags.method() == GrmMethod::gcta && flags.input.files.format != io::InputFormat::table) {
    note_what_gcta_leaves_out(reporter, data);
  }
  if (flags.is_dominance()) io::use_hard_calls(reporter, data.genotypes, "The dominance matrix");
  if (flags.method() == GrmMethod::king) {
    io::use_hard_calls(reporter, data.genotypes, "KING");
    io::require_defined_kinship(data.genotypes, threads,
                                "use --method gcta or vanraden, with --format sparse for a list of pairs");
  }
  flags.leaves_one_out ? list_chromosomes(flags.out, data)
                       : data.prefixes.push_back(flags.out + (flags.is_dominance() ? ".d" : ""));
  if (flags.input.writes_snplist && flags.batch.part.is_first()) data.snplist = snplist_of(data.variants);
  io::VariantTable const unused = std::move(data.variants);
  data.pedigree = std::vector<io::Sample>();
  return data;
}

}  // namespace bitkin::app
