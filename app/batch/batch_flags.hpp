#pragma once

#include <bitkin/io/detail/part.hpp>

namespace bitkin::app {

/// The flags of subcommands that can be stopped and resumed.
struct BatchFlags {
  io::Part part;
  double checkpoint_every = 600;
  bool resume = false;
  bool no_sync = false;
};

}  // namespace bitkin::app
