#include "io/files/checksum.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/output_files.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <future>
#include <random>
#include <utility>
#include <vector>

namespace bitkin::io {
namespace {

/// A durable file never has more than twice this many bytes waiting to reach the disk.
constexpr Index max_unflushed = Index{64} << 20;

/// Makes a rename survive a power failure. Errors are ignored, since a writable folder need not be readable.
void sync_folder_of(std::string const& path) {
  int const folder = open(folder_of(path).c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

bool failed_to_sync(int result) { return result != 0 && errno != EINVAL && errno != ENOSYS && errno != EROFS; }

std::string folder_of(std::string const& path) {
  std::string const folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

InputError unwritable(std::string const& path, int code) {
  return InputError("cannot write {}: {}; choose a folder that exists and is writable", path, std::strerror(code));
}

// Renaming onto the path itself would replace a link, pipe or device with a regular file.
std::string target_of(std::string const& path) {
  namespace fs = std::filesystem;
  std::error_code fault;
  fs::file_status const status = fs::status(path, fault);
  if (fs::is_directory(status)) throw InputError("cannot write {}: it is a folder", path);
  if (fs::is_other(status)) throw InputError("cannot write {}: it is a pipe or a device; name a regular file", path);
  if (fault == std::errc::too_many_symbolic_link_levels) throw InputError("cannot write {}: {}", path, fault.message());
  fs::path target = path;
  while (fs::is_symlink(target, fault)) target = target.parent_path() / fs::read_symlink(target);
  return target;
}

OutputFile::OutputFile(std::string path, PartialFileOptions const& partial_options)
    : path_(std::move(path)),
      target_(target_of(path_)),
      temporary_path_(
          target_ + partial_infix +
          (partial_options.tag.empty() ? fmt::format("{:x}", std::random_device()()) : partial_options.tag)),
      stays_(!partial_options.tag.empty()),
      durable_(partial_options.durable) {
  if (stays_ && !partial_options.exists) unlink(temporary_path_.c_str());
  descriptor_ =
      open(temporary_path_.c_str(), O_RDWR | O_CLOEXEC | (partial_options.exists ? 0 : O_CREAT | O_EXCL), 0666);
  if (descriptor_ < 0 && partial_options.exists)
    throw InputError("cannot open {}: {}", temporary_path_, std::strerror(errno));
  if (descriptor_ >= 0) return;
  if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == EROFS || errno == ENAMETOOLONG)
    throw unwritable(path_, errno);
  fail(errno);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!stays_) unlink(temporary_path_.c_str());
}

void OutputFile::reserve(Index bytes) const {
  // If the file system cannot preallocate, the writes will report a full disk instead.
  if (bytes > 0 && fallocate(descriptor_, 0, 0, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    throw Error("cannot write {}, which takes {} bytes: {}", path_, bytes, std::strerror(errno));
  }
}

void OutputFile::write_at(Index offset, void const* data, Index bytes) const {
  // Writes to one file are serialized, but a large write can overlap with computing its checksum.
  auto const when = bytes >= Index{4} << 20 ? std::launch::async : std::launch::deferred;
  std::future<std::uint64_t> checksum = std::async(when, checksum_at, offset, data, bytes);
  for (Index done = 0; done < bytes;) {
    ssize_t const written = pwrite(descriptor_, static_cast<char const*>(data) + done, bytes - done, offset + done);
    if (written < 0 && errno != EINTR) fail(errno);
    done += max(written, 0);
  }
  checksum_ += checksum.get();
  unsent_ += bytes;
  if (!durable_ || unsent_ < max_unflushed) return;
  unsent_ = 0;
  if (failed_to_sync(sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE)))
    fail(errno);
}

void OutputFile::append(std::string_view text) {
  write_at(appended_, text.data(), static_cast<Index>(text.size()));
  appended_ += static_cast<Index>(text.size());
}

void OutputFile::sync() const {
  // A network file system may report a failed write only when a descriptor is closed.
  if (durable_ ? failed_to_sync(fdatasync(descriptor_)) : close(dup(descriptor_)) != 0) fail(errno);
}

void OutputFile::continue_from(Written const& earlier, bool appends) {
  if (appends && ftruncate(descriptor_, earlier.appended) != 0) fail(errno);
  appended_ = earlier.appended;
  checksum_ = earlier.checksum;
}

void OutputFile::make_nameless() const { unlink(temporary_path_.c_str()); }

void OutputFile::read_at(Index offset, void* data, Index bytes) const {
  for (Index done = 0; done < bytes;) {
    ssize_t const got = pread(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
    if (got == 0 || (got < 0 && errno != EINTR)) fail(got == 0 ? EIO : errno);
    done += max(got, 0);
  }
}

void OutputFile::fail(int code) const { throw Error("cannot write {}: {}", path_, std::strerror(code)); }

void OutputFiles::sync() const {
  for (OutputFile const& file : files_) file.sync();
}

void OutputFiles::commit() {
  sync();
  for (OutputFile& file : files_) {
    if (close(std::exchange(file.descriptor_, -1)) != 0) file.fail(errno);
  }
  // Move the existing files aside first, so that even a kill here cannot leave a mix of two runs' files.
  std::vector<std::pair<std::string, std::string>> renamed;
  auto const move = [&](OutputFile const& file, std::string const& from, std::string const& to, bool may_be_absent) {
    if (std::rename(from.c_str(), to.c_str()) == 0) return void(renamed.emplace_back(from, to));
    int const code = errno;
    if (may_be_absent && code == ENOENT) return;
    for (auto undo = renamed.rbegin(); undo != renamed.rend(); ++undo)
      std::rename(undo->second.c_str(), undo->first.c_str());
    file.fail(code);
  };
  auto const aside = [](OutputFile const& file) { return file.temporary_path_ + ".old"; };
  for (OutputFile const& file : files_) {
    if (files_.size() > 1) move(file, file.target_, aside(file), true);
  }
  for (OutputFile const& file : files_) move(file, file.temporary_path_, file.target_, false);
  for (OutputFile const& file : files_) {
    if (file.durable_) sync_folder_of(file.target_);
    unlink(aside(file).c_str());
  }
}

}  // namespace bitkin::io
