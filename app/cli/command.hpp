#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace bitkin::app {

class BatchJob;

/// The flags of every subcommand.
struct CommonFlags {
  /// auto, cpu, gpu or an index.
  std::string device = "auto";
  int threads = 0;
  bool quiet = false;
  bool force = false;
  /// As typed, for the log.
  std::string command_line;
  /// The rank within this node; -1 without MPI.
  int local_rank = -1;
  /// Set on all ranks but rank 0, which prints for the whole job.
  bool is_silent = false;

  /// The index given to --device, or -1.
  int gpu() const { return device.find_first_not_of("0123456789") == std::string::npos ? std::stoi(device) : -1; }
  /// For AnySpace::named.
  std::string space_name() const { return gpu() >= 0 ? "gpu" : device; }
};

/// For integer flags, which CLI11 would otherwise read as octal.
inline std::string without_leading_zeros(std::string number) {
  while (number.size() > 1 && number[0] == '0') number.erase(0, 1);
  return number;
}

struct Subcommand {
  /// A batch job has a Supervisor, and so can be stopped with a checkpoint.
  enum class Kind { plain, batch_job, batch_job_with_mpi };

  CLI::App* parser;
  Kind kind;
  /// Called while Kokkos is initialized.
  std::function<void(CommonFlags const&)> run;
};

/// Declares a subcommand and its flags.
using AddSubcommand = Subcommand (*)(CLI::App& app, BatchJob& job);

/// Parses the arguments, runs one of the subcommands, and reports any error.
int run_program(int argc, char** argv, std::vector<AddSubcommand> const& subcommands);

Subcommand add_grm(CLI::App& app, BatchJob& job);
Subcommand add_pca(CLI::App& app, BatchJob& job);
Subcommand add_reml(CLI::App& app, BatchJob& job);
Subcommand add_predict(CLI::App& app, BatchJob& job);
Subcommand add_ld(CLI::App& app, BatchJob& job);
Subcommand add_unrelated(CLI::App& app, BatchJob& job);
Subcommand add_spmv(CLI::App& app, BatchJob& job);
Subcommand add_drift(CLI::App& app, BatchJob& job);
Subcommand add_simulate(CLI::App& app, BatchJob& job);
Subcommand add_info(CLI::App& app, BatchJob& job);

}  // namespace bitkin::app
