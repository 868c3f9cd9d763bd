#include "io/files/hts_stream.hpp"
#include "io/matrix_market/header.hpp"

#include <bitkin/io/output_files.hpp>

#include <htslib/bgzf.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <memory>

namespace bitkin::io {
namespace {

struct Entry {
  int column;
  int row;
  double value;

  bool operator<(Entry const& other) const { return std::pair(column, row) < std::pair(other.column, other.row); }
  std::string position() const { return fmt::format("row {}, column {} (from 0)", row, column); }
};

void check_indices(SparseEntries const& matrix) {
  if (min(matrix.num_rows, matrix.num_columns) < 0 || max(matrix.num_rows, matrix.num_columns) > sparse_max_side)
    throw MarketError("a matrix cannot be {} by {}", matrix.num_rows, matrix.num_columns);
  if (matrix.rows.size() != matrix.values.size() || matrix.columns.size() != matrix.values.size())
    throw MarketError("there must be as many rows and columns as values");
  for (Index e = 0; e < matrix.size(); ++e) {
    Entry const entry{matrix.columns[e], matrix.rows[e], 0};
    if (entry.row < 0 || entry.row >= matrix.num_rows || entry.column < 0 || entry.column >= matrix.num_columns)
      throw MarketError("the entry in {} is outside the matrix", entry.position());
  }
}

/// Returns the entries in column-major order, with duplicates summed.
std::vector<Entry> merged(SparseEntries const& matrix) {
  std::vector<Entry> entries(matrix.size());
  for (Index e = 0; e < matrix.size(); ++e) entries[e] = {matrix.columns[e], matrix.rows[e], matrix.values[e]};
  std::stable_sort(entries.begin(), entries.end());
  std::size_t kept = 0;
  for (Entry const& entry : entries) {
    if (kept > 0 && !(entries[kept - 1] < entry)) {
      entries[kept - 1].value += entry.value;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
  return entries;
}

/// Drops the upper triangle, after checking that the lower one implies it.
void keep_lower(std::vector<Entry>& entries, MarketHeader const& header) {
  for (Entry const& entry : entries) {
    Entry const wanted{entry.row, entry.column, header.is_skew() ? -entry.value : entry.value};
    auto const found = std::lower_bound(entries.begin(), entries.end(), wanted);
    double const mirror = found == entries.end() || wanted < *found ? 0 : found->value;
    bool const may_be_nan = !header.is_skew() || entry.row != entry.column;
    if (mirror != wanted.value && !(may_be_nan && std::isnan(mirror) && std::isnan(entry.value)))
      throw MarketError("the entry in {} is {}, but its mirror image is {}", entry.position(), entry.value, mirror);
  }
  auto const is_implied = [&](Entry const& entry) { return entry.row < header.first_row(entry.column); };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_implied), entries.end());
}

class Writer {
 public:
  Writer(OutputFile const& file, MarketHeader const& header)
      : path_(file.path()),
        header_(header),
        // The path is absolute so that htslib cannot mistake it for a URL. BGZF is valid gzip; "u" writes plain text.
        file_(bgzf_open(std::filesystem::absolute(file.temporary_path()).c_str(),
                        std::filesystem::path(path_).extension() == ".gz" ? "w" : "wu"),
              bgzf_close) {
    require(file_ != nullptr);
    write(fmt::format("{}\n{} {}{}\n", banner_of(header.format), header.num_rows, header.num_columns,
                      header.is_array() ? "" : ' ' + std::to_string(header.stored)));
  }

  void add(Entry const& entry) {
    bool const is_integer = header_.format.field == MarketFormat::Field::integer;
    bool const fits = !header_.has_values()
                          ? entry.value == 1
                          : !is_integer || (entry.value == std::trunc(entry.value) && std::abs(entry.value) < 0x1p63);
    if (!fits)
      throw MarketError("the entry in {} is {}{}", entry.position(), entry.value,
                        header_.has_values() ? ", not a whole number below 2^63" : ", and a pattern holds only ones");
    std::array<char, 64> line{};
    char* end = line.data();
    auto const put = [&](auto number) {
      end = std::to_chars(end, &line.back(), number).ptr;
      *end++ = ' ';
    };
    if (!header_.is_array()) {
      put(entry.row + 1);
      put(entry.column + 1);
    }
    if (header_.has_values()) is_integer ? put(static_cast<Index>(entry.value)) : put(entry.value);
    end[-1] = '\n';
    write({line.data(), static_cast<std::size_t>(end - line.data())});
  }

  void close() { require(bgzf_close(file_.release()) == 0); }

 private:
  void write(std::string_view text) { require(bgzf_write(file_.get(), text.data(), text.size()) >= 0); }

  void require(bool worked) const {
    if (!worked) throw Error("cannot write {}: {}", path_, std::strerror(errno));
  }

  HtsSilence silence_;
  std::string path_;
  MarketHeader header_;
  std::unique_ptr<BGZF, int (*)(BGZF*)> file_;
};

void write_to(OutputFile const& file, SparseEntries const& matrix, MarketFormat format) {
  check_indices(matrix);
  check_format(format, matrix.num_rows, matrix.num_columns);
  MarketHeader header{format, matrix.num_rows, matrix.num_columns, matrix.size()};
  if (!header.is_array() && !header.is_mirrored()) {
    Writer writer(file, header);
    for (Index e = 0; e < matrix.size(); ++e) writer.add({matrix.columns[e], matrix.rows[e], matrix.values[e]});
    return writer.close();
  }
  std::vector<Entry> entries = merged(matrix);
  if (header.is_mirrored()) keep_lower(entries, header);
  header.stored = static_cast<Index>(entries.size());
  Writer writer(file, header);
  auto next = entries.begin();
  for (int column = 0; header.is_array() && matrix.num_rows > 0 && column < matrix.num_columns; ++column) {
    for (auto row = static_cast<int>(header.first_row(column)); row < matrix.num_rows; ++row) {
      Entry const zero{column, row, 0};
      writer.add(next == entries.end() || zero < *next ? zero : *next++);
    }
  }
  for (; next != entries.end(); ++next) writer.add(*next);
  writer.close();
}

}  // namespace

void write_matrix_market(std::string const& path, SparseEntries const& matrix, MarketFormat format) {
  OutputFiles files;
  try {
    write_to(files.add(path), matrix, format);
  } catch (MarketError const& cause) {
    throw InputError("cannot write {} as '{}': {}", path, banner_of(format), cause.what());
  }
  files.commit();
}

}  // namespace bitkin::io
