// A program with one more subcommand, which CONTRIBUTING.md shows as the pattern to follow.

#include "app/cli/input_flags.hpp"

#include <bitkin/core/genotype_subsets.hpp>

#include <CLI/CLI.hpp>

namespace bitkin::app {

Subcommand add_missing(CLI::App& app, BatchJob& /*job*/) {
  auto const input = std::make_shared<InputFlags>();
  CLI::App* const parser = app.add_subcommand("missing", "Count the missing calls of each sample");
  add_input_flags(*parser, *input);
  return {parser, Subcommand::Kind::plain, [input](CommonFlags const& common) {
            Reporter reporter(common);
            FrequencyRules rules;
            rules.are_used = false;
            io::FilteredData const data = read_input(reporter, *input, rules, common.threads);
            std::vector<Index> const missing = count_missing_by_sample(data.genotypes, common.threads);
            for (std::size_t s = 0; s < missing.size(); ++s)
              print(fmt::format("{}\t{}\n", data.samples[s].individual, missing[s]));
          }};
}

}  // namespace bitkin::app

int main(int argc, char** argv) { return bitkin::app::run_program(argc, argv, {bitkin::app::add_missing}); }
