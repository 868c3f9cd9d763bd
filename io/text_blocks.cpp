#include <bitkin/io/hts_silence.hpp>
#include <bitkin/io/text_blocks.hpp>
#include <bitkin/io/text_lines.hpp>

#include <htslib/bgzf.h>

#include <filesystem>

namespace bitkin::io {
namespace {

int close_quietly(BGZF* file) {
  HtsSilence const silence;
  return bgzf_close(file);
}

}  // namespace

TextBlocks::TextBlocks(std::string path) : path_(std::move(path)), file_(nullptr, close_quietly) {
  require_readable(path_);
  HtsSilence const silence;
  // An absolute path, which htslib cannot take for a URL.
  file_.reset(bgzf_open(std::filesystem::absolute(path_).c_str(), "r"));
  if (!file_) throw InputError(path_ + " cannot be opened as text or as gzip");
}

std::string_view TextBlocks::next(std::string& buffer) {
  buffer.resize(block_bytes + 1);
  std::size_t const kept = rest_.copy(buffer.data(), rest_.size());
  rest_.clear();
  HtsSilence const silence;
  ssize_t const added = bgzf_read(file_.get(), buffer.data() + kept, block_bytes - kept);
  if (added < 0) throw InputError(path_ + " is damaged or truncated");
  std::size_t size = kept + added;
  if (size < block_bytes) {
    if (size > 0 && !is_line_end(buffer[size - 1])) buffer[size++] = '\n';
    return {buffer.data(), size};
  }
  // A last CR may be the first half of a line end.
  std::string_view const text(buffer.data(), size);
  std::size_t const last = text.find_last_of("\r\n", size - (text.back() == '\r' ? 2 : 1));
  if (last == std::string_view::npos) return text.substr(0, size - 1);
  rest_ = text.substr(last + 1);
  return text.substr(0, last + 1);
}

std::optional<Index> TextBlocks::size() const {
  if (file_->is_compressed != 0 || !std::filesystem::is_regular_file(path_)) return std::nullopt;
  return static_cast<Index>(std::filesystem::file_size(path_));
}

}  // namespace bitkin::io
