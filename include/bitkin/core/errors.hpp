#pragma once

#include <bitkin/core/index.hpp>

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace bitkin {

/// The base of bitkin's exceptions. The message names the place, the cause and, if there is one, a remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// The message is fmt::format(format, first, rest...).
  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : std::runtime_error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// The caller's arguments, data or files are wrong.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The system refused to open a file.
class FileError : public InputError {
 public:
  FileError(int error_code, std::string const& message) : InputError(message), code(error_code) {}

  /// The value of errno.
  int code;
};

/// An access to an array conflicts with a portal or token that is still open.
class AccessError : public InputError {
 public:
  using InputError::InputError;
};

/// A job does not fit into memory. Nothing has been allocated for it.
class MemoryError : public InputError {
 public:
  /// `what` is the subject of the message, in the plural.
  MemoryError(std::string const& what, bool is_on_device, double bytes_needed, Index bytes_allowed);

  bool on_device;
  /// In bytes.
  double needed;
};

/// A worklet raised an error. If several calls did, this is the one with the lowest index.
class WorkletError : public Error {
 public:
  WorkletError(std::string const& label, std::string const& message, Index index)
      : Error("{}: {} (at index {})", label, message, index), message_(message), index_(index) {}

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
