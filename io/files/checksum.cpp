#include "io/files/checksum.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <array>
#include <atomic>
#include <cstring>
#include <vector>

namespace bitkin::io {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checksums and binary files are little-endian");

constexpr Index word_bytes = 4;
constexpr Index block_words = 1024;

constexpr std::uint64_t odd_multiplier(std::uint64_t position) {
  for (int round = 0; round < 3; ++round) {
    position = (position + 1) * 0x9E3779B97F4A7C15U;
    position ^= position >> 29;
  }
  return position | 1;
}

/// A word's multiplier is the product of one for its block and one for its position in the block. The latter has 32
/// bits, so that the loop vectorizes.
constexpr std::array<std::uint32_t, block_words> word_multipliers = [] {
  std::array<std::uint32_t, block_words> multipliers{};
  for (Index position = 0; position < block_words; ++position)
    multipliers[position] = static_cast<std::uint32_t>(odd_multiplier(~position));
  return multipliers;
}();

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
std::uint64_t
sum_in_block(Index first_position, char const* words, Index count) {
  std::uint64_t sum = 0;
  for (Index i = 0; i < count; ++i) {
    std::uint32_t word = 0;
    std::memcpy(&word, words + i * word_bytes, word_bytes);
    sum += std::uint64_t{word} * word_multipliers[first_position + i];
  }
  return sum;
}

}  // namespace

std::uint64_t checksum_at(Index offset, void const* data, Index bytes) {
  std::uint64_t sum = 0;
  for (Index done = 0; done < bytes;) {
    char const* const next = static_cast<char const*>(data) + done;
    Index const word = (offset + done) / word_bytes;
    Index const skipped = (offset + done) % word_bytes;
    Index const position = word % block_words;
    Index const whole = skipped == 0 ? min((bytes - done) / word_bytes, block_words - position) : 0;
    Index const taken = whole > 0 ? whole * word_bytes : min(bytes - done, word_bytes - skipped);
    char partial[word_bytes] = {};
    if (whole == 0) std::memcpy(partial + skipped, next, taken);
    sum += odd_multiplier(word / block_words) * sum_in_block(position, whole > 0 ? next : partial, max(whole, 1));
    done += taken;
  }
  return sum;
}

std::uint64_t checksum_of(std::istream& file, Index bytes) {
  std::vector<char> piece(min(max(bytes, 0), Index{1} << 20));
  std::uint64_t sum = 0;
  for (Index done = 0; done < bytes && file.read(piece.data(), min(static_cast<Index>(piece.size()), bytes - done));
       done += file.gcount())
    sum += checksum_at(done, piece.data(), file.gcount());
  return sum;
}

std::uint64_t checksum_of(GenotypeSource const& genotypes, int threads) {
  if (genotypes.num_samples == 0) return 0;
  std::atomic<std::uint64_t> sum{0};
  Index const pitch = genotypes.pitch();
  Index const length = bed_bytes(genotypes.num_samples);
  Index const height = variants_per_tile(genotypes);
  for_each_piece({0, genotypes.num_variants}, 16 * height, threads, [&](Range variants) {
    std::vector<std::uint8_t> rows(height * pitch);
    for (Index piece = 0; piece < ceil_div(variants.size(), height); ++piece) {
      Range const some = piece_of(variants, height, piece);
      read_rows(genotypes, some, rows.data());
      for (Index v = 0; v < some.size(); ++v) std::memset(rows.data() + v * pitch + length, 0, pitch - length);
      sum += checksum_at(some.begin * pitch, rows.data(), some.size() * pitch);
    }
  });
  return sum;
}

std::uint64_t checksum_of_dosages(GenotypeSource const& genotypes, int threads) {
  std::atomic<std::uint64_t> sum{0};
  Index const row_bytes = genotypes.num_samples * Index{sizeof(float)};
  for_each_piece({0, genotypes.num_variants}, variants_per_dosage_tile(genotypes), threads, [&](Range some) {
    std::vector<float> rows(some.size() * genotypes.num_samples);
    read_dosage_rows(genotypes, some, rows.data());
    sum += checksum_at(some.begin * row_bytes, rows.data(), some.size() * row_bytes);
  });
  return sum;
}

}  // namespace bitkin::io
