#include "io/genotypes/row_store.hpp"

#include <bitkin/core/genotype_codes.hpp>

#include <cstring>

namespace bitkin::io {

RowStore::RowStore(Index row_bytes, Scratch scratch)
    : length_(row_bytes), rows_per_block_(ceil_div(Index{256} << 10, length_)), scratch_(std::move(scratch)) {}

void RowStore::append(void const* row) {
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
  auto const* const bytes = static_cast<std::uint8_t const*>(row);
  blocks_.back().insert(blocks_.back().end(), bytes, bytes + length_);
  ++rows_;
}

void RowStore::read(Range some, void* rows, Index pitch) const {
  auto* const to = static_cast<std::uint8_t*>(rows);
  Index const from_file = max(min(some.end, rows_in_file_) - some.begin, 0);
  if (from_file > 0) file_->read_at(some.begin * length_, to, from_file * length_);
  // Go backwards, since the rows were read without padding and are expanded in place.
  for (Index r = some.size() - 1; r >= 0; --r)
    std::memmove(to + r * pitch, r < from_file ? to + r * length_ : in_memory(some.begin + r), length_);
}

void RowStore::read_part(Index row, Range bytes, void* to) const {
  if (row < rows_in_file_) return file_->read_at(row * length_ + bytes.begin, to, bytes.size());
  std::memcpy(to, in_memory(row) + bytes.begin, bytes.size());
}

std::uint8_t const* RowStore::in_memory(Index row) const {
  row -= rows_in_file_;
  return blocks_[row / rows_per_block_].data() + row % rows_per_block_ * length_;
}

}  // namespace bitkin::io
