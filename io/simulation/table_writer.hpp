#pragma once

#include <bitkin/io/output_files.hpp>

#include <cmath>

namespace bitkin::io {

inline std::string table_number(double value) { return std::isnan(value) ? "NA" : fmt::format("{:.10g}", value); }

/// Collects tab-separated lines, and appends them to a file in large pieces.
class TableWriter {
 public:
  explicit TableWriter(OutputFile& file) : file_(file) {}

  void add(std::initializer_list<std::string_view> fields) {
    for (std::string_view const field : fields) text_.append(field) += '\t';
    text_.back() = '\n';
    if (text_.size() >= 1 << 20) flush();
  }

  void flush() {
    file_.append(text_);
    text_.clear();
  }

 private:
  OutputFile& file_;
  std::string text_;
};

}  // namespace bitkin::io
