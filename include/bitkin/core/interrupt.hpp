#pragma once

#include <bitkin/core/errors.hpp>

namespace bitkin {

class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

/// While this is set, calls on genotypes throw Interrupted at their next piece of work on the host, in all threads. A
/// signal handler may set it. To stop a GPU's work too, call throw_if_interrupted from the `progress` callback.
void set_interrupted(bool interrupted) noexcept;

void throw_if_interrupted();

}  // namespace bitkin
