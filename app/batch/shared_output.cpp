#include "app/batch/shared_output.hpp"

#include "io/files/checksum.hpp"
#include "io/files/disk_space.hpp"

#include <algorithm>

namespace bitkin::app {
namespace {

bool grows(io::PlannedFile const& file) { return file.kind == io::PlannedFile::growing; }

/// Reads these byte ranges in pieces, and calls take(offset, bytes) for each piece.
template <class Take>
void read_places(io::OutputFile const& file, std::vector<Range> const& places, Take const& take) {
  constexpr Index length = Index{1} << 20;
  std::vector<char> buffer(length);
  for (Range const& place : places) {
    for (Index p = 0; p < ceil_div(place.size(), length); ++p) {
      Range const some = bitkin::piece_of(place, length, p);
      file.read_at(some.begin, buffer.data(), some.size());
      take(some.begin, std::string_view(buffer.data(), some.size()));
    }
  }
}

}  // namespace

std::vector<io::PlannedFile> OutputLayout::peak_files(int ranks) const {
  std::vector<io::PlannedFile> all = item_files;
  for (io::PlannedFile& file : all) file.bytes *= grows(file) ? 2 - 1.0 / ranks : 1;
  all.insert(all.end(), closing.begin(), closing.end());
  return all;
}

Results OutputLayout::results(io::Part part) const {
  Results all;
  for (io::PlannedFile const& file : item_files) {
    if (file.kind == io::PlannedFile::scratch) continue;
    all.paths.push_back(file.path);
    all.split_files.push_back(file.path.substr(0, file.path.size() - part.suffix().size()));
  }
  for (io::PlannedFile const& file : closing) all.paths.push_back(file.path);
  return all;
}

void OutputLayout::require_room(int ranks, std::string const& checkpoint, bool resumes) const {
  std::string const tag = io::CheckpointReader::tag_in(checkpoint);
  resumes = resumes && !tag.empty();
  std::vector<io::PlannedFile> needed = peak_files(resumes ? 1 : ranks);
  double held = 0;
  for (std::size_t f = 0; !tag.empty() && f < item_files.size(); ++f) {
    double const bytes = io::bytes_of_partial_files(needed[f].path, tag);
    if (resumes) needed[f].bytes -= bytes;
    if (!resumes) held += bytes;
  }
  io::require_disk_space(
      needed,
      held == 0
          ? remedy
          : fmt::format("the partial files of {} hold {}: go on from it with --resume, or remove it to start afresh",
                        checkpoint, io::size_text(held)));
}

SharedOutput::SharedOutput(BatchJob& job, Reporter& reporter, Workload work, OutputLayout layout)
    : job_(job), work_(std::move(work)), layout_(std::move(layout)) {
  std::vector<WorkRange> ranges;
  if (job.ranks().is_first()) {
    WorkRange const first{{work_.items.begin, work_.items.begin}, std::vector<io::Written>(layout_.item_files.size())};
    ranges =
        partition_work(work_, job.is_resumed() ? work_ranges_of_checkpoint() : std::vector{first}, job.ranks().count());
    std::vector<std::string> paths;
    for (io::PlannedFile const& file : layout_.peak_files(1)) paths.push_back(file.path);
    job.make_files(paths, [&](io::PartialFileOptions const& fresh) { make_files(ranges, fresh); });
  }
  double done = 0;
  for (WorkRange& range : unpacked_work_ranges(job.supervisor().broadcast(packed_work_ranges(ranges)))) {
    done += work_.cost(range.done);
    if (range.rank != job.ranks().number()) continue;
    if (!job.ranks().is_first()) require_common_folder();
    if (job.is_resumed()) check_written(range);
    own_cost_ += work_.cost(range.left());
    own_.push_back(std::move(range));
  }
  if (job.is_resumed()) {
    reporter.note("Resuming, with {}% of the output written and checked.",
                  static_cast<int>(100 * done / std::max(work_.cost(work_.items), 1.0)));
  }
  set_snapshot(false);
}

std::vector<WorkRange> SharedOutput::work_ranges_of_checkpoint() const {
  std::vector<WorkRange> ranges = unpacked_work_ranges(job_.checkpoint()->head().progress);
  bool fits = !ranges.empty() && ranges[0].done.begin == work_.items.begin;
  Index next = work_.items.begin;
  for (WorkRange const& range : ranges) {
    fits =
        fits && range.done.begin >= next && range.done.size() >= 0 && range.written.size() == layout_.item_files.size();
    next = range.done.end;
  }
  if (!fits || next > work_.items.end) throw job_.refusal("its progress is not that of this output");
  return ranges;
}

void SharedOutput::make_files(std::vector<WorkRange>& ranges, io::PartialFileOptions const& fresh) {
  layout_.require_room(job_.ranks().count(), job_.checkpoint_path(), job_.is_resumed());
  for (std::size_t f = 0; f < layout_.item_files.size(); ++f) {
    io::PlannedFile const& planned = layout_.item_files[f];
    io::PartialFileOptions const partial_options = job_.is_resumed() ? job_.partial_options() : fresh;
    // An NFS client may write back a whole page, and so overwrite another node's bytes with stale ones.
    if (!grows(planned) && job_.ranks().count() > job_.ranks().local_count() && io::is_on_nfs(planned.path)) {
      throw InputError(
          "several nodes cannot safely write to {}, which is on NFS; choose another file system, or split the job with "
          "--parallel",
          planned.path);
    }
    std::optional<io::OutputFile> scratch;
    try {
      bool const is_scratch = planned.kind == io::PlannedFile::scratch;
      item_files_.push_back(is_scratch ? nullptr : &files_.add(planned.path, partial_options));
      if (is_scratch) scratch.emplace(planned.path, partial_options);
    } catch (InputError const& error) {
      if (job_.is_resumed()) throw job_.refusal(error.what());
      throw;
    }
    io::OutputFile& file = scratch ? *scratch : *item_files_.back();
    if (!grows(planned)) file.reserve(static_cast<Index>(planned.bytes));
    if (!grows(planned) || !job_.is_resumed()) file.append(planned.header);
    if (!grows(planned)) continue;
    if (!job_.is_resumed()) ranges[0].written[f] = file.written();
    for (WorkRange const& range : ranges) {
      if (std::string const piece = piece_of(range, planned); !piece.empty() && range.written[f].appended == 0)
        io::OutputFile const made(planned.path, {fresh.tag + piece, false, fresh.durable});
    }
  }
  for (io::PlannedFile const& planned : layout_.closing) closing_.push_back(&files_.add(planned.path, fresh));
}

std::string SharedOutput::piece_of(WorkRange const& range, io::PlannedFile const& file) const {
  return grows(file) && range.done.begin > work_.items.begin ? fmt::format("-from-{}", range.done.begin) : "";
}

void SharedOutput::require_common_folder() const {
  try {
    io::OutputFile const made_by_root(layout_.item_files[0].path, job_.partial_options());
  } catch (InputError const& error) {
    throw InputError("{}; all ranks must see the same folder for --out", error.what());
  }
}

void SharedOutput::check_written(WorkRange const& range) const {
  for (std::size_t f = 0; f < layout_.item_files.size(); ++f) {
    io::PlannedFile const& planned = layout_.item_files[f];
    io::PartialFileOptions const partial_options = job_.partial_options(piece_of(range, planned));
    std::uint64_t checksum = 0;
    bool is_readable = true;
    try {
      read_places(io::OutputFile(planned.path, partial_options),
                  grows(planned) ? std::vector{Range{0, range.written[f].appended}} : layout_.places_of(range.done),
                  [&](Index offset, std::string_view bytes) {
                    checksum += io::checksum_at(offset, bytes.data(), static_cast<Index>(bytes.size()));
                  });
    } catch (Error const&) {
      is_readable = false;
    }
    if (!is_readable || checksum != range.written[f].checksum)
      throw job_.refusal(fmt::format("{}{}{} is missing or damaged", io::target_of(planned.path), io::partial_infix,
                                     partial_options.tag));
  }
}

void SharedOutput::for_each_work_range(
    std::function<void(WorkRange&, std::vector<io::OutputFile*> const&)> const& fill) {
  // A stop may take 10 s, and the remainder is for syncing.
  constexpr double timeout_seconds = 6;
  job_.supervisor().set_snapshot_timeout(timeout_seconds);
  for (WorkRange& range : own_) {
    if (range.left().size() == 0) continue;
    current_ = &range;
    current_start_ = range.done.end;
    handles_ = std::make_shared<Handles>();
    std::vector<io::OutputFile*> files;
    for (io::PlannedFile const& planned : layout_.item_files) {
      io::OutputFile& file = handles_->emplace_back(planned.path, job_.partial_options(piece_of(range, planned)));
      file.continue_from(range.written[files.size()], grows(planned));
      files.push_back(&file);
    }
    fill(range, files);
    for (std::size_t f = 0; f < files.size(); ++f) {
      files[f]->sync();
      range.written[f] = files[f]->written();
    }
    handles_.reset();
    cost_of_earlier_ranges_ += work_.cost({current_start_, range.end});
  }
  set_snapshot(own_cost_ > 0);
  job_.supervisor().set_snapshot_timeout(0);
}

void SharedOutput::take_snapshot() {
  for (std::size_t f = 0; f < handles_->size(); ++f) current_->written[f] = (*handles_)[f].written();
  set_snapshot(true);
}

void SharedOutput::set_snapshot(bool is_new) {
  if (!job_.is_described()) return;
  auto const sync = [handles = handles_] {
    for (std::size_t f = 0; handles && f < handles->size(); ++f) (*handles)[f].sync();
  };
  job_.supervisor().set_snapshot({packed_work_ranges(own_), sync}, is_new);
}

double SharedOutput::share_done(Range items, double share) const {
  return (cost_of_earlier_ranges_ + work_.cost({current_start_, items.begin}) + share * work_.cost(items)) / own_cost_;
}

std::vector<WorkRange> SharedOutput::join() {
  std::string all_packed;
  for (std::string const& from_rank : job_.supervisor().gather(packed_work_ranges(own_))) all_packed += from_rank;
  std::vector<WorkRange> ranges = unpacked_work_ranges(all_packed);
  for (std::size_t f = 0; f < item_files_.size(); ++f) {
    io::PlannedFile const& planned = layout_.item_files[f];
    if (item_files_[f] == nullptr) continue;
    io::OutputFile& whole = *item_files_[f];
    if (!grows(planned)) {
      io::Written all = whole.written();
      for (WorkRange const& range : ranges) all.checksum += range.written[f].checksum;
      whole.continue_from(all, false);
      continue;
    }
    whole.continue_from(ranges[0].written[f], true);
    for (auto range = ranges.begin() + 1; range != ranges.end(); ++range) {
      read_places(io::OutputFile(planned.path, job_.partial_options(piece_of(*range, planned))),
                  {{0, range->written[f].appended}},
                  [&](Index /*offset*/, std::string_view bytes) { whole.append(bytes); });
    }
  }
  return ranges;
}

}  // namespace bitkin::app
