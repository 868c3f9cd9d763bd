#pragma once

// Keeps the parts of a --parallel array from being mixed with those of another.

#include <bitkin/io/detail/part.hpp>

#include <vector>

namespace bitkin::app {

struct OwnPart {
  std::string stem;
  io::Part part;
  /// The files that are split, without a part's suffix.
  std::vector<std::string> split_files;
  /// The checksum of the settings, which all parts of one array share.
  std::string settings;
  /// The command line, if this part is resumed. A log entry without checksums is compared with this instead.
  std::string resumed_command;
};

/// Throws an InputError if a finished, stopped or running part has other settings. With `force` it deletes the files of
/// those that are not running. The caller holds the array's lock. Returns the numbers of the parts that it deleted.
std::vector<Index> check_other_parts(OwnPart const& own, bool force);

/// The numbers N for which the file `path`.N exists.
std::vector<Index> part_numbers_of(std::string const& path);

}  // namespace bitkin::app
