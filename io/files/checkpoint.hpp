#pragma once

// The file from which a stopped run resumes. docs/clusters.md describes the format.

#include <bitkin/core/errors.hpp>
#include <bitkin/io/output_files.hpp>

#include <fstream>
#include <type_traits>
#include <vector>

namespace bitkin::io {

inline constexpr int checkpoint_format = 1;

/// Serializes trivially copyable values as raw bytes, and strings and vectors with a size prefix.
class Packer {
 public:
  template <class... Values>
  Packer& operator()(Values const&... values) {
    (put(values), ...);
    return *this;
  }

  std::string const& bytes() const { return bytes_; }

 private:
  template <class Value>
  void put(Value const& value) {
    put_all(&value, 1);
  }
  void put(std::string const& text) {
    put(text.size());
    bytes_ += text;
  }
  template <class Value>
  void put(std::vector<Value> const& values) {
    put(values.size());
    put_all(values.data(), values.size());
  }
  template <class Value>
  void put_all(Value const* values, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<Value>);
    bytes_.append(reinterpret_cast<char const*>(values), count * sizeof(Value));
  }

  std::string bytes_;
};

template <class... Values>
std::string packed(Values const&... values) {
  return Packer()(values...).bytes();
}

/// Reads what a Packer wrote. Throws an InputError if the bytes run out.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  Unpacker& operator()(Values&... values) {
    (get(values), ...);
    return *this;
  }

  bool is_done() const { return rest_.empty(); }

 private:
  template <class Value>
  void get(Value& value) {
    take(1, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  }
  void get(std::string& text) { text = take_counted(1); }
  template <class Value>
  void get(std::vector<Value>& values) {
    std::string_view const bytes = take_counted(sizeof(Value));
    values.resize(bytes.size() / sizeof(Value));
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  }

  std::string_view take(std::size_t count, std::size_t each);
  std::string_view take_counted(std::size_t each);

  std::string_view rest_;
};

/// An input or option that affects the result.
struct Setting {
  std::string name;
  std::string value;
  /// A hint to show if a checkpoint has a different value. It is not saved.
  std::string advice;
};

using Settings = std::vector<Setting>;

std::string packed_settings(Settings const& settings);
Settings unpacked_settings(std::string_view bytes);

/// Returns text such as "--seed (1 there, 2 here)", or "" if none differs. Checksums, which begin with #, are omitted.
std::string first_difference(Settings const& there, Settings const& here);

/// Returns advice to append to first_difference, such as the flag that would make the settings match.
std::string how_to_match(Settings const& there, Settings const& here);

struct CheckpointHead {
  /// The tag in the names of the run's partial files.
  std::string tag;
  Settings settings;
  /// The run's progress, in a format that the subcommand defines.
  std::string progress;
};

/// Atomically replaces the file at `path` on commit.
class CheckpointWriter {
 public:
  CheckpointWriter(std::string const& path, CheckpointHead const& head, PartialFileOptions const& partial_options);

  /// Appends state that is too large for the head.
  void append(void const* data, Index bytes);
  /// Appends the length and checksum, and syncs the file.
  void seal();
  void commit() { files_.commit(); }

 private:
  OutputFiles files_;
  OutputFile& file_;
};

/// The error for a checkpoint that cannot be used.
InputError checkpoint_refusal(std::string const& path, std::string const& why);

class CheckpointReader {
 public:
  /// Verifies the whole file. Throws an InputError if it is damaged or has another format version.
  explicit CheckpointReader(std::string path);

  /// Reads only the tag, without verifying the file. Returns "" if there is no checkpoint.
  static std::string tag_in(std::string const& path);

  CheckpointHead const& head() const { return head_; }
  /// Reads the next bytes of the appended state.
  void read(void* data, Index bytes);

 private:
  InputError refusal(std::string const& why) const { return checkpoint_refusal(path_, why); }

  std::string path_;
  std::ifstream file_;
  CheckpointHead head_;
};

}  // namespace bitkin::io
