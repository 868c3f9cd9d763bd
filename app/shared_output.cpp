#include "shared_output.hpp"

#include <bitkin/io/checksum.hpp>
#include <bitkin/io/disk_space.hpp>

#include <algorithm>

namespace bitkin::app {
namespace {

bool grows(io::PlannedFile const& file) { return file.kind == io::PlannedFile::growing; }

/// Calls take(offset, bytes) for all that lies in these places.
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

std::vector<io::PlannedFile> OutputLayout::at_most(int ranks) const {
  std::vector<io::PlannedFile> all = of_items;
  for (io::PlannedFile& file : all) file.bytes *= grows(file) ? 2 - 1.0 / ranks : 1;
  all.insert(all.end(), closing.begin(), closing.end());
  return all;
}

Results OutputLayout::results(io::Part part) const {
  Results all;
  for (io::PlannedFile const& file : of_items) {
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
  std::vector<io::PlannedFile> lacking = at_most(resumes ? 1 : ranks);
  double held = 0;
  for (std::size_t f = 0; !tag.empty() && f < of_items.size(); ++f) {
    double const bytes = io::bytes_of_partial_files(lacking[f].path, tag);
    if (resumes) lacking[f].bytes -= bytes;
    if (!resumes) held += bytes;
  }
  io::require_disk_space(lacking, held == 0 ? remedy
                                            : concat("the partial files of ", checkpoint, " hold ", io::size_text(held),
                                                     ": go on from it with --resume, or remove it to start afresh"));
}

SharedOutput::SharedOutput(BatchJob& job, Reporter& reporter, Workload work, OutputLayout layout)
    : job_(job), work_(std::move(work)), layout_(std::move(layout)) {
  std::vector<Span> spans;
  if (job.ranks().is_first()) {
    Span const first{{work_.items.begin, work_.items.begin}, std::vector<io::Written>(layout_.of_items.size())};
    spans = share_out(work_, job.is_resumed() ? spans_of_checkpoint() : std::vector{first}, job.ranks().count());
    std::vector<std::string> paths;
    for (io::PlannedFile const& file : layout_.at_most(1)) paths.push_back(file.path);
    job.make_files(paths, [&](io::Draft const& fresh) { make_files(spans, fresh); });
  }
  double done = 0;
  for (Span& span : unpacked_spans(job.supervisor().broadcast(packed_spans(spans)))) {
    done += work_.cost(span.done);
    if (span.rank != job.ranks().number()) continue;
    if (!job.ranks().is_first()) require_common_folder();
    if (job.is_resumed()) check_written(span);
    own_cost_ += work_.cost(span.left());
    own_.push_back(std::move(span));
  }
  if (job.is_resumed()) {
    reporter.note(concat("Resuming, with ", static_cast<int>(100 * done / std::max(work_.cost(work_.items), 1.0)),
                         "% of the output written and checked."));
  }
  set_mark(false);
}

std::vector<Span> SharedOutput::spans_of_checkpoint() const {
  std::vector<Span> spans = unpacked_spans(job_.checkpoint()->head().progress);
  bool fits = !spans.empty() && spans[0].done.begin == work_.items.begin;
  Index next = work_.items.begin;
  for (Span const& span : spans) {
    fits = fits && span.done.begin >= next && span.done.size() >= 0 && span.written.size() == layout_.of_items.size();
    next = span.done.end;
  }
  if (!fits || next > work_.items.end) throw job_.refusal("its progress is not that of this output");
  return spans;
}

void SharedOutput::make_files(std::vector<Span>& spans, io::Draft const& fresh) {
  layout_.require_room(job_.ranks().count(), job_.checkpoint_path(), job_.is_resumed());
  for (std::size_t f = 0; f < layout_.of_items.size(); ++f) {
    io::PlannedFile const& planned = layout_.of_items[f];
    io::Draft const draft = job_.is_resumed() ? job_.draft() : fresh;
    // An NFS client may write back a whole page, and with it stale bytes over those of another node.
    if (!grows(planned) && job_.ranks().count() > job_.ranks().local_count() && io::is_on_nfs(planned.path)) {
      throw InputError(concat("several nodes cannot safely write to ", planned.path,
                              ", which is on NFS; choose another file system, or split the job with --parallel"));
    }
    std::optional<io::OutputFile> scratch;
    try {
      bool const is_scratch = planned.kind == io::PlannedFile::scratch;
      of_items_.push_back(is_scratch ? nullptr : &files_.add(planned.path, draft));
      if (is_scratch) scratch.emplace(planned.path, draft);
    } catch (InputError const& error) {
      if (job_.is_resumed()) throw job_.refusal(error.what());
      throw;
    }
    io::OutputFile& file = scratch ? *scratch : *of_items_.back();
    if (!grows(planned)) file.reserve(static_cast<Index>(planned.bytes));
    if (!grows(planned) || !job_.is_resumed()) file.append(planned.header);
    if (!grows(planned)) continue;
    if (!job_.is_resumed()) spans[0].written[f] = file.written();
    for (Span const& span : spans) {
      if (std::string const piece = piece_of(span, planned); !piece.empty() && span.written[f].appended == 0)
        io::OutputFile const made(planned.path, {fresh.tag + piece, false, fresh.durable});
    }
  }
  for (io::PlannedFile const& planned : layout_.closing) closing_.push_back(&files_.add(planned.path, fresh));
}

std::string SharedOutput::piece_of(Span const& span, io::PlannedFile const& file) const {
  return grows(file) && span.done.begin > work_.items.begin ? concat("-from-", span.done.begin) : "";
}

void SharedOutput::require_common_folder() const {
  try {
    io::OutputFile const made_by_first(layout_.of_items[0].path, job_.draft());
  } catch (InputError const& error) {
    throw InputError(concat(error.what(), "; all ranks must see the same folder for --out"));
  }
}

void SharedOutput::check_written(Span const& span) const {
  for (std::size_t f = 0; f < layout_.of_items.size(); ++f) {
    io::PlannedFile const& planned = layout_.of_items[f];
    io::Draft const draft = job_.draft(piece_of(span, planned));
    std::uint64_t checksum = 0;
    bool is_readable = true;
    try {
      read_places(io::OutputFile(planned.path, draft),
                  grows(planned) ? std::vector{Range{0, span.written[f].appended}} : layout_.places_of(span.done),
                  [&](Index offset, std::string_view bytes) {
                    checksum += io::checksum_at(offset, bytes.data(), static_cast<Index>(bytes.size()));
                  });
    } catch (Error const&) {
      is_readable = false;
    }
    if (!is_readable || checksum != span.written[f].checksum)
      throw job_.refusal(concat(io::target_of(planned.path), io::partial_infix, draft.tag, " is missing or damaged"));
  }
}

void SharedOutput::for_each_span(std::function<void(Span&, std::vector<io::OutputFile*> const&)> const& fill) {
  // What is left of the 10 s that a stop may take is for syncing.
  constexpr double seconds_to_mark = 6;
  job_.supervisor().set_patience(seconds_to_mark);
  for (Span& span : own_) {
    if (span.left().size() == 0) continue;
    present_ = &span;
    present_began_at_ = span.done.end;
    handles_ = std::make_shared<Handles>();
    std::vector<io::OutputFile*> files;
    for (io::PlannedFile const& planned : layout_.of_items) {
      io::OutputFile& file = handles_->emplace_back(planned.path, job_.draft(piece_of(span, planned)));
      file.continue_from(span.written[files.size()], grows(planned));
      files.push_back(&file);
    }
    fill(span, files);
    for (std::size_t f = 0; f < files.size(); ++f) {
      files[f]->sync();
      span.written[f] = files[f]->written();
    }
    handles_.reset();
    cost_of_earlier_spans_ += work_.cost({present_began_at_, span.end});
  }
  set_mark(own_cost_ > 0);
  job_.supervisor().set_patience(0);
}

void SharedOutput::mark() {
  for (std::size_t f = 0; f < handles_->size(); ++f) present_->written[f] = (*handles_)[f].written();
  set_mark(true);
}

void SharedOutput::set_mark(bool is_new) {
  if (!job_.is_described()) return;
  auto const sync = [handles = handles_] {
    for (std::size_t f = 0; handles && f < handles->size(); ++f) (*handles)[f].sync();
  };
  job_.supervisor().mark({packed_spans(own_), sync}, is_new);
}

double SharedOutput::share_done(Range items, double share) const {
  return (cost_of_earlier_spans_ + work_.cost({present_began_at_, items.begin}) + share * work_.cost(items)) /
         own_cost_;
}

std::vector<Span> SharedOutput::join() {
  std::string of_all;
  for (std::string const& of_rank : job_.supervisor().gather(packed_spans(own_))) of_all += of_rank;
  std::vector<Span> spans = unpacked_spans(of_all);
  for (std::size_t f = 0; f < of_items_.size(); ++f) {
    io::PlannedFile const& planned = layout_.of_items[f];
    if (of_items_[f] == nullptr) continue;
    io::OutputFile& whole = *of_items_[f];
    if (!grows(planned)) {
      io::Written all = whole.written();
      for (Span const& span : spans) all.checksum += span.written[f].checksum;
      whole.continue_from(all, false);
      continue;
    }
    whole.continue_from(spans[0].written[f], true);
    for (auto span = spans.begin() + 1; span != spans.end(); ++span) {
      read_places(io::OutputFile(planned.path, job_.draft(piece_of(*span, planned))), {{0, span->written[f].appended}},
                  [&](Index /*offset*/, std::string_view bytes) { whole.append(bytes); });
    }
  }
  return spans;
}

}  // namespace bitkin::app
