#pragma once

#include "app/batch/batch_job.hpp"
#include "app/batch/work_ranges.hpp"

#include <memory>

namespace bitkin::app {

struct OutputLayout {
  /// The files that receive the items (rows or replicates), and the files that rank 0 writes last.
  std::vector<io::PlannedFile> item_files;
  std::vector<io::PlannedFile> closing;
  /// The byte ranges that these items occupy in each fixed-size file.
  std::function<std::vector<Range>(Range)> places_of;
  /// What would make the files smaller, for a message.
  std::string remedy;

  /// All files at their peak size. With several ranks, text exists twice while its pieces are joined.
  std::vector<io::PlannedFile> peak_files(int ranks) const;
  Results results(io::Part part) const;
  /// Throws an Error if a disk is too full. The checkpoint need not exist.
  void require_room(int ranks, std::string const& checkpoint, bool resumes) const;
};

/// Output files that all ranks fill, one work range at a time, over any number of resumed runs.
class SharedOutput {
 public:
  /// Creates the files or verifies those of the checkpoint, and partitions the remaining work. Collective.
  SharedOutput(BatchJob& job, Reporter& reporter, Workload work, OutputLayout layout);

  /// Calls `fill` for each of this rank's unfinished work ranges. It must advance `done` to the end of the range.
  void for_each_work_range(std::function<void(WorkRange&, std::vector<io::OutputFile*> const&)> const& fill);
  /// Call this from `fill` or its writer thread, whenever the current work range matches what has been written.
  void take_snapshot();
  /// The completed fraction of this rank's work, given that `share` of these items of the current range is done.
  double share_done(Range items, double share) const;

  /// Collective. Rank 0 joins the pieces of text and returns all work ranges; the other ranks return none.
  std::vector<WorkRange> join();
  /// These are for rank 0. After join, `scratch` reads what all ranks have written to one of the item files.
  io::OutputFile scratch(std::size_t file) const {
    return io::OutputFile(layout_.item_files[file].path, job_.partial_options());
  }
  std::vector<io::OutputFile*> const& closing() const { return closing_; }
  io::OutputFiles& files() { return files_; }

 private:
  using Handles = std::deque<io::OutputFile>;

  std::vector<WorkRange> work_ranges_of_checkpoint() const;
  void make_files(std::vector<WorkRange>& ranges, io::PartialFileOptions const& fresh);
  std::string piece_of(WorkRange const& range, io::PlannedFile const& file) const;
  void require_common_folder() const;
  void check_written(WorkRange const& range) const;
  void set_snapshot(bool is_new);

  BatchJob& job_;
  Workload work_;
  OutputLayout layout_;
  io::OutputFiles files_;
  /// Pointers into files_; null for a scratch file.
  std::vector<io::OutputFile*> item_files_;
  std::vector<io::OutputFile*> closing_;

  std::vector<WorkRange> own_;
  double own_cost_ = 0;
  double cost_of_earlier_ranges_ = 0;
  WorkRange* current_ = nullptr;
  Index current_start_ = 0;
  std::shared_ptr<Handles> handles_;
};

}  // namespace bitkin::app
