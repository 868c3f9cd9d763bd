#include "io/files/binary_file.hpp"
#include "io/text/records.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/io/stored_grm.hpp>

namespace bitkin::io {

StoredGrm::StoredGrm(std::string const& prefix) : path_(prefix + ".grm.bin") {
  TextRecords ids(prefix + ".grm.id", 2, "FID and IID");
  while (ids.next()) {
    if (ids.is_first() && ids.fields()[0] == "#FID") continue;
    if (static_cast<Index>(samples_.size()) == max_samples) throw ids.error("the limit is {} samples", max_samples);
    samples_.push_back({std::string(ids.fields()[0]), std::string(ids.fields()[1])});
  }
  if (samples_.empty()) throw InputError(ids.path() + " lists no samples");
  Index const expected = triangle_size(static_cast<Index>(samples_.size())) * Index{sizeof(float)};
  if (Index const size = BinaryFile(path_, false).size(); size != expected) {
    throw InputError(
        "{} has {} bytes, but the {} samples of {} take {}; it is truncated, or the files do not belong together",
        path_, size, samples_.size(), ids.path(), expected);
  }
}

std::vector<float> StoredGrm::read(Indices const& samples, int threads) const {
  auto const count = static_cast<Index>(samples.size());
  for (Index const s : samples) {
    if (s < 0 || s >= static_cast<Index>(samples_.size())) throw InputError("StoredGrm: there is no sample {}", s);
  }
  BinaryFile const file(path_, true);
  std::vector<float> triangle(triangle_size(count));
  for_each_piece({0, count}, 64, threads, [&](Range some) {
    std::vector<float> row(samples_.size());
    for (Index i = some.begin; i < some.end; ++i) {
      Index const bytes = (samples[i] + 1) * Index{sizeof(float)};
      file.read(triangle_size(samples[i]) * Index{sizeof(float)}, 1, bytes, reinterpret_cast<std::uint8_t*>(row.data()),
                bytes);
      for (Index j = 0; j < count; ++j) {
        if (samples[j] < samples[i] || (samples[j] == samples[i] && j <= i))
          triangle[triangle_size(max(i, j)) + min(i, j)] = row[samples[j]];
      }
    }
  });
  return triangle;
}

}  // namespace bitkin::io
