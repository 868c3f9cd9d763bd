#pragma once

#include <bitkin/io/output_files.hpp>

#include <vector>

namespace bitkin::io {

/// Throws an Error, which ends with `remedy`, if a disk has less free than its files take.
void require_disk_space(std::vector<PlannedFile> const& files, std::string const& remedy);

/// What the partial files of this path take whose tags begin with `tag`.
double bytes_of_partial_files(std::string const& path, std::string const& tag);

bool is_on_nfs(std::string const& path);

/// As "812 bytes" or "1.25 GB".
std::string size_text(double bytes);

}  // namespace bitkin::io
