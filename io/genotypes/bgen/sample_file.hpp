#pragma once

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

/// Reads an Oxford .sample file: a header, a line of column types, and a line for each sample.
std::vector<Sample> read_sample_file(std::string const& path, std::vector<std::string>& warnings);

/// Throws an InputError unless the samples `listed` in a .sample file can be those that a BGEN file has `named`.
void require_same_samples(std::vector<Sample> const& listed, std::string const& sample_path,
                          std::vector<Sample> const& named, std::string const& bgen_path);

}  // namespace bitkin::io
