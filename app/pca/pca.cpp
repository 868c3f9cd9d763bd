#include "app/batch/analysis.hpp"
#include "app/cli/flag_group.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "io/checks/examples.hpp"
#include "io/genotypes/sample_table.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/pca_files.hpp>
#include <bitkin/io/stored_grm.hpp>

#include <cmath>

namespace bitkin::app {
namespace {

struct PcaFlags : AnalysisFlags {
  /// 0 for the default.
  Index components = 0;
  std::string groups;
  std::string reference;
};

/// Empty without a file.
std::vector<std::string> read_groups(Reporter& reporter, std::string const& path,
                                     std::vector<io::SampleId> const& samples) {
  if (path.empty()) return {};
  io::SampleTable const table(path, samples);
  std::vector<std::string> groups(samples.size());
  for (Index s = 0; s < static_cast<Index>(samples.size()); ++s) {
    if (table.has(s) && !io::means_missing(table.cell(s, 0))) groups[s] = table.cell(s, 0);
  }
  if (table.num_columns() > 1) {
    reporter.note("--groups: using the first of the {} columns after the IDs{}.", table.num_columns(),
                  table.heading(0).empty() ? "" : ", " + io::quoted_text(table.heading(0)));
  }
  if (auto const lacking = std::count(groups.begin(), groups.end(), ""); lacking > 0)
    reporter.note("--groups: {} of the {} samples have no group in {}, and are grey.", lacking, samples.size(), path);
  return groups;
}

class PcaCommand {
 public:
  PcaCommand(BatchJob& job, PcaFlags const& flags, CommonFlags const& common)
      : flags_(flags),
        threads_(common.threads),
        reporter_(common),
        analysis_(job, reporter_, flags, common, extensions(), inputs()) {}

  void run() {
    !flags_.reference.empty()       ? project_samples()
    : flags_.input.matrices.empty() ? decompose_genotypes()
                                    : decompose_matrix();
    analysis_.commit({".eigenval", ".loadings", ".pca.svg"});
  }

 private:
  std::vector<std::string> extensions() const {
    if (!flags_.reference.empty()) return {".eigenvec"};
    if (!flags_.input.matrices.empty()) return {".eigenvec", ".eigenval", ".pca.svg"};
    return {".eigenvec", ".eigenval", ".loadings", ".pca.svg"};
  }

  std::vector<std::string> inputs() const {
    if (flags_.reference.empty()) return {flags_.groups};
    return {flags_.reference + ".loadings", flags_.reference + ".eigenvec"};
  }

  PcaOptions options_within(DeviceOptions const& limits) {
    PcaOptions options;
    static_cast<DeviceOptions&>(options) = limits;
    if (flags_.components > 0) options.components = flags_.components;
    options.share = analysis_.share();
    options.progress = [this](double share) { reporter_.progress(share); };
    return options;
  }

  void decompose_genotypes() {
    analysis_.choose_device();
    io::FilteredData data = analysis_.read({false, true, FrequencyRules::OnUnseenAllele::warn, "pca"});
    io::Indices kept = io::variants_for_pca(reporter_, data.genotypes, threads_);
    data.variants.keep(kept);
    data.genotypes = with_variants(data.genotypes, std::move(kept));
    std::vector<std::string> const groups = read_groups(reporter_, flags_.groups, data.samples);
    PcaResult result;
    analysis_.within_memory([&](DeviceOptions const& limits) {
      PcaOptions options = options_within(limits);
      // Rank 0 collects all loadings.
      if (options.share.sum)
        options.host_memory = max(options.host_memory - 8 * data.variants.size() * (options.components + 2), 1);
      result = pca(default_space(), analysis_.own_part(data.genotypes), options);
    });
    result.frequencies = analysis_.joined_parts(std::move(result.frequencies), data.variants.size(), 1);
    result.loadings = analysis_.joined_parts(std::move(result.loadings), data.variants.size(), result.components);
    reporter_.end_stage("computing");
    if (!analysis_.is_first()) return;

    reporter_.note("Computed {}.", describe_plan(result.plan));
    if (Index const others = data.variants.size() - result.polymorphic_variants; others > 0)
      reporter_.note("{} variants are monomorphic or have no calls, and were left out.", others);
    if (result.missing_calls > 0) {
      reporter_.note("{} missing calls ({:.3g}%) were taken as their variant's mean.", result.missing_calls,
                     100 * static_cast<double>(result.missing_calls) /
                         static_cast<double>(data.variants.size() * result.num_samples));
    }
    io::write_loadings(analysis_.file(".loadings"), data.variants, result, threads_);
    write_components(result, data.samples, groups);
  }

