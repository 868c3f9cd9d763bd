#include "app/batch/batch_job.hpp"

#include "app/batch/array_parts.hpp"
#include "io/files/checksum.hpp"

#include <unistd.h>

#include <atomic>
#include <filesystem>

namespace bitkin::app {
namespace {

bool exists(std::string const& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// The job that has not yet cleaned up.
std::atomic<BatchJob*> running_job{nullptr};

}  // namespace

std::string checkpoint_path_of(std::string const& stem, io::Part part) { return stem + ".checkpoint" + part.suffix(); }

std::string log_path_of(std::string const& stem, io::Part part) { return stem + ".log" + part.suffix(); }

std::string digest_of(io::Settings settings) {
  for (io::Setting& setting : settings) {
    if (setting.name == "--parallel") setting.value.erase(0, setting.value.find(' '));
  }
  return checksum_text(io::checksum_of(io::packed_settings(settings)));
}

BatchJob::BatchJob()
    : supervisor_({[this](std::string const& progress) { save(progress); }, [this] { return abandon(); }}) {
  running_job = this;
  // OpenMP calls exit when it cannot start a thread.
  std::atexit([] {
    if (BatchJob* const job = running_job) job->abandon();
  });
}

BatchJob::~BatchJob() { running_job = nullptr; }

void BatchJob::open(Reporter& reporter, std::string const& stem, BatchFlags const& flags, CommonFlags const& common) {
  {
    std::lock_guard const lock(folder_mutex_);
    flags_ = flags;
    common_ = common;
    stem_ = stem;
    checkpoint_path_ = checkpoint_path_of(stem, flags.part);
    log_path_ = log_path_of(stem, flags.part);
  }
  if (ranks().is_first()) claim(reporter);
  supervisor_.save_every(flags.checkpoint_every);
  if (supervisor_.broadcast(checkpoint_path_) != checkpoint_path_)
    throw InputError("the ranks differ in --out or --parallel; for separate runs under one launcher, add --no-mpi");
}

std::optional<LockFile> BatchJob::lock_array() const {
  if (flags_.part.count == 0) return std::nullopt;
  return std::optional<LockFile>(std::in_place, lock_path_of(stem_, {}) + ".parts", true);
}

void BatchJob::claim(Reporter& reporter) {
  {
    std::lock_guard const lock(folder_mutex_);
    std::optional<LockFile> const array_lock = lock_array();
    OutputClaim& claim = claim_.emplace(stem_, flags_.part);
    for (std::string const& path : {checkpoint_path_, log_path_}) claim.follow_links(path);
    if (std::string const& why = claim.lock.why_unlocked(); !why.empty())
      reporter.warn(why + ", so start no other run with this --out.");
    tag_ = claim.new_tag();
  }
  if (exists(log_path_) && access(log_path_.c_str(), W_OK) != 0) throw io::unwritable(log_path_, errno);
  if (!exists(checkpoint_path_)) return;
  if (!flags_.resume && !common_.force) {
    throw InputError(
        "{} holds the work of a run that was stopped; add --resume to go on from it, or --force to start afresh and "
        "lose it",
        checkpoint_path_);
  }
  try {
    if (flags_.resume) checkpoint_.emplace(checkpoint_path_);
  } catch (InputError const&) {
    if (!common_.force) throw;
  }
}

std::uint64_t BatchJob::common_seed(std::uint64_t drawn) {
  seed_is_drawn_ = true;
  std::string seed = std::to_string(drawn);
  for (io::Setting const& setting : checkpoint_ ? checkpoint_->head().settings : io::Settings{}) {
    if (setting.name == "--seed") seed = setting.value;
  }
  return std::stoull(supervisor_.broadcast(seed));
}

bool BatchJob::begin(Reporter& reporter, Results results, std::function<io::Settings()> settings) {
  results_ = std::move(results);
  make_settings_ = std::move(settings);
  if (flags_.resume || flags_.part.count > 0 || ranks().count() > 1) describe();
  bool is_done = false;
  if (ranks().is_first()) {
    check_checkpoint(reporter);
    is_done = flags_.resume && !exists(checkpoint_path_) && is_finished();
    if (!is_done) check_other_files(reporter);
  }
  std::string const shared = supervisor_.broadcast(io::packed(tag_, checkpoint_.has_value(), is_done));
  std::string tag;
  io::Unpacker{shared}(tag, is_resumed_, is_done);
  if (!ranks().is_first()) tag_ = tag;
  if (!is_done) return true;
  supervisor_.finish();
  // The earlier run may have been killed just after renaming its files.
  if (claim_) claim_->remove_stale({}, true);
  claim_.reset();
  reporter.note("Nothing to resume: {} shows that this run has finished, and its results are unchanged.", log_path_);
  return false;
}

void BatchJob::describe() {
  if (is_described()) return;
  io::Settings settings = make_settings_();
  if (flags_.part.count > 0)
    settings.push_back({"--parallel", fmt::format("{} {}", flags_.part.number, flags_.part.count)});
  io::Settings const from_root = io::unpacked_settings(supervisor_.broadcast(io::packed_settings(settings)));
  if (std::string const other = io::first_difference(from_root, settings); !other.empty())
    throw InputError("rank 0 differs from this rank in " + other);
  settings_ = std::move(settings);
}

void BatchJob::check_checkpoint(Reporter& reporter) {
  if (checkpoint_) {
    io::Settings const& saved = checkpoint_->head().settings;
    std::string const other = io::first_difference(saved, settings_);
    if (!other.empty() && !common_.force)
      throw refusal(fmt::format("it differs from this run in {}{}", other, io::how_to_match(saved, settings_)));
    if (!other.empty()) checkpoint_.reset();
  }
  if (!checkpoint_ && exists(checkpoint_path_))
    reporter.warn("starting afresh, and replacing {}, since --force was given.", checkpoint_path_);
  std::lock_guard const lock(folder_mutex_);
  if (checkpoint_ && !checkpoint_->head().tag.empty()) tag_ = checkpoint_->head().tag;
}

bool BatchJob::is_finished() const {
  for (LoggedRun const& run : read_log(log_path_)) {
    io::Settings settings = settings_;
    for (io::Setting& setting : settings) {
      if (seed_is_drawn_ && setting.name == "--seed") setting.value = run.seed;
    }
    if (run.settings == digest_of(settings))
      return std::all_of(results_.paths.begin(), results_.paths.end(),
                         [&](auto const& path) { return run.wrote(path); });
  }
  return false;
}

void BatchJob::check_other_files(Reporter& reporter) {
  protect_primary_data();
  std::lock_guard const lock(folder_mutex_);
  std::optional<LockFile> const array_lock = lock_array();
  results_.check();
  if (!array_lock) return;
  OwnPart const own{stem_, flags_.part, results_.split_files, digest_of(settings_),
                    checkpoint_ ? common_.command_line : ""};
  if (std::vector<Index> const deleted = check_other_parts(own, common_.force); !deleted.empty()) {
    reporter.warn("deleted the files of {} {} of an earlier run, since --force was given.", deleted.size(),
                  deleted.size() == 1 ? "part" : "parts");
  }
  claim_->lock.write_note(own.settings);
}

void BatchJob::protect_primary_data() {
  if (!results_.are_primary_data || common_.force) return;
  std::vector<LoggedRun> const log = read_log(log_path_);
  for (std::string const& path : results_.paths) {
    if (!exists(io::target_of(path))) continue;
    io::InputFile const file(path);
    if (file.size() == 0 || std::count(replaceable_.begin(), replaceable_.end(), file.version()) > 0) continue;
    if (std::none_of(log.begin(), log.end(), [&](LoggedRun const& run) { return run.wrote(path); })) {
      throw InputError(
          "--out would replace {}, and {} does not show that bitkin wrote it as it is; choose another prefix, or add "
          "--force",
          path, log_path_);
    }
    replaceable_.push_back(*file.version());
  }
}

void BatchJob::make_files(std::vector<std::string> const& paths,
                          std::function<void(io::PartialFileOptions const&)> const& make) {
  std::lock_guard const lock(folder_mutex_);
  if (!claim_) return;
  for (std::string const& path : paths) claim_->follow_links(path);
  claim_->remove_stale({tag_, io::CheckpointReader::tag_in(checkpoint_path_)});
  make(new_partial_options());
}

void BatchJob::save(std::string const& progress) {
  std::lock_guard const lock(folder_mutex_);
  bool const replaces_another_run = io::CheckpointReader::tag_in(checkpoint_path_) != tag_;
  io::CheckpointWriter writer(checkpoint_path_, {tag_, settings_, progress}, new_partial_options());
  writer.seal();
  writer.commit();
  has_saved_ = true;
  if (claim_ && replaces_another_run) claim_->remove_stale({tag_});
}

void BatchJob::save_whole(std::string const& progress, std::function<void(io::CheckpointWriter&)> const& append) {
  std::unique_lock lock(folder_mutex_);
  io::CheckpointWriter writer(checkpoint_path_, {"", settings_, progress}, new_partial_options());
  lock.unlock();
  append(writer);
  writer.seal();
  lock.lock();
  writer.commit();
  has_saved_ = true;
  supervisor_.note_saved();
}

std::string BatchJob::abandon() {
  running_job = nullptr;
  // Never unlocked, so that the worker thread cannot create another file.
  folder_mutex_.lock();
  if (claim_ && io::CheckpointReader::tag_in(checkpoint_path_) != tag_) claim_->discard(tag_);
  claim_.reset();
  if (!exists(checkpoint_path_)) return "Nothing was far enough to be saved, so --resume will start afresh.";
  return has_saved_ || flags_.resume
             ? "The same command with --resume goes on from " + checkpoint_path_ + '.'
             : "Nothing was far enough to be saved; " + checkpoint_path_ + " is an earlier run's.";
}

void BatchJob::commit(Reporter& reporter, io::OutputFiles& files) {
  // Sync before finish, so that a signal can still stop the run during the wait.
  files.sync();
  supervisor_.finish();
  if (!claim_) return;
  // Check again, since such files may have appeared during the run.
  protect_primary_data();

  std::string names;
  std::string record = is_described() ? "Settings: " + digest_of(settings_) + '\n' : "";
  // A short run has not logged its settings, so only the result can show that it had finished.
  bool is_unchanged = flags_.resume;
  for (io::OutputFile const& file : files.all()) {
    LoggedFile const logged{std::filesystem::path(file.path()).filename(),
                            static_cast<Index>(std::filesystem::file_size(file.temporary_path())),
                            file.written().checksum};
    names += file.path() + ", ";
    record += logged.line();
    is_unchanged = is_unchanged && logged.matches(file.path());
  }
  std::string const conclusion =
      is_unchanged ? fmt::format("Left {}which already held this result, and wrote {}.", names, log_path_)
                   : fmt::format("Wrote {}{} in {}.", names, log_path_, duration_text(reporter.seconds_in_all()));
  std::optional<LockFile> const array_lock = lock_array();
  // Write the log first, so that no result ever exists without its entry.
  LogEntry entry(log_path_, reporter.log() + record + conclusion + '\n', !flags_.no_sync);

  // A checkpoint must not outlive the partial files that it refers to.
  std::string const checkpoint = io::target_of(checkpoint_path_);
  std::string const aside = checkpoint + io::partial_infix + tag_;
  bool const has_checkpoint = std::rename(checkpoint.c_str(), aside.c_str()) == 0;
  try {
    if (!is_unchanged) files.commit();
  } catch (Error const&) {
    if (has_checkpoint) std::rename(aside.c_str(), checkpoint.c_str());
    throw;
  }
  entry.keep();
  claim_->remove_stale({}, true);
  claim_.reset();
  reporter.note(conclusion);
}

}  // namespace bitkin::app
