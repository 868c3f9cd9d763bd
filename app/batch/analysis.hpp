#pragma once

#include "app/batch/batch_job.hpp"
#include "app/cli/device_flags.hpp"
#include "app/cli/input_flags.hpp"

#include <bitkin/worklets/genotype/variant_share.hpp>
#include <bitkin/worklets/product/types.hpp>

#include <future>
#include <map>

namespace bitkin::app {

/// The flags of a subcommand that analyses genotypes and has no checkpoints.
struct AnalysisFlags {
  InputFlags input;
  DeviceFlags device;
  std::string out;
  bool no_sync = false;
};

/// Adds those for memory, the kernel and MPI.
void add_resource_flags(CLI::App& parser, AnalysisFlags& flags);

/// A run of such a subcommand. The ranks share the variants, and rank 0 writes the files.
class Analysis {
 public:
  /// Locks the output. Each file's name is the prefix and one of `extensions`, and must be none of `inputs` or of the
  /// input flags' files.
  Analysis(BatchJob& job, Reporter& reporter, AnalysisFlags const& flags, CommonFlags const& common,
           std::vector<std::string> extensions, std::vector<std::string> inputs);

  bool is_first() const { return job_.ranks().is_first(); }

  /// Chooses the device, and starts a GPU while the input is read.
  void choose_device();

  /// Reads the input, checks that all ranks have the same, and creates the files. Collective.
  io::FilteredData read(FrequencyRules const& rules);
  /// The same for a run without genotypes.
  void begin(io::Settings const& settings = {});

  /// This rank's share of the variants.
  Range own_part(Index variants) const;
  GenotypeSource own_part(GenotypeSource const& genotypes) const;
  VariantShare share() const;
  /// Joins the ranks' parts of a column-major array with a row for each variant. Only rank 0 gets the result.
  std::vector<double> joined_parts(std::vector<double> own, Index variants, Index columns) const;

  /// Calls compute(options) with the memory that is left, and words a MemoryError for the command's flags. Collective.
  void within_memory(std::function<void(DeviceOptions const&)> const& compute, char const* advice = "");

  /// For rank 0.
  io::OutputFile& file(std::string const& extension) { return *by_extension_.at(extension); }
  /// `related` are the extensions of files that other runs write beside these. It warns of any that stay.
  void commit(std::vector<std::string> const& related = {});

 private:
  BatchJob& job_;
  Reporter& reporter_;
  AnalysisFlags const& flags_;
  DeviceOptions options_;
  std::vector<std::string> extensions_;
  DeviceChoice device_;
  std::future<void> context_;
  io::OutputFiles files_;
  std::map<std::string, io::OutputFile*> by_extension_;
};

/// Such as "on GPU 0 (NVIDIA H200) with tensor cores".
std::string describe_plan(ProductPlan const& plan);

}  // namespace bitkin::app