  void decompose_matrix() {
    io::StoredGrm const stored(flags_.input.matrices.front());
    reporter_.note("Read {} samples from {}.grm.id.", stored.samples().size(), flags_.input.matrices.front());
    io::Indices const kept = filter_samples(reporter_, flags_.input.filters, stored.samples());
    std::vector<io::SampleId> samples;
    for (Index const s : kept) samples.push_back(stored.samples()[s]);
    std::vector<std::string> const groups = read_groups(reporter_, flags_.groups, samples);
    analysis_.begin();
    analysis_.within_memory([&](DeviceOptions const& limits) {
      if (!analysis_.is_first()) return;
      PcaOptions options = options_within(limits);
      options.share = {};
      auto const count = static_cast<Index>(kept.size());
      Index const matrix_bytes = triangle_size(count) * Index{sizeof(float)};
      Index const needed = matrix_bytes + pca_memory(count, options.components);
      if (needed > limits.host_memory)
        throw MemoryError("the matrix and its solver", false, static_cast<double>(needed), limits.host_memory);
      options.host_memory -= matrix_bytes;
      PcaResult const result = pca_of_matrix(stored.read(kept, threads_).data(), count, options);
      reporter_.end_stage("computing");
      write_components(result, samples, groups);
    });
  }

  void write_components(PcaResult const& result, std::vector<io::SampleId> const& samples,
                        std::vector<std::string> const& groups) {
    io::report_pca(reporter_, result, samples);
    io::write_eigenvec(analysis_.file(".eigenvec"), samples, result, threads_);
    io::write_eigenval(analysis_.file(".eigenval"), result.eigenvalues);
    analysis_.file(".pca.svg").append(io::pca_picture(result, groups));
  }

  void project_samples() {
    analysis_.choose_device();
    std::string const path = flags_.reference + ".loadings";
    io::Loadings const reference = io::read_loadings(path, flags_.components);
    io::FilteredData const data = analysis_.read({false, false});
    Index const known = reference.variants.size();
    Index const for_any = min(1000, known / 20);
    Index const fewest = max(for_any, min(10 * reference.model.components, ceil_div(known, 2)));
    io::MatchedVariants const matched =
        io::match_and_report(reporter_, data, reference.variants, reference.model.frequencies, path,
                             {fewest, 0.5, fewest > for_any ? ". Fewer --pcs need fewer variants" : ""}, threads_);
    GenotypeSource const genotypes = with_variants(data.genotypes, matched.variants);
    Range const own = analysis_.own_part(genotypes.num_variants);
    PcaProjection result;
    analysis_.within_memory([&](DeviceOptions const& limits) {
      result =
          project(default_space(), analysis_.own_part(genotypes), reference.model,
                  {matched.matches.begin() + own.begin, matched.matches.begin() + own.end}, options_within(limits));
    });
    reporter_.end_stage("computing");
    if (!analysis_.is_first()) return;

    reporter_.note("Projected onto {} components {}.", reference.model.components, describe_plan(result.plan));
    std::vector<Index> unplaced;
    for (Index s = 0; s < result.num_samples; ++s) {
      if (result.calls[s] >= fewest / 2 && !std::isnan(result.coordinate(s, 0))) continue;
      unplaced.push_back(s);
      for (Index c = 0; c < reference.model.components; ++c)
        result.coordinates[c * result.num_samples + s] = std::nan("");
    }
    if (static_cast<Index>(unplaced.size()) == result.num_samples)
      throw InputError("no sample has enough calls at the variants of {} to be placed on its {} components", path,
                       reference.model.components);
    if (!unplaced.empty())
      reporter_.warn("these samples have too few calls to be placed, and have NA: {}",
                     io::some_names(data.samples, unplaced));
    io::write_eigenvec(analysis_.file(".eigenvec"), data.samples, result, threads_);
  }

  PcaFlags const& flags_;
  int threads_;
  Reporter reporter_;
  Analysis analysis_;
};

}  // namespace

Subcommand add_pca(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<PcaFlags>();
  CLI::App* const parser = app.add_subcommand("pca", "Compute principal components, or place new samples on them");
  add_input_flags(*parser, flags->input, 1);
  FlagGroup const group{*parser, "Result"};
  group.add_output_prefix(flags->out, "Write PREFIX.eigenvec, .eigenval, .loadings, .pca.svg and .log");
  group.add_count("--pcs", "K", flags->components, 1, max_components, "The number of components [10, or all of REF's]");
  CLI::Option* const groups =
      group.add("--groups", "FILE", flags->groups, "Colour the picture by the first column after the IDs")
          ->check(check_file_name);
  group.add("--project", "REF", flags->reference, "Place the samples on the components of REF.loadings")
      ->check(prefix_check({".eigenvec", ".loadings"}))
      ->excludes(groups, parser->get_option("--grm"));
  add_resource_flags(*parser, *flags);
  parser->footer(
      "Examples:\n  bitkin pca --vcf cohort.vcf.gz --maf 0.01 --groups populations.csv --out cohort\n"
      "  bitkin pca --pfile new_samples --project cohort --out placed\n"
      "  bitkin pca --grm cohort --pcs 20 --out from_matrix\n"
      "  mpirun -n 4 --bind-to none bitkin pca --bfile biobank --pcs 20 --out biobank");
  return {parser, Subcommand::Kind::batch_job_with_mpi, [&job, flags](CommonFlags const& common) {
            if (!flags->input.matrices.empty() &&
                (flags->device.options(common).device == GrmDevice::gpu || flags->device.kernel_name != "auto"))
              throw InputError("a stored matrix is decomposed on the CPU; leave out --device and --kernel");
            PcaCommand(job, *flags, common).run();
          }};
}

}  // namespace bitkin::app
