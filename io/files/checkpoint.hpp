#pragma once

// The file from which a stopped run goes on. docs/clusters.md has its format.

#include <bitkin/core/errors.hpp>
#include <bitkin/io/output_files.hpp>

#include <fstream>
#include <type_traits>
#include <vector>

namespace bitkin::io {

inline constexpr int checkpoint_format = 1;

/// Plain values as they lie in memory, and strings and vectors after their sizes.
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

/// Reads what a Packer wrote, and throws an InputError if the bytes end first.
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

/// An input or option that bears on the result.
struct Setting {
  std::string name;
  std::string value;
  /// For a checkpoint that has another value. It is not saved.
  std::string advice;
};

using Settings = std::vector<Setting>;

std::string packed_settings(Settings const& settings);
Settings unpacked_settings(std::string_view bytes);

/// As "--seed (1 there, 2 here)"; empty if there is none. A value that begins with # is a checksum, and is not shown.
std::string first_difference(Settings const& there, Settings const& here);

/// A clause to put after that difference, which may name the flag that removes it.
std::string how_to_match(Settings const& there, Settings const& here);

struct CheckpointHead {
  /// Of the run's partial files.
  std::string tag;
  Settings settings;
  /// How far it has come, in the subcommand's own terms.
  std::string progress;
};

/// Replaces the file at `path` in one step, when it is committed.
class CheckpointWriter {
 public:
  CheckpointWriter(std::string const& path, CheckpointHead const& head, PartialFileOptions const& partial_options);

  /// For a state that is too large for the head.
  void append(void const* data, Index bytes);
  /// Waits for the disk.
  void seal();
  void commit() { files_.commit(); }

 private:
  OutputFiles files_;
  OutputFile& file_;
};

/// The message for a checkpoint that cannot be used.
InputError checkpoint_refusal(std::string const& path, std::string const& why);

class CheckpointReader {
 public:
  /// Reads all of the file, and throws an InputError that names it if it is damaged or of another format.
  explicit CheckpointReader(std::string path);

  /// Without checking the rest; empty if there is no such checkpoint.
  static std::string tag_in(std::string const& path);

  CheckpointHead const& head() const { return head_; }
  /// The next of the bytes that were appended.
  void read(void* data, Index bytes);

 private:
  InputError refusal(std::string const& why) const { return checkpoint_refusal(path_, why); }

  std::string path_;
  std::ifstream file_;
  CheckpointHead head_;
};

}  // namespace bitkin::io
