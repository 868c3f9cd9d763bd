#include "io/genotypes/plink/bed_file.hpp"

#include "io/text/lines.hpp"

#include <algorithm>
#include <vector>

namespace bitkin::io {
namespace {

constexpr Index header_bytes = 3;

}  // namespace

BedFile::BedFile(FileSet const& set, BinaryFile file, Index num_samples, Index num_variants, Scratch const& scratch)
    : file_(std::move(file)), num_samples_(num_samples), num_variants_(num_variants) {
  std::string header(header_bytes, '?');
  Index const size = file_.size();
  if (size >= header_bytes) file_.read(0, 1, header_bytes, reinterpret_cast<std::uint8_t*>(header.data()), 0);
  if (header.substr(0, 2) != "\x6c\x1b" || (header[2] != 0 && header[2] != 1)) {
    throw InputError(file_.path() +
                     " is not a PLINK 1 .bed file: it does not begin with the bytes 6c 1b 01 or 6c 1b 00; plink2 "
                     "--make-bed writes one");
  }
  bool const sample_major = header[2] == 0;
  Index const expected =
      header_bytes + (sample_major ? num_samples * bed_bytes(num_variants) : num_variants * bed_bytes(num_samples));
  if (size != expected) {
    throw InputError(
        "{} has {} bytes, but the {} samples of {} and the {} variants of {} take {}; it is {}, or the three "
        "files do not belong together",
        file_.path(), size, num_samples, set.samples, num_variants, set.variants, expected,
        size < expected ? "truncated" : "too long");
  }
  if (sample_major) transpose(scratch);
}

void BedFile::read(Range variants, std::uint8_t* rows) const {
  if (transposed_) return transposed_->read(variants, rows, row_pitch(num_samples_));
  Index const length = bed_bytes(num_samples_);
  file_.read(header_bytes + variants.begin * length, variants.size(), length, rows, row_pitch(num_samples_));
}

template <class Test>
bool BedFile::all_last_bytes(Index count, Test const& test) const {
  for (Index v = 0; v < num_variants_; v += ceil_div(num_variants_, count)) {
    if (!test(last_byte(v))) return false;
  }
  return true;
}

std::string BedFile::check_padding(std::string const& fam_path) const {
  // A sample-major file's size fixes the number of samples.
  if (transposed_) return "";
  constexpr Index few = 100;
  constexpr Index many = 100000;
  int const used_bits = 2 * static_cast<int>((num_samples_ - 1) % 4 + 1);
  if (!all_last_bytes(few, [&](unsigned byte) { return byte >> used_bits == 0; })) {
    // Some programs pad with a code other than 0, but always with the same one.
    unsigned const padding = last_byte(0) >> used_bits;
    if (all_last_bytes(many, [&](unsigned byte) { return byte >> used_bits == padding; }))
      return fmt::format("{} has bits set after the last sample, which are ignored; check that {} has not lost a line",
                         file_.path(), fam_path);
    throw InputError(
        "{} has genotypes after those of the {} samples of {}, which must have lost a line; restore it, and leave "
        "samples out with --remove",
        file_.path(), num_samples_, fam_path);
  }
  if (used_bits == 2 || num_variants_ < 20 ||
      !all_last_bytes(many, [&](std::uint8_t byte) { return code_at(byte, num_samples_ - 1) == 0; }))
    return "";
  std::string const finding =
      fmt::format("the last sample of {} has two copies of A1 at every variant, as the padding of {} would", fam_path,
                  file_.path());
  if (last_sample_could_be_a_reference_line()) return finding + "; check that there is no header or other extra line";
  throw InputError(finding + "; remove the header or other extra line, or if this sample is real, do not list it last");
}

/// A real sample can be all A1 if it is the reference among inbred lines, or if the others hardly differ from it.
bool BedFile::last_sample_could_be_a_reference_line() const {
  // Up to three samples at the end may be padding.
  Index const others = min(num_samples_ - (num_samples_ - 1) % 4, 1024);
  std::vector<Index> heterozygous(others);
  std::vector<std::uint8_t> row(row_pitch(num_samples_));
  Index variants = 0;
  Index alike = 0;
  for (Index v = 0; v < num_variants_; v += ceil_div(num_variants_, 1000), ++variants) {
    read({v, v + 1}, row.data());
    for (Index s = 0; s < others; ++s) {
      heterozygous[s] += code_at(row[s / 4], s) == code_of_call(1) ? 1 : 0;
      alike += code_at(row[s / 4], s) == 0 ? 1 : 0;
    }
  }
  bool const has_inbred = *std::min_element(heterozygous.begin(), heterozygous.end()) * 100 <= variants;
  return (variants * others - alike) < 10 * others || (has_inbred && 5 * alike >= variants * others);
}

std::uint8_t BedFile::last_byte(Index variant) const {
  Index const position = (variant + 1) * bed_bytes(num_samples_) - 1;
  std::uint8_t byte = 0;
  file_.read(header_bytes + position, 1, 1, &byte, 1);
  return byte;
}

void BedFile::transpose(Scratch const& scratch) {
  constexpr Index band = 256;  // Samples that fill a cache line of each row.
  Index const row_bytes = bed_bytes(num_samples_);
  // A slab of variants takes one read from each sample's record.
  Index const slab_bytes = min(scratch.memory / 4, Index{256} << 20);
  Index const slab = min(round_up(slab_bytes / (row_bytes + band / 4) + 1, 4), round_up(num_variants_, 4));
  // A pitch of an odd number of cache lines avoids cache set conflicts.
  Index const pitch = round_up(slab / 4, 128) + 64;
  std::vector<std::uint8_t> records(min(band, num_samples_) * pitch);
  std::vector<std::uint8_t> rows;
  transposed_.emplace(row_bytes, Scratch{scratch.beside, scratch.memory / 2});
  for (Index piece = 0; piece < ceil_div(num_variants_, slab); ++piece) {
    Range const variants = piece_of({0, num_variants_}, slab, piece);
    rows.assign(variants.size() * row_bytes, 0);
    for (Index first = 0; first < num_samples_; first += band) {
      Index const count = min(band, num_samples_ - first);
      for (Index s = 0; s < count; ++s) {
        file_.read(header_bytes + (first + s) * bed_bytes(num_variants_) + variants.begin / 4, 1,
                   bed_bytes(variants.size()), &records[s * pitch], pitch);
      }
      for (Index v = 0; v < variants.size(); ++v) {
        std::uint8_t* const row = &rows[v * row_bytes + first / 4];
        for (Index s = 0; s < count; ++s) row[s / 4] |= code_at(records[s * pitch + v / 4], v) << 2 * (s % 4);
      }
    }
    for (Index v = 0; v < variants.size(); ++v) transposed_->append(&rows[v * row_bytes]);
  }
}

}  // namespace bitkin::io
