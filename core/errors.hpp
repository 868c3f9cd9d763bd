#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace bitkin {

/// The parts, streamed into one string.
template <class... Parts>
std::string concat(Parts const&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Base of all that bitkin throws. The message names the place, the cause and, if there is one, a remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's arguments, data or files are wrong.
class InputError : public Error {
 public:
  using Error::Error;
};

/// This build or machine lacks what was asked for, or the device failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace bitkin
