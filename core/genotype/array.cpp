#include "core/genotype/array_values.hpp"
#include "core/genotype/host_rows.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace bitkin {
namespace detail {

/// Returns the findings. This needs external linkage; otherwise Clang does not emit the functions that it calls.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
std::uint32_t
encode_values(Decoder decoder, float const* values, Index count, std::uint8_t* codes) {
  std::uint32_t findings = 0;
  for (Index i = 0; i < count; ++i) {
    codes[i] = static_cast<std::uint8_t>(decoder.code(values[i]));
    findings |= decoder.findings(values[i]);
  }
  return findings;
}

}  // namespace detail

namespace {

using namespace detail;

/// Reads a host array in tiles, line by line along its shorter stride.
class ArrayTiles {
 public:
  /// The most values in a line, and the most lines in a tile.
  static constexpr Index length = 1024;
  static constexpr Index height = 256;

  explicit ArrayTiles(GenotypeArray const& array)
      : array_(array), by_sample_(std::abs(array.variant_stride) < std::abs(array.sample_stride)) {}

  /// Whether each line belongs to one sample, and not to one variant.
  bool by_sample() const { return by_sample_; }

  /// Calls body(lines, the positions along them).
  void for_each(int threads, std::function<void(Range, Range)> const& body) const {
    Range const lines{0, by_sample_ ? array_.num_samples : array_.num_variants};
    Range const along{0, by_sample_ ? array_.num_variants : array_.num_samples};
    Index const across = ceil_div(along.size(), length);
    for_each_tile(across * ceil_div(lines.size(), height), threads, [&](Index tile) {
      body(piece_of(lines, height, tile / across), piece_of(along, length, tile % across));
    });
  }

  void read(Index line, Range along, float* to) const {
    Index const stride = by_sample_ ? array_.variant_stride : array_.sample_stride;
    Index const first = line * (by_sample_ ? array_.sample_stride : array_.variant_stride) + along.begin * stride;
    visit_values(array_, [&](auto const* values) {
      for (Index i = 0; i < along.size(); ++i) to[i] = static_cast<float>(values[first + i * stride]);
    });
  }

