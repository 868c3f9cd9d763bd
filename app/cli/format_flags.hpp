#pragma once

#include "app/cli/flag_group.hpp"

#include <bitkin/io/genotypes.hpp>

namespace bitkin::app {

/// Adds the flags that name the files of genotypes and say how to read them.
void add_format_flags(FlagGroup const& group, io::Input& input);

}  // namespace bitkin::app
