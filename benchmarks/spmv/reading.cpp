#include "benchmarks/harness/processes.hpp"
#include "benchmarks/spmv/bench.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/matrix_market.hpp>

#include <unistd.h>

#include <fstream>

namespace bitkin::bench {
namespace {

/// Times mmread alone, without Python's start-up. The result has its own file, since SciPy may print warnings.
constexpr char const* scipy_script = R"(
import sys, time, scipy, scipy.io
start = time.perf_counter()
matrix = scipy.io.mmread(sys.argv[1])
ms = 1000 * (time.perf_counter() - start)
with open(sys.argv[2], "w") as result:
    print(ms, matrix.nnz, scipy.__version__, file=result)
)";

struct Reading {
  SparseEntries written;
  ScratchFolder folder;
  std::string path = folder.path("matrix.mtx");
  SparseEntries read;
  std::vector<double> scipy_ms;
  std::string scipy_version;

  void time_scipy(std::string const& python) {
    execute({python, "-c", scipy_script, path, folder.path("scipy.txt")}, folder.path("transcript"));
    Index entries = -1;
    std::ifstream(folder.path("scipy.txt")) >> scipy_ms.emplace_back() >> entries >> scipy_version;
    if (entries != written.size()) throw Error("SciPy read {} entries of {}", entries, written.size());
  }
};

}  // namespace

Trial reading_trial(SparseEntries matrix, int threads, std::string const& python) {
  auto const job = std::make_shared<Reading>();
  job->written = std::move(matrix);
  io::write_matrix_market(job->path, job->written);
  sync();  // Otherwise the kernel's write-back of the file would compete with the timed runs.
  Trial trial{[job, threads] { job->read = io::read_matrix_market(job->path, threads).entries; }};
  trial.check = [job] {
    SparseEntries const& read = job->read;
    if (read.rows != job->written.rows || read.columns != job->written.columns || read.values != job->written.values)
      throw Error("the entries read are not those written");
  };
  trial.reset = [job, python] {
    job->read = {};
    if (!python.empty()) job->time_scipy(python);
  };
  trial.remark = [job] {
    return fmt::format("{} entries{}{}", job->written.size(), job->scipy_ms.empty() ? "" : "; beside SciPy ",
                       job->scipy_version);
  };
  if (!python.empty())
    trial.counters = [job] { return std::map<std::string, double>{{"rival_ms", median(job->scipy_ms)}}; };
  return trial;
}

}  // namespace bitkin::bench
