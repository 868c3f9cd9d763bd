#pragma once

#include <bitkin/core/index.hpp>

#include <string>
#include <vector>

namespace bitkin::bench {

using Words = std::vector<std::string>;

/// A folder under $TMPDIR, for as long as this lives.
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

/// Runs a program, with all that it prints going to `transcript`, and throws if it fails. Returns its peak resident
/// memory in KiB, sampled every millisecond: getrusage would count this process's own.
Index execute(Words words, std::string const& transcript);

}  // namespace bitkin::bench
