#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/core/index.hpp>

#include <atomic>
#include <deque>
#include <string>
#include <string_view>

namespace bitkin::io {

/// A summary of the writes to one OutputFile.
struct Written {
  Index appended = 0;
  /// The sum of checksum_at over all writes.
  std::uint64_t checksum = 0;
};

/// How the temporary file is named and kept.
struct PartialFileOptions {
  /// If empty, the file gets a random name and is removed unless committed. Otherwise its name is TARGET.partial-TAG,
  /// several processes may open it, and it is not removed automatically.
  std::string tag;
  /// Whether to open an existing tagged file instead of creating an empty one.
  bool exists = false;
  /// Whether to sync the data, so that it survives a power failure.
  bool durable = true;
};

/// Resolves the path's symbolic links. Throws an InputError for a folder, pipe or device.
std::string target_of(std::string const& path);

/// Returns "." for a bare file name.
std::string folder_of(std::string const& path);

/// Checks the result of fsync or a similar call. A file system that does not support syncing is not a failure.
bool failed_to_sync(int result);

/// The error for a file that cannot be created. `code` is the value of errno.
InputError unwritable(std::string const& path, int code);

inline constexpr char const* partial_infix = ".partial-";

/// A file being written under a temporary name beside its target.
class OutputFile {
 public:
  explicit OutputFile(std::string path, PartialFileOptions const& partial_options = {});
  ~OutputFile();
  OutputFile(OutputFile const&) = delete;
  OutputFile& operator=(OutputFile const&) = delete;

  std::string const& path() const { return path_; }
  std::string const& temporary_path() const { return temporary_path_; }

  /// Allocates the disk space now, so that a full disk is detected before the work is done.
  void reserve(Index bytes) const;
  /// Thread-safe. A durable file is flushed as it grows, so that sync never has much to wait for.
  void write_at(Index offset, void const* data, Index bytes) const;
  void append(std::string_view text);
  /// Waits until a durable file's data is on disk. Thread-safe.
  void sync() const;

  Written written() const { return {appended_, checksum_}; }
  /// Continues an earlier process's writes. If `appends` is set, truncates the file to what that process had appended.
  void continue_from(Written const& earlier, bool appends);

  /// Unlinks a scratch file, so that nothing is left behind however the process ends.
  void make_nameless() const;
  void read_at(Index offset, void* data, Index bytes) const;

 private:
  friend class OutputFiles;

  [[noreturn]] void fail(int code) const;

  std::string path_;
  std::string target_;
  std::string temporary_path_;
  bool stays_;
  bool durable_;
  int descriptor_ = -1;
  Index appended_ = 0;
  mutable std::atomic<std::uint64_t> checksum_{0};
  mutable std::atomic<Index> unsent_{0};
};

/// A set of files that are renamed to their final names together, once all are complete, or not at all.
class OutputFiles {
 public:
  /// `partial_options` is the default for add.
  explicit OutputFiles(PartialFileOptions partial_options = {}) : partial_options_(std::move(partial_options)) {}

  OutputFile& add(std::string path) { return add(std::move(path), partial_options_); }
  OutputFile& add(std::string path, PartialFileOptions const& partial_options) {
    return files_.emplace_back(std::move(path), partial_options);
  }
  std::deque<OutputFile> const& all() const { return files_; }

  void sync() const;
  /// If this throws, existing files with the same names are unchanged.
  void commit();

 private:
  PartialFileOptions partial_options_;
  std::deque<OutputFile> files_;
};

/// Describes an output file before it is created.
struct PlannedFile {
  enum Kind {
    in_place,  ///< Each value has a fixed offset, and `bytes` is exact.
    growing,   ///< Text, which is appended to. `bytes` is an estimate.
    scratch,   ///< Like in_place, but only an intermediate file.
  };

  std::string path;
  Kind kind = growing;
  double bytes = 0;
  std::string header;
};

}  // namespace bitkin::io
