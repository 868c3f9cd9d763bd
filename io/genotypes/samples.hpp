#pragma once

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

/// Makes a sample from the fields of a pedigree. A parent that is 0 or empty is unknown.
Sample sample_of(std::string_view family, std::string_view individual, std::string_view father, std::string_view mother,
                 std::string_view sex);

/// Makes samples without families from the names in the file at `path`. An ID must be one word in the files that list
/// the samples, so spaces become underscores, with a note.
std::vector<Sample> samples_named(std::vector<std::string> const& names, std::string const& path,
                                  std::vector<std::string>& notes);

void warn_of_duplicates(std::vector<Sample> const& samples, std::string const& path,
                        std::vector<std::string>& warnings);

}  // namespace bitkin::io
