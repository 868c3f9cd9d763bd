#pragma once

#include "app/batch/batch_job.hpp"
#include "app/batch/work_ranges.hpp"

#include <memory>

namespace bitkin::app {

struct OutputLayout {
  /// The files that items go to, and those that the first rank writes last.
  std::vector<io::PlannedFile> of_items;
  std::vector<io::PlannedFile> closing;
  /// The bytes that these items fill in each file that does not grow.
  std::function<std::vector<Range>(Range)> places_of;
  /// What would make the files smaller, for a message.
  std::string remedy;

  /// Both lists. With several ranks, text is there twice while its pieces are joined.
  std::vector<io::PlannedFile> at_most(int ranks) const;
  Results results(io::Part part) const;
  /// Throws an Error if a disk is too full. The checkpoint need not exist.
  void require_room(int ranks, std::string const& checkpoint, bool resumes) const;
};

/// Files that all ranks fill, span by span and over any number of runs.
class SharedOutput {
 public:
  /// Makes the files or checks those of the checkpoint, and shares out what is left. All ranks call it.
  SharedOutput(BatchJob& job, Reporter& reporter, Workload work, OutputLayout layout);

  /// Calls `fill` for each of this rank's spans that has items left. It must bring `done` to the span's end.
  void for_each_work_range(std::function<void(WorkRange&, std::vector<io::OutputFile*> const&)> const& fill);
  /// From `fill` or a thread of its own, when the span is true of what has been written.
  void take_snapshot();
  /// Of this rank's work, when that share of these items of the present span is done.
  double share_done(Range items, double share) const;

  /// Waits for all ranks. On the first it joins the pieces of text and returns all spans; elsewhere none.
  std::vector<WorkRange> join();
  /// On the first rank. After join, `scratch` reads what all have written to the first file.
  io::OutputFile scratch() const { return io::OutputFile(layout_.of_items[0].path, job_.partial_options()); }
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
  /// In files_; null for scratch.
  std::vector<io::OutputFile*> of_items_;
  std::vector<io::OutputFile*> closing_;

  std::vector<WorkRange> own_;
  double own_cost_ = 0;
  double cost_of_earlier_ranges_ = 0;
  WorkRange* present_ = nullptr;
  Index present_began_at_ = 0;
  std::shared_ptr<Handles> handles_;
};

}  // namespace bitkin::app
