#pragma once

#include <bitkin/core/index.hpp>

#include <string>
#include <vector>

namespace bitkin::bench {

using Words = std::vector<std::string>;

/// A folder under $TMPDIR that the destructor removes.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(ScratchFolder const&) = delete;
  ScratchFolder& operator=(ScratchFolder const&) = delete;

  std::string path(char const* name) const { return folder_ + '/' + name; }

 private:
  std::string folder_;
};

/// Runs a program with its output redirected to `transcript`, and throws if it fails. Returns its peak resident memory
/// in KiB, sampled every millisecond, because getrusage would include this process's memory.
Index execute(Words words, std::string const& transcript);

}  // namespace bitkin::bench
