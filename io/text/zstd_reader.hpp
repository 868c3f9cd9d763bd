#pragma once

#include <bitkin/core/errors.hpp>

#include <htslib/hfile.h>
#include <zstd.h>

#include <memory>
#include <vector>

namespace bitkin::io {

/// Decompresses a stream of zstd frames, which htslib does not do.
class ZstdReader {
 public:
  static bool begins(hFILE* file) {
    std::uint32_t magic = 0;
    return hpeek(file, &magic, sizeof magic) == sizeof magic && magic == ZSTD_MAGICNUMBER;
  }

  /// Returns fewer bytes only at the end, and -1 if the stream is damaged or truncated.
  ssize_t read(hFILE* file, void* to, std::size_t bytes) {
    for (ZSTD_outBuffer out{to, bytes, 0}; out.pos < bytes;) {
      if (in_.pos == in_.size) {
        ssize_t const got = hread(file, buffer_.data(), buffer_.size());
        if (got < 0) return -1;
        if (got == 0 && frame_is_done_) return static_cast<ssize_t>(out.pos);
        in_ = {buffer_.data(), static_cast<std::size_t>(got), 0};
      }
      std::size_t const before = out.pos;
      std::size_t const status = ZSTD_decompressStream(context_.get(), &out, &in_);
      frame_is_done_ = status == 0;
      if (ZSTD_isError(status) != 0 || (in_.size == 0 && out.pos == before && !frame_is_done_)) return -1;
    }
    return static_cast<ssize_t>(bytes);
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> buffer_ = std::vector<char>(ZSTD_DStreamInSize());
  ZSTD_inBuffer in_{};
  bool frame_is_done_ = false;
};

}  // namespace bitkin::io
