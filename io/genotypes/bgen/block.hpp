#pragma once

#include "io/files/binary_file.hpp"
#include "io/genotypes/dosages.hpp"

#include <memory>

struct libdeflate_decompressor;
struct ZSTD_DCtx_s;

namespace bitkin::io {

/// What the header of a BGEN file says of all its blocks of probabilities.
struct BgenLayout {
  enum Compression { none, zlib, zstd };

  Index num_samples = 0;
  /// 1 for version 1.1, and 2 for the later ones.
  int number = 2;
  Compression compression = none;

  /// Whether each block begins with its length.
  bool has_lengths() const { return number == 2 || compression != none; }
};

/// Decodes the blocks of biallelic variants, on one thread.
class BgenDecoder {
 public:
  /// The dosages count the first allele, or else the second.
  BgenDecoder(BgenLayout const& layout, bool counts_first);

  /// `bytes` begins with a block. The result is valid until the next call. Throws Damage.
  Dosage const* decode(ByteReader bytes);

 private:
  ByteReader unpack(ByteReader bytes);

  BgenLayout layout_;
  bool counts_first_;
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> zlib_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::vector<std::uint8_t> unpacked_;
  std::vector<Dosage> dosages_;
};

}  // namespace bitkin::io
