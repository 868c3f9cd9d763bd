#include "io/genotypes/row_store.hpp"

#include <bitkin/core/genotype_codes.hpp>

#include <cstring>

namespace bitkin::io {

RowStore::RowStore(Index num_samples, Scratch scratch)
    : length_(bed_bytes(num_samples)),
      pitch_(row_pitch(num_samples)),
      rows_per_block_(ceil_div(Index{256} << 10, length_)),
      scratch_(std::move(scratch)) {}

void RowStore::append(std::uint8_t const* row) {
  Index const block_bytes = rows_per_block_ * length_;
  if (blocks_.empty() || static_cast<Index>(blocks_.back().size()) == block_bytes) {
    if (!file_ && static_cast<Index>(blocks_.size()) * block_bytes > scratch_.memory)
      file_.emplace(scratch_.beside, PartialFileOptions{"", false, false}).make_nameless();
    if (file_) {
      for (std::vector<std::uint8_t> const& block : blocks_) {
        file_->write_at(rows_in_file_ * length_, block.data(), block_bytes);
        rows_in_file_ += rows_per_block_;
      }
      blocks_.clear();
    }
    blocks_.emplace_back().reserve(block_bytes);
  }
  blocks_.back().insert(blocks_.back().end(), row, row + length_);
}

void RowStore::read(Range variants, std::uint8_t* rows) const {
  Index const from_file = max(min(variants.end, rows_in_file_) - variants.begin, 0);
  if (from_file > 0) file_->read_at(variants.begin * length_, rows, from_file * length_);
  // Go backwards, since the rows were read without padding and are expanded in place.
  for (Index r = variants.size() - 1; r >= 0; --r)
    std::memmove(rows + r * pitch_, r < from_file ? rows + r * length_ : in_memory(variants.begin + r), length_);
}

std::uint8_t const* RowStore::in_memory(Index variant) const {
  Index const row = variant - rows_in_file_;
  return blocks_[row / rows_per_block_].data() + row % rows_per_block_ * length_;
}

}  // namespace bitkin::io
