#include "batch_job.hpp"

#include <charconv>
#include <filesystem>

namespace bitkin::app {
namespace {

bool exists(std::string const& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

std::string checkpoint_path_of(std::string const& stem, BatchFlags const& flags) {
  return stem + ".checkpoint" + flags.part.suffix();
}

std::string log_path_of(std::string const& stem, BatchFlags const& flags) {
  return stem + ".log" + flags.part.suffix();
}

std::string exact_text(double number) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), number).ptr};
}

std::string checksum_text(std::uint64_t checksum) { return concat('#', std::hex, checksum); }

BatchJob::BatchJob()
    : supervisor_({[this](std::string const& progress) { save(progress); }, [this] { return abandon(); }}) {}

void BatchJob::open(Reporter& reporter, std::string const& stem, BatchFlags const& flags) {
  {
    std::lock_guard const lock(folder_mutex_);
    flags_ = flags;
    checkpoint_path_ = checkpoint_path_of(stem, flags);
    log_path_ = log_path_of(stem, flags);
  }
  if (ranks().is_first()) claim(reporter, stem);
  supervisor_.save_every(flags.checkpoint_every);
  std::string const shared = supervisor_.broadcast(io::packed(checkpoint_path_, tag_, checkpoint_.has_value()));
  std::string path_of_first;
  io::Unpacker{shared}(path_of_first, tag_, is_resumed_);
  if (path_of_first != checkpoint_path_)
    throw InputError("the ranks differ in --out or --parallel; for separate runs under one launcher, add --no-mpi");
}

void BatchJob::claim(Reporter& reporter, std::string const& stem) {
  std::unique_lock lock(folder_mutex_);
  OutputClaim& claim = claim_.emplace(stem, flags_.part);
  for (std::string const& path : {checkpoint_path_, log_path_}) claim.look_beside(path);
  if (!claim.why_unlocked().empty()) reporter.warn(claim.why_unlocked() + ", so start no other run with this --out.");
  tag_ = claim.new_tag();
  lock.unlock();

  if (!exists(checkpoint_path_)) return;
  if (!flags_.resume) {
    reporter.warn("starting afresh, and replacing " + checkpoint_path_ + "; --resume would go on from it.");
    return;
  }
  std::string const& tag = checkpoint_.emplace(checkpoint_path_).head().tag;
  if (!tag.empty()) tag_ = tag;
}

std::uint64_t BatchJob::common_seed(std::uint64_t drawn) {
  std::string seed = std::to_string(drawn);
  for (io::Setting const& setting : checkpoint_ ? checkpoint_->head().settings : io::Settings{}) {
    if (setting.name == "--seed") seed = setting.value;
  }
  return std::stoull(supervisor_.broadcast(seed));
}

void BatchJob::describe(io::Settings settings) {
  if (flags_.part.count > 0) settings.push_back({"--parallel", concat(flags_.part.number, ' ', flags_.part.count)});
  if (checkpoint_) {
    if (std::string const other = io::first_difference(checkpoint_->head().settings, settings); !other.empty())
      throw refusal("it differs from this run in " + other);
  }
  io::Settings const of_first = io::unpacked_settings(supervisor_.broadcast(io::packed_settings(settings)));
  if (std::string const other = io::first_difference(of_first, settings); !other.empty())
    throw InputError("rank 0 differs from this rank in " + other);
  settings_ = std::move(settings);
}

void BatchJob::make_files(std::vector<std::string> const& paths, std::function<void(io::Draft const&)> const& make) {
  std::lock_guard const lock(folder_mutex_);
  if (!claim_) return;
  for (std::string const& path : paths) claim_->look_beside(path);
  claim_->tidy({tag_, io::CheckpointReader::tag_in(checkpoint_path_)});
  make(new_draft());
}

void BatchJob::save(std::string const& progress) {
  std::lock_guard const lock(folder_mutex_);
  bool const replaces_another_run = io::CheckpointReader::tag_in(checkpoint_path_) != tag_;
  io::CheckpointWriter writer(checkpoint_path_, {tag_, settings_, progress}, new_draft());
  writer.seal();
  writer.commit();
  has_saved_ = true;
  if (claim_ && replaces_another_run) claim_->tidy({tag_});
}

void BatchJob::save_whole(std::string const& progress, std::function<void(io::CheckpointWriter&)> const& append) {
  std::unique_lock lock(folder_mutex_);
  io::CheckpointWriter writer(checkpoint_path_, {"", settings_, progress}, new_draft());
  lock.unlock();
  append(writer);
  writer.seal();
  lock.lock();
  writer.commit();
  has_saved_ = true;
  supervisor_.note_saved();
}

std::string BatchJob::abandon() {
  // For good: the work must not make another file.
  folder_mutex_.lock();
  if (claim_ && io::CheckpointReader::tag_in(checkpoint_path_) != tag_) claim_->discard(tag_);
  claim_.reset();
  if (!exists(checkpoint_path_)) return "Nothing was far enough to be saved, so --resume will start afresh.";
  return has_saved_ || flags_.resume
             ? "The same command with --resume goes on from " + checkpoint_path_ + '.'
             : "Nothing was far enough to be saved; " + checkpoint_path_ + " is an earlier run's.";
}

void BatchJob::commit(Reporter& reporter, io::OutputFiles& files) {
  // Until this is over, a signal still stops the run.
  files.sync();
  supervisor_.finish();
  if (!claim_) return;
  io::OutputFile& log = files.add(log_path_, new_draft());
  std::string names;
  for (io::OutputFile const& file : files.all()) names += (names.empty() ? "" : ", ") + file.path();
  std::string const conclusion = concat("Wrote ", names, " in ", duration_text(reporter.seconds_in_all()), '.');
  log.append(reporter.log() + conclusion + '\n');
  log.sync();

  // A checkpoint must not outlive the partial files that it counts on.
  std::string const checkpoint = io::target_of(checkpoint_path_);
  std::string const aside = checkpoint + io::partial_infix + tag_;
  bool const has_checkpoint = std::rename(checkpoint.c_str(), aside.c_str()) == 0;
  try {
    files.commit();
  } catch (Error const&) {
    if (has_checkpoint) std::rename(aside.c_str(), checkpoint.c_str());
    throw;
  }
  claim_->tidy({}, true);
  claim_.reset();
  reporter.note(conclusion);
}

}  // namespace bitkin::app
