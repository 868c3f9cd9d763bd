#include "io/files/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <utility>

namespace bitkin::io {
namespace {

FileError unreadable(std::string_view path, int code) {
  return {code, fmt::format("cannot read {}: {}", path, std::strerror(code))};
}

int open_readable(std::string const& path) {
  require_readable(path);
  return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

std::optional<FileVersion> version_of(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileVersion{static_cast<Index>(status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

void require_readable(std::string const& path) {
  std::error_code status;
  if (!std::filesystem::is_regular_file(path, status) && !std::filesystem::is_fifo(path, status)) {
    throw FileError(status ? status.value() : EINVAL,
                    fmt::format("cannot read {}: {}", path, status ? status.message() : "it is not a regular file"));
  }
  if (access(path.c_str(), R_OK) != 0) throw unreadable(path, errno);
}

InputFile::InputFile(std::string const& path) : InputFile(path, open_readable(path)) {}

InputFile InputFile::standard_input() { return {"standard input", dup(STDIN_FILENO)}; }

InputFile::InputFile(std::string_view path, int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0) throw unreadable(path, errno);
  path_ = path;
  version_ = version_of(descriptor);
}

InputFile::InputFile(InputFile&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)), version_(other.version_) {}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<Index> InputFile::size() const { return version_ ? std::optional((*version_)[1]) : std::nullopt; }

void InputFile::require_unchanged(std::optional<FileVersion> const& since) const {
  if (version_of(descriptor_) != since)
    throw InputError(path_ + " changed while it was being read; run again when nothing is writing to it");
}

}  // namespace bitkin::io
