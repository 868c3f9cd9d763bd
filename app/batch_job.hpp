#pragma once

#include "batch_flags.hpp"
#include "output_claim.hpp"
#include "reporter.hpp"
#include "supervisor.hpp"

#include <bitkin/io/checkpoint.hpp>

namespace bitkin::app {

/// A run of grm, drift or simulate on one rank or several: its hold on the output, its checkpoint and its end. Only the
/// first rank makes, renames and removes files.
class BatchJob {
 public:
  BatchJob();

  Supervisor& supervisor() { return supervisor_; }
  Ranks const& ranks() const { return supervisor_.ranks(); }

  /// Claims the output, and under --resume reads STEM.checkpoint. All ranks call it.
  void open(Reporter& reporter, std::string const& stem, BatchFlags const& flags);
  bool is_resumed() const { return is_resumed_; }
  std::string const& checkpoint_path() const { return checkpoint_path_; }
  /// On the first rank of a resumed run, else null.
  io::CheckpointReader* checkpoint() { return checkpoint_ ? &*checkpoint_ : nullptr; }
  InputError refusal(std::string const& why) const { return io::checkpoint_refusal(checkpoint_path_, why); }

  /// For a seed that was drawn: that of the checkpoint, or else of the first rank. All ranks call it.
  std::uint64_t common_seed(std::uint64_t drawn);
  /// Refuses a checkpoint or a rank with other settings. All ranks call it. It must come before the first mark.
  void describe(io::Settings settings);
  bool is_described() const { return !settings_.empty(); }

  /// For a partial file that has been made.
  io::Draft draft(std::string const& piece = "") const { return {tag_ + piece, true, !flags_.no_sync}; }
  /// Lets `make` create partial files with this draft, or go on with those of the checkpoint. A stop waits for it.
  void make_files(std::vector<std::string> const& paths, std::function<void(io::Draft const&)> const& make);

  /// For a run whose state is all in the checkpoint: writes it now. `append` adds to the file.
  void save_whole(std::string const& progress, std::function<void(io::CheckpointWriter&)> const& append);

  /// Ends the run on all ranks. The first adds the log to `files`, and gives them their final names.
  void commit(Reporter& reporter, io::OutputFiles& files);

 private:
  io::Draft new_draft() const { return {tag_, false, !flags_.no_sync}; }
  void claim(Reporter& reporter, std::string const& stem);
  void save(std::string const& progress);
  std::string abandon();

  BatchFlags flags_;
  std::string checkpoint_path_;
  std::string log_path_;
  std::string tag_;
  bool is_resumed_ = false;
  bool has_saved_ = false;
  io::Settings settings_;
  std::optional<io::CheckpointReader> checkpoint_;
  /// Held while files are made, renamed or removed.
  std::mutex folder_mutex_;
  std::optional<OutputClaim> claim_;
  Supervisor supervisor_;
};

std::string checkpoint_path_of(std::string const& stem, BatchFlags const& flags);
std::string log_path_of(std::string const& stem, BatchFlags const& flags);

/// A setting's value for a number, and for data that is too long to show.
std::string exact_text(double number);
std::string checksum_text(std::uint64_t checksum);

}  // namespace bitkin::app
