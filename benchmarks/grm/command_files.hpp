#pragma once

// The input and output of whole commands.

#include "benchmarks/grm/cohort.hpp"
#include "benchmarks/harness/processes.hpp"

#include <bitkin/core/errors.hpp>

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace bitkin::bench {

/// The command that was built beside this program.
inline std::string bitkin_command() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("bitkin");
}

/// Empty if plink2 runs.
inline std::string why_no_plink2() {
  try {
    execute({"plink2", "--version"}, "/dev/null");
  } catch (Error const&) {
    return "no working plink2 on PATH";
  }
  return "";
}

/// A folder with a cohort's PLINK files.
class Files : public ScratchFolder {
 public:
  explicit Files(Cohort const& cohort) {
    cohort.write_plink(path("in"));
    sync();  // Otherwise writeback of the input would compete with the timed runs.
  }
};

template <class Value>
std::vector<Value> read_values(std::string const& path, Index count, Index header_bytes = 0) {
  std::vector<Value> values(count);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(header_bytes).read(reinterpret_cast<char*>(values.data()), count * Index{sizeof(Value)})) {
    throw Error(path + " is too short");
  }
  return values;
}

inline Cohort::Entries float_triangle(Cohort const& cohort, std::string const& path, double scale = 1) {
  return [values = read_values<float>(path, triangle_size(cohort.samples())), scale](Index i, Index j) {
    return scale * values[triangle_size(max(i, j)) + min(i, j)];
  };
}

/// Throws if the files with this prefix are wrong.
using FileCheck = std::function<void(Cohort& cohort, std::string const& prefix)>;

inline FileCheck grm_bin_of(GrmMethod method) {
  return [method](Cohort& cohort, std::string const& prefix) {
    cohort.check(method, float_triangle(cohort, prefix + ".grm.bin"), 1e-7,
                 counts_pair_by_pair(method) ? float_triangle(cohort, prefix + ".grm.N.bin") : Cohort::Entries());
  };
}

}  // namespace bitkin::bench
