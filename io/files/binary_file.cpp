#include "io/files/binary_file.hpp"

#include <sys/uio.h>

#include <climits>
#include <filesystem>
#include <memory>

namespace bitkin::io {

BinaryFile::BinaryFile(std::string path, bool stays_open) : path_(std::move(path)) {
  if (std::error_code ignored; std::filesystem::is_fifo(path_, ignored))
    throw InputError("cannot read {}: it is a pipe, and this format is read in any order", path_);
  version_ = file_.emplace(path_).version();
  size_ = file_->size().value_or(0);
  if (!stays_open) file_.reset();
}

void BinaryFile::read(Index offset, Index count, Index length, std::uint8_t* to, Index pitch) const {
  std::optional<InputFile> reopened;
  InputFile const& file = file_ ? *file_ : reopened.emplace(path_);
  std::vector<iovec> places;
  for (Index done = 0; done < count * length;) {
    places.clear();
    for (Index record = done / length, skip = done % length; record < count && places.size() < IOV_MAX;
         ++record, skip = 0) {
      places.push_back({to + record * pitch + skip, static_cast<std::size_t>(length - skip)});
    }
    ssize_t const got = preadv(file.descriptor(), places.data(), static_cast<int>(places.size()), offset + done);
    if (got < 0 && errno != EINTR) throw Error("cannot read {}: {}", path_, std::strerror(errno));
    if (got == 0 || done + got == count * length) file.require_unchanged(version_);
    if (got == 0) throw InputError(path_ + " became shorter while it was being read");
    done += max(got, 0);
  }
}

void BinaryFile::for_each_record(std::vector<Index> const& offsets, Range records,
                                 std::function<void(Index, ByteReader)> const& visit) const {
  constexpr Index cached_bytes = 256 << 10;
  for (Range some{records.begin, records.begin}; some.end < records.end; some.begin = some.end) {
    Index const start = offsets[some.end++];
    while (some.end < records.end && offsets[some.end + 1] - start <= cached_bytes) ++some.end;
    Index const bytes = offsets[some.end] - start;
    std::unique_ptr<std::uint8_t[]> const buffer(new std::uint8_t[bytes + ByteReader::padding]);
    read(start, 1, bytes, buffer.get(), bytes);
    std::memset(&buffer[bytes], 0, ByteReader::padding);
    for (Index r = some.begin; r < some.end; ++r) {
      try {
        visit(r, {&buffer[offsets[r] - start], offsets[r + 1] - offsets[r]});
      } catch (Damage const& damage) {
        throw error(r, damage);
      }
    }
  }
}

InputError BinaryFile::error(Index record, Damage const& damage) const {
  return InputError("{}, {}: {}; is the file damaged or truncated?", path_,
                    record < 0 ? "header" : fmt::format("record {}", record + 1), damage.what());
}

void BinaryStream::require(Index bytes) const {
  if (bytes < 0 || bytes > left()) throw Damage("it runs past the end of the file");
}

void BinaryStream::skip(Index bytes) {
  require(bytes);
  position_ += bytes;
  // Seeking discards the buffer.
  bytes < 4096 ? stream_.ignore(bytes) : stream_.seekg(position_);
}

std::string BinaryStream::text(Index bytes) {
  require(bytes);
  std::string text(bytes, '\0');
  if (!stream_.read(text.data(), bytes)) throw Damage("it cannot be read");
  position_ += bytes;
  return text;
}

Index BinaryStream::number(Index bytes) {
  Index value = 0;
  std::memcpy(&value, text(bytes).data(), bytes);
  return value;
}

}  // namespace bitkin::io
