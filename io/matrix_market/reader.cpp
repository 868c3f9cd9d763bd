#include "io/matrix_market/lines.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <exception>

namespace bitkin::io {
namespace {

/// The result of parsing one block of lines. The values of an array file have no indices yet.
struct Parsed {
  SparseEntries entries;
  Index lines = 0;
  Index stored = 0;
  bool has_lower = false;
  bool has_upper = false;
  /// The error, if any, in the line that follows the `lines` valid ones.
  std::string error;
};

struct Block {
  std::string buffer;
  std::string_view text;
  /// Set if reading the text failed.
  std::exception_ptr failure;
  Parsed parsed;
};

void add(SparseEntries& entries, MarketHeader const& header, int row, int column, double value) {
  entries.add(row, column, value);
  if (header.is_mirrored() && row != column) entries.add(column, row, header.is_skew() ? -value : value);
}

void require_whole_lines(std::string_view text) {
  if (!text.empty() && !is_line_end(text.back())) {
    throw MarketError("this is not text, or the line is over the limit of {} KiB", TextBlocks::block_bytes >> 10);
  }
}

void parse_entry(MarketLines& lines, MarketHeader const& header, Parsed& parsed) {
  bool const is_integer = header.format.field == MarketFormat::Field::integer;
  if (header.is_array()) return parsed.entries.values.push_back(lines.take_value(is_integer));
  int const row = lines.take_index("row", header.num_rows);
  int const column = lines.take_index("column", header.num_columns);
  double const value = header.has_values() ? lines.take_value(is_integer) : 1;
  if (header.is_skew() && row == column && value != 0) throw MarketError("a skew-symmetric matrix has a zero diagonal");
  parsed.has_lower |= row > column;
  parsed.has_upper |= row < column;
  add(parsed.entries, header, row, column, value);
}

void parse(Block& block, MarketHeader const& header, Index max_stored) {
  // Parse into a local copy, to avoid false sharing with the neighbouring blocks of other threads.
  Parsed parsed{std::move(block.parsed.entries)};
  parsed.entries.rows.clear();
  parsed.entries.columns.clear();
  parsed.entries.values.clear();
  MarketLines lines(block.text);
  try {
    require_whole_lines(block.text);
    for (; lines.find_content(); ++parsed.stored) {
      if (parsed.stored == max_stored) throw MarketError("the size line promises only {} entries", header.stored);
      parse_entry(lines, header, parsed);
      lines.end_entry(header);
    }
  } catch (MarketError const& cause) {
    parsed.error = cause.what();
  }
  parsed.lines = lines.lines();
  block.parsed = std::move(parsed);
}

class Reader {
 public:
  Reader(std::string path, int threads) : path_(std::move(path)), threads_(host_threads(threads)), file_(path_) {}

  MarketFile read() {
    Block first;
    try {
      read_header(first);
      reserve();
    } catch (MarketError const& cause) {
      throw error(max(header_line_, 1), cause.what());
    }
    parse(first, header_, header_.stored);
    append(first);
    read_body();
    if (stored_ < header_.stored) {
      throw error(header_line_, fmt::format("the size line promises {} entries, but the file ends after {}",
                                            header_.stored, stored_));
    }
    if (header_.is_mirrored() && has_lower_ && has_upper_) {
      result_.warnings.push_back(path_ +
                                 " should hold one triangle, but has entries in both. All are mirrored, so a pair that "
                                 "is given twice counts twice.");
    }
    return std::move(result_);
  }

 private:
  InputError error(Index line, std::string const& text) const { return error_at(path_, line, "{}", text); }

  /// Leaves the text that follows the size line in `block`.
  void read_header(Block& block) {
    block.text = file_.next(block.buffer);
    if (block.text.substr(0, byte_order_mark.size()) == byte_order_mark)
      block.text.remove_prefix(byte_order_mark.size());
    MarketFormat const format = parse_banner(next_header_line(block, true, "a banner"));
    header_ = parse_size_line(next_header_line(block, false, "the size line"), format);
    result_ = {format, {header_.num_rows, header_.num_columns}};
    row_ = header_.first_row(0);
  }

