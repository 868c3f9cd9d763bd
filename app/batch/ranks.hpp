#pragma once

#include <bitkin/core/index.hpp>

#include <string>
#include <vector>

namespace bitkin::app {

/// The processes of one job. MPI starts only if a launcher has started several.
class Ranks {
 public:
  /// Throws an InputError if there are several and this build has no MPI.
  void start();
  void end() const;

  int number() const { return number_; }
  int count() const { return count_; }
  bool is_first() const { return number_ == 0; }
  /// The rank and the number of ranks on this node.
  int local_number() const { return local_number_; }
  int local_count() const { return local_count_; }
  /// The number of ranks whose affinity masks overlap this rank's, including itself.
  int sharing_cores() const { return sharing_cores_; }

  // These are collective, and must run on the thread that called start.

  /// Replaces each value by its maximum over all ranks. It sleeps instead of spinning while it waits.
  void all_reduce_max(int* values, int size) const;
  void all_reduce_sum(double* values, Index count) const;
  /// Returns every rank's string on rank 0, and an empty vector elsewhere.
  std::vector<std::string> gather(std::string own) const;
  std::string broadcast(std::string from_root) const;

 private:
  int number_ = 0;
  int count_ = 1;
  int local_number_ = 0;
  int local_count_ = 1;
  int sharing_cores_ = 1;
};

/// The MPI library's name and version; empty if the build has none.
std::string mpi_version();

}  // namespace bitkin::app
