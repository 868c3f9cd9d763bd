#include "io/files/binary_file.hpp"
#include "io/text/records.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/io/stored_grm.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin::io {
namespace {

std::vector<SampleId> read_ids(std::string const& prefix) {
  std::vector<SampleId> samples;
  TextRecords ids(prefix + ".grm.id", 2, "FID and IID");
  while (ids.next()) {
    if (ids.is_first() && ids.fields()[0] == "#FID") continue;
    if (static_cast<Index>(samples.size()) == max_samples) throw ids.error("the limit is {} samples", max_samples);
    samples.push_back({std::string(ids.fields()[0]), std::string(ids.fields()[1])});
  }
  if (samples.empty()) throw InputError(ids.path() + " lists no samples");
  return samples;
}

BinaryFile open_triangle(std::string const& prefix, char const* extension, std::size_t samples) {
  BinaryFile file(prefix + extension, true);
  if (Index const expected = triangle_size(static_cast<Index>(samples)) * Index{sizeof(float)};
      file.size() != expected) {
    throw InputError(
        "{} has {} bytes, but the {} samples of {}.grm.id take {}; it is truncated, or the files do not belong "
        "together",
        file.path(), file.size(), samples, prefix, expected);
  }
  return file;
}

void read_row(BinaryFile const& file, Index row, float* values) {
  Index const bytes = (row + 1) * Index{sizeof(float)};
  file.read(triangle_size(row) * Index{sizeof(float)}, 1, bytes, reinterpret_cast<std::uint8_t*>(values), bytes);
}

}  // namespace

StoredGrm::StoredGrm(std::string const& prefix) : prefix_(prefix), samples_(read_ids(prefix)) {
  open_triangle(prefix, ".grm.bin", samples_.size());
}

std::vector<float> StoredGrm::read(Indices const& samples, int threads) const {
  auto const count = static_cast<Index>(samples.size());
  for (Index const s : samples) {
    if (s < 0 || s >= static_cast<Index>(samples_.size())) throw InputError("StoredGrm: there is no sample {}", s);
  }
  BinaryFile const file = open_triangle(prefix_, ".grm.bin", samples_.size());
  std::vector<float> triangle(triangle_size(count));
  for_each_piece({0, count}, 64, threads, [&](Range some) {
    std::vector<float> row(samples_.size());
    for (Index i = some.begin; i < some.end; ++i) {
      read_row(file, samples[i], row.data());
      for (Index j = 0; j < count; ++j) {
        if (samples[j] < samples[i] || (samples[j] == samples[i] && j <= i))
          triangle[triangle_size(max(i, j)) + min(i, j)] = row[samples[j]];
      }
    }
  });
  return triangle;
}

void StoredGrm::read_square(float* square, bool counts, int threads) const {
  auto const n = static_cast<Index>(samples_.size());
  BinaryFile const file = open_triangle(prefix_, counts ? ".grm.N.bin" : ".grm.bin", samples_.size());
  for_each_piece({0, n}, 64, threads, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) read_row(file, row, square + row * n);
    for (Index column = 0; column < rows.end; ++column) {
      for (Index row = max(rows.begin, column + 1); row < rows.end; ++row)
        square[column * n + row] = square[row * n + column];
    }
  });
}

StoredSparseGrm read_sparse_grm(std::string const& prefix, bool gzipped) {
  StoredSparseGrm matrix{read_ids(prefix)};
  SparseEntries& entries = matrix.entries;
  auto const n = entries.num_rows = entries.num_columns = static_cast<Index>(matrix.samples.size());
  TextRecords file(prefix + (gzipped ? ".grm.sp.gz" : ".grm.sp"), 3, "two sample numbers and a value");
  auto const sample_in = [&](std::string_view field) {
    std::optional<double> const number = number_in(field);
    if (!number || !(*number >= 0 && *number < static_cast<double>(n)) || *number != std::floor(*number)) {
      throw file.error("{} is not the number, from 0, of one of the {} samples of {}.grm.id", quoted_text(field), n,
                       prefix);
    }
    return static_cast<int>(*number);
  };
  std::vector<std::pair<int, int>> pairs;
  while (file.next()) {
    if (file.fields().size() > 3) throw file.error("expected two sample numbers and a value");
    int const first = sample_in(file.fields()[0]);
    int const second = sample_in(file.fields()[1]);
    std::optional<double> const value = number_in(file.fields()[2]);
    if (!value) throw file.error("{} is not a number", quoted_text(file.fields()[2]));
    entries.add(first, second, *value);
    if (first != second) entries.add(second, first, *value);
    pairs.emplace_back(std::max(first, second), std::min(first, second));
  }
  // A pair that is listed twice would be added up.
  if (!std::is_sorted(pairs.begin(), pairs.end())) std::sort(pairs.begin(), pairs.end());
  if (auto const twice = std::adjacent_find(pairs.begin(), pairs.end()); twice != pairs.end())
    throw InputError("{} lists the pair {} {} twice; it must hold one triangle", file.path(), twice->first,
                     twice->second);
  return matrix;
}

}  // namespace bitkin::io