  std::string_view next_header_line(Block& block, bool is_banner, char const* what) {
    while (true) {
      if (block.text.empty()) block.text = file_.next(block.buffer);
      if (block.text.empty()) throw MarketError("the file ends without {}", what);
      header_line_ = lines_ + 1;
      require_whole_lines(block.text);
      MarketLines lines(block.text);
      std::string_view const line = lines.find_content(is_banner) ? lines.take_line() : "";
      header_line_ = lines_ += lines.lines();
      block.text = lines.rest();
      if (!line.empty()) return line;
    }
  }

  /// Reserves memory only if the file's size shows that it can hold the entries. A stream's vectors grow as it is read.
  void reserve() {
    std::optional<Index> const bytes = file_.size();
    if (!bytes) return;
    Index const numbers = header_.is_array() ? 1 : header_.has_values() ? 3 : 2;
    if (header_.stored > *bytes / (2 * numbers)) {
      throw MarketError("the size line promises {} entries, more than a file of {} bytes can hold", header_.stored,
                        *bytes);
    }
    result_.entries.reserve(header_.stored * (header_.is_mirrored() ? 2 : 1));
  }

  /// A three-stage pipeline: in each step, one task reads new blocks, one appends parsed ones, and the others parse.
  void read_body() {
    std::vector<Block> reading;
    std::vector<Block> parsing;
    std::vector<Block> appending;
    auto const blocks = static_cast<std::size_t>(min(4 * Index{threads_}, 32));
    bool has_more = true;
    while (has_more || !parsing.empty() || !appending.empty()) {
      Index const tiles = 2 + static_cast<Index>(parsing.size());
      for_each_tile(tiles, threads_, [&](Index tile) {
        if (tile == 0) {
          has_more = fill(reading, has_more ? blocks : 0);
        } else if (tile == 1) {
          for (Block& block : appending) append(block);
        } else {
          parse(parsing[tile - 2], header_, header_.stored);
        }
      });
      std::swap(appending, parsing);
      std::swap(parsing, reading);
    }
  }

  /// Returns false at the end of the file. A read error is deferred, so that the first error in the file is reported.
  bool fill(std::vector<Block>& blocks, std::size_t max_blocks) {
    std::size_t count = 0;
    bool has_more = max_blocks > 0;
    for (; has_more && count < max_blocks; ++count) {
      Block& block = count < blocks.size() ? blocks[count] : blocks.emplace_back();
      block.text = {};
      try {
        block.text = file_.next(block.buffer);
      } catch (InputError const&) {
        block.failure = std::current_exception();
      }
      has_more = !block.text.empty();
    }
    blocks.resize(count);
    return has_more;
  }

  void append(Block& block) {
    if (block.failure) std::rethrow_exception(block.failure);
    Index const allowed = header_.stored - stored_;
    if (block.parsed.stored > allowed) parse(block, header_, allowed);
    Parsed const& parsed = block.parsed;
    if (!parsed.error.empty()) throw error(lines_ + parsed.lines + 1, parsed.error);
    lines_ += parsed.lines;
    stored_ += parsed.stored;
    has_lower_ |= parsed.has_lower;
    has_upper_ |= parsed.has_upper;
    SparseEntries& all = result_.entries;
    if (!header_.is_array()) return all.append(parsed.entries);
    for (double const value : parsed.entries.values) {
      if (value != 0) add(all, header_, static_cast<int>(row_), static_cast<int>(column_), value);
      if (++row_ == header_.num_rows) row_ = header_.first_row(++column_);
    }
  }

  std::string path_;
  int threads_;
  TextBlocks file_;
  MarketHeader header_;
  MarketFile result_;
  /// The line number of the header line that was read last.
  Index header_line_ = 0;
  /// Totals over the blocks that have been appended.
  Index lines_ = 0;
  Index stored_ = 0;
  bool has_lower_ = false;
  bool has_upper_ = false;
  /// The position of the next value of an array file.
  Index row_ = 0;
  Index column_ = 0;
};

}  // namespace

MarketFile read_matrix_market(std::string const& path, int threads) { return Reader(path, threads).read(); }

}  // namespace bitkin::io