 private:
  GenotypeArray array_;
  bool by_sample_;
};

[[noreturn]] void refuse_value(Index sample, Index variant, float value, GenotypeCoding coding) {
  throw InputError("sample {}, variant {} (counted from 0) has the value {}; expected {}", sample, variant, value,
                   coding == GenotypeCoding::minus_one_to_one ? "-1 to 1, or NaN for a missing call"
                   : coding == GenotypeCoding::zero_to_one    ? "0 to 1, or -1 or NaN for a missing call"
                                                              : "0 to 2, or -1 or NaN for a missing call");
}

std::uint32_t pack_on_host(GenotypeArray const& array, GenotypeCoding coding, int threads, std::uint8_t* rows) {
  ArrayTiles const tiles(array);
  Decoder const decoder(coding);
  Index const pitch = row_pitch(array.num_samples);
  std::atomic<std::uint32_t> findings{0};
  tiles.for_each(threads, [&](Range lines, Range along) {
    float values[ArrayTiles::length];
    std::uint8_t codes[4][ArrayTiles::length]{};
    std::uint32_t found = 0;
    for (Index line = lines.begin; line < lines.end; ++line) {
      std::uint8_t* const own = codes[line % 4];
      tiles.read(line, along, values);
      found |= encode_values(decoder, values, along.size(), own);
      for (Index i = 0; (found & found_invalid) != 0 && i < along.size(); ++i) {
        if ((decoder.findings(values[i]) & found_invalid) == 0) continue;
        Index const position = along.begin + i;
        refuse_value(tiles.by_sample() ? line : position, tiles.by_sample() ? position : line, values[i], coding);
      }
      if (!tiles.by_sample()) {
        std::uint8_t* const to = rows + line * pitch + along.begin / 4;
        for (Index b = 0; b < bed_bytes(along.size()); ++b)
          to[b] = own[4 * b] | own[4 * b + 1] << 2 | own[4 * b + 2] << 4 | own[4 * b + 3] << 6;
      } else if (line % 4 == 3 || line + 1 == lines.end) {
        std::uint8_t* const to = rows + along.begin * pitch + line / 4;
        for (Index i = 0; i < along.size(); ++i)
          to[i * pitch] = codes[0][i] | codes[1][i] << 2 | codes[2][i] << 4 | codes[3][i] << 6;
      }
    }
    findings |= found;
  });
  return findings;
}

std::function<void(Range, float*)> copy_dosages(GenotypeArray const& array, Decoder const& decoder, int threads) {
  Index const n = array.num_samples;
  std::shared_ptr<void> const memory = allocate_memory("the dosages", static_cast<double>(4 * n * array.num_variants));
  auto* const dosages = static_cast<float*>(memory.get());
  ArrayTiles const tiles(array);
  Index const line_stride = tiles.by_sample() ? 1 : n;
  Index const stride = tiles.by_sample() ? n : 1;
  tiles.for_each(threads, [&](Range lines, Range along) {
    float values[ArrayTiles::length];
    for (Index line = lines.begin; line < lines.end; ++line) {
      tiles.read(line, along, values);
      for (Index i = 0; i < along.size(); ++i)
        dosages[line * line_stride + (along.begin + i) * stride] = decoder.dosage(values[i]);
    }
  });
  return [memory, dosages, n](Range variants, float* to) {
    std::copy_n(dosages + variants.begin * n, variants.size() * n, to);
  };
}

/// Copies all memory between the array's lowest and highest address, and points `array` to the copy.
std::shared_ptr<void> move_to_host(GenotypeArray& array) {
  Index const down = (array.num_samples - 1) * array.sample_stride * (array.bits / 8);
  Index const across = (array.num_variants - 1) * array.variant_stride * (array.bits / 8);
  Range const bytes{min(down, 0) + min(across, 0), max(down, 0) + max(across, 0) + array.bits / 8};
  std::shared_ptr<void> copy = allocate_memory("the dosages", static_cast<double>(bytes.size()));
  copy_from_gpu(copy.get(), static_cast<std::byte const*>(array.data) + bytes.begin, bytes.size());
  array.data = static_cast<std::byte const*>(copy.get()) - bytes.begin;
  array.gpu = -1;
  return copy;
}

OwnedGenotypes allocate_rows(Index num_samples, Index num_variants, int gpu) {
  std::shared_ptr<void> const memory =
      allocate_memory("the packed genotypes", static_cast<double>(row_pitch(num_samples) * num_variants), gpu);
  return {{num_samples, num_variants, static_cast<std::uint8_t const*>(memory.get()), gpu >= 0}, memory};
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): it calls itself once, with a copy on the host
OwnedGenotypes pack_genotypes(GenotypeArray const& array, GenotypeCoding coding, int threads) {
  if (array.num_samples < 1 || array.num_samples > max_samples || array.num_variants < 1 ||
      array.num_variants > max_variants) {
    throw InputError("the array has {} samples and {} variants; expected 1 to {} samples and 1 to {} variants",
                     array.num_samples, array.num_variants, max_samples, max_variants);
  }
  OwnedGenotypes packed = allocate_rows(array.num_samples, array.num_variants, array.gpu);
  auto* const rows = const_cast<std::uint8_t*>(packed.source.rows);
  std::uint32_t const findings =
      array.gpu < 0 ? pack_on_host(array, coding, threads, rows) : pack_on_gpu(array, Decoder(coding), rows);
  if (array.gpu >= 0 && (findings & (found_fraction | found_invalid)) != 0) {
    GenotypeArray copy = array;
    std::shared_ptr<void> const memory = move_to_host(copy);
    return pack_genotypes(copy, coding, threads);
  }
  if (coding == GenotypeCoding::automatic && (findings & (found_minus_one | found_above_one)) == found_minus_one) {
    throw InputError(
        "the array has -1 and no 2, so -1 may be a genotype or a missing call; give the coding, \"-1/0/1\" or "
        "\"0/1/2\"");
  }
  if ((findings & found_fraction) != 0) packed.source.read_dosages = copy_dosages(array, Decoder(coding), threads);
  return packed;
}

OwnedGenotypes on_host(OwnedGenotypes const& genotypes) {
  GenotypeSource const& source = genotypes.source;
  if (!source.on_device) return genotypes;
  OwnedGenotypes copy = allocate_rows(source.num_samples, source.num_variants, -1);
  copy_from_gpu(const_cast<std::uint8_t*>(copy.source.rows), source.rows, source.pitch() * source.num_variants);
  copy.source.frequencies = source.frequencies;
  return copy;
}

void unpack_genotypes(GenotypeSource const& source, std::int8_t* calls, int threads) {
  require_host(source, "unpack_genotypes");
  for_each_piece({0, source.num_variants}, variants_per_tile(source), threads, [&](Range variants) {
    for_each_row(source, variants, [&](Index variant, std::uint64_t const* row) {
      std::int8_t* const to = calls + variant * source.num_samples;
      for (Index s = 0; s < source.num_samples; ++s)
        to[s] = static_cast<std::int8_t>(call_of_code(code_at(row[s / 32], s)));
    });
  });
}

void unpack_genotypes(GenotypeSource const& source, float* dosages, int threads) {
  require_host(source, "unpack_genotypes");
  for_each_piece({0, source.num_variants}, variants_per_dosage_tile(source), threads, [&](Range variants) {
    read_dosage_rows(source, variants, dosages + variants.begin * source.num_samples);
  });
}

}  // namespace bitkin
