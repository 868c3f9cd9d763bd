#pragma once

#include <bitkin/io/output_files.hpp>

#include <vector>

namespace bitkin::io {

/// Throws an Error that ends with `remedy` if a file system has too little free space for its files.
void require_disk_space(std::vector<PlannedFile> const& files, std::string const& remedy);

/// The total size of this path's partial files whose tags begin with `tag`.
double bytes_of_partial_files(std::string const& path, std::string const& tag);

bool is_on_nfs(std::string const& path);

/// Formats a size, such as "812 bytes" or "1.25 GB".
std::string size_text(double bytes);

}  // namespace bitkin::io
