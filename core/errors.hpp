#pragma once

#include <bitkin/core/bits.hpp>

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

/// An array was asked for in a way that conflicts with a portal or token that is still open.
class AccessError : public InputError {
 public:
  using InputError::InputError;
};

/// A worklet raised an error. If several calls did, this is the one with the lowest index.
class WorkletError : public Error {
 public:
  WorkletError(std::string const& label, std::string const& message, Index index)
      : Error(concat(label, ": ", message, " (at index ", index, ')')), message_(message), index_(index) {}

  std::string const& message() const { return message_; }
  Index index() const { return index_; }

 private:
  std::string message_;
  Index index_;
};

/// This build or machine lacks what was asked for, or the device failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace bitkin
