#pragma once

#include <htslib/hts_log.h>

namespace bitkin::io {

/// htslib would print its complaints.
class HtsSilence {
 public:
  HtsSilence() { hts_set_log_level(HTS_LOG_OFF); }
  ~HtsSilence() { hts_set_log_level(level_); }
  HtsSilence(HtsSilence const&) = delete;
  HtsSilence& operator=(HtsSilence const&) = delete;

 private:
  htsLogLevel level_ = hts_get_log_level();
};

}  // namespace bitkin::io
