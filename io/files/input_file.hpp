#pragma once

#include <bitkin/core/errors.hpp>

#include <array>
#include <optional>
#include <string>

namespace bitkin::io {

/// Throws an InputError unless the path is a readable regular file or pipe.
void require_readable(std::string const& path);

/// The inode, size and modification time of a regular file, which a write or a replacement changes.
using FileVersion = std::array<Index, 4>;

/// A local file or pipe that is open for reading.
class InputFile {
 public:
  explicit InputFile(std::string const& path);
  static InputFile standard_input();

  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  std::string const& path() const { return path_; }
  int descriptor() const { return descriptor_; }

  /// The version and size at the time of opening. A pipe has neither.
  std::optional<FileVersion> const& version() const { return version_; }
  std::optional<Index> size() const;

  /// Throws an InputError unless the file still has that version. Call it after reading.
  void require_unchanged(std::optional<FileVersion> const& since) const;
  void require_unchanged() const { require_unchanged(version_); }

 private:
  InputFile(std::string_view path, int descriptor);

  std::string path_;
  int descriptor_;
  std::optional<FileVersion> version_;
};

}  // namespace bitkin::io
