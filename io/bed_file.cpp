#include <bitkin/io/bed_file.hpp>
#include <bitkin/io/text_lines.hpp>

#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <filesystem>

namespace bitkin::io {
namespace {

constexpr Index header_bytes = 3;

}  // namespace

BedFile::BedFile(std::string const& prefix, Index num_samples, Index num_variants)
    : path_(prefix + ".bed"), num_samples_(num_samples), num_variants_(num_variants) {
  if (std::error_code ignored; std::filesystem::is_fifo(path_, ignored)) {
    throw InputError(concat("cannot read ", path_, ": it is a pipe, and a .bed is read in any order"));
  }
  std::string header(header_bytes, '?');
  open_input(path_).read(header.data(), header_bytes);
  if (header.substr(0, 2) != "\x6c\x1b" || (header[2] != 0 && header[2] != 1)) {
    throw InputError(path_ +
                     " is not a PLINK 1 .bed file: it does not begin with the bytes 6c 1b 01 or 6c 1b 00; "
                     "plink2 --make-bed writes one");
  }
  bool const sample_major = header[2] == 0;
  auto const size = static_cast<Index>(std::filesystem::file_size(path_));
  Index const expected =
      header_bytes + (sample_major ? num_samples * bed_bytes(num_variants) : num_variants * bed_bytes(num_samples));
  if (size != expected) {
    throw InputError(concat(path_, " has ", size, " bytes, but the ", num_samples, " samples of ", prefix,
                            ".fam and the ", num_variants, " variants of ", prefix, ".bim take ", expected, "; it is ",
                            size < expected ? "truncated" : "too long", ", or the three files do not belong together"));
  }
  file_.reset(std::fopen(path_.c_str(), "rb"));
  if (!file_) throw InputError(concat("cannot read ", path_, ": ", std::strerror(errno)));
  if (sample_major) transpose_into_memory();
}

void BedFile::read(Range variants, std::uint8_t* rows) const {
  Index const length = bed_bytes(num_samples_);
  Index const pitch = row_pitch(num_samples_);
  if (transposed_.empty())
    return read_records(header_bytes + variants.begin * length, variants.size(), length, rows, pitch);
  for (Index v = variants.begin; v < variants.end; ++v, rows += pitch)
    std::copy_n(&transposed_[v * length], length, rows);
}

bool BedFile::has_stray_bits() const {
  if (num_samples_ % 4 == 0) return false;
  for (Index v = 0; v < smaller(num_variants_, 100); ++v) {
    if (last_byte(v) >> 2 * (num_samples_ % 4) != 0) return true;
  }
  return false;
}

bool BedFile::last_sample_looks_like_padding() const {
  if (num_samples_ % 4 == 1 || num_variants_ < 20) return false;
  for (Index v = 0; v < num_variants_; v += ceil_div(num_variants_, 100000)) {
    if (code_at(last_byte(v), num_samples_ - 1) != 0) return false;
  }
  return true;
}

std::uint8_t BedFile::last_byte(Index variant) const {
  Index const position = (variant + 1) * bed_bytes(num_samples_) - 1;
  if (!transposed_.empty()) return transposed_[position];
  std::uint8_t byte = 0;
  read_records(header_bytes + position, 1, 1, &byte, 1);
  return byte;
}

void BedFile::read_records(Index offset, Index count, Index length, std::uint8_t* to, Index pitch) const {
  std::vector<iovec> places;
  for (Index done = 0; done < count * length;) {
    places.clear();
    for (Index record = done / length, skip = done % length; record < count && places.size() < IOV_MAX;
         ++record, skip = 0) {
      places.push_back({to + record * pitch + skip, static_cast<std::size_t>(length - skip)});
    }
    ssize_t const got = preadv(fileno(file_.get()), places.data(), static_cast<int>(places.size()), offset + done);
    if (got == 0) throw InputError(path_ + " became shorter while it was being read");
    if (got < 0 && errno != EINTR) throw Error(concat("cannot read ", path_, ": ", std::strerror(errno)));
    done += larger(got, 0);
  }
}

void BedFile::transpose_into_memory() {
  constexpr Index band = 256;  // Samples that fill a cache line of each row.
  Index const length = bed_bytes(num_variants_);
  Index const row_bytes = bed_bytes(num_samples_);
  transposed_.resize(num_variants_ * row_bytes);
  // Records an odd number of cache lines apart do not compete for one set.
  Index const pitch = round_up(length, 128) + 64;
  std::vector<std::uint8_t> records(smaller(band, num_samples_) * pitch);
  for (Index first = 0; first < num_samples_; first += band) {
    Index const count = smaller(band, num_samples_ - first);
    read_records(header_bytes + first * length, count, length, records.data(), pitch);
    for (Index v = 0; v < num_variants_; ++v) {
      std::uint8_t* const row = &transposed_[v * row_bytes + first / 4];
      for (Index s = 0; s < count; ++s) row[s / 4] |= code_at(records[s * pitch + v / 4], v) << 2 * (s % 4);
    }
  }
}

}  // namespace bitkin::io
