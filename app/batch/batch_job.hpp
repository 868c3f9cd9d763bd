#pragma once

#include "app/batch/batch_flags.hpp"
#include "app/batch/output_claim.hpp"
#include "app/batch/run_log.hpp"
#include "app/batch/supervisor.hpp"
#include "app/cli/reporter.hpp"
#include "io/files/checkpoint.hpp"
#include "io/files/input_file.hpp"

namespace bitkin::app {

/// What a run is going to write.
struct Results {
  /// Every output file except the log.
  std::vector<std::string> paths;
  /// The files that --parallel splits, without a part's suffix.
  std::vector<std::string> split_files;
  /// Whether such files are usually primary data, so that only bitkin's own may be replaced.
  bool are_primary_data = false;
  /// Throws an InputError if writing them would harm other files. No other part starts or ends while it runs.
  std::function<void()> check = [] {};
};

/// A run that writes files, on one or more ranks. It manages the output's lock, the checkpoint and the final
/// commit. Only rank 0 creates, renames and removes files.
class BatchJob {
 public:
  BatchJob();
  ~BatchJob();
  BatchJob(BatchJob const&) = delete;
  BatchJob& operator=(BatchJob const&) = delete;

  Supervisor& supervisor() { return supervisor_; }
  Ranks const& ranks() const { return supervisor_.ranks(); }

  /// Locks the output, and under --resume reads STEM.checkpoint. Collective.
  void open(Reporter& reporter, std::string const& stem, BatchFlags const& flags, CommonFlags const& common);
  bool is_resumed() const { return is_resumed_; }
  std::string const& checkpoint_path() const { return checkpoint_path_; }
  /// Null except on rank 0 of a resumed run.
  io::CheckpointReader* checkpoint() { return checkpoint_ ? &*checkpoint_ : nullptr; }
  InputError refusal(std::string const& why) const { return io::checkpoint_refusal(checkpoint_path_, why); }

  /// Agrees on a randomly drawn seed: the checkpoint's if there is one, or else rank 0's. Collective.
  std::uint64_t common_seed(std::uint64_t drawn);
  /// Checks this run against the checkpoint, the other ranks and existing files. Returns false, which ends the run, if
  /// --resume finds finished results. `settings` may read all genotypes, so it is called only if needed. Collective.
  [[nodiscard]] bool begin(Reporter& reporter, Results results, std::function<io::Settings()> settings);
  /// Computes the settings, which must precede the first snapshot. With several ranks, begin has already done so.
  void describe();
  bool is_described() const { return !settings_.empty(); }

  /// The options for opening an existing partial file.
  io::PartialFileOptions partial_options(std::string const& piece = "") const {
    return {tag_ + piece, true, !flags_.no_sync};
  }
  /// Lets `make` create partial files with the given options, or reopen the checkpoint's. A stop waits for it.
  void make_files(std::vector<std::string> const& paths,
                  std::function<void(io::PartialFileOptions const&)> const& make);

  /// Writes a checkpoint now, for a run whose whole state is in it. `append` adds that state to the file.
  void save_whole(std::string const& progress, std::function<void(io::CheckpointWriter&)> const& append);

  /// Ends the run on all ranks. Rank 0 adds an entry to the log and gives the files their final names.
  void commit(Reporter& reporter, io::OutputFiles& files);

 private:
  io::PartialFileOptions new_partial_options() const { return {tag_, false, !flags_.no_sync}; }
  void claim(Reporter& reporter);
  /// The lock that a part holds while it starts or ends; nullopt if the job is not split.
  std::optional<LockFile> lock_array() const;
  void check_checkpoint(Reporter& reporter);
  bool is_finished() const;
  void check_other_files(Reporter& reporter);
  void protect_primary_data();
  void save(std::string const& progress);
  std::string abandon();

  BatchFlags flags_;
  CommonFlags common_;
  std::string stem_;
  std::string checkpoint_path_;
  std::string log_path_;
  std::string tag_;
  bool is_resumed_ = false;
  bool has_saved_ = false;
  bool seed_is_drawn_ = false;
  Results results_;
  /// The versions of the primary data files that were found to be replaceable.
  std::vector<io::FileVersion> replaceable_;
  std::function<io::Settings()> make_settings_;
  io::Settings settings_;
  std::optional<io::CheckpointReader> checkpoint_;
  /// Held while files are created, renamed or removed.
  std::mutex folder_mutex_;
  std::optional<OutputClaim> claim_;
  Supervisor supervisor_;
};

std::string checkpoint_path_of(std::string const& stem, io::Part part);
std::string log_path_of(std::string const& stem, io::Part part);

/// A checksum that all parts of one array share.
std::string digest_of(io::Settings settings);

}  // namespace bitkin::app
