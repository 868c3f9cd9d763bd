#pragma once

#include "io/files/input_file.hpp"

#include <bitkin/core/errors.hpp>

#include <cstring>
#include <fstream>
#include <functional>
#include <utility>
#include <vector>

namespace bitkin::io {

/// Says what is wrong with some bytes. The code that knows their file and record turns it into an InputError.
struct Damage : Error {
  using Error::Error;
};

/// Takes little-endian values from the front of a record in memory, and throws Damage at its end.
class ByteReader {
 public:
  /// This many bytes after a record may be read too, so that loops can take whole words.
  static constexpr Index padding = 8;

  ByteReader(std::uint8_t const* data, Index size) : next_(data), end_(data + size) {}

  Index left() const { return end_ - next_; }

  std::uint8_t const* take(Index bytes) {
    if (bytes > left()) throw Damage("it is too short");
    return std::exchange(next_, next_ + bytes);
  }

  /// An unsigned number of up to four bytes.
  Index number(Index bytes) { return number_at(take(bytes), bytes); }

  static Index number_at(std::uint8_t const* place, Index bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word & ((Index{1} << 8 * bytes) - 1);
  }

 private:
  std::uint8_t const* next_;
  std::uint8_t const* end_;
};

/// A regular file that several threads read in any order. A read throws an InputError if the file has changed.
class BinaryFile {
 public:
  /// If `stays_open` is false, each read reopens the file.
  BinaryFile(std::string path, bool stays_open);

  std::string const& path() const { return path_; }
  Index size() const { return size_; }

  /// Reads `count` records of `length` bytes, starting at `offset`, into rows `pitch` bytes apart.
  void read(Index offset, Index count, Index length, std::uint8_t* to, Index pitch) const;

  /// Calls visit(number, record) for these records, which begin at `offsets` and end where the next begins.
  void for_each_record(std::vector<Index> const& offsets, Range records,
                       std::function<void(Index, ByteReader)> const& visit) const;

  /// The error for damage in a record, counted from 0, or in the header if `record` is negative.
  InputError error(Index record, Damage const& damage) const;

 private:
  std::string path_;
  std::optional<InputFile> file_;
  std::optional<FileVersion> version_;
  Index size_ = 0;
};

/// Reads a file from the front. It throws Damage, before allocating anything, if the file is too short.
class BinaryStream {
 public:
  explicit BinaryStream(BinaryFile const& file) : stream_(file.path(), std::ios::binary), size_(file.size()) {}

  Index position() const { return position_; }
  Index left() const { return size_ - position_; }
  void require(Index bytes) const;
  void skip(Index bytes);
  std::string text(Index bytes);
  /// A little-endian number of up to eight bytes.
  Index number(Index bytes);

 private:
  std::ifstream stream_;
  Index size_;
  Index position_ = 0;
};

}  // namespace bitkin::io
