#include "app/batch/output_claim.hpp"

#include "io/files/checksum.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/output_files.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>

namespace bitkin::app {
namespace {

namespace fs = std::filesystem;

std::string eight_hex_digits(std::uint64_t number) {
  return fmt::format("{:08x}", (number ^ number >> 32) & 0xFFFFFFFF);
}

constexpr std::string_view lock_banner = "bitkin lock, format 1\n";

std::string contents_of(int descriptor) {
  char text[128];
  return {text, static_cast<std::size_t>(max(pread(descriptor, text, sizeof text, 0), 0))};
}

bool still_has_name(int descriptor, std::string const& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

LockFile::LockFile(std::string path, bool waits) : path_(std::move(path)) {
  // The holder removes the file when it ends, perhaps between our opening and locking it.
  while (descriptor_ < 0 || !still_has_name(descriptor_, path_)) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && (errno == ENOSPC || errno == EDQUOT))
      throw Error("cannot write {}: {}", path_, std::strerror(errno));
    if (descriptor_ < 0) throw io::unwritable(path_, errno);
    if (flock(descriptor_, LOCK_EX | (waits ? 0 : LOCK_NB)) == 0) continue;
    if (errno == EWOULDBLOCK) {
      close(descriptor_);
      throw InputError(
          "another run is writing to this --out and holds {}; wait for it, or choose another. Processes share one "
          "output only in grm and drift, under mpirun or srun --mpi=pmix",
          path_);
    }
    why_unlocked_ = fmt::format("{} cannot be locked ({})", path_, std::strerror(errno));
  }
  std::string const contents = contents_of(descriptor_);
  is_ours_ = contents.empty() || contents.rfind(lock_banner, 0) == 0;
  // Clear the note of a run that was killed.
  if (!contents.empty()) write_note("");
}

LockFile::~LockFile() {
  if (is_ours_) unlink(path_.c_str());
  close(descriptor_);
}

void LockFile::write_note(std::string const& note) const {
  std::string const text = note.empty() ? "" : std::string(lock_banner) + note;
  if (is_ours_ && (ftruncate(descriptor_, 0) != 0 || pwrite(descriptor_, text.data(), text.size(), 0) < 0))
    throw Error("cannot write {}: {}", path_, std::strerror(errno));
}

std::optional<std::string> LockFile::note_of_holder(std::string const& path) {
  int const descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  bool const is_held = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  std::string const contents = contents_of(descriptor);
  close(descriptor);
  if (!is_held) return std::nullopt;
  return contents.rfind(lock_banner, 0) == 0 ? contents.substr(lock_banner.size()) : "";
}

std::string lock_path_of(std::string const& stem, io::Part part) { return stem + ".lock" + part.suffix(); }

OutputClaim::OutputClaim(std::string const& stem, io::Part part)
    : PartialFiles(stem, part), lock(lock_path_of(stem, part)) {
  if (part.count > 0 && part.is_first()) unsplit_lock.emplace(lock_path_of(stem, {}));
}

PartialFiles::PartialFiles(std::string const& stem, io::Part part)
    : scope_(eight_hex_digits(io::checksum_of(fs::path(lock_path_of(stem, part)).filename().string()))),
      stems_{stem + '.'} {}

std::string PartialFiles::new_tag() const { return scope_ + eight_hex_digits(std::random_device()()); }

void PartialFiles::follow_links(std::string const& path) {
  if (std::string const target = io::target_of(path); target != path) stems_.push_back(target + io::partial_infix);
}

void PartialFiles::remove(std::string const& tag, std::vector<std::string> const& kept_tags,
                          bool with_earlier_results) const {
  for (fs::path const stem : stems_) {
    std::error_code ignored;
    std::vector<fs::path> leftovers;
    for (fs::directory_iterator entry(io::folder_of(stem), ignored); entry != fs::directory_iterator();
         entry.increment(ignored)) {
      std::string const name = entry->path().filename();
      auto const has_tag = [&](std::string const& one) {
        return !one.empty() && name.find(io::partial_infix + one) != std::string::npos;
      };
      bool const is_ours = name.rfind(stem.filename(), 0) == 0 && has_tag(tag);
      bool const is_kept = std::any_of(kept_tags.begin(), kept_tags.end(), has_tag) ||
                           (entry->path().extension() == ".old" && !with_earlier_results);
      if (is_ours && !is_kept) leftovers.push_back(entry->path());
    }
    for (fs::path const& path : leftovers) fs::remove(path, ignored);
  }
}

void protect_inputs(std::vector<std::string> const& inputs, std::string const& output) {
  for (std::string const& input : inputs) {
    if (std::error_code absent; fs::equivalent(input, output, absent))
      throw InputError("--out would replace the input {}; choose another prefix", input);
  }
}

}  // namespace bitkin::app
