#include "io/text/blocks.hpp"

#include "io/files/hts_stream.hpp"
#include "io/text/zstd_reader.hpp"

#include <bitkin/core/interrupt.hpp>

#include <htslib/bgzf.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace bitkin::io {
namespace {

int close_quietly(BGZF* file) {
  HtsSilence const silence;
  return bgzf_close(file);
}

}  // namespace

std::string line_too_long(std::size_t limit) {
  return fmt::format("this is not text, or the line is over the limit of {} MiB", limit >> 20);
}

std::string_view take_line(std::string_view& text) {
  // Search in windows; otherwise a text with only CRs would be scanned to its end for every line.
  constexpr std::size_t window = 4096;
  for (std::size_t from = 0; from < text.size(); from += window) {
    std::string_view const some = text.substr(from, window);
    std::size_t const feed = some.find('\n');
    std::size_t const end = std::min(feed, some.substr(0, feed).find('\r'));
    if (end == std::string_view::npos) continue;
    std::string_view const line = text.substr(0, from + end);
    text.remove_prefix(line.size() + (text.substr(line.size(), 2) == "\r\n" ? 2 : 1));
    return line;
  }
  return std::exchange(text, {});
}

TextBlocks::TextBlocks(std::string const& path) : TextBlocks(HtsStream(InputFile(path)), 1) {}

TextBlocks::TextBlocks(HtsStream stream, int threads) : file_(std::move(stream.file)), stream_(nullptr, close_quietly) {
  HtsSilence const silence;
  if (ZstdReader::begins(stream.handle.get())) zstd_ = std::make_shared<ZstdReader>();
  stream_.reset(bgzf_hopen(stream.handle.get(), "r"));
  if (!stream_) throw InputError(path() + " cannot be opened as text or as gzip");
  std::ignore = stream.handle.release();
  // A failure is harmless: the file is then read on one thread.
  if (threads > 1) bgzf_mt(stream_.get(), threads, 0);
}

std::size_t TextBlocks::read(char* to, std::size_t bytes) {
  HtsSilence const silence;
  // bgzf_read would copy plain text once more.
  ssize_t const got = zstd_                         ? zstd_->read(stream_->fp, to, bytes)
                      : stream_->is_compressed != 0 ? bgzf_read(stream_.get(), to, bytes)
                                                    : hread(stream_->fp, to, bytes);
  file_.require_unchanged();
  if (got < 0) throw InputError(path() + " is damaged or truncated");
  if (stream_->no_eof_block != 0) throw InputError(path() + " is truncated: it lacks BGZF's end-of-file marker");
  return got;
}

std::string_view TextBlocks::next(std::string& buffer, std::size_t line_limit) {
  throw_if_interrupted();
  // A small file does not pay for a whole block.
  std::size_t const step = min(size().value_or(block_bytes) + 1, block_bytes);
  if (buffer.size() < rest_.size()) buffer.resize(rest_.size());
  std::size_t size = rest_.copy(buffer.data(), rest_.size());
  rest_.clear();
  for (std::size_t searched = 0;; searched = size - 1) {
    if (buffer.size() < size + step) buffer.resize(size + step);
    std::size_t const added = read(buffer.data() + size, step);
    size += added;
    if (added < step) break;
    // A trailing CR may be the first half of a CRLF.
    std::string_view const text(buffer.data(), size);
    auto const last = std::find_if(text.rbegin() + (text.back() == '\r' ? 1 : 0),
                                   std::make_reverse_iterator(text.begin() + searched), is_line_end);
    if (std::size_t const whole = text.rend() - last; whole > searched) {
      rest_ = text.substr(whole);
      return text.substr(0, whole);
    }
    if (size > std::max(line_limit, block_bytes - 1)) return text.substr(0, size - 1);
  }
  if (size > 0 && !is_line_end(buffer[size - 1])) {
    ended_within_line_ = true;
    buffer[size++] = '\n';
  }
  return {buffer.data(), size};
}

std::optional<Index> TextBlocks::size() const {
  return zstd_ || stream_->is_compressed != 0 ? std::nullopt : file_.size();
}

}  // namespace bitkin::io
