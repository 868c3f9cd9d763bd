#pragma once

#include "io/files/input_file.hpp"

#include <htslib/hfile.h>
#include <htslib/hts_log.h>
#include <unistd.h>

#include <cstring>
#include <memory>

namespace bitkin::io {

/// Turns off htslib's own messages for a scope.
class HtsSilence {
 public:
  HtsSilence() { hts_set_log_level(HTS_LOG_OFF); }
  ~HtsSilence() { hts_set_log_level(level_); }
  HtsSilence(HtsSilence const&) = delete;
  HtsSilence& operator=(HtsSilence const&) = delete;

 private:
  htsLogLevel level_ = hts_get_log_level();
};

/// A file opened for htslib. htslib gets a descriptor and never a name, which it might interpret as a URL.
struct HtsStream {
  explicit HtsStream(InputFile opened) : file(std::move(opened)), handle(nullptr, hclose_abruptly) {
    if (int const copy = dup(file.descriptor()); copy >= 0) handle.reset(hdopen(copy, "r"));
    if (!handle) throw Error("cannot read {}: {}", file.path(), std::strerror(errno));
  }

  InputFile file;
  std::unique_ptr<hFILE, void (*)(hFILE*)> handle;
};

}  // namespace bitkin::io
