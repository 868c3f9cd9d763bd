#include "worklets/grm/simd/rare_kinship.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>
#include <cstring>

namespace bitkin::grm_detail {
namespace {

constexpr std::uint32_t homozygous_code = code_of_call(2);
constexpr std::uint32_t heterozygous_code = code_of_call(1);

}  // namespace

RareKinship::RareKinship(Chunk const& chunk, PanelSums const& sums, void* memory)
    : chunk_(chunk),
      sums_(sums),
      capacity_(sums.rows.end / 32),
      calls_(static_cast<std::uint32_t*>(memory)),
      sizes_(chunk.num_variants, -1) {}

void RareKinship::consider(Index variant, AlleleCounts const& counts) {
  Index const samples = sums_.rows.end;
  bool const flips = counts.alleles > samples - counts.missing;
  AlleleCounts const minor = flips ? counts.flipped(samples) : counts;
  if (minor.missing + minor.heterozygous + minor.homozygous() > capacity_) return;

  std::uint32_t* const calls = calls_ + variant * capacity_;
  std::int32_t size = 0;
  for (Index first = 0; first < samples; first += 32) {
    std::uint64_t codes = 0;
    std::memcpy(&codes, chunk_.rows + variant * chunk_.pitch + first / 4, sizeof codes);
    std::uint64_t const differences = flips ? codes : ~codes;
    for (std::uint64_t others = (differences | differences >> 1) & 0x5555555555555555U; others != 0;
         others &= others - 1) {
      Index const sample = first + __builtin_ctzll(others) / 2;
      std::uint32_t const code = code_at(codes, sample);
      if (sample < samples) calls[size++] = 4 * sample + (flips ? flip_alleles(code) & 3U : code);
    }
  }
  sizes_[variant] = size;
}

void RareKinship::add(int threads) const {
  for (Index v = 0; v < chunk_.num_variants; ++v) {
    for (Index i = 0; i < sizes_[v]; ++i) {
      std::uint32_t const call = calls_[v * capacity_ + i];
      ListedCalls& own = sums_.listed_calls[call / 4];
      ++(call % 4 == missing_code ? own.missing : call % 4 == heterozygous_code ? own.heterozygous : own.homozygous);
    }
  }
  Index const height = ceil_div(sums_.rows.size(), Index{8} * host_threads(threads));
  for_each_piece(sums_.rows, height, threads, [&](Range rows) { add_rows(rows); });
}

void RareKinship::add_rows(Range rows) const {
  for (Index v = 0; v < chunk_.num_variants; ++v) {
    std::uint32_t const* const first = calls_ + v * capacity_;
    std::uint32_t const* const last = first + max(sizes_[v], 0);
    for (auto const* call = std::lower_bound(first, last, 4 * rows.begin); call != last && *call < 4 * rows.end;
         ++call) {
      Index const i = *call / 4;
      std::uint32_t const code = *call % 4;
      for (auto const* other = first; other <= call; ++other) {
        Index const j = *other / 4;
        std::uint32_t const other_code = *other % 4;
        if (code == homozygous_code || other_code == homozygous_code) {
          sums_.counter(opposite_homozygous, i, j) -= code == other_code ? 2 : 1;
        } else if (code == other_code) {
          ++sums_.counter(code == missing_code ? shared_calls : both_heterozygous, i, j);
        } else {
          --sums_.counter(code == heterozygous_code ? row_heterozygous : column_heterozygous, i, j);
        }
      }
    }
  }
}

}  // namespace bitkin::grm_detail
